"""What a custom resource asks its operator to make, by having that object's spec in its own."""

from collections.abc import Iterator
from typing import Any

from render.kube import kinds
from render.kube.objects import Body, dig, group_kind
from render.yaml.reader import YamlPath

_SCRATCH = ("ephemeral", "workspaces")
"""Keys below which a claim lasts only as long as one Pod or one run."""
_MAKERS = {
    ("external-secrets.io", "ClusterExternalSecret"): ("ExternalSecret", "externalSecretSpec"),
    ("external-secrets.io", "ClusterPushSecret"): ("PushSecret", "pushSecretSpec"),
}
"""Kinds that make an object of another kind in many namespaces, and the field with its spec."""


def made_object(body: Body) -> Body:
    """Give the object that this one makes in each namespace, or itself if it makes none."""
    if group_kind(body) not in _MAKERS:
        return body
    kind, field = _MAKERS[group_kind(body)]
    return {**body, "kind": kind, "spec": dig(body, "spec", field)}


def embedded_claims(body: Body) -> dict[YamlPath, str]:
    """Map each place at which a custom resource has a claim's spec to the size that it asks for."""
    return {
        path: str(size)
        for path, part in _parts(body)
        if (size := dig(part, "resources", "requests", "storage"))
    }


def embedded_objects(body: Body) -> Iterator[Body]:
    """List the whole manifests in a custom resource. A mere reference has no `metadata`."""
    for _, part in _parts(body):
        if part.keys() >= {"apiVersion", "kind", "metadata"}:
            yield part


def _parts(body: Body) -> Iterator[tuple[YamlPath, Body]]:
    """List the mappings in the spec of a kind that we do not know to be mere configuration."""
    kind = group_kind(body)
    if not (kinds.is_known(kind) or kind == kinds.HELM_RELEASE):
        yield from _mappings(body.get("spec"), ("spec",))


def _mappings(value: Any, path: YamlPath) -> Iterator[tuple[YamlPath, Body]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _mappings(item, (*path, index))
    elif isinstance(value, dict) and value.get("enabled") is not False:
        yield path, value
        for name, item in value.items():
            if name not in _SCRATCH:
                yield from _mappings(item, (*path, name))
