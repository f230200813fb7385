"""`backup-reduced`: a kept claim's backup terms get worse."""

from collections.abc import Iterator

from render.kube.kinds import CLAIM
from render.kube.marks import (
    BACKUP_KEEP,
    BACKUP_OF,
    BACKUP_REPOSITORY,
    BACKUP_SCHEDULE,
    Durability,
    durability_of,
    is_retired,
)
from render.kube.objects import Body, annotations
from render.predict.findings.wording import finding, is_kept, its_data, listed
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity

_RANKS = {Durability.KEPT: 1, Durability.RECOVERABLE: 2, Durability.IRREPLACEABLE: 3}


def backup_reduced(result: ClusterResult) -> Iterator[Finding]:
    """Judged on Git, not on the live claim: the CronJob changes even if the claim is skipped."""
    for changed in result.objects.values():
        if changed.key.id.group_kind != CLAIM or not (changed.before and changed.after):
            continue
        before, after = changed.before.body, changed.after.body
        if not is_kept(before) or BACKUP_OF in annotations(before):
            continue
        if reductions := list(_reductions(before, after)):
            yield finding(
                result,
                changed.key,
                FindingCode.BACKUP_REDUCED,
                Severity.ERROR,
                f"has weaker backups of {its_data(before)}: {listed(reductions)}.",
                "Keep the claim's `durability` and `backup`, and its class's `keep` and "
                "`repository`, as they were. If the claim is to go, merge `retire: <reason>` on "
                "it. Otherwise save the snapshots that you still need, and accept this finding.",
                intended="retired" if is_retired(after) or is_retired(before) else None,
            )


def _reductions(before: Body, after: Body) -> Iterator[str]:
    was, now = durability_of(before), durability_of(after)
    if was and (now is None or _RANKS.get(now, 0) < _RANKS[was]):
        yield f"its durability drops from {was} to {now or 'none'}"
    old, new = annotations(before), annotations(after)
    if any(old.get(term) and not new.get(term) for term in (BACKUP_SCHEDULE, BACKUP_KEEP)):
        yield "its backups stop"
        return
    if _count(new.get(BACKUP_KEEP)) < _count(old.get(BACKUP_KEEP)):
        yield f"the next run keeps {new[BACKUP_KEEP]} snapshots of {old[BACKUP_KEEP]}"
    if old.get(BACKUP_REPOSITORY) not in (None, new.get(BACKUP_REPOSITORY)):
        # A repository's address may hold a password, so it is not repeated here.
        yield "its repository changes" if new.get(BACKUP_REPOSITORY) else "it loses its repository"


def _count(value: object) -> int:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 20 else 0
