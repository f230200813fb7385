"""Races between Kustomizations, and between a child and the parent that updates it."""

import pytest

from render.predict.model import orders, races
from tests.support.loading import git_source, judge
from tests.support.model import names
from tests.support.releases import ROLLS_BACK, hook, installing, judge_releases
from tests.support.trees import (
    ENTRY,
    IGNORE,
    MARK,
    ONCE,
    app,
    claim,
    config,
    flux,
    namespace,
    stateful_set,
    thing,
    workload,
)


def move(*kustomizations, head_kustomizations=None, before=None, after=None):
    """The claim goes from a to b."""
    base = {ENTRY: list(kustomizations), "a": [before or claim()], "b": [], "c": []}
    head = base | {"a": [], "b": [after or before or claim()]}
    return judge(base, head | {ENTRY: head_kustomizations or base[ENTRY]}).actions


def races_played(monkeypatch):
    """A list that gets each race as it is played."""
    played, endings = [], races.endings

    def noted(race, budget):
        played.append(race)
        return endings(race, budget)

    monkeypatch.setattr(races, "endings", noted)
    return played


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
    played = races_played(monkeypatch)
    for sides in ((base, head), (head, base)):
        assert judge(*sides).actions == {f"{x}{n}": "recreated?" for x in "nc" for n in range(30)}
    assert max(len(race.appliers) for race in played) == 3


def sharing_a_namespace(apps, prefix="k", notes=None):
    """Each app applies its own claim, and its own labels on one Namespace."""
    folders = {
        f"a{n}": [namespace(notes=notes, labels={"app": f"a{n}"}), claim(f"c{n}")] for n in apps
    }
    return folders | {ENTRY: [flux(f"{prefix}{n}", f"a{n}") for n in apps]}


def test_owners_that_go_on_applying_a_namespace_are_played_as_one(monkeypatch):
    played = races_played(monkeypatch)
    result = judge(sharing_a_namespace(range(30)), sharing_a_namespace(range(1, 30)))
    others = {f"c{n}": "recreated?" for n in range(1, 30)}
    assert result.actions == others | {"data": "recreated?", "c0": "deleted"}
    assert max(len(race.appliers) for race in played) == 4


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


def test_a_dependency_through_two_others_decides_the_race():
    between = [flux("c", after=["d"]), flux("d", "c", after=["b"])]
    assert move(flux("a", after=["c"]), *between, flux("b")) == {}


@pytest.mark.parametrize("loose", ["a", "c"])
def test_one_loose_link_in_a_chain_of_dependencies_orders_nothing(loose):
    chain = [
        flux(name, after=[{"name": on} | ({"readyExpr": "true"} if name == loose else {})])
        for name, on in ("ac", "cb")
    ]
    assert move(*chain, flux("b")) == {"pg": "recreated?"}


def test_a_dependency_that_nothing_defines_orders_nothing():
    ordered = [flux("a", after=["c"]), flux("c", after=["b"]), flux("b")]
    assert move(*ordered, head_kustomizations=[*ordered, flux("d", "c", after=["none"])]) == {}


def test_one_that_waits_for_what_nothing_defines_does_not_make_the_object_again():
    head = [flux("a"), flux("new", "b", after=["none"])]
    assert move(flux("a"), head_kustomizations=head) == {"pg": "deleted"}


def test_a_cycle_of_new_dependencies_is_played_to_its_end():
    cycle = [flux("a", after=["b"]), flux("b", after=["a"])]
    assert move(flux("a"), flux("b"), head_kustomizations=cycle) == {"pg": "deleted?"}


@pytest.mark.parametrize(
    ("dependency", "objects", "action"),
    [
        (flux("a"), [], "deleted?"),
        (flux("a", suspend=True), [], "orphaned"),
        (flux("a"), None, "orphaned"),
        (flux("a"), [workload(app="other")], "orphaned"),
    ],
    ids=["sound", "suspended", "fails to build", "refused"],
)
def test_a_doomed_kustomization_strips_a_mark_only_if_its_doomed_dependency_runs(
    dependency, objects, action
):
    base = {
        ENTRY: [dependency, flux("b", after=["a"])],
        "a": [workload()],
        "b": [claim(notes=MARK)],
    }
    head = {ENTRY: [], "b": [claim()]} | ({} if objects is None else {"a": objects})
    assert judge(base, head).actions["pg"] == action


def test_a_doomed_dependency_does_not_run_on_variables_that_never_arrive():
    suspended = flux("vars", suspend=True)
    reader = flux("a", postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]})
    old, new = ([config("vars", value=value, namespace="flux-system")] for value in ("[", "a"))
    owners = [suspended, reader, flux("b", after=["a"])]
    base = {ENTRY: owners, "vars": old, "a": [], "b": [claim(notes=MARK)]}
    head = {ENTRY: [suspended], "vars": new, "a": [config(value="${value}")], "b": [claim()]}
    assert judge(base, head).actions["pg"] == "orphaned"


def test_a_doomed_kustomization_strips_no_mark_behind_a_dependency_that_stays_and_waits():
    staying = [flux("c", suspend=True), flux("a", after=["c"])]
    base = {ENTRY: [*staying, flux("b", after=["a"])], "a": [], "b": [claim(notes=MARK)], "c": []}
    assert judge(base, base | {ENTRY: staying, "b": [claim()]}).actions["pg"] == "orphaned"


def test_an_ignored_copy_of_a_namespace_does_not_make_it_again():
    inside = [namespace("team", IGNORE), config(namespace="team")]
    owners = [flux("a"), flux("b", after=["a"])]
    base = {ENTRY: owners, "a": [namespace("team")], "b": [*inside, claim()]}
    assert judge(base, base | {"a": [], "b": inside}).actions["pg"] == "deleted?"


def test_a_loss_is_certain_only_if_each_way_to_it_is_sure():
    account = thing("v1", "ServiceAccount", "deployer", namespace="flux-system")
    owners = [account, flux("a"), flux("b", serviceAccountName="deployer")]
    base = {ENTRY: owners, "a": [claim()], "b": [claim()]}
    assert judge(base, {ENTRY: []}).actions["pg"] == "deleted?"


def test_an_object_returns_only_if_it_does_in_every_order_that_loses_it():
    base = app(installing(claim(), name="old"))
    assert judge_releases(base, app(installing(claim()))).actions["pg"] == "deleted"


def test_an_object_that_only_a_stale_spec_prunes_does_not_return():
    base = {ENTRY: [flux("app")], "app": [claim()]}
    head = {ENTRY: [flux("app", "missing"), flux("b", suspend=True)], "app": [], "b": [claim()]}
    assert judge(base, head).actions["pg"] == "deleted?"


# Many owners of one object


def sharing_a_claim(*owners, **folders):
    """Each of them applies the claim, and has nothing else."""
    return {ENTRY: list(owners)} | {one["metadata"]["name"]: [claim()] for one in owners} | folders


def test_the_one_of_many_owners_that_drops_an_object_is_played():
    base = sharing_a_claim(*map(flux, "abc"))
    assert judge(base, base | {"c": []}).actions == {"pg": "recreated?"}


def test_a_suspended_owner_does_not_stand_for_the_others():
    base = sharing_a_claim(flux("a", suspend=True), flux("b"), flux("c"))
    assert judge(base, base | {"c": []}).actions == {"pg": "recreated?"}


def test_an_owner_that_changes_its_parent_does_not_go_on_like_the_others():
    staying = [flux("a"), flux("b"), flux("keeps", prune=False)]
    base = sharing_a_claim(*staying, c=[claim()], old=[flux("c")], new=[])
    base[ENTRY] += [flux("new"), flux("old")]
    head = base | {"keeps": [], "old": [], "new": [flux("c")]}
    assert judge(base, head).actions == {"pg": "recreated?"}


@pytest.mark.parametrize("shared", [flux("child"), config("vars", namespace="flux-system")])
def test_all_owners_of_what_steers_an_applier_are_played(monkeypatch, shared):
    source = {"kind": "ConfigMap", "name": "vars", "optional": True}
    reader = flux("app", postBuild={"substituteFrom": [source]})
    folders = {name: [shared] for name in "abc"} | {"app": [config(value="${value}")], "child": []}
    base = {ENTRY: [reader, *map(flux, "abc")]} | folders
    played = races_played(monkeypatch)
    judge(base, base | {"c": []})
    assert any(names(race.appliers) >= set("abc") for race in played)


# Races that are too large


@pytest.fixture
def cut_short(monkeypatch):
    """Each search finds its endings, but cannot tell that it has found all."""
    endings = races.endings
    monkeypatch.setattr(races, "endings", lambda *given: (endings(*given)[0], False))


def test_a_search_that_is_cut_short_keeps_the_losses_that_it_has_found(cut_short):
    adopting = installing(claim(), workload(mounts="cache"), install=ROLLS_BACK)
    base = {ENTRY: [flux("a"), flux("z")], "a": [claim(notes=MARK)], "z": [claim("cache")]}
    result = judge_releases(base, base | {"a": [claim(notes=MARK), adopting], "z": []})
    assert (result.actions["pg"], result.actions["cache"]) == ("recreated?", "deleted?")


def test_a_race_too_large_to_play_still_has_the_losses_of_the_kindest_order(monkeypatch):
    monkeypatch.setattr(races, "SEARCH_BUDGET", 0)
    base, head = (app(installing(claim(notes=hook("pre-upgrade")), tag=tag)) for tag in "12")
    assert judge_releases(base, head).actions["pg"] == "recreated?"


def test_what_a_release_would_look_for_in_a_deleted_namespace_need_not_exist(monkeypatch):
    monkeypatch.setattr(races, "SEARCH_BUDGET", 0)
    base = app(namespace("team"), installing(claim(namespace=None)))
    result = judge_releases(base, app(installing(targetNamespace="team")))
    assert result.actions["team"] == "deleted?"


def test_a_set_in_a_race_too_large_to_play_still_leaves_its_claims(monkeypatch):
    monkeypatch.setattr(races, "SEARCH_BUDGET", 0)
    assert judge(app(stateful_set()), app()).actions == {"db": "deleted?", "data-db-0": "orphaned"}


def test_nothing_is_played_where_nothing_can_be_deleted(monkeypatch):
    played = races_played(monkeypatch)
    judge_releases(*(app(installing(claim()), config(value=value)) for value in "12"))
    assert played == []
