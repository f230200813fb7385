"""One cluster played to the end: who is held up, what is refused, and which loss comes first."""

import pytest

from render.predict.load.tree import Backlog
from tests.support.loading import judge
from tests.support.model import key_of, names, result_of
from tests.support.releases import ROLLS_BACK, installing, judge_releases
from tests.support.trees import (
    ENTRY,
    MARK,
    ONCE,
    REFUSED,
    app,
    claim,
    config,
    flux,
    namespace,
    storage_class,
    workload,
)

IN_TEAM = config(namespace="team")


def losing_its_namespace(before, after):
    """`a` deletes the Namespace team, and then `b` drops its claim."""
    owners = [flux("a"), flux("b", after=["a"]), flux("c")]
    base = {ENTRY: owners, "a": [namespace("team")], "b": [claim(), *before], "c": [workload()]}
    return base, base | {"a": [], "b": after}


def test_an_applier_may_prune_while_a_namespace_terminates_although_another_is_refused():
    base, head = losing_its_namespace([IN_TEAM], [IN_TEAM])
    assert judge(base, head | {"c": [REFUSED]}).actions["pg"] == "deleted?"


def test_nothing_new_gets_into_a_namespace_that_terminates():
    result = judge(*losing_its_namespace([], [IN_TEAM]))
    assert (result.actions["pg"], result.actions["settings"]) == ("skipped", "rejected")


def test_the_loss_of_the_kindest_order_comes_first():
    base = app(installing(claim(), name="old"), installing(upgrade=ROLLS_BACK))
    head = app(installing(claim(storageClassName="fast"), upgrade=ROLLS_BACK))
    losses = result_of(base, head).risks[key_of(claim())].losses
    assert [loss.release.id.name for loss in losses] == ["wiki", "old"]


@pytest.mark.parametrize(("doubtful", "is_certain"), [("a", False), ("c", True)])
def test_a_loss_is_not_certain_through_what_flux_may_never_have_created(doubtful, is_certain):
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim()], "b": [claim()]}
    backlog = Backlog("its build fails", None, (), frozenset({key_of(flux(doubtful))}))
    result = result_of(base, {ENTRY: []}, backlogs={key_of(flux("flux-system")): backlog})
    assert result.risks[key_of(claim())].certain is is_certain


def test_a_release_waits_with_the_suspended_kustomization_that_has_its_new_spec():
    base, head = (app(installing(config(value=n)), suspend=True) for n in "12")
    assert judge_releases(base, head).warnings == {"change-skipped app", "change-skipped wiki"}


@pytest.mark.parametrize(
    "tree",
    [
        {ENTRY: [flux("a", suspend=True)], "a": [flux("b")]},
        {ENTRY: [flux("a", suspend=True), flux("b", after=[{"name": "a", "readyExpr": "true"}])]},
    ],
    ids=["parent", "ready dependency"],
)
def test_a_suspension_that_holds_nothing_back_is_not_blamed(tree):
    base = {"a": [], "b": [workload(), config()]} | tree
    assert judge(base, base | {"b": [REFUSED]}).alarms == {"apply-rejected db"}


def test_a_refusal_under_a_spec_that_git_no_longer_has_is_not_reported():
    base = {ENTRY: [flux("app", notes=MARK)], "app": [workload()]}
    assert "apply-rejected db" not in judge(base, {ENTRY: [], "app": [REFUSED]}).errors


@pytest.mark.parametrize(
    ("before", "after", "is_refused"),
    [
        (claim(), claim(size="1Gi"), True),
        (claim(notes=ONCE), claim(notes=ONCE, size="1Gi"), False),
        (claim(storageClassName=None), claim(storageClassName="fast"), False),
    ],
)
def test_a_refusal_in_a_stage_that_is_never_reached_is_reported_too(before, after, is_refused):
    base, head = app(storage_class(), before), app(storage_class(reclaimPolicy="Retain"), after)
    assert ("pg" in names(result_of(base, head).refused)) is is_refused
