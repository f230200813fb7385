import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from render.diagnostics import Position
from render.kube.objects import ObjectId
from render.predict.report import acceptance, as_github, as_json, as_markdown, as_text
from render.predict.report.content import Report
from render.predict.report.holding import Holding
from render.predict.report.masking.objects import Masker
from render.predict.report.masking.values import SecretValues
from render.predict.secrecy import Landing
from render.predict.verdict import Verdict
from tests.predict.report.builders import change, config, finding, lines_of_diff, manifest

PASSWORD = "hunter2/ä'\" x"


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


def shown(value, **sets):
    sets = {name: frozenset(values) for name, values in sets.items()}
    (line,) = (line for line in lines_of_diff(None, config(k=value), **sets) if " k: " in line)
    return line.partition("k: ")[2]


def landing(line, name="settings"):
    return Landing("ConfigMap", name, ("data", "k"), line)


def claim_named(name, namespace="data"):
    return ObjectId("", "PersistentVolumeClaim", namespace, name)


@pytest.mark.parametrize("format", [as_text, as_markdown, as_json, as_github])
def test_no_part_of_a_report_shows_a_value(format):
    id = claim_named("a-hunter2")
    found = finding(
        id,
        message="is hunter2",
        fix="not hunter2",
        advice="nor hunter2",
        chain=(id, id),
        at=Position("hunter2/a", 1),
    )
    made = change(None, config("hunter2", hunter2="xhunter2x"), via=id)
    charted = change(None, config(), release=id, chart="hunter2 1.0.0")
    verdict = Verdict((made, charted), (found,), secrets=frozenset({"hunter2"}))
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
        json.dumps(PASSWORD, ensure_ascii=False)[1:-1],
        repr(PASSWORD)[1:-1],
        html.escape(PASSWORD),
        quote(PASSWORD),
        quote_plus(PASSWORD),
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
        ("swordfish", "swordtail", "swordtail"),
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
        ("PASSWORD=swordfish\n", "swordfish", "(hidden)"),
        ("it's a\nb: c", "x it's a\nb: c", "x (hidden)"),
        ("it's a\nb: c", "x it's ab: c", "x (hidden)"),
        ("???>>>???", base64.urlsafe_b64encode(b"a???>>>???").decode(), "(hidden)"),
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
        ("app", f"x{b'app'.hex()}", "x617070"),
        ("", "a=b", "a=b"),
        ("[a, null]", "None", "None"),
        ("class: longhorn\nsize: 1\n", "longhorn", "longhorn"),
        ("db://app:hunter2@db", "hunter2", "(hidden)"),
    ],
)
def test_a_substituted_value_is_masked_where_it_landed_however_ordinary(value, text, expected):
    assert shown(text, substituted=[value], landings=[landing(str(text))]) == expected


def test_a_short_value_is_shown_where_it_did_not_land():
    body = config(k="db=1\nimage: nginx:1.2.1\n", other="db=1")
    secrets = {"substituted": {"1"}, "landings": {landing("db=1")}}
    assert lines_of_diff(None, body, **secrets)[-4:] == (
        "+   k: |",
        "+     db=(hidden)",
        "+     image: nginx:1.2.1",
        "+   other: db=1",
    )
    assert lines_of_diff(None, config("another", k="db=1"), **secrets)[-1] == "+   k: db=1"


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("spec.patches.patch", "a (hidden) b 8"),
        ("spec.postRenderers.kustomize", "a (hidden) b 8"),
        ("spec.images.newTag", "a (hidden) b 8"),
        ("spec.commonMetadata.labels", "a (hidden) b 8"),
        ("spec.volumeClaimTemplates.spec", "a (hidden) b 8"),
        ("spec.interval", "a 7 b 8"),
        ("spec", "a 7 b 8"),
        ("data.images", "a 7 b 8"),
    ],
)
def test_a_short_value_in_a_patch_or_the_like_may_have_gone_anywhere(field, expected):
    landed = Landing("Kustomization", "apps", tuple(field.split(".")), "value: 7")
    assert shown("a 7 b 8", substituted=["7", "8"], landings=[landed]) == expected


@pytest.mark.parametrize("switch", ["true", "False", "null", "enabled", "disabled", "default"])
def test_a_switch_is_no_secret(switch):
    text = f"a={switch}"
    assert shown(text, substituted=[switch], landings=[landing(text)]) == text


def test_a_short_value_stays_masked_in_a_config_whose_name_has_a_hash():
    old, new = config("a-7g2hk5t9bm", k="db=1"), config("a-m4d6cf8b2t", k="db=2")
    landings = {landing("db=1", "a-7g2hk5t9bm"), landing("db=2", "a-m4d6cf8b2t")}
    changes = change(old, None), change(None, new)
    written = as_text.write(Report(Verdict(changes, substituted={"1", "2"}, landings=landings)))
    assert "-   k: db=(hidden)\n+   k: db=(hidden, new value)" in written


def test_a_message_hides_a_short_value_only_if_it_is_about_an_object_that_has_it():
    reached, other = claim_named("reached"), claim_named("other")
    findings = [finding(id, message="has 5Gi") for id in (reached, other)]
    findings.append(finding(other, message=f"is like {reached}, which has 5Gi"))
    size = Landing(reached.kind, "reached", ("spec", "resources", "requests", "storage"), "5Gi")
    report = Report(Verdict((), tuple(findings), substituted={"5"}, landings={size}))
    assert [found.message.rpartition(" ")[2] for found in report.findings] == [
        "(hidden)Gi",
        "5Gi",
        "(hidden)Gi",
    ]


def test_a_short_value_is_masked_in_the_name_that_it_went_into_and_in_no_other():
    findings = tuple(finding(claim_named(name)) for name in ("shard-1", "disk1"))
    report = Report(Verdict((), findings, substituted={"1"}, substituted_in_names={"shard-1"}))
    assert [found.id.name for found in report.findings] == ["shard-(hidden)", "disk1"]


def test_an_ordinary_value_is_masked_in_names_only_if_it_went_into_one():
    found = finding(
        claim_named("orders-data", "orders"), message="has class orders, like Pod/orders/orders"
    )
    made = change(None, manifest("ConfigMap", "orders", "orders", data={"orders": "orders"}))
    values = frozenset({"orders"})

    report = Report(Verdict((made,), (found,), secrets=values, substituted=values))
    assert "PersistentVolumeClaim/orders/orders-data" in report.acceptance_lines[0]
    assert report.findings[0].message == "has class (hidden), like Pod/orders/orders"
    assert (
        "+   name: orders\n+   namespace: orders\n+ data:\n+   orders: (hidden)"
        in as_text.write(report)
    )

    report = Report(Verdict((made,), (found,), substituted=values, substituted_in_names=values))
    assert "orders" not in as_text.write(report)


def test_a_masked_id_is_accepted_as_it_is_printed():
    findings = tuple(finding(claim_named(name)) for name in ("a-hunter2", "b-hunter2"))
    verdict = Verdict(findings=findings, secrets=frozenset({"hunter2"}))
    flags = acceptance.from_flags([f"data-loss:{Report(verdict).findings[0].id}"])
    accepted, remarks = acceptance.accept(verdict, flags)
    assert ([found.intended for found in accepted.findings], remarks) == (["accepted", None], [])


def test_an_acceptance_names_one_of_the_objects_whose_masked_ids_are_equal():
    cache, database = claim_named("hunter2"), claim_named("hunter3")

    def losing(*ids):
        findings = tuple(map(finding, ids))
        return Verdict((), findings, secrets={"hunter2", "hunter3"}, known_ids=(cache, database))

    def accepted(verdict, id):
        settled, _ = acceptance.accept(verdict, acceptance.from_flags([f"data-loss:{id}"]))
        return [found.id for found in settled.findings if found.intended]

    printed = Report(losing(cache)).findings[0].id
    assert str(printed) == "PersistentVolumeClaim/data/(hidden)#1"
    assert accepted(losing(cache, database), printed) == [cache]
    assert accepted(losing(database), printed) == []
    assert accepted(losing(cache, database), "PersistentVolumeClaim/data/(hidden)") == []


def test_a_diff_shows_which_value_changed():
    old, new = (config(a="x hunter2", b=f"y {b}") for b in ("hunter3", "hunter4"))
    lines = lines_of_diff(old, new, secrets=frozenset({"hunter2", "hunter3", "hunter4"}))
    assert lines[-3:] == ("    a: x (hidden)", "-   b: y (hidden)", "+   b: y (hidden, new value)")


def test_values_that_overlap_are_masked_together():
    assert shown("abc123xyz789", secrets=["abc123xyz", "123xyz789"]) == "(hidden)"


@pytest.mark.parametrize(
    "holding",
    [
        config(k="kind: Secret\ndata: {p: other}\n---\nnote: hunter2\n"),
        manifest("Pod", "web", spec={"args": ["a", "hunter2"]}),
    ],
)
def test_a_value_is_hidden_in_a_list_and_beside_what_is_hidden_by_place(holding):
    lines = lines_of_diff(None, holding, secrets=frozenset({"hunter2"}))
    assert lines[-1].endswith(("note: (hidden)", "- (hidden)"))


def test_a_short_value_is_hidden_in_a_later_line_of_a_text():
    sets = {"substituted": frozenset({"zq"}), "landings": frozenset({landing("pin: zq")})}
    lines = lines_of_diff(None, config(k="mode: fast\npin: zq\n"), **sets)
    assert lines[-1] == "+     pin: (hidden)"


def test_a_short_value_is_hidden_in_a_text_that_masking_has_written_anew():
    text = "kind: Secret\ndata: {p: other}\n---\n{pin: zq}\n"
    sets = {"substituted": frozenset({"zq"}), "landings": frozenset({landing("{pin: zq}")})}
    assert lines_of_diff(None, config(k=text), **sets)[-1] == "+     pin: (hidden)"


@pytest.mark.parametrize("value", ["[hunter2x, b]", "{a: [hunter2x]}"])
def test_what_yaml_makes_of_a_substituted_collection_is_hidden(value):
    assert shown("hunter2x", substituted={value}).startswith("(hidden")


def test_plain_words_that_were_substituted_leave_the_kind_readable():
    body = manifest("Ingress", "web", api="networking.k8s.io/v1")
    lines = lines_of_diff(None, body, substituted=frozenset({"networking", "Ingress"}))
    assert lines[:2] == ("+ apiVersion: networking.k8s.io/v1", "+ kind: Ingress")


@pytest.mark.parametrize("named", [claim_named("postgres"), claim_named("pg", "postgres")])
def test_plain_words_that_are_only_held_are_shown_if_an_object_is_named_so(named):
    verdict = Verdict(findings=(finding(named),), secrets={"postgres"})
    assert SecretValues(verdict).mask_value("user=postgres") == "user=postgres"


def test_only_the_objects_of_a_verdict_are_numbered():
    ids = [claim_named(f"hunter{number}") for number in (2, 3, 4)]
    verdict = Verdict(findings=tuple(map(finding, ids[:2])), secrets={id.name for id in ids})
    names = [SecretValues(verdict).mask_id(id).name for id in ids]
    assert names == ["(hidden)#1", "(hidden)#2", "(hidden)"]


def test_a_message_hides_a_short_value_that_reached_an_object_of_its_chain():
    reached = claim_named("reached")
    found = finding(message="has 5Gi", chain=(reached,))
    size = Landing(reached.kind, reached.name, ("spec", "size"), "5Gi")
    report = Report(Verdict((), (found,), substituted={"5"}, landings={size}))
    assert report.findings[0].message == "has (hidden)Gi"


def test_a_message_shows_a_short_value_that_is_the_name_of_its_object():
    named = claim_named("pg")
    label = Landing(named.kind, named.name, ("metadata", "labels", "app"), "pg")
    secrets = SecretValues(Verdict(substituted={"pg"}, landings={label}))
    assert secrets.mask_value("rename pg", [named]) == "rename pg"


def test_the_objects_that_a_change_names_are_masked():
    named, masked = claim_named("a-hunter2"), claim_named("a-(hidden)")
    made = change(None, config(), via=named, release=named, chain=(named,))
    [edit] = Report(Verdict((made,), secrets={"hunter2"})).edits
    assert (edit.change.via, edit.change.release, edit.change.chain) == (masked, masked, (masked,))


def test_a_name_from_an_object_is_masked():
    assert Masker(SecretValues(Verdict(secrets={"hunter2"}))).name("a-hunter2") == "a-(hidden)"
