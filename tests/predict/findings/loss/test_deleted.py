import pytest

from tests.support.loading import judge
from tests.support.trees import (
    FLUX,
    MARK,
    ONCE,
    app,
    claim,
    config,
    database,
    edited,
    namespace,
    stateful_set,
    thing,
)


def volume(policy):
    spec = {"persistentVolumeReclaimPolicy": policy}
    return thing("v1", "PersistentVolume", "disk", namespace=None, spec=spec)


def owned(**fields):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": "1"}
    return edited(claim(notes=MARK, **fields), "metadata.ownerReferences", [owner])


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


def test_a_new_cluster_is_all_creations():
    result = judge(None, app(claim()))
    assert (result.actions, result.alarms) == ({"pg": "created"}, set())


def test_a_label_that_is_no_text_takes_the_mark_among_the_labels_along():
    assert judge(app(claim(labels=MARK | {"tier": "1"})), app()).errors == set()
    lost = judge(app(claim(labels=MARK | {"tier": 1})), app()).finding("data-loss", "pg")
    assert "`tier` is not in quotes" in lost.message
    unmarked = judge(app(claim(labels=MARK)), app(claim(labels=MARK | {"tier": 1})))
    assert unmarked.errors == {"protection-dropped pg"}


def test_no_mark_is_advised_against_a_forced_namespace():
    base, head = (app(x, claim(), force=True) for x in (namespace(), namespace(labels={"a": "?"})))
    assert "No prune mark protects" in judge(base, head).finding("data-loss", "pg").advice


def test_an_owner_takes_what_names_it_along():
    assert judge(app(config(), owned()), app(owned())).errors == {"data-loss pg"}


def test_a_kustomization_prunes_its_own_variables_before_it_fails_without_them():
    reading = {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}}
    result = judge(app(config(namespace="flux-system"), claim(), **reading), app(**reading))
    assert result.errors == {"build-fails app", "data-loss pg"}


def test_variables_that_are_applied_once_stay_as_they_were():
    def tree(variable):
        variables = config(notes=ONCE, namespace="flux-system") | {"data": {variable: "pg"}}
        reading = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
        return app(variables, claim(f"${{{variable}:=spare}}"), postBuild=reading)

    assert judge(tree("CLAIM"), tree("VOLUME")).errors == {"data-loss pg"}


def test_a_custom_resource_with_the_spec_of_a_claim_holds_data():
    bare = thing("example.com/v1", "Board", "board", spec={})
    stored = edited(bare, "spec.disk", claim(size="10Gi")["spec"])
    assert "its 10Gi of data" in judge(app(stored), app()).finding("data-loss", "board").message
    assert judge(app(stored), app(bare)).warnings == {"not-analysed board"}
    assert judge(app(bare), app(stored)).alarms == set()
