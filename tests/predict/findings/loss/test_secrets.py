import pytest

from tests.support.loading import judge
from tests.support.trees import (
    ONCE,
    app,
    config,
    secret,
    thing,
)

COPY = {"replicator.v1.mittwald.de/replicate-from": "shared/key"}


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


FROM_CONFIG_MAP = {"configMap": {"name": "templates", "items": [{"key": "url"}]}}


@pytest.mark.parametrize(
    ("template", "clashing"),
    [
        ({}, {"user"}),
        ({"data": {"url": "{{ .user }}"}}, {"url"}),
        ({"data": {"url": "{{ .user }}"}, "mergePolicy": "Merge"}, {"url", "user"}),
        ({"templateFrom": [FROM_CONFIG_MAP]}, {"url"}),
        (
            {"templateFrom": [FROM_CONFIG_MAP | {"target": "Labels"}], "mergePolicy": "Merge"},
            {"user"},
        ),
    ],
)
@pytest.mark.parametrize("policy", ["Merge", "CreateOrMerge"])
def test_an_external_secret_that_merges_writes_the_keys_of_its_template(template, clashing, policy):
    spec = {
        "target": {"creationPolicy": policy, "template": template},
        "data": [{"secretKey": "user"}],
    }
    writer = thing("external-secrets.io/v1", "ExternalSecret", "key", spec=spec)

    def clashes(name):
        return judge(app(writer), app(writer, secret(stringData={name: "a"}))).errors

    assert set(filter(clashes, ("user", "url", "other"))) == clashing
