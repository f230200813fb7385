"""The pieces that a comment is made of, and the room that they take."""

from collections.abc import Sequence

from render.predict.report.content import Report
from render.predict.verdict import Severity

SIGNS = {Severity.ERROR: "🛑", Severity.WARNING: "⚠️", Severity.NOTE: "📝"}


def size(blocks: Sequence[str]) -> int:
    """Count the bytes of blocks, with the blank line after each."""
    return sum(len(block.encode()) + 2 for block in blocks)


def as_many_as_fit(lines: Sequence[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= len(line.encode()) + 1
        if room < 0:
            return list(lines[:count])
    return list(lines)


def fold(summary: str, *blocks: str, is_open: bool = False) -> str:
    tag = "<details open>" if is_open else "<details>"
    return "\n\n".join([f"{tag}<summary>{summary}</summary>", *blocks, "</details>"])


def row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(*rows: Sequence[str]) -> str:
    return "\n".join(map(row, rows))


def left_out(what: str, report: Report) -> str:
    command = "audit" if report.is_audit else "diff"
    return f"_{what} left out to fit a comment. Run `render {command}` to see everything._"
