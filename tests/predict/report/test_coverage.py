import json

import jsonschema
import pytest

from render.predict.report import as_github, as_json, as_markdown, as_text
from render.predict.report.content import Report
from render.predict.verdict import Coverage, CoveredEntry, FindingCode, FoundBy, ReadCount, Verdict
from tests.predict.report.builders import change, config, finding
from tests.support.commands import ROOT

EDIT = change(config(a="1"), config(a="2"))
MAIN = Coverage(
    "main",
    (CoveredEntry("clusters/main", FoundBy.BOOTSTRAP),),
    kustomizations=ReadCount(read=3, not_read=1),
    releases=ReadCount(read=1),
    standing_notes=61,
)


@pytest.mark.parametrize(
    ("fields", "headline", "fails"),
    [
        ({}, "Passes, but not fully checked: part of this change was not analysed", False),
        ({"strict": True}, "Blocked: part of this change was not analysed, which --strict", True),
        (
            {"holdings": ()},
            "Passes, but not fully checked: no object with data was found in",
            False,
        ),
        ({"holdings": (), "strict": True}, "Not checked: part of this tree was not", True),
    ],
)
def test_an_incomplete_report_never_says_that_no_data_is_lost(fields, headline, fails):
    report = Report(Verdict((EDIT,), complete=False), **fields)
    assert report.fails is fails
    for format in (as_text, as_markdown, as_github):
        written = format.write(report)
        assert headline in written.split("\n")[0]
        assert "no data is lost" not in written
        assert "✅" not in written


def test_strict_lets_a_complete_report_pass():
    assert not Report(Verdict((EDIT,)), strict=True).fails


def test_a_loss_is_said_before_what_was_not_read():
    report = Report(Verdict(findings=(finding(),), complete=False), strict=True)
    assert report.headline == "this change may destroy data (1 error)"


def test_an_audit_that_read_too_little_does_not_claim_a_risk():
    unread = finding(code=FindingCode.NOT_ANALYSED)
    written = as_text.write(Report(Verdict(findings=(unread,), complete=False), holdings=()))
    assert written.startswith("Not checked: too little of this tree could be read")


def test_the_second_line_gives_the_coverage():
    assert as_text.write(Report(Verdict(coverage=(MAIN,)))).split("\n")[1] == (
        "Read 3 of 4 Kustomizations and 1 release from Git. "
        "Entry: clusters/main (found by Flux's own sync). "
        "61 notes on untouched objects: see `render audit`."
    )


def test_many_clusters_share_one_line():
    clusters = tuple(
        Coverage(name, (CoveredEntry(name, FoundBy.FLAG),), ReadCount(2), live=name == "b")
        for name in "abcde"
    )
    assert Report(Verdict(coverage=clusters)).coverage == (
        "Read 10 Kustomizations from Git. Judged from the live cluster: b (Secrets are not read). "
        "Judged from Git: a, c, d and 1 more. "
        "Entries: a, b, c and 2 more (given by --entry)."
    )


def test_the_json_has_each_cluster_and_fits_its_schema():
    document = json.loads(as_json.write(Report(Verdict(coverage=(MAIN,), complete=False))))
    jsonschema.validate(document, json.loads((ROOT / "spec/v1/report.schema.json").read_bytes()))
    assert (document["blocked"], document["complete"]) == (False, False)
    assert document["coverage"] == [
        {
            "cluster": "main",
            "entries": [{"path": "clusters/main", "foundBy": "bootstrap"}],
            "kustomizations": {"read": 3, "notRead": 1, "unrelated": 0},
            "releases": {"read": 1, "notRead": 0, "unrelated": 0},
            "judgedFrom": "git",
            "standingNotes": 61,
        }
    ]
