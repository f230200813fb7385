import pytest

from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    IGNORE,
    MARK,
    ONCE,
    PAUSE,
    app,
    claim,
    config,
    flux,
    namespace,
    release,
    secret,
    stateful_set,
    thing,
)

RETIRED = {"gitops-render/retired": "done"}


def volume(policy):
    spec = {"persistentVolumeReclaimPolicy": policy}
    return thing("v1", "PersistentVolume", "disk", namespace=None, spec=spec)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (volume("Retain"), volume("Delete")),
        (stateful_set(), stateful_set(retention={"whenDeleted": "Delete"})),
        (claim(), claim(notes={"gitops-render/durability": "reconstructible"})),
    ],
)
def test_raising_the_stakes_of_the_next_removal_is_a_warning(before, after):
    result = judge(app(before), app(after))
    assert (result.errors, result.warnings) == (
        set(),
        {f"protection-dropped {after['metadata']['name']}"},
    )
    assert judge(app(after), app(before)).alarms == set()


@pytest.mark.parametrize("make", [claim, namespace])
def test_dropping_a_mark_blocks_unless_the_head_retires_the_object(make):
    base, name = app(make(notes=MARK)), make()["metadata"]["name"]
    assert judge(base, app(make())).errors == {f"protection-dropped {name}"}
    retired = judge(base, app(make(notes=RETIRED)))
    assert (retired.alarms, retired.notes) == (set(), {f"protection-dropped {name}"})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (config(notes=MARK), config()),
        (release(notes=MARK), release()),
        (claim(notes=MARK), claim(labels=MARK)),
        (claim(notes=MARK), claim(notes=ONCE)),
        (claim(notes=MARK), claim(notes=MARK | ONCE)),
        (claim(), claim(notes=MARK)),
        (secret(notes=MARK | ONCE), secret(notes=ONCE | RETIRED)),
    ],
)
def test_harmless_changes_of_marks_are_quiet(before, after):
    assert judge(app(before), app(after)).alarms == set()


def test_a_second_owner_without_the_mark_drops_it():
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim(notes=MARK)], "b": []}
    assert "protection-dropped pg" in judge(base, base | {"b": [claim()]}).errors


@pytest.mark.parametrize(
    ("before", "after"),
    [(None, MARK | ONCE), (ONCE, MARK | ONCE), (None, IGNORE), (None, PAUSE | MARK)],
)
def test_a_mark_on_a_skipped_claim_never_lands(before, after):
    assert judge(app(claim(notes=before)), app(claim(notes=after))).alarms == {
        "mark-never-lands pg"
    }


def test_a_mark_lands_on_a_new_object_and_on_one_no_longer_skipped():
    assert judge(app(), app(claim(notes=MARK | ONCE))).alarms == set()
    assert judge(app(claim(notes=ONCE)), app(claim(notes=MARK))).alarms == set()


def test_a_mark_under_an_ignored_path_never_lands():
    ignore = [{"paths": ["/metadata/annotations"]}]
    result = judge(app(claim(), ignore=ignore), app(claim(notes=MARK), ignore=ignore))
    assert result.alarms == {"mark-never-lands pg"}
