"""Read Kubernetes objects from a file, as kustomize's resource factory does."""

import json
from collections.abc import Iterator
from typing import Any

from render.kube.diagnostics import InputError, Position
from render.kube.kinds import CLUSTER_SCOPED
from render.kube.objects import Body, annotations, dig, object_id
from render.kube.yaml_reader import ANY, TEXT, Document, Shape, read_documents
from render.predict.load.faults import BuildError
from render.predict.tree import Manifest

LOCAL_CONFIG = "config.kubernetes.io/local-config"
_OBJECT = Shape(keys={"metadata": Shape(keys={"annotations": Shape(rest=TEXT)})})


def read_objects(data: bytes, file: str) -> list[Manifest]:
    """Lists are unwrapped. Raises BuildError."""
    try:
        return [
            found
            for document in read_documents(data, file)
            for found in _unwrap(document.value(_OBJECT), document, ())
        ]
    except InputError as error:
        raise BuildError.reading(error) from None


def read_loosely(data: bytes | str, file: str) -> list[tuple[Any, Position]]:
    """The documents of a file that is only being searched: none if it is broken."""
    try:
        return [(document.value(ANY), document.at()) for document in read_documents(data, file)]
    except InputError:
        return []


def manifest(body: Body, at: Position | None) -> Manifest:
    identity = object_id(body)
    found = Manifest(identity, body, at)
    return without_namespace(found) if identity[:2] in CLUSTER_SCOPED else found


def without_namespace(found: Manifest) -> Manifest:
    """The API server ignores the namespace of a cluster-scoped object."""
    if not found.id.namespace:
        return found
    metadata = {key: value for key, value in found.body["metadata"].items() if key != "namespace"}
    return Manifest(found.id._replace(namespace=""), {**found.body, "metadata": metadata}, found.at)


def is_local_config(body: Body) -> bool:
    return str(annotations(body).get(LOCAL_CONFIG, "false")) != "false"


def as_json(value: Any) -> bytes:
    """JSON that a YAML parser reads alike: it knows no surrogate pairs, and more line breaks."""
    text = json.dumps(value, ensure_ascii=False)
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in text)
    return text.encode()


def _unwrap(value: Any, document: Document, path: tuple[str | int, ...]) -> Iterator[Manifest]:
    if value is None or value == {}:
        return
    at = document.at(path)
    if not isinstance(value, dict):
        raise _not_an_object("it is not a mapping", value, at)
    kind = value.get("kind")
    if not kind or not isinstance(kind, str):
        raise _not_an_object("it has no kind", value, at)
    if kind.endswith("List") and "items" in value:
        if not isinstance(value["items"] or [], list):
            raise _not_an_object("its items are not a list", value, at)
        for index, item in enumerate(value["items"] or ()):
            yield from _unwrap(item, document, (*path, "items", index))
        return
    name = dig(value, "metadata", "name")
    if name in (None, "") or isinstance(name, dict | list):
        if kind.endswith("List"):
            return
        raise _not_an_object("it has no metadata.name", value, at)
    _settle_annotations(value["metadata"])
    yield Manifest(object_id(value), value, at)


def _settle_annotations(metadata: dict[str, Any]) -> None:
    """kustomize rewrites every object's annotations as text, and drops the field if it is empty."""
    found = metadata.get("annotations")
    if not found:
        metadata.pop("annotations", None)
    elif isinstance(found, dict):
        for key, value in found.items():
            if not isinstance(value, str):
                found[key] = ""


def _not_an_object(why: str, value: Any, at: Position) -> BuildError:
    from render.kube.yaml_faults import LOOK_ALIKES, stray_character

    keys = [*value, *(dig(value, "metadata") or "")] if _has_keys(value) else [value]
    if odd := LOOK_ALIKES.search("".join(key for key in keys if isinstance(key, str))):
        stray = stray_character(odd[0], at)
        why += f", perhaps for a {stray.cause}"
    return BuildError(f"{at.file} holds a document that is no Kubernetes object: {why}", at)


def _has_keys(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("metadata") or "", dict | str)
