"""Secrets, by their source. None of them holds a value that can be read."""

from collections.abc import Callable, Iterator, Mapping

from render.diagnostics import Code, Problems, refusal
from render.estate.model.secret import Secret
from render.estate.resolve import Resolved
from render.kube import kinds, marks
from render.kube.data import holds_data
from render.kube.objects import annotations, group_kind, is_sops_encrypted, labels
from render.manifests.generate.external_secrets import external_secret_objects
from render.manifests.item import (
    Item,
    Names,
    generated,
    new_object,
    our_labels,
    present,
    with_metadata,
)
from render.manifests.templates.user_files import UserFile
from render.yaml.reader import YamlPath

_FILE = "secrets.yaml"


def secret_names(resolved: Resolved) -> dict[str, str]:
    declared = {key: key for key in resolved.placement.project.secrets}
    return declared | {key: copy.name for key, copy in resolved.ties.copies.items()}


def secrets(resolved: Resolved, names: Names) -> Iterator[Item]:
    problems = Problems()
    for key in sorted(names.secrets):
        secret = resolved.placement.project.secrets.get(key) or Secret(None, {"copy": {}})
        with problems:
            for source in SOURCES.keys() & secret.sources.keys():
                items = [*SOURCES[source](resolved, key, secret, names)]
                yield from items[:-1]  # the generators of its passwords
                yield from (
                    i._replace(body=with_metadata(i.body, secret.metadata)) for i in items[-1:]
                )
    problems.raise_any()


def allow_list(resolved: Resolved, key: str) -> dict[str, str]:
    """The annotations that let exactly its consumers copy a Secret."""
    if not (readers := resolved.ties.readers.get(key)):
        return {}
    return {
        marks.REPLICATION_ALLOWED: "true",
        marks.REPLICATION_ALLOWED_NAMESPACES: ",".join(sorted(set(readers))),
    }


def _copy(resolved: Resolved, key: str, _secret: Secret, _names: Names) -> Iterator[Item]:
    copy = resolved.ties.copies[key]
    if copy.is_rendered:
        notes = {marks.REPLICATE_FROM: copy.source, **allow_list(resolved, key)}
        item = _placeholder(resolved, copy.name, copy.type, notes, copy.field[:2])
        yield item._replace(secret_source="copy", key=key)


def _filled(resolved: Resolved, key: str, secret: Secret, _names: Names) -> Iterator[Item]:
    type_, notes = secret.type or "Opaque", allow_list(resolved, key)
    item = _placeholder(resolved, key, type_, notes, ("secrets", key))
    yield item._replace(secret_source="filled", retire=secret.retire)


def _placeholder(
    resolved: Resolved, name: str, type_: str, notes: Mapping[str, str], field: YamlPath
) -> Item:
    placement = resolved.placement
    if type_ == "kubernetes.io/service-account-token":
        cause = "a service account's token must name its account, so it has no placeholder"
        at = placement.at(*field, "type")
        raise refusal(at, Code.BAD_VALUE, cause, "write the Secret as one of manifests")
    content = present(type=type_, data=dict(kinds.PLACEHOLDERS.get(type_, {})))
    body = new_object(placement, "v1", "Secret", name, notes, **content)
    return generated(placement, body, _FILE, *field)


def _external(resolved: Resolved, key: str, secret: Secret, _names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for body in external_secret_objects(placement, key, secret, allow_list(resolved, key)):
        durability = marks.Durability.KEPT if holds_data(body) else None
        yield generated(
            placement, body, _FILE, "secrets", key, durability=durability, retire=secret.retire
        )


def _sops(resolved: Resolved, key: str, secret: Secret, names: Names) -> Iterator[Item]:
    """Flux does not verify the file's MAC, so its metadata may change. The rest may not."""
    placement = resolved.placement
    file = UserFile(placement, placement.path_of(secret.sources["sops"]), names)
    found = file.objects()
    if len(found) != 1 or group_kind(found[0][0]) != kinds.SECRET:
        at, cause = placement.at("secrets", key, "sops"), f"{file.shown} must hold just one Secret"
        raise refusal(at, Code.BAD_MANIFEST, cause, "split it, or list it under manifests")
    body, origin = found[0]
    if not is_sops_encrypted(body):
        fix = "encrypt it: sops --encrypt --in-place --encrypted-regex '^(data|stringData)$' FILE"
        raise refusal(origin(), Code.PLAINTEXT_SECRET, "the file is not encrypted by SOPS", fix)
    if secret.type and body.get("type", secret.type) != secret.type:
        at, cause = placement.at("secrets", key, "type"), f"{file.shown} has another type"
        raise refusal(at, Code.CONFLICT, cause, "remove type here")
    metadata = present(
        name=key,
        namespace=placement.namespace,
        labels={**labels(body), **our_labels(placement)},
        annotations={**annotations(body), **allow_list(resolved, key)},
    )
    body = body | {"metadata": metadata} | present(type=secret.type)
    item = generated(placement, body, _FILE, "secrets", key, authors=(origin,))
    yield item._replace(source=file.path)


SOURCES: Mapping[str, Callable[[Resolved, str, Secret, Names], Iterator[Item]]] = {
    "copy": _copy,
    "filled": _filled,
    "external": _external,
    "sops": _sops,
}
