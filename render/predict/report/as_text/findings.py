"""The findings for a terminal: one block of lines for each cause."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from render.kube.objects import ObjectId
from render.predict.report.as_text.terminal import BOLD, CYAN, RED, YELLOW, Terminal
from render.predict.report.cascade import Node, cascade_of
from render.predict.report.content import Report, advice_of, why_it_passes
from render.predict.report.explanations import Explanation, place_of
from render.predict.report.spelling import one_line, some
from render.predict.verdict import Finding, Severity
from render.text import plural

SEVERITY_STYLES = {Severity.ERROR: RED, Severity.WARNING: YELLOW, Severity.NOTE: CYAN}
_MOST_LISTED = 4
"""More objects than this run on in one paragraph."""

_Sizes = Mapping[ObjectId, str | None]


def explained(
    explanations: Sequence[Explanation], report: Report, terminal: Terminal
) -> Iterator[list[str]]:
    last_fix = None
    for explanation in explanations:
        finding = explanation.first
        lines = [_title(explanation, terminal), *_account(explanation, report, terminal)]
        if finding.intended:
            lines += terminal.paragraph("  does not block: ", why_it_passes(finding))
        elif finding.fix:
            fix = "as above" if explanation.fix == last_fix else explanation.fix
            lines += terminal.paragraph("  fix: ", fix)
        last_fix = None if finding.intended else explanation.fix
        yield lines


def advice(explanations: Sequence[Explanation], terminal: Terminal) -> list[str]:
    lines: list[str] = []
    for codes, text in advice_of(explanations):
        lines += terminal.paragraph("", f"On {codes}: {text}", indent="  ")
    return lines


def announced(explanations: Sequence[Explanation], terminal: Terminal) -> list[str]:
    """Count the explanations that stand further down, with their codes."""
    counts = Counter(explanation.first.severity for explanation in explanations)
    if not counts:
        return []
    tally = ", ".join(plural(count, f"more {severity}") for severity, count in counts.items())
    codes = ", ".join(dict.fromkeys(explanation.first.code for explanation in explanations))
    return list(terminal.paragraph("", f"Under 'More findings': {tally} ({codes}).", indent="  "))


def _title(explanation: Explanation, terminal: Terminal) -> str:
    finding = explanation.first
    style = SEVERITY_STYLES[finding.severity]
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
    elif len(finding.chain) > 2:
        yield from terminal.paragraph("  via: ", " -> ".join(map(str, finding.chain)))
    with_places = not cascade and (report.is_audit or len(others) <= _MOST_LISTED)
    places = explanation.places[:1] if with_places else explanation.places
    if places:
        yield from terminal.paragraph("  at:  ", one_line(some(list(map(str, places)))))
    if others:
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
