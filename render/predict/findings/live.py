"""What `--live` adds: where the cluster differs from the base, and what was not read."""

from collections.abc import Iterator
from dataclasses import replace

from render.flux.controllers import controller_of
from render.kube.objects import mapping_at
from render.predict.findings.wording import ALREADY_SO, finding, is_kept, listed, why_disposable
from render.predict.load.tree import NOBODY, Key, Observed
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause
from render.predict.verdict import Action, Finding, FindingCode, Severity

_LOSSES = (FindingCode.DATA_LOSS, FindingCode.RELEASE_UNINSTALLED, FindingCode.CLAIM_REPLACED)
_LEFT = (FindingCode.ORPHANED, FindingCode.DATA_ABANDONED)
WAIT = "Wait until Flux has applied the base: `render audit --live` tells when it has."
UPGRADE_FIRST = (
    "First merge an upgrade that renders the annotation, and wait until it is deployed. A chart "
    "in Git needs a new `version` for that."
)
_UNINSTALLS = (Cause.UNINSTALLED, Cause.RETARGETED)
_Explanation = tuple[str, str]
"""What the cluster shows, and the fix for that."""


def kinds_forbidden(result: ClusterResult) -> Iterator[Finding]:
    observed = result.observed
    if observed and observed.forbidden:
        yield finding(
            result,
            [*result.head.entries, *result.base.entries][0],
            FindingCode.NOT_ANALYSED,
            Severity.WARNING,
            f"is judged in part from Git: the user of context '{observed.context}' may not "
            f"list {listed(observed.forbidden, 12)}.",
            "Add `get` and `list` on those to its ClusterRole.",
        )


def cluster_differs(result: ClusterResult) -> Iterator[Finding]:
    """Tell why the changes hold more than the diff in Git does."""
    observed = result.observed
    if not observed:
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
    drift, changed = observed.drift.get(key), result.objects.get(key)
    if not drift or not changed:
        return found
    live = changed.before
    if found.code in _LEFT and live and drift.written:
        is_marked_by_hand = live.marked and not live.marks.prune.on(drift.written)
        return _left_by_a_live_mark(found) if is_marked_by_hand else found
    is_refusal = found.code is FindingCode.APPLY_REJECTED
    if is_refusal and drift.written:
        found = _with_cause(found, "On the cluster it differs from the base.", found.fix)
    is_stuck = is_refusal and any(Key(link) in observed.edited for link in found.chain)
    if drift.is_edited or is_stuck or found.severity is Severity.NOTE or changed.risk:
        return found
    return replace(found, severity=Severity.NOTE, intended=ALREADY_SO)


def _left_by_a_live_mark(found: Finding) -> Finding:
    cause = "The base has no such mark, but the cluster has."
    found = _with_cause(found, cause, f"To delete it, the mark must be gone first. {WAIT}")
    severity = Severity.WARNING if found.intended else found.severity
    return replace(found, severity=severity, intended=None)


def _explained_loss(result: ClusterResult, observed: Observed, found: Finding) -> Finding:
    """Name the nearest cause: the last link of the chain on which the cluster differs."""
    for key in map(Key, reversed(found.chain)):
        changed = result.objects.get(key)
        if not (changed and changed.before) or changed.action is Action.CONFIGURED:
            continue
        if result.base.owner(key) == NOBODY:
            if key.id == found.id and key in observed.drift:
                found = _in_container(result, found)
            continue
        for explain in (_mark_not_stored, _mark_not_landed, _removal_not_landed):
            explanation = explain(result, observed, key, "it" if key.id == found.id else str(key))
            if explanation:
                return _with_cause(found, *explanation)
    return _with_spec_not_landed(result, observed, found)


def _mark_not_stored(
    result: ClusterResult, observed: Observed, key: Key, it: str
) -> _Explanation | None:
    """Explain an uninstall, for which a mark counts only in the manifest that Helm has stored."""
    owner, live, risk = result.base.owner(key), result.objects[key].before, result.risks.get(key)
    if not (live and risk) or controller_of(owner.id).finalizer_reads_live_marks:
        return None
    mark, drift = live.marks.prune, observed.drift.get(key)
    is_in_base = drift and drift.written and mark.on(drift.written)
    is_on_cluster = mark.on(observed.find(key) or {})
    if risk.losses[0].cause not in _UNINSTALLS or not (is_in_base or is_on_cluster):
        return None
    cause = (
        f"`{mark}` on {it} does not count: an uninstall reads it from the release that Helm has "
        "stored, and not from Git or the live object."
    )
    return cause, WAIT if is_in_base and owner in observed.behind else UPGRADE_FIRST


def _mark_not_landed(
    result: ClusterResult, observed: Observed, key: Key, it: str
) -> _Explanation | None:
    live, drift = result.objects[key].before, observed.drift.get(key)
    if not (live and drift and drift.written):
        return None
    mark, owner = live.marks.prune, result.base.owner(key)
    if mark.on(live.body) or not mark.on(drift.written):
        return None
    why = observed.behind.get(owner)
    because = f": {owner} has not caught up, since {why}" if why else ""
    cause = f"The base has `{mark}` on {it}, but the cluster does not{because}."
    is_skipped = result.base.appliers[owner].spec.skips(drift.written, drift.written)
    if is_skipped or not (why or controller_of(owner.id).corrects_drift):
        return cause, f"Flux will not write it. First annotate the live object: `{mark}`."
    return cause, WAIT


def _removal_not_landed(
    result: ClusterResult, observed: Observed, key: Key, it: str
) -> _Explanation | None:
    drift = observed.drift.get(key)
    is_only_live = drift and drift.written is None and not result.objects[key].after
    goes_with_its_owner = result.base.owner(key) in result.risks
    if not is_only_live or goes_with_its_owner:
        return None
    return (
        f"The base no longer has {it} either, but the cluster does: this change lets an earlier "
        "removal through, or the base is out of date.",
        f"Rebase, and put {it} back in Git if it is still missing.",
    )


def _with_spec_not_landed(result: ClusterResult, observed: Observed, found: Finding) -> Finding:
    for key in map(Key, found.chain):
        drift, applier = observed.drift.get(key), result.base.appliers.get(key)
        if not (drift and drift.written and applier):
            continue
        written, actual = mapping_at(drift.written, "spec"), applier.spec.fields
        names = [name for name in {**written, **actual} if written.get(name) != actual.get(name)]
        if names:
            fields = listed(f"`spec.{name}`" for name in names)
            cause = f"On the cluster, {key} differs from the base in {fields}."
            return _with_cause(found, cause, f"{WAIT} If this finding stays: {found.fix}")
    return found


def _with_cause(found: Finding, cause: str, fix: str) -> Finding:
    return replace(found, message=f"{found.message} {cause}", fix=fix)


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
