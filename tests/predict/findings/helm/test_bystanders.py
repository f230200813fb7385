import pytest

from tests.support.loading import judge
from tests.support.trees import app, config, definition, namespace, release, secret, thing, workload

EXTERNAL = thing("external-secrets.io/v1", "ExternalSecret", "login", spec={})
CLOSED = release(values={"watch": "named"})


@pytest.mark.parametrize(
    ("gone", "is_named"),
    [
        (secret(), True),
        (thing("v1", "ServiceAccount", "runner"), True),
        (EXTERNAL, True),
        (definition("example.com", "Queue"), True),
        (namespace("named"), True),
        (namespace("other"), False),
        (config(namespace="other"), False),
        (workload(), False),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else None,
)
def test_a_closed_chart_is_named_if_it_could_own_or_use_what_goes(gone, is_named):
    result = judge(app(CLOSED, gone), app(CLOSED))
    assert result.verdict.complete is not is_named
    assert ("HelmRelease/data/wiki may own or use" in str(result.verdict.findings)) is is_named


def test_a_config_that_gets_a_new_hash_is_no_deletion():
    sides = (app(CLOSED, config(f"site-{suffix}")) for suffix in ("5g8h2kd7mt", "b47cfg9k2t"))
    assert judge(*sides).verdict.complete


def test_an_edit_beside_a_closed_chart_is_complete():
    assert judge(app(CLOSED, config()), app(CLOSED, config(value="2"))).verdict.complete
