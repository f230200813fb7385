"""`apply-rejected` and `build-fails`: an applier that fails until someone mends it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from render.flux.controllers import is_release
from render.flux.sources import FLUX_SYSTEM
from render.graph import reachable
from render.kube.kinds import BUILT_IN_NAMESPACES, KUSTOMIZATION, NAMESPACE
from render.kube.objects import ObjectId, dig
from render.predict.build.outcome import Failed
from render.predict.findings.wording import ALREADY_SO, Remedy, finding, listed, sentence
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_IN_A_CHART = "An object of a chart is changed through the values, or with a post-renderer."


def apply_rejected(result: ClusterResult) -> Iterator[Finding]:
    reported = set()
    for key, (applier, refusal) in result.refused.items():
        if refusal.missing and (applier, refusal.missing) in reported:
            continue  # one object stands for all that lack the same Namespace or CRD
        reported.add((applier, refusal.missing))
        if refusal.missing and _has_new_owner(result, Key(refusal.missing, key.remote)):
            # That one keeps it or makes it again, in some order of reconciles.
            reason = f"{refusal.missing} may be gone by then"
            remedy = Remedy(f"Protect {refusal.missing} before you move it.")
            yield _in_doubt(result, key, reason, remedy)
            continue
        effect, advice = "applies nothing more and prunes nothing", refusal.advice
        if is_release(applier.id):
            effect, advice = "fails, and deletes nothing", f"{advice} {_IN_A_CHART}".lstrip()
        yield finding(
            result,
            key,
            FindingCode.APPLY_REJECTED,
            Severity.ERROR,
            f"is refused by the API server: {refusal.reason}. {applier} then {effect}."
            + stuck_behind(result, applier),
            sentence(refusal.fix),
            advice,
            chain=(applier, key),
        )


def _has_new_owner(result: ClusterResult, key: Key) -> bool:
    before = result.base.owners.get(key, {})
    return any(owner not in before for owner in result.head.owners.get(key, ()))


def may_be_rejected(result: ClusterResult) -> Iterator[Finding]:
    """Warn where the API server's answer depends on what Git does not show."""
    for key, changed in result.objects.items():
        before, after = changed.before, changed.after
        if not after or changed.action not in (Action.CONFIGURED, Action.CREATED):
            continue
        doubt = (
            None if result.is_skipped(key, before, after) else result.refusal(key, before, after)
        )
        if doubt and not doubt.sure:
            yield _in_doubt(result, key, doubt.reason, Remedy(sentence(doubt.fix), doubt.advice))


def _in_doubt(result: ClusterResult, key: Key, reason: str, remedy: Remedy) -> Finding:
    owner = result.head.owner(key)
    message = f"may be refused by the API server: {reason}. {owner} would then apply nothing more."
    return finding(result, key, FindingCode.APPLY_REJECTED, Severity.WARNING, message, *remedy)


def namespace_only_elsewhere(result: ClusterResult) -> Iterator[Finding]:
    """Warn of the first object in a namespace that Git makes for other clusters, and not this one.

    A namespace that no cluster's tree has is evidently made outside Git.
    """
    first_in: dict[ObjectId, Key] = {}
    for key, changed in result.objects.items():
        if changed.action is Action.CREATED and key.id.namespace and not key.remote:
            first_in.setdefault(ObjectId(*NAMESPACE, "", key.id.namespace), key)
    if not first_in or result.has_blind_spots:
        return
    existing = _namespaces(result)
    for namespace, key in first_in.items():
        if namespace.name not in existing and (others := result.other_clusters_with(namespace)):
            reason = f"Git has {namespace} for {listed(others, 3)}, but not for this cluster"
            remedy = Remedy(f"Add {namespace} to this cluster too.")
            yield _in_doubt(result, key, reason, remedy)


def _namespaces(result: ClusterResult) -> set[str]:
    """Name the namespaces that are defined, are in use already, or that a release may make."""
    found = {*BUILT_IN_NAMESPACES, FLUX_SYSTEM, *(key.id.namespace for key in result.base.owners)}
    for key in (*result.base.owners, *result.head.owners):
        if key.id.group_kind == NAMESPACE:
            found.add(key.id.name)
    for built in result.head.appliers.values():
        if dig(built.spec.fields, "install", "createNamespace") is True:
            found.add(str(built.spec.fields.get("targetNamespace")))
    return found


def build_fails(result: ClusterResult) -> Iterator[Finding]:
    for key, built in result.head.appliers.items():
        if built.failure is None:
            continue
        before = result.base.appliers.get(key)
        is_old = before and before.failure and _gist(before.failure) == _gist(built.failure)
        found = finding(
            result,
            key,
            FindingCode.BUILD_FAILS,
            Severity.WARNING if built.spec.suspend else Severity.ERROR,
            f"cannot be built: {built.failure.rstrip('.')}. It applies nothing and prunes "
            f"nothing.{stuck_behind(result, key)}",
            "Mend that, so that it builds again.",
            "To remove all that a Kustomization applies, remove it too, and not just its folder."
            if key.id.group_kind == KUSTOMIZATION
            else "",
            intended=ALREADY_SO if is_old else None,
        )
        yield replace(found, at=built.build.at) if isinstance(built.build, Failed) else found


def _gist(failure: str) -> str:
    """Drop a failure's line numbers, which any edit above it moves."""
    return re.sub(r"(?:(?<=:)|(?<=line )|(?<=column ))\d+", "", failure)


def waiting_for(result: ClusterResult, applier: Key) -> list[Key]:
    """List the appliers that depend on this one, however indirectly."""
    return list(reachable([applier], lambda key: result.head.dependants.get(key, ())))[1:]


def stuck_behind(result: ClusterResult, applier: Key) -> str:
    """Write a sentence on the changes and the appliers that wait behind a stopped one."""
    held = (changed.key for changed in result.held_up.get(applier, ()))
    stuck = [*held, *waiting_for(result, applier)]
    return f" Stuck behind it: {listed(stuck)}." if stuck else ""
