"""What `--live` adds: where the cluster differs from the base, and what was not read."""

from collections.abc import Iterator
from dataclasses import replace

from render.flux.helm_release import HelmRelease
from render.flux.markers import Marker
from render.kube.objects import Body, mapping_at
from render.predict.findings.wording import ALREADY_SO, finding, is_kept, listed, why_disposable
from render.predict.load.tree import NOBODY, Drift, Key, Observed
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_LOSSES = (FindingCode.DATA_LOSS, FindingCode.RELEASE_UNINSTALLED, FindingCode.CLAIM_REPLACED)
_LEFT = (FindingCode.ORPHANED, FindingCode.DATA_ABANDONED)
WAIT = "Wait until Flux has applied the base: `render audit --live` tells when it has."


def kinds_forbidden(result: ClusterResult) -> Iterator[Finding]:
    if result.observed and (kinds := result.observed.forbidden):
        yield finding(
            result,
            [*result.head.entries, *result.base.entries][0],
            FindingCode.NOT_ANALYSED,
            Severity.WARNING,
            f"is judged in part from Git: the user of context '{result.observed.context}' may not "
            f"list {listed(kinds, 12)}.",
            "Add `get` and `list` on those to its ClusterRole.",
        )


def cluster_differs(result: ClusterResult) -> Iterator[Finding]:
    """Tell why the changes hold more than the diff in Git does."""
    if not (observed := result.observed):
        return
    for key, why in observed.behind.items():
        if key in result.touched and key not in result.held_up:
            message = f"has not caught up: {why}. It is judged from what it has applied."
            fix = f"See `flux events --for {key.id.kind}/{key.id.name} -n {key.id.namespace}`."
            yield finding(result, key, FindingCode.CHANGE_SKIPPED, Severity.NOTE, message, fix)
    for key, commit in list(observed.ahead.items())[:1]:
        yield finding(
            result,
            key,
            FindingCode.NOT_ANALYSED,
            Severity.WARNING,
            f"has applied commit {commit[:7]}, which came after the base and is not in the head. "
            "What it added is assumed to stay.",
            "Merge or rebase onto that commit, and run again.",
        )


def explained(result: ClusterResult, found: Finding) -> Finding:
    """Say what Git does not show of a finding. An old drift that loses nothing does not block."""
    key, observed = Key(found.id), result.observed
    if not observed or found.cluster != result.cluster:
        return found
    if found.code in _LOSSES:
        return _explained_loss(result, observed, found)
    if not (drift := observed.drift.get(key)) or key not in result.objects:
        return found
    changed = result.objects[key]
    live = changed.before
    if found.code in _LEFT and live and drift.written:
        if not live.marked or live.marks.prune.on(drift.written):
            return found
        message = f"{found.message} The base has no such mark, but the cluster has."
        severity = Severity.WARNING if found.intended else found.severity
        fix = f"To delete it, the mark must be gone first. {WAIT}"
        return replace(found, message=message, fix=fix, severity=severity, intended=None)
    is_refusal = found.code is FindingCode.APPLY_REJECTED
    if is_refusal and drift.written:
        found = replace(found, message=f"{found.message} On the cluster it differs from the base.")
    is_stuck = is_refusal and any(Key(link) in observed.edited for link in found.chain)
    if drift.is_edited or is_stuck or found.severity is Severity.NOTE or changed.risk:
        return found
    return replace(found, severity=Severity.NOTE, intended=ALREADY_SO)


def _explained_loss(result: ClusterResult, observed: Observed, found: Finding) -> Finding:
    """The last link of the chain on which the cluster differs is the nearest cause."""
    for key in map(Key, reversed(found.chain)):
        drift, changed = observed.drift.get(key), result.objects.get(key)
        if not (drift and changed and changed.before and changed.action is not Action.CONFIGURED):
            continue
        it = "it" if key.id == found.id else str(key)
        if result.base.owner(key) == NOBODY:
            if key.id == found.id:
                found = _in_container(result, found)
        elif mark := _unlanded(changed.before.marks.prune, changed.before.body, drift):
            why = observed.behind.get(owner := result.base.owner(key))
            because = f": {owner} has not caught up, since {why}" if why else ""
            cause = f"The base has `{mark}` on {it}, but the cluster does not{because}."
            spec, written = result.base.appliers[owner].spec, drift.written or {}
            is_final = spec.skips(written, written) or (not why and isinstance(spec, HelmRelease))
            fix = f"Flux will not write it. First annotate the live object: `{mark}`."
            return replace(found, message=f"{found.message} {cause}", fix=fix if is_final else WAIT)
        elif drift.written is None and not changed.after and _is_dropped(result, key):
            cause = f"The base no longer has {it} either, but the cluster does."
            fix = (
                f"If its removal was merged earlier, this change lets that through: to keep {it}, "
                "put it back in Git. If it was added after the base, rebase."
            )
            return replace(found, message=f"{found.message} {cause}", fix=fix)
    for key in map(Key, found.chain):
        drift, applier = observed.drift.get(key), result.base.appliers.get(key)
        if drift and drift.written and applier:
            written, actual = mapping_at(drift.written, "spec"), applier.spec.fields
            if names := [n for n in {**written, **actual} if written.get(n) != actual.get(n)]:
                fields = listed(f"`spec.{name}`" for name in names)
                cause = f"On the cluster, {key} differs from the base in {fields}."
                fix = f"{WAIT} If this finding stays: {found.fix}"
                return replace(found, message=f"{found.message} {cause}", fix=fix)
    return found


def _unlanded(mark: Marker, live: Body, drift: Drift) -> Marker | None:
    return mark if drift.written and mark.on(drift.written) and not mark.on(live) else None


def _is_dropped(result: ClusterResult, key: Key) -> bool:
    """Whether its owner stays, rather than going with all that it has."""
    return result.base.owner(key) not in result.risks


def _in_container(result: ClusterResult, found: Finding) -> Finding:
    """What an operator made has no manifest to mark, and the durability of what it is in."""
    meant = (why_disposable(result.base.body(Key(link))) for link in reversed(found.chain))
    is_kept_itself = is_kept(result.base.body(Key(found.id)))
    intended = found.intended or (None if is_kept_itself else next(filter(None, meant), None))
    return replace(
        found,
        message=f"{found.message} It is on the cluster, and not in Git.",
        fix=f"Keep {found.chain[-2]}, or first copy the data elsewhere.",
        severity=Severity.NOTE if intended else found.severity,
        intended=intended,
    )
