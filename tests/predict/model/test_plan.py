"""What an applier can act on: its specs, its dependencies, and what counts as live."""

import pytest

from render.flux.helm_release import HelmRelease
from render.flux.resource_set import ResourceSet
from render.kube.kinds import KUSTOMIZATION
from render.predict.load.tree import NOBODY
from render.predict.model.plan import Plan
from tests.support.loading import judge, verdict
from tests.support.model import READS, key_of, names, observed, result_of, transition, variables
from tests.support.releases import installing, judge_releases, resource_set
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    config,
    files_of,
    flux,
    release,
    secret,
    thing,
    workload,
)

SEALED = {"sops": {"mac": "ENC[AES256_GCM,data:a]"}}


# Copies


def test_a_copy_has_the_marks_of_its_appliers_controller():
    base = {ENTRY: [flux("app")], "app": [installing(claim())]}
    stale = [resource_set(claim())]
    head = {ENTRY: [flux("app", "new")], "app": stale, "new": [installing(config(), name="other")]}
    plan = Plan(transition(base, head))
    marks = [copy.marks for body in (claim(), config()) for copy in plan.copies[key_of(body)]]
    assert marks == [HelmRelease.marks, ResourceSet.marks, HelmRelease.marks]


def test_a_copy_keeps_its_marks_when_only_the_base_has_its_applier():
    [copy] = Plan(transition(app(installing(claim())), app(), interim=())).copies[key_of(claim())]
    assert copy.marks == HelmRelease.marks


def test_what_only_now_gets_a_namespace_was_never_applied():
    homeless = claim(namespace=None)
    assert judge(app(homeless), app(claim())).actions == {"pg": "created"}
    assert judge(app(homeless), app(homeless, config())).actions == {"settings": "created"}
    assert judge(app(homeless), app()).actions == {"pg": "deleted"}


def test_an_unknown_kind_may_have_done_without_a_namespace():
    base, head = (app(thing("example.com/v1", "Store", "s", None, ns)) for ns in (None, "data"))
    assert sorted(change.action for change in judge(base, head).verdict.changes) == [
        "created",
        "deleted",
    ]


def test_a_build_that_cannot_be_read_leaves_the_old_cluster_behind():
    elsewhere = {
        "sourceRef": {"kind": "OCIRepository", "name": "apps"},
        "kubeConfig": {"secretRef": {"name": "edge"}},
    }
    assert judge(app(claim()), app(claim(), **elsewhere)).actions == {"pg": "orphaned"}


@pytest.mark.parametrize(("labelled", "size"), [("b", "3Gi"), (None, "2Gi")])
def test_on_a_live_cluster_the_labels_tell_who_wrote_last(labelled, size):
    tree = {ENTRY: [flux("a"), flux("b")], "a": [claim()], "b": [claim(size="3Gi")]}
    owner = key_of(flux(labelled)) if labelled else NOBODY
    cluster = observed(labelled={key_of(claim()): owner, key_of(claim("gone")): owner})
    [(writer, copy)] = (
        Plan(transition(tree, tree, observed=cluster)).writers[key_of(claim())].items()
    )
    assert (writer, copy.body) == (owner, claim(size=size))


# Attempts


@pytest.mark.parametrize(
    ("head", "is_stale"),
    [(app(), False), (app(prune=False), True), (app(suspend=True), True)],
)
def test_a_loss_tells_whether_it_needs_the_spec_that_the_head_replaces(head, is_stale):
    [loss] = result_of(app(claim()), head).risks[key_of(claim())].losses
    assert loss.stale is is_stale


def test_a_build_with_variables_that_the_head_replaces_is_stale():
    sources = [{"kind": "ConfigMap", "name": name} for name in ("same", "vars")]
    reader = flux("app", postBuild={"substituteFrom": sources})
    same, folder = config("same", namespace="flux-system"), {"app": [config(value="${value}")]}
    base, head = ({ENTRY: [reader, same, variables(value)]} | folder for value in "ab")
    attempts = Plan(transition(base, head)).attempts[key_of(flux("app"))]
    assert [(names(one.reads), one.stale) for one in attempts] == [
        ({"vars"}, False),
        ({"vars"}, True),
    ]


def test_a_spec_that_loses_a_field_is_played_with_its_own_build():
    base, head = app(installing(claim(), releaseName="docs")), app(installing(claim()))
    assert judge_releases(base, head).actions["pg"] == "recreated"


@pytest.mark.parametrize(
    ("ignored", "action"), [("/spec/path", "skipped"), ("/spec/interval", "deleted")]
)
def test_a_child_runs_with_the_fields_that_its_parent_ignores(ignored, action):
    parent = {ENTRY: [flux("apps", ignore=[{"paths": [ignored]}])], "old": [claim()], "new": []}
    base = parent | {"apps": [flux("app", "old")]}
    head = parent | {"apps": [flux("app", "new", interval="1h", timeout="1m", wait=True)]}
    assert judge(base, head).actions["pg"] == action


def test_an_update_keeps_an_ignored_field_and_changes_the_others():
    ignore = [{"paths": ["/spec/replicas"]}]
    base, head = (app(workload(replicas=n, minReadySeconds=n), ignore=ignore) for n in (1, 2))
    assert result_of(base, head).live(key_of(workload())).body == workload(
        replicas=1, minReadySeconds=2
    )


# Dependencies


def test_a_new_dependency_that_is_suspended_holds_its_dependant_back():
    head = {ENTRY: [flux("a", suspend=True), flux("b", after=["a"])], "a": [], "b": [claim()]}
    assert judge({ENTRY: []}, head).actions == {"pg": "skipped"}


def test_a_new_dependency_orders_its_new_dependant_like_an_old_one():
    base = {ENTRY: [flux("a")], "a": [claim()]}
    owners = [flux("a"), flux("b", after=["a"]), flux("c", after=["b"])]
    assert judge(base, {ENTRY: owners, "a": [], "b": [], "c": [claim()]}).actions == {
        "pg": "recreated"
    }


def test_a_dependency_that_is_removed_may_go_before_its_dependant_prunes():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [], "b": [claim()]}
    head = {ENTRY: [flux("b", after=["a"])], "a": [], "b": []}
    assert judge(base, head).actions == {"pg": "deleted?"}


def test_a_set_does_not_wait_for_another_to_see_the_revision():
    first = resource_set(name="first", notes={"fluxcd.controlplane.io/reconcile": "disabled"})
    base, head = (app(first, resource_set(*x, after=[first])) for x in ([claim()], [config()]))
    assert judge_releases(base, head).actions["pg"] == "deleted"


def test_the_bootstrap_kustomization_exists_although_git_does_not_show_it():
    base, head = (files_of(app(config(), after=x)) for x in ([], ["flux-system"]))
    assert verdict(base, head, entries=[ENTRY]).errors == set()


def test_a_chart_that_is_not_at_hand_does_not_explain_a_missing_dependency():
    assert judge(app(release()), app(release(), after=["other"])).errors == {"never-ready app"}


@pytest.mark.parametrize("is_there", [True, False])
def test_a_live_cluster_vouches_only_for_the_dependencies_that_it_has(is_there):
    lists = {KUSTOMIZATION: {key_of(flux("other")).id: flux("other")} if is_there else {}}
    result = result_of(app(), app(after=["other"]), observed=observed(lists=lists))
    assert result.is_vouched_for(key_of(flux("other")), key_of(flux("app"))) is is_there


# Variables that nothing substitutes


@pytest.mark.parametrize("body", [claim("${NAME}"), claim(namespace="${NAME}")])
def test_a_variable_in_a_name_is_refused_without_post_build(body):
    had_variables = app(**READS)
    had_variables[ENTRY].append(variables("1"))
    for base in (app(), had_variables):
        head = base | {ENTRY: [flux("app", "new"), variables("1")], "new": [body]}
        assert set(judge(base, head).actions.values()) >= {"rejected"}


def test_a_variable_in_a_chart_is_taken_to_be_substituted_in_its_values():
    unseen = claim("${NAME}")
    for beside in ([], [unseen]):
        result = judge_releases(app(), app(installing(unseen), *beside))
        assert result.actions["${NAME}"] == "created"


# Decryption


def test_a_new_kustomization_without_decryption_fails_on_an_encrypted_secret():
    assert judge({ENTRY: []}, app(secret(**SEALED))).errors == {"build-fails app"}
    assert judge({ENTRY: []}, app(config(**SEALED))).errors.isdisjoint({"build-fails app"})


def test_an_entry_may_get_its_decryption_outside_git():
    assert judge({ENTRY: []}, {ENTRY: [secret(**SEALED)]}).errors == set()


def test_a_base_without_decryption_works_and_so_orders_its_dependants():
    owners = [flux("a", after=["b"]), flux("b")]
    base = {ENTRY: owners, "a": [claim()], "b": [secret(**SEALED)]}
    assert judge(base, base | {"a": [], "b": [secret(**SEALED), claim()]}).actions == {}
