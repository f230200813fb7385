"""Secrets: encrypted files, placeholders and ExternalSecrets."""

import posixpath

from render.importer.carried import but, carried, is_placeholder, users_metadata
from render.importer.compare import plain
from render.importer.draft import ANY_PATCH, Draft
from render.importer.sections.kustomization import own_retirement
from render.kube import kinds, marks
from render.kube.objects import Body, annotations, dig, is_sops_encrypted, list_at, object_id
from render.manifests.item import present
from render.yaml.search import read_loosely


def add_secrets(draft: Draft) -> None:
    for body in draft.find(kinds.SECRET):
        if is_placeholder(body) and marks.REPLICATE_FROM not in annotations(body):
            _add_filled(draft, body)
        else:
            _add_encrypted(draft, body)
    for body in draft.find(kinds.EXTERNAL_SECRET):
        _add_external(draft, body)


def _add_filled(draft: Draft, body: Body) -> None:
    field = ("secrets", object_id(body).name)
    if draft.takes(field, plain(carried(body, ())), leeway=ANY_PATCH, has_marks=True):
        fields = present(type=body.get("type"), filled=True) | users_metadata(body)
        draft.put(*field, fields | present(retire=own_retirement(draft, body)))


def _add_encrypted(draft: Draft, body: Body) -> None:
    name, file = object_id(body).name, _encrypted_file(draft, body)
    if file and draft.takes(("secrets", name), body, leeway=ANY_PATCH):
        path = f"secrets/{name}/{posixpath.basename(file)}"
        content = draft.subject.original.files[file].content
        draft.put("secrets", name, {"sops": draft.file(path, content, body)})


def _add_external(draft: Draft, body: Body) -> None:
    name = dig(body, "spec", "target", "name")
    if isinstance(name, str) and draft.takes(("secrets", name), body):
        secret_type = dig(body, "spec", "target", "template", "type")
        fields = present(type=secret_type, external=_external(body, name)) | users_metadata(body)
        draft.put("secrets", name, fields | present(retire=own_retirement(draft, body)))


def _encrypted_file(draft: Draft, body: Body) -> str | None:
    """Find the file that holds just this Secret. kustomize may have changed only its metadata."""
    original = draft.subject.original
    at = original.objects[object_id(body)].at
    if not (at and is_sops_encrypted(body) and at.file in original.files):
        return None
    found = [each for each, _ in read_loosely(original.files[at.file].content, at.file) if each]
    return at.file if len(found) == 1 and dig(found[0], "sops") == dig(body, "sops") else None


def _external(body: Body, secret: str) -> Body:
    spec, name = body["spec"], object_id(body).name
    sources, template = list_at(spec, "dataFrom"), dig(spec, "target", "template")
    keys = [key for source in sources if (key := dig(source, "extract", "key"))]
    generators = (dig(source, "sourceRef", "generatorRef") for source in sources)
    generator = next((each for each in generators if isinstance(each, dict)), None)
    remotes = {
        str(dig(each, "secretKey")): dig(each, "remoteRef") for each in list_at(spec, "data")
    }
    store = spec.get("secretStoreRef")
    is_once = spec.get("refreshPolicy") == "CreatedOnce"
    is_usual = spec["refreshInterval"] == "1h" and (is_once or not generator)
    return present(
        name=name != secret and name,
        store=dig(store, "name"),
        kind=store and dig(store, "kind") != "ClusterSecretStore" and "SecretStore",
        key=keys[0] if len(keys) == 1 else keys,
        data={key: _remote(remote) for key, remote in remotes.items()},
        generator=generator and but(generator, "apiVersion"),
        template=dig(template, "data"),
        labels=dig(template, "metadata", "labels"),
        refreshInterval=not is_usual and spec["refreshInterval"],
    )


def _remote(remote: object) -> object:
    return remote["key"] if isinstance(remote, dict) and remote.keys() == {"key"} else remote
