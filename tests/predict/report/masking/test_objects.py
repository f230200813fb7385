import base64
import json

import pytest

from render.predict.report import as_github, as_json, as_markdown, as_text
from render.predict.report.masking.objects import values_hidden_in
from tests.predict.report.builders import (
    change,
    config,
    documents,
    kustomization,
    lines_of_diff,
    manifest,
    report,
)

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def secret(**fields):
    return manifest("Secret", "login", **fields)


def release(**values):
    return manifest("HelmRelease", "app", api="helm.toolkit.fluxcd.io/v2", spec={"values": values})


def patched(patch, **target):
    return kustomization("app", "./app", patches=[{"target": target, "patch": patch}])


def adding(path, value):
    return f"- {{op: add, path: {path}, value: {value}}}"


HIDING_PLACES = {
    "data": lambda v: secret(data={"password": v}),
    "stringData": lambda v: secret(stringData={"password": v}),
    "several lines": lambda v: secret(stringData={"key": f"-----\n{v}\n-----\n"}),
    "misspelt field": lambda v: secret(stringdata={"password": v}),
    "misindented key": lambda v: secret(stringData=None, password=v),
    "data as text": lambda v: secret(data=f"password={v}"),
    "data as a list": lambda v: secret(data=[{"password": v}]),
    "last applied": lambda v: secret(annotations={LAST_APPLIED: json.dumps({"data": {"k": v}})}),
    "last applied, elsewhere": lambda v: config(annotations={LAST_APPLIED: v}),
    "sops block": lambda v: config() | {"sops": {"mac": v, "age": [{"enc": v}]}},
    "ciphertext": lambda v: config(k=f"ENC[AES256_GCM,data:{v},iv:a,tag:b,type:str]"),
    "nested": lambda v: release(extraObjects=[secret(data={"password": v})]),
    "nested without metadata": lambda v: release(x={"kind": "Secret", "data": {"k": v}}),
    "chart's own form": lambda v: release(secrets={"login": {"stringData": {"password": v}}}),
    "in text": lambda v: release(extra=documents(config(), secret(data={"password": v}))),
    "in JSON text": lambda v: config(k=json.dumps(secret(data={"password": v}))),
    "in text in text": lambda v: config(k=documents(config(j=documents(secret(data={"p": v}))))),
    "in a template": lambda v: config(k=f"{{{{ if .x }}}}\nkind: Secret\ndata:\n  p: {v}\n"),
    "in a script": lambda v: config(k=f"cat <<E\nkind: 'Secret'\nstringData: {{p: {v}}}\nE\n"),
    "merge patch": lambda v: patched(f"kind: any\ndata: {{p: {v}}}", kind="Secret"),
    "untargeted patch": lambda v: kustomization(
        "app", "./app", patches=[{"patch": documents(secret(data={"p": v}))}]
    ),
    "JSON patch": lambda v: patched(f"- {{op: add, path: /data/p, value: {v}}}", kind="Secret"),
    "JSON patch by name": lambda v: patched(
        f"- {{op: add, path: /data, value: {{p: {v}}}}}", name="login"
    ),
    "JSON patch by pattern": lambda v: patched(
        f"- {{op: add, path: /data/p, value: {v}}}", kind="(Secret|ConfigMap)"
    ),
    "data under metadata": lambda v: secret() | {"metadata": {"name": "a", "data": {"p": v}}},
    "no space after the colon": lambda v: secret(stringData={f"p:{v}": None}),
    "line of an env file": lambda v: secret(data={v: ""}),
    "nested, misindented": lambda v: release(extraObjects=[secret(password=v)]),
    "chart's own form, in text": lambda v: config(k=f"login:\n  stringData:\n    p: {v}\n"),
    "sops block of a Secret": lambda v: secret() | {"sops": {v: "a"}},
    "patch as a mapping": lambda v: patched({"data": {"p": v}}, kind="Secret"),
    "patch of another field": lambda v: patched(
        f"- {{op: add, path: /password, value: {v}}}", kind="Secret"
    ),
    "patch of a copy": lambda v: patched(
        f"- {{op: add, path: /metadata/annotations/a~1last-applied, value: {v}}}", kind="Secret"
    ),
    "patch that calls itself a ConfigMap": lambda v: patched(
        f"kind: ConfigMap\ndata: {{p: {v}}}", kind="Secret"
    ),
    "merge patch by name": lambda v: patched(f"kind: any\ndata: {{p: {v}}}", name="login"),
    "slip with a value": lambda v: secret(stringData={f"p:{v}": "a"}),
    "broken patch": lambda v: patched(f"data: {{p: {v}", kind="Secret"),
    "binaryData in a patch": lambda v: patched(f"kind: any\nbinaryData: {{p: {v}}}", name="login"),
    "binaryData in a JSON patch": lambda v: patched(adding("/binaryData/p", v), name="login"),
    "stringData in a JSON patch": lambda v: patched(adding("/stringData/p", v), name="login"),
    "patch with a stray step": lambda v: patched(f"- 1\n{adding('/data/p', v)}", name="login"),
    "copy by kapp": lambda v: secret(annotations={"kapp.k14s.io/original": v}),
    "copy by Rancher": lambda v: secret(annotations={"objectset.rio.cattle.io/applied": v}),
    "token by OpenShift": lambda v: secret(annotations={"openshift.io/token-secret.value": v}),
    "key without a value": lambda v: secret(stringData={v: None}),
    "padded line of an env file": lambda v: secret(stringData={v: "="}),
    "padded line, encoded": lambda v: secret(data={v: "PQ=="}),
    "nested, with text as metadata": lambda v: release(x=secret(data={"p": v}) | {"metadata": "a"}),
    "patch that ends in plain text": lambda v: patched(f"a: b\n---\np={v}\n", kind="Secret"),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_no_format_shows_a_value_yet_the_diff_shows_that_it_changed(place):
    old, new = (HIDING_PLACES[place](value) for value in ("hunter2old", "hunter2new"))
    for made in (change(old, new), change(None, new), change(old, None)):
        for format in (as_text, as_markdown, as_json, as_github):
            written = format.write(report(made))
            assert "hunter2" not in written
            assert "hiddenValue" not in written
    added = [line for line in lines_of_diff(old, new) if line.startswith("+")]
    assert any("(hidden, new value)" in line for line in added)
    assert lines_of_diff(old, old) == ()


def test_a_diff_tells_which_keys_changed_came_and_went():
    old = secret(data={"gone": "YQ==", "kept": "Yg==", "rotated": "Yw=="}, type="Opaque")
    new = secret(data={"kept": "Yg==", "rotated": "ZA==", "user": "ZQ=="}, type="Opaque")
    assert [line for line in lines_of_diff(old, new) if "hidden" in line] == [
        "-   gone: (hidden)",
        "    kept: (hidden)",
        "-   rotated: (hidden)",
        "+   rotated: (hidden, new value)",
        "+   user: (hidden, new value)",
    ]


@pytest.mark.parametrize(
    "holding",
    [
        lambda v: config(mode=v),
        lambda v: release(valuesFrom=[{"kind": "Secret", "name": "login", "valuesKey": v}]),
        lambda v: config(k=f"ref:\n  kind: Secret\nmetadata:\n  name: {v} # note\n"),
        lambda v: patched(f"- {{op: add, path: /data/p, value: {v}}}", kind="ConfigMap"),
        lambda v: patched(f"- {{op: add, path: /metadata/labels/a, value: {v}}}", kind="Secret"),
        lambda v: secret(annotations={"owner": v}),
        lambda v: patched(f"- {{op: remove, path: /data/{v}}}", kind="Secret"),
        lambda v: patched(f"kind: ConfigMap\ndata: {{p: {v}}}", name="settings"),
        lambda v: patched(f"- {{op: add, path: /spec/mode, value: {v}}}", name="app"),
        lambda v: patched(f"kind: any\ndata: {{p: a}}\nspec: {{mode: {v}}}", name="app"),
        lambda v: patched(f"# {v}\nkind: any\nspec: {{}}", name="app"),
        lambda v: release(version={"patch": v}),
        lambda v: release(sync={"target": {"name": "login"}, "interval": v}),
        lambda v: release(reference={"kind": "Secret", "selector": {"app": v}}),
        lambda v: release(network={"mac": v}),
        lambda v: release(sops={"provider": v}),
        lambda v: secret(immutable=v),
        lambda v: secret(data={f"{v}2Key": "YQ=="}),
        lambda v: secret() | {"metadata": {"name": "login", "generateName": v}},
        lambda v: secret() | {"metadata": {"name": "login", "labels": {"app": v}}},
        lambda v: secret() | {"metadata": {"name": "login", "finalizers": [v]}},
        lambda v: secret() | {"metadata": {"name": "login", "ownerReferences": [{"name": v}]}},
        lambda v: config() | {"metadata": {"name": "settings", "uid": v}},
        lambda v: config(k=documents(config(mode=v), secret(data={"p": "YQ=="}))),
        lambda v: config(k=f"# {v}\nref: {{kind: Secret}}\ndata: {{}}\n"),
        lambda v: config(k=f"{{{{ {v} }}}} reads the Secret's data: all of it"),
        lambda v: config(k=f"{{{{ {v} }}}}\nkind: Secret\nname: login\n"),
    ],
)
def test_what_only_looks_like_a_secret_is_shown(holding):
    assert "public" in "\n".join(lines_of_diff(holding("old"), holding("public")))


def test_masking_leaves_the_object_as_it_was():
    body = secret(data={"password": base64.b64encode(b"hunter2").decode()})
    untouched = json.dumps(body)
    lines_of_diff(None, body, secrets=frozenset({"hunter2"}))
    assert json.dumps(body) == untouched


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (None, ["+ data: null"]),
        ({"tls.key": ""}, ["+ data:", "+   tls.key: (hidden)"]),
        ({"API_KEY2": ""}, ["+ data:", "+   API_KEY2: (hidden)"]),
        ({"API_KEY2": "", "a b": ""}, ["+ data:", *["+   (hidden): (hidden)"] * 2]),
    ],
)
def test_an_empty_key_is_shown_unless_its_neighbour_shows_a_slip(data, expected):
    assert list(lines_of_diff(None, secret(data=data))[5:]) == expected


def test_the_order_of_hidden_keys_is_no_change():
    old, new = (
        config() | {"sops": dict.fromkeys(keys, "a")} for keys in (["mac", "v"], ["v", "mac"])
    )
    assert lines_of_diff(old, new) == ()


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"data": {"p": "a"}}, ["- patch:", "data:", "p: (hidden)"]),
        ("data: {p: a}", ["- patch: |", "data:", "p: (hidden)"]),
        (5, ["- patch: 5"]),
    ],
)
def test_a_masked_patch_keeps_its_form(patch, expected):
    lines = [line[1:].strip() for line in lines_of_diff(None, patched(patch, kind="Secret"))]
    assert lines[lines.index("patches:") + 1 : lines.index("target:")] == expected


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: {"k": json.dumps(inner)},
        lambda inner: {"target": {}, "patch": json.dumps(inner)},
        lambda inner: {"target": {}, "patch": json.dumps([inner])},
    ],
)
@pytest.mark.parametrize(("depth", "is_parsed"), [(4, True), (5, False)])
def test_text_that_is_nested_too_deeply_is_hidden_whole(wrap, depth, is_parsed):
    nested = secret(data={"p": "hunter2"}, type="public")
    for _ in range(depth):
        nested = wrap(nested)
    shown = "".join(lines_of_diff(None, release(**nested)))
    assert "hunter2" not in shown
    assert ("public" in shown) == is_parsed


def test_the_values_that_are_hidden_by_place_can_be_listed():
    assert values_hidden_in(release(mode="fast", extra=[secret(data={"p": "YQ=="})])) == ["YQ=="]
