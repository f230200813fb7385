"""What a removal from Git would delete. The findings' own tests hold resuming and failing."""

import pytest

from render.predict.model.result import ClusterResult
from tests.support.loading import bootstrapped, transitions
from tests.support.model import key_of, names, result_of
from tests.support.releases import KEEP, installing, with_chart
from tests.support.trees import ENTRY, MARK, app, claim, flux, stateful_set

ONLY_FINALIZES = {"prune": False, "deletionPolicy": "Delete"}


def removal(files):
    """The names along the chain by which one removal deletes the claim."""
    result = ClusterResult(*transitions(files, files))
    [key] = (key for key in result.head.owners if key.id.name == "pg")
    loss = result.what_if.removed(result.head, key)
    return loss and [link.id.name for link in loss.chain]


@pytest.mark.parametrize(
    ("tree", "chain"),
    [
        (app(claim()), ["app", "pg"]),
        (app(claim(), suspend=True), ["app", "pg"]),
        (app(claim(notes=MARK)), None),
        (app(claim(), prune=False), None),
        (app(claim(), **ONLY_FINALIZES), ["flux-system", "app", "pg"]),
        (app(claim(), notes=MARK, **ONLY_FINALIZES), None),
        ({ENTRY: [flux("a"), flux("b")], "a": [claim(notes=MARK)], "b": [claim()]}, ["b", "pg"]),
    ],
)
def test_an_object_goes_by_its_own_removal_or_by_that_of_an_applier_above(tree, chain):
    assert removal(bootstrapped(tree)) == chain


@pytest.mark.parametrize(
    ("release", "chain"),
    [
        (installing(claim()), ["app", "wiki", "pg"]),
        (installing(claim(), notes=MARK), None),
        (installing(claim(notes=KEEP)), None),
    ],
)
def test_a_charts_object_goes_only_with_its_release(release, chain):
    assert removal(with_chart(app(release))) == chain


def test_a_deleted_applier_takes_along_what_is_not_marked():
    files = bootstrapped(app(claim(), claim("kept", MARK)))
    result = ClusterResult(*transitions(files, files))
    [applier] = (key for key in result.base.appliers if key.id.name == "app")
    assert [key.id.name for key in result.what_if.deleted(result.base, applier)] == ["pg"]


def test_no_removal_from_git_deletes_a_claim_that_a_set_has_made():
    result = result_of(app(stateful_set()), app(stateful_set()))
    assert result.what_if.removed(result.base, key_of(claim("data-db-0"))) is None


def test_a_removal_is_played_under_the_spec_of_its_own_side():
    result = result_of(app(claim()), app(claim(), interval="1h"))
    assert result.what_if.removed(result.base, key_of(claim())).stale is False


def test_what_the_merge_may_lose_already_is_not_lost_again_on_resuming():
    result = result_of(app(claim()), app(suspend=True))
    assert (names(result.risks), result.what_if.unblocked) == ({"pg"}, {})
