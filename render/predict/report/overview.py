"""The short tables under the verdict: versions, promotions, and the sum of an audit."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from render.flux.versions import Versioned
from render.predict.report.holding import Holding
from render.predict.report.sizes import total_size
from render.predict.report.spelling import some
from render.predict.report.versions import VersionChange
from render.predict.verdict import Finding, FindingCode, Promotion, Severity

_MOST_PROJECTS = 10
_LONGEST_CELL = 200
_DIGEST = re.compile(r"(sha\d+:[0-9a-f]{12})[0-9a-f]+")
_PINNED_TAG = re.compile(r"@sha\d+:[0-9a-f]+")


class VersionRow(NamedTuple):
    where: str
    """The environments; for objects that were not rendered, the clusters."""
    kind: Versioned
    name: str
    old: str
    """Empty for what is new."""
    new: str


class PromotionRow(NamedTuple):
    projects: str
    environment: str
    source: str | None
    approved_by: str | None
    reason: str | None


class StateRow(NamedTuple):
    state: str
    objects: int
    size: str
    is_at_risk: bool


class FindingRow(NamedTuple):
    severity: Severity
    code: FindingCode
    objects: int


def version_rows(changes: Sequence[VersionChange]) -> list[VersionRow]:
    """Give one row for a change that is the same in several environments."""
    places: dict[tuple[Versioned, str, str, str], dict[str, None]] = {}
    for one in changes:
        key = one.kind, _cut(one.name), *_short(one.old or "", one.new)
        places.setdefault(key, {})[one.environment or one.cluster] = None
    return [VersionRow(some(list(where)), *key) for key, where in places.items()]


def _short(old: str, new: str) -> tuple[str, str]:
    """Show digests only where the tags are equal, and then only their start."""
    old_tag, new_tag = _PINNED_TAG.sub("", old), _PINNED_TAG.sub("", new)
    if old_tag != new_tag:
        old, new = old_tag, new_tag
    return _cut(_DIGEST.sub(r"\1", old)), _cut(_DIGEST.sub(r"\1", new))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."


def promotion_rows(promotions: Sequence[Promotion]) -> list[PromotionRow]:
    """Give one row for the Projects that were promoted together."""
    projects: dict[tuple[str, str | None, str | None, str | None], list[str]] = {}
    for one in promotions:
        approver, reason = (
            one.approved_by and _cut(one.approved_by),
            one.reason and _cut(one.reason),
        )
        projects.setdefault((one.environment, one.source, approver, reason), []).append(one.project)
    return [PromotionRow(some(names, _MOST_PROJECTS), *key) for key, names in projects.items()]


def state_rows(holdings: Sequence[Holding]) -> list[StateRow]:
    """Count an audit's data by its state, with what is at risk first."""
    alike: dict[str, list[Holding]] = {}
    for holding in holdings:
        alike.setdefault(holding.protection, []).append(holding)
    rows = [
        StateRow(state, len(group), total_size(one.size for one in group), bool(group[0].risks))
        for state, group in alike.items()
    ]
    return sorted(rows, key=lambda row: (not row.is_at_risk, -row.objects, row.state))


def finding_rows(findings: Sequence[Finding]) -> list[FindingRow]:
    """Count the objects that have each code, in the order of the findings."""
    subjects = dict.fromkeys((f.severity, f.code, f.cluster, f.id) for f in findings)
    counts = Counter((severity, code) for severity, code, _, _ in subjects)
    return [FindingRow(*key, objects) for key, objects in counts.items()]
