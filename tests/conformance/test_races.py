"""`render diff` against every order of reconciles: the plain scenarios, and random changes."""

import contextlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from render.predict.model import store
from tests.conformance.races.driver import driven_cluster
from tests.conformance.races.orders import predicted, record, wrong_fates, wrong_losses
from tests.support.random_trees import random_change
from tests.support.scenarios import scenarios
from tests.support.trees import MARK, app, claim, config, files_of, namespace

SCENARIOS = {scenario.name: scenario for scenario in scenarios("plain")}


def ignoring(path, before, after, **spec):
    return [
        files_of(app(namespace(), body, ignore=[{"paths": [path]}], **spec))
        for body in (before, after)
    ]


def removing(body):
    return [files_of(app(namespace(), body)), files_of(app(namespace()))]


CASES = {name: (scenario.before, scenario.after) for name, scenario in SCENARIOS.items()} | {
    "ignored-edit": ignoring("/data", config(), config(value="2")),
    "ignored-mark": ignoring("/metadata/annotations", config(notes={"a": "b"}), config(notes=MARK)),
    "ignored-but-forced": ignoring(
        "/spec/storageClassName", claim(), claim(storageClassName="fast"), force=True
    ),
    "label-mark-beside-a-number": removing(claim(labels=MARK | {"tier": 1})),
    "label-mark-beside-a-null": removing(claim(labels=MARK | {"tier": None})),
}
AT_ONCE = 25
"""Most of a play is waiting for a Namespace to go."""
PER_CONTROL_PLANE = 250


def record_all(cluster, changes):
    with ThreadPoolExecutor(AT_ONCE) as pool:
        plays = {name: pool.submit(record, cluster, *trees) for name, trees in changes.items()}
    return {name: play.result() for name, play in plays.items()}


@pytest.fixture(scope="module")
def played_scenarios(cluster):
    return record_all(cluster, CASES)


@pytest.fixture(scope="module")
def played_at_random(request, cluster, tmp_path_factory):
    seeds = range(*map(int, request.config.getoption("--race-seeds").split(":")))
    played = {}
    for first in range(0, len(seeds), PER_CONTROL_PLANE):
        batch = seeds[first : first + PER_CONTROL_PLANE]
        changes = {seed: [*map(files_of, random_change(seed))] for seed in batch}
        # Each play leaves its objects behind, so a long run moves on to fresh control planes.
        fresh = driven_cluster(tmp_path_factory.mktemp("driven"))
        with fresh if first else contextlib.nullcontext(cluster) as running:
            played |= record_all(running, changes)
    return played


def disagreements(records, folder):
    return [
        f"{name}: {fault}"
        for name, played in records.items()
        for fault in wrong_losses(predicted(played.base, played.head, folder / str(name)), played)
    ]


@pytest.mark.parametrize("name", CASES)
def test_a_scenario_ends_as_predicted_in_every_order(name, played_scenarios, tmp_path):
    played = played_scenarios[name]
    changes = predicted(played.base, played.head, tmp_path)
    assert played.is_complete
    assert [*wrong_losses(changes, played), *wrong_fates(changes, played)] == []


def test_random_changes_lose_what_is_predicted_and_nothing_else(played_at_random, tmp_path, capsys):
    counts = Counter(transitions=len(played_at_random))
    for played in played_at_random.values():
        losses = [ending.lost for ending in played.endings]
        always, ever = set.intersection(*losses), set.union(*losses)
        counts["plays"] += played.plays
        counts["not played in every order"] += not played.is_complete
        counts["objects lost in every order"] += len(always)
        counts["objects lost in some"] += len(ever - always)
        counts["objects never lost"] += len(played.existing - ever)
    with capsys.disabled():
        print("\n" + ", ".join(f"{count} {what}" for what, count in counts.items()))
    faults = disagreements(played_at_random, tmp_path)
    assert not faults, "\n".join(faults)


def test_a_predictor_that_reads_the_mark_from_the_head_is_caught(
    played_scenarios, tmp_path, monkeypatch
):
    delete = store.delete

    def delete_unless_marked_in_git(simulation, state, loss):
        if not (simulation.plan.head.copy(loss.chain[-1]) or loss.copy).spared:
            delete(simulation, state, loss)

    monkeypatch.setattr(store, "delete", delete_unless_marked_in_git)
    faults = disagreements(played_scenarios, tmp_path)
    assert any(f.startswith("mark-added-during-move: missed loss") for f in faults)
