"""Updates that the API server refuses. Mirrors the Validate*Update functions of Kubernetes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from render.kube import kinds
from render.kube.objects import (
    Body,
    GroupKind,
    annotations,
    dig,
    group_kind,
    is_sops_encrypted,
    list_at,
    mapping_at,
)
from render.kube.quantities import parse_quantity
from render.predict.model.normal import normal, secret_data, shown
from render.predict.model.state import Refusal
from render.predict.model.validation import faults_of

Classes = Mapping[str, Body]
"""The StorageClasses that the tree declares, by name."""

_REPLACE = "give the changed object a new name, so that Flux creates it and prunes the old one"
_MIGRATE = "add a second claim with the new settings, copy the data, and only then drop this one"
_READOPT = (
    "accept this finding and run `kubectl delete statefulset --cascade=orphan` on it after the "
    "merge, which keeps its Pods and claims"
)
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"


def refusal_of(live: Body | None, desired: Body, classes: Classes) -> Refusal | None:
    """The gravest objection to applying `desired` over `live`."""
    known = set(faults_of(live)) if live else set()
    found = [fault for fault in faults_of(desired) if fault not in known]
    if unsent := [fault for fault in found if not fault.invalid]:
        return unsent[0]  # it fails before the API server validates it
    if live:
        found += _immutable_fields(live, desired)
        if check := _CHECKS.get(group_kind(desired)):
            found += check(live, desired, classes)
    return max(found, key=lambda refusal: (refusal.sure, refusal.invalid), default=None)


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
    return any(isinstance(value, str) and value.startswith("ENC[") for value in values)


def _claim(live: Body, desired: Body, classes: Classes) -> Iterator[Refusal]:
    """The claim is taken to be bound."""
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    default = next(
        (name for name, body in classes.items() if annotations(body).get(_DEFAULT_CLASS) == "true"),
        None,
    )
    for name, assigned in (("storageClassName", default), ("volumeName", None)):
        was, wanted = old.get(name), new.get(name)
        if was is not None and was != wanted and (was or name != "volumeName"):
            fix = f"keep spec.{name} as it was, or {_MIGRATE}"
            yield Refusal(f"spec.{name} is immutable", fix)
        elif was is None and wanted is not None and wanted != assigned:
            yield Refusal(
                f"spec.{name} can only be set to the value that the cluster gave the claim",
                f"check spec.{name} of the live claim before you merge",
                sure=False,
            )
    for name in ("dataSource", "dataSourceRef"):
        known = [normal(old.get("dataSource")), normal(old.get("dataSourceRef"))]
        if new.get(name) and normal(new[name]) not in known:
            yield Refusal(f"spec.{name} is immutable", f"keep spec.{name} as it was, or {_MIGRATE}")
    class_name = old.get("storageClassName", new.get("storageClassName", default))
    yield from _resize(old, new, class_name, classes)


def _resize(old: Body, new: Body, class_name: object, classes: Classes) -> Iterator[Refusal]:
    was, wanted = (dig(spec, "resources", "requests", "storage") for spec in (old, new))
    before, after = parse_quantity(was), parse_quantity(wanted)
    if was and not wanted:
        yield Refusal("it no longer requests storage", "correct the manifest")
    if before is None or after is None or before == after:
        return
    was, wanted = shown(was), shown(wanted)
    storage_class = classes.get(str(class_name))
    if after < before:
        yield Refusal(f"a claim cannot shrink ({was} to {wanted})", f"keep {was}, or {_MIGRATE}")
    elif class_name == "":
        reason = f"a claim without a class cannot grow ({was} to {wanted})"
        yield Refusal(reason, f"keep {was}, or {_MIGRATE}", invalid=False)
    elif dig(storage_class, "allowVolumeExpansion") is not True:
        named = f"class {shown(class_name)}" if class_name else "the default class"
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
                f"it drops version {shown(version.get('name'))}, in which its objects are stored",
                "first merge the new storage version beside the old one and migrate the objects",
            )


_CHECKS: dict[GroupKind, Callable[[Body, Body, Classes], Iterator[Refusal]]] = {
    kinds.CLAIM: _claim,
    kinds.CONFIG_MAP: _frozen_data,
    kinds.CRD: _definition,
    kinds.DEPLOYMENT: _deployment,
    kinds.JOB: _job,
    kinds.SECRET: _frozen_data,
    kinds.SERVICE: _service,
    kinds.VOLUME: _volume,
}
