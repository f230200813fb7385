"""protection-dropped, mark-never-lands, change-skipped and secret-overwritten."""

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
    thing,
)

RETIRED = {"gitops-render/retired": "done"}
COPY = {"replicator.v1.mittwald.de/replicate-from": "shared/key"}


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


def test_pausing_a_stateless_object_is_only_a_warning():
    result = judge(app(config()), app(config(notes=PAUSE)))
    assert (result.errors, result.warnings) == (set(), {"change-skipped settings"})


def test_a_skipped_edit_is_a_warning():
    result = judge(app(claim(notes=ONCE)), app(claim(notes=ONCE, size="1Gi")))
    assert (result.errors, result.warnings) == (set(), {"change-skipped pg"})


def test_a_loss_behind_a_suspension_is_announced_now():
    result = judge(app(claim(), suspend=True), app(suspend=True))
    assert (result.errors, result.warnings) == (set(), {"change-skipped app", "change-skipped pg"})
    assert "will be deleted" in result.finding("change-skipped", "pg").message


def test_a_loss_behind_a_suspended_dependency_blocks():
    base = {ENTRY: [flux("a", suspend=True), flux("b", after=["a"])], "a": [], "b": [claim()]}
    assert judge(base, base | {"b": []}).errors == {"data-loss pg"}


@pytest.mark.parametrize(
    ("placeholder", "spec", "blocks"),
    [
        (secret(notes=COPY, data={"a": ""}), {}, True),
        (secret(notes=COPY, stringData={"a": ""}), {}, True),
        (secret(notes=COPY | ONCE, data={"a": ""}), {}, False),
        (secret(notes=COPY, data={}), {}, False),
        (secret(notes=COPY, data={"a": ""}), {"ignore": [{"paths": ["/data"]}]}, False),
        (secret(data={"a": ""}), {}, False),
    ],
)
def test_flux_overwrites_the_keys_that_a_placeholder_declares(placeholder, spec, blocks):
    result = judge(app(**spec), app(placeholder, **spec))
    assert result.alarms == ({"secret-overwritten key"} if blocks else set())


def test_dropping_if_not_present_blanks_a_filled_secret():
    result = judge(app(secret(notes=ONCE, data={"a": ""})), app(secret(data={"a": ""})))
    assert result.errors == {"secret-overwritten key"}


@pytest.mark.parametrize(
    "writer",
    [
        thing("cert-manager.io/v1", "Certificate", "site", spec={"secretName": "key"}),
        thing("external-secrets.io/v1", "ExternalSecret", "key"),
    ],
)
def test_other_controllers_write_secrets_too(writer):
    placeholder = secret(data={"tls.key": "c2VjcmV0"})
    result = judge(app(writer), app(writer, placeholder))
    assert result.errors == {"secret-overwritten key"}
    assert "c2VjcmV0" not in repr(result.verdict.findings)


def test_an_old_clash_does_not_block():
    clash = secret(notes=COPY, data={"a": ""})
    result = judge(app(clash), app(clash, config()))
    assert (result.alarms, result.notes) == (set(), set())
    assert result.verdict.coverage[0].standing_notes == 1


def test_deleting_the_source_of_a_copy_is_a_warning():
    source, copy = secret(namespace="shared"), secret("copy", COPY | ONCE)
    assert judge(app(source, copy), app(copy)).warnings == {"secret-overwritten copy"}
    assert judge(app(source, copy), app()).alarms == set()
