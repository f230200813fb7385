"""The controllers that write a Secret for an object, and which of its keys they write."""

from typing import NamedTuple

from render.kube import kinds
from render.kube.fields import values_at
from render.kube.objects import Body, ObjectId, dig, group_kind, list_at, mapping_at, object_id

CERTIFICATE = ("cert-manager.io", "Certificate")
OUTLIVING_POLICIES = ("Orphan", "CreateOrMerge", "Merge", "None")
"""An ExternalSecret's values of `creationPolicy` under which it does not own its Secret."""


class WrittenSecret(NamedTuple):
    name: ObjectId
    keys: frozenset[str] | None
    """None where the controller replaces all of them."""

    def has_any(self, keys: set[str]) -> bool:
        return bool(keys) if self.keys is None else not self.keys.isdisjoint(keys)


def written_secret(body: Body) -> WrittenSecret | None:
    """Find the Secret that a Certificate or an ExternalSecret has its controller write."""
    own = object_id(body)
    if group_kind(body) == CERTIFICATE:
        name = ObjectId(*kinds.SECRET, own.namespace, str(dig(body, "spec", "secretName")))
        return WrittenSecret(name, frozenset({"tls.crt", "tls.key", "ca.crt"}))
    target = mapping_at(body, "spec", "target")
    if group_kind(body) != kinds.EXTERNAL_SECRET or target.get("creationPolicy") == "None":
        return None
    name = ObjectId(*kinds.SECRET, own.namespace, str(target.get("name") or own.name))
    merges = target.get("creationPolicy") in ("Merge", "CreateOrMerge")
    return WrittenSecret(name, _keys_of_external_secret(body) if merges else None)


def _keys_of_external_secret(body: Body) -> frozenset[str]:
    """Mirrors ApplyTemplate. The keys of `dataFrom` are in the store, so Git does not show them."""
    template = mapping_at(body, "spec", "target", "template")
    keys = set(map(str, mapping_at(template, "data")))
    sources = list_at(template, "templateFrom")
    for source in sources:
        if dig(source, "target") in (None, "Data"):
            items = (*list_at(source, "configMap", "items"), *list_at(source, "secret", "items"))
            as_values = (item for item in items if dig(item, "templateAs") in (None, "Values"))
            keys.update(str(dig(item, "key")) for item in as_values)
    if template.get("mergePolicy") == "Merge" or not (keys or sources):
        keys.update(map(str, values_at(body, "spec.data.*.secretKey").values()))
    return frozenset(keys)
