"""Which action an object gets where it has several owners, or never lasts."""

from render.predict.load.tree import Drift
from tests.support.loading import judge
from tests.support.model import actions, key_of, observed, result_of
from tests.support.releases import installing, judge_releases
from tests.support.trees import ENTRY, IGNORE, ONCE, app, claim, config, flux, namespace

OWNERS = {ENTRY: [flux("a"), flux("b")], "a": [], "b": []}


def test_of_two_owners_copies_the_edited_one_is_shown():
    base = OWNERS | {"a": [config()], "b": [config()]}
    [change] = judge(base, base | {"b": [config(value="2")]}).verdict.changes
    assert change.after == config(value="2")


def test_what_does_not_exist_yet_is_not_lost():
    base = OWNERS | {"a": [namespace()]}
    result = judge(base, OWNERS | {"b": [claim()]})
    assert result.actions == {"data": "deleted", "pg": "rejected"}


def test_a_chart_writes_its_copy_although_a_kustomization_writes_last():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [], "b": [config()]}
    result = judge_releases(base, base | {"a": [installing(config(value="2"))]})
    assert result.actions["settings"] == "configured"


def test_an_object_that_each_of_its_owners_ignores_is_never_created():
    both = {"a": [config(notes=IGNORE)], "b": [config(notes=IGNORE)]}
    assert judge(OWNERS, OWNERS | both).actions == {"settings": "skipped"}


def test_drift_that_flux_skips_is_a_change_only_if_the_change_edits_the_object():
    def action(is_edited):
        drift = {key_of(claim()): Drift(None, None, is_edited)}
        sides = (app(claim(notes=ONCE, size=size)) for size in ("9Gi", "2Gi"))
        return actions(result_of(*sides, observed=observed(drift=drift))).get("pg")

    assert (action(True), action(False)) == ("skipped", None)
