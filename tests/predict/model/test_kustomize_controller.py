"""Prune, skip, force and finalize, each beside a look-alike that is safe."""

import pytest

from tests.support.loading import SYNC, bootstrapped, git_source, judge, verdict
from tests.support.trees import (
    ENTRY,
    FLUX,
    FORCE,
    IGNORE,
    MARK,
    ONCE,
    PAUSE,
    app,
    claim,
    config,
    database,
    definition,
    edited,
    flux,
    namespace,
    release,
    stateful_set,
    storage_class,
    thing,
    workload,
)

NOTHING = {ENTRY: []}


def test_a_new_api_version_is_the_same_object_but_a_new_group_is_not():
    def widget(api_version):
        return app(thing(api_version, "Widget", "w"))

    assert judge(widget("a.io/v1"), widget("a.io/v2")).actions == {"w": "configured"}
    changes = judge(widget("a.io/v1"), widget("b.io/v1")).verdict.changes
    assert [(c.id.group, c.action) for c in changes] == [("a.io", "deleted"), ("b.io", "created")]


@pytest.mark.parametrize(
    ("live", "action"),
    [
        (claim(), "deleted"),
        (claim(notes=MARK), "orphaned"),
        (claim(labels=MARK), "orphaned"),
        (claim(notes={FLUX + "prune": "Disabled"}), "orphaned"),
        (claim(notes=PAUSE), "orphaned"),
        (claim(notes=IGNORE), "orphaned"),
        (claim(notes=ONCE), "deleted"),
        (claim(notes={FLUX + "prune": "false"}), "deleted"),
        (claim(notes={FLUX + "Prune": "disabled"}), "deleted"),
        (claim(notes={FLUX + "ssa": "Merge"}), "deleted"),
    ],
)
def test_only_three_live_markers_spare_an_object(live, action):
    assert judge(app(live), app()).actions == {"pg": action}


def test_without_prune_a_removed_object_stays():
    assert judge(app(claim(), prune=False), app(prune=False)).actions == {"pg": "orphaned"}


@pytest.mark.parametrize(
    ("spec", "action"),
    [
        ({}, "deleted"),
        ({"prune": False}, "orphaned"),
        ({"deletionPolicy": "MirrorPrune"}, "deleted"),
        ({"deletionPolicy": "Orphan"}, "orphaned"),
        ({"deletionPolicy": "Delete", "prune": False}, "deleted"),
        ({"deletionPolicy": "WaitForTermination", "prune": False}, "deleted"),
        ({"deletionPolicy": "Delete", "suspend": True}, "orphaned"),
    ],
)
def test_a_deleted_kustomization_follows_its_live_deletion_policy(spec, action):
    result = judge(app(claim(), claim("kept", MARK), **spec), NOTHING)
    assert result.actions == {"pg": action, "kept": "orphaned"}


def test_deletion_runs_down_nested_kustomizations():
    base = {ENTRY: [flux("apps")], "apps": [flux("app")], "app": [claim()]}
    result = judge(base, NOTHING)
    chain = result.finding("data-loss", "pg").chain
    assert [link.name for link in chain] == ["flux-system", "apps", "app", "pg"]
    assert {str(c.id): c.via and c.via.name for c in result.verdict.changes} == {
        "Kustomization/flux-system/apps": None,
        "Kustomization/flux-system/app": "apps",
        "PersistentVolumeClaim/data/pg": "app",
    }


def test_a_marked_kustomization_stops_the_deletion():
    base = {ENTRY: [flux("apps")], "apps": [flux("app", notes=MARK)], "app": [claim()]}
    assert judge(base, NOTHING).errors == set()


def test_a_failed_build_prunes_nothing_but_an_empty_one_prunes_all():
    assert judge(app(claim()), {ENTRY: [flux("app")]}).actions == {}
    assert judge(app(claim()), app()).actions == {"pg": "deleted"}


def test_a_failed_parent_leaves_its_children_running_on_the_new_files():
    base = {ENTRY: [flux("apps")], "apps": [flux("app")], "app": [claim(), config()]}
    result = judge(base, {ENTRY: [flux("apps")], "app": [config()]})
    assert result.errors == {"build-fails apps", "data-loss pg"}
    assert result.actions == {"pg": "deleted"}


def test_a_suspended_kustomization_applies_and_prunes_nothing():
    result = judge(app(claim(), config(), suspend=True), app(config(value="2"), suspend=True))
    assert result.actions == {"pg": "skipped", "settings": "skipped"}


@pytest.mark.parametrize(
    ("live", "desired", "action"),
    [
        (None, ONCE, "skipped"),
        (ONCE, ONCE, "skipped"),
        (ONCE, None, "configured"),
        (None, IGNORE, "skipped"),
        (IGNORE, None, "skipped"),
        (PAUSE, None, "skipped"),
        (None, {FLUX + "ssa": "Merge"}, "configured"),
        (None, {FLUX + "ssa": "Whatever"}, "configured"),
    ],
)
def test_which_markers_skip_an_update(live, desired, action):
    result = judge(app(config(notes=live)), app(config(notes=desired, value="2")))
    assert result.actions == {"settings": action}


def test_if_not_present_creates_but_ignore_does_not():
    result = judge(app(), app(config("once", ONCE), config("never", IGNORE)))
    assert result.actions == {"once": "created", "never": "skipped"}


@pytest.mark.parametrize(
    ("live", "desired", "spec", "action"),
    [
        (MARK, MARK, {}, "rejected"),
        (MARK, MARK, {"force": True}, "recreated"),
        (MARK, MARK | FORCE, {}, "recreated"),
        (MARK | FORCE, MARK, {}, "recreated"),
        (None, {FLUX + "force": "disabled"}, {"force": True}, "recreated"),
        (ONCE, ONCE, {"force": True}, "skipped"),
    ],
)
def test_force_recreates_whatever_is_not_skipped(live, desired, spec, action):
    base, head = claim(notes=live), claim(notes=desired, storageClassName="fast")
    assert judge(app(base, **spec), app(head, **spec)).actions == {"pg": action}


def test_force_does_not_answer_a_refused_expansion():
    base, head = (app(storage_class(), claim(size=size), force=True) for size in ("2Gi", "3Gi"))
    assert judge(base, head).actions == {"pg": "rejected"}


def test_under_force_a_typo_deletes_the_claim_for_good():
    typo = claim(accessModes=["ReadWriteOnly"])
    result = judge(app(claim(), force=True), app(typo, force=True))
    assert result.actions == {"pg": "deleted"}
    assert result.errors == {"data-loss pg", "apply-rejected pg"}


def test_force_may_delete_although_another_object_fails_the_dry_run():
    base = app(claim(notes=FORCE), workload())
    result = judge(base, app(claim(notes=FORCE, size="1Gi"), workload(app="other")))
    assert result.actions == {"pg": "deleted?", "db": "rejected"}


def test_a_refusal_in_an_earlier_stage_keeps_force_from_running():
    base = app(storage_class(), claim(notes=FORCE))
    head = app(storage_class(reclaimPolicy="Retain"), claim(notes=FORCE, size="1Gi"))
    assert judge(base, head).actions == {"standard": "rejected", "pg": "skipped"}


def test_a_refusal_blocks_its_stage_and_the_prune_but_not_earlier_stages():
    base = app(workload(), config(), claim())
    head = app(namespace("new"), workload(app="other"), config(value="2"))
    expected = {"new": "created", "db": "rejected", "settings": "skipped", "pg": "skipped"}
    assert judge(base, head).actions == expected


def test_a_namespace_takes_marked_objects_of_other_kustomizations_along():
    rest = {ENTRY: [flux("spaces"), flux("app")], "app": [claim(notes=MARK), stateful_set()]}
    result = judge(rest | {"spaces": [namespace()]}, rest | {"spaces": []})
    assert result.actions == dict.fromkeys(("data", "pg", "db", "data-db-0"), "deleted")
    assert {"data-loss data", "data-loss pg", "data-loss db"} <= result.errors
    assert judge(rest | {"spaces": [namespace(notes=MARK)]}, rest | {"spaces": []}).errors == set()


def test_a_kustomization_in_a_deleted_namespace_deletes_what_it_applied_elsewhere():
    tenant = flux("tenant", namespace="tenant", notes=MARK)
    rest = {"tenant": [claim(), release(values={"persistence": {"size": "1Gi"}})]}
    result = judge(rest | app(namespace("tenant"), tenant), rest | app())
    assert result.errors == {"data-loss tenant", "data-loss pg", "release-uninstalled wiki"}
    kinds = [link.kind for link in result.finding("data-loss", "pg").chain]
    assert kinds == ["Kustomization", "Namespace", "Kustomization", "PersistentVolumeClaim"]


def test_a_definition_takes_its_own_kind_along_and_no_other():
    other = thing("other.io/v1", "Cluster", "other")
    result = judge(app(definition(), database(MARK), other), app(other))
    assert result.actions == {"clusters.postgresql.cnpg.io": "deleted", "main": "deleted"}


@pytest.mark.parametrize("name", ["d.*", r"d[[:alpha:]]\z", "(?i)DB", "we|db"])
def test_ignored_paths_keep_their_live_values(name):
    ignore = [{"paths": ["/spec/replicas", "/a" * 2000], "target": {"name": name}}]
    base = app(workload(replicas=1), workload("web", replicas=1), ignore=ignore)
    head = app(workload(replicas=2), workload("web", replicas=2), ignore=ignore)
    assert judge(base, head).actions == {"db": "skipped", "web": "configured"}


@pytest.mark.parametrize("pattern", ["(a*)*b", "a*" * 30 + "b", "(", "(?=a).*"])
def test_a_target_that_would_backtrack_or_that_go_refuses_selects_nothing(pattern):
    name, ignore = "a" * 60, [{"paths": ["/spec/replicas"], "target": {"name": pattern}}]
    base, head = (app(workload(name, replicas=count), ignore=ignore) for count in (1, 2))
    assert judge(base, head).actions == {name: "configured"}


@pytest.mark.parametrize(
    ("selector", "action"),
    [
        ("tier=db", "skipped"),
        ("tier in (a, db),!x", "skipped"),
        ("tier!=db", "configured"),
        ("x", "configured"),
    ],
)
def test_ignore_rules_select_by_label(selector, action):
    ignore = [{"paths": ["/data"], "target": {"labelSelector": selector}}]
    base, head = (app(config(value=v, labels={"tier": "db"}), ignore=ignore) for v in "12")
    assert judge(base, head).actions == {"settings": action}


def test_an_ignored_path_is_still_sent_in_the_dry_run():
    spec = {"ignore": [{"paths": ["/spec/storageClassName"]}], "force": True}
    head = edited(claim(), "spec.storageClassName", "fast")
    assert judge(app(claim(), **spec), app(head, **spec)).actions == {"pg": "recreated"}


def remote(name):
    return {"kubeConfig": {"secretRef": {"name": name}}}


def test_the_same_object_on_two_clusters_has_one_owner_on_each():
    base = {ENTRY: [flux("app")], "app": [claim()]}
    result = judge(base, base | {ENTRY: [flux("app"), flux("edge", "app", **remote("edge"))]})
    assert result.alarms == set()
    assert ("main/flux-system/edge", "pg") in {
        (c.cluster, c.id.name) for c in result.verdict.changes
    }


def test_a_move_to_another_cluster_is_a_certain_loss():
    base = {ENTRY: [flux("a"), flux("b", **remote("edge"))], "a": [claim()], "b": []}
    result = judge(base, base | {"a": [], "b": [claim()]})
    fates = {(c.cluster, c.action, c.certain) for c in result.verdict.changes}
    assert fates == {("main", "deleted", True), ("main/flux-system/edge", "created", True)}


def test_a_new_kube_config_leaves_the_old_cluster_as_it_is():
    result = judge(app(claim(), **remote("one")), app(claim(), **remote("two")))
    assert result.alarms == {"orphaned pg"}


@pytest.mark.parametrize(
    ("path", "image", "action"),
    [
        ("/spec/template/spec/containers/0/image", "example/db:2", "skipped"),
        ("/spec/template/spec/containers/1/image", "example/db:2", "configured"),
        ("/spec/template/spec/containers/0/image/tag", "example/db:2", "configured"),
        ("/spec/template/spec/containers/0/name", "example/db:2", "configured"),
    ],
)
def test_an_ignored_path_may_lead_through_a_list(path, image, action):
    head = edited(workload(), "spec.template.spec.containers", [{"name": "main", "image": image}])
    ignore = [{"paths": [path]}]
    assert judge(app(workload(), ignore=ignore), app(head, ignore=ignore)).actions == {"db": action}


@pytest.mark.parametrize(("selector", "action"), [("team", "skipped"), ("team=b", "configured")])
def test_ignore_rules_select_by_annotation(selector, action):
    ignore = [{"paths": ["/data"], "target": {"annotationSelector": selector}}]
    base, head = (app(config(value=v, notes={"team": "a"}), ignore=ignore) for v in "12")
    assert judge(base, head).actions == {"settings": action}


@pytest.mark.parametrize(("stays", "action"), [(True, "deleted"), (False, "deleted?")])
def test_a_finalizer_may_find_its_service_account_gone(stays, action):
    account = thing("v1", "ServiceAccount", "deployer", namespace="flux-system")
    base = {ENTRY: [account, flux("app", serviceAccountName="deployer")], "app": [claim()]}
    assert judge(base, {ENTRY: [account] if stays else []}).actions["pg"] == action


def test_an_owner_reference_puts_a_namespace_at_risk_but_not_a_config_map():
    def owned(body):
        owner = {"apiVersion": "v1", "kind": "Namespace", "name": "other", "uid": "1"}
        return edited(edited(body, "metadata.ownerReferences", [owner]), "metadata.labels.a", "b")

    result = judge(app(namespace("team"), config()), app(owned(namespace("team")), owned(config())))
    assert result.actions == {"team": "recreated?", "settings": "configured"}


def test_a_kind_that_the_base_uses_is_known_whoever_brings_its_definition():
    base = {ENTRY: [flux("app"), flux("late", after=["app"])], "app": [], "late": []}
    head = base | {"app": [database()], "late": [definition()]}
    assert judge(base, head).actions["main"] == "rejected"
    in_use = base | {"app": [database(size="1Gi")]}
    assert judge(in_use, head).actions["main"] == "configured"
    assert judge(base | {"late": [definition()]}, head).actions["main"] == "created"


def test_a_storage_class_rules_only_its_own_cluster():
    edge = flux("edge", **remote("edge"))
    fixed = [storage_class(allowVolumeExpansion=False)]
    base = {ENTRY: [flux("app"), edge], "app": [claim()], "edge": fixed}
    assert judge(base, base | {"app": [claim(size="3Gi")]}).actions == {"pg": "configured"}


def test_a_deletion_policy_does_not_bear_on_a_prune():
    assert judge(*(app(*x, deletionPolicy="Orphan") for x in ([claim()], []))).actions == {
        "pg": "deleted"
    }
    spec = {"deletionPolicy": "Delete", "prune": False}
    assert judge(app(claim(), **spec), app(**spec)).actions == {"pg": "orphaned"}


def test_a_dependency_may_be_in_another_namespace():
    taker = flux("b", namespace="team")
    base = {ENTRY: [flux("a", after=[{"name": "b", "namespace": "team"}]), taker]}
    assert judge(base | {"a": [claim()], "b": []}, base | {"a": [], "b": [claim()]}).actions == {}


def test_a_kube_config_from_a_config_map_is_another_cluster_too():
    edge = flux("edge", kubeConfig={"configMapRef": {"name": "edge"}})
    base = {ENTRY: [flux("app"), edge], "app": [claim()], "edge": [claim()]}
    assert judge(base, base | {"app": [claim(), config()]}).alarms == set()
    assert judge(base, base | {"edge": []}).actions == {"pg": "deleted"}


def test_force_over_what_only_may_be_refused_is_an_uncertain_loss():
    base = app(claim(storageClassName=None), force=True)
    assert judge(base, app(claim(), force=True)).actions["pg"] == "recreated?"


def test_a_marked_service_account_outlasts_the_finalizer():
    account = thing("v1", "ServiceAccount", "deployer", MARK, "flux-system")
    base = {ENTRY: [account, flux("app", serviceAccountName="deployer")], "app": [claim()]}
    assert judge(base, NOTHING).actions["pg"] == "deleted"


def test_one_that_suspends_itself_is_never_ready_for_its_dependants():
    base = bootstrapped(app(claim(), after=["flux-system"]))
    suspended = [git_source(), flux("flux-system", ENTRY, suspend=True)]
    head = bootstrapped(app(after=["flux-system"])) | {SYNC: suspended}
    assert verdict(base, head).actions["pg"] == "skipped"
