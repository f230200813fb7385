from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from render.diagnostics import Position
from render.predict.report import as_markdown
from render.predict.report.holding import Holding
from render.predict.report.spelling import one_line
from render.predict.verdict import FindingCode, Promotion, Severity
from tests.predict.report.builders import (
    CLAIM,
    ROOT,
    cascade,
    change,
    config,
    finding,
    manifest,
    report,
)

COMMENT = 65_536
PIECES = [
    *"`*_~|<>&#[]()!\\$@:-+= \n\r\t\x00\x1b\u202e\u2028\ud800a1'\"",
    *("```", "````\n", "\n\n", "</details>", "<!--", "<script>", "&lt;", "www.", "http://a.b"),
    *("@team", "#12", ":x:", "[a](b)", "![a](b)", "    ", "\n# ", "\n---\n", "</code>"),
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


class Page(HTMLParser):
    """The rendered Markdown: its elements other than code, and its text inside and outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.elements, self.prose, self.code, self._depth = [], "", [], 0
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, attributes):
        self._tag(tag, 1)

    def handle_endtag(self, tag):
        self._tag(tag, -1)

    def handle_comment(self, data):
        self.elements.append("comment")

    def _tag(self, tag, step):
        if tag == "code":
            self._depth += step
        else:
            self.elements.append((tag, step))

    def handle_data(self, data):
        if self._depth:
            self.code.append(data)
        else:
            self.prose += data


def everywhere(text, is_audit):
    id = CLAIM._replace(name=text)
    pod = manifest(
        "Pod", "app", spec={"containers": [{"image": {"repository": text, "tag": text}}]}
    )
    said = {"cluster": text, "message": f"a {text}", "fix": f"a {text}", "chain": (ROOT, id, id)}
    return report(
        finding(id, at=Position(text, 3), **said),
        finding(id, severity=Severity.NOTE, intended=f"a {text}", **said),
        finding(id, FindingCode.NOT_ANALYSED, Severity.NOTE, **said),
        change(config(text, k="a"), config(text, **{f"k{text}": text}), text, via=id),
        change(None, config(f"{text}-7g2hk5t9bm", k=text), text),
        change(config(f"{text}-m4d6cf8b2t", k="b"), None, text),
        change(None, pod, text),
        Promotion(text, text, text, text, f"a {text}"),
        sides=(text, text),
        remarks=(f"a {text}",),
        holdings=(Holding(text, id, text, id, ()),) if is_audit else None,
    )


@given(hostile, st.booleans())
def test_no_name_or_content_changes_the_structure(text, is_audit):
    written = as_markdown.write(everywhere(text, is_audit))
    page = Page(written)
    assert page.elements == Page(as_markdown.write(everywhere("plain", is_audit))).elements
    assert one_line(str(CLAIM._replace(name=text))).strip() in [c.strip() for c in page.code]
    # What a forge would turn into a mention, a link, a formula or an emoji stays inside code.
    assert not any(mark in page.prose for mark in ("@", "#", "$", "www.", "://", ":x:"))
    assert all(line.isprintable() for line in written.split("\n"))


def losses(count, *, is_one_cause=False):
    ids = [CLAIM._replace(name=f"volume-{n}") for n in range(count)]
    fixes = ["mark it " if is_one_cause else f"take step {n} " for n in range(count)]
    return [
        finding(id, message="is deleted " * 20, fix=fix * 10)
        for id, fix in zip(ids, fixes, strict=True)
    ]


def edit(name, lines):
    return change(config(name, k="old\n"), config(name, k="é🙂 line\n" * lines + f"end-{name}\n"))


def test_a_long_diff_is_cut_and_starves_no_short_one():
    written = as_markdown.write(report(*losses(3), edit("huge", 20_000), edit("small", 5)))
    assert COMMENT - 2_000 < len(written.encode()) <= COMMENT
    assert "more lines left out to fit a comment" in written
    assert "end-small" in written
    assert written.count("**Fix:**") == 3


def test_a_report_that_fits_loses_nothing():
    written = as_markdown.write(report(*losses(20), *(edit(f"c{n}", 50) for n in range(40))))
    assert "left out" not in written
    assert all(f"end-c{n}\n" in written for n in range(40))


@pytest.mark.parametrize(("found", "edits"), [(0, 1000), (60, 400), (150, 10), (1200, 100)])
def test_it_fits_a_comment_and_names_every_finding(found, edits):
    findings = losses(found)
    written = as_markdown.write(report(*findings, *(edit(f"c{n}", 30) for n in range(edits))))
    assert len(written.encode()) <= COMMENT - 200
    assert "left out" in written
    page = Page(written)
    assert {str(one.id) for one in findings} <= set(page.code)
    assert page.elements.count(("details", 1)) == page.elements.count(("details", -1))


def test_one_large_cause_is_explained_before_its_lines_to_paste_are_given():
    findings = losses(1200, is_one_cause=True)
    written = as_markdown.write(report(*findings))
    assert len(written.encode()) <= COMMENT - 200
    assert written.count("**Fix:**") == 1
    assert "lines left out" in written
    assert {str(one.id) for one in findings} <= set(Page(written).code)


def test_the_diagram_is_the_first_thing_to_go():
    made = report(*cascade("a", "b"), edit("c", 50))
    whole = as_markdown.write(made)
    shorter = as_markdown.write(made, limit=len(whole.encode()) - 1)
    assert "```mermaid" in whole
    assert "```mermaid" not in shorter
    assert "**Fix:**" in shorter


def test_findings_outrank_the_limit():
    findings = losses(1600)
    written = as_markdown.write(report(*findings))
    assert len(written) > COMMENT
    assert {str(one.id) for one in findings} <= set(Page(written).code)


def test_losses_stand_in_the_open_and_diffs_are_folded():
    accepted = finding(CLAIM._replace(name="old"), severity=Severity.NOTE, intended="retired")
    aside = finding(CLAIM._replace(name="aside"), FindingCode.NOT_ANALYSED, Severity.NOTE)
    written = as_markdown.write(report(edit("c", 1), aside, accepted, finding()))
    in_the_open = written.partition("<details")[0]
    assert in_the_open.index("Blocked") < in_the_open.index("data/pg") < in_the_open.index("a/old")
    assert "aside" not in in_the_open
    assert (
        written.index("| Cluster |")
        < written.index("Changes to 1 object")
        < written.index("```diff")
    )


def test_a_blocked_change_with_many_warnings_folds_them():
    warnings = [finding(severity=Severity.WARNING, fix=f"take step {n}") for n in range(5)]
    in_the_open, _, folded = as_markdown.write(report(finding(), *warnings)).partition("<details")
    assert (in_the_open.count("**Fix:**"), folded.count("**Fix:**")) == (1, 5)
