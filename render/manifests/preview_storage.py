"""Keep previews away from the storage of the environments that are kept."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from render.diagnostics import Code, Problems
from render.estate.placement import Placement
from render.kube import kinds
from render.kube.objects import Body, dig, list_at, pod_spec
from render.manifests.item import Item

_OWN_STORAGE = "give the preview storage of its own in an override, or repeat {} there to allow it"


class Storage(NamedTuple):
    """Storage that lives outside any namespace, so that a suffix does not set two users apart."""

    field: str
    """`volumeName`, `nfs` or `hostPath`."""
    holder: str
    """The PersistentVolume, the NFS server, or the cluster whose nodes have the path."""
    path: str = "/"

    def __str__(self) -> str:
        if self.field == "volumeName":
            return f"the PersistentVolume '{self.holder}'"
        if self.field == "nfs":
            return f"the NFS export {self.holder}:{self.path}"
        return f"the host path {self.path}"

    def contains(self, other: "Storage") -> bool:
        is_below = f"{other.path}/".startswith(f"{self.path.rstrip('/')}/")
        return (self.field, self.holder) == (other.field, other.holder) and is_below

    def overlaps(self, others: Collection["Storage"]) -> bool:
        return any(self.contains(other) or other.contains(self) for other in others)


def storage_of(cluster: str, items: Sequence[Item]) -> set[Storage]:
    """List all such storage that a Placement's objects use."""
    found = set()
    for item in items:
        if storage := _storage_of_claim_or_volume(cluster, item):
            found.add(storage)
        found.update(storage for storage, _ in _mounted_storage(cluster, item.body))
    return found


def without_kept_storage(
    placement: Placement, items: Sequence[Item], kept: Collection[Storage], problems: Problems
) -> list[Item]:
    """Give a preview new volumes and read-only mounts, unless an override has asked for more."""
    granted = list(_granted(placement.cluster, placement.overridden_fields))

    def is_forbidden(storage: Storage) -> bool:
        return storage.overlaps(kept) and not any(each.contains(storage) for each in granted)

    changed = []
    for item in items:
        body = deepcopy(item.body)
        storage = _storage_of_claim_or_volume(placement.cluster, item)
        if storage and is_forbidden(storage):
            _unbind(body, storage, item, problems)
        for storage, mount in _mounted_storage(placement.cluster, body):
            if not mount.get("readOnly") and is_forbidden(storage):
                mount["readOnly"] = True
                cause = f"previews mount {storage} read-only, since a kept environment uses it"
                fix = _OWN_STORAGE.format(storage.field)
                problems.warn(item.origin(), Code.CONFLICT, cause, fix)
        changed.append(item._replace(body=body))
    return changed


def _unbind(body: Body, storage: Storage, item: Item, problems: Problems) -> None:
    if item.kind == kinds.VOLUME:
        cause = f"{item.id} would let a preview write to {storage}, which a kept environment uses"
        fix = "put {{ environment }} in its path, or leave the manifest out in an override"
        problems.add(item.origin(), Code.CONFLICT, cause, fix)
        return
    del body["spec"]["volumeName"]
    if body["spec"].get("storageClassName") == "":  # nothing would provision it
        del body["spec"]["storageClassName"]
    cause = f"previews get an empty volume in place of {storage}, which a kept environment uses"
    problems.warn(item.origin(), Code.CONFLICT, cause, _OWN_STORAGE.format(storage.field))


def _storage_of_claim_or_volume(cluster: str, item: Item) -> Storage | None:
    kind = item.body["kind"]
    if kind == kinds.CLAIM[1] and (name := dig(item.body, "spec", "volumeName")):
        return Storage("volumeName", str(name))
    if kind == kinds.VOLUME[1]:
        return _storage_of_source(cluster, item.body.get("spec"))
    return None


def _storage_of_source(cluster: str, source: Any, sub_path: str = "") -> Storage | None:
    """Read a volume's source, in Kubernetes' form or as a mount of a spec gives it."""
    export, host_path = dig(source, "nfs"), dig(source, "hostPath")
    if isinstance(export, str):
        field, (holder, _, path) = "nfs", export.partition(":/")
    elif export:
        field, holder, path = "nfs", str(dig(export, "server")), str(dig(export, "path"))
    elif host_path:
        field, holder, path = "hostPath", cluster, str(dig(host_path, "path") or host_path)
    else:
        return None
    return Storage(field, holder.lower(), posixpath.normpath(f"/./{path}/{sub_path}"))


def _mounted_storage(cluster: str, body: Body) -> Iterator[tuple[Storage, Body]]:
    pod = pod_spec(body)
    for volume in list_at(pod, "volumes"):
        if not _storage_of_source(cluster, volume):
            continue
        for container in (*list_at(pod, "initContainers"), *list_at(pod, "containers")):
            for mount in list_at(container, "volumeMounts"):
                if isinstance(mount, dict) and mount.get("name") == volume.get("name"):
                    storage = _storage_of_source(cluster, volume, str(mount.get("subPath", "")))
                    assert storage
                    yield storage, mount


def _granted(cluster: str, overridden: Any) -> Iterator[Storage]:
    if isinstance(overridden, list):
        for item in overridden:
            yield from _granted(cluster, item)
    elif isinstance(overridden, dict):
        if name := overridden.get("volumeName"):
            yield Storage("volumeName", str(name))
        if not overridden.get("readOnly") and (storage := _storage_of_source(cluster, overridden)):
            yield storage
        yield from _granted(cluster, list(overridden.values()))
