"""Updates that the API server refuses. Mirrors the Validate*Update functions of Kubernetes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from render.kube import kinds
from render.kube.data import resized
from render.kube.objects import (
    Body,
    GroupKind,
    annotations,
    dig,
    group_kind,
    is_ciphertext,
    is_sops_encrypted,
    list_at,
    mapping_at,
)
from render.kube.quantities import parse_quantity
from render.kube.volumes import is_default_class
from render.predict.apiserver.definitions import Definition
from render.predict.apiserver.normal import normal, secret_data
from render.predict.apiserver.refusal import Refusal

Classes = Mapping[str, Body]
"""The StorageClasses that the tree declares, by name."""

_REPLACE = "give the changed object a new name, so that Flux creates it and prunes the old one"
_MIGRATE = "add a second PVC with the new settings, copy the data, and only then drop this one"
_OLD_CLASS = "volume.beta.kubernetes.io/storage-class"
_READOPT = (
    "accept this finding and run `kubectl delete statefulset --cascade=orphan` on it after the "
    "merge, which keeps its Pods and PVCs"
)


def refused_updates(
    live: Body, desired: Body, classes: Classes, definition: Definition | None
) -> Iterator[Refusal]:
    yield from _immutable_fields(live, desired)
    if check := _CHECKS.get(group_kind(desired)):
        yield from check(live, desired, classes)
    for path in definition.immutable_changes(live, desired) if definition else ():
        yield Refusal(f"its CRD makes {path} immutable", f"keep {path} as it was")
    for path, shrinks in resized(live, desired):
        if shrinks:
            fix = f"keep {path} as it was, or restore a backup into a new, smaller one"
            yield Refusal(f"its operator does not let {path} shrink", fix)


def _immutable_fields(live: Body, desired: Body) -> Iterator[Refusal]:
    kind = group_kind(desired)
    for name, default in kinds.IMMUTABLE_FIELDS.get(kind, {}).items():
        old, new = (normal(dig(body, *name.split("."))) or default for body in (live, desired))
        if old != new and not _is_encrypted(old, new):
            way = {kinds.CLAIM: _MIGRATE, kinds.STATEFUL_SET: _READOPT}.get(kind, _REPLACE)
            # A finished Job with a time to live may be gone by now.
            lasts = dig(live, "spec", "ttlSecondsAfterFinished") is None
            yield Refusal(f"{name} is immutable", f"keep {name} as it was, or {way}", sure=lasts)


def _is_encrypted(*values: Any) -> bool:
    return any(map(is_ciphertext, values))


def _claim(live: Body, desired: Body, classes: Classes) -> Iterator[Refusal]:
    """The claim is taken to be bound."""
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    default = next((name for name, body in classes.items() if is_default_class(body)), None)
    for name, assigned in (("storageClassName", default), ("volumeName", None)):
        was, wanted = old.get(name), new.get(name)
        if was is not None and was != wanted and (was or name != "volumeName"):
            fix = f"keep spec.{name} as it was, or {_MIGRATE}"
            yield Refusal(f"spec.{name} is immutable", fix)
        elif was is None and wanted is not None and wanted != assigned:
            yield Refusal(
                f"spec.{name} can only be set to the value that the cluster gave the PVC",
                f"check spec.{name} of the live PVC before you merge",
                sure=False,
            )
    for name in ("dataSource", "dataSourceRef"):
        known = [normal(old.get("dataSource")), normal(old.get("dataSourceRef"))]
        if new.get(name) and normal(new[name]) not in known:
            yield Refusal(f"spec.{name} is immutable", f"keep spec.{name} as it was, or {_MIGRATE}")
    if annotations(live).get(_OLD_CLASS) != annotations(desired).get(_OLD_CLASS):
        fix = f"keep that annotation as it was, or {_MIGRATE}"
        yield Refusal(f"{_OLD_CLASS} is immutable", fix, sure=not new.get("storageClassName"))
    if _other_resources(old) != _other_resources(new):
        fix = f"keep spec.resources as it was, or {_MIGRATE}"
        yield Refusal("of spec.resources, only requests.storage may change", fix)
    class_name = old.get("storageClassName", new.get("storageClassName", default))
    yield from _resize(old, new, class_name, classes)


def _other_resources(spec: Body) -> object:
    resources = mapping_at(spec, "resources")
    requests = {**mapping_at(resources, "requests"), "storage": None}
    return normal({"limits": resources.get("limits"), "requests": requests})


def _resize(old: Body, new: Body, class_name: object, classes: Classes) -> Iterator[Refusal]:
    was, wanted = (dig(spec, "resources", "requests", "storage") for spec in (old, new))
    before, after = parse_quantity(was), parse_quantity(wanted)
    if was and not wanted:
        yield Refusal("it no longer requests storage", "correct the manifest")
    if before is None or after is None or before == after:
        return
    storage_class = classes.get(str(class_name))
    if after < before:
        yield Refusal(f"a PVC cannot shrink ({was} to {wanted})", f"keep {was}, or {_MIGRATE}")
    elif class_name == "":
        reason = f"a PVC without a class cannot grow ({was} to {wanted})"
        yield Refusal(reason, f"keep {was}, or {_MIGRATE}", invalid=False)
    elif dig(storage_class, "allowVolumeExpansion") is not True:
        named = f"class {class_name}" if class_name else "the default class"
        verdict = "does not allow expansion" if storage_class else "is not known to expand"
        yield Refusal(
            f"it grows from {was} to {wanted}, and {named} {verdict}",
            f"make sure that {named} has `allowVolumeExpansion: true`, or {_MIGRATE}",
            invalid=False,
            sure=storage_class is not None,
        )


def _deployment(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = (mapping_at(body, "spec", "strategy") for body in (live, desired))
    # An apply removes the whole block if it owned any of it.
    declared = old.get("rollingUpdate") is not None
    if new.get("type") == "Recreate" and old.get("type") != "Recreate" and not declared:
        yield Refusal(
            "strategy Recreate clashes with the rollingUpdate that the API server filled in",
            "first merge `rollingUpdate: {maxSurge: 0, maxUnavailable: 1}` in its strategy, so "
            "that Flux owns those fields, then switch to Recreate",
        )


def _job(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    changed = old.get("completions", 1) != new.get("completions", 1)
    if changed and old.get("completionMode") != "Indexed":
        yield Refusal("spec.completions is immutable", _REPLACE)


def _service(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    if "ExternalName" in (old.get("type"), new.get("type")):
        return
    was, wanted = old.get("clusterIP"), new.get("clusterIP")
    if wanted and wanted != was:
        fix = f"keep spec.clusterIP as it is on the cluster, or {_REPLACE}"
        yield Refusal("spec.clusterIP is immutable", fix, sure=bool(was) or wanted == "None")
    both_balanced = old.get("type") == new.get("type") == "LoadBalancer"
    if both_balanced and old.get("loadBalancerClass") != new.get("loadBalancerClass"):
        yield Refusal("spec.loadBalancerClass is immutable", _REPLACE)


def _frozen_data(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    if live.get("immutable") is not True:
        return
    if desired.get("immutable") is not True:
        yield Refusal("immutable: true cannot be unset", _REPLACE)
    elif _content(live) != _content(desired):
        readable = not (is_sops_encrypted(live) or is_sops_encrypted(desired))
        yield Refusal("it is immutable, and its data changes", _REPLACE, sure=readable)


def _content(body: Body) -> object:
    if group_kind(body) == kinds.SECRET:
        return secret_data(body)
    return mapping_at(body, "data"), mapping_at(body, "binaryData")


def _volume(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    for name in sorted({*old, *new} & kinds.VOLUME_SOURCES):
        if normal(old.get(name)) != normal(new.get(name)):
            yield Refusal(f"spec.{name} is immutable", _REPLACE)
    if old.get("nodeAffinity") and normal(old["nodeAffinity"]) != normal(new.get("nodeAffinity")):
        yield Refusal("spec.nodeAffinity is immutable", _REPLACE)


def _definition(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    kept = [dig(version, "name") for version in list_at(desired, "spec", "versions")]
    for version in list_at(live, "spec", "versions"):
        if dig(version, "storage") is True and version.get("name") not in kept:
            yield Refusal(
                f"it drops version {version.get('name')}, in which its objects are stored",
                "first merge the new storage version beside the old one and migrate the objects",
            )


def _applier(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    if dig(live, "spec", "interval") and dig(desired, "spec", "interval") is None:
        yield Refusal("spec.interval is required", "keep spec.interval")


_CHECKS: dict[GroupKind, Callable[[Body, Body, Classes], Iterator[Refusal]]] = {
    kinds.CLAIM: _claim,
    kinds.CONFIG_MAP: _frozen_data,
    kinds.CRD: _definition,
    kinds.DEPLOYMENT: _deployment,
    kinds.HELM_RELEASE: _applier,
    kinds.JOB: _job,
    kinds.KUSTOMIZATION: _applier,
    kinds.SECRET: _frozen_data,
    kinds.SERVICE: _service,
    kinds.VOLUME: _volume,
}
