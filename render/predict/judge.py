"""Two trees in, changes and findings out."""

from collections.abc import Callable, Iterable

from render.files.snapshot import Snapshot
from render.predict.findings import (
    backups,
    behind_git,
    changed_inputs,
    live,
    replicas,
    unmodelled,
    unread,
)
from render.predict.findings.coverage import coverage_of, is_complete, without_standing_notes
from render.predict.findings.helm import bystanders, releases, unopened, upgrades
from render.predict.findings.loss import (
    abandoned,
    addresses,
    deleted,
    edits,
    generated,
    in_use,
    replaced,
    retained,
    secrets,
    unmounted,
)
from render.predict.findings.protection import marks, owners
from render.predict.findings.stuck import postponed, skipped, stopped, waiting
from render.predict.findings.unread_files import unread_files
from render.predict.load.secrets import with_secrets
from render.predict.model.reconcilers import BUILDERS
from render.predict.model.result import ClusterResult
from render.predict.options import Options
from render.predict.start.transitions import load_transitions
from render.predict.verdict import Finding, FindingCode, Severity, Verdict

CHECKS: tuple[Callable[[ClusterResult], Iterable[Finding]], ...] = (
    deleted.data_loss,
    edits.destroyed_by_operator,
    edits.unseen_set_scaled,
    edits.major_upgrade,
    edits.unchecked_edit,
    edits.owner_reference_added,
    retained.data_retained,
    retained.data_in_doubt,
    in_use.still_in_use,
    in_use.bound_volume_deleted,
    waiting.awaits_nothing,
    waiting.claim_never_binds,
    generated.secret_regenerated,
    generated.sealed_elsewhere,
    addresses.address_lost,
    replicas.replicas_reset,
    marks.protection_dropped,
    marks.stakes_raised,
    marks.guard_removed,
    marks.mark_never_lands,
    replaced.claim_replaced,
    unmounted.claim_unmounted,
    replaced.stateful_set_replaced,
    abandoned.data_abandoned,
    abandoned.entry_gone,
    abandoned.orphaned,
    backups.backup_reduced,
    secrets.secret_overwritten,
    secrets.source_deleted,
    owners.two_owners,
    owners.move_race,
    stopped.apply_rejected,
    stopped.may_be_rejected,
    stopped.namespace_only_elsewhere,
    stopped.build_fails,
    waiting.dangling_dependency,
    waiting.circular_dependency,
    waiting.child_awaits_parent,
    releases.release_uninstalled,
    postponed.deleted_later,
    upgrades.chart_edit_waits,
    upgrades.keep_never_lands,
    releases.may_be_remediated,
    upgrades.password_regenerated,
    upgrades.release_name_shared,
    unopened.unopened_releases,
    skipped.change_skipped,
    skipped.defaults_spelled_out,
    postponed.change_postponed,
    behind_git.backlog_released,
    behind_git.ignored_then_removed,
    behind_git.moved_under_mark,
    live.kinds_forbidden,
    live.cluster_differs,
    unread.unread_builds,
    bystanders.unopened_bystanders,
    changed_inputs.input_not_shown,
    changed_inputs.source_changed,
    unmodelled.never_settles,
    unmodelled.release_repointed,
    unmodelled.unknown_kinds,
)

_RANK = {member: rank for rank, member in enumerate((*Severity, *FindingCode))}


def predict(base: Snapshot, head: Snapshot, options: Options) -> Verdict:
    """Say what Flux will do to each cluster. Raises InputError."""
    transitions = load_transitions(base, head, BUILDERS, options)
    results = [ClusterResult(one, options.data_kinds, transitions) for one in transitions]
    findings, coverage = unread_files(results, base, head), []
    for result in results:
        found = _findings(result)
        relevant = without_standing_notes(result, found)
        findings += relevant
        coverage.append(coverage_of(result, standing_notes=len(found) - len(relevant)))
    changes = (change for result in results for change in result.changes())
    verdict = Verdict(
        tuple(sorted(changes, key=lambda change: (change.cluster, str(change.id), change.id))),
        tuple(sorted(findings, key=_gravest_first)),
        tuple(coverage),
        is_complete(findings),
    )
    return with_secrets(verdict, transitions)


def _findings(result: ClusterResult) -> list[Finding]:
    """Run every check, and keep the gravest finding on each subject."""
    every = [live.explained(result, found) for check in CHECKS for found in check(result)]
    gravest: dict[object, Finding] = {}
    for found in sorted(every, key=_gravest_first):
        gravest.setdefault(_subject(found), found)
    return list(gravest.values())


def _subject(found: Finding) -> object:
    """Key a finding: an object gets one of a code, except where each names another cause."""
    is_per_cause = found.code in (FindingCode.NOT_ANALYSED, FindingCode.NEVER_READY)
    return found.cluster, found.id, found.code, found.message if is_per_cause else None


def _gravest_first(found: Finding) -> tuple[object, ...]:
    ranks = _RANK[found.severity], _RANK[found.code]
    return *ranks, found.cluster, str(found.id), found.id, found.message
