"""Updates that the API server refuses. Mirrors the Validate*Update functions of Kubernetes."""

from collections.abc import Callable, Iterator, Mapping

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
    is_unseen,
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

_OLD_CLASS = "volume.beta.kubernetes.io/storage-class"
_REPLACE = (
    "To change an immutable field, give the object a new name. Flux then creates that and prunes "
    "the old one."
)
_NEW_NAME = "give it a new name, so that Flux creates that and prunes the old one"
_MIGRATE = (
    "To change a PVC's class, mode or source, or to shrink it, add a second PVC, copy the data, "
    "and only then remove the first."
)
_READOPT = (
    "To change such a field of a StatefulSet, accept the finding and run `kubectl delete "
    "statefulset --cascade=orphan` on it after the merge. That keeps its Pods and PVCs."
)
_WAY_AROUND = {kinds.CLAIM: _MIGRATE, kinds.STATEFUL_SET: _READOPT}


def refused_updates(
    live: Body, desired: Body, classes: Classes, definition: Definition | None
) -> Iterator[Refusal]:
    yield from _immutable_fields(live, desired)
    if check := _CHECKS.get(group_kind(desired)):
        yield from check(live, desired, classes)
    if definition:
        for path in definition.immutable_changes(live, desired):
            yield Refusal(f"its CRD makes {path} immutable", f"keep {path} as it was")
    for path, shrinks in resized(live, desired):
        if shrinks:
            advice = "To get less storage, restore a backup into a new, smaller object."
            reason = f"its operator does not let {path} shrink"
            yield Refusal(reason, f"keep {path} as it was", advice=advice)


def _immutable(field: str, advice: str = _REPLACE, sure: bool = True) -> Refusal:
    return Refusal(f"{field} is immutable", f"keep {field} as it was", sure=sure, advice=advice)


def _immutable_fields(live: Body, desired: Body) -> Iterator[Refusal]:
    kind = group_kind(desired)
    # A finished Job with a time to live may be gone by now.
    lasts = dig(live, "spec", "ttlSecondsAfterFinished") is None
    for name, default in kinds.IMMUTABLE_FIELDS.get(kind, {}).items():
        old, new = (normal(dig(body, *name.split("."))) or default for body in (live, desired))
        if kind == kinds.SECRET and (is_unseen(old) or is_unseen(new)):
            continue  # a copy has the type of an original that Git does not show
        if old != new and not (is_ciphertext(old) or is_ciphertext(new)):
            yield _immutable(name, _WAY_AROUND.get(kind, _REPLACE), sure=lasts)


def _claim(live: Body, desired: Body, classes: Classes) -> Iterator[Refusal]:
    """Check the update of a claim, which is taken to be bound."""
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    default = next((name for name, body in classes.items() if is_default_class(body)), None)
    if not _moves_class_to_spec(live, desired):
        yield from _set_once("storageClassName", old, new, default)
        if annotations(live).get(_OLD_CLASS) != annotations(desired).get(_OLD_CLASS):
            yield _immutable(_OLD_CLASS, _MIGRATE)
    yield from _set_once("volumeName", old, new, None)
    sources = [normal(old.get("dataSource")), normal(old.get("dataSourceRef"))]
    for name in ("dataSource", "dataSourceRef"):
        if new.get(name) and normal(new[name]) not in sources:
            yield _immutable(f"spec.{name}", _MIGRATE)
    if _other_resources(old) != _other_resources(new):
        reason = "of spec.resources, only requests.storage may change"
        yield Refusal(reason, "keep the rest of spec.resources as it was", advice=_MIGRATE)
    class_name = old.get("storageClassName", new.get("storageClassName", default))
    yield from _resize(old, new, class_name, classes)


def _moves_class_to_spec(live: Body, desired: Body) -> bool:
    """Mirrors validateStorageClassUpgradeFromAnnotation."""
    name = annotations(live).get(_OLD_CLASS)
    if name is None or dig(live, "spec", "storageClassName") is not None:
        return False
    is_in_spec = dig(desired, "spec", "storageClassName") == name
    return is_in_spec and annotations(desired).get(_OLD_CLASS) in (None, name)


def _set_once(name: str, old: Body, new: Body, assigned: str | None) -> Iterator[Refusal]:
    """Check a field that the cluster fills in where Git does not, likely with `assigned`."""
    was, wanted = old.get(name), new.get(name)
    if was is None:
        if wanted not in (None, assigned):
            yield Refusal(
                f"spec.{name} can only be set to the value that the cluster gave the PVC",
                f"check spec.{name} of the live PVC before you merge",
                sure=False,
            )
    elif was != wanted and (was or name != "volumeName"):
        yield _immutable(f"spec.{name}", _MIGRATE)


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
        yield Refusal(f"a PVC cannot shrink ({was} to {wanted})", f"keep {was}", advice=_MIGRATE)
    elif class_name == "":
        reason = f"a PVC without a class cannot grow ({was} to {wanted})"
        yield Refusal(reason, f"keep {was}", invalid=False, advice=_MIGRATE)
    elif dig(storage_class, "allowVolumeExpansion") is not True:
        named = f"class {class_name}" if class_name else "the default class"
        verdict = "does not allow expansion" if storage_class else "is not known to expand"
        yield Refusal(
            f"it grows from {was} to {wanted}, and {named} {verdict}",
            f"make sure that {named} has `allowVolumeExpansion: true`",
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
            "first merge `rollingUpdate: {maxSurge: 0, maxUnavailable: 1}` in its strategy",
            advice="Flux removes only the fields that it has set. After that, Recreate works.",
        )


def _job(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    changed = old.get("completions", 1) != new.get("completions", 1)
    if changed and old.get("completionMode") != "Indexed":
        yield _immutable("spec.completions")


def _service(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    if "ExternalName" in (old.get("type"), new.get("type")):
        return
    was, wanted = old.get("clusterIP"), new.get("clusterIP")
    if wanted and wanted != was:
        yield _immutable("spec.clusterIP", sure=bool(was) or wanted == "None")
    both_balanced = old.get("type") == new.get("type") == "LoadBalancer"
    if both_balanced and old.get("loadBalancerClass") != new.get("loadBalancerClass"):
        yield _immutable("spec.loadBalancerClass")


def _frozen_data(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    if live.get("immutable") is not True:
        return
    if desired.get("immutable") is not True:
        yield Refusal("`immutable: true` cannot be unset", _NEW_NAME)
    elif _content(live) != _content(desired):
        readable = not (is_sops_encrypted(live) or is_sops_encrypted(desired))
        yield Refusal("it is immutable, and its data changes", _NEW_NAME, sure=readable)


def _content(body: Body) -> object:
    if group_kind(body) == kinds.SECRET:
        return secret_data(body)
    return mapping_at(body, "data"), mapping_at(body, "binaryData")


def _volume(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    old, new = mapping_at(live, "spec"), mapping_at(desired, "spec")
    for name in sorted({*old, *new} & kinds.VOLUME_SOURCES):
        if normal(old.get(name)) != normal(new.get(name)):
            yield _immutable(f"spec.{name}")
    if old.get("nodeAffinity") and normal(old["nodeAffinity"]) != normal(new.get("nodeAffinity")):
        yield _immutable("spec.nodeAffinity")


def _definition(live: Body, desired: Body, _: Classes) -> Iterator[Refusal]:
    kept = [dig(version, "name") for version in list_at(desired, "spec", "versions")]
    for version in list_at(live, "spec", "versions"):
        if dig(version, "storage") is True and version.get("name") not in kept:
            yield Refusal(
                f"it drops version {version.get('name')}, in which its objects are stored",
                "first merge the new storage version beside the old one",
                advice="A CRD can drop a version only once no object is stored in it.",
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
