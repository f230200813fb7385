"""Mask a verdict's names and messages."""

from dataclasses import replace

from render.diagnostics import Position
from render.predict.report.masking.values import SecretValues
from render.predict.verdict import Change, Finding, Verdict


def masked(verdict: Verdict, secrets: SecretValues) -> Verdict:
    """Mask all but the objects' bodies, which a `Masker` needs whole to compare them."""
    return replace(
        verdict,
        changes=tuple(_change(change, secrets) for change in verdict.changes),
        findings=tuple(_finding(finding, secrets) for finding in verdict.findings),
    )


def _change(change: Change, secrets: SecretValues) -> Change:
    return replace(
        change,
        id=secrets.mask_id(change.id),
        via=change.via and secrets.mask_id(change.via),
        release=change.release and secrets.mask_id(change.release),
        chart=secrets.mask_name(change.chart),
        at=_place(change.at, secrets),
        chain=tuple(map(secrets.mask_id, change.chain)),
    )


def _finding(finding: Finding, secrets: SecretValues) -> Finding:
    about = (finding.id, *finding.chain)
    return replace(
        finding,
        id=secrets.mask_id(finding.id),
        message=secrets.mask_message(finding.message, about),
        fix=secrets.mask_message(finding.fix, about),
        advice=secrets.mask_message(finding.advice, about),
        chain=tuple(map(secrets.mask_id, finding.chain)),
        at=_place(finding.at, secrets),
    )


def _place(at: Position | None, secrets: SecretValues) -> Position | None:
    return at and at._replace(file=secrets.mask_name(at.file))
