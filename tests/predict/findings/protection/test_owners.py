from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    claim,
    config,
    flux,
)


def test_a_stateless_move_is_a_warning():
    base = {ENTRY: [flux("a"), flux("b")], "a": [config()], "b": []}
    result = judge(base, base | {"a": [], "b": [config()]})
    assert (result.errors, result.warnings) == (set(), {"move-race settings"})


def test_what_never_returns_is_not_said_to_vanish_for_a_while():
    base = {ENTRY: [flux("a"), flux("b", suspend=True)], "a": [config()], "b": []}
    found = judge(base, base | {"a": [], "b": [config()]}).finding("move-race", "settings")
    assert found.message.startswith("is deleted and not created again.")


def test_owners_whose_copies_differ_only_in_labels_block_only_over_data():
    def shared(make):
        base = {ENTRY: [flux("a"), flux("b")], "a": [make()], "b": []}
        return judge(base, base | {"b": [make(labels={"app": "b"})]})

    assert shared(config).warnings == {"two-owners settings"}
    assert shared(claim).errors == {"two-owners pg"}


def test_two_owners():
    one = {ENTRY: [flux("a"), flux("b")], "a": [config()], "b": []}
    same, different = one | {"b": [config()]}, one | {"b": [config(value="2")]}
    assert judge(one, different).errors == judge(same, different).errors == {"two-owners settings"}
    assert (judge(one, same).errors, judge(one, same).warnings) == (set(), {"two-owners settings"})
    assert judge(different, different).alarms == set()


def test_a_kustomization_that_its_parent_does_not_prune_stays_an_owner():
    base = {ENTRY: [flux("apps", prune=False)], "apps": [flux("app")], "app": [config()]}
    result = judge(base, base | {"apps": [flux("new", "app")]})
    assert result.warnings == {"orphaned app", "two-owners settings"}
