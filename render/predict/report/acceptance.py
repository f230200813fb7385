"""Accepting a finding on purpose: by a line that the change adds to a file, or by a flag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice

from render.diagnostics import Code, Position, Problems, suggest
from render.files.snapshot import Snapshot
from render.predict.report.masking.values import HIDDEN, SecretValues
from render.predict.verdict import Finding, FindingCode, Severity, Verdict
from render.schema.shapes import checked_value
from render.text import decode, printable
from render.yaml.reader import read_documents
from render.yaml.writer import inline

ACCEPT_FILE = ".render-accept.yaml"
SAMPLE_REASON = "SAY WHY"

_CODES = tuple(code.value for code in FindingCode)
_GUESSES = 3
"""Each guess at what was meant reads every finding."""

_Target = tuple[str, str | None, str]


@dataclass(frozen=True, slots=True)
class Acceptance:
    code: str
    id: str
    cluster: str | None
    """None for a flag, whose id may start with `CLUSTER:` instead."""
    reason: str = ""
    at: Position | None = None
    is_old: bool = False
    """The base had it already, so it is ignored."""

    @property
    def target(self) -> _Target:
        return self.code, self.cluster, self.id

    def __str__(self) -> str:
        if self.at is None:
            return f"--accept {self.code}:{self.id}"
        return f"{self.at}: the acceptance of {self.code} for {self.id} on {self.cluster}"


def line_for(finding: Finding) -> str:
    """What to append to the file to accept a finding."""
    fields = {"cluster": finding.cluster, "code": finding.code.value, "id": str(finding.id)}
    pairs = ", ".join(f"{key}: {_in_braces(value)}" for key, value in fields.items())
    return f'- {{{pairs}, reason: "{SAMPLE_REASON}"}}'


def _in_braces(text: str) -> str:
    written = printable(inline(text))  # its escapes are YAML's too
    ends_a_bare_value = "," in written or ":" in written
    return f'"{written}"' if ends_a_bare_value and written[0] not in "\"'" else written


def from_flags(flags: Iterable[str]) -> list[Acceptance]:
    problems, accepted = Problems(), []
    for flag in flags:
        code, colon, target = flag.strip().partition(":")
        if not colon or "/" in code:
            fix = "write it like --accept data-loss:PersistentVolumeClaim/data/pg"
            problems.add(None, Code.BAD_ACCEPTANCE, f"--accept '{flag}' is not CODE:ID", fix)
        elif code not in _CODES:
            cause = f"'{code}' is not a finding's code"
            problems.add(None, Code.BAD_ACCEPTANCE, cause, suggest(code, _CODES))
        elif "/" not in target:
            fix = "write Kind/namespace/name, or Kind/name for cluster scope"
            problems.add(None, Code.BAD_ACCEPTANCE, f"'{target}' is not an object's id", fix)
        accepted.append(Acceptance(code, target.strip(), None))
    problems.raise_any()
    return accepted


def from_files(base: Snapshot, head: Snapshot) -> list[Acceptance]:
    """Read the head's entries, and mark those that the base already had as old."""
    problems = Problems()
    entries = [
        entry for path in head.files_named(ACCEPT_FILE) for entry in _read(head, path, problems)
    ]
    problems.raise_any()
    if not entries:
        return []

    # A broken base must not stop the change that fixes it, nor make its entries look new.
    had: Counter[Acceptance] = Counter()
    for path in base.files_named(ACCEPT_FILE):
        faults = Problems()
        found = _read(base, path, faults)
        if faults.found:
            text = " ".join(decode(base.read(path), path, errors="replace").split())
            words = _ascii(text)
            found += [e for e in entries if _ascii(e.id) in words and _ascii(e.reason) in words]
        had.update(replace(entry, at=None) for entry in found)

    aged = []
    for entry in entries:
        content = replace(entry, at=None)
        aged.append(replace(entry, is_old=had[content] > 0))
        had[content] -= 1
    return aged


def _ascii(text: str) -> bytes:
    """What is left of a text in a file with an unknown encoding."""
    return text.encode("ascii", "ignore")


def _read(side: Snapshot, path: str, problems: Problems) -> list[Acceptance]:
    entries = []
    with problems:
        for document in read_documents(side.read(path), path):
            items = checked_value(document, "accept", lambda _: Code.BAD_ACCEPTANCE, problems)
            for number, item in (pair for pair in enumerate(items or ()) if pair[1]):
                # Names are compared as they stand; only the reason may be wrapped anew.
                id, cluster = (document.text_at(number, key) or "" for key in ("id", "cluster"))
                at = document.locate(number)
                entries.append(Acceptance(item["code"], id, cluster, item["reason"], at))
    return entries


def accept(verdict: Verdict, acceptances: Sequence[Acceptance]) -> tuple[Verdict, list[str]]:
    """Turn accepted findings into notes, and remark on acceptances that do nothing."""
    if not acceptances:
        return verdict, []
    if any(HIDDEN in each.id for each in acceptances):
        acceptances = _unmasked(acceptances, verdict)
    fresh = {each.target: each for each in reversed(acceptances) if not each.is_old}
    findings = tuple(_settle(finding, fresh) for finding in verdict.findings)
    named: defaultdict[_Target, list[Finding]] = defaultdict(list)
    for finding in findings:
        for target in _targets(finding):
            named[target].append(finding)
    unmatched = (each for each in acceptances if not each.is_old and each.target not in named)
    guesses = {each: _nearest(each, findings) for each in islice(unmatched, _GUESSES)}
    remarks = (_remark(each, named[each.target], guesses.get(each, "")) for each in acceptances)
    return replace(verdict, findings=findings), list(dict.fromkeys(filter(None, remarks)))


def _unmasked(acceptances: Sequence[Acceptance], verdict: Verdict) -> list[Acceptance]:
    """Give each acceptance the real id, since one with a Secret's value is copied as printed."""
    secrets = SecretValues(verdict)
    real_ids = {}
    for finding in verdict.findings:
        printed = replace(finding, id=secrets.mask_id(finding.id))
        for as_printed, (_, _, real_id) in zip(_targets(printed), _targets(finding), strict=True):
            real_ids[as_printed] = real_id
    return [replace(each, id=real_ids.get(each.target, each.id)) for each in acceptances]


def _targets(finding: Finding) -> list[_Target]:
    """The ways to name a finding: a flag's two, and a file's."""
    code, cluster, id = finding.code.value, finding.cluster, str(finding.id)
    return [(code, None, id), (code, None, f"{cluster}:{id}"), (code, cluster, id)]


def _settle(finding: Finding, fresh: Mapping[_Target, Acceptance]) -> Finding:
    acceptance = next(filter(None, map(fresh.get, _targets(finding))), None)
    if not acceptance or finding.severity is Severity.NOTE:
        return finding
    why = f"accepted: {acceptance.reason}" if acceptance.reason else "accepted"
    return replace(finding, severity=Severity.NOTE, intended=why)


def _remark(acceptance: Acceptance, matched: Sequence[Finding], guess: str) -> str | None:
    if acceptance.is_old:
        if any(finding.severity is Severity.ERROR for finding in matched):
            return (
                f"{acceptance} was there before this change, so it is ignored. "
                "Add a new line, with today's reason."
            )
        return None
    if not matched:
        return f"{acceptance} matches no finding.{guess}"
    if acceptance.reason == SAMPLE_REASON:
        return f"{acceptance} still has the sample reason. Tell your reviewers why."
    return None


def _nearest(acceptance: Acceptance, findings: Sequence[Finding]) -> str:
    blocking = (f for f in findings if f.severity is Severity.ERROR)
    described = [f"{f.code} for {f.id} on {f.cluster}" for f in blocking]
    given = f"{acceptance.code} for {acceptance.id} on {acceptance.cluster or ''}"
    near = get_close_matches(given, described, n=1, cutoff=0.7)
    return f" Did you mean {near[0]}?" if near else ""
