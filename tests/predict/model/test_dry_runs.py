"""Which writes the API server is asked about, and what it knows by then."""

import pytest

from tests.support.loading import judge
from tests.support.releases import hook, installing, judge_releases
from tests.support.trees import (
    ENTRY,
    INVALID,
    app,
    claim,
    config,
    database,
    definition,
    flux,
    storage_class,
    thing,
    workload,
)

OWNERS = {ENTRY: [flux("a"), flux("b")], "a": [], "b": []}


def test_what_the_base_has_applied_is_accepted_also_when_it_is_made_again():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [INVALID], "b": []}
    result = judge(base, base | {"a": [], "b": [INVALID]})
    assert (result.actions, result.errors) == ({"settings": "recreated"}, set())


def test_two_owners_that_disagree_in_the_base_are_no_new_refusal():
    base = OWNERS | {"a": [workload()], "b": [workload(app="other")]}
    assert judge(base, base | {"a": [workload(), config()]}).actions == {"settings": "created"}


def test_an_old_manifest_is_refused_over_what_a_new_owner_has_written():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [], "b": [claim()]}
    assert "apply-rejected pg" in judge(base, base | {"a": [claim(size="3Gi")]}).errors


def test_an_old_manifest_is_refused_once_its_definition_drops_its_version():
    base = OWNERS | {"a": [definition()], "b": [database()]}
    assert judge(base, base | {"a": [definition(version="v2")]}).actions["main"] == "rejected"


@pytest.mark.parametrize("events", ["pre-install", "post-install", "pre-install,post-install"])
def test_only_an_invalid_object_is_sure_to_be_refused_over_an_install_hook(events):
    base = app(installing(claim(notes=hook(events))))
    edits = claim(storageClassName="fast"), claim(accessModes=["Any"])
    fates = [judge_releases(base, app(installing(edit))).actions["pg"] for edit in edits]
    assert fates == ["configured", "rejected"]


def test_a_class_that_leaves_git_no_longer_forbids_an_expansion():
    assert (
        judge(app(storage_class(), claim()), app(claim(size="3Gi"))).actions["pg"] == "configured"
    )


def test_a_definition_comes_before_its_objects_in_one_kustomization():
    assert judge(app(), app(definition(), database())).actions["main"] == "created"


def test_one_early_definition_is_enough():
    owners = [flux("a"), flux("b"), flux("late", after=["a"])]
    base = {ENTRY: owners, "a": [], "b": [], "late": []}
    head = base | {"a": [database()], "b": [definition()], "late": [definition()]}
    assert judge(base, head).actions["main"] == "created"


@pytest.mark.parametrize(("before", "action"), [([], "rejected"), ([flux("child")], "created")])
def test_only_a_new_child_brings_a_definition_too_late_for_its_parent(before, action):
    base = app(*before) | {"child": []}
    head = app(flux("child"), database()) | {"child": [definition()]}
    assert judge(base, head).actions["main"] == action


def test_a_definition_that_only_a_stale_spec_builds_refuses_nothing():
    head = {ENTRY: [flux("a", "new"), flux("b")], "a": [definition()], "new": [], "b": [database()]}
    assert not judge(OWNERS, head).verdict.blocked


def test_an_object_that_looks_like_a_definition_does_not_hide_one():
    alike = thing("example.com/v1", "Template", "zz", spec=definition()["spec"])
    base = OWNERS | {"a": [definition()], "b": [database(), alike]}
    assert judge(base, base | {"a": []}).actions["main"] == "deleted"


def test_a_definition_that_waits_for_others_may_come_in_time():
    head = {ENTRY: [flux("a"), flux("b"), flux("crds")], "a": [], "b": [database()]}
    assert judge(OWNERS, head | {"crds": [definition()]}).actions["main"] == "created"


def test_a_variable_that_the_base_has_in_a_name_is_no_new_refusal():
    assert judge(app(claim("${NAME}")), app(claim("${NAME}"), config())).errors == set()
