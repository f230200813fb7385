import pytest

from render.yaml.editing import CannotEdit, EditableDocument, join_sections, split_sections


def test_sections_are_the_same_bytes_and_know_their_lines():
    content = b"# top\n---\na: |\n  ---\r\n--- # two\nb: \xff"
    sections = split_sections(content)
    assert [section.first_line for section in sections] == [1, 2, 5]
    assert join_sections(sections) == content


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("r:\n  - a # one\n  # - b\nz: 1\n", "r:\n  - a # one\n  - new\n  # - b\nz: 1\n"),
        ("r:\r\n- a\r\n", "r:\r\n- a\r\n- new\r\n"),
        ("r:\n- a", "r:\n- new\n- a"),
        ("r: [a, b] # [c]\n", "r: [new, a, b] # [c]\n"),
        ("r: []\n", "r: [new]\n"),
        ('{"r": ["a"]}', '{"r": ["new", "a"]}'),
    ],
)
def test_an_item_is_added(before, after):
    assert EditableDocument(before).with_item(["r"], "new") == after


@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ("r:\n- a\n# - off\n- b\n", ["r", 0], "r:\n# - off\n- b\n"),
        ("r:\n- a\n# - off\nz: 1\n", ["r", 0], "r: []\n# - off\nz: 1\n"),
        ("r:\n- x: 1\n  y: 2\n- b\n", ["r", 0], "r:\n- b\n"),
        ("r: [a, 'b,c', d]\n", ["r", 1], "r: [a, d]\n"),
        ("r: [a, b]\n", ["r", 1], "r: [a]\n"),
        ("r: [a]\n", ["r", 0], "r: []\n"),
        ("s: {p: [{a: 1}], q: 2}\n", ["s", "p"], "s: {q: 2}\n"),
        ("s:\n  q: 2\n  p:\n    - a: 1\n", ["s", "p"], "s:\n  q: 2\n"),
    ],
)
def test_an_item_or_a_key_is_removed(before, path, after):
    assert EditableDocument(before).without(path) == after


def test_what_an_alias_repeats_is_not_edited():
    with pytest.raises(CannotEdit):
        EditableDocument("r: &r [a]\ns: *r\n").with_item(["r"], "new")
