import json

import pytest

from tests.support.loading import verdict
from tests.support.releases import (
    KEEP,
    ROLLS_BACK,
    UNINSTALLS,
    installing,
    judge_releases,
    with_chart,
)
from tests.support.trees import MARK, app, claim, config, database, definition, stateful_set

BLOCKS = {"release-uninstalled wiki"}
CACHE, KEPT = ({"gitops-render/durability": one} for one in ("reconstructible", "irreplaceable"))


@pytest.mark.parametrize(
    ("on_release", "on_claim", "blocks"),
    [(None, None, True), (CACHE, None, False), (None, CACHE, False), (CACHE, KEPT, True)],
)
def test_an_object_is_judged_by_its_own_annotation_or_else_its_releases(
    on_release, on_claim, blocks
):
    base = app(installing(claim(notes=on_claim), notes=on_release))
    assert judge_releases(base, app()).alarms == (BLOCKS if blocks else set())


@pytest.mark.parametrize(("notes", "blocks"), [(KEPT, True), ({}, True), (CACHE, False)])
def test_a_release_does_not_excuse_what_goes_with_its_definition(notes, blocks):
    theirs = database(MARK | notes)
    base = app(theirs, installing(definition(), notes=CACHE))
    head = app(theirs, installing(definition(), notes=CACHE, releaseName="docs"))
    result = judge_releases(base, head)
    assert result.errors == (BLOCKS if blocks else set())
    assert "Cluster/data/main (5Gi)" in result.finding("release-uninstalled", "wiki").message


def test_the_claims_of_a_charts_set_are_named_and_judged_by_the_release():
    owning = stateful_set(retention={"whenDeleted": "Delete"})
    found = judge_releases(app(installing(owning)), app()).finding("release-uninstalled", "wiki")
    assert found.message.startswith("deletes PersistentVolumeClaim/data/data-db-0 (5Gi).")
    assert judge_releases(app(installing(owning, notes=CACHE)), app()).alarms == set()


def test_only_what_must_not_go_is_named():
    base = app(installing(claim(), claim("cache", CACHE), config()))
    message = judge_releases(base, app()).finding("release-uninstalled", "wiki").message
    assert message.startswith("deletes PersistentVolumeClaim/data/pg (2Gi). ")


@pytest.mark.parametrize(
    ("upgrade", "own", "warns"),
    [
        (UNINSTALLS, claim(), True),
        (UNINSTALLS, stateful_set(retention={"whenDeleted": "Delete"}), True),
        (UNINSTALLS, stateful_set(), False),
        (UNINSTALLS, claim(notes=KEEP), False),
        (ROLLS_BACK, claim(), False),
    ],
)
def test_what_a_remediation_would_delete_is_a_warning(upgrade, own, warns):
    base, head = (app(installing(own, tag=tag, upgrade=upgrade)) for tag in "12")
    result = judge_releases(base, head)
    assert result.alarms == result.warnings == (BLOCKS if warns else set())


@pytest.mark.parametrize(("notes", "warns"), [(None, True), (KEEP, False), (CACHE, False)])
def test_a_release_that_loses_its_mark_matters_if_an_uninstall_deletes_data(notes, warns):
    base, head = (app(installing(claim(notes=notes), notes=mark)) for mark in (MARK, None))
    assert judge_releases(base, head).alarms == ({"protection-dropped wiki"} if warns else set())


def test_the_definitions_that_an_uninstall_leaves_are_one_note():
    chart = {f"crds/{kind}.yaml": json.dumps(definition(kind=kind)) for kind in ("A", "B")}
    result = verdict(with_chart(app(installing()), chart), with_chart(app(), chart))
    assert (result.alarms, result.notes) == (set(), {"orphaned wiki"})
    assert result.finding("orphaned", "wiki").message.startswith("leaves 2 CRDs on the cluster")
