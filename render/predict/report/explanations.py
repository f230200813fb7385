"""Group findings by their cause, so that a report explains each cause once.

Findings share a cause if they follow from one removal, or if they say the same of several objects.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from render.diagnostics import Position
from render.graph import reachable
from render.kube.kinds import CRD, NAMESPACE
from render.kube.objects import ObjectId
from render.predict.verdict import Action, Change, Finding, FindingCode

LOSS_CODES = (FindingCode.DATA_LOSS, FindingCode.RELEASE_UNINSTALLED)

_CONTAINERS = (NAMESPACE, CRD)
_REMOVALS = (Action.DELETED, Action.RECREATED, Action.ORPHANED)
_CONSEQUENCES = (
    *LOSS_CODES,
    FindingCode.CLAIM_REPLACED,
    FindingCode.DATA_ABANDONED,
    FindingCode.BACKUP_REDUCED,
    FindingCode.SECRET_REGENERATED,
    FindingCode.ADDRESS_LOST,
    FindingCode.STILL_IN_USE,
    FindingCode.ORPHANED,
)
"""What undoing a removal mends, the gravest first. Other faults need a fix of their own."""
_RANKS = {code: rank for rank, code in enumerate(_CONSEQUENCES)}
_OBJECT = r"\b[A-Z]\w+/[^\s,]*[^\s,.](?: \([^()]*\))?"
_PARTICULARS = re.compile(
    rf"{_OBJECT}(?:(?:,| and) {_OBJECT})*(?: and \d+ more)?|\b\d[\d.]*[kKMGTPE]i?\b"
)
"""A list of objects, each perhaps with its size; or a size."""
_WORD = re.compile(r"\w(?:[\w./:-]*\w)?")


@dataclass(frozen=True, slots=True)
class Explanation:
    findings: tuple[Finding, ...]
    """The first one is told in full, and stands for the rest."""
    fix: str
    places: tuple[Position, ...]
    """Where to look for the edits behind them."""
    removed: ObjectId | None
    """The outermost object on the way to the first one that its applier no longer has."""
    losses: tuple[Change, ...]
    """The deletions among and below the findings' objects that take data with them."""

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def place(self) -> Position | None:
        return next(iter(self.places), None)

    @property
    def clusters(self) -> list[str]:
        return list(dict.fromkeys(finding.cluster for finding in self.findings))

    @property
    def others(self) -> list[Finding]:
        """List one finding for each object besides the first."""
        by_id: dict[ObjectId, Finding] = {}
        for finding in self.findings:
            by_id.setdefault(finding.id, finding)
        return list(by_id.values())[1:]

    @property
    def taken_along(self) -> dict[ObjectId, list[ObjectId]]:
        """List the lost objects that have no finding of their own, by the nearest that has one."""
        told = {finding.id for finding in self.findings}
        taken: dict[ObjectId, dict[ObjectId, None]] = {}
        for loss in self.losses:
            above = [link for link in loss.chain if link in told]
            if above and loss.id not in told:
                taken.setdefault(above[-1], {})[loss.id] = None
        return {id: list(lost) for id, lost in taken.items()}


def place_of(finding: Finding) -> Position | None:
    """Prefer the spec, since no one edits a rendered file."""
    return finding.spec or finding.at


class Explainer:
    def __init__(self, changes: Iterable[Change]) -> None:
        self._removed = {
            (change.cluster, change.id): change for change in changes if change.action in _REMOVALS
        }
        self._losses_below: defaultdict[tuple[str, ObjectId], list[Change]] = defaultdict(list)
        for change in self._removed.values():
            if change.holds_data and change.id.group_kind not in _CONTAINERS:
                for link in {*change.chain, change.id}:
                    self._losses_below[change.cluster, link].append(change)

    def by_cause(
        self, findings: Sequence[Finding], *, per_place: bool = False
    ) -> list[Explanation]:
        """Give one explanation for each cause, in the order of the findings.

        `per_place` keeps equal causes in different places apart, for reports that point at a line.
        """
        names = _names_in(findings)
        alike: dict[Hashable, list[list[Finding]]] = {}
        for group in self._by_removal(findings):
            place = self._place(group[0]) if per_place else None
            alike.setdefault((_wording(group[0], names), place), []).append(group)
        return list(map(self._explanation, alike.values()))

    def _explanation(self, groups: Sequence[Sequence[Finding]]) -> Explanation:
        findings = tuple(finding for group in groups for finding in group)
        first = findings[0]
        fix = first.fix
        if any(group[0].fix != fix for group in groups):
            fix += " Do the same for the others."
        removal = self._outermost_removal(first)
        removed = removal.id if removal and not removal.after else None
        places = dict.fromkeys(filter(None, (self._place(group[0]) for group in groups)))
        return Explanation(findings, fix, tuple(places), removed, self._losses(findings))

    def _by_removal(self, findings: Sequence[Finding]) -> Iterator[list[Finding]]:
        """Join the findings that are linked, directly or through others, by a removal."""
        removals = [
            [(finding.severity, finding.intended, key) for key in self._removals_behind(finding)]
            for finding in findings
        ]
        unvisited = defaultdict(list)
        for number, keys in enumerate(removals):
            for key in keys:
                unvisited[key].append(number)

        def linked(number: int) -> list[int]:
            return [other for key in removals[number] for other in unvisited.pop(key, ())]

        done: set[int] = set()
        for number in range(len(findings)):
            if number not in done:
                group = sorted(reachable([number], linked))
                done.update(group)
                yield sorted((findings[member] for member in group), key=_nearest_the_edit)

    def _removals_behind(self, finding: Finding) -> Iterator[ObjectId | Position]:
        """Name the removals that a finding follows from, alike on every cluster."""
        is_consequence = finding.code in _CONSEQUENCES
        namespace = ObjectId(*NAMESPACE, "", finding.id.namespace)
        is_inside = (finding.cluster, namespace) in self._removed
        if is_inside and (is_consequence or finding.code is FindingCode.APPLY_REJECTED):
            yield namespace
        outermost = self._outermost_removal(finding)
        if outermost and is_consequence:
            yield outermost.id
            if finding.spec:
                yield finding.spec
            if finding.id.group_kind == NAMESPACE:
                yield finding.id

    def _outermost_removal(self, finding: Finding) -> Change | None:
        for link in (*finding.chain, finding.id):
            if change := self._removed.get((finding.cluster, link)):
                return change
        return None

    def _place(self, finding: Finding) -> Position | None:
        removal = self._outermost_removal(finding)
        above = takewhile(lambda link: link != finding.id, finding.chain)
        if removal and removal.at and removal.id in above and not finding.spec:
            return removal.at
        return place_of(finding)

    def _losses(self, findings: Iterable[Finding]) -> tuple[Change, ...]:
        losses = {
            (loss.cluster, loss.id): loss
            for finding in findings
            if finding.code in LOSS_CODES
            for loss in self._losses_below.get((finding.cluster, finding.id), ())
        }
        return tuple(losses.values())


def _nearest_the_edit(finding: Finding) -> tuple[int, int, bool]:
    holds_others = finding.id.group_kind in _CONTAINERS
    return _RANKS.get(finding.code, len(_RANKS)), len(finding.chain), not holds_others


def _names_in(findings: Iterable[Finding]) -> set[str]:
    """Gather the names of all findings, since one's name may be a plain word of another's text."""
    names = set()
    for finding in findings:
        names.add(finding.cluster)
        for link in (*finding.chain, finding.id):
            names.update((link.namespace, link.name))
    return names


def _wording(finding: Finding, names: set[str]) -> Hashable:
    """Give what a finding says, less what only tells its own object from another."""
    said = _PARTICULARS.sub("", f"{finding.message}\n{finding.fix}")
    said = _WORD.sub(lambda word: "" if word[0] in names else word[0], said)
    return finding.code, finding.severity, finding.intended, said
