import re

import pytest
from hypothesis import given

from render.diagnostics import Position
from render.predict.report import as_github, as_text
from render.predict.report.as_text.terminal import Terminal
from render.predict.verdict import FindingCode, Severity
from tests.predict.report.builders import CLAIM, change, claim, config, finding, report
from tests.predict.report.test_markdown import everywhere, hostile

UNSEEN = finding(code=FindingCode.NOT_ANALYSED, severity=Severity.NOTE)
EDIT = change(config(a="1"), config(a="2"))


def test_verdict_then_losses_then_counts_then_diffs():
    rejected = finding(CLAIM._replace(name="a"), FindingCode.APPLY_REJECTED)
    written = as_text.write(report(EDIT, UNSEEN, rejected, finding(), change(claim(), None)))
    landmarks = [
        "Blocked: this change destroys data (2 errors, 1 note)",
        "error[data-loss]",
        "error[apply-rejected]",
        "note[not-analysed]",
        "- {cluster: main, code: data-loss",
        "main  1 configured, 1 deleted",
        "deleted PersistentVolumeClaim/data/pg on main",
        "configured ConfigMap/data/settings on main",
    ]
    assert sorted(landmarks, key=written.index) == landmarks
    assert written.startswith(landmarks[0])


@pytest.mark.parametrize(
    ("items", "headline"),
    [
        ((), "Passes: nothing changes"),
        ((EDIT,), "Passes: no data is lost"),
        (
            (EDIT, finding(code=FindingCode.RELEASE_UNINSTALLED, severity=Severity.WARNING)),
            "Passes: nothing blocks this change, but read the warnings (1 warning)",
        ),
        (
            (finding(), change(claim(), None, certain=False)),
            "Blocked: this change may destroy data (1 error)",
        ),
        (
            (finding(severity=Severity.NOTE, intended="retired"), change(claim(), None)),
            "Passes: this change destroys data, as intended (1 note)",
        ),
        (
            (finding(code=FindingCode.BUILD_FAILS),),
            "Blocked: this change is not safe to merge (1 error)",
        ),
    ],
)
def test_the_headline_claims_no_more_than_is_known(items, headline):
    assert as_text.write(report(*items)).split("\n")[0] == headline


@given(hostile)
def test_users_text_drives_neither_a_terminal_nor_a_runner(text):
    for is_audit in (False, True):
        made = everywhere(f"{text}\n::error::x ##[error]", is_audit)
        plain = as_text.write(made)
        assert re.sub(r"\x1b\[[0-9;]+m", "", as_text.write(made, Terminal(colour=True))) == plain
        for line in plain.split("\n"):
            assert line.isprintable()
            assert not line.lstrip().startswith("::")
            assert "##[" not in line


def test_a_narrow_terminal_wraps_prose_but_not_the_line_to_paste():
    lines = as_text.write(report(finding(message="word " * 40)), Terminal(width=40)).split("\n")
    assert all(len(line) <= 40 for line in lines if "word" in line)
    assert any(line.startswith("- {") and line.endswith("}") for line in lines)


def test_an_annotation_points_at_the_file_and_escapes_its_parts():
    found = finding(message="is 100%\ngone", at=Position("a,b:c.yaml", 7, 1), cluster="x")
    assert as_github.write(report(found)).split("\n")[1].partition("%0AIf this is")[0] == (
        "::error file=a%2Cb%3Ac.yaml,line=7,title=data-loss on x::"
        "PersistentVolumeClaim/data/pg is 100%25%0Agone%0AFix: mark it first"
    )


@given(hostile)
def test_each_finding_is_exactly_one_workflow_command(text):
    _, *commands, _ = as_github.write(everywhere(text, False)).split("\n")
    shape = r"::(\w+) \w+=[^,:]*(?:,\w+=[^,:]*)*::.*"
    names = [re.fullmatch(shape, command)[1] for command in commands]
    assert names == ["error", "notice", "notice", "warning"]
    assert all(command.isprintable() for command in commands)


def test_what_does_not_fit_one_screen_follows_the_list_of_changes():
    found = [finding(CLAIM._replace(name=f"v{n}"), fix=f"take step {n}") for n in range(20)]
    above, _, below = as_text.write(report(EDIT, UNSEEN, *found)).partition("\nChanges\n")
    assert len([line for line in above.split("\n") if not line.startswith("- {")]) <= 40
    assert "Under 'More findings': 12 more errors, 1 more note (data-loss, not-analysed)." in above
    assert (above.count("error["), below.count("error["), below.count("note[")) == (8, 12, 1)
    assert below.index("note[") < below.index("configured ConfigMap")
