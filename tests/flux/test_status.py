import pytest

from render.flux import status
from tests.support.trees import FLUX, claim, edited, flux, release

READY = [{"type": "Ready", "status": "True"}]


def reporting(body, **fields):
    return edited(body, "metadata.generation", 2) | {"status": fields}


def test_an_inventory_lists_the_entries_that_can_be_read():
    entries = [{"id": "_a__b_rbac.authorization.k8s.io_ClusterRole", "v": "v1"}, {"id": "a"}]
    listed = status.inventory(reporting(flux("app"), inventory={"entries": entries}))
    assert {str(name): version for name, version in listed.items()} == {
        "ClusterRole/a:b": "rbac.authorization.k8s.io/v1"
    }


def test_no_inventory_is_not_an_empty_one():
    assert status.inventory(reporting(release())) is None
    assert status.inventory(reporting(release(), inventory={})) == {}


def test_only_the_labels_that_an_object_has_name_an_owner():
    labelled = claim(labels={FLUX + "name": "app", FLUX + "namespace": "flux-system"})
    assert list(map(str, status.labelled_owners(labelled))) == ["Kustomization/flux-system/app"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "it is not ready (never reconciled)"),
        ({"conditions": READY}, None),
        ({"conditions": READY, "observedGeneration": 2}, None),
        ({"conditions": READY, "observedGeneration": 1}, "it has not acted on its latest spec"),
    ],
)
def test_ready_counts_only_for_the_latest_spec(fields, reason):
    assert status.why_not_ready(reporting(flux("app"), **fields)) == reason


@pytest.mark.parametrize(("value", "is_stalled"), [("True", True), ("False", False)])
def test_an_applier_says_when_it_has_given_up(value, is_stalled):
    conditions = [*READY, {"type": "Stalled", "status": value}]
    assert status.is_stalled(reporting(release(), conditions=conditions)) is is_stalled


def test_the_commit_of_an_artifact_is_that_of_its_origin():
    revisions = {
        "lastAppliedRevision": f"latest@sha256:{'b' * 64}",
        "lastAppliedOriginRevision": f"main@sha1:{'a' * 40}",
    }
    assert status.applied_commit(reporting(flux("app"), **revisions)) == "a" * 40


def test_a_release_is_pointed_at_what_it_has_installed():
    history = [{"name": "wiki", "namespace": "data"}]
    renamed = reporting(release(releaseName="docs", storageNamespace="helm"), history=history)
    target = {"releaseName": "wiki", "targetNamespace": "data", "storageNamespace": "helm"}
    assert status.as_installed(renamed)["spec"] == renamed["spec"] | target


@pytest.mark.parametrize(
    "applier",
    [
        reporting(release(), history=[{"name": "wiki", "namespace": "data"}]),
        reporting(release(), storageNamespace="helm"),
        reporting(flux("app"), history=[{"name": "other"}]),
    ],
)
def test_any_other_applier_stays_as_it_is_written(applier):
    assert status.as_installed(applier) == applier
