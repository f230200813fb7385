import pytest

from tests.support.loading import judge
from tests.support.releases import ROLLS_BACK, installing, judge_releases
from tests.support.trees import (
    ONCE,
    PAUSE,
    app,
    claim,
    config,
    workload,
)


def test_pausing_a_stateless_object_is_only_a_warning():
    result = judge(app(config()), app(config(notes=PAUSE)))
    assert (result.errors, result.warnings) == (set(), {"change-skipped settings"})


def test_a_skipped_edit_is_a_warning():
    result = judge(app(claim(notes=ONCE)), app(claim(notes=ONCE, size="1Gi")))
    assert (result.errors, result.warnings) == (set(), {"change-skipped pg"})


def test_a_rollback_does_not_undo_for_good_what_a_kustomization_applies():
    base = app(installing(workload(), config(), upgrade=ROLLS_BACK))
    head = app(installing(workload(app="other"), upgrade=ROLLS_BACK), config(value="2"))
    result = judge_releases(base, head)
    assert (result.actions["settings"], result.alarms) == ("configured", {"apply-rejected db"})


@pytest.mark.parametrize(("surge", "alarms"), [("25%", {"change-skipped db"}), (0, set())])
def test_spelling_out_the_default_strategy_applies_nothing(surge, alarms):
    head = app(workload(strategy={"rollingUpdate": {"maxSurge": surge}}))
    assert judge(app(workload()), head).alarms == alarms
