"""A release beside other appliers: shared records, shared objects, and what it waits for."""

import json

import pytest

from tests.support.loading import verdict
from tests.support.releases import (
    KEEP,
    ROLLS_BACK,
    UNINSTALLS,
    fate,
    hook,
    installing,
    judge_releases,
    resource_set,
    with_chart,
)
from tests.support.trees import (
    ENTRY,
    MARK,
    REFUSED,
    app,
    claim,
    config,
    database,
    definition,
    flux,
    namespace,
    release,
    stateful_set,
    workload,
)

STRICT = {"disableTakeOwnership": True}
MOUNTING = workload(mounts="cache")


def beside(own, others):
    """In the kindest order the release, which is in `a`, acts before `z`."""
    return {ENTRY: [flux("a"), flux("z")], "a": own, "z": others}


# What it waits for


def test_an_upgrade_may_fail_on_a_claim_of_its_own_that_another_is_deleting():
    base = beside([installing(claim(), upgrade=UNINSTALLS)], [claim("cache")])
    head = beside([installing(claim(), claim("cache"), upgrade=UNINSTALLS)], [])
    assert fate(base, head) == "recreated?"


def test_an_upgrade_does_not_fail_on_a_config_map_that_another_has_deleted():
    base = app(config(), installing(claim(), upgrade=UNINSTALLS))
    assert fate(base, app(installing(claim(), config(), upgrade=UNINSTALLS))) is None


@pytest.mark.parametrize("ownership", [{}, STRICT])
def test_an_upgrade_may_fail_on_a_claim_that_goes_with_another_stateful_set(ownership):
    objects, upgrade = (claim(), workload("web", mounts="data-db-0")), UNINSTALLS | ownership
    owning = stateful_set(retention={"whenDeleted": "Delete"})
    base = beside([installing(*objects, upgrade=upgrade)], [owning])
    assert fate(base, beside([installing(*objects, upgrade=upgrade, tag="2")], [])) == "recreated?"


def test_an_install_that_times_out_uninstalls_what_it_has_adopted():
    adopting = installing(claim(), MOUNTING, install=ROLLS_BACK)
    base = beside([claim(notes=MARK)], [claim("cache")])
    assert fate(base, beside([claim(notes=MARK), adopting], [])) == "recreated?"


@pytest.mark.parametrize(
    ("before", "after"),
    [([], [claim()]), ([claim(notes=hook("pre-rollback"))], [claim(notes=hook("pre-rollback"))])],
    ids=["adopted", "hook"],
)
def test_a_rollback_after_a_timeout_is_not_certain(before, after):
    base = app(claim(notes=MARK), claim("cache"), installing(MOUNTING, *before, upgrade=ROLLS_BACK))
    head = app(claim(notes=MARK), installing(MOUNTING, *after, upgrade=ROLLS_BACK, tag="2"))
    assert fate(base, head) == "recreated?"


def test_an_install_does_not_wait_in_vain_for_what_its_own_uninstall_has_deleted():
    marked = claim(notes=MARK), claim("kept", MARK)
    moved = installing(claim(), claim("kept"), releaseName="docs", install=ROLLS_BACK)
    assert fate(app(*marked, installing(claim())), app(*marked, moved), "kept") == "configured"


def test_a_set_that_waits_for_a_release_may_be_stopped_by_its_failure():
    def files(body, *objects, version):
        tree = app(installing(), resource_set(*objects, after=[installing()]))
        return with_chart(tree, {"templates/db.yaml": json.dumps(body)}, version=version)

    base = files(workload(), claim(), version="1.0.0")
    assert verdict(base, files(REFUSED, config(), version="2.0.0")).actions["pg"] == "deleted?"


# What it may not take over


def test_an_install_that_may_not_take_over_runs_no_hook():
    refused = installing(config(), claim(notes=hook("pre-install")), install=STRICT)
    base = beside([claim(notes=MARK)], [config()])
    assert fate(base, beside([claim(notes=MARK), refused], [config()])) == "skipped"


def test_an_upgrade_that_may_not_take_over_races_with_a_new_owner():
    base = beside([installing(claim(), upgrade=STRICT)], [])
    assert fate(base, beside([installing(config(), upgrade=STRICT)], [config()])) == "deleted?"


@pytest.mark.parametrize("is_adopted", [False, True])
def test_an_install_that_may_not_take_over_accepts_what_its_release_has_kept(is_adopted):
    def wiki(*objects):
        return installing(*objects, upgrade=UNINSTALLS, install=STRICT)

    kept = claim(notes=KEEP)
    others = [installing(claim(), name="other", suspend=True)] if is_adopted else []
    before = wiki(workload()) if is_adopted else wiki(kept, workload())
    result = judge_releases(app(before, *others), app(wiki(kept, REFUSED), *others))
    assert (result.actions["db"], "apply-rejected pg" in result.errors) == ("recreated", False)


@pytest.mark.parametrize("notes", [None, KEEP])
def test_a_rollback_deletes_what_the_upgrade_took_from_another_release(notes):
    other = installing(claim(notes=notes), name="other")
    base = app(other, installing(workload(), upgrade=ROLLS_BACK))
    assert fate(base, app(other, installing(REFUSED, claim(), upgrade=ROLLS_BACK))) == "deleted"


def test_an_uninstall_hook_deletes_an_object_of_its_name_whoever_has_it():
    hooked = installing(claim(notes=hook("pre-delete", policy="hook-succeeded")))
    assert fate(app(claim(notes=MARK), hooked), app(claim(notes=MARK))) == "recreated"


def test_a_definition_that_an_upgrade_skips_does_not_come_back_for_its_objects():
    def files(*objects, others):
        tree = beside([installing(database(), *objects, upgrade={"crds": "Skip"})], others)
        return with_chart(tree, {"crds/a.yaml": json.dumps(definition())})

    assert (
        verdict(files(claim(), others=[definition()]), files(others=[])).actions["pg"] == "deleted?"
    )


# Helm's record


def test_two_new_releases_of_one_name_delete_what_either_has_adopted():
    rivals = installing(claim(), name="a", releaseName="x"), installing(name="b", releaseName="x")
    assert fate(app(claim(notes=MARK)), app(claim(notes=MARK), *rivals)) == "recreated?"


def test_a_removed_release_uninstalls_what_its_successor_has_added():
    successor = installing(claim(), name="new", releaseName="wiki")
    base = app(claim(notes=MARK), installing())
    assert fate(base, app(claim(notes=MARK), successor)) == "recreated?"


def test_of_two_releases_of_one_name_each_upgrades_from_its_own_manifest():
    first = installing(name="first", releaseName="wiki", suspend=True)
    assert fate(app(first, installing(claim())), app(first, installing(tag="2"))) == "deleted"


def test_the_second_uninstall_of_one_record_finds_nothing():
    both = (installing(claim(), name=name, releaseName="wiki") for name in "ab")
    assert fate(app(*both), app()) == "deleted"


def test_a_release_that_takes_over_the_record_of_a_closed_chart_installs():
    closed = release(notes=MARK, suspend=True)
    head = app(closed, installing(claim(), name="new", releaseName="wiki"))
    assert fate(app(closed), head) == "created"


@pytest.mark.parametrize("spec", [{}, {"releaseName": "wiki"}], ids=["installs", "takes over"])
def test_a_release_that_only_a_stale_spec_makes_is_uninstalled_again(spec):
    base = beside([], [installing(claim(), releaseName="wiki", suspend=True)])
    head = base | {ENTRY: [flux("a", "new"), flux("z")], "new": []}
    assert fate(base, head | {"a": [installing(claim(), name="brief", **spec)]}) == "deleted?"


def test_an_uninstall_may_find_its_record_gone_with_the_storage_namespace():
    base = beside([installing(claim(), storageNamespace="helm")], [namespace("helm")])
    assert fate(base, beside([], [])) == "deleted?"
    assert fate(base, beside([], [namespace("helm")])) == "deleted"


def test_two_new_releases_of_one_name_delete_a_namespace_that_one_of_them_makes():
    making = installing(namespace(), name="a", releaseName="x")
    head = app(claim(notes=MARK), making, installing(name="b", releaseName="x"))
    assert fate(app(claim(notes=MARK)), head) == "deleted?"


def test_a_release_that_takes_over_a_record_deletes_in_the_old_target_namespace():
    old = installing(claim(namespace=None), suspend=True)
    successor = installing(name="new", releaseName="wiki", targetNamespace="team")
    assert fate(app(old), app(old, successor)) == "deleted"


def test_an_upgrade_is_tried_again_once_its_rollback_has_cleared_the_way():
    base = app(installing(claim(), name="old"), installing(upgrade=ROLLS_BACK))
    result = judge_releases(
        base, app(installing(claim(storageClassName="fast"), upgrade=ROLLS_BACK))
    )
    assert (result.actions["pg"], "apply-rejected pg" in result.errors) == ("recreated", False)
