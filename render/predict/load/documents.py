"""Read Kubernetes objects from a file, as kustomize's resource factory does."""

import json
import re
from collections.abc import Iterator
from typing import Any

from render.kube.diagnostics import InputError, Position
from render.kube.kinds import CLUSTER_SCOPED
from render.kube.marks import LOCAL_CONFIG
from render.kube.objects import Body, annotations, dig, object_id
from render.kube.text import decode
from render.kube.yaml_reader import ANY, TEXT, Document, Shape, read_documents
from render.predict.load.faults import BuildError
from render.predict.load.simple_yaml import read_mappings
from render.predict.tree import Gap, Manifest

_TYPED_KEY = re.compile(rb"[ {,](?:[0-9]+|true|false):\s")
_OBJECT = Shape(keys={"metadata": Shape(keys={"annotations": Shape(rest=TEXT)})})


def read_objects(data: bytes, file: str) -> list[Manifest]:
    """Lists are unwrapped. Raises BuildError."""
    simple = read_mappings(data)
    if simple is not None and all(_is_one_object(body) for body, _ in simple):
        return [_settled(body, Position(file, line, 1)) for body, line in simple]
    try:
        return [
            found
            for document in read_documents(data, file)
            for found in _unwrap(document.value(_OBJECT), document, ())
        ]
    except InputError as error:
        raise BuildError.reading(error) from None


def readable_part(data: bytes, file: str) -> tuple[bytes, list[Gap]]:
    """kustomize looks for "\\n---" in the raw bytes, and reads one document where it finds none."""
    is_wide = b"\0" in data[:4]
    if not is_wide and (b"\n" in data or b"\r" not in data):
        return data, []
    try:
        text, documents = decode(data, file), read_documents(data, file)
    except InputError as error:
        raise BuildError.reading(error) from None
    if len(documents) < 2:
        return text.encode(), []
    first = "\n".join(text.split("\n")[: documents[1].at().line - 1])
    how = "as UTF-16 or UTF-32" if is_wide else "with CR line ends"
    reason = (
        f"{file} is saved {how}, so Flux sees only the first of its {len(documents)} documents; "
        "save it as UTF-8 with LF or CRLF line ends"
    )
    return first.encode(), [Gap(None, reason)]


def require_text_keys(data: bytes, file: str) -> None:
    """kustomize cannot write an object with a key such as a bare 9000. Raises BuildError."""
    if not _TYPED_KEY.search(data):
        return
    lines = decode(data, file).split("\n")
    for document in read_documents(data, file):
        for path in _typed_keys(document.value(), ()):
            at = document.at(path, key=True)
            if "".join(lines[at.line - 1 : at.line])[at.column - 1 :].startswith(str(path[-1])):
                raise BuildError(f"{file} has a key that is a number or a boolean; quote it", at)


def _typed_keys(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    if isinstance(value, dict | list) and path[-2:] != ("metadata", "annotations"):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str) and (step.isdecimal() or step in ("true", "false")):
                yield (*path, step)
            yield from _typed_keys(item, (*path, step))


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
    yield _settled(value, at)


def _is_one_object(body: Body) -> bool:
    kind, name = dig(body, "kind"), dig(body, "metadata", "name")
    return bool(kind and name) and type(kind) is type(name) is str and not kind.endswith("List")


def _settled(body: dict[str, Any], at: Position) -> Manifest:
    """kustomize rewrites every object's annotations as text, and drops the field if it is empty."""
    metadata = body["metadata"]
    found = metadata.get("annotations")
    if not found:
        metadata.pop("annotations", None)
    elif isinstance(found, dict):
        for key, value in found.items():
            if not isinstance(value, str):
                found[key] = json.dumps(value) if isinstance(value, int) else ""
    return Manifest(object_id(body), body, at)


def _not_an_object(why: str, value: Any, at: Position) -> BuildError:
    from render.kube.yaml_faults import LOOK_ALIKES, stray_character

    keys = [*value, *(dig(value, "metadata") or "")] if _has_keys(value) else [value]
    if odd := LOOK_ALIKES.search("".join(key for key in keys if isinstance(key, str))):
        stray = stray_character(odd[0], at)
        why += f", perhaps for a {stray.cause}"
    return BuildError(f"{at.file} holds a document that is no Kubernetes object: {why}", at)


def _has_keys(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("metadata") or "", dict | str)
