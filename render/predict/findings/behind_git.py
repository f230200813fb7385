"""What the base has and the cluster may lack: changes that waited, and marks that never landed."""

import shlex
from collections.abc import Iterator

from render.flux.applier import Removal
from render.flux.controllers import is_release
from render.flux.markers import PRUNE_DISABLED, without_marks
from render.kube.kinds import CRD
from render.predict.findings.wording import finding, is_precious, its_data, listed, why_disposable
from render.predict.load.tree import NOBODY, Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity


def backlog_released(result: ClusterResult) -> Iterator[Finding]:
    for key, (reason, revision, stuck, _) in result.backlogs.items():
        others = f", nor have {listed(stuck[1:])}" if stuck[1:] else ""
        message = f"has not applied the base{others}: {reason.rstrip('.')}."
        if revision is None:
            message += (
                " It now applies and prunes all that was merged meanwhile, which is not known "
                "here. The marks in the base may not be on the cluster, so they are ignored."
            )
            fix = "Run `render diff` on commits, in a clone with the history."
            advice = "Without history, first let it run, in a pull request that removes nothing."
            code = FindingCode.NOT_ANALYSED
            yield finding(result, key, code, Severity.WARNING, message, fix, advice)
            continue
        owned = (one for applier in stuck for one in result.base.appliers[applier].objects)
        deleted = [one for one in owned if one in result.risks]
        message += f" It is judged from {revision}, the last revision that it could apply"
        message += f", and deletes {listed(deleted)}." if deleted else "."
        severity = Severity.WARNING if deleted else Severity.NOTE
        fix = "Read the changes below: they include all that was merged since then."
        yield finding(result, key, FindingCode.CHANGE_SKIPPED, severity, message, fix)


def ignored_then_removed(result: ClusterResult) -> Iterator[Finding]:
    """Report data that leaves Git under a marker which Flux never wrote to the cluster."""
    for changed in result.objects.values():
        live = changed.before
        if not (live and changed.action is Action.ORPHANED and live.excluded and not live.marked):
            continue
        if is_precious(result, live.body) and rests_on_mark(result, changed.key):
            yield finding(
                result,
                changed.key,
                FindingCode.DATA_LOSS,
                Severity.ERROR,
                f"may be deleted, with {its_data(live.body)}. Only Git says that Flux is to ignore "
                "it: Flux never writes that marker to the cluster, and prunes by the live object.",
                f"First merge `{PRUNE_DISABLED}` in place of that marker, unless the live object "
                f"has it. {how_to_check(changed.key)}",
                intended=why_disposable(live.body),
            )


def moved_under_mark(result: ClusterResult) -> Iterator[Finding]:
    """Note an object that changes owner, and survives only if its mark is live."""
    for key, owners in result.base.owners.items():
        is_moved = key in result.head.owners and owners.keys() - result.head.owners[key].keys()
        if is_moved and key not in result.risks and rests_on_mark(result, key):
            heir = result.head.owner(key)
            message = f"moves to {heir}, and its old owner would prune it without its mark."
            fix = how_to_check(key)
            yield finding(result, key, FindingCode.MOVE_RACE, Severity.NOTE, message, fix)


def rests_on_mark(result: ClusterResult, key: Key) -> bool:
    """Tell whether it holds data, and its owner would delete it if its mark were not live."""
    if result.observed and result.observed.find(key):
        return False  # its marks were read
    body, owner = result.base.body(key), result.base.owner(key)
    matters = is_precious(result, body) or is_release(key.id) or key.id.group_kind == CRD
    if owner == NOBODY or not matters:
        return False
    removal = Removal.DROPPED if owner in result.head.appliers else Removal.APPLIER_DELETED
    spec = result.base.appliers[owner].spec
    return not spec.deletes(body, removal) and spec.deletes(without_marks(body), removal)


def how_to_check(key: Key) -> str:
    kind = ".".join(filter(None, (key.id.kind.lower(), key.id.group)))
    namespace = ["-n", key.id.namespace] if key.id.namespace else []
    command = shlex.join(["kubectl", *namespace, "get", kind, key.id.name, "-o", "yaml"])
    return (
        "It survives only if its mark has reached the cluster. Check before you merge: "
        f"`{command} | grep kustomize.toolkit.fluxcd.io/`."
    )
