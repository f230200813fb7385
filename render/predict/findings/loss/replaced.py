"""`claim-replaced`: the data survives, but the workload starts on an empty volume."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from heapq import merge
from itertools import product
from operator import itemgetter

from render.kube.kinds import CLAIM, HELM_RELEASE, STATEFUL_SET
from render.kube.marks import BACKUP_OF
from render.kube.objects import ObjectId, annotations, dig, list_at, mapping_at, pod_spec
from render.kube.stateful_sets import claim_templates
from render.predict.build.helm.hints import borrowed_claims
from render.predict.findings.helm.unopened import hints_of
from render.predict.findings.loss.deleted import sized_templates
from render.predict.findings.wording import finding, its_data, listed, why_disposable
from render.predict.load.tree import Key
from render.predict.model.helm_controller import revision_of
from render.predict.model.index import Index
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_SOURCES = ("volumeName", "dataSource", "dataSourceRef", "selector")


def claim_replaced(result: ClusterResult) -> Iterator[Finding]:
    fresh = {changed.key for changed in result.objects.values() if _is_new_and_empty(changed)}
    if not fresh:
        return
    starts: dict[tuple[str, Hashable], list[tuple[Key, Key]]] = defaultdict(list)
    for changed in result.objects.values():
        if found := [pair for pair in _mounts(result.head, changed.key) if pair[1] in fresh]:
            for trait, (place, claim) in product(_traits(result.head, changed.key), found):
                starts[place, trait].append((changed.key, claim))
    told = set()
    # A claim is told of once, by the workload that uses it rather than by its backup job.
    for changed in sorted(
        result.objects.values(), key=lambda changed: changed.key.id.group == "batch"
    ):
        if not (mounts := list(_mounts(result.base, changed.key))):
            continue
        still_mounted = {claim for _, claim in _mounts(result.head, changed.key)}
        traits = _traits(result.base, changed.key)
        for place, old in mounts:
            if old in still_mounted or old in result.risks or old not in result.base.owners:
                continue
            if old in told or BACKUP_OF in annotations(result.base.body(old)):
                continue
            alike = (starts.get((place, trait), ()) for trait in traits)
            for workload, new in merge(*alike, key=itemgetter(0)):
                if workload == changed.key or (
                    not changed.after and _succeeds(result, workload, changed)
                ):
                    told.add(old)
                    yield _swap(result, workload, old, new)
                    break


def _swap(result: ClusterResult, workload: Key, old: Key, new: Key) -> Finding:
    body = result.base.body(old)
    is_spared = old not in result.head.owners
    return finding(
        result,
        old,
        FindingCode.CLAIM_REPLACED,
        Severity.ERROR if is_spared else Severity.WARNING,
        f"keeps {its_data(body)}, but {workload} swaps it for {new}, which is new and empty.",
        f"Keep the name {old.id.name}. To move the data, first add the new PVC beside the old "
        "one, copy or restore the data into it, and then switch the workload.",
        chain=(next(iter(result.head.owners[workload])), workload, old),
        intended=why_disposable(body),
    )


def claim_unmounted(result: ClusterResult) -> Iterator[Finding]:
    """A volume keeps its name, but now holds scratch space or a claim that nothing defines."""
    for changed in result.objects.values():
        if changed.action is not Action.CONFIGURED or not changed.after:
            continue
        mounts = dict(_mounts(result.base, changed.key))
        still_mounted = {claim for _, claim in _mounts(result.head, changed.key)}
        for volume in list_at(pod_spec(changed.after.body), "volumes"):
            old = mounts.get(f"volume {dig(volume, 'name')}")
            if not old or old in still_mounted or old not in result.head.owners:
                continue
            name = dig(volume, "persistentVolumeClaim", "claimName")
            if name and Key(old.id._replace(name=str(name)), old.remote) not in result.head.owners:
                instead = "a PVC that this repository does not define"
            elif "emptyDir" in volume or "ephemeral" in volume:
                instead = "scratch space"
            else:
                continue
            body = result.head.body(old)
            yield finding(
                result,
                old,
                FindingCode.CLAIM_REPLACED,
                Severity.WARNING,
                f"keeps {its_data(body)}, but {changed.key} now mounts {instead} in its place.",
                "Check the workload's volumes.",
                intended=why_disposable(body),
            )


def stateful_set_replaced(result: ClusterResult) -> Iterator[Finding]:
    """A StatefulSet's claims are named after it and after their template."""
    sets = [f for f in result.objects.values() if f.key.id.group_kind == STATEFUL_SET]
    alike = defaultdict(list)
    for changed in (changed for changed in sets if changed.after):
        for trait in _traits(result.head, changed.key):
            alike[trait].append(changed.key)
    for changed in sets:
        if not (changed.before and changed.risk) or result.owns_data(changed.before.body):
            continue
        if any(container in result.risks for container in result.containers(changed.key)):
            continue
        old = set(claim_templates(changed.before.body))
        if changed.after:
            new = set(claim_templates(changed.after.body))
            heir = changed.key if old - new and new - old else None
        else:
            others = merge(*(alike[trait] for trait in _traits(result.base, changed.key)))
            heirs = (key for key in others if old & {*claim_templates(result.head.body(key))})
            heir = next((key for key in heirs if _succeeds(result, key, changed)), None)
        if heir:
            yield finding(
                result,
                changed.key,
                FindingCode.CLAIM_REPLACED,
                Severity.ERROR,
                f"leaves its Pods' PVCs from {listed(sized_templates(changed.before.body))} "
                f"behind, and {heir} starts on new, empty ones.",
                "Keep the names of the StatefulSet and of its claim templates, or create the new "
                "PVCs from the old volumes first.",
                intended=why_disposable(changed.before.body),
            )
        elif old and not changed.after:
            yield finding(
                result,
                changed.key,
                FindingCode.ORPHANED,
                Severity.WARNING,
                "is deleted, and leaves its Pods' PVCs from "
                f"{listed(sized_templates(changed.before.body))} behind.",
                "Flux never deletes them. Delete them by hand once the data is not needed.",
                intended=why_disposable(changed.before.body),
            )


def _is_new_and_empty(changed: ObjectResult) -> bool:
    if (
        changed.key.id.group_kind != CLAIM
        or changed.action is not Action.CREATED
        or not changed.after
    ):
        return False
    return not any(mapping_at(changed.after.body, "spec").get(source) for source in _SOURCES)


def _succeeds(result: ClusterResult, workload: Key, gone: ObjectResult) -> bool:
    """Whether a new workload looks like a removed one under another name or namespace."""
    if workload in result.base.owners or workload.remote != gone.key.remote:
        return False
    if workload.id.namespace != gone.key.id.namespace:
        is_same_owner = result.head.owners[workload].keys() & result.base.owners[gone.key].keys()
        return bool(is_same_owner) and workload.id.name == gone.key.id.name
    return _runs(result.head, workload) == _runs(result.base, gone.key)


def _traits(side: Index, key: Key) -> tuple[Hashable, ...]:
    """A workload shares one of these with itself and with whatever `_succeeds` it."""
    return key.id.name, (key.id.namespace, _runs(side, key))


def _runs(side: Index, key: Key) -> Hashable:
    body = side.body(key)
    if key.id.group_kind == HELM_RELEASE:
        return hints_of(side, key).chart
    images = (str(dig(container, "image")) for container in list_at(pod_spec(body), "containers"))
    return frozenset(name.rpartition("/")[2].partition("@")[0].partition(":")[0] for name in images)


def _mounts(side: Index, key: Key) -> Iterator[tuple[str, Key]]:
    """Each claim that a workload or a release uses, by every place that could identify it."""
    body = side.body(key)
    namespace, places = key.id.namespace, []
    if key.id.group_kind == HELM_RELEASE and not revision_of(side.appliers.get(key)):
        hints = hints_of(side, key)
        namespace = hints.release.target.namespace
        places = [(".".join(path), name) for path, name in borrowed_claims(hints.values)]
    pod = pod_spec(body)
    paths = defaultdict(list)
    for container in list_at(pod, "containers"):
        for mount in list_at(container, "volumeMounts"):
            if isinstance(mount, dict):
                paths[repr(mount.get("name"))].append(str(mount.get("mountPath")))
    for volume in list_at(pod, "volumes"):
        if name := dig(volume, "persistentVolumeClaim", "claimName"):
            places.append((f"volume {volume.get('name')}", str(name)))
            places += ((path, str(name)) for path in paths[repr(volume.get("name"))])
    for place, name in places:
        yield place, Key(ObjectId(*CLAIM, namespace, name), key.remote)
