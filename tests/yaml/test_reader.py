import pytest

from render.diagnostics import InputError, Position
from render.yaml.reader import TEXT, Shape, read_documents, read_values


@pytest.mark.parametrize(
    ("written", "value"),
    {
        "yes": "yes",
        "on": "on",
        "True": True,
        "0755": 493,
        "0888": 888,
        "1e3": 1000,
        "1_000": 1000,
        "0o14": 12,
        "0X1F": 31,
        "0b101": 5,
        "1.10": 1.1,
        ".5": 0.5,
        "~": None,
        "12:30": "12:30",
        "=": "=",
        "1.2.3": "1.2.3",
        "2024-01-02": "2024-01-02",
        "'1'": "1",
        "!!str 1": "1",
        "1e999": "1e999",
    }.items(),
)
def test_scalars_are_typed_as_kustomize_types_them(written, value):
    assert read_values(f"a: {written}", "f") == [{"a": value}]


def test_a_shape_keeps_scalars_as_typed_even_through_an_alias():
    [document] = read_documents("n: &v 1.10\ntext: *v\nvars: {a: [1.10, 2, true]}", "f")
    shape = Shape(keys={"text": TEXT, "vars": Shape(spelling=True)})
    assert document.value(shape) == {"n": 1.1, "text": "1.10", "vars": {"a": ["1.10", 2, True]}}


def test_colons_within_flow_scalars_and_a_directive():
    text = '%YAML 1.2\n---\na: {image: app:1, "j":2, args: [--addr=:80, http://h/p]}\nb: c:d\n'
    flow = {"image": "app:1", "j": 2, "args": ["--addr=:80", "http://h/p"]}
    assert read_values(text, "f") == [{"a": flow, "b": "c:d"}]


def test_merge_keys_and_anchors_defined_twice():
    text = "a: &x {p: 1, q: 1}\nb: {<<: *x, q: 2}\nc: &x 3\nd: *x\n"
    [document] = read_documents(text, "f")
    assert document.value() == {"a": {"p": 1, "q": 1}, "b": {"p": 1, "q": 2}, "c": 3, "d": 3}
    assert document.at(["b", "p"]) == Position("f", 1, 11)


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a: 1\nb: 2\na: 3", "f:3:1: duplicate key 'a', first given on line 1"),
        ("a:\n<<<<<<< HEAD\n  b: 1\n=======\n  b: 2\n>>>>>>> x\n", "f:2:1: a merge-conflict"),
        ("a:\n\tb: 1", "f:2:1: a tab is used"),
        ("a: 1\n\t# no comment above\nb: 1", "f:2:1: a tab is used"),
        ("a: [1, 2\nb: 3", "f:1:4: invalid YAML"),
        ("a: *nowhere", "undefined alias"),
        ("a: {{ b }}", "a key is a list or a mapping"),
        ("a: b\x07", "f:1:5: stray control character"),
        (b"a: 1\nb: caf\xe9 x\n", "f:2:7: the file is not valid UTF-8"),
        ("a: &a [*a]", "nest more than 100 deep"),
        pytest.param("[" * 200_000, "nest more than 100 deep", id="brackets"),
        pytest.param("- " * 200_000, "nest more than 100 deep", id="dashes"),
        pytest.param(ALIAS_BOMB, "aliases expanded", id="aliases"),
        pytest.param(f"a: &a {'x' * 10**6}\nb: [{'[*a],' * 99}]", "aliases expanded", id="text"),
        pytest.param("#" * (33 << 20), "larger than 32 MiB", id="size"),
    ],
)
def test_faults_are_named(data, message):
    with pytest.raises(InputError) as refused:
        read_values(data, "f")
    assert message in str(refused.value)
