"""What findings and reports read from a cluster's result."""

import pytest

from render.flux.helm_release import HelmRelease
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from tests.support.loading import bootstrap, git_source, transitions, verdict
from tests.support.model import READS, key_of, names, result_of
from tests.support.releases import installing, resource_set, with_chart
from tests.support.trees import (
    ENTRY,
    FORCE,
    MARK,
    ONCE,
    app,
    claim,
    config,
    files_of,
    flux,
    namespace,
    release,
    stateful_set,
    thing,
)

PG = key_of(claim())


def changes(base, head):
    return {change.id.name: change for change in result_of(base, head).changes()}


def scaling(replicas):
    return app(stateful_set(retention={"whenScaled": "Delete"}, replicas=replicas))


@pytest.mark.parametrize(
    ("base", "head", "name", "chain"),
    [
        (app(namespace(), claim(notes=MARK)), app(), "pg", ["app", "data", "pg"]),
        (app(installing(claim())), app(), "pg", ["app", "wiki", "pg"]),
        (scaling(2), scaling(1), "data-db-1", ["db", "data-db-1"]),
    ],
)
def test_a_deletion_names_what_takes_the_object_along(base, head, name, chain):
    change = changes(base, head)[name]
    assert ([link.name for link in change.chain], change.via.name) == (chain, chain[-2])


def test_only_an_object_with_data_of_its_own_is_said_to_hold_it():
    found = changes(app(namespace(), claim(), config()), app())
    assert [name for name, change in found.items() if change.holds_data] == ["pg"]


def test_a_change_names_the_release_and_the_chart_that_the_head_has():
    base = with_chart(app(installing(claim(), name="old"), installing()))
    head = with_chart(app(installing(claim(size="3Gi"))), version="2.0.0")
    found = {change.id.name: change for change in verdict(base, head).verdict.changes}
    assert (found["pg"].release.name, found["pg"].chart) == ("wiki", "app 2.0.0")


def test_an_object_without_an_applier_has_no_position():
    assert result_of(app(), app()).position(PG) is None


def test_only_a_namespace_and_a_definition_are_containers():
    tree = app(stateful_set(retention={"whenDeleted": "Delete"}))
    assert names(result_of(tree, tree).containers(key_of(claim("data-db-0")))) == {"data"}


@pytest.mark.parametrize(
    ("applier", "containers"),
    [
        (release(targetNamespace="team"), {"data", "team"}),
        (installing(targetNamespace="team"), {"data"}),
        (flux("missing", namespace="data"), {"data"}),
    ],
)
def test_the_target_namespace_stands_for_the_objects_of_a_closed_chart(applier, containers):
    assert names(result_of(app(applier), app()).containers(key_of(applier))) == containers


def test_a_set_has_not_made_a_claim_that_git_declares():
    tree = app(stateful_set(replicas=2), claim("data-db-0"))
    result = result_of(tree, tree)
    makers = [result.making_set(key_of(claim(f"data-db-{n}"))) for n in (0, 1)]
    assert makers == [None, key_of(stateful_set())]


def test_a_secret_is_filled_only_on_the_cluster_of_its_filler():
    filler = thing("external-secrets.io/v1", "ExternalSecret", "login")
    tree = app(filler, kubeConfig={"secretRef": {"name": "edge"}})
    result = result_of(tree, tree)
    filled = [len(result.filled_from(key_of(filler, at))) for at in ("flux-system/edge", "")]
    assert filled == [2, 1]


def test_what_is_applied_once_is_skipped_only_if_it_is_there():
    result, once = result_of(app(), app(claim(notes=ONCE))), Copy(claim(notes=ONCE))
    assert [result.is_skipped(PG, live, once) for live in (None, once)] == [False, True]


@pytest.mark.parametrize(("suspend", "applied"), [(False, {"pg"}), (True, set())])
def test_a_suspended_applier_applies_nothing(suspend, applied):
    tree = app(claim(), suspend=suspend)
    assert names(result_of(tree, tree).still_applies(key_of(flux("app")))) == applied


def test_nothing_is_held_up_where_every_change_is_applied():
    assert result_of(app(claim()), app(config())).held_up == {}


def test_an_arrival_is_new_on_another_cluster():
    def files(here, there):
        synced = {
            f"clusters/{x}/flux-system/gotk-sync.yaml": bootstrap(f"clusters/{x}") for x in "ab"
        }
        return synced | files_of({"clusters/a": here, "clusters/b": there, "app": []})

    old, new, own = (flux(name, "app") for name in ("old", "new", "own"))
    both = transitions(files([], [old]), files([own], [old, new]))
    arrivals = ClusterResult(both[0], others=both).arrivals
    assert {name.name: cluster for name, cluster in arrivals.items()} == {"new": "b"}


def test_each_owner_of_what_changes_is_touched():
    base = {ENTRY: [flux("a"), flux("b"), flux("c")], "a": [claim()], "b": [claim()], "c": []}
    assert names(result_of(base, base | {"b": []}).touched) == {"a", "b", "pg"}


def test_an_applier_that_reads_nothing_is_not_touched_by_another_change():
    assert names(result_of(*(app(resource_set(), *x) for x in ([], [claim()]))).touched) == {
        "app",
        "pg",
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (git_source("mirror"), git_source("mirror", interval="1h")),
        (config("vars", namespace="flux-system"), config("vars", MARK, namespace="flux-system")),
    ],
)
def test_an_applier_is_touched_by_an_edit_of_its_source_or_of_what_it_reads(before, after):
    reader = flux("app", sourceRef={"kind": "GitRepository", "name": "mirror"}, **READS)
    others = [git_source("mirror"), config("vars", namespace="flux-system")]
    others.remove(before)
    base, head = (
        {ENTRY: [reader, one, *others], "app": [config(value="${value}")]}
        for one in (before, after)
    )
    assert "app" in names(result_of(base, head).touched)


def test_an_applier_behind_a_suspension_is_touched_if_it_is_new():
    base, head = (app(*x, suspend=True) | {"child": []} for x in ([], [flux("child")]))
    assert "child" in names(result_of(base, head).touched)


def test_an_object_that_moves_into_a_chart_is_still_found_in_its_file():
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim()], "b": [installing()]}
    result = result_of(base, base | {"a": [], "b": [installing(claim())]})
    assert result.position(key_of(claim())).file == "a/objects.yaml"


def test_a_namespace_has_no_container():
    assert result_of(app(namespace()), app()).containers(key_of(namespace())) == []


@pytest.mark.parametrize("before", [{}, {ENTRY + "/app.yaml": flux("app", "missing")}])
def test_an_entry_that_is_new_or_a_build_that_fails_otherwise_is_touched(before):
    head = {ENTRY + "/app.yaml": flux("app", "missing"), "missing/kustomization.yaml": "a: ["}
    result = ClusterResult(*transitions(before, head, [ENTRY]))
    assert result.head.appliers.keys() - result.base.appliers.keys() <= result.touched
    assert "app" in names(result.touched)


def test_a_chart_is_not_forced_by_a_mark():
    assert not Copy(claim(notes=FORCE), HelmRelease.marks).forced
