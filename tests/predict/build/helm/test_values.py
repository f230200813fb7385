import base64
import json
import subprocess

import pytest

from render.predict.build.helm.strvals import parse_into
from render.predict.build.helm.values import UNSEEN_VALUE, read_values_file, values_of
from render.predict.errors import BuildError
from tests.support.charts import archive, chart_files, helm_release
from tests.support.commands import program


def values(objects, *references, inline=None, in_git=True):
    """`objects` are by name, and one whose name starts with `secret` is a Secret."""
    references = [
        {"kind": "Secret" if item["name"].startswith("secret") else "ConfigMap"} | item
        for item in references
    ]
    release = helm_release(valuesFrom=references, values=inline)
    return values_of(release, lambda name: objects.get(name.name), lambda _: in_git)


def holding(text):
    return {"data": {"values.yaml": text}}


def test_references_merge_in_order_and_inline_values_come_last():
    objects = {"a": holding("{x: {p: 1, q: 1}, l: [1], z: 1}"), "b": holding("{x: {q: 2}, l: [2]}")}
    found = values(objects, {"name": "a"}, {"name": "b"}, inline={"x": {"r": 3}, "z": None})
    assert found == ({"x": {"p": 1, "q": 2, "r": 3}, "l": [2], "z": None}, set(), (), "")


def test_a_target_path_beats_only_an_inline_block_that_nothing_else_has():
    objects = {"v": holding("new"), "block": holding("db: {port: 1}")}
    inline = {"top": "old", "db": {"host": "old"}}
    top, nested = {"name": "v", "targetPath": "top"}, {"name": "v", "targetPath": "db.host"}
    assert values(objects, top, inline=inline).merged["top"] == "old"
    assert values(objects, nested, inline=inline).merged["db"]["host"] == "new"
    assert values(objects, {"name": "block"}, nested, inline=inline).merged["db"]["host"] == "old"
    assert inline == {"top": "old", "db": {"host": "old"}}


@pytest.mark.parametrize(
    ("text", "literal", "expected"),
    [("false", False, False), ("'false'", False, "false"), ("{a,b}\\", True, "{a,b}\\")],
)
def test_a_target_path_is_typed_unless_quoted_or_literal(text, literal, expected):
    reference = {"name": "v", "targetPath": "x", "literal": literal}
    assert values({"v": holding(text)}, reference).merged == {"x": expected}


@pytest.mark.parametrize(
    ("objects", "cause"),
    [({}, "does not exist"), ({"a": {"binaryData": {"values.yaml": "e30="}}}, "has no key")],
)
def test_what_is_missing_stops_the_release_unless_it_is_optional(objects, cause):
    with pytest.raises(BuildError, match=cause):
        values(objects, {"name": "a"})
    assert values(objects, {"name": "a", "optional": True}).merged == {}


def test_bad_yaml_stops_even_an_optional_reference_and_is_not_quoted():
    with pytest.raises(BuildError, match="not valid YAML") as raised:
        values({"a": holding("password: *hunter2")}, {"name": "a", "optional": True})
    assert "hunter2" not in raised.value.cause


def test_a_secrets_values_are_known_as_such():
    objects = {
        "secret-a": holding(base64.b64encode(b"db: {password: hunter2, on: true}").decode()),
        "secret-b": {"stringData": {"values.yaml": "4711"}},
    }
    found = values(objects, {"name": "secret-a"}, {"name": "secret-b", "targetPath": "pin"})
    assert found.merged == {"db": {"password": "hunter2", "on": True}, "pin": 4711}
    assert found.secrets == {"hunter2", "4711"}


@pytest.mark.parametrize("objects", [{}, {"secret": {"sops": {"mac": "x"}}}])
def test_what_git_does_not_show_is_named(objects):
    found = values(objects, {"name": "secret"}, {"name": "secret", "targetPath": "a"}, in_git=False)
    assert found.merged == {"a": UNSEEN_VALUE}
    assert [reference.target_path for reference in found.unseen] == ["", "a"]


def helms_values(folder, *flags):
    echo = {"templates/echo.yaml": "echo: {{ toJson .Values }}"}
    (folder / "app.tgz").write_bytes(archive(chart_files(echo)))
    done = subprocess.run(
        [program("helm"), "template", "app.tgz", *flags], cwd=folder, capture_output=True, text=True
    )
    return json.loads(done.stdout.partition("echo:")[2]) if done.returncode == 0 else None


def test_a_values_file_is_typed_as_helm_types_it(tmp_path):
    text = "a: [yes, 'yes', Off, n, oN, !!str no, 0755, 1_000, 1e3, 1.10, 2001-01-01]\nb: 1\nb: 2\n"
    (tmp_path / "v.yaml").write_text(text)
    assert read_values_file(text, "v.yaml") == helms_values(tmp_path, "--values=v.yaml")


@pytest.mark.parametrize(
    "line",
    [r"a.b\.c=x\,y,d[1].e=TRUE,f={1,02,x},g=,h=-3,i[0][1]=a=b", "a=x,y", "a={x", "a=1,a.b=2"],
)
def test_a_target_path_is_read_as_helm_reads_it(line, tmp_path):
    ours = {}
    try:
        parse_into(ours, line, typed=True)
    except ValueError:
        ours = None
    assert ours == helms_values(tmp_path, f"--set={line}")
