"""Secrets, by their source. None of them holds a value that can be read."""

from collections.abc import Callable, Iterator, Mapping

from render.estate.project import Fields
from render.estate.resolve import Resolved
from render.kube import kinds, marks
from render.kube.diagnostics import Code, Problems, refusal
from render.kube.objects import annotations, group_kind, is_sops_encrypted, labels
from render.kube.yaml_reader import Path
from render.manifests.item import Item, Names, generated, new_object, our_labels, present
from render.manifests.user_files import UserFile

_FILE = "secrets.yaml"


def secret_names(resolved: Resolved) -> dict[str, str]:
    declared = {key: key for key in resolved.placement.project.secrets}
    return declared | {key: copy.name for key, copy in resolved.ties.copies.items()}


def secrets(resolved: Resolved, names: Names) -> Iterator[Item]:
    problems = Problems()
    for key in sorted(names.secrets):
        fields = resolved.placement.project.secrets.get(key, {"copy": {}})
        with problems:
            for source in SOURCES.keys() & fields.keys():
                yield from SOURCES[source](resolved, key, fields, names)
    problems.raise_any()


def allow_list(resolved: Resolved, key: str) -> dict[str, str]:
    """The annotations that let exactly its consumers copy a Secret."""
    if not (readers := resolved.ties.readers.get(key)):
        return {}
    return {
        marks.REPLICATION_ALLOWED: "true",
        marks.REPLICATION_ALLOWED_NAMESPACES: ",".join(sorted(set(readers))),
    }


def _copy(resolved: Resolved, key: str, _fields: Fields, _names: Names) -> Iterator[Item]:
    copy = resolved.ties.copies[key]
    if copy.is_rendered:
        notes = {marks.REPLICATE_FROM: copy.source, **allow_list(resolved, key)}
        item = _placeholder(resolved, copy.name, copy.type, notes, copy.field[:2])
        yield item._replace(secret_source="copy", key=key)


def _filled(resolved: Resolved, key: str, fields: Fields, _names: Names) -> Iterator[Item]:
    type_, notes = fields.get("type", "Opaque"), allow_list(resolved, key)
    item = _placeholder(resolved, key, type_, notes, ("secrets", key))
    yield item._replace(secret_source="filled")


def _placeholder(
    resolved: Resolved, name: str, type_: str, notes: Mapping[str, str], field: Path
) -> Item:
    placement = resolved.placement
    if type_ == "kubernetes.io/service-account-token":
        cause = "a service account's token must name its account, so it has no placeholder"
        at = placement.at(*field, "type")
        raise refusal(at, Code.BAD_VALUE, cause, "write the Secret as one of manifests")
    content = present(type=type_, data=dict(kinds.PLACEHOLDERS.get(type_, {})))
    body = new_object(placement, "v1", "Secret", name, notes, **content)
    return generated(placement, body, _FILE, *field)


def _external(resolved: Resolved, key: str, fields: Fields, _names: Names) -> Iterator[Item]:
    placement, external = resolved.placement, fields["external"]
    template = present(
        type=fields.get("type"), metadata=present(annotations=allow_list(resolved, key))
    )
    spec = {
        "refreshInterval": external.get("refreshInterval", "1h"),
        "secretStoreRef": {
            "kind": external.get("kind", "ClusterSecretStore"),
            "name": external["store"],
        },
        "target": present(name=key, template=template),
        "dataFrom": [{"extract": {"key": external["key"]}}],
    }
    body = new_object(placement, "external-secrets.io/v1", "ExternalSecret", key, spec=spec)
    yield generated(placement, body, _FILE, "secrets", key)


def _sops(resolved: Resolved, key: str, fields: Fields, names: Names) -> Iterator[Item]:
    """Flux does not verify the file's MAC, so its metadata may change. The rest may not."""
    placement = resolved.placement
    file = UserFile(placement, placement.path_of(fields["sops"]), names)
    found = file.objects()
    if len(found) != 1 or group_kind(found[0][0]) != kinds.SECRET:
        at, cause = placement.at("secrets", key, "sops"), f"{file.shown} must hold just one Secret"
        raise refusal(at, Code.BAD_MANIFEST, cause, "split it, or list it under manifests")
    body, origin = found[0]
    if not is_sops_encrypted(body):
        fix = "encrypt it: sops --encrypt --in-place --encrypted-regex '^(data|stringData)$' FILE"
        raise refusal(origin(), Code.PLAINTEXT_SECRET, "the file is not encrypted by SOPS", fix)
    if "type" in fields and body.get("type", fields["type"]) != fields["type"]:
        at, cause = placement.at("secrets", key, "type"), f"{file.shown} has another type"
        raise refusal(at, Code.CONFLICT, cause, "remove type here")
    metadata = present(
        name=key,
        namespace=placement.namespace,
        labels={**labels(body), **our_labels(placement)},
        annotations={**annotations(body), **allow_list(resolved, key)},
    )
    body = body | {"metadata": metadata} | present(type=fields.get("type"))
    item = generated(placement, body, _FILE, "secrets", key, authors=(origin,))
    yield item._replace(source=file.path)


SOURCES: Mapping[str, Callable[[Resolved, str, Fields, Names], Iterator[Item]]] = {
    "copy": _copy,
    "filled": _filled,
    "external": _external,
    "sops": _sops,
}
