"""data-loss, claim-replaced, move-race and orphaned."""

import pytest

from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    FLUX,
    MARK,
    app,
    claim,
    config,
    database,
    edited,
    flux,
    namespace,
    release,
    stateful_set,
    thing,
    workload,
)


def volume(policy):
    spec = {"persistentVolumeReclaimPolicy": policy}
    return thing("v1", "PersistentVolume", "disk", namespace=None, spec=spec)


@pytest.mark.parametrize(
    ("body", "is_data"),
    [
        (claim(), True),
        (namespace(), True),
        (database(), True),
        (volume("Delete"), True),
        (volume("Retain"), False),
        (stateful_set(retention={"whenDeleted": "Delete"}), True),
        (stateful_set(), False),
        (config(notes={"gitops-render/durability": "kept"}), True),
        (config(), False),
    ],
)
def test_only_data_owners_and_namespaces_block(body, is_data):
    expected = {f"data-loss {body['metadata']['name']}"} if is_data else set()
    assert judge(app(body), app()).errors == expected


def test_users_can_name_more_data_kinds():
    base = app(thing("example.com/v1", "Ledger", "books"))
    assert judge(base, app(), data_kinds=[("example.com", "Ledger")]).alarms == {"data-loss books"}


def test_a_loss_tells_its_size_its_cause_and_the_safe_way():
    result = judge(app(namespace(), claim(notes=MARK)), app())
    found = result.finding("data-loss", "pg")
    assert found.message == (
        "will be deleted, with its 2Gi of data. "
        "Deleting Namespace/data deletes it, although it has a prune mark."
    )
    assert found.fix == "Keep Namespace/data in Git."
    assert "first add `kustomize.toolkit.fluxcd.io/prune: disabled" in found.advice
    assert "PersistentVolumeClaim/data/pg (2Gi)" in result.finding("data-loss", "data").message


def test_a_misspelt_mark_is_pointed_out():
    result = judge(app(claim(notes={FLUX + "prune": "false"})), app())
    assert "'false'" in result.finding("data-loss", "pg").message


@pytest.mark.parametrize(
    ("notes", "why"),
    [
        ({"gitops-render/retired": "moved"}, "retired"),
        ({"gitops-render/durability": "reconstructible"}, "reconstructible"),
        ({"gitops-render/durability": "ephemeral"}, "ephemeral"),
    ],
)
def test_a_loss_is_intended_if_the_base_says_so_but_not_if_only_the_head_does(notes, why):
    result = judge(app(claim(notes=notes)), app())
    assert (result.alarms, result.finding("data-loss", "pg").intended) == (set(), why)
    late = judge(app(claim(), force=True), app(claim(notes=notes, size="1Gi"), force=True))
    assert late.errors == {"data-loss pg"}


def test_a_retired_namespace_does_not_excuse_the_claim_in_it():
    base = app(namespace(notes={"gitops-render/retired": "done"}), claim(notes=MARK))
    assert judge(base, app()).errors == {"data-loss pg"}


@pytest.mark.parametrize(
    ("policy", "replicas", "alarms"),
    [("Delete", 1, {"data-loss db"}), ("Delete", 3, set()), ("Retain", 1, set())],
)
def test_scaling_down_can_delete_claims(policy, replicas, alarms):
    base, head = (
        app(stateful_set(retention={"whenScaled": policy}, replicas=n)) for n in (2, replicas)
    )
    assert judge(base, head).alarms == alarms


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


def test_a_stateless_move_is_a_warning():
    base = {ENTRY: [flux("a"), flux("b")], "a": [config()], "b": []}
    result = judge(base, base | {"a": [], "b": [config()]})
    assert (result.errors, result.warnings) == (set(), {"move-race settings"})


def test_what_is_spared_is_a_warning():
    result = judge(app(claim(notes=MARK), config(notes=MARK)), app())
    assert (result.errors, result.warnings) == (set(), {"orphaned pg", "orphaned settings"})


def test_a_cluster_whose_entry_goes_is_left_as_it_is():
    result = judge(app(claim(), config()), None)
    assert result.actions == {"pg": "orphaned", "settings": "orphaned"}
    assert (result.errors, result.warnings) == (set(), {"orphaned flux-system", "orphaned pg"})


def test_a_new_cluster_is_all_creations():
    result = judge(None, app(claim()))
    assert (result.actions, result.alarms) == ({"pg": "created"}, set())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (volume("Retain"), volume("Delete")),
        (stateful_set(), stateful_set(retention={"whenDeleted": "Delete"})),
        (claim(), claim(notes={"gitops-render/durability": "reconstructible"})),
    ],
)
def test_raising_the_stakes_of_the_next_removal_is_a_warning(before, after):
    result = judge(app(before), app(after))
    assert (result.errors, result.warnings) == (
        set(),
        {f"protection-dropped {after['metadata']['name']}"},
    )
    assert judge(app(after), app(before)).alarms == set()


def test_a_workload_that_stops_using_its_claim_is_a_warning():
    scratch = edited(
        workload(mounts="pg"), "spec.template.spec.volumes", [{"name": "data", "emptyDir": {}}]
    )
    for after in (scratch, workload(mounts="typo")):
        assert judge(KEPT, app(claim(notes=MARK), after)).warnings == {"claim-replaced pg"}


def test_a_removed_stateful_set_leaves_its_claims_behind():
    assert judge(app(stateful_set()), app()).warnings == {"orphaned db"}
