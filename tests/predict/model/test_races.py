"""Races between Kustomizations, and between a child and the parent that updates it."""

import pytest

from render.predict.model import orders, races
from tests.support.loading import git_source, judge
from tests.support.trees import ENTRY, MARK, ONCE, app, claim, config, flux, namespace, workload


def move(*kustomizations, head_kustomizations=None, before=None, after=None):
    """The claim goes from a to b."""
    base = {ENTRY: list(kustomizations), "a": [before or claim()], "b": [], "c": []}
    head = base | {"a": [], "b": [after or before or claim()]}
    return judge(base, head | {ENTRY: head_kustomizations or base[ENTRY]}).actions


def test_a_move_is_a_race():
    assert move(flux("a"), flux("b")) == {"pg": "recreated?"}


def test_a_live_mark_makes_a_move_safe_but_a_new_one_does_not():
    assert move(flux("a"), flux("b"), before=claim(notes=MARK)) == {}
    assert move(flux("a"), flux("b"), after=claim(notes=MARK)) == {"pg": "recreated?"}


def test_a_dependency_decides_the_race():
    assert move(flux("a", after=["b"]), flux("b")) == {}
    assert move(flux("a"), flux("b", after=["a"])) == {"pg": "recreated"}


def test_a_dependency_through_a_third_decides_it_too():
    assert move(flux("a", after=["c"]), flux("c", after=["b"]), flux("b")) == {}
    assert move(flux("b", after=["c"]), flux("c", after=["a"]), flux("a")) == {"pg": "recreated"}


def test_a_dependency_added_with_the_move_comes_too_late():
    ordered = [flux("a", after=["b"]), flux("b")]
    assert move(flux("a"), flux("b"), head_kustomizations=ordered) == {"pg": "recreated?"}


def test_a_dependency_on_another_source_or_with_an_expression_orders_nothing():
    other = flux("b", sourceRef={"kind": "GitRepository", "name": "mirror"})
    assert move(flux("a", after=["b"]), other, git_source("mirror")) == {"pg": "recreated?"}
    loose = flux("a", after=[{"name": "b", "readyExpr": "true"}])
    assert move(loose, flux("b")) == {"pg": "recreated?"}


def test_a_skipped_copy_never_takes_the_object_over():
    assert move(flux("a", after=["b"]), flux("b"), before=claim(notes=ONCE)) == {"pg": "recreated"}


def test_a_new_owner_that_cannot_run_does_not_make_the_object_again():
    assert move(flux("a"), flux("b", suspend=True)) == {"pg": "deleted"}


def test_a_new_owner_that_is_refused_does_not_make_the_object_again():
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim()], "b": [workload()]}
    result = judge(base, base | {"a": [], "b": [claim(), workload(app="other")]})
    assert result.actions == {"pg": "deleted", "db": "rejected"}


def test_a_swap_puts_both_objects_at_risk():
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim("x")], "b": [claim("y")]}
    result = judge(base, base | {"a": [claim("y")], "b": [claim("x")]})
    assert result.actions == {"x": "recreated?", "y": "recreated?"}


def test_a_rename_is_a_race_unless_orphan_is_live():
    renamed = {ENTRY: [flux("new", "app")], "app": [claim()]}
    assert judge(app(claim()), renamed).actions == {"pg": "recreated?"}
    assert judge(app(claim(), deletionPolicy="Orphan"), renamed).actions == {}


def test_a_kustomization_that_changes_parent_may_take_its_objects_down():
    base = {ENTRY: [flux("a"), flux("b")], "a": [flux("app")], "b": [], "app": [claim()]}
    result = judge(base, base | {"a": [], "b": [flux("app")]})
    assert result.actions == {"pg": "recreated?"}
    assert result.alarms == {"data-loss pg", "move-race app"}


def test_a_child_may_prune_before_it_learns_not_to():
    assert judge(app(claim()), app(prune=False)).actions == {"pg": "deleted?"}
    assert judge(app(claim()), app(suspend=True)).actions == {"pg": "deleted?"}


def test_a_child_may_force_before_it_learns_not_to():
    assert judge(app(claim(), force=True), app(claim(size="1Gi"))).actions == {"pg": "recreated?"}


def test_a_new_path_is_safe_only_if_the_old_one_fails_to_build():
    moved = {ENTRY: [flux("app", "new")], "new": [claim()]}
    assert judge(app(claim()), moved).alarms == set()
    assert judge(app(claim()), moved | {"app": [config()]}).actions == {"pg": "recreated?"}


def test_a_doomed_kustomization_may_strip_a_mark_before_it_goes():
    assert judge(app(claim(notes=MARK)), {ENTRY: [], "app": [claim()]}).actions == {
        "pg": "deleted?"
    }


def test_a_kustomization_that_only_a_stale_spec_makes_can_steal_and_delete():
    base = {ENTRY: [flux("apps"), flux("app")], "apps": [], "app": [claim()]}
    head = base | {ENTRY: [flux("apps", "new"), flux("app")], "new": [], "apps": [flux("x", "app")]}
    assert judge(base, head).actions == {"pg": "recreated?"}


def test_dropping_one_of_two_owners_may_delete_the_object():
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim()], "b": [claim()]}
    assert judge(base, base | {"b": []}).actions == {"pg": "recreated?"}


def test_a_namespace_that_changes_owner_puts_marked_claims_at_risk():
    base = {ENTRY: [flux(x) for x in "abc"], "a": [namespace()], "b": [], "c": [claim(notes=MARK)]}
    result = judge(base, base | {"a": [], "b": [namespace()]})
    assert result.actions == {"data": "recreated?", "pg": "recreated?"}


def test_a_race_too_large_to_play_counts_what_no_mark_rules_out(monkeypatch):
    monkeypatch.setattr(races, "SEARCH_BUDGET", 1)
    assert move(flux("a", after=["b"]), flux("b")) == {"pg": "recreated?"}
    assert move(flux("a"), flux("b"), before=claim(notes=MARK)) == {}


def test_the_work_grows_with_the_change_and_not_with_its_orders(monkeypatch):
    def estate(prefix, count):
        chain = [
            flux(f"{prefix}{n}", f"p{n}", [f"{prefix}{n - 1}"] if n else ()) for n in range(count)
        ]
        return {ENTRY: chain} | {f"p{n}": [claim(f"c{n}")] for n in range(count)}

    steps, step = [], orders.step
    monkeypatch.setattr(orders, "step", lambda *arguments: steps.append(step(*arguments)))
    result = judge(estate("old", 200), estate("new", 200))
    assert result.actions == {f"c{n}": "recreated?" for n in range(200)}
    assert len(steps) < 200 * 40


def test_a_split_is_played_one_namespace_at_a_time(monkeypatch):
    folders = {
        f"apps/a{n}": [namespace(f"n{n}"), claim(f"c{n}", namespace=f"n{n}")] for n in range(30)
    }
    base = folders | {ENTRY: [flux("apps")]}
    head = folders | {ENTRY: [flux(f"k{n}", f"apps/a{n}") for n in range(30)]}
    sizes, endings = [], orders.endings

    def counted(race, budget):
        sizes.append(len(race.appliers))
        return endings(race, budget)

    monkeypatch.setattr(races, "endings", counted)
    for sides in ((base, head), (head, base)):
        assert judge(*sides).actions == {f"{x}{n}": "recreated?" for x in "nc" for n in range(30)}
    assert max(sizes) == 3


def sharing_a_namespace(apps, prefix="k", notes=None):
    """Each app applies its own claim, and its own labels on one Namespace."""
    folders = {
        f"a{n}": [namespace(notes=notes, labels={"app": f"a{n}"}), claim(f"c{n}")] for n in apps
    }
    return folders | {ENTRY: [flux(f"{prefix}{n}", f"a{n}") for n in apps]}


def test_owners_that_go_on_applying_a_namespace_are_played_as_one(monkeypatch):
    sizes, endings = [], races.endings

    def counted(race, budget):
        sizes.append(len(race.appliers))
        return endings(race, budget)

    monkeypatch.setattr(races, "endings", counted)
    result = judge(sharing_a_namespace(range(30)), sharing_a_namespace(range(1, 30)))
    others = {f"c{n}": "recreated?" for n in range(1, 30)}
    assert result.actions == others | {"data": "recreated?", "c0": "deleted"}
    assert max(sizes) == 4


def test_an_owner_that_comes_first_still_saves_a_shared_namespace():
    base = sharing_a_namespace(range(5))
    base[ENTRY][0] = flux("k0", "a0", after=["k3"])
    assert judge(base, base | {"a0": [claim("c0")]}).actions == {}


def test_what_is_in_a_namespace_whose_race_is_too_large_is_not_played(monkeypatch):
    unfinished, endings = [], races.endings

    def counted(race, budget):
        states, is_complete = endings(race, 500)
        unfinished.append(not is_complete)
        return states, is_complete

    monkeypatch.setattr(races, "endings", counted)
    result = judge(sharing_a_namespace(range(20)), sharing_a_namespace(range(20), "new"))
    assert set(result.actions.values()) == {"recreated?"}
    assert len(result.actions) == 21
    assert sum(unfinished) <= 2


@pytest.mark.parametrize(
    ("base", "head", "action"),
    [
        (app(claim(), force=True), app(claim(size="1Gi"), force=True), "recreated?"),
        (app(claim(), force=True), app(claim(size="1Gi")), "recreated?"),
        (app(claim()), app(claim(size="1Gi")), "rejected"),
        (app(claim(), force=True), app(claim(size="3Gi"), force=True), "configured"),
        (app(claim()), app(prune=False), "deleted?"),
        (app(claim()), {ENTRY: []}, "deleted?"),
        (app(claim(), deletionPolicy="Orphan"), {ENTRY: []}, "orphaned"),
    ],
)
def test_a_race_too_large_to_play_still_tells_force_prune_and_finalizer(
    monkeypatch, base, head, action
):
    monkeypatch.setattr(races, "SEARCH_BUDGET", 0)
    assert judge(base, head).actions["pg"] == action


def test_a_namespace_in_a_race_too_large_to_play_takes_marked_claims_along(monkeypatch):
    monkeypatch.setattr(races, "SEARCH_BUDGET", 0)
    owners = [flux("a", after=["b"]), flux("b"), flux("c")]
    base = {ENTRY: owners, "a": [namespace()], "b": [], "c": [claim(notes=MARK)]}
    assert judge(base, base | {"a": [], "b": [namespace()]}).actions["pg"] == "recreated?"


@pytest.mark.parametrize("how", [{"suspend": True}, {"path": "missing"}])
def test_one_that_waits_for_a_dependency_which_cannot_run_does_not_make_the_object_again(how):
    kustomizations = [flux("a"), flux("b", after=["c"]), flux("c")]
    head = [*kustomizations[:2], flux("c", **how)]
    assert move(*kustomizations, head_kustomizations=head)["pg"] == "deleted?"


def test_one_that_waits_for_a_refused_dependency_prunes_nothing():
    base = {ENTRY: [flux("a", after=["b"]), flux("b")], "a": [claim()], "b": [workload()]}
    assert judge(base, base | {"a": [], "b": [workload(app="other")]}).actions["pg"] == "skipped"


def test_a_new_owner_whose_namespace_is_deleted_does_not_make_the_object_again():
    other = config(namespace="team")
    owners = [flux("a"), flux("b", after=["c"]), flux("c")]
    base = {ENTRY: owners, "a": [claim()], "b": [other], "c": [namespace("team")]}
    head = base | {"a": [], "b": [other, claim()], "c": []}
    # Only by getting through while the Namespace terminates could b take it over.
    assert judge(base, head).actions["pg"] == "deleted?"
