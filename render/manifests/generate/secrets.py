"""Secrets, by their source. None of them holds a value that can be read."""

from collections.abc import Iterator, Mapping

from render.diagnostics import Code, Problems, refusal
from render.estate.model.secret import Encrypted, External, Filled, Secret
from render.estate.resolve import Resolved
from render.kube import kinds, marks
from render.kube.data import holds_data
from render.kube.objects import Body, annotations, group_kind, is_sops_encrypted, labels
from render.manifests.generate.external_secrets import external_secret, password_generators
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
    return declared | {key: copy.name for key, copy in resolved.relations.copies.items()}


def secrets(resolved: Resolved, names: Names) -> Iterator[Item]:
    problems = Problems()
    for key in sorted(names.secrets):
        secret = resolved.placement.project.secrets.get(key)
        with problems:
            if secret is None:  # the copy that backups need
                yield from _copy(resolved, key)
            else:
                yield from _declared(resolved, key, secret, names)
    problems.raise_any()


def _declared(resolved: Resolved, key: str, secret: Secret, names: Names) -> Iterator[Item]:
    items: list[Item] = []
    if key in resolved.relations.copies:
        items += _copy(resolved, key)
    elif isinstance(secret.source, Filled):
        items.append(_filled(resolved, key, secret))
    elif isinstance(secret.source, Encrypted):
        items.append(_encrypted(resolved, key, secret, secret.source, names))
    elif isinstance(secret.source, External):
        placement, notes = resolved.placement, _allow_list(resolved, key)
        for body in password_generators(placement, key, secret.source):
            yield _of_external_secrets(resolved, key, secret, body)
        body = external_secret(placement, key, secret.source, secret.type, notes)
        items.append(_of_external_secrets(resolved, key, secret, body))
    for item in items:
        yield item._replace(body=with_metadata(item.body, secret.metadata))


def _allow_list(resolved: Resolved, key: str) -> dict[str, str]:
    """Give the annotations that let exactly its consumers copy a Secret."""
    readers = resolved.relations.readers.get(key)
    if not readers:
        return {}
    return {
        marks.REPLICATION_ALLOWED: "true",
        marks.REPLICATION_ALLOWED_NAMESPACES: ",".join(sorted(set(readers))),
    }


def _copy(resolved: Resolved, key: str) -> Iterator[Item]:
    copy = resolved.relations.copies[key]
    if copy.is_rendered:
        notes = {marks.REPLICATE_FROM: copy.source, **_allow_list(resolved, key)}
        item = _placeholder(resolved, copy.name, copy.type, notes, copy.field[:2])
        yield item._replace(secret_source="copy", key=key)


def _filled(resolved: Resolved, key: str, secret: Secret) -> Item:
    type_, notes = secret.type or "Opaque", _allow_list(resolved, key)
    item = _placeholder(resolved, key, type_, notes, ("secrets", key))
    return item._replace(secret_source="filled", retire=secret.retire)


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


def _of_external_secrets(resolved: Resolved, key: str, secret: Secret, body: Body) -> Item:
    durability = marks.Durability.KEPT if holds_data(body) else None
    return generated(
        resolved.placement, body, _FILE, "secrets", key, durability=durability, retire=secret.retire
    )


def _encrypted(
    resolved: Resolved, key: str, secret: Secret, source: Encrypted, names: Names
) -> Item:
    """Take a SOPS file with our metadata. Flux does not verify its MAC, so that may change."""
    placement = resolved.placement
    file = UserFile(placement, placement.path_of(source.path), names)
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
        annotations={**annotations(body), **_allow_list(resolved, key)},
    )
    body = body | {"metadata": metadata} | present(type=secret.type)
    item = generated(placement, body, _FILE, "secrets", key, authors=(origin,))
    return item._replace(source=file.path)
