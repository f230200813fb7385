"""The report for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from render.predict.report import acceptance, overview
from render.predict.report.as_text import findings
from render.predict.report.as_text.terminal import (
    BOLD,
    CYAN,
    DIM,
    GREEN,
    PIPE,
    RED,
    Terminal,
    aligned,
)
from render.predict.report.content import Report
from render.predict.report.holding import Holding
from render.predict.report.object_diff import ObjectDiff, object_diffs
from render.predict.report.spelling import inert_in_log, one_line
from render.predict.verdict import Action, Severity
from render.text import plural

_LINE_STYLES = {"+": GREEN, "-": RED, "@": CYAN, " ": DIM}
_SCREEN_LINES = 40
_MOST_ROWS = 8
"""Of a table under the verdict, so that the findings are still on the first screen."""

_Section = list[str]


def write(report: Report, terminal: Terminal = PIPE) -> str:
    style = GREEN if report.tone is Severity.NOTE else findings.SEVERITY_STYLES[report.tone]
    verdict = terminal.paint(f"{report.outcome}: {report.headline}", BOLD, style)
    lines = [verdict, *_what_was_read(report, terminal)]
    if report.holdings is None:
        sections = list(_diff_sections(report, terminal))
    else:
        sections = _audit_sections(report, report.holdings, terminal)
    for section in filter(None, sections):
        lines += ["", *section]
    if len(lines) > _SCREEN_LINES:  # the first line has scrolled away
        lines += ["", verdict]
    return "".join(f"{inert_in_log(line)}\n" for line in lines)


def _what_was_read(report: Report, terminal: Terminal) -> Iterator[str]:
    if report.coverage:
        yield from terminal.paragraph("", report.coverage)
    yield terminal.paint(" -> ".join(report.sides), DIM)


def _diff_sections(report: Report, terminal: Terminal) -> Iterator[_Section]:
    """Keep to one screen above the list of changes. Findings that do not fit follow that list."""
    overviews = [
        _titled("Versions", _versions(report), terminal),
        _titled("Promotions", list(_promotions(report, terminal)), terminal),
    ]
    title = f"If this is intended, add to {acceptance.ACCEPT_FILE} in this change, and say why:"
    to_paste = _titled(title, report.acceptance_lines, terminal)
    heading = ["verdict", *_what_was_read(report, terminal)]
    room = _SCREEN_LINES - _height([heading, *overviews, to_paste[:1]])
    count = _how_many_fit(report, room, terminal) if report.edits else len(report.explanations)
    first, later = report.explanations[:count], report.explanations[count:]

    yield from overviews
    yield from _findings_above(report, count, terminal)
    yield to_paste
    yield _titled("Changes", _counts(report), terminal)
    if later:
        yield [terminal.paint("More findings", BOLD)]
        yield from findings.explained(later, report, terminal)
        given = {explanation.first.advice for explanation in first}
        yield findings.advice([one for one in later if one.first.advice not in given], terminal)
    if report.with_diffs:
        yield from (list(_object_diff(diff, terminal)) for diff in object_diffs(report))
    yield _resolved(report, terminal)


def _findings_above(report: Report, count: int, terminal: Terminal) -> list[_Section]:
    first, later = report.explanations[:count], report.explanations[count:]
    closing = [*findings.advice(first, terminal), *findings.announced(later, terminal)]
    return [*findings.explained(first, report, terminal), closing]


def _how_many_fit(report: Report, room: int, terminal: Terminal) -> int:
    """Count the explanations that fit in so many lines. The first one always does."""
    for count in range(2, len(report.explanations) + 1):
        if _height(_findings_above(report, count, terminal)) > room:
            return count - 1
    return len(report.explanations)


def _height(sections: Sequence[_Section]) -> int:
    return sum(len(section) + 1 for section in sections if section)


def _audit_sections(
    report: Report, holdings: Sequence[Holding], terminal: Terminal
) -> list[_Section]:
    """Show a small audit whole. Sum up a large one first, and list its data last."""
    tables = list(_holdings(holdings, terminal))
    explained = _findings_above(report, len(report.explanations), terminal)
    if _height([*tables, *explained]) <= _SCREEN_LINES:
        return [*tables, *explained, _resolved(report, terminal)]
    return [
        _titled("Data", _states(holdings, terminal), terminal),
        _titled("Findings", _tally(report), terminal),
        [terminal.paint("Details", BOLD)],
        *explained,
        *tables,
        _resolved(report, terminal),
    ]


def _titled(title: str, lines: Sequence[str], terminal: Terminal) -> _Section:
    return [terminal.paint(title, BOLD), *lines] if lines else []


def _resolved(report: Report, terminal: Terminal) -> _Section:
    return [terminal.paint(f"resolved: {one}", DIM) for one in report.resolved]


# Under the verdict


def _versions(report: Report) -> list[str]:
    rows = overview.version_rows(report.versions)
    cells = [(r.where, r.kind, r.name, f"{r.old or '(new)'} -> {r.new}") for r in rows[:_MOST_ROWS]]
    lines = [line.rstrip() for line in aligned(cells)]
    if rest := len(rows[_MOST_ROWS:]):
        lines.append(f"  and {rest:,} more; --format json lists them all")
    return lines


def _promotions(report: Report, terminal: Terminal) -> Iterator[str]:
    for row in overview.promotion_rows(report.verdict.promotions):
        text = f"{row.projects} to {row.environment}"
        text += f" from {row.source}" if row.source else ", set by hand"
        if row.approved_by:
            text += f", approved by {row.approved_by}"
        if row.reason:
            text += f": {row.reason}"
        yield from terminal.paragraph("  ", one_line(text), indent="    ")


def _states(holdings: Sequence[Holding], terminal: Terminal) -> list[str]:
    rows = overview.state_rows(holdings)
    lines = aligned([(row.state, f"{row.objects:,}", row.size) for row in rows], (1, 2))
    return [
        terminal.paint(line.rstrip(), RED if row.is_at_risk else GREEN)
        for row, line in zip(rows, lines, strict=True)
    ]


def _tally(report: Report) -> list[str]:
    rows = [
        (f"{row.severity}[{row.code}]", plural(row.objects, "object"))
        for row in overview.finding_rows(report.findings)
    ]
    return [line.rstrip() for line in aligned(rows)]


# Details


def _counts(report: Report) -> list[str]:
    rows = [
        (cluster, ", ".join(f"{count[action]:,} {action}" for action in Action if count[action]))
        for cluster, count in report.counts.items()
    ]
    return [line.rstrip() for line in aligned(rows)]


def _object_diff(diff: ObjectDiff, terminal: Terminal) -> Iterator[str]:
    title = terminal.paint(f"{diff.edit.verb} {diff.edit.change.id}", BOLD)
    aside = f" ({diff.aside})" if diff.aside else ""
    yield title + one_line(f" on {', '.join(diff.clusters)}{aside}")
    for line in diff.lines:
        yield terminal.paint(line.rstrip(), _LINE_STYLES[line[0]])
    if diff.others:
        label = f"The same edit in {len(diff.others):,} more: "
        yield from terminal.paragraph("", label + ", ".join(diff.others))


def _holdings(holdings: Sequence[Holding], terminal: Terminal) -> Iterator[_Section]:
    names = aligned([(str(holding.id), holding.size or "") for holding in holdings], (1,))
    width = max((len(holding.protection) for holding in holdings), default=0)
    rows = zip(holdings, names, strict=True)
    for cluster, group in groupby(rows, key=lambda row: row[0].cluster):
        lines = []
        for holding, name in group:
            state = terminal.paint(holding.protection, RED if holding.risks else GREEN)
            padding = " " * (width - len(holding.protection))
            lines.append(f"{name}  {state}{padding}  {one_line(holding.backup)}".rstrip())
        yield _titled(f"Data on {cluster}", lines, terminal)
