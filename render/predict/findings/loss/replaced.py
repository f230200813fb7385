"""`claim-replaced`: the data survives, but its workload gets a new, empty claim."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from heapq import merge
from operator import itemgetter

from render.flux.controllers import is_release
from render.kube.kinds import CLAIM, STATEFUL_SET
from render.kube.marks import BACKUP_OF
from render.kube.objects import Body, ObjectId, annotations, dig, list_at, mapping_at, pod_spec
from render.kube.stateful_sets import claim_templates, without_shadowed_volumes
from render.predict.build.helm.hints import borrowed_claims
from render.predict.findings.release_values import hints_of
from render.predict.findings.wording import (
    finding,
    intent,
    its_data,
    shared_intent,
    with_sizes,
)
from render.predict.load.tree import Key
from render.predict.model.helm_controller import revision_of
from render.predict.model.index import Index
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_SOURCES = ("volumeName", "dataSource", "dataSourceRef", "selector")
"""The fields by which a new claim gets data that exists."""
_COPY_FIRST = (
    "To move data to another PVC, first add that beside the old one and copy or restore the data "
    "into it. Switch the workload after that."
)


def claim_replaced(result: ClusterResult) -> Iterator[Finding]:
    fresh = _fresh_claims(result)
    if not fresh:
        return
    reported = set()
    # A claim is reported once, by the workload that uses it rather than by its backup Job.
    for changed in sorted(result.objects.values(), key=lambda one: one.key.id.group == "batch"):
        for place, old in _claims_given_up(result, changed.key):
            alike = (fresh.get((place, trait), ()) for trait in _traits(result.base, changed.key))
            for workload, new in merge(*alike, key=itemgetter(0)):
                is_same = workload == changed.key or _succeeds(result, workload, changed)
                if is_same and old not in reported:
                    reported.add(old)
                    yield _swapped(result, workload, old, new)
                if is_same:
                    break


def _fresh_claims(result: ClusterResult) -> dict[tuple[str, Hashable], list[tuple[Key, Key]]]:
    """Index each workload with a new, empty claim, by where it has that and by its traits."""
    empty = {key for key, changed in result.objects.items() if _is_new_and_empty(changed)}
    if not empty:
        return {}
    found = defaultdict(list)
    for workload in result.objects:
        for place, claim in _claims_used(result.head, workload):
            if claim in empty:
                for trait in _traits(result.head, workload):
                    found[place, trait].append((workload, claim))
    return found


def _is_new_and_empty(changed: ObjectResult) -> bool:
    is_new_claim = changed.key.id.group_kind == CLAIM and changed.action is Action.CREATED
    if not (is_new_claim and changed.after):
        return False
    return not any(mapping_at(changed.after.body, "spec").get(source) for source in _SOURCES)


def _claims_given_up(result: ClusterResult, workload: Key) -> Iterator[tuple[str, Key]]:
    """List the claims that outlive the change, and that the workload no longer uses."""
    still_used = {claim for _, claim in _claims_used(result.head, workload)}
    for place, claim in _claims_used(result.base, workload):
        survives = claim in result.base.owners and claim not in result.risks
        is_backup = BACKUP_OF in annotations(result.base.body(claim))
        if survives and claim not in still_used and not is_backup:
            yield place, claim


def _swapped(result: ClusterResult, workload: Key, old: Key, new: Key) -> Finding:
    stays_in_git = old in result.head.owners
    return finding(
        result,
        old,
        FindingCode.CLAIM_REPLACED,
        Severity.WARNING if stays_in_git else Severity.ERROR,
        f"keeps {its_data(result.base.body(old))}, but {workload} swaps it for {new}, which is "
        "new and empty.",
        f"Keep the name {old.id.name}.",
        _COPY_FIRST,
        chain=(result.head.owner(workload), workload, old),
        intended=intent(result, old),
    )


def stateful_set_replaced(result: ClusterResult) -> Iterator[Finding]:
    """Report the claims that a deleted set leaves. They are named after it and their template."""
    arriving = defaultdict(list)
    for key, changed in result.objects.items():
        if key.id.group_kind == STATEFUL_SET and changed.after:
            for trait in _traits(result.head, key):
                arriving[trait].append(key)
    for key, claims in result.stateful_sets.claims_of.items():
        left = [claim for claim in claims if claim not in result.risks]
        if not (left and key in result.risks):
            continue
        changed = result.objects[key]
        alike = merge(*(arriving[trait] for trait in _traits(result.base, key)))
        heir = _set_on_other_claims(result, changed, alike)
        named, intended = with_sizes(result, left), shared_intent(result, left)
        if heir:
            yield finding(
                result,
                key,
                FindingCode.CLAIM_REPLACED,
                Severity.ERROR,
                f"leaves {named} behind, and {heir} starts on new, empty PVCs.",
                "Keep the names of the StatefulSet and of its claim templates.",
                _COPY_FIRST,
                intended=intended,
            )
        elif not changed.after:
            yield finding(
                result,
                key,
                FindingCode.ORPHANED,
                Severity.WARNING,
                f"is deleted, and leaves {named} behind.",
                "Delete those PVCs by hand once their data is not needed.",
                intended=intended,
            )


def _set_on_other_claims(
    result: ClusterResult, changed: ObjectResult, alike: Iterator[Key]
) -> Key | None:
    """Find the set that takes a deleted one's place: itself with other templates, or a new one."""
    old = set(claim_templates(result.base.body(changed.key)))
    if changed.after:
        new = set(claim_templates(changed.after.body))
        return changed.key if old - new and new - old else None
    for key in alike:
        has_same_template = not old.isdisjoint(claim_templates(result.head.body(key)))
        if has_same_template and _succeeds(result, key, changed):
            return key
    return None


def _succeeds(result: ClusterResult, workload: Key, gone: ObjectResult) -> bool:
    """Tell whether a new workload looks like a removed one under another name or namespace."""
    if gone.after or workload in result.base.owners or workload.remote != gone.key.remote:
        return False
    if workload.id.namespace != gone.key.id.namespace:
        is_same_owner = result.head.owners[workload].keys() & result.base.owners[gone.key].keys()
        return bool(is_same_owner) and workload.id.name == gone.key.id.name
    return _what_it_runs(result.head, workload) == _what_it_runs(result.base, gone.key)


def _traits(side: Index, key: Key) -> tuple[Hashable, ...]:
    """List what a workload shares with itself, and with whatever `_succeeds` it."""
    return key.id.name, (key.id.namespace, _what_it_runs(side, key))


def _what_it_runs(side: Index, key: Key) -> Hashable:
    """Name its chart, or its images without their registries and tags."""
    if is_release(key.id):
        return hints_of(side, key).chart
    containers = list_at(pod_spec(side.body(key)), "containers")
    images = (str(dig(container, "image")).rpartition("/")[2] for container in containers)
    return frozenset(image.partition("@")[0].partition(":")[0] for image in images)


def _claims_used(side: Index, key: Key) -> Iterator[tuple[str, Key]]:
    """List each claim that a workload or a release uses, by every place that could identify it."""
    if key not in side.owners:
        return
    if is_release(key.id) and not revision_of(side.appliers.get(key)):
        hints = hints_of(side, key)
        namespace = hints.release.target.namespace
        places = [(".".join(path), name) for path, name in borrowed_claims(hints.values)]
    else:
        pod = pod_spec(without_shadowed_volumes(side.body(key)))
        namespace, places = key.id.namespace, list(_claims_in_pod(pod))
    for place, name in places:
        yield place, Key(ObjectId(*CLAIM, namespace, name), key.remote)


def _claims_in_pod(pod: Body) -> Iterator[tuple[str, str]]:
    """List each claim's name, by its volume's name and by each path at which it is mounted."""
    containers = list_at(pod, "containers")
    mounts = [mount for container in containers for mount in list_at(container, "volumeMounts")]
    for volume in list_at(pod, "volumes"):
        name = dig(volume, "persistentVolumeClaim", "claimName")
        if not name:
            continue
        yield f"volume {volume.get('name')}", str(name)
        for mount in mounts:
            if dig(mount, "name") == volume.get("name"):
                yield str(dig(mount, "mountPath")), str(name)
