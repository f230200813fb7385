"""The kindest order of reconciles, and the search through all orders."""

import pytest

from render.predict.model.orders import MAX_PASSES, endings, settle
from render.predict.model.state import State
from tests.support.loading import judge
from tests.support.model import names, simulation_of
from tests.support.releases import ROLLS_BACK, installing
from tests.support.trees import ENTRY, app, claim, config, flux, thing


def chain(is_reversed):
    order = sorted((f"k{n:03}" for n in range(MAX_PASSES + 2)), reverse=is_reversed)
    return {ENTRY: [flux(x, "app", order[:n][-1:]) for n, x in enumerate(order)], "app": []}


@pytest.mark.parametrize("was_reversed", [False, True])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_long_chain_of_dependencies_comes_to_rest(was_reversed, is_reversed):
    assert judge(chain(was_reversed), chain(is_reversed)).verdict.complete


def test_in_the_kindest_order_a_new_owner_comes_before_a_finalizer():
    renamed = {ENTRY: [flux("new", "app")], "app": [claim()]}
    assert names(settle(simulation_of(app(claim()), renamed)).lost) == {"app"}


def test_in_the_kindest_order_variables_come_before_those_that_read_them():
    def tree(variable):
        variables = thing("v1", "ConfigMap", "vars", None, "flux-system", data={variable: "pg"})
        reader = flux("app", postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]})
        folders = {"app": [claim(f"${{{variable}:=other}}")], "vars": [variables]}
        return {ENTRY: [reader, flux("vars")]} | folders

    assert settle(simulation_of(tree("OLD"), tree("NEW"))).lost == {}


def test_orders_that_lead_to_the_same_state_are_played_once():
    tree = {ENTRY: [flux(name, "app") for name in "abcd"], "app": []}
    states, is_complete = endings(simulation_of(tree, tree), budget=1000)
    assert (len(states), is_complete) == (1, True)


def test_a_search_that_runs_out_of_its_budget_is_not_complete():
    tree = {ENTRY: [flux(name, "app") for name in "abcd"], "app": []}
    states, is_complete = endings(simulation_of(tree, tree), budget=100)
    assert (len(states), is_complete) == (1, False)


def test_a_cluster_that_never_comes_to_rest_has_no_complete_search():
    failing = installing(claim(), config(labels={"a": "?"}), install=ROLLS_BACK)
    simulation = simulation_of(app(claim()), app(claim(), failing))
    assert endings(simulation, budget=10_000) == ([], False)


@pytest.mark.parametrize("field", ["due", "applied"])
def test_states_differ_in_who_is_due_and_who_has_applied(field):
    assert State(**{field: {"app"}}).fingerprint() != State().fingerprint()
