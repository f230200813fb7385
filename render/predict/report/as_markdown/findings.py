"""A comment's findings: as many as fit are explained, the gravest first, and the rest named."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from render.diagnostics import Position
from render.kube.objects import ObjectId
from render.predict.report import acceptance
from render.predict.report.as_markdown.blocks import SIGNS, as_many_as_fit, fold, left_out, size
from render.predict.report.as_markdown.mermaid import diagram
from render.predict.report.cascade import cascade_of
from render.predict.report.content import Report, advice_of, is_aside, why_it_passes
from render.predict.report.explanations import Explanation, place_of
from render.predict.report.spelling import code, fenced, prose
from render.predict.verdict import Severity
from render.text import plural

_MOST_REMARKS = 10
_OPEN_EXPLANATIONS = 4
"""Of a blocked change with more, only the errors stand in the open."""
_OPEN_LINES = 5
"""A longer list is folded."""
_MOST_PLACES = 100
"""A longer list has no room for places."""
_ACCEPTANCE_BYTES = 300
"""Of the words around the lines to paste."""


def finding_blocks(report: Report, room: int, *, with_diagrams: bool) -> list[str]:
    everything = len(report.explanations)

    def explaining(count: int) -> tuple[list[str], list[str]]:
        return _in_the_open(report, count, with_diagrams), _asides(report, count)

    def needed(count: int) -> int:
        return sum(map(size, explaining(count)))

    count = everything
    if needed(everything) > room:
        count = max(bisect_right(range(everything), room, key=needed) - 1, 0)
    in_the_open, asides = explaining(count)
    lines_to_paste = _acceptances(report, room - size(in_the_open) - size(asides))
    return [*in_the_open, *lines_to_paste, *asides]


def _in_the_open(report: Report, count: int, with_diagrams: bool) -> list[str]:
    explained = [one for one in report.explanations[:count] if not is_aside(one.first)]
    errors = [one for one in explained if one.first.severity is Severity.ERROR]
    if errors and len(explained) > _OPEN_EXPLANATIONS and (rest := explained[len(errors) :]):
        summary = f"{len(rest):,} more, which do not block"
        folded = fold(summary, *_explained(rest, report, with_diagrams=False))
        blocks = [*_explained(errors, report, with_diagrams), folded]
    else:
        blocks = list(_explained(explained, report, with_diagrams))
    if named := report.explanations[count:]:
        blocks += _named(named)
        findings = plural(sum(len(one.findings) for one in named), "finding")
        blocks.append(left_out(f"The explanations of {findings} are", report))
    return blocks


def _asides(report: Report, count: int) -> list[str]:
    blocks = [f"**Note:** {prose(remark)}" for remark in report.remarks[:_MOST_REMARKS]]
    if rest := len(report.remarks[_MOST_REMARKS:]):
        blocks.append(left_out(plural(rest, "such note"), report))
    explained = report.explanations[:count]
    if notes := [one for one in explained if is_aside(one.first)]:
        has_others = any(one.first.intended and not is_aside(one.first) for one in explained)
        summary = plural(len(notes), "other note" if has_others else "note")
        blocks.append(fold(summary, *_explained(notes, report, with_diagrams=False)))
    return blocks


def _acceptances(report: Report, room: int) -> list[str]:
    lines = as_many_as_fit(report.acceptance_lines, room - _ACCEPTANCE_BYTES)
    if not lines:
        return []
    blocks = [f"Add to {code(acceptance.ACCEPT_FILE)} in this change, and say why:"]
    blocks.append(fenced(lines, "yaml"))
    if rest := len(report.acceptance_lines) - len(lines):
        blocks.append(left_out(plural(rest, "line"), report))
    return [fold("If this is intended", *blocks, is_open=len(lines) <= _OPEN_LINES)]


def _explained(
    explanations: Sequence[Explanation], report: Report, with_diagrams: bool
) -> Iterator[str]:
    last_fix = None
    for explanation in explanations:
        finding = explanation.first
        cascade = cascade_of(explanation) if with_diagrams else None
        subject = code(str(finding.id)) if explanation.others else "It"
        parts = [f"{subject} {prose(finding.message)}"]
        if total := report.total_loss(explanation):
            parts.append(f"**Lost:** {total}")
        if finding.intended:
            parts.append(f"**Does not block:** {prose(why_it_passes(finding))}")
        elif finding.fix:
            fix = "as above" if explanation.fix == last_fix else prose(explanation.fix)
            parts.append(f"**Fix:** {fix}")
        last_fix = None if finding.intended else explanation.fix
        if whereabouts := " · ".join(_whereabouts(explanation, is_drawn=bool(cascade))):
            parts.append(f"<sub>{whereabouts}</sub>")
        if explanation.others:
            parts.append(_others(explanation, report))
        yield f"{_title(explanation)}\n{_quoted(parts)}"
        if cascade:
            yield fenced(diagram(cascade, report.lost_sizes(explanation)), "mermaid")
    for codes, advice in advice_of(explanations):
        yield f"**On {codes}:** {prose(advice)}"


def _title(explanation: Explanation) -> str:
    finding = explanation.first
    more = f" and {len(explanation.others):,} more" if explanation.others else ""
    clusters = ", ".join(map(code, explanation.clusters))
    return (
        f"{SIGNS[finding.severity]} **{finding.code}** {code(str(finding.id))}{more} on {clusters}"
    )


def _quoted(parts: Sequence[str]) -> str:
    return "\n".join(f"> {line}".rstrip() for line in "\n\n".join(parts).split("\n"))


def _whereabouts(explanation: Explanation, *, is_drawn: bool) -> Iterator[str]:
    chain = explanation.first.chain
    if len(chain) > 1 and not is_drawn:
        yield " → ".join(code(str(link)) for link in chain)
    if explanation.place:
        yield _place(explanation.place)


def _place(at: Position) -> str:
    return code(at.file + (f":{at.line}" if at.line else ""))


def _others(explanation: Explanation, report: Report) -> str:
    others, sizes = explanation.others, report.lost_sizes(explanation)
    taken_along = explanation.taken_along

    def sized(id: ObjectId) -> str:
        size = sizes.get(id)
        return f"{code(str(id))} ({prose(size)})" if size else code(str(id))

    items = []
    for other in others:
        item = f"- {sized(other.id)}"
        if lost := taken_along.get(other.id):
            item += " with " + " and ".join(map(sized, lost))
        if other.code is not explanation.first.code:
            item += f" **{other.code}**"
        place = place_of(other)
        if place and place != explanation.place and len(others) <= _MOST_PLACES:
            item += f" at {_place(place)}"
        items.append(item)
    if len(items) <= _OPEN_LINES:
        return "\n".join(["**Also:**", *items])
    return fold(f"The other {len(items):,} objects", "\n".join(items))


def _named(explanations: Sequence[Explanation]) -> list[str]:
    names: dict[str, list[str]] = {}
    for finding in (finding for one in explanations for finding in one.findings):
        title = f"{SIGNS[finding.severity]} **{finding.code}** on {code(finding.cluster)}:"
        names.setdefault(title, []).append(code(str(finding.id)))
    return ["\n- ".join([title, *ids]) for title, ids in names.items()]
