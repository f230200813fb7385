"""The report for a pull request's comment.

To fit one, it gives up diagrams first, then diffs, then the names of changed objects, then the
findings' explanations. It never leaves out a finding.
"""

import sys
from collections.abc import Sequence

from render.predict.report.as_markdown import tables
from render.predict.report.as_markdown.blocks import SIGNS, size
from render.predict.report.as_markdown.diffs import folded_diffs
from render.predict.report.as_markdown.findings import finding_blocks
from render.predict.report.content import Report
from render.predict.report.object_diff import ObjectDiff, object_diffs
from render.predict.report.spelling import code, prose
from render.predict.verdict import Severity

COMMENT_BYTES = 65_000
"""GitHub takes 65,536 characters. The rest is left for what a workflow adds."""

_NOTICE_BYTES = 600
"""Room for the lines that say what was left out."""


def write(report: Report, limit: int = COMMENT_BYTES) -> str:
    diffs = object_diffs(report)
    blocks = _blocks(report, diffs, sys.maxsize, with_diagrams=True)
    if size(blocks) > limit:
        blocks = _blocks(report, diffs, limit - _NOTICE_BYTES, with_diagrams=False)
    return "\n\n".join(blocks) + "\n"


def _blocks(
    report: Report, diffs: Sequence[ObjectDiff], room: int, *, with_diagrams: bool
) -> list[str]:
    opening = [*_verdict(report), *tables.under_the_verdict(report)]
    counts, resolved = tables.counts(report), tables.resolved(report)
    room -= size([*opening, *counts, *resolved])
    findings = finding_blocks(report, room, with_diagrams=with_diagrams)
    room -= size(findings)
    if not report.holdings:
        return [*opening, *findings, *counts, *folded_diffs(report, diffs, room), *resolved]
    data = tables.data(report, report.holdings, room)
    if tables.is_large_audit(report):
        return [*opening, *findings, data, *resolved]
    return [*opening, data, *findings, *resolved]


def _verdict(report: Report) -> list[str]:
    sign = "✅" if report.tone is Severity.NOTE else SIGNS[report.tone]
    blocks = [f"### {sign} {report.outcome}: {report.headline}"]
    if report.coverage:
        blocks.append(prose(report.coverage))
    if report.sides:
        blocks.append(" → ".join(map(code, report.sides)))
    return blocks
