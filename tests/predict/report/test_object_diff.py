import pytest
from hypothesis import given
from hypothesis import strategies as st

from render.predict.report import as_markdown, as_text
from render.predict.report.object_diff import object_diffs
from render.predict.verdict import Action
from tests.predict.report.builders import change, claim, config, lines_of_diff, manifest, report


def deployment(image):
    containers = [{"image": "proxy:1", "name": "proxy"}, {"image": image, "name": "app"}]
    return manifest("Deployment", "web", spec={"template": {"spec": {"containers": containers}}})


def test_a_hunk_is_headed_by_its_place():
    assert lines_of_diff(deployment("app:1"), deployment("app:2")) == (
        "@@ spec.template.spec.containers[app] @@",
        "            image: proxy:1",
        "          - name: app",
        "-           image: app:1",
        "+           image: app:2",
    )


def test_key_order_is_no_difference():
    assert lines_of_diff(config(a="1", b="2"), dict(reversed(config(b="2", a="1").items()))) == ()


@pytest.mark.parametrize(
    ("old", "new"), [(1, "1"), (True, "true"), ("a", "a\n"), ("a\nb", "a \nb")]
)
def test_a_difference_of_type_or_blanks_shows(old, new):
    assert lines_of_diff(config(k=old), config(k=new))


@pytest.mark.parametrize("end", ["\n", "\r\n", " \n", "\t\n"])
@pytest.mark.parametrize(("lead", "tail"), [("", ""), ("\n", "\n"), ("  ", "")])
def test_an_edit_inside_a_file_shows_its_line_alone(lead, end, tail):
    text = lead + "".join(f"option{n}: on{end}" for n in range(50)) + tail
    lines = lines_of_diff(config(file=text), config(file=text.replace("n25: on", "n25: off")))
    assert lines[0] == "@@ data.file @@"
    assert [line[0] for line in lines] == list("@  -+  ")


@given(
    st.dictionaries(st.text("abc", min_size=1, max_size=3), st.integers(0, 2), min_size=1).flatmap(
        lambda old: st.tuples(st.just(old), st.sets(st.sampled_from(sorted(old))))
    )
)
def test_every_changed_key_shows_and_no_other(case):
    old, touched = case
    new = {key: 9 if key in touched else value for key, value in old.items()}
    lines = lines_of_diff(config(**old), config(**new))
    for sign in "+-":
        assert {line[1:].split(":")[0].strip() for line in lines if line[0] == sign} == touched


def test_a_long_new_object_is_cut_and_says_so():
    lines = lines_of_diff(None, config(**{f"k{n}": n for n in range(500)}))
    assert lines[-1] == "@@ and 206 more lines @@"


def test_an_edit_that_is_the_same_on_two_clusters_shows_once():
    old, new = config(a="1"), config(a="2")
    made = report(change(old, new, "a"), change(old, new, "b"), change(old, config(a="3"), "c"))
    assert [found.clusters for found in object_diffs(made)] == [("a", "b"), ("c",)]


def test_an_orphan_is_not_shown_as_removed_lines():
    (found,) = object_diffs(report(change(claim(), None, action=Action.ORPHANED)))
    assert found.lines == ()


@pytest.mark.parametrize(
    ("old", "new", "annotations"),
    [
        ("settings-0a1b2c3d", "settings-ffee0011", {"gitops-render/config": "settings"}),
        ("settings-7g2hk5t9bm", "settings-m4d6cf8b2t", None),
        ("settings", "settings-m4d6cf8b2t", None),
    ],
)
def test_a_new_hash_is_an_edit(old, new, annotations):
    made = report(
        change(config(old, annotations, a="1"), None), change(None, config(new, annotations, a="2"))
    )
    (found,) = object_diffs(made)
    assert (found.edit.verb, found.edit.change.id.name) == ("configured", "settings")
    assert found.edit.renamed == (old, new)
    assert [line for line in found.lines if line[0] in "+-"] == ['-   a: "1"', '+   a: "2"']
    assert made.counts == {"main": {Action.CONFIGURED: 1}}


@pytest.mark.parametrize(
    ("old", "new", "cluster"),
    [
        (config("app-production"), config("app-monitoring"), "main"),
        (config("a-7g2hk5t9bm"), config("b-m4d6cf8b2t"), "main"),
        (config("a-7g2hk5t9bm"), config("a-m4d6cf8b2t"), "other"),
        (claim("a-7g2hk5t9bm"), claim("a-m4d6cf8b2t"), "main"),
    ],
)
def test_other_pairs_stay_a_deletion_and_a_creation(old, new, cluster):
    made = report(change(old, None), change(None, new, cluster))
    assert [edit.verb for edit in made.edits] == ["deleted", "created"]


@pytest.mark.parametrize("format", [as_text, as_markdown])
def test_the_same_edit_in_many_objects_shows_once_and_names_each(format):
    edits = [change(config(name, a="1", b=name), config(name, a="2", b=name)) for name in "xyz"]
    written = format.write(report(*edits, change(config("w", a="1"), config("w", a="3"))))
    assert (written.count('+   a: "2"'), written.count('+   a: "3"')) == (1, 1)
    assert all(f"ConfigMap/data/{name}" in written for name in "wxyz")
