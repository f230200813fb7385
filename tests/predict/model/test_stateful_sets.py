import pytest

from render.kube.kinds import CLAIM
from render.predict.build.outcome import Manifest
from tests.support.loading import judge
from tests.support.model import key_of, names, observed, result_of
from tests.support.trees import (
    ENTRY,
    MARK,
    app,
    claim,
    config,
    edited,
    flux,
    namespace,
    stateful_set,
    storage_class,
    thing,
)

OWNING = stateful_set(retention={"whenDeleted": "Delete"})


def scaled(autoscaler=None, **spec):
    objects = [stateful_set(retention={"whenScaled": "Delete"}, **spec)]
    if autoscaler:
        target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}
        limits = dict(zip(("minReplicas", "maxReplicas"), autoscaler, strict=True))
        spec = {"scaleTargetRef": target} | limits
        objects.append(thing("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", spec=spec))
    return app(*objects)


@pytest.mark.parametrize(
    ("policy", "replicas", "alarms"),
    [("Delete", 1, {"data-loss db"}), ("Delete", 3, set()), ("Retain", 1, set())],
)
def test_scaling_down_can_delete_claims(policy, replicas, alarms):
    base, head = (
        app(stateful_set(retention={"whenScaled": policy}, replicas=n)) for n in (2, replicas)
    )
    assert judge(base, head).alarms == alarms


@pytest.mark.parametrize(
    ("base", "head", "loses"),
    [
        (scaled(replicas=2), scaled(replicas=2, ordinals={"start": 1}), True),
        (scaled(replicas=2, ordinals={"start": 1}), scaled(replicas=3), False),
        (scaled(replicas=1), scaled(), False),
        (scaled(replicas=3), scaled((3, 5)), True),
        (scaled(replicas=3), scaled((3, 5), replicas=3), False),
        (scaled((2, 5)), scaled((1, 5)), True),
        (scaled((2, 5)), scaled((3, 9)), False),
        (scaled((2, 5)), scaled(), False),
        (scaled((2, 5)), scaled(replicas=2), True),
    ],
)
def test_each_way_to_scale_down(base, head, loses):
    assert judge(base, head).errors == ({"data-loss db"} if loses else set())


def test_a_set_takes_a_claim_along_only_under_its_live_policy():
    own, owning = claim("data-db-0", MARK), stateful_set(retention={"whenDeleted": "Delete"})
    assert judge(app(own, owning), app(own)).actions["data-db-0"] == "recreated"
    assert "data-db-0" not in judge(app(own, stateful_set()), app(own)).actions


def claims(result):
    return {name: action for name, action in result.actions.items() if name.startswith("data-")}


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (scaled(replicas=3), scaled(replicas=1), {"data-db-1": "deleted", "data-db-2": "deleted"}),
        (scaled(replicas=2), scaled(replicas=2, ordinals={"start": 1}), {"data-db-0": "deleted"}),
        (scaled((1, 5)), scaled((1, 4)), {"data-db-4": "deleted?"}),
        (scaled(replicas=10**6), scaled(replicas=10**6 - 1), {"data-db-999999": "deleted"}),
        (scaled(replicas=0), app(), {}),
        (app(stateful_set(replicas=0)), app(), {"data-db-0": "orphaned"}),
        (app(stateful_set(replicas=2)), app(stateful_set(replicas=1)), {}),
        (app(OWNING), app(), {"data-db-0": "deleted"}),
        (app(OWNING), app(OWNING) | {ENTRY: [flux("new", "app")]}, {"data-db-0": "recreated?"}),
        (app(stateful_set()), app(stateful_set()) | {ENTRY: [flux("new", "app")]}, {}),
    ],
)
def test_the_claims_of_a_set_are_among_the_changes(base, head, expected):
    assert claims(judge(base, head)) == expected


def test_one_finding_on_the_set_names_its_claims():
    result = judge(app(edited(OWNING, "spec.replicas", 2)), app())
    assert result.alarms == {"data-loss db"}
    message = result.finding("data-loss", "db").message
    assert "data-db-0 (5Gi) and PersistentVolumeClaim/data/data-db-1 (5Gi)" in message


def test_a_set_without_claims_loses_nothing_unless_it_is_declared_to_hold_data():
    bare = edited(OWNING, "spec.volumeClaimTemplates", [])
    assert judge(app(bare), app()).alarms == set()
    kept = edited(bare, "metadata.annotations", {"gitops-render/durability": "kept"})
    assert judge(app(kept), app()).errors == {"data-loss db"}
    kinds = [("apps", "StatefulSet")]
    assert judge(app(bare), app(), data_kinds=kinds).errors == {"data-loss db"}


def test_a_retaining_class_keeps_the_data_of_a_sets_claims():
    retaining = storage_class(reclaimPolicy="Retain")
    result = judge(app(retaining, OWNING), app(retaining))
    assert result.alarms == result.warnings == {"orphaned data-db-0"}


@pytest.mark.parametrize(
    ("notes", "errors"),
    [
        ({"gitops-render/durability": "ephemeral"}, set()),
        ({"gitops-render/retired": "done"}, {"data-loss db"}),
    ],
)
def test_only_an_ephemeral_namespace_excuses_the_claims_of_a_set_in_it(notes, errors):
    assert judge(app(namespace(notes=notes), stateful_set()), app()).errors == errors


def test_a_claim_that_a_set_has_made_is_adopted_and_not_created():
    head = app(stateful_set(), claim("data-db-0", MARK, size="5Gi"))
    result = judge(app(stateful_set()), head)
    assert (result.actions, result.alarms) == ({"data-db-0": "configured"}, set())


def test_a_claim_that_git_declares_is_made_again_after_a_scale_down():
    base, head = (scaled(replicas=count) for count in (2, 1))
    for tree in (base, head):
        tree["app"] += [claim("data-db-1"), config("data-db-1", namespace="data")]
    changes = judge(base, head).verdict.changes
    assert [(one.id.kind, one.action) for one in changes if one.id.name == "data-db-1"] == [
        ("PersistentVolumeClaim", "recreated")
    ]


def test_a_set_that_comes_back_with_another_template_does_not_make_its_old_claim_again():
    renamed = stateful_set(template="files", retention={"whenDeleted": "Delete"})
    result = judge(app(OWNING, force=True), app(renamed, force=True))
    assert claims(result) == {"data-db-0": "deleted"}


@pytest.mark.parametrize(
    ("lists", "spec", "lost"),
    [
        ({CLAIM: {}}, {}, {"db"}),
        ({}, {}, {"db", "data-db-0"}),
        ({CLAIM: {}}, {"kubeConfig": {"secretRef": {"name": "edge"}}}, {"db", "data-db-0"}),
    ],
)
def test_a_sets_claims_are_assumed_unless_the_cluster_has_listed_its_claims(lists, spec, lost):
    result = result_of(app(OWNING, **spec), app(**spec), observed=observed(lists=lists))
    assert names(result.risks) == lost


def test_a_claim_of_no_applier_and_no_set_is_no_change():
    cluster = observed(unowned={key_of(claim()): Manifest(key_of(claim()).id, claim())})
    assert result_of(app(), app(), observed=cluster).objects == {}


@pytest.mark.parametrize("api_version", ["apps/v1", "apps.kruise.io/v1beta1"])
def test_a_set_takes_along_only_the_claim_of_that_name(api_version):
    named = claim("data-db-0", MARK), config("data-db-0")
    changes = judge(app(OWNING | {"apiVersion": api_version}, *named), app(*named)).verdict.changes
    assert [one.id.kind for one in changes if one.id.name == "data-db-0"] == [CLAIM[1]]
