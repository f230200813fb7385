import base64
import json
from urllib.parse import quote

import pytest

from render.diagnostics import Position
from render.kube.objects import ObjectId
from render.predict import acceptance
from render.predict.report import as_github, as_json, as_markdown, as_text
from render.predict.report.content import Report
from render.predict.report.holding import Holding
from render.predict.verdict import Verdict
from tests.predict.report.builders import change, config, finding, lines_of_diff, manifest

PASSWORD = "hunter2/ä'\" x"


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


def shown(value, **sets):
    sets = {name: frozenset(values) for name, values in sets.items()}
    (line,) = (line for line in lines_of_diff(None, config(k=value), **sets) if " k: " in line)
    return line.partition("k: ")[2]


def claim_named(name, namespace="data"):
    return ObjectId("", "PersistentVolumeClaim", namespace, name)


@pytest.mark.parametrize("format", [as_text, as_markdown, as_json, as_github])
def test_no_part_of_a_report_shows_a_value(format):
    id = claim_named("a-hunter2")
    found = finding(
        id, message="is hunter2", fix="not hunter2", chain=(id, id), at=Position("hunter2/a", 1)
    )
    made = change(None, config("hunter2", hunter2="xhunter2x"), via=id)
    verdict = Verdict((made,), (found,), secrets=frozenset({"hunter2"}))
    for holdings in (None, (Holding("main", id, "hunter2", id, ()),)):
        written = format.write(Report(verdict, remarks=("hunter2",), holdings=holdings))
        assert "hunter2" not in written
        assert "a-(hidden)" in written


@pytest.mark.parametrize(
    "spelt",
    [
        PASSWORD,
        in_base64(PASSWORD),
        in_base64(f"a:{PASSWORD}!"),
        in_base64(f"ab:{PASSWORD}"),
        in_base64(f"abc:{PASSWORD}\n"),
        PASSWORD.encode().hex(),
        quote(PASSWORD, safe=""),
        json.dumps(PASSWORD)[1:-1],
        PASSWORD.replace("'", "''"),
    ],
)
def test_a_value_is_masked_however_it_is_encoded(spelt):
    assert shown(f"a {spelt} b", secrets=[PASSWORD]) == "a (hidden) b"


@pytest.mark.parametrize(
    ("held", "text", "expected"),
    [
        ("app", "app", "app"),
        ("5432", 5432, "5432"),
        ("postgres", "postgres:16", "postgres:16"),
        ("postgres", "my-postgres", "my-postgres"),
        ("disabled", "disabled", "disabled"),
        ("swordfish", "swordfish", "(hidden)"),
        ("swordfish", "db://app:swordfish@db", "db://app:(hidden)@db"),
        ("swordfish", in_base64("app:swordfish"), "(hidden)"),
        ("73920114", 73920114, "(hidden)"),
        ("auth:\n  password: 'hunter2'\n", "pw=hunter2", "pw=(hidden)"),
        ('{"auths":{"a":{"password":"hunter2"}}}', "hunter2", "(hidden)"),
        ("IfNotPresent", "IfNotPresent", "IfNotPresent"),
        ("image: ghcr.io/a/b:1\nclass: longhorn\n", "ghcr.io/a/b:1", "ghcr.io/a/b:1"),
        ("image: ghcr.io/a/b:1\nclass: longhorn\n", "longhorn", "longhorn"),
        ("USER=a\nPASSWORD=swordfish\n", "swordfish", "(hidden)"),
        ("-----BEGIN\nMIIEvQ1BADAN\n-----END\n", "MIIEvQ1BADAN", "(hidden)"),
        ("db://app:hunter2@db", "hunter2", "(hidden)"),
    ],
)
def test_a_value_that_a_secret_only_holds(held, text, expected):
    assert shown(text, secrets=[held]) == expected


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("app", "user=app", "user=(hidden)"),
        ("app", "application", "application"),
        ("app", in_base64("app"), "(hidden)"),
        ("5432", 5432, "(hidden)"),
        ("5", "5Gi", "(hidden)Gi"),
        ("5", "15Gi", "15Gi"),
        ("0x1F", 31, "(hidden)"),
        ("1.50", 1.5, "(hidden)"),
    ],
)
def test_a_substituted_value_is_masked_however_ordinary(value, text, expected):
    assert shown(text, substituted=[value]) == expected


def test_an_ordinary_value_is_masked_in_names_only_if_it_went_into_one():
    found = finding(claim_named("app-data", "app"), message="has class app, like Pod/app/app")
    made = change(None, manifest("ConfigMap", "app", "app", data={"app": "app"}))
    values = frozenset({"app"})

    report = Report(Verdict((made,), (found,), secrets=values, substituted=values))
    assert "PersistentVolumeClaim/app/app-data" in report.acceptance_lines[0]
    assert report.findings[0].message == "has class (hidden), like Pod/app/app"
    assert "+   name: app\n+   namespace: app\n+ data:\n+   app: (hidden)" in as_text.write(report)

    report = Report(Verdict((made,), (found,), substituted_in_names=values))
    assert "app" not in as_text.write(report)


def test_a_masked_id_is_accepted_as_it_is_printed():
    findings = tuple(finding(claim_named(name)) for name in ("a-hunter2", "b-hunter2"))
    verdict = Verdict(findings=findings, secrets=frozenset({"hunter2"}))
    flags = acceptance.from_flags([f"data-loss:{Report(verdict).findings[0].id}"])
    accepted, remarks = acceptance.accept(verdict, flags)
    assert ([found.intended for found in accepted.findings], remarks) == (["accepted", None], [])


def test_a_diff_shows_which_value_changed():
    old, new = (config(a="x hunter2", b=f"y {b}") for b in ("hunter3", "hunter4"))
    lines = lines_of_diff(old, new, secrets=frozenset({"hunter2", "hunter3", "hunter4"}))
    assert lines[-3:] == ("    a: x (hidden)", "-   b: y (hidden)", "+   b: y (hidden, new value)")


def test_values_that_overlap_are_masked_together():
    assert shown("abc123xyz789", secrets=["abc123xyz", "123xyz789"]) == "(hidden)"
