"""Whom a write or a deletion wakes, and which deletion of an object is remembered."""

import pytest

from render.predict.model import store
from render.predict.model.orders import settle
from render.predict.model.state import Cause, Loss
from tests.support.loading import judge
from tests.support.model import key_of, names, simulation_of, variables
from tests.support.trees import ENTRY, app, claim, config, flux, namespace, workload

PG = key_of(claim())


def reading(optional=False):
    source = {"kind": "ConfigMap", "name": "vars", "optional": optional}
    return flux("app", postBuild={"substitute": {"A": "a"}, "substituteFrom": [source]})


def test_a_reader_builds_again_when_its_variables_are_deleted():
    owners = [reading(optional=True), flux("vars")]
    base = {ENTRY: owners, "app": [claim("${value:=other}")], "vars": [variables("pg")]}
    assert judge(base, base | {"vars": []}).actions["pg"] == "deleted"


def test_a_reader_that_applies_its_own_variables_comes_to_rest():
    base, head = (
        {ENTRY: [reading()], "app": [variables(n), config(value="${value}")]} for n in "ab"
    )
    assert settle(simulation_of(base, head)).due == set()


def test_two_refused_appliers_do_not_wake_each_other_for_ever():
    base, head = (
        {ENTRY: [flux("a"), flux("b")]} | {x: [namespace(x), workload(x, app=label)] for x in "ab"}
        for label in ("old", "new")
    )
    assert judge(base, head).verdict.complete


def test_a_refused_applier_tries_again_once_its_namespace_is_back():
    owners = [flux("a"), flux("b", after=["a"]), flux("c", after=["a"])]
    base = {ENTRY: owners, "a": [namespace()], "b": [], "c": []}
    result = judge(base, base | {"a": [], "b": [config()], "c": [namespace()]})
    assert result.actions["settings"] == "created"


def test_a_refused_applier_tries_again_once_what_was_in_its_way_is_gone():
    base = {ENTRY: [flux("a"), flux("b")], "a": [], "b": [claim()]}
    result = judge(base, base | {"a": [claim(size="1Gi")], "b": []})
    assert (result.actions, result.errors) == ({"pg": "recreated"}, {"data-loss pg"})


def test_owners_that_force_each_others_claim_are_not_played_for_ever():
    owners = [flux(name, force=True) for name in "ab"]
    base = {ENTRY: owners, "a": [claim()], "b": []}
    result = judge(base, base | {"b": [claim(storageClassName="fast")]})
    assert (result.actions, result.verdict.complete) == ({"pg": "recreated"}, True)


def test_a_new_spec_does_not_call_off_a_deletion():
    owners = [flux("a"), flux("b", after=["a"])]
    base = {ENTRY: owners, "a": [flux("app")], "b": [], "app": [claim()]}
    head = base | {"a": [], "b": [flux("app", interval="1h")]}
    assert judge(base, head).actions == {"pg": "recreated"}


def test_a_new_kustomization_of_the_same_name_starts_without_an_inventory():
    owners = [flux("a"), flux("b", after=["a"])]
    base = {ENTRY: owners, "a": [flux("app", suspend=True)], "b": [], "app": [claim()]}
    head = base | {"a": [], "b": [flux("app", deletionPolicy="Orphan")], "app": []}
    assert judge(base, head).actions == {"pg": "orphaned"}


def test_a_deletion_wakes_only_those_that_still_build_the_object():
    base = {ENTRY: [flux("a"), flux("b", prune=False)], "a": [claim()], "b": [claim()]}
    simulation = simulation_of(base, base | {"b": []})
    state = settle(simulation)
    store.remove(simulation, state, PG)
    assert names(state.due) == {"a"}


def test_an_object_goes_before_its_namespace():
    base = app(namespace(), claim())
    chain = judge(base, app()).finding("data-loss", "pg").chain
    assert [link.name for link in chain] == ["app", "pg"]


def test_an_object_that_outlasts_its_namespace_can_still_be_updated():
    tenant = flux("tenant", namespace="data")
    base = {ENTRY: [flux("app"), tenant], "app": [namespace()], "tenant": []}
    simulation = simulation_of(base, base)
    state, space = settle(simulation), key_of(namespace())
    store.delete(simulation, state, Loss(Cause.PRUNED, (space,), state.copy(space)))
    assert store.dry_run(simulation, state, key_of(tenant), state.copy(key_of(tenant))) is None


@pytest.mark.parametrize(
    ("first", "second", "remembered"),
    [(False, False, Cause.FORCED), (True, True, Cause.FORCED), (False, True, Cause.PRUNED)],
)
def test_the_first_deletion_is_remembered_unless_a_later_one_is_surer(first, second, remembered):
    simulation = simulation_of(app(claim()), app(claim()))
    state = settle(simulation)
    copy = state.copy(PG)
    store.delete(simulation, state, Loss(Cause.FORCED, (PG,), copy, sure=first))
    store.delete(simulation, state, Loss(Cause.PRUNED, (PG,), copy, sure=second))
    assert state.lost[PG].cause is remembered
