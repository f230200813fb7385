"""Install, upgrade, remediate and uninstall, each beside a look-alike that is safe."""

import json
from dataclasses import replace

import pytest

from render.predict.model.orders import settle
from render.predict.model.result import ClusterResult
from tests.support.loading import verdict
from tests.support.model import key_of, manifests, result_of, simulation_of, transition
from tests.support.releases import (
    KEEP,
    ROLLS_BACK,
    UNINSTALLS,
    fate,
    hook,
    installing,
    judge_releases,
    with_chart,
)
from tests.support.trees import (
    ENTRY,
    INVALID,
    MARK,
    REFUSED,
    app,
    claim,
    config,
    definition,
    edited,
    flux,
    namespace,
    release,
    stateful_set,
    thing,
    workload,
)

RETRIES = {"remediation": {"retries": 1}}


# Upgrade


@pytest.mark.parametrize(
    ("notes", "action"),
    [
        (None, "deleted"),
        (MARK, "deleted"),
        (KEEP, "orphaned"),
        ({"helm.sh/resource-policy": "Keep"}, "deleted"),
    ],
)
def test_an_upgrade_deletes_what_it_drops_unless_it_is_kept(notes, action):
    assert fate(app(installing(claim(notes=notes))), app(installing())) == action


def test_a_refused_upgrade_deletes_nothing_and_writes_the_rest():
    base = app(installing(claim(), workload(), config()))
    result = judge_releases(base, app(installing(REFUSED, config(value="2"))))
    expected = {"pg": "skipped", "db": "rejected", "settings": "configured", "wiki": "configured"}
    assert result.actions == expected


def test_an_upgrade_that_only_may_be_refused_still_deletes():
    base = app(installing(claim(), claim("logs")))
    assert fate(base, app(installing(claim("logs", size="9Gi")))) == "deleted"


def test_an_upgrade_into_a_deleted_namespace_is_refused():
    inside = config(namespace="team")
    owners = {ENTRY: [flux("a"), flux("b", after=["a"])]}
    base = owners | {"a": [namespace("team")], "b": [installing(inside)]}
    head = owners | {"a": [], "b": [installing(inside, tag="2")]}
    assert "apply-rejected settings" in judge_releases(base, head).errors


def test_a_rollback_puts_the_old_objects_back():
    base = app(installing(workload(), config(), upgrade=ROLLS_BACK))
    head = app(installing(REFUSED, config(value="2"), upgrade=ROLLS_BACK))
    assert fate(base, head, "settings") == "skipped"


def test_keep_on_the_copy_in_git_saves_what_leaves_the_chart():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [], "b": [installing(claim())]}
    leaving = base | {"b": [installing()]}
    assert fate(base, leaving | {"a": [claim(notes=KEEP)]}) == "configured"
    assert fate(base, leaving | {"a": [claim(notes=MARK)]}) == "recreated"


def test_an_apply_from_git_leaves_the_keep_that_helm_wrote():
    assert fate(app(installing(claim(notes=KEEP))), app(installing(), claim())) == "configured"


def test_a_second_release_that_applied_last_has_taken_keep_off():
    other = installing(claim(), name="other")
    base, head = app(installing(claim(notes=KEEP)), other), app(installing(), other)
    assert fate(base, head) == "deleted?"


# Uninstall


@pytest.mark.parametrize(
    ("notes", "action"),
    [(MARK, "deleted"), (KEEP, "orphaned"), ({"helm.sh/resource-policy": "any"}, "orphaned")],
)
def test_an_uninstall_deletes_its_manifest_but_for_what_has_a_policy(notes, action):
    assert fate(app(installing(claim(notes=notes))), app()) == action


def test_a_suspended_release_is_not_uninstalled():
    assert fate(app(installing(claim(), suspend=True)), app()) == "orphaned"


def test_a_suspended_release_runs_no_hook_when_it_is_removed():
    hooked = claim(notes=hook("pre-install", "pre-delete"))
    assert fate(app(installing(hooked, suspend=True)), app()) == "orphaned"


@pytest.mark.parametrize(
    ("propagation", "action"), [("background", "deleted"), ("orphan", "orphaned")]
)
def test_an_uninstall_that_orphans_leaves_the_claims_of_a_set(propagation, action):
    owning = stateful_set(retention={"whenDeleted": "Delete"})
    objects = owning, namespace("team")
    base = app(
        installing(*objects, uninstall={"deletionPropagation": propagation}),
        claim(namespace="team", notes=MARK),
    )
    actions = judge_releases(base, app()).actions
    assert (actions["data-db-0"], actions["pg"]) == (action, "deleted")


@pytest.mark.parametrize(
    ("change", "action"),
    [
        ({"releaseName": "docs"}, "recreated"),
        ({"storageNamespace": "other"}, "recreated"),
        ({"releaseName": "wiki"}, None),
    ],
)
def test_a_new_identity_uninstalls_first(change, action):
    assert fate(app(installing(claim())), app(installing(claim(), **change))) == action


def test_an_uninstall_looks_for_what_names_no_namespace_in_the_new_target():
    def fates(own):
        waiting = claim(namespace="other", notes=MARK)
        base = app(waiting, installing(own, releaseName="wiki"))
        head = app(waiting, installing(releaseName="wiki", targetNamespace="other"))
        changes = judge_releases(base, head).verdict.changes
        return {change.id.namespace: change.action for change in changes if change.id.name == "pg"}

    assert fates(claim(namespace=None)) == {"data": "orphaned", "other": "recreated"}
    assert fates(claim()) == {"data": "deleted"}


def test_a_release_that_takes_over_a_record_upgrades_from_its_manifest():
    old = installing(claim(), notes=MARK, suspend=True)
    assert fate(app(old), app(old, installing(name="new", releaseName="wiki"))) == "deleted"
    assert fate(app(old), app(old, installing(name="new"))) is None


# Adoption


def test_a_kustomization_still_prunes_what_helm_has_adopted():
    assert fate(app(claim()), app(installing(claim()))) == "recreated"
    assert fate(app(claim(notes=MARK)), app(installing(claim()))) == "configured"


def test_a_marked_claim_is_safe_also_if_helm_adopts_it_first():
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim(notes=MARK)], "b": [installing()]}
    assert fate(base, base | {"a": [], "b": [installing(claim())]}) == "configured"


def test_a_kustomization_prunes_a_shared_set_as_the_chart_has_written_it():
    chart = installing(stateful_set(retention={"whenDeleted": "Delete"}))
    result = judge_releases(app(chart, stateful_set()), app(chart))
    assert (result.actions["data-db-0"], result.alarms) == ("deleted?", {"data-loss db"})
    assert "prune: disabled" in result.finding("data-loss", "db").fix
    assert fate(app(chart, stateful_set(notes=MARK)), app(chart), "data-db-0") is None


def test_an_upgrade_that_may_not_take_an_object_over_changes_nothing():
    strict = {"disableTakeOwnership": True}
    base = app(config(), installing(claim(), upgrade=strict))
    actions = judge_releases(base, app(config(), installing(config(), upgrade=strict))).actions
    assert (actions["settings"], actions["pg"]) == ("rejected", "skipped")


@pytest.mark.parametrize(
    ("notes", "action"), [({}, "rejected"), ({"meta.helm.sh/release-name": "wiki"}, "configured")]
)
def test_an_install_that_may_not_take_over_accepts_only_its_own_objects(notes, action):
    head = app(installing(config(), install={"disableTakeOwnership": True}))
    assert fate(app(config(notes=MARK | notes)), head, "settings") == action


# Remediation


@pytest.mark.parametrize(
    ("upgrade", "action"),
    [
        ({}, None),
        (ROLLS_BACK, None),
        (UNINSTALLS, "recreated"),
        ({"remediation": {"strategy": "uninstall"}}, None),
        ({"remediation": {"strategy": "uninstall", "remediateLastFailure": True}}, "recreated"),
        (UNINSTALLS | {"strategy": {"name": "RetryOnFailure"}}, None),
    ],
)
def test_only_a_remediation_that_uninstalls_deletes_a_release_own_claim(upgrade, action):
    base, head = (app(installing(claim(), one, upgrade=upgrade)) for one in (workload(), REFUSED))
    assert fate(base, head) == action


@pytest.mark.parametrize(
    ("in_git", "in_chart", "action"),
    [(MARK, None, "deleted"), (MARK | KEEP, None, "configured"), (MARK, KEEP, "configured")],
)
def test_a_rollback_deletes_what_the_upgrade_adopted(in_git, in_chart, action):
    base = app(claim(notes=in_git), installing(workload(), upgrade=ROLLS_BACK))
    head = app(installing(REFUSED, claim(notes=in_chart), upgrade=ROLLS_BACK))
    assert fate(base, head) == action


@pytest.mark.parametrize(("install", "action"), [({}, "configured"), (RETRIES, "deleted")])
def test_a_failed_install_is_uninstalled_with_what_it_adopted(install, action):
    assert (
        fate(app(claim(notes=MARK)), app(installing(claim(), INVALID, install=install))) == action
    )


@pytest.mark.parametrize(
    ("remediation", "action"),
    [({"retries": 1}, "recreated"), ({"remediateLastFailure": True}, "deleted")],
)
def test_an_install_is_retried_once_its_uninstall_has_cleared_the_way(remediation, action):
    head = app(installing(claim(storageClassName="fast"), install={"remediation": remediation}))
    result = judge_releases(app(claim(notes=MARK)), head)
    assert result.actions["pg"] == action
    assert ("apply-rejected pg" in result.errors) == (action == "deleted")


@pytest.mark.parametrize(("upgrade", "action"), [(UNINSTALLS, "recreated?"), (ROLLS_BACK, None)])
def test_an_upgrade_may_fail_on_a_namespace_that_another_is_deleting(upgrade, action):
    base = app(namespace("team"), installing(claim(), upgrade=upgrade))
    assert fate(base, app(installing(claim(), namespace("team"), upgrade=upgrade))) == action


@pytest.mark.parametrize(("upgrade", "action"), [(UNINSTALLS, "recreated?"), (ROLLS_BACK, None)])
def test_an_upgrade_may_fail_on_a_mounted_claim_that_another_is_deleting(upgrade, action):
    objects = claim(), workload(mounts="cache")
    base = app(claim("cache"), installing(*objects, upgrade=upgrade))
    assert fate(base, app(installing(*objects, upgrade=upgrade, tag="2"))) == action
    assert fate(base, app(claim("cache"), installing(*objects, upgrade=upgrade, tag="2"))) is None


# Hooks


@pytest.mark.parametrize(
    ("event", "action"), [("pre-install", "recreated?"), ("pre-upgrade", "recreated")]
)
def test_git_does_not_show_what_an_install_hook_was_made_with(event, action):
    chart = installing(claim(notes=hook(event), storageClassName="fast"))
    assert fate(app(chart, force=True), app(installing(), claim(), force=True)) == action


@pytest.mark.parametrize(
    ("notes", "action"),
    [
        (hook("pre-install", "pre-upgrade"), "recreated"),
        (hook("post-install", "post-upgrade"), "recreated"),
        (hook("pre-upgrade") | KEEP, "recreated"),
        (hook("pre-upgrade", policy="hook-failed"), None),
        (hook("pre-install", "post-install"), None),
    ],
)
def test_each_run_of_a_hook_deletes_it(notes, action):
    base, head = (app(installing(claim(notes=notes), tag=tag)) for tag in "12")
    assert fate(base, head) == action


def test_no_hook_runs_without_an_upgrade_or_where_hooks_are_disabled():
    hooked = claim(notes=hook("pre-upgrade"))
    assert fate(app(installing(hooked)), app(installing(hooked, maxHistory=3))) is None
    base, head = (app(installing(hooked, tag=x, upgrade={"disableHooks": True})) for x in "12")
    assert fate(base, head) is None


@pytest.mark.parametrize(
    ("event", "upgrade", "action"),
    [
        ("pre-upgrade", {}, "recreated"),
        ("post-upgrade", {}, None),
        ("pre-rollback", ROLLS_BACK, "recreated"),
        ("post-rollback", ROLLS_BACK, "recreated"),
        ("pre-rollback", {}, None),
    ],
)
def test_which_hooks_a_refused_upgrade_runs(event, upgrade, action):
    hooked = claim(notes=hook("pre-install", event))
    base, head = (app(installing(hooked, one, upgrade=upgrade)) for one in (workload(), REFUSED))
    assert fate(base, head) == action


@pytest.mark.parametrize("event", ["pre-install", "post-install"])
def test_an_install_hook_outlives_an_uninstall_but_not_the_next_install(event):
    hooked = claim(notes=hook(event))
    assert fate(app(installing(hooked)), app()) == "orphaned"
    assert fate(app(installing(hooked)), app(installing(hooked, releaseName="docs"))) == "recreated"


@pytest.mark.parametrize("event", ["pre-delete", "post-delete"])
def test_an_uninstall_runs_its_own_hooks(event):
    assert fate(app(installing(claim(notes=hook("pre-install", event)))), app()) == "deleted"


def test_a_hook_deletes_an_object_of_its_name_whoever_has_it():
    base, head = (
        app(claim(notes=MARK)),
        app(claim(notes=MARK), installing(claim(notes=hook("pre-install")))),
    )
    assert fate(base, head) == "recreated"


def test_a_definition_that_is_a_hook_is_never_deleted():
    hooked = definition(notes=hook("pre-upgrade"))
    base, head = (app(installing(hooked, tag=tag)) for tag in "12")
    assert judge_releases(base, head).actions == {"wiki": "configured"}


# The folder `crds/`


@pytest.mark.parametrize(("policy", "action"), [("Create", "created"), ("Skip", "skipped")])
@pytest.mark.parametrize("step", ["install", "upgrade"])
def test_definitions_are_applied_unless_they_are_skipped(step, policy, action):
    chart = {"crds/a.yaml": json.dumps(definition())}
    head = with_chart(app(installing(**{step: {"crds": policy}})), chart, version="2.0.0")
    base = with_chart(app(installing()) if step == "upgrade" else app())
    assert verdict(base, head).actions["clusters.postgresql.cnpg.io"] == action


def test_a_new_chart_name_uninstalls_first():
    base, head = with_chart(app(installing(claim()))), app(installing(claim()))
    assert (
        verdict(base, with_chart(head, name="other", version="2.0.0")).actions["pg"] == "recreated"
    )


def test_an_upgrade_that_may_not_take_over_accepts_what_it_has_already():
    strict = {"disableTakeOwnership": True}
    base = app(installing(claim(), upgrade=strict))
    assert fate(base, app(installing(config(), upgrade=strict))) == "deleted"


@pytest.mark.parametrize(("skips", "action"), [(False, "created"), (True, "skipped")])
def test_the_older_switch_skips_definitions_too(skips, action):
    files = {"crds/cluster.yaml": json.dumps(definition())}
    head = with_chart(app(installing(install={"skipCRDs": skips})), files)
    assert verdict(with_chart(app(), files), head).actions["clusters.postgresql.cnpg.io"] == action


def test_a_definition_in_the_templates_is_uninstalled_although_crds_has_it_too():
    files = {"crds/a.yaml": json.dumps(definition())}
    base, head = (with_chart(app(*x), files) for x in ([installing(definition())], []))
    assert verdict(base, head).actions["clusters.postgresql.cnpg.io"] == "deleted"


def test_an_uninstall_deletes_an_object_whose_definition_makes_it_cluster_scoped():
    scoped = edited(definition("example.com", "Store"), "spec.scope", "Cluster")
    store = thing("example.com/v1", "Store", "store", namespace=None)
    assert fate(app(scoped, installing(store)), app(scoped), "store") == "deleted"


@pytest.mark.parametrize(("name", "action"), [("wiki", None), ("docs", "deleted")])
def test_a_new_name_uninstalls_although_the_new_chart_is_not_at_hand(name, action):
    assert fate(app(installing(claim())), app(release(releaseName=name))) == action


def test_an_install_makes_its_own_namespace_again_before_what_is_in_it():
    objects = namespace("team"), claim(namespace="team")
    result = judge_releases(
        app(installing(*objects)), app(installing(*objects, releaseName="docs"))
    )
    assert (result.actions["pg"], result.errors) == ("recreated", {"release-uninstalled wiki"})


def test_what_a_failed_install_was_refused_does_not_exist():
    result = result_of(app(), app(installing(INVALID, claim())))
    assert [bool(result.live(key_of(body))) for body in (INVALID, claim())] == [False, True]


def test_a_refused_upgrade_is_not_run_again_while_it_would_be_refused():
    invalid = claim(notes=KEEP, accessModes=["Any"])
    base = {ENTRY: [flux("app"), installing(claim())], "app": [claim()]}
    assert fate(base, {ENTRY: [installing(invalid, upgrade=ROLLS_BACK)]}) == "deleted"


def test_a_hook_that_is_not_there_yet_is_not_deleted():
    simulation = simulation_of(app(), app(installing(claim(notes=hook("pre-install")))))
    assert settle(simulation).lost == {}


@pytest.mark.parametrize(
    ("listed", "is_deleted"),
    [
        (claim(), True),
        (claim(notes=KEEP), False),
        (definition(), False),
        (definition(notes={"meta.helm.sh/release-name": "wiki"}), True),
    ],
)
def test_an_uninstall_of_a_closed_chart_deletes_what_the_cluster_lists(listed, is_deleted):
    loaded, wiki = transition(app(release()), app()), key_of(release())
    running = replace(loaded.base[wiki], corrected=manifests(listed))
    result = ClusterResult(replace(loaded, base={**loaded.base, wiki: running}))
    assert (key_of(listed) in result.risks) is is_deleted
