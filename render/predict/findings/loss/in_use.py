"""`still-in-use` and `never-ready`: references that lead to nothing once the change is in."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from render.flux.sources import FLUX_SYSTEM
from render.kube import kinds
from render.kube.objects import Body, ObjectId, dig, list_at
from render.kube.references import Reference, products, references
from render.kube.secret_writers import OUTLIVING_POLICIES
from render.predict.build.outcome import Built, unseen_objects
from render.predict.findings.stuck.stopped import stuck_behind, waiting_for
from render.predict.findings.wording import finding, listed, why_disposable
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_EFFECTS = {
    kinds.CLAIM: "It stays Terminating while a Pod mounts it, and the next Pod cannot start",
    kinds.VOLUME: "It stays Terminating while it is bound, and cannot be bound again",
    kinds.STORAGE_CLASS: "New PVCs of this class stay Pending, and old ones cannot grow",
}
_AWAITED = ("dependsOn", "healthChecks", "sourceRef", "chartRef")
"""The references for which a Kustomization or a release waits."""
_FLUX_KINDS = (kinds.KUSTOMIZATION, kinds.HELM_RELEASE)


def still_in_use(result: ClusterResult) -> Iterator[Finding]:
    gone = _gone(result)
    users: dict[Key, list[Key]] = defaultdict(list)
    for key, body in result.staying() if gone else ():
        needs = {found.target for found in references(body)}
        if (
            key.id.group_kind == kinds.CLAIM
            and len(bound := result.stakes.volumes.volumes_of(body)) == 1
        ):
            needs |= bound
        for target in {Key(name, key.remote) for name in needs} & gone.keys():
            users[target].append(key)
    for target, needing in users.items():
        cause, kind = gone[target], target.id.group_kind
        # A workload without its claim is down, even where the data is safe.
        is_outage = kind == kinds.CLAIM and not why_disposable(result.base.body(target))
        what = "is deleted" if cause == target else f"no longer makes {target}"
        yield finding(
            result,
            cause,
            FindingCode.STILL_IN_USE,
            Severity.ERROR if is_outage else Severity.WARNING,
            f"{what}, but {listed(sorted(needing))} still "
            f"{'uses' if len(needing) == 1 else 'use'} it. "
            f"{_EFFECTS.get(kind, 'Its next restart or reconcile fails')}.",
            "Keep it, or take it out of what uses it in the same change.",
        )


def _gone(result: ClusterResult) -> dict[Key, Key]:
    """Map what vanishes for good to the object whose change removes it: itself or its maker."""
    found = {}
    for key, changed in result.objects.items():
        is_deleted = changed.action is Action.DELETED
        if is_deleted:
            found[key] = key
        if changed.before and (is_deleted or changed.action is Action.CONFIGURED):
            body = changed.before.body
            if is_deleted and dig(body, "spec", "target", "creationPolicy") in OUTLIVING_POLICIES:
                continue
            found |= {Key(made, key.remote): key for made in products(body)}
    provided = _provided(result) if found else ()
    return {target: cause for target, cause in found.items() if target not in provided}


def _provided(result: ClusterResult) -> set[Key]:
    return {
        Key(name, key.remote)
        for key, body in result.staying()
        for name in (key.id, *products(body))
    }


def awaits_nothing(result: ClusterResult) -> Iterator[Finding]:
    """Find a release's dependency, a health check or a source that does not exist."""
    gone = _gone(result)
    provided: set[Key] = set()
    for key in result.head.owners if gone else result.objects:
        live = result.live(key) if key.id.group_kind in _FLUX_KINDS else None
        if not live or live is not result.head.copy(key):
            continue
        for found in _awaited(live.body):
            target = Key(found.target, key.remote)
            is_new = found not in _awaited(result.base.body(key))
            if target in gone:
                yield _never_ready(result, key, found, "this change removes")
            elif is_new and found.target.group != kinds.SOURCE_GROUP:
                provided = provided or {*_provided(result), *result.head.owners}
                spellings = {target, Key(found.target._replace(namespace=""), key.remote)}
                if spellings.isdisjoint(provided) and not _may_be_made(result, found.target):
                    yield _never_ready(result, key, found, "nothing defines")


def _awaited(body: Body) -> list[Reference]:
    spec = body.get("spec")
    ignored = ("healthChecks",) if dig(spec, "wait") or dig(spec, "kubeConfig") else ()
    return [
        found
        for found in references(body)
        if found.field in _AWAITED and found.field not in ignored
    ]


def _may_be_made(result: ClusterResult, name: ObjectId) -> bool:
    """Whether the cluster, an unopened chart or an operator may make such an object."""
    if name.group_kind in _FLUX_KINDS:
        return False
    makers = (
        str(dig(result.head.body(key), "spec", "targetNamespace") or key.id.namespace)
        for key in result.head.owners
        if not (kinds.is_known(key.id.group_kind) or _is_built(result, key))
    )
    return name.namespace in ("", "kube-system", FLUX_SYSTEM) or name.namespace in makers


def _is_built(result: ClusterResult, key: Key) -> bool:
    return key in result.head.appliers and isinstance(result.head.appliers[key].build, Built)


def _never_ready(result: ClusterResult, key: Key, found: Reference, why: str) -> Finding:
    is_check = found.field == "healthChecks"
    is_hidden = any(
        unseen_objects(version.build)
        for applier, version in result.head.appliers.items()
        if applier.id.group_kind != kinds.HELM_RELEASE and version.spec.source != found.target
    )
    # Anyone may make a workload, but Flux's own objects come from the tree.
    is_sure = not is_hidden and (not is_check or found.target.group_kind in _FLUX_KINDS)
    if found.target.name == found.target.namespace == FLUX_SYSTEM:
        is_sure = False  # whatever installs Flux makes these, often from outside the tree
    effect = "It is never ready" if is_check else "It applies nothing more"
    return finding(
        result,
        key,
        FindingCode.NEVER_READY,
        Severity.ERROR if is_sure else Severity.WARNING,
        f"names {found.target} in {found.field}, which {why}. {effect}.{stuck_behind(result, key)}",
        f"Correct or drop that entry, or provide {found.target}. If something outside this "
        "repository does, accept this finding.",
    )


def claim_never_binds(result: ClusterResult) -> Iterator[Finding]:
    """Find a claim that binds only for a Pod, whose Pod waits until it is bound."""
    referrers = cache(lambda: _referrers(result))
    for key, changed in result.objects.items():
        if not (key.id.group_kind == kinds.CLAIM and changed.after and not changed.before):
            continue
        owner = result.head.owner(key)
        version, body = result.head.appliers[owner], changed.after.body
        checked = [found.target for found in _awaited(version.copy.body)]
        if not (
            (version.spec.wait or key.id in checked) and result.stakes.volumes.binds_late(body)
        ):
            continue
        expressions = list_at(version.spec.fields, "healthCheckExprs")
        if any(dig(each, "kind") == key.id.kind for each in expressions):
            continue  # its own expression says when a claim is ready
        users = referrers()[key.id]
        waiting = waiting_for(result, owner)
        if users and all(result.head.owners[user].keys() <= set(waiting) for user in users):
            yield finding(
                result,
                owner,
                FindingCode.NEVER_READY,
                Severity.ERROR,
                f"waits until {key} is Bound. Its class binds it only for a Pod "
                f"(WaitForFirstConsumer), and {listed(users)} comes only once {owner} is ready."
                + stuck_behind(result, owner),
                f"Apply the PVC together with its workload, or take `wait: true` off {owner}.",
            )


def _referrers(result: ClusterResult) -> dict[ObjectId, list[Key]]:
    """By object, those of the head that name it."""
    found: dict[ObjectId, list[Key]] = defaultdict(list)
    for key in result.head.owners:
        for target in {reference.target for reference in references(result.head.body(key))}:
            found[target].append(key)
    return found
