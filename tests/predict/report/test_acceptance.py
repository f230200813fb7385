import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from render.diagnostics import InputError
from render.kube.objects import ObjectId
from render.predict.report.acceptance import ACCEPT_FILE, accept, from_files, from_flags, line_for
from render.predict.verdict import Finding, FindingCode, Severity, Verdict
from render.schema.sources import schema
from tests.predict.report.builders import CLAIM, finding
from tests.support.commands import snapshot

LINE = "- {cluster: main, code: data-loss, id: PersistentVolumeClaim/data/pg, reason: moved}\n"
BLOCK = """\
# Reformatted.
- reason: >
    moved
  id: "PersistentVolumeClaim/data/pg"
  code: data-loss
  cluster: main
"""


def judged(before, after, *findings):
    sides = (
        snapshot(side if isinstance(side, dict) else {ACCEPT_FILE: side})
        for side in (before, after)
    )
    return accept(Verdict(findings=findings or (finding(),)), from_files(*sides))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, LINE),
        ("", BLOCK),
        ("# nothing yet\n", "\ufeff" + LINE.replace("\n", "\r\n")),
        ({}, LINE.encode("utf-16")),
        ({}, {f"estate/{ACCEPT_FILE}": LINE}),
        ({}, {".render-accept.yml": LINE}),
        (LINE, LINE + LINE),
        (LINE.replace("moved", "an earlier loss"), LINE),
        ("not: [valid", LINE),
    ],
)
def test_an_entry_that_the_change_adds_turns_the_error_into_a_note(before, after):
    verdict, remarks = judged(before, after)
    assert not verdict.blocked
    assert verdict.findings[0].intended == "accepted: moved"
    assert remarks == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LINE, LINE),
        (LINE, BLOCK),
        (LINE, {f"moved/{ACCEPT_FILE}": LINE}),
        (LINE + "- [broken", LINE),
        (LINE.replace("moved", "'it''s'") + "- faulty", LINE.replace("moved", "it's")),
        (LINE.replace("moved", "gelöscht").encode("cp1252"), LINE.replace("moved", "gelöscht")),
        (LINE.replace("}", ", extra: 1}"), LINE),
    ],
)
def test_an_older_entry_counts_for_nothing_and_the_user_is_told(before, after):
    verdict, (remark,) = judged(before, after)
    assert verdict.blocked
    assert "was there before this change" in remark


def test_an_older_entry_that_matches_nothing_is_left_in_peace():
    assert judged(LINE, LINE, finding(CLAIM._replace(name="other")))[1] == []


@pytest.mark.parametrize(
    ("right", "wrong"), [("main", "prod"), ("data-loss", "orphaned"), ("/pg", "/p"), ("/pg", "/*")]
)
def test_an_entry_accepts_only_what_it_names(right, wrong):
    verdict, (remark,) = judged({}, LINE.replace(right, wrong))
    assert verdict.blocked
    assert remark.startswith(f"{ACCEPT_FILE}:1:3: ")
    assert remark.endswith("Did you mean data-loss for PersistentVolumeClaim/data/pg on main?")


names = st.text(min_size=1).filter(str.strip) | st.sampled_from(["no", "1.10", "a,b", "a:b", "~"])


@given(names, names, st.sampled_from(FindingCode))
def test_the_printed_line_works_as_it_stands(cluster, name, code):
    found = finding(CLAIM._replace(name=name), code, cluster=cluster)
    verdict, (remark,) = judged({}, line_for(found), found)
    assert not verdict.blocked
    assert "sample reason" in remark
    jsonschema.validate(yaml.safe_load(line_for(found)), schema("accept"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (LINE.replace(", reason: moved", ""), "has no 'reason'"),
        (LINE.replace("moved", "' '"), "say why"),
        (LINE.replace("cluster: main, ", ""), "has no 'cluster'"),
        (LINE.replace("main", "[a, b]"), "cluster must be text"),
        (LINE.replace("reason", "reasn"), "did you mean 'reason'?"),
        (LINE.replace("moved", "moved, at last"), "put quotes around text that holds a comma"),
        (LINE.replace("data-loss", "dataloss"), "did you mean 'data-loss'?"),
        (LINE.replace("PersistentVolumeClaim/data/", ""), "'pg' is not a valid object id"),
        (LINE[2:], "start each entry with '- '"),
        ("- data-loss:PersistentVolumeClaim/data/pg", "copy the line that the report prints"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_as_by_the_schema(text, said):
    with pytest.raises(InputError) as refused:
        judged({}, text)
    assert str(refused.value).startswith(f"{ACCEPT_FILE}:1:")
    assert said in str(refused.value)
    assert {found.code for found in refused.value.diagnostics} == {"bad-acceptance"}
    assert not jsonschema.Draft202012Validator(schema("accept")).is_valid(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("flag", "still_blocked"),
    [
        ("data-loss:PersistentVolumeClaim/data/pg", []),
        ("data-loss:prod:PersistentVolumeClaim/data/pg", ["main"]),
        ("orphaned:PersistentVolumeClaim/data/pg", ["main", "prod"]),
    ],
)
def test_a_flag_accepts_on_every_cluster_unless_it_names_one(flag, still_blocked):
    verdict, _ = accept(Verdict(findings=(finding(), finding(cluster="prod"))), from_flags([flag]))
    assert [found.cluster for found in verdict.findings if not found.intended] == still_blocked


@pytest.mark.parametrize("flag", ["", "data-loss", "data-loss:", "loss:A/b", "ClusterRole/a:b"])
def test_a_bad_flag_is_refused(flag):
    with pytest.raises(InputError, match="bad-acceptance"):
        from_flags([flag])


def test_the_printed_line_reads_back_when_a_name_needs_single_quotes():
    name = ObjectId("", "ClusterRole", "", 'a:"b",c')
    found = Finding("main", name, FindingCode.TWO_OWNERS, Severity.ERROR, "", "")
    assert yaml.safe_load(line_for(found))[0]["id"] == str(name)


def test_the_schema_knows_every_code():
    assert set(schema("accept")["items"]["properties"]["code"]["enum"]) == set(FindingCode)


def test_only_the_first_entries_that_match_nothing_get_a_guess():
    lines = "".join(LINE.replace("/pg", f"/pg{number}") for number in range(60))
    _, remarks = judged({}, lines)
    assert ["Did you mean" in remark for remark in remarks] == [True] * 3 + [False] * 57
