"""The report for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from render.predict import acceptance
from render.predict.report.content import Report, why_it_passes
from render.predict.report.groups import Group, grouped
from render.predict.report.holding import Holding
from render.predict.report.object_diff import ObjectDiff, object_diffs
from render.predict.report.spelling import inert_in_log, one_line
from render.predict.verdict import Action, Severity

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _CYAN = "1", "2", "31", "32", "33", "36"
_SEVERITY_STYLES = {Severity.ERROR: _RED, Severity.WARNING: _YELLOW, Severity.NOTE: _CYAN}
_LINE_STYLES = {"+": _GREEN, "-": _RED, "@": _CYAN, " ": _DIM}
_SCREEN_LINES = 40


@dataclass(frozen=True, slots=True)
class Terminal:
    colour: bool = False
    width: int | None = None
    """None leaves lines whole, for a pipe or a log."""

    def paint(self, text: str, *styles: str) -> str:
        text = one_line(text)
        return f"\x1b[{';'.join(styles)}m{text}\x1b[0m" if self.colour else text

    def paragraph(self, label: str, text: str, margin: str = "  ") -> Iterator[str]:
        lead, indent = margin + label, margin + " " * len(label)
        for line in map(one_line, text.split("\n")):
            if self.width is None or len(lead + line) <= self.width:
                yield lead + line
            else:
                yield from textwrap.wrap(
                    line,
                    self.width,
                    initial_indent=lead,
                    subsequent_indent=indent,
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            lead = indent


PIPE = Terminal()


def write(report: Report, terminal: Terminal = PIPE) -> str:
    style = _GREEN if report.tone is Severity.NOTE else _SEVERITY_STYLES[report.tone]
    verdict = terminal.paint(f"{report.outcome}: {report.headline}", _BOLD, style)
    lines = (
        [verdict, *terminal.paragraph("", report.coverage, margin="")]
        if report.coverage
        else [verdict]
    )
    lines.append(terminal.paint(" -> ".join(report.sides), _DIM))
    lines += (terminal.paint(f"resolved: {one}", _DIM) for one in report.resolved)
    if report.holdings:
        lines += _holdings(report.holdings, terminal)
    last_fix = None
    for group in grouped(report.findings, errors_too=report.is_audit):
        lines += ["", *_group(group, group.first.fix == last_fix, terminal)]
        last_fix = None if group.first.intended else group.first.fix
    if to_add := report.acceptance_lines:
        advice = (
            f"If this is intended, add to {acceptance.ACCEPT_FILE} in this change, and say why:"
        )
        lines += ["", terminal.paint(advice, _BOLD), *to_add]
    if report.edits:
        lines += ["", terminal.paint("Changes", _BOLD), *_counts(report)]
        for diff in object_diffs(report):
            lines += ["", *_diff(diff, terminal)]
    if len(lines) > _SCREEN_LINES:  # the first line has scrolled away
        lines += ["", verdict]
    return "".join(f"{inert_in_log(line)}\n" for line in lines)


def _group(group: Group, repeats_fix: bool, terminal: Terminal) -> Iterator[str]:
    finding = group.first
    style = _SEVERITY_STYLES[finding.severity]
    label = terminal.paint(f"{finding.severity}[{finding.code}]", _BOLD, style)
    clusters = one_line(", ".join(group.clusters))
    yield f"{label} {terminal.paint(group.subject, _BOLD)} on {clusters}"
    if group.is_one_object:
        yield from terminal.paragraph("", finding.message)
        if len(finding.chain) > 1:
            yield from terminal.paragraph("via: ", " -> ".join(map(str, finding.chain)))
        if finding.at:
            yield f"  at:  {one_line(str(finding.at))}"
    else:
        yield from terminal.paragraph("", f"Each {finding.message}")
        for place, names in group.places.items():
            yield from terminal.paragraph(
                "- ", ", ".join(names) + (f" at {place}" if place else "")
            )
    if finding.intended:
        yield from terminal.paragraph("does not block: ", why_it_passes(finding))
    elif finding.fix:
        yield from terminal.paragraph("fix: ", "as above" if repeats_fix else finding.fix)


def _counts(report: Report) -> Iterator[str]:
    counts = report.counts
    width = max(len(one_line(cluster)) for cluster in counts)
    for cluster, count in counts.items():
        tally = ", ".join(f"{count[action]:,} {action}" for action in Action if count[action])
        yield f"  {one_line(cluster):{width}}  {tally}"


def _diff(diff: ObjectDiff, terminal: Terminal) -> Iterator[str]:
    title = terminal.paint(f"{diff.edit.verb} {diff.edit.change.id}", _BOLD)
    aside = f" ({diff.aside})" if diff.aside else ""
    yield title + one_line(f" on {', '.join(diff.clusters)}{aside}")
    for line in diff.lines:
        yield terminal.paint(line.rstrip(), _LINE_STYLES[line[0]])
    if diff.others:
        label = f"The same edit in {len(diff.others):,} more: "
        yield from terminal.paragraph("", label + ", ".join(diff.others), margin="")


def _holdings(holdings: Sequence[Holding], terminal: Terminal) -> Iterator[str]:
    id_width = max(len(one_line(str(holding.id))) for holding in holdings)
    size_width = max(len(one_line(holding.size or "")) for holding in holdings)
    cluster = None
    for holding in holdings:
        if holding.cluster != cluster:
            cluster = holding.cluster
            yield from ("", terminal.paint(f"Data on {cluster}", _BOLD))
        name, size = one_line(str(holding.id)), one_line(holding.size or "")
        state = terminal.paint(holding.state, _RED if holding.risks else _GREEN)
        yield f"  {name:{id_width}}  {size:>{size_width}}  {state}"
