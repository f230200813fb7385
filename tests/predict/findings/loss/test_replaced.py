import pytest

from tests.support.loading import judge
from tests.support.trees import (
    MARK,
    app,
    claim,
    release,
    stateful_set,
    workload,
)

KEPT = app(claim(notes=MARK), workload(mounts="pg"))


@pytest.mark.parametrize("name", ["db", "renamed"])
def test_a_workload_swaps_a_spared_claim_for_an_empty_one(name):
    assert judge(KEPT, app(claim("new"), workload(name, mounts="new"))).errors == {
        "claim-replaced pg"
    }


@pytest.mark.parametrize("source", [{"volumeName": "disk"}, {"dataSourceRef": {"name": "pg"}}])
def test_a_claim_with_a_source_is_not_empty(source):
    assert judge(KEPT, app(claim("new", **source), workload(mounts="new"))).errors == set()


def test_a_claim_that_was_filled_beforehand_is_not_new():
    base = app(claim(notes=MARK), claim("new"), workload(mounts="pg"))
    assert judge(base, app(claim("new"), workload(mounts="new"))).errors == set()


def test_a_swap_that_keeps_the_old_claim_in_git_is_a_warning():
    result = judge(KEPT, app(claim(notes=MARK), claim("new"), workload(mounts="new")))
    assert (result.errors, result.warnings) == (set(), {"claim-replaced pg"})


def test_a_release_can_swap_a_claim_too():
    def wiki(name):
        return app(claim(name, MARK), release(values={"persistence": {"existingClaim": name}}))

    assert judge(wiki("pg"), wiki("new")).errors == {"claim-replaced pg"}


def test_a_renamed_stateful_set_starts_on_empty_claims():
    assert judge(app(stateful_set()), app(stateful_set("pg"))).errors == {"claim-replaced db"}
    base, head = (app(stateful_set(template=name), force=True) for name in ("data", "store"))
    assert judge(base, head).errors == {"claim-replaced db"}
    assert judge(base, app(stateful_set(size="9Gi"), force=True)).errors == set()


def test_a_removed_stateful_set_leaves_its_claims_behind():
    assert judge(app(stateful_set()), app()).warnings == {"orphaned db"}
