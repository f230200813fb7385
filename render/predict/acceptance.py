"""Accepting a finding on purpose: by a line that the change adds to a file, or by a flag."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from render.kube.diagnostics import Code, InputError, Position, Problems, suggest
from render.kube.text import decode, printable
from render.kube.yaml_reader import TEXT, Document, Shape, read_documents
from render.kube.yaml_writer import inline
from render.predict.own_files import Files, files_named, text_fields
from render.predict.verdict import Finding, FindingCode, Severity, Verdict

FILE = ".render-accept.yaml"
SAMPLE_REASON = "SAY WHY"

_EXAMPLES = {
    "cluster": "NAME, as the report gives it",
    "code": "data-loss, or the code that the report gives",
    "id": "Kind/namespace/name",
    "reason": '"why this is intended"',
}
_CODES = tuple(code.value for code in FindingCode)
_ID_FIX = "write Kind/namespace/name, or Kind/name for cluster scope, as the report gives it"


@dataclass(frozen=True, slots=True)
class Acceptance:
    code: str
    id: str
    cluster: str | None
    """None for a flag, whose id may start with `CLUSTER:` instead."""
    reason: str = ""
    at: Position | None = None
    is_old: bool = False
    """The base had it already, so it counts for nothing."""

    def names(self, finding: Finding) -> bool:
        if self.cluster is None:
            return self.id in (str(finding.id), f"{finding.cluster}:{finding.id}")
        return (self.cluster, self.id) == (finding.cluster, str(finding.id))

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
        elif _is_well_formed(code, target, None, None, problems):
            accepted.append(Acceptance(code, target.strip(), None))
    problems.raise_any()
    return accepted


def from_files(base: Files, head: Files) -> list[Acceptance]:
    """The head's entries, with those that the base already had marked as old."""
    problems = Problems()
    entries = [
        entry for path, data in files_named(head, FILE) for entry in _read(data, path, problems)
    ]
    problems.raise_any()
    if not entries:
        return []

    # A broken base must not stop the change that mends it, nor make its entries look new.
    had: Counter[Acceptance] = Counter()
    for path, data in files_named(base, FILE):
        faults = Problems()
        found = _read(data, path, faults)
        if faults.found:
            text = _words(data, path)
            found += [e for e in entries if e.id in text and e.reason in text]
        had.update(replace(entry, at=None) for entry in found)

    aged = []
    for entry in entries:
        content = replace(entry, at=None)
        aged.append(replace(entry, is_old=had[content] > 0))
        had[content] -= 1
    return aged


def _words(data: bytes, path: str) -> str:
    try:
        return " ".join(decode(data, path).split())
    except InputError:
        return " ".join(data.decode("latin-1").split())


def _read(data: bytes, path: str, problems: Problems) -> list[Acceptance]:
    entries: list[Acceptance | None] = []
    with problems:
        for document in read_documents(data, path):
            items = document.value(Shape(rest=Shape(rest=TEXT)))
            if isinstance(items, list):
                entries += (_entry(document, n, item, problems) for n, item in enumerate(items))
            else:
                fix = "start each entry with '- ', as in the line that the report prints"
                problems.add(document.at(), Code.BAD_ACCEPTANCE, "the file is not a list", fix)
    return [entry for entry in entries if entry]


def _entry(document: Document, index: int, item: object, problems: Problems) -> Acceptance | None:
    at = document.at([index])
    if not isinstance(item, dict):
        cause = "an entry needs a cluster, a code, an id and a reason"
        problems.add(at, Code.BAD_ACCEPTANCE, cause, "copy the line that the report prints")
        return None
    fields = text_fields(document, [index], item, _EXAMPLES, Code.BAD_ACCEPTANCE, problems)
    if fields is None:
        return None
    code_at, id_at = document.at([index, "code"]), document.at([index, "id"])
    if not _is_well_formed(fields["code"], fields["id"], code_at, id_at, problems):
        return None
    # Names are compared as they stand; only the reason may be wrapped anew.
    return Acceptance(fields["code"], item["id"], item["cluster"], fields["reason"], at)


def _is_well_formed(
    code: str, target: str, code_at: Position | None, id_at: Position | None, problems: Problems
) -> bool:
    if code not in _CODES:
        cause = f"'{code}' is not a finding's code"
        problems.add(code_at, Code.BAD_ACCEPTANCE, cause, suggest(code, _CODES))
    if "/" not in target:
        problems.add(id_at, Code.BAD_ACCEPTANCE, f"'{target}' is not an object's id", _ID_FIX)
    return code in _CODES and "/" in target


def accept(verdict: Verdict, acceptances: Sequence[Acceptance]) -> tuple[Verdict, list[str]]:
    """The verdict with accepted findings as notes, and remarks on acceptances that do nothing."""
    if not acceptances:
        return verdict, []
    fresh = [acceptance for acceptance in acceptances if not acceptance.is_old]
    findings = tuple(_settle(finding, fresh) for finding in verdict.findings)
    remarks = (_remark(acceptance, findings) for acceptance in acceptances)
    return replace(verdict, findings=findings), list(dict.fromkeys(filter(None, remarks)))


def _settle(finding: Finding, acceptances: Sequence[Acceptance]) -> Finding:
    if finding.severity is not Severity.NOTE:
        for acceptance in acceptances:
            if acceptance.code == finding.code and acceptance.names(finding):
                why = f"accepted: {acceptance.reason}" if acceptance.reason else "accepted"
                return replace(finding, severity=Severity.NOTE, intended=why)
    return finding


def _remark(acceptance: Acceptance, findings: Sequence[Finding]) -> str | None:
    matched = [f for f in findings if f.code == acceptance.code and acceptance.names(f)]
    blocking = [f for f in findings if f.severity is Severity.ERROR]
    if acceptance.is_old:
        if any(finding in blocking for finding in matched):
            return (
                f"{acceptance} was there before this change, so it counts for nothing. "
                "Add a new line, with today's reason."
            )
        return None
    if not matched:
        return f"{acceptance} matches no finding.{_nearest(acceptance, blocking)}"
    if acceptance.reason == SAMPLE_REASON:
        return f"{acceptance} still has the sample reason. Tell your reviewers why."
    return None


def _nearest(acceptance: Acceptance, blocking: Sequence[Finding]) -> str:
    from difflib import get_close_matches

    described = [f"{f.code} for {f.id} on {f.cluster}" for f in blocking]
    given = f"{acceptance.code} for {acceptance.id} on {acceptance.cluster or ''}"
    near = get_close_matches(given, described, n=1, cutoff=0.7)
    return f" Did you mean {near[0]}?" if near else ""
