import pytest

from render.flux.kustomization import Kustomization
from tests.support.trees import flux


def parsed(**spec):
    return Kustomization.parse(flux("app", **spec))


@pytest.mark.parametrize(("wait", "waits"), [(True, True), (False, False), ("true", False)])
def test_it_waits_only_if_it_is_told_to(wait, waits):
    assert parsed(wait=wait).wait is waits


@pytest.mark.parametrize(("written", "is_on"), [(True, True), (False, False), ("${ON}", True)])
def test_a_switch_that_deletes_is_on_while_its_value_cannot_be_seen(written, is_on):
    spec = parsed(prune=written, force=written)
    assert (spec.prune, spec.force) == (is_on, is_on)
