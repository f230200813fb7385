import json

import pytest

from tests.support.loading import judge
from tests.support.releases import ROLLS_BACK, hook, installing, judge_releases
from tests.support.trees import (
    ENTRY,
    FORCE,
    MARK,
    app,
    claim,
    config,
    flux,
    namespace,
    release,
    stateful_set,
    thing,
    workload,
)


def scaling(replicas):
    return stateful_set(retention={"whenScaled": "Delete"}, replicas=replicas)


def test_a_loss_behind_a_suspension_is_announced_now():
    result = judge(app(claim(), suspend=True), app(suspend=True))
    assert (result.errors, result.warnings) == (set(), {"change-skipped app", "change-skipped pg"})
    assert "will be deleted" in result.finding("change-skipped", "pg").message


def test_a_loss_behind_a_suspended_dependency_blocks():
    base = {ENTRY: [flux("a", suspend=True), flux("b", after=["a"])], "a": [], "b": [claim()]}
    assert judge(base, base | {"b": []}).errors == {"data-loss pg"}


@pytest.mark.parametrize(
    ("before", "after", "subject"),
    [
        ([namespace(), claim(notes=MARK)], [claim(notes=MARK)], "data"),
        ([flux("child")], [], "child"),
        ([release()], [], "wiki"),
        ([claim(notes=FORCE)], [claim(notes=FORCE, size="1Gi")], "pg"),
        ([scaling(2)], [scaling(1)], "db"),
        ([config()], [], None),
        ([claim(notes=MARK)], [], None),
    ],
)
def test_the_waiting_change_that_will_delete_data_is_named(before, after, subject):
    base, head = (app(*objects, suspend=True) | {"child": [claim()]} for objects in (before, after))
    expected = {"change-skipped app"} | ({f"change-skipped {subject}"} if subject else set())
    assert judge(base, head).alarms == expected


@pytest.mark.parametrize(("is_suspended", "warns"), [(False, False), (True, True)])
def test_a_move_from_a_suspended_owner_is_safe_once_the_new_one_has_applied(is_suspended, warns):
    base = {
        ENTRY: [flux("a", suspend=True), flux("b", suspend=is_suspended)],
        "a": [claim()],
        "b": [],
    }
    result = judge(base, base | {"a": [], "b": [claim()]})
    assert ("change-skipped pg" in result.warnings) == warns


@pytest.mark.parametrize(
    ("before", "after", "spec"),
    [
        ([claim()], [], {"suspend": True}),
        ([claim(notes=hook("pre-upgrade"))], [claim(notes=hook("pre-upgrade"))], {"suspend": True}),
        ([claim(), workload()], [workload(app="other")], {}),
        ([claim(), workload()], [workload(app="other")], {"upgrade": ROLLS_BACK}),
    ],
    ids=["dropped", "hook", "refused", "rolled back"],
)
def test_what_a_waiting_upgrade_will_delete_blocks(before, after, spec):
    result = judge_releases(
        app(installing(*before, **spec)), app(installing(*after, tag="2", **spec))
    )
    assert "release-uninstalled wiki" in result.errors
    assert result.actions.get("pg") in (None, "skipped")


def test_a_suspended_release_that_gets_a_new_name_will_be_uninstalled():
    base, head = (app(installing(claim(), suspend=True, releaseName=name)) for name in "ab")
    assert judge_releases(base, head).errors == {"release-uninstalled wiki"}


def test_an_upgrade_waits_with_the_kustomization_that_has_its_values():
    def tree(*objects):
        values = thing(
            "v1", "ConfigMap", "values", data={"values.yaml": json.dumps({"objects": objects})}
        )
        wiki = installing(valuesFrom=[{"kind": "ConfigMap", "name": "values"}])
        del wiki["spec"]["values"]
        return {ENTRY: [flux("a", suspend=True), flux("b")], "a": [values], "b": [wiki]}

    found = judge_releases(tree(claim()), tree()).finding("release-uninstalled", "wiki")
    assert "as soon as Kustomization/flux-system/a is resumed" in found.message
