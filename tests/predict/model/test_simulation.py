"""Where a simulation starts, and when a dependency counts as ready."""

import pytest

from render.predict.model.orders import settle
from render.predict.model.simulation import Premise, Simulation
from tests.support.loading import SYNC, bootstrap, judge, verdict
from tests.support.model import simulation_of
from tests.support.releases import installing, judge_releases, resource_set
from tests.support.trees import ENTRY, app, claim, config, files_of, flux


def test_any_owner_of_each_shared_object_may_have_written_last():
    owners = [flux(name) for name in "abcd"]
    folders = {"a": [claim("x")], "b": [claim("x")], "c": [claim("y")], "d": [claim("y")]}
    base = {ENTRY: owners} | folders
    result = judge(base, base | {"b": [config()], "d": [config()]})
    assert (result.actions["x"], result.actions["y"]) == ("recreated?", "recreated?")


def test_one_that_shares_nothing_with_the_last_writer_keeps_its_first_owner():
    folders = {"a": [claim("x")], "b": [claim("x"), claim("y")], "c": [claim("y")]}
    base = {ENTRY: [flux(name) for name in folders]} | folders
    assert judge(base, {ENTRY: []}).actions == {"x": "deleted", "y": "deleted"}


@pytest.mark.parametrize(("suspend", "action"), [(False, "created"), (True, "skipped")])
def test_a_new_release_is_ready_only_once_it_is_installed(suspend, action):
    wiki = installing(suspend=suspend)
    result = judge_releases(app(), app(wiki, resource_set(claim(), after=[wiki])))
    assert result.actions["pg"] == action


def test_a_part_goes_on_from_all_that_the_whole_remembers():
    whole = simulation_of(app(installing(claim())), app(installing(claim(), tag="2")))
    settled, plan = settle(whole), whole.plan
    [start] = Simulation(plan, plan.attempts, plan.copies, Premise(settled)).starts()
    assert len(settled.memory) == 2
    assert (start.memory, start.applied) == (settled.memory, settled.applied)


def test_an_entry_that_is_applied_by_hand_has_its_new_spec_at_once():
    def files(*objects, **spec):
        return files_of({"app": objects}) | {
            SYNC: [bootstrap()[0], flux("flux-system", "app", **spec)]
        }

    assert verdict(files(claim()), files(prune=False)).actions == {"pg": "orphaned"}


def test_an_entry_that_cannot_update_itself_is_bootstrapped_again():
    def files(value, *objects):
        entry = flux("flux-system", ENTRY, postBuild={"substitute": {"value": value}})
        return files_of({ENTRY: objects}) | {SYNC: [bootstrap()[0], entry]}

    result = verdict(files("[", claim()), files("a", config(value="${value}")))
    assert result.actions == {"pg": "deleted", "settings": "created"}


def test_an_entry_updates_itself_if_its_old_spec_builds_with_any_of_its_variables():
    def files(value, *objects, **spec):
        post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
        entry = flux("flux-system", ENTRY, postBuild=post_build, **spec)
        variables = config("vars", value=value, namespace="flux-system")
        own = files_of({ENTRY: [variables, config(value="${value}"), *objects]})
        return own | {SYNC: [bootstrap()[0], entry]}

    assert verdict(files("a", claim()), files("[", prune=False)).actions["pg"] == "deleted"
