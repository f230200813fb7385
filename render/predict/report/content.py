"""What every format says, and in which order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from render.kube.objects import ObjectId
from render.kube.text import plural
from render.predict.acceptance import line_for
from render.predict.findings.wording import ALREADY_SO
from render.predict.report.edits import Edit, edits_of
from render.predict.verdict import Action, Finding, FindingCode, Severity, Verdict

_LOSSES = (FindingCode.DATA_LOSS, FindingCode.RELEASE_UNINSTALLED)
_GONE = (Action.DELETED, Action.RECREATED)


@dataclass(frozen=True, slots=True)
class Holding:
    """A piece of data that an audit found."""

    cluster: str
    id: ObjectId
    size: str | None
    owner: ObjectId
    """The Kustomization that applies it."""
    risks: tuple[FindingCode, ...]
    disposable: str | None = None
    """Why it may go: retired, reconstructible or ephemeral."""

    @property
    def state(self) -> str:
        return ", ".join(self.risks) or self.disposable or "protected"


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    sides: tuple[str, ...] = ()
    """The labels of the base and the head, or of the one tree that was audited."""
    remarks: tuple[str, ...] = ()
    """About acceptances and settings."""
    holdings: tuple[Holding, ...] | None = None
    """None unless this is an audit."""

    @cached_property
    def findings(self) -> list[Finding]:
        """Errors first; losses first within each severity."""
        rank = list(Severity).index
        return sorted(
            self.verdict.findings,
            key=lambda f: (
                rank(f.severity),
                f.code not in _LOSSES,
                f.intended in (None, ALREADY_SO),
            ),
        )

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
        if self.holdings is not None:
            return []
        errors = (f for f in self.findings if f.severity is Severity.ERROR)
        return list(dict.fromkeys(map(line_for, errors)))

    @property
    def outcome(self) -> str:
        if self.holdings is not None:
            return "At risk" if self.verdict.blocked else "Passes"
        return "Blocked" if self.verdict.blocked else "Passes"

    @property
    def headline(self) -> str:
        """What follows the outcome. It holds no user's text."""
        gist = self._diff_gist() if self.holdings is None else self._audit_gist(self.holdings)
        found = Counter(finding.severity for finding in self.findings)
        tally = ", ".join(plural(found[level], level) for level in Severity if found[level])
        return f"{gist} ({tally})" if tally else gist

    def _diff_gist(self) -> str:
        losses = [f for f in self.findings if f.code in _LOSSES]
        if blocking := [f for f in losses if f.severity is Severity.ERROR]:
            return f"this change {self._destroys(blocking)} data"
        if self.verdict.blocked:
            return "this change is not safe to merge"
        if intended := [f for f in losses if f.intended]:
            return f"this change {self._destroys(intended)} data, as intended"
        if any(finding.severity is Severity.WARNING for finding in self.findings):
            return "nothing blocks this change, but read the warnings"
        unseen = any(f.code is FindingCode.NOT_ANALYSED for f in self.findings)
        if not self.verdict.changes:
            return "nothing changes in what could be analysed" if unseen else "nothing changes"
        return "no data is lost in what could be analysed" if unseen else "no data is lost"

    def _destroys(self, losses: Iterable[Finding]) -> str:
        gone = {(c.cluster, c.id) for c in self.verdict.changes if c.certain and c.action in _GONE}
        return "destroys" if any((f.cluster, f.id) in gone for f in losses) else "may destroy"

    def _audit_gist(self, holdings: Sequence[Holding]) -> str:
        total = plural(len(holdings), "object")
        if exposed := sum(bool(holding.risks) for holding in holdings):
            return f"{exposed:,} of {total} with data could be lost"
        if self.verdict.blocked:
            return "this tree has faults to mend"
        return f"{total} with data, none at risk" if holdings else "no object with data was found"


def why_it_passes(finding: Finding) -> str:
    if finding.intended == ALREADY_SO:
        return "it was so before this change"
    intended = finding.intended or ""
    return intended if intended.startswith("accepted") else f"it is {intended}"
