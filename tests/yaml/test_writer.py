import json
import re
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from render.yaml.reader import read_values
from render.yaml.writer import KUSTOMIZE_MANGLES, dump
from tests.support.commands import program

TRICKY = [
    *"yes No ON off y n Y true True null Null ~ 0755 0888 007 1e3 1_000 1__0 1_ _1 0o14".split(),  # noqa: SIM905
    *"0x1F 0X1F 0b101 1.10 .5 +1 1234e56 2024-01-02 2024-1-2 .inf .nan 12:30 = << 1E 5m".split(),  # noqa: SIM905
    *[
        "",
        " ",
        "a: b",
        "a #b",
        "a:",
        "- a",
        "? a",
        "*a",
        "&a",
        "!a",
        "%a",
        "@a",
        "`a",
        "{a}",
        "[a]",
    ],
    *["a\n", "a\nb", "a\n\n", "\na", " a\nb", "a \nb", "a\n b\n", "a\n\tb\n", "\ta\n", "a\r\nb"],
    *["a\n---\nb\n", "a\n...\n", "#a\n#b", "'", '"', "\\", "'\"", "\x85", "\u2028", "\ufeffa"],
    *["é\n日本\n", "\xa0a\n", "😀", "😀\nb\n", "\x1b[0m", "\x7f", "${A}", "$$", "a " * 200, "\n"],
]
FRAGMENTS = st.lists(st.sampled_from([*TRICKY, *"ae0123_.-:, \n\t"]), max_size=5).map("".join)
TEXT = st.text() | FRAGMENTS | st.from_regex(r"[\w./=@+()$:, -]{1,8}", fullmatch=True)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner | TEXT, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


def read_back(text):
    """As YAML 1.1, as YAML 1.2, and as render reads it."""
    return [yaml.safe_load(text), YAML(typ="safe", pure=True).load(text), *read_values(text, "f")]


@settings(max_examples=400)
@given(TEXT)
def test_any_string_survives_as_key_value_and_item(text):
    value = {"key": {text: text}, "list": [text, {text: [text]}]}
    assert read_back(dump(value)) == [value] * 3


@given(VALUES)
def test_any_nesting_survives(value):
    assert read_back(dump({"root": value})) == [{"root": value}] * 3


def test_a_key_too_long_for_one_line_survives():
    value = [{"k" * 2000: {"a": 1}, "j" * 2000: "b\nc"}]
    assert read_back(dump(value)) == [value] * 3


def test_output_is_block_style_with_block_scalars():
    value = {"a": [{"name": "x", "size": "20Gi"}], "file": "one\n\n  two\n", "v": "1.10"}
    expected = 'a:\n  - name: x\n    size: 20Gi\nfile: |\n  one\n\n    two\nv: "1.10"\n'
    assert dump(value) == expected


def test_unknown_types_are_refused():
    with pytest.raises(TypeError):
        dump({"a": object()})


def test_strings_survive_kustomize(tmp_path):
    sample = list(TRICKY)

    @settings(max_examples=300)
    @given(TEXT)
    def collect(text):
        sample.append(text)

    collect()
    data = {
        f"k{number}": text
        for number, text in enumerate(sample)
        if not re.search(KUSTOMIZE_MANGLES, text)
    }
    data |= dict.fromkeys(["on", "y", "1", "1.10", "true", "null", "2024-01-02"], "key")
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}
    (tmp_path / "a.yaml").write_bytes(dump(body).encode())
    (tmp_path / "kustomization.yaml").write_text(json.dumps({"resources": ["a.yaml"]}))
    built = subprocess.run([program("kustomize"), "build", tmp_path], capture_output=True)
    assert built.returncode == 0, built.stderr
    assert read_values(built.stdout, "built")[0]["data"] == data
