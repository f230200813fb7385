"""The table of references: the fields by which one object names another."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from render.kube import kinds
from render.kube.fields import values_at
from render.kube.objects import (
    Body,
    GroupKind,
    ObjectId,
    dig,
    group_kind,
    mapping_at,
    object_id,
    pod_spec,
)
from render.kube.stateful_sets import without_shadowed_volumes


class Reference(NamedTuple):
    target: ObjectId
    field: str
    """The key that names it, such as `claimName`."""


_ANY_SOURCE = (kinds.SOURCE_GROUP, "")
_ANY_CORE = ("", "")
_ANY = ("*", "")
"""A reference's own `kind` beats the table's, and the group `*` is read from its `apiVersion`."""

_FIELDS: Mapping[str, GroupKind] = {
    key: target
    for target, keys in {
        kinds.CLAIM: "claimName existingClaim sourcePVC destinationPVC",
        kinds.VOLUME: "volumeName",
        kinds.STORAGE_CLASS: "storageClassName storageClass",
        kinds.SNAPSHOT_CLASS: "volumeSnapshotClassName",
        ("networking.k8s.io", "IngressClass"): "ingressClassName",
        ("gateway.networking.k8s.io", "GatewayClass"): "gatewayClassName",
        ("scheduling.k8s.io", "PriorityClass"): "priorityClassName",
        ("node.k8s.io", "RuntimeClass"): "runtimeClassName",
        kinds.SECRET: "secret secretName secretRef secretKeyRef pullSecrets certificateRefs",
        kinds.CONFIG_MAP: "configMap configMapName configMapRef configMapKeyRef",
        kinds.SERVICE_ACCOUNT: "serviceAccountName",
        _ANY_SOURCE: "sourceRef chartRef",
        _ANY_CORE: "valuesFrom substituteFrom",
    }.items()
    for key in keys.split()
}
"""Keys that mean the same at any depth of any kind, a release's values included.

So does a key that ends in one, as `existingSecret` does. The value is a name,
a mapping with a `name`, or a list of either.
"""

_OWN_FIELDS: Mapping[GroupKind, Mapping[str, GroupKind]] = {
    kinds.HELM_RELEASE: {"spec.dependsOn": kinds.HELM_RELEASE},
    kinds.KUSTOMIZATION: {"spec.healthChecks": _ANY},
    kinds.EXTERNAL_SECRET: {"spec.secretStoreRef": (kinds.EXTERNAL_SECRET[0], "SecretStore")},
    ("cert-manager.io", "Certificate"): {"spec.issuerRef": ("cert-manager.io", "Issuer")},
    ("volsync.backube", "ReplicationSource"): {"spec.restic.repository": kinds.SECRET},
    ("volsync.backube", "ReplicationDestination"): {"spec.restic.repository": kinds.SECRET},
}
"""Fields that are references only at this place of this kind."""

_SECRET_WRITERS: Mapping[GroupKind, str] = {
    ("cert-manager.io", "Certificate"): "spec.secretName",
    kinds.EXTERNAL_SECRET: "spec.target.name",
    kinds.SEALED_SECRET: "metadata.name",
    ("onepassword.com", "OnePasswordItem"): "metadata.name",
}
"""Kinds whose controller writes a Secret, and the field that names it, by default after itself."""


def references(body: Body) -> Iterator[Reference]:
    """List what an object needs. A reference that is `optional` is no need."""
    kind, namespace = group_kind(body), object_id(body).namespace
    if kind in (kinds.CRD, kinds.CONFIG_MAP, kinds.SECRET):
        return
    for path, target in _OWN_FIELDS.get(kind, {}).items():
        for value in values_at(body, path).values():
            yield from _named(value, path.rpartition(".")[2], target, namespace)
    if account := pod_spec(body).get("serviceAccount"):  # the older spelling
        yield from _named(account, "serviceAccount", kinds.SERVICE_ACCOUNT, namespace)
    spec = body if kind == kinds.SERVICE_ACCOUNT else without_shadowed_volumes(body).get("spec")
    made = products(body)
    if kind == kinds.HELM_RELEASE and isinstance(spec, dict):
        yield from _search(spec.get("values"), str(spec.get("targetNamespace") or namespace))
        spec = spec | {"values": None}
    yield from (found for found in _search(spec, namespace) if found.target not in made)


def products(body: Body) -> list[ObjectId]:
    """List the objects that a controller creates for this one."""
    own, kind = object_id(body), group_kind(body)
    if kind == kinds.FLUX_INSTANCE and (sync := mapping_at(body, "spec", "sync")):
        name = str(sync.get("name") or own.namespace)
        made = (kinds.SOURCE_GROUP, str(sync.get("kind"))), kinds.KUSTOMIZATION
        return [ObjectId(*each, own.namespace, name) for each in made]
    if kind == kinds.ARTIFACT_GENERATOR:
        names = values_at(body, "spec.artifacts.*.name").values()
        return [
            ObjectId(kinds.SOURCE_GROUP, "ExternalArtifact", own.namespace, str(x)) for x in names
        ]
    path = _SECRET_WRITERS.get(kind)
    if not path or dig(body, "spec", "target", "creationPolicy") in ("Merge", "None"):
        return []
    return [ObjectId(*kinds.SECRET, own.namespace, str(dig(body, *path.split(".")) or own.name))]


def _search(value: Any, namespace: str) -> Iterator[Reference]:
    if isinstance(value, list):
        for item in value:
            yield from _search(item, namespace)
    elif isinstance(value, dict) and _is_needed(value):
        for key, item in value.items():
            if target := _target_of(str(key)):
                yield from _named(item, key, target, namespace)
            yield from _search(item, namespace)


@cache
def _target_of(key: str) -> GroupKind | None:
    endings = (key[at].lower() + key[at + 1 :] for at in range(len(key)) if key[at].isupper())
    return next((_FIELDS[name] for name in (key, *endings) if name in _FIELDS), None)


def _is_needed(section: Body) -> bool:
    return section.get("optional") is not True and section.get("enabled") is not False


def _named(value: Any, field: str, target: GroupKind, namespace: str) -> Iterator[Reference]:
    for item in value if isinstance(value, list) else [value]:
        entry = item if isinstance(item, dict) else {"name": item}
        group, kind = target[0], str(entry.get("kind") or target[1])
        if group == "*":
            group = group_kind(entry)[0]
        is_global = (group, kind) in kinds.CLUSTER_SCOPED
        space = "" if is_global else str(entry.get("namespace") or namespace)
        if isinstance(name := entry.get("name"), str) and name and _is_needed(entry):
            yield Reference(ObjectId(group, kind, space, name), field)
