"""What every format says, and in which order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from render.kube.objects import ObjectId, object_id
from render.predict.findings.wording import ALREADY_SO, size_of
from render.predict.report.acceptance import line_for
from render.predict.report.coverage import coverage_line
from render.predict.report.edits import Edit, edits_of
from render.predict.report.explanations import LOSS_CODES, Explainer, Explanation
from render.predict.report.holding import Holding
from render.predict.report.masking.objects import Masker
from render.predict.report.masking.values import SecretValues
from render.predict.report.masking.verdicts import masked
from render.predict.report.sizes import total_size
from render.predict.report.versions import VersionChange, version_changes
from render.predict.sources.fetching.fetcher import ResolvedVersion
from render.predict.verdict import Action, Change, Finding, FindingCode, Severity, Verdict
from render.text import plural

_GONE = (Action.DELETED, Action.RECREATED)


@dataclass(frozen=True)
class Report:
    """Its names and messages are masked when it is made; objects' bodies, when they are diffed."""

    verdict: Verdict
    sides: tuple[str, ...] = ()
    """The labels of the base and the head, or of the one tree that was audited."""
    remarks: tuple[str, ...] = ()
    """About acceptances and settings."""
    holdings: tuple[Holding, ...] | None = None
    """None unless this is an audit."""
    resolved: tuple[ResolvedVersion, ...] = ()
    strict: bool = False
    """Whether a report that is not complete fails."""
    with_diffs: bool = True
    """Whether the text shows how each object changes."""
    secrets: SecretValues = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        secrets = SecretValues(self.verdict)
        safe = {
            "secrets": secrets,
            "verdict": masked(self.verdict, secrets),
            "remarks": tuple(map(secrets.mask_message, self.remarks)),
            "resolved": tuple(
                ResolvedVersion._make((*map(secrets.mask_value, one[:3]), one.is_fresh))
                for one in sorted(self.resolved)
            ),
            "holdings": self.holdings and tuple(one.masked(secrets) for one in self.holdings),
        }
        for name, value in safe.items():
            object.__setattr__(self, name, value)

    @cached_property
    def findings(self) -> list[Finding]:
        """Errors first; losses first within each severity."""
        rank = list(Severity).index
        return sorted(
            self.verdict.findings,
            key=lambda f: (
                rank(f.severity),
                f.code not in LOSS_CODES,
                f.intended in (None, ALREADY_SO),
            ),
        )

    @cached_property
    def explanations(self) -> list[Explanation]:
        return Explainer(self.verdict.changes).by_cause(self.findings)

    @cached_property
    def versions(self) -> list[VersionChange]:
        return version_changes(self.verdict.changes, Masker(self.secrets))

    def lost_sizes(self, explanation: Explanation) -> dict[ObjectId, str | None]:
        """Give the size of each object that takes data with it, where it says one."""
        return {loss.id: self._size(loss) for loss in explanation.losses}

    def total_loss(self, explanation: Explanation) -> str:
        """Sum up the data that goes, unless the first finding tells all of it already."""
        losses = explanation.losses
        if len(losses) < 2:
            return ""
        size = total_size(map(self._size, losses))
        return f"{size or 'the data'} in {plural(len(losses), 'object')}"

    def _size(self, change: Change) -> str | None:
        body = change.before or {}
        size = size_of(body)
        return size and self.secrets.mask_value(size, [object_id(body)])

    @cached_property
    def edits(self) -> list[Edit]:
        return edits_of(self.verdict.changes)

    @property
    def counts(self) -> dict[str, Counter[Action]]:
        by_cluster: dict[str, Counter[Action]] = {}
        for edit in self.edits:
            by_cluster.setdefault(edit.change.cluster, Counter())[edit.change.action] += 1
        return dict(sorted(by_cluster.items()))

    @cached_property
    def acceptance_lines(self) -> list[str]:
        if self.is_audit:
            return []
        errors = (f for f in self.findings if f.severity is Severity.ERROR)
        return list(dict.fromkeys(map(line_for, errors)))

    @property
    def is_audit(self) -> bool:
        return self.holdings is not None

    @property
    def fails(self) -> bool:
        return self.verdict.blocked or (self.strict and not self.verdict.complete)

    @property
    def tone(self) -> Severity:
        """How the verdict is coloured: NOTE is a full pass."""
        if self.fails:
            return Severity.ERROR
        return Severity.NOTE if self.verdict.complete else Severity.WARNING

    @property
    def outcome(self) -> str:
        if not self.fails:
            return "Passes" if self.verdict.complete else "Passes, but not fully checked"
        if not self.is_audit:
            return "Blocked"
        return "At risk" if self._has_faults else "Not checked"

    @property
    def _has_faults(self) -> bool:
        errors = (f for f in self.findings if f.severity is Severity.ERROR)
        return any(finding.code is not FindingCode.NOT_ANALYSED for finding in errors)

    @property
    def coverage(self) -> str:
        line = coverage_line(self.verdict.coverage)
        if self.is_audit and any(one.releases.not_read for one in self.verdict.coverage):
            line += " Reading a release takes helm, and its chart from `--fetch` or `--charts`."
        return self.secrets.mask_name(line)

    @property
    def headline(self) -> str:
        """Say what follows the outcome, and count the causes. It holds no user's text."""
        gist = self._diff_gist() if self.holdings is None else self._audit_gist(self.holdings)
        found = Counter(explanation.first.severity for explanation in self.explanations)
        tally = ", ".join(plural(found[level], level) for level in Severity if found[level])
        return f"{gist} ({tally})" if tally else gist

    def _diff_gist(self) -> str:
        losses = [f for f in self.findings if f.code in LOSS_CODES]
        if blocking := [f for f in losses if f.severity is Severity.ERROR]:
            return f"this change {self._destroys(blocking)} data"
        if self.verdict.blocked:
            return "this change is not safe to merge"
        if self.fails:
            return "part of this change was not analysed, which --strict does not allow"
        if intended := [f for f in losses if f.intended]:
            return f"this change {self._destroys(intended)} data, as intended"
        if any(finding.severity is Severity.WARNING for finding in self.findings):
            return "nothing blocks this change, but read the warnings"
        if not self.verdict.complete:
            return "part of this change was not analysed"
        return "no data is lost" if self.verdict.changes else "nothing changes"

    def _destroys(self, losses: Iterable[Finding]) -> str:
        gone = {(c.cluster, c.id) for c in self.verdict.changes if c.certain and c.action in _GONE}
        lost = ((f.cluster, f.chain[-1] if f.chain else f.id) for f in losses)
        return "may destroy" if gone.isdisjoint(lost) else "destroys"

    def _audit_gist(self, holdings: Sequence[Holding]) -> str:
        total = plural(len(holdings), "object")
        if exposed := sum(bool(holding.risks) for holding in holdings):
            return f"{exposed:,} of {total} with data could be lost"
        if self._has_faults:
            return "this tree has faults to fix"
        if self.verdict.blocked:
            return "too little of this tree could be read"
        if self.fails:
            return "part of this tree was not analysed, which --strict does not allow"
        found = f"{total} with data, none at risk" if holdings else "no object with data was found"
        return found if self.verdict.complete else f"{found} in the part that was read"


def why_it_passes(finding: Finding) -> str:
    if finding.intended == ALREADY_SO:
        return "it was like this before the change"
    intended = finding.intended or ""
    return intended if intended.startswith("accepted") else f"it is {intended}"


def advice_of(explanations: Iterable[Explanation]) -> list[tuple[str, str]]:
    """List each piece of advice once, after the codes that it is for."""
    codes: dict[str, dict[str, None]] = {}
    for finding in (explanation.first for explanation in explanations):
        if finding.advice and not finding.intended:
            codes.setdefault(finding.advice, {})[finding.code] = None
    return [(", ".join(names), advice) for advice, names in codes.items()]


def is_aside(finding: Finding) -> bool:
    """Tell a note that a reviewer may skip from an intended loss, which they must see."""
    return finding.severity is Severity.NOTE and finding.intended in (None, ALREADY_SO)
