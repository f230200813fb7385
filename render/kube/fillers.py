"""Which objects a controller fills from which others, so that an edit of one reaches the other."""

import re
from collections.abc import Iterable, Iterator

from render.kube import kinds
from render.kube.fields import values_at
from render.kube.objects import Body, ObjectId, annotations, dig, group_kind, object_id
from render.kube.references import products

VALUE_KINDS = (kinds.CONFIG_MAP, kinds.SECRET)
"""The kinds from which a build takes values or variables."""
_PULLS = re.compile(r"/(replicate-from|reflects|copyFrom)$")
_PUSHES = re.compile(r"/(replicate-to|replicate-to-matching|reflection-auto-enabled)$")
"""Annotations of kubernetes-replicator, reflector and flux-operator, on a copy and on a source."""
_CLUSTER_EXTERNAL_SECRET = (kinds.EXTERNAL_SECRET[0], "ClusterExternalSecret")
_SOURCE_FIELDS = {
    kinds.ARTIFACT_GENERATOR: "spec.sources.*",
    (kinds.SOURCE_GROUP, "GitRepository"): "spec.include.*.repository",
    (kinds.SOURCE_GROUP, "HelmChart"): "spec.sourceRef",
}
"""Where a Flux source names those that it is made of."""


def fills(bodies: Iterable[Body]) -> dict[ObjectId, list[ObjectId]]:
    """Map each object to those that get content from it. No namespace stands for any."""
    found: dict[ObjectId, list[ObjectId]] = {}
    for body in bodies:
        for origin in _origins(body):
            found.setdefault(origin, []).append(object_id(body))
        if made := [*products(body), *_made_anywhere(body)]:
            found.setdefault(object_id(body), []).extend(made)
    return found


def all_filled(bodies: Iterable[Body]) -> set[ObjectId]:
    """List what controllers make for these. Look for each of a name's `spellings` in it."""
    return {name for made in fills(bodies).values() for name in made}


def spellings(name: ObjectId) -> set[ObjectId]:
    return {name, in_any_namespace(name)}


def in_any_namespace(name: ObjectId) -> ObjectId:
    return name._replace(namespace="")


def copy_source(body: Body) -> ObjectId | None:
    """Name the ConfigMap or Secret of which this one is a copy."""
    for key, value in annotations(body).items():
        if _PULLS.search(key):
            namespace, _, name = str(value).rpartition("/")
            return ObjectId(*group_kind(body), namespace or object_id(body).namespace, name)
    return None


def _origins(body: Body) -> Iterator[ObjectId]:
    kind = group_kind(body)
    if kind in VALUE_KINDS and (source := copy_source(body)):
        yield source
    if kind not in _SOURCE_FIELDS:
        return
    for entry in values_at(body, _SOURCE_FIELDS[kind]).values():
        namespace = str(dig(entry, "namespace") or object_id(body).namespace)
        named = str(dig(entry, "kind") or kind[1]), namespace, str(dig(entry, "name"))
        yield ObjectId(kinds.SOURCE_GROUP, *named)


def _made_anywhere(body: Body) -> Iterator[ObjectId]:
    kind, spec = group_kind(body), body.get("spec")
    if kind in VALUE_KINDS and any(map(_PUSHES.search, annotations(body))):
        yield in_any_namespace(object_id(body))
    elif kind == _CLUSTER_EXTERNAL_SECRET:
        name = dig(spec, "externalSecretSpec", "target", "name") or dig(spec, "externalSecretName")
        yield ObjectId(*kinds.SECRET, "", str(name or object_id(body).name))
