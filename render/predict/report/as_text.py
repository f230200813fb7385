"""The report for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from render.kube.objects import ObjectId
from render.predict.report import acceptance, overview
from render.predict.report.cascade import Node, cascade_of
from render.predict.report.content import Report, advice_of, why_it_passes
from render.predict.report.explanations import Explanation, place_of
from render.predict.report.holding import Holding
from render.predict.report.object_diff import ObjectDiff, object_diffs
from render.predict.report.spelling import inert_in_log, one_line
from render.predict.report.terminal import (
    BOLD,
    CYAN,
    DIM,
    GREEN,
    PIPE,
    RED,
    YELLOW,
    Terminal,
    aligned,
)
from render.predict.verdict import Action, Finding, Severity
from render.text import plural

_SEVERITY_STYLES = {Severity.ERROR: RED, Severity.WARNING: YELLOW, Severity.NOTE: CYAN}
_LINE_STYLES = {"+": GREEN, "-": RED, "@": CYAN, " ": DIM}
_SCREEN_LINES = 40
_MOST_ROWS = 8
"""Of a table under the verdict, so that the findings are still on the first screen."""
_MOST_LISTED = 4
"""More objects than this run on in one paragraph."""

_Sizes = Mapping[ObjectId, str | None]
_Section = list[str]


def write(report: Report, terminal: Terminal = PIPE) -> str:
    style = GREEN if report.tone is Severity.NOTE else _SEVERITY_STYLES[report.tone]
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
    yield _titled("Versions", _versions(report), terminal)
    yield _titled("Promotions", list(_promotions(report, terminal)), terminal)
    yield from _finding_sections(report, terminal)
    title = f"If this is intended, add to {acceptance.ACCEPT_FILE} in this change, and say why:"
    yield _titled(title, report.acceptance_lines, terminal)
    yield _titled("Changes", _counts(report), terminal)
    if report.with_diffs:
        yield from (list(_object_diff(diff, terminal)) for diff in object_diffs(report))
    yield _resolved(report, terminal)


def _audit_sections(
    report: Report, holdings: Sequence[Holding], terminal: Terminal
) -> list[_Section]:
    """Show a small audit whole. Sum up a large one first, and list its data last."""
    tables = list(_holdings(holdings, terminal))
    findings = list(_finding_sections(report, terminal))
    if sum(len(section) + 1 for section in (*tables, *findings)) <= _SCREEN_LINES:
        return [*tables, *findings, _resolved(report, terminal)]
    return [
        _titled("Data", _states(holdings, terminal), terminal),
        _titled("Findings", _tally(report), terminal),
        [terminal.paint("Details", BOLD)],
        *findings,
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


# Findings


def _finding_sections(report: Report, terminal: Terminal) -> Iterator[_Section]:
    last_fix = None
    for explanation in report.explanations:
        finding = explanation.first
        lines = [_title(explanation, terminal), *_account(explanation, report, terminal)]
        if finding.intended:
            lines += terminal.paragraph("  does not block: ", why_it_passes(finding))
        elif finding.fix:
            fix = "as above" if explanation.fix == last_fix else explanation.fix
            lines += terminal.paragraph("  fix: ", fix)
        last_fix = None if finding.intended else explanation.fix
        yield lines
    yield [
        line
        for codes, advice in advice_of(report.explanations)
        for line in terminal.paragraph("", f"On {codes}: {advice}", indent="  ")
    ]


def _title(explanation: Explanation, terminal: Terminal) -> str:
    finding = explanation.first
    style = _SEVERITY_STYLES[finding.severity]
    label = terminal.paint(f"{finding.severity}[{finding.code}]", BOLD, style)
    more = f" and {len(explanation.others):,} more" if explanation.others else ""
    clusters = one_line(", ".join(explanation.clusters))
    return f"{label} {terminal.paint(str(finding.id), BOLD)}{more} on {clusters}"


def _account(explanation: Explanation, report: Report, terminal: Terminal) -> Iterator[str]:
    """Tell what happens, to which objects, and where the edit is."""
    finding, others = explanation.first, explanation.others
    sizes = report.lost_sizes(explanation)
    yield from terminal.paragraph(
        "  ", f"{finding.id} {finding.message}" if others else finding.message
    )
    if total := report.total_loss(explanation):
        yield f"  lost: {total}"
    if cascade := cascade_of(explanation):
        yield from _tree(cascade, sizes, terminal, "  via: ", " " * 7)
        drawn = {id for node in cascade.walk() for id in node.ids}
        others = [other for other in others if other.id not in drawn]
    elif len(finding.chain) > 1:
        yield from terminal.paragraph("  via: ", " -> ".join(map(str, finding.chain)))
    if explanation.place:
        yield f"  at:  {one_line(str(explanation.place))}"
    if others:
        with_places = report.is_audit or len(others) <= _MOST_LISTED
        yield from terminal.paragraph("  also: ", _list(others, explanation, sizes, with_places))


def _tree(node: Node, sizes: _Sizes, terminal: Terminal, lead: str, indent: str) -> Iterator[str]:
    names = ", ".join(_sized(id, sizes) for id in node.ids)
    yield from terminal.paragraph(lead, f"{names} (removed)" if node.is_removed else names, indent)
    for child in node.children:
        branch, trunk = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
        yield from _tree(child, sizes, terminal, indent + branch, indent + trunk)


def _list(
    others: Sequence[Finding], explanation: Explanation, sizes: _Sizes, with_places: bool
) -> str:
    by_place: dict[str, list[str]] = {}
    taken_along = explanation.taken_along
    for other in others:
        name = _sized(other.id, sizes)
        if lost := taken_along.get(other.id):
            name += " with " + " and ".join(_sized(id, sizes) for id in lost)
        if other.code is not explanation.first.code:
            name += f" [{other.code}]"
        place = place_of(other)
        is_shown = with_places and place and place != explanation.place
        by_place.setdefault(one_line(f" at {place}") if is_shown else "", []).append(name)
    return "\n".join(", ".join(names) + place for place, names in by_place.items())


def _sized(id: ObjectId, sizes: _Sizes) -> str:
    size = sizes.get(id)
    return one_line(f"{id} ({size})" if size else str(id))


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
    rows = zip(holdings, names, strict=True)
    for cluster, group in groupby(rows, key=lambda row: row[0].cluster):
        lines = [
            f"{name}  {terminal.paint(holding.state, RED if holding.risks else GREEN)}"
            for holding, name in group
        ]
        yield _titled(f"Data on {cluster}", lines, terminal)
