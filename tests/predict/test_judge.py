"""What must hold for any two trees."""

import json
import math
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from render.predict.model.orders import endings, settle
from render.predict.model.plan import Plan
from render.predict.model.races import Races
from render.predict.model.simulation import Simulation
from tests.support.commands import render, write_files
from tests.support.loading import bootstrapped, judge, transitions
from tests.support.random_trees import random_change
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    config,
    database,
    definition,
    edited,
    flux,
    release,
    secret,
    stateful_set,
    thing,
    workload,
)

seeds = st.integers(0, 10**9)


@given(seeds)
def test_a_tree_against_itself_changes_nothing_and_passes(seed):
    for tree in random_change(seed):
        result = judge(tree, tree)
        assert (result.verdict.changes, result.errors) == ((), set())


def scattered(repository, chance):
    """The same objects, in other files and in another order."""
    files = {}
    for folder, objects in repository.items():
        files[f"{folder}/empty.yaml"] = "---\n"
        for body in chance.sample(objects, len(objects)):
            name = f"{folder}/{chance.choice(['a', 'z', 'deep/m'])}.yaml"
            files[name] = (
                f"{files.get(name, '')}---\n{json.dumps(body, sort_keys=chance.random() < 0.5)}\n"
            )
    return files


@settings(max_examples=25)
@given(seeds)
def test_the_order_of_files_and_documents_changes_nothing(tmp_path_factory, seed):
    reports = []
    for chance in map(random.Random, (1, 2)):
        folder = tmp_path_factory.mktemp("order")
        for side, tree in zip(("base", "head"), random_change(seed), strict=True):
            write_files(folder / side, scattered(tree, chance))
        report = render(
            "diff", "base", "head", "--entry", ENTRY, "--format", "json", cwd=folder
        ).json
        fields = ("id", "action", "certain", "via", "code", "severity", "message", "fix")
        rows = report["changes"] + report["findings"]
        # A file that no entry applies gets one note, whatever it holds.
        rows = [row for row in rows if "is in a changed file" not in row.get("message", "")]
        reports.append([report["complete"], *([row.get(f) for f in fields] for row in rows)])
    assert reports[0] == reports[1]


def disagreements(seed):
    """Where playing each race by itself differs from playing the whole cluster in every order."""
    [transition] = transitions(*map(bootstrapped, random_change(seed)))
    plan = Plan(transition)
    whole = Simulation(plan, plan.attempts, plan.copies)
    risks, (states, _) = Races(plan, settle(whole)).risks(), endings(whole, math.inf)
    for key in plan.base.owners:
        losses = [state.lost.get(key) for state in states]
        expected = all(loss and loss.sure for loss in losses) if any(losses) else None
        found = risks[key].certain if key in risks else None
        if found != expected:
            yield str(key), expected, found


@settings(max_examples=300)
@given(seeds)
def test_small_races_find_what_every_order_of_the_whole_cluster_finds(seed):
    assert list(disagreements(seed)) == []


def paths_in(value, path=()):
    if isinstance(value, dict):
        for name, item in value.items():
            yield ".".join((*path, name))
            yield from paths_in(item, (*path, name))


BODIES = [
    claim(),
    config(immutable=True),
    database(),
    definition(),
    secret(data={"a": ""}, type="Opaque"),
    stateful_set(replicas=2, retention={"whenScaled": "Delete"}),
    workload(mounts="pg", strategy={"type": "Recreate"}),
    release(values={"persistence": {"size": "1Gi"}}, valuesFrom=[], chartRef={}, releaseName="a"),
    thing("v1", "Service", "db", spec={"type": "ClusterIP", "clusterIP": "None"}),
    flux("child", after=["app"], ignore=[], kubeConfig={}, deletionPolicy="Delete"),
]
JUNK = [None, True, 7, "", "x", [], [None], [[1]], [{"name": [], "paths": [3]}], {}, {"name": {}}]


def test_a_field_of_the_wrong_type_is_never_a_crash():
    for body in BODIES:
        sound = app(body, claim("new")) | {"child": []}
        for path in paths_in(body):
            if path not in ("apiVersion", "kind", "metadata", "spec.path") and (
                body["kind"],
                path,
            ) != ("Kustomization", "spec"):
                for junk in JUNK:
                    broken = app(edited(body, path, junk)) | {"child": []}
                    for base, head in ((sound, broken), (broken, sound)):
                        judged = judge(base, head)
                        assert (
                            judged.verdict.changes
                            or judged.errors == {"build-fails app"}
                            or judged.warnings
                        )


def test_one_and_true_differ():
    def widget(value):
        return app(thing("example.com/v1", "Widget", "w", spec={"on": [value]}))

    assert judge(widget(1), widget(True)).actions == {"w": "configured"}
    assert judge(widget(1), widget(1.0)).actions == {}
