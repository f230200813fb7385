import pytest

from render.flux.applier import Removal
from render.flux.resource_set import OPERATOR, ResourceSet
from tests.support.trees import FLUX, claim, thing

FORCED = {OPERATOR + "force": "enabled"}


def parsed(notes=None, **spec):
    return ResourceSet.parse(thing(f"{OPERATOR}v1", "ResourceSet", "set", notes, spec=spec))


def test_a_suspension_stops_the_finalizer_but_only_postpones_a_prune():
    suspended = parsed({OPERATOR + "reconcile": "disabled"})
    assert suspended.deletes(claim(), Removal.DROPPED)
    assert not suspended.deletes(claim(), Removal.APPLIER_DELETED)


@pytest.mark.parametrize(
    ("live", "desired", "forces"), [(None, None, False), (FORCED, None, True), (None, FORCED, True)]
)
def test_a_force_mark_counts_on_either_copy(live, desired, forces):
    assert parsed().forces(claim(notes=live), claim(notes=desired)) is forces


def test_it_waits_only_for_appliers_that_must_be_ready():
    entries = [
        {"apiVersion": f"{FLUX}v1", "kind": "Kustomization", "name": "a", "ready": True},
        {"apiVersion": f"{FLUX}v1", "kind": "Kustomization", "name": "b"},
        {"apiVersion": "apps/v1", "kind": "Deployment", "name": "c", "ready": True},
    ]
    assert [one.id.name for one in parsed(dependsOn=entries).depends_on] == ["a"]


def test_its_switches_are_off_unless_they_are_set():
    both = parsed(wait=True, inputStrategy={"includeEmptyProviders": True})
    assert (both.wait, both.includes_empty_providers) == (True, True)
    assert (parsed().wait, parsed().includes_empty_providers) == (False, False)


def test_a_step_with_only_a_template_is_not_empty():
    steps = parsed(steps=[{"name": "a", "resourcesTemplate": "kind: A"}, {"name": "b"}]).steps
    assert [step.is_empty for step in steps] == [False, True]
