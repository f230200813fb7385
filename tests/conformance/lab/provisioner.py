"""Stand in for a CSI driver: make, grow and delete volumes that hold nothing."""

from collections.abc import Iterator

from tests.conformance.lab.api import Write, collection_of, path_of
from tests.conformance.lab.objects import (
    Body,
    Objects,
    claims_of,
    is_terminating,
    name_of,
    of_kind,
    status,
)

_DRIVER = "lab.example.com"


def storage_class(name: str, is_default: bool = False) -> Body:
    notes = {"storageclass.kubernetes.io/is-default-class": str(is_default).lower()}
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name, "annotations": notes},
        "provisioner": _DRIVER,
        "allowVolumeExpansion": True,
    }


def writes(objects: Objects) -> Iterator[Write]:
    mounted = {name for pod in of_kind(objects, "Pod") for name in claims_of(pod)}
    for claim in of_kind(objects, "PersistentVolumeClaim"):
        class_ = objects.get(f"StorageClass/{claim['spec'].get('storageClassName')}", {})
        waits = class_.get("volumeBindingMode") == "WaitForFirstConsumer"
        if not is_terminating(claim) and (name_of(claim) in mounted or not waits):
            yield from _provide(claim, class_, objects)
    for volume in of_kind(objects, "PersistentVolume"):
        is_released = status(volume).get("phase") in ("Released", "Failed")
        may_go = volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        if is_released and may_go and not is_terminating(volume):
            yield Write("DELETE", path_of(volume))


def _provide(claim: Body, class_: Body, objects: Objects) -> Iterator[Write]:
    requests = claim["spec"]["resources"]["requests"]
    if status(claim)["phase"] == "Bound":
        if status(claim).get("capacity") != requests:
            yield Write("PATCH", f"{path_of(claim)}/status", {"status": {"capacity": requests}})
    elif not claim["spec"].get("volumeName"):
        volume = _volume_for(claim, class_)
        if name_of(volume) not in objects:
            yield Write("POST", collection_of(volume), volume)


def _volume_for(claim: Body, class_: Body) -> Body:
    metadata, wanted = claim["metadata"], claim["spec"]
    spec = {
        "capacity": wanted["resources"]["requests"],
        "accessModes": wanted["accessModes"],
        "volumeMode": wanted["volumeMode"],
        "storageClassName": wanted.get("storageClassName", ""),
        "volumeAttributesClassName": wanted.get("volumeAttributesClassName"),
        "persistentVolumeReclaimPolicy": class_.get("reclaimPolicy", "Delete"),
        "claimRef": {field: metadata[field] for field in ("namespace", "name", "uid")},
        "csi": {"driver": _DRIVER, "volumeHandle": metadata["uid"]},
    }
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        # With the namespace in its name, it has the tag of the play that it belongs to.
        "metadata": {"name": f"pvc-{metadata['namespace']}-{metadata['uid']}"},
        "spec": spec,
    }
