"""The report as GitHub Actions' workflow commands, which annotate a pull request's files."""

from collections.abc import Iterator, Mapping

from render.predict.report import acceptance
from render.predict.report.content import Report, why_it_passes
from render.predict.report.explanations import Explainer, Explanation
from render.predict.report.spelling import inert_in_log, one_line
from render.predict.verdict import Severity
from render.text import printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def write(report: Report) -> str:
    lines = [f"{report.outcome}: {report.headline}"]
    if report.coverage:
        lines.append(inert_in_log(one_line(report.coverage)))
    explanations = Explainer(report.verdict.changes).by_cause(report.findings, per_place=True)
    lines += (_annotation(explanation, report) for explanation in explanations)
    lines += (workflow_command("warning", {"title": "render"}, remark) for remark in report.remarks)
    return "".join(f"{line}\n" for line in lines)


def _annotation(explanation: Explanation, report: Report) -> str:
    properties: dict[str, object] = {}
    if explanation.place:
        properties["file"] = explanation.place.file
        if explanation.place.line:
            properties["line"] = explanation.place.line
    properties["title"] = f"{explanation.first.code} on {', '.join(explanation.clusters)}"
    message = "\n".join(_message(explanation, report))
    return workflow_command(_COMMANDS[explanation.first.severity], properties, message)


def _message(explanation: Explanation, report: Report) -> Iterator[str]:
    """Tell all that a reader needs, advice too, since an annotation is read by itself."""
    finding = explanation.first
    yield f"{finding.id} {finding.message}"
    if len(finding.chain) > 1:
        yield "Via: " + " -> ".join(map(str, finding.chain))
    if explanation.others:
        yield "Also: " + ", ".join(str(other.id) for other in explanation.others)
    if total := report.total_loss(explanation):
        yield f"Lost: {total}"
    if finding.intended:
        yield f"Does not block: {why_it_passes(finding)}"
    elif finding.fix:
        yield f"Fix: {explanation.fix} {finding.advice}".rstrip()
    if finding.severity is Severity.ERROR and not report.is_audit:
        yield f"If this is intended, add to {acceptance.ACCEPT_FILE}:"
        yield from dict.fromkeys(map(acceptance.line_for, explanation.findings))


def workflow_command(name: str, properties: Mapping[str, object], message: str) -> str:
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{name} {listed}::{_data(message)}"


def _data(text: str) -> str:
    """The runner prints a message once it has decoded it, so each of its lines is made inert."""
    return "%0A".join(map(inert_in_log, printable(text).replace("%", "%25").split("\n")))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
