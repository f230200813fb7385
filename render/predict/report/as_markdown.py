"""The report for a pull request's comment.

To fit one, it gives up diffs first, then the names of changed objects, then the findings'
explanations. It never leaves out a finding.
"""

from collections.abc import Iterator, Sequence

from render.diagnostics import Position
from render.predict import acceptance
from render.predict.findings.wording import ALREADY_SO
from render.predict.report.content import Report, why_it_passes
from render.predict.report.groups import Group, grouped
from render.predict.report.holding import Holding
from render.predict.report.object_diff import ObjectDiff, object_diffs
from render.predict.report.spelling import cell, code, fenced, html_code, one_line, prose
from render.predict.verdict import Action, Finding, Severity
from render.text import plural

COMMENT_BYTES = 65_000
"""GitHub takes 65,536 characters. The rest is left for what a workflow adds."""

_SIGNS = {Severity.ERROR: "🛑", Severity.WARNING: "⚠️", Severity.NOTE: "📝"}
_CUT = "_{} left out to fit a comment. Run `render {}` to see everything._"
_NOTICE_BYTES = 400
"""Room for the lines that say what was left out."""
_SHORTEST_DIFF_BYTES = 400
_MOST_REMARKS = 10
_OPEN_LINES = 5
_OPEN_DIFF_LINES = 20
_OPEN_ROWS = 40
_RESOLVED_COLUMNS = 200


def write(report: Report, limit: int = COMMENT_BYTES) -> str:
    opening, counts = list(_opening(report)), list(_counts(report))
    room = limit - _NOTICE_BYTES - _size(opening + counts)
    findings = _findings(report, room)
    room -= _size(findings)
    table = _holdings(report.holdings, room) if report.holdings else []
    return "\n\n".join([*opening, *table, *findings, *counts, *_changes(report, room)]) + "\n"


def _size(blocks: Sequence[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)


def _fold(summary: str, *blocks: str, is_open: bool = False) -> str:
    tag = "<details open>" if is_open else "<details>"
    return "\n\n".join([f"{tag}<summary>{summary}</summary>", *blocks, "</details>"])


def _opening(report: Report) -> Iterator[str]:
    sign = "✅" if report.tone is Severity.NOTE else _SIGNS[report.tone]
    yield f"### {sign} {report.outcome}: {report.headline}"
    if report.coverage:
        yield prose(report.coverage)
    if report.sides:
        yield " → ".join(map(code, report.sides))
    if report.resolved:
        lines = [one_line(str(one))[:_RESOLVED_COLUMNS] for one in report.resolved[:_OPEN_ROWS]]
        lines += ["... the text report has the rest"] if report.resolved[_OPEN_ROWS:] else []
        yield _fold(f"{plural(len(report.resolved), 'version')} resolved", fenced(lines, "text"))


def _findings(report: Report, room: int) -> list[str]:
    """As many as fit are explained, the gravest first; the rest are named."""

    def explaining(count: int) -> list[str]:
        return list(_finding_blocks(report, count))

    fewest, most = 0, len(report.findings)
    if _size(whole := explaining(most)) <= room:
        return whole
    while most - fewest > 1:
        middle = (fewest + most) // 2
        fewest, most = (middle, most) if _size(explaining(middle)) <= room else (fewest, middle)
    return explaining(fewest)


def _finding_blocks(report: Report, count: int) -> Iterator[str]:
    explained, named = report.findings[:count], report.findings[count:]
    asides = [f for f in explained if _is_aside(f)]
    if prominent := [f for f in explained if not _is_aside(f)]:
        yield _explained(prominent, report)
    yield from _named(named)
    if named:
        what = f"The explanations of {plural(len(named), 'finding')} are"
        yield _CUT.format(what, "audit" if report.is_audit else "diff")
    if count and (lines := report.acceptance_lines[:count]):
        advice = f"Add to {code(acceptance.ACCEPT_FILE)} in this change, and say why:"
        is_short = len(lines) <= _OPEN_LINES
        yield _fold("If this is intended", advice, fenced(lines, "yaml"), is_open=is_short)
    for remark in report.remarks[:_MOST_REMARKS]:
        yield f"**Note:** {prose(remark)}"
    if rest := len(report.remarks[_MOST_REMARKS:]):
        yield _CUT.format(plural(rest, "such note"), "diff")
    if asides:
        noun = "other note" if any(f.intended for f in prominent) else "note"
        yield _fold(plural(len(asides), noun), _explained(asides, report))


def _is_aside(finding: Finding) -> bool:
    """An intended loss does not block, but a reviewer must still see it."""
    return finding.severity is Severity.NOTE and finding.intended in (None, ALREADY_SO)


def _explained(findings: Sequence[Finding], report: Report) -> str:
    blocks = []
    last_fix = None
    for group in grouped(findings, errors_too=report.is_audit):
        finding = group.first
        parts = [f"{'It' if group.is_one_object else 'Each'} {prose(finding.message)}"]
        if finding.intended:
            parts.append(f"**Does not block:** {prose(why_it_passes(finding))}")
        elif finding.fix:
            parts.append(
                f"**Fix:** {'as above' if finding.fix == last_fix else prose(finding.fix)}"
            )
        last_fix = None if finding.intended else finding.fix
        if not group.is_one_object:
            parts.append("\n> ".join(_members(group)))
        elif whereabouts := " · ".join(_whereabouts(finding)):
            parts.append(f"<sub>{whereabouts}</sub>")
        subject = code(group.subject) if group.is_one_object else group.subject
        title = f"{_SIGNS[finding.severity]} **{finding.code}** {subject}"
        clusters = ", ".join(map(code, group.clusters))
        blocks.append(f"{title} on {clusters}\n> " + "\n>\n> ".join(parts))
    return "\n\n".join(blocks)


def _members(group: Group) -> Iterator[str]:
    for place, names in group.places.items():
        yield f"- {', '.join(map(code, names))}" + (f" at {_place(place)}" if place else "")


def _whereabouts(finding: Finding) -> Iterator[str]:
    if len(finding.chain) > 1:
        yield " → ".join(code(str(link)) for link in finding.chain)
    if finding.at:
        yield _place(finding.at)


def _place(at: Position) -> str:
    return code(at.file + (f":{at.line}" if at.line else ""))


def _named(findings: Sequence[Finding]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for finding in findings:
        title = f"{_SIGNS[finding.severity]} **{finding.code}** on {code(finding.cluster)}:"
        groups.setdefault(title, []).append(code(str(finding.id)))
    for title, names in groups.items():
        yield "\n- ".join([title, *names])


def _counts(report: Report) -> Iterator[str]:
    if counts := report.counts:
        actions = [action for action in Action if any(count[action] for count in counts.values())]
        rows = [["Cluster", *(action.capitalize() for action in actions)]]
        rows.append([":--", *("--:" for _ in actions)])
        for cluster, count in counts.items():
            rows.append([cell(cluster), *(f"{count[action]:,}" for action in actions)])
        yield "\n".join(map(_row, rows))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _changes(report: Report, room: int) -> list[str]:
    diffs = object_diffs(report)
    if not diffs:
        return []
    summary = f"Changes to {plural(len(report.edits), 'object')}"
    room -= _size([_fold(summary)])
    blocks = _fitted(diffs, room)
    if rest := sum(1 + len(diff.others) for diff in diffs[len(blocks) :]):
        blocks.append(_CUT.format(plural(rest, "changed object"), "diff"))
    return [_fold(summary, *blocks)]


def _fitted(diffs: Sequence[ObjectDiff], room: int) -> list[str]:
    """Names come first. What room is left is shared, so that one long diff starves no other."""
    blocks: list[str] = []
    for diff in diffs:
        name = _object(diff, 0)
        if (room := room - _size([name])) < 0:
            return blocks
        blocks.append(name)
    wanted = {n: _size([_object(diff, None)]) - _size([blocks[n]]) for n, diff in enumerate(diffs)}
    for done, n in enumerate(sorted(wanted, key=wanted.__getitem__)):
        share = min(room, max(room // (len(diffs) - done), _SHORTEST_DIFF_BYTES))
        block = _object(diffs[n], None if wanted[n] <= share else share - _SHORTEST_DIFF_BYTES // 2)
        if (cost := _size([block]) - _size([blocks[n]])) <= room:
            blocks[n], room = block, room - cost
    return blocks


def _object(diff: ObjectDiff, room: int | None) -> str:
    """With as much of its diff as fits in `room`; with all of it for None."""
    clusters = ", ".join(map(html_code, diff.clusters))
    title = f"<b>{diff.edit.verb}</b> {html_code(str(diff.edit.change.id))} on {clusters}"
    if diff.edit.renamed:
        title += " ({} becomes {})".format(*map(html_code, diff.edit.renamed))
    elif diff.edit.change.via:
        title += f" (with {html_code(str(diff.edit.change.via))})"
    elif release := diff.edit.change.release:
        title += f" (in {html_code(str(release))}, chart {html_code(diff.edit.change.chart)})"
    if diff.others:
        title += f", and the same in {len(diff.others):,} more"
    lines = list(diff.lines) if room is None else _first(diff.lines, room)
    if not lines:
        return f"<div>{title}{', diff left out' if diff.lines else ''}</div>"
    if rest := len(diff.lines) - len(lines):
        lines.append(f"@@ {plural(rest, 'more line')} left out to fit a comment @@")
    is_short_edit = len(lines) <= _OPEN_DIFF_LINES and diff.edit.change.action is Action.CONFIGURED
    others = [f"Also in {', '.join(map(code, diff.others))}"] if diff.others else []
    return _fold(title, fenced(lines, "diff"), *others, is_open=is_short_edit)


def _first(lines: Sequence[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        if (room := room - len(line.encode()) - 1) < 0:
            return list(lines[:count])
    return list(lines)


def _holdings(holdings: Sequence[Holding], room: int) -> list[str]:
    summary = f"Data in {plural(len(holdings), 'object')}"
    head = [_row(["Cluster", "Object", "Size", "State"]), _row([":--", ":--", "--:", ":--"])]
    rows = [
        _row([cell(one.cluster), cell(str(one.id)), cell(one.size) if one.size else "", one.state])
        for one in holdings
    ]
    shown = _first(rows, room - _size([_fold(summary, *head)]))
    blocks = ["\n".join(head + shown)]
    if rest := len(rows) - len(shown):
        blocks.append(_CUT.format(plural(rest, "object"), "audit"))
    return [_fold(summary, *blocks, is_open=len(rows) <= _OPEN_ROWS)]
