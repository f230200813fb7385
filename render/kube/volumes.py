"""Which claims and snapshots rest on something that outlives them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from render.kube import kinds
from render.kube.objects import (
    Body,
    GroupKind,
    ObjectId,
    annotations,
    dig,
    group_kind,
    labels,
    mapping_at,
    object_id,
)

_RETAINS: Mapping[GroupKind, Callable[[Body], bool]] = {
    kinds.VOLUME: lambda body: (
        dig(body, "spec", "persistentVolumeReclaimPolicy") in (None, "Retain")
    ),
    kinds.STORAGE_CLASS: lambda body: body.get("reclaimPolicy") == "Retain",
    kinds.SNAPSHOT_CONTENT: lambda body: dig(body, "spec", "deletionPolicy") == "Retain",
    kinds.SNAPSHOT_CLASS: lambda body: body.get("deletionPolicy") == "Retain",
}
STORAGE_KINDS = (*_RETAINS, kinds.CLAIM, kinds.SNAPSHOT)


class Volumes:
    """The storage objects of one cluster. Give it every version that may be live."""

    def __init__(self, bodies: Iterable[Body], live: Iterable[Body] = ()) -> None:
        """`live` are those read from the cluster, which show what is really bound."""
        self._bodies: dict[GroupKind, list[Body]] = defaultdict(list)
        for body in bodies:
            if (kind := group_kind(body)) in _RETAINS or kind == kinds.CLAIM:
                self._bodies[kind].append(body)
        self._by_name: dict[tuple[GroupKind, object], list[Body]] = defaultdict(list)
        self._bound: dict[ObjectId, tuple[GroupKind, str]] = {}
        for body in live:
            if volume := dig(body, "spec", "volumeName"):
                self._bound[object_id(body)] = kinds.VOLUME, volume
            elif content := dig(body, "status", "boundVolumeSnapshotContentName"):
                self._bound[object_id(body)] = kinds.SNAPSHOT_CONTENT, content
            elif group_kind(body) in _RETAINS:
                self._by_name[group_kind(body), object_id(body).name].append(body)
        for kind in _RETAINS:
            for body in self._bodies[kind]:
                self._by_name[kind, object_id(body).name].append(body)
        self._reserved: dict[ObjectId, list[Body]] = {}
        for volume in self._bodies[kinds.VOLUME]:
            if claim := _reserved_for(volume):
                self._reserved.setdefault(claim, []).append(volume)
        self._free: dict[str, list[Body]] = {}

    def retainer(self, body: Body) -> ObjectId | None:
        """Find the volume, content or class whose `Retain` keeps this object's data."""
        backing = self._backing(body)
        is_retained = backing and all(_RETAINS[group_kind(x)](x) for x in backing)
        return object_id(backing[0]) if is_retained else None

    def volumes_of(self, claim: Body) -> set[ObjectId]:
        """List the volumes of the tree that a claim may be bound to."""
        return {object_id(x) for x in self._backing(claim) if group_kind(x) == kinds.VOLUME}

    def binds_late(self, claim: Body) -> bool:
        """Tell whether a claim stays Pending until a Pod mounts it."""
        name = dig(claim, "spec", "storageClassName")
        classes = self._named(kinds.STORAGE_CLASS, name)
        if name is None:
            classes = list(filter(is_default_class, self._bodies[kinds.STORAGE_CLASS]))
        is_late = {body.get("volumeBindingMode") == "WaitForFirstConsumer" for body in classes}
        is_reserved = object_id(claim) in self._reserved
        return is_late == {True} and not (dig(claim, "spec", "volumeName") or is_reserved)

    def _backing(self, body: Body) -> list[Body]:
        """Find what a claim or snapshot may be bound to, or else the class that provisions it."""
        spec = mapping_at(body, "spec")
        if bound := self._bound.get(object_id(body)):
            return self._named(*bound)
        if group_kind(body) == kinds.SNAPSHOT:
            if content := dig(spec, "source", "volumeSnapshotContentName"):
                return self._named(kinds.SNAPSHOT_CONTENT, content)
            return self._named(kinds.SNAPSHOT_CLASS, spec.get("volumeSnapshotClassName"))
        if group_kind(body) != kinds.CLAIM:
            return []
        if spec.get("volumeName"):
            return self._named(kinds.VOLUME, spec["volumeName"])
        reserved = self._reserved.get(object_id(body))
        provisioning = self._named(kinds.STORAGE_CLASS, spec.get("storageClassName"))
        if reserved or not (free := self._free_volumes(spec)):
            return reserved or provisioning
        is_static = (x.get("provisioner") == "kubernetes.io/no-provisioner" for x in provisioning)
        return free if all(is_static) else free + provisioning

    def _named(self, kind: GroupKind, name: object) -> list[Body]:
        return self._by_name.get((kind, name), []) if isinstance(name, str) else []

    def _free_volumes(self, spec: Body) -> list[Body]:
        """List the volumes that the binder may pick, if there are enough for all who ask."""
        wish = spec.get("storageClassName"), spec.get("selector")
        if repr(wish) not in self._free:
            self._free[repr(wish)] = self._find_free(*wish)
        return self._free[repr(wish)]

    def _find_free(self, wanted: object, selector: object) -> list[Body]:
        taken = {str(dig(claim, "spec", "volumeName")) for claim in self._bodies[kinds.CLAIM]}
        free = [
            volume
            for volume in self._bodies[kinds.VOLUME]
            if (dig(volume, "spec", "storageClassName") or "") == wanted
            and not (_reserved_for(volume) or object_id(volume).name in taken)
            and mapping_at(selector, "matchLabels").items() <= labels(volume).items()
        ]
        rivals = {
            object_id(claim)
            for claim in self._bodies[kinds.CLAIM]
            for other in [mapping_at(claim, "spec")]
            if (other.get("storageClassName"), other.get("selector")) == (wanted, selector)
            and not other.get("volumeName")
        } - self._reserved.keys()
        return free if len(set(map(object_id, free))) >= len(rivals) else []


def is_default_class(body: Body) -> bool:
    return annotations(body).get("storageclass.kubernetes.io/is-default-class") == "true"


def _reserved_for(volume: Body) -> ObjectId | None:
    claim = mapping_at(volume, "spec", "claimRef")
    if not claim:
        return None
    return ObjectId(*kinds.CLAIM, str(claim.get("namespace")), str(claim.get("name")))
