"""Two trees in, changes and findings out."""

from collections.abc import Callable, Collection, Iterable

from render.kube.objects import GroupKind
from render.predict.findings import (
    abandoned,
    backups,
    data_loss,
    marks,
    owners,
    releases,
    replaced,
    secrets,
    skipped,
    stuck,
    unseen,
)
from render.predict.model.outcome import Outcome
from render.predict.tree import Transition
from render.predict.verdict import Change, Finding, FindingCode, Severity, Verdict

CHECKS: tuple[Callable[[Outcome], Iterable[Finding]], ...] = (
    data_loss.data_loss,
    data_loss.claims_scaled_away,
    marks.protection_dropped,
    marks.stakes_raised,
    marks.guard_removed,
    marks.mark_never_lands,
    replaced.claim_replaced,
    replaced.claim_unmounted,
    replaced.stateful_set_replaced,
    abandoned.data_abandoned,
    abandoned.orphaned,
    backups.backup_reduced,
    secrets.secret_overwritten,
    secrets.source_deleted,
    owners.two_owners,
    owners.move_race,
    stuck.apply_rejected,
    stuck.build_fails,
    stuck.dangling_dependency,
    stuck.circular_dependency,
    releases.release_uninstalled,
    skipped.change_skipped,
    skipped.defaults_spelled_out,
    skipped.change_postponed,
    unseen.unseen_builds,
    unseen.unseen_effects,
    unseen.source_changed,
)

_RANK = {member: rank for rank, member in enumerate((*Severity, *FindingCode))}


def predict(transitions: Collection[Transition], data_kinds: Collection[GroupKind] = ()) -> Verdict:
    """What Flux will do to each cluster. `data_kinds` adds to the kinds known to own data."""
    changes: list[Change] = []
    findings: dict[object, Finding] = {}
    for transition in transitions:
        outcome = Outcome(transition, data_kinds, transitions)
        changes += outcome.changes()
        for found in sorted((f for check in CHECKS for f in check(outcome)), key=_gravest_first):
            findings.setdefault(_subject(found), found)
    return Verdict(
        tuple(sorted(changes, key=lambda change: (change.cluster, str(change.id), change.id))),
        tuple(sorted(findings.values(), key=_gravest_first)),
    )


def _subject(found: Finding) -> object:
    """An object gets one finding of a code, except where each names another cause."""
    is_per_cause = found.code in (FindingCode.NOT_ANALYSED, FindingCode.NEVER_READY)
    return found.cluster, found.id, found.code, found.message if is_per_cause else None


def _gravest_first(found: Finding) -> tuple[object, ...]:
    ranks = _RANK[found.severity], _RANK[found.code]
    return *ranks, found.cluster, str(found.id), found.id, found.message
