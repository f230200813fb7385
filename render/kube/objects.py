"""An object's identity, and safe ways to look inside one that nobody has validated."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Body = dict[str, Any]
"""An object, a spec, or a part of either, as YAML gives it. It is not changed in place."""
GroupKind = tuple[str, str]


class ObjectId(NamedTuple):
    """What Flux's inventory keys on. The API version is no part of it."""

    group: str
    kind: str
    namespace: str
    """Empty for cluster scope."""
    name: str

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))

    @property
    def group_kind(self) -> GroupKind:
        return self.group, self.kind


def group_kind(body: Body) -> GroupKind:
    return f"{body.get('apiVersion', '')}".rpartition("/")[0], f"{body.get('kind', '')}"


def object_id(body: Body) -> ObjectId:
    """Read the identity as written. The caller settles whether the kind has a namespace."""
    metadata = _metadata(body)
    namespace, name = metadata.get("namespace") or "", metadata.get("name") or ""
    return ObjectId(*group_kind(body), str(namespace), str(name))


def defined_kind(definition: Body) -> GroupKind:
    """Name the kind that a CRD defines."""
    spec = definition.get("spec")
    return str(dig(spec, "group")), str(dig(spec, "names", "kind"))


def dig(value: Any, *path: str) -> Any:
    """Find the value at `path`, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def mapping_at(value: Any, *path: str) -> Body:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *path: str) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def is_same(one: Any, other: Any) -> bool:
    """Compare two values as JSON does. To Python, 1 equals True."""
    return one is other or (one == other and _has_same_booleans(one, other))


def _has_same_booleans(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return all(_has_same_booleans(item, other[key]) for key, item in one.items())
    if isinstance(one, list):
        return all(map(_has_same_booleans, one, other))
    return isinstance(one, bool) == isinstance(other, bool)


def annotations(body: Body) -> Body:
    found = _metadata(body).get("annotations")
    return found if isinstance(found, dict) else {}


def labels(body: Body) -> Body:
    found = _metadata(body).get("labels")
    return found if isinstance(found, dict) else {}


def _metadata(body: Body) -> Body:
    """Find the metadata without `dig`, since this runs many times for every object."""
    found = body.get("metadata") if isinstance(body, dict) else None
    return found if isinstance(found, dict) else {}


def pod_spec(body: Body) -> Body:
    """Find the Pod spec inside a Pod, a CronJob, or anything with a Pod template."""
    if not isinstance(spec := body.get("spec"), dict):
        return {}
    if body.get("kind") == "Pod":
        return spec
    if "template" in spec and (pod := mapping_at(spec, "template", "spec")):
        return pod
    return (
        mapping_at(spec, "jobTemplate", "spec", "template", "spec") if "jobTemplate" in spec else {}
    )


def named_owners(name: ObjectId, body: Body) -> Iterator[ObjectId]:
    """List each of its `ownerReferences`, both in its own namespace and with cluster scope."""
    for entry in list_at(body, "metadata", "ownerReferences"):
        if isinstance(entry, dict):
            for namespace in (name.namespace, ""):
                yield ObjectId(*group_kind(entry), namespace, str(entry.get("name")))


def is_sops_encrypted(body: Body) -> bool:
    """Mirrors kustomize-controller's isSOPSEncryptedResource."""
    return bool(dig(body, "sops", "mac"))


def is_ciphertext(value: object) -> bool:
    return isinstance(value, str) and value.startswith("ENC[")


def is_unseen(value: object) -> bool:
    """Tell whether a value is text that we cannot read: an unknown variable, or ciphertext."""
    return isinstance(value, str) and ("${" in value or is_ciphertext(value))


def is_visible(value: object) -> bool:
    return isinstance(value, str) and not is_unseen(value)


def scalars(value: Any) -> Iterator[str]:
    """List each text and number in a value, as text."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars(item)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)
