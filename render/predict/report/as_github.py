"""The report as GitHub Actions' workflow commands, which annotate a pull request's files."""

from collections.abc import Mapping

from render.predict import acceptance
from render.predict.report.content import Report, why_it_passes
from render.predict.report.spelling import inert_in_log, one_line
from render.predict.verdict import Finding, Severity
from render.text import printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def write(report: Report) -> str:
    lines = [f"{report.outcome}: {report.headline}"]
    if report.coverage:
        lines.append(inert_in_log(one_line(report.coverage)))
    lines += (_annotation(finding, not report.is_audit) for finding in report.findings)
    lines += (workflow_command("warning", {"title": "render"}, remark) for remark in report.remarks)
    return "".join(f"{line}\n" for line in lines)


def _annotation(finding: Finding, can_be_accepted: bool) -> str:
    properties: dict[str, object] = {}
    if finding.at:
        properties["file"] = finding.at.file
        if finding.at.line:
            properties["line"] = finding.at.line
    properties["title"] = f"{finding.code} on {finding.cluster}"

    body = [f"{finding.id} {finding.message}"]
    if len(finding.chain) > 1:
        body.append("Via: " + " -> ".join(map(str, finding.chain)))
    if finding.intended:
        body.append(f"Does not block: {why_it_passes(finding)}")
    elif finding.fix:
        body.append(f"Fix: {finding.fix}")
    if can_be_accepted and finding.severity is Severity.ERROR:
        body += [
            f"If this is intended, add to {acceptance.ACCEPT_FILE}:",
            acceptance.line_for(finding),
        ]
    return workflow_command(_COMMANDS[finding.severity], properties, "\n".join(body))


def workflow_command(name: str, properties: Mapping[str, object], message: str) -> str:
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{name} {listed}::{_data(message)}"


def _data(text: str) -> str:
    """The runner prints a message once it has decoded it, so each of its lines is made inert."""
    return "%0A".join(map(inert_in_log, printable(text).replace("%", "%25").split("\n")))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
