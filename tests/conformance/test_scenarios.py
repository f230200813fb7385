"""`render diff` and `render diff --live` against the running controllers."""

import json
from pathlib import Path

import pytest

from render.predict.model.plan import Plan
from render.predict.start.live.values_digest import values_digest
from tests.conformance.compare import faults
from tests.conformance.lab.sync import gotk_sync, syncing
from tests.conformance.random_changes.scenario import random_scenario
from tests.conformance.runs import diff_here
from tests.support.commands import Result
from tests.support.scenarios import FOLDER, holds, read_scenario
from tests.support.trees import ENTRY, files_of, thing

LIVE = sorted(Path(__file__).with_name("live").glob("*.txt"))
CASCADE = FOLDER / "plain/namespace-pruned-over-kept-claim.txt"
SAMPLE = [
    FOLDER / f"{name}.txt"
    for name in (
        "plain/force-recreates-marked-claim",
        "plain/selector-changed",
        "helm/crd-moves-to-crds-folder",
        "helm/upgrade-refused-and-uninstalled",
        "loading/orphaned-release-loses-optional-values",
    )
]
SEEDS = range(6)
AWKWARD_VALUES = {
    "texts": [
        "",
        "yes",
        "1",
        "1.0",
        "1.2.3",
        "0x1F",
        "12:30",
        "2024-01-02",
        "a: b",
        "*",
        "é",
        " a",
    ],
    "lines": {"kept": "one\ntwo\n", "stripped": "one\ntwo", "folded": "many words " * 12 + "end"},
    "others": [{"b": None, "a": [1, -2, 0.5, True]}, [], {}, [["deep"]]],
    "Z": {"10": 1, "9": 2, "on": 3},
}


def played(lab, runner, file):
    [outcome] = runner.in_turn([lab], [read_scenario(file)])
    return outcome


@pytest.mark.parametrize("file", LIVE, ids=lambda file: file.stem)
def test_the_cluster_tells_what_git_cannot(lab, runner, file):
    outcome = played(lab, runner, file)
    assert [fault for fault in outcome.faults if not fault.startswith("diff: ")] == []
    report = outcome.plays[0].live_report
    result = Result(int(report["blocked"]), json.dumps(report), "")
    assert [one for one in outcome.scenario.expectations if not holds(one, result)] == []


@pytest.mark.parametrize("file", SAMPLE, ids=lambda file: file.stem)
def test_a_scenario_ends_as_predicted(lab, runner, file):
    assert played(lab, runner, file).faults == []


def test_random_changes_end_as_predicted(lab, runner):
    outcomes = runner.together(lab, map(random_scenario, SEEDS), at_once=len(SEEDS))
    assert {one.scenario.name: one.faults for one in outcomes if one.faults} == {}


def test_a_predictor_that_ignores_the_namespace_cascade_is_caught(lab, runner, monkeypatch):
    outcome = played(lab, runner, CASCADE)
    assert outcome.faults == []
    [play] = outcome.plays
    monkeypatch.setattr(Plan, "containers", lambda *_: ())
    found = list(faults(play, diff_here(play.repository, play.arguments)))
    assert "missed loss of PersistentVolumeClaim/data/pg" in found


def test_values_get_the_digest_that_helm_controller_gives_them(lab):
    chart = {"chart": "app", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    specs = {
        ("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts"): {"url": "https://example.com"},
        ("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app"): {
            "interval": "1h",
            "chart": {"spec": chart},
            "values": AWKWARD_VALUES,
        },
    }
    objects = [thing(*name, namespace="flux-system", spec=spec) for name, spec in specs.items()]
    with syncing(lab) as sync:
        sync.bootstrap(gotk_sync(ENTRY))
        sync.start(files_of({ENTRY: objects}))
        [installed] = sync.state().objects["HelmRelease/flux-system/app"]["status"]["history"]
    assert values_digest(AWKWARD_VALUES) == installed["configDigest"]
