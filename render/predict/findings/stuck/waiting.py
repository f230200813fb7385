"""`never-ready`: an applier waits for something that never comes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from render.flux.controllers import is_release
from render.flux.sources import FLUX_SYSTEM
from render.graph import edges_of
from render.kube import kinds
from render.kube.objects import Body, ObjectId, dig, list_at
from render.kube.references import Reference, references
from render.predict.build.outcome import Built, unseen_objects
from render.predict.findings.loss.in_use import provided, vanishing
from render.predict.findings.stuck.stopped import stuck_behind, waiting_for
from render.predict.findings.wording import ALREADY_SO, finding, listed
from render.predict.load.tree import Key
from render.predict.model.index import BuiltApplier
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity

_AWAITED = ("dependsOn", "healthChecks", "sourceRef", "chartRef")
"""The references for which a Kustomization or a release waits."""
_FLUX_KINDS = (kinds.KUSTOMIZATION, kinds.HELM_RELEASE)
_FROM_ELSEWHERE = "If something outside this repository provides it, accept the finding."


# Dependencies between appliers


def dangling_dependency(result: ClusterResult) -> Iterator[Finding]:
    for key, dependencies in result.head.dependencies.items():
        for named in dependencies:
            if named in result.head.appliers or result.live(named):
                continue
            if named in result.base.appliers or not result.may_exist_unseen(named, key):
                yield _depends_on_nothing(result, key, named)
            elif not result.is_vouched_for(named, key):
                yield finding(
                    result,
                    key,
                    FindingCode.NOT_ANALYSED,
                    Severity.WARNING if result.has_blind_spots else Severity.NOTE,
                    f"depends on {named}, which this repository does not show. It is taken to be "
                    "ready.",
                    f"Check that {named} exists on the cluster.",
                )


def _depends_on_nothing(result: ClusterResult, key: Key, named: Key) -> Finding:
    why = "this change removes" if named in result.base.appliers else "nothing defines"
    return finding(
        result,
        key,
        FindingCode.NEVER_READY,
        Severity.ERROR,
        f"depends on {named}, which {why}. It applies nothing and prunes nothing."
        + stuck_behind(result, key),
        "Correct or remove that entry of `dependsOn`.",
        _FROM_ELSEWHERE,
    )


def circular_dependency(result: ClusterResult) -> Iterator[Finding]:
    for cycle in result.head.cycles:
        is_old = all(to in result.base.dependencies.get(at, ()) for at, to in edges_of(cycle))
        yield finding(
            result,
            cycle[0],
            FindingCode.NEVER_READY,
            Severity.ERROR,
            f"waits for itself: {' depends on '.join(map(str, (*cycle, cycle[0])))}. None of "
            f"them applies or prunes.{stuck_behind(result, cycle[0])}",
            "Remove one of those entries of `dependsOn`.",
            chain=(*cycle[1:], cycle[0]),
            intended=ALREADY_SO if is_old else None,
        )


def child_awaits_parent(result: ClusterResult) -> Iterator[Finding]:
    """Report a new applier that depends on a parent which in turn waits for it."""
    for key in result.head.appliers.keys() - result.base.appliers.keys():
        for name, has_ready_expr in result.head.appliers[key].spec.depends_on:
            parent = Key(name, key.remote)
            is_parent = parent != key and parent in result.head.owners.get(key, ())
            if is_parent and result.head.appliers[parent].spec.wait and not has_ready_expr:
                yield finding(
                    result,
                    key,
                    FindingCode.NEVER_READY,
                    Severity.ERROR,
                    f"depends on {parent}, which applies it and has `wait: true`. Each waits for "
                    "the other.",
                    "Remove that entry of `dependsOn`.",
                )


# Sources, health checks and the dependencies of releases


def awaits_nothing(result: ClusterResult) -> Iterator[Finding]:
    """Report a release's dependency, a health check or a source that does not exist."""
    gone = vanishing(result)
    existing = cache(lambda: {*provided(result), *result.head.owners})
    for key in result.head.owners if gone else result.objects:
        live = result.live(key) if key.id.group_kind in _FLUX_KINDS else None
        if not live or live is not result.head.copy(key):
            continue
        for found in _awaited(live.body):
            if Key(found.target, key.remote) in gone:
                yield _never_ready(result, key, found, "this change removes")
            elif _is_new_need(result, key, found) and _is_absent(result, key, found, existing()):
                yield _never_ready(result, key, found, "nothing defines")


def _awaited(body: Body) -> list[Reference]:
    spec = body.get("spec")
    fields = set(_AWAITED)
    if dig(spec, "wait") or dig(spec, "kubeConfig"):
        fields.remove("healthChecks")
    return [found for found in references(body) if found.field in fields]


def _is_new_need(result: ClusterResult, key: Key, found: Reference) -> bool:
    """A source that the tree lacks is reported with the build that it feeds."""
    is_new = found not in _awaited(result.base.body(key))
    return is_new and found.target.group != kinds.SOURCE_GROUP


def _is_absent(result: ClusterResult, key: Key, found: Reference, existing: set[Key]) -> bool:
    spellings = {
        Key(name, key.remote) for name in (found.target, found.target._replace(namespace=""))
    }
    return spellings.isdisjoint(existing) and not _may_be_made(result, found.target)


def _may_be_made(result: ClusterResult, name: ObjectId) -> bool:
    """Tell whether the cluster, an unopened chart or an operator may make such an object."""
    if name.group_kind in _FLUX_KINDS:
        return False
    namespaces = (
        str(dig(result.head.body(key), "spec", "targetNamespace") or key.id.namespace)
        for key in result.head.owners
        if not (kinds.is_known(key.id.group_kind) or _is_built(result, key))
    )
    return name.namespace in ("", "kube-system", FLUX_SYSTEM) or name.namespace in namespaces


def _is_built(result: ClusterResult, key: Key) -> bool:
    return key in result.head.appliers and isinstance(result.head.appliers[key].build, Built)


def _never_ready(result: ClusterResult, key: Key, found: Reference, why: str) -> Finding:
    effect = "It is never ready" if found.field == "healthChecks" else "It applies nothing more"
    return finding(
        result,
        key,
        FindingCode.NEVER_READY,
        Severity.WARNING if _may_come_from_elsewhere(result, found) else Severity.ERROR,
        f"names {found.target} in `{found.field}`, which {why}. {effect}."
        + stuck_behind(result, key),
        f"Have `{found.field}` name only what exists.",
        _FROM_ELSEWHERE,
    )


def _may_come_from_elsewhere(result: ClusterResult, found: Reference) -> bool:
    target = found.target
    if target.name == target.namespace == FLUX_SYSTEM:
        return True  # whatever installs Flux makes these, often from outside the tree
    if found.field == "healthChecks" and target.group_kind not in _FLUX_KINDS:
        return True  # anyone may make a workload
    return any(
        unseen_objects(built.build)
        for applier, built in result.head.appliers.items()
        if not is_release(applier.id) and built.spec.source != target
    )


# Claims


def claim_never_binds(result: ClusterResult) -> Iterator[Finding]:
    """Report a new claim that binds only for a Pod, whose Pod waits until it is bound."""
    referrers = cache(lambda: _referrers(result))
    for key, changed in result.objects.items():
        if not (key.id.group_kind == kinds.CLAIM and changed.after and not changed.before):
            continue
        owner = result.head.owner(key)
        is_awaited = _waits_until_bound(result.head.appliers[owner], key)
        if not (is_awaited and result.stakes.volumes.binds_late(changed.after.body)):
            continue
        users, waiting = referrers()[key.id], set(waiting_for(result, owner))
        if users and all(result.head.owners[user].keys() <= waiting for user in users):
            yield finding(
                result,
                owner,
                FindingCode.NEVER_READY,
                Severity.ERROR,
                f"waits until {key} is Bound. Its class binds it only for a Pod "
                f"(WaitForFirstConsumer), and {listed(users)} comes only once {owner} is ready."
                + stuck_behind(result, owner),
                "Apply the PVC together with its workload.",
            )


def _waits_until_bound(built: BuiltApplier, claim: Key) -> bool:
    expressions = list_at(built.spec.fields, "healthCheckExprs")
    if any(dig(each, "kind") == claim.id.kind for each in expressions):
        return False  # its own expression says when a claim is ready
    checked = (found.target for found in _awaited(built.copy.body))
    return built.spec.wait or claim.id in checked


def _referrers(result: ClusterResult) -> dict[ObjectId, list[Key]]:
    """Map each object to those of the head that name it."""
    found: dict[ObjectId, list[Key]] = defaultdict(list)
    for key in result.head.owners:
        for target in {reference.target for reference in references(result.head.body(key))}:
            found[target].append(key)
    return found
