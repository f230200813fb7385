"""Read Kubernetes objects from a file, as kustomize's resource factory does."""

import json
import re
from collections.abc import Iterator
from typing import Any

from render.diagnostics import InputError, Position
from render.kube.kinds import CLUSTER_SCOPED
from render.kube.marks import LOCAL_CONFIG
from render.kube.objects import Body, annotations, dig, mapping_at, object_id
from render.predict.build.outcome import Manifest
from render.predict.errors import BuildError
from render.predict.unread import Obstacle, Unread
from render.text import decode
from render.yaml.faults import LOOK_ALIKES, stray_character
from render.yaml.reader import LENIENT, TEXT, Document, Shape, read_documents

ORIGIN = "config.kubernetes.io/origin"
_TYPED_KEY = re.compile(rb"[ {,](?:[0-9]+|true|false):\s")
_ANNOTATIONS = Shape(rest=TEXT, last_wins=True, joins=True)
_OBJECT = Shape(keys={"metadata": Shape(keys={"annotations": _ANNOTATIONS})})
_CR = b"\r"
_LONE_CR = re.compile(rb"\r(?!\n)")
_SEPARATOR = re.compile(rb"\n---(.*)\n")
_AFTER_END = re.compile(rb"(?m)^\.\.\.\s(?:(?!---).*\n?)*")


def read_objects(data: bytes, file: str) -> list[Manifest]:
    """Read a file's objects, with lists unwrapped. Raises BuildError."""
    try:
        return [
            found
            for document in read_documents(data, file)
            for found in _unwrap(document.value(_OBJECT), document, ())
        ]
    except InputError as error:
        raise BuildError.reading(error) from None


def readable_part(data: bytes, file: str) -> tuple[bytes, list[Unread]]:
    """Leave out the documents that kustomize does not see. Mirrors kyaml's splitDocuments.

    It splits the raw bytes at lines `---` that have an LF on both sides, and reads one document
    from each piece. Raises BuildError.
    """
    is_wide = b"\0" in data[:4]
    if not is_wide and not (_CR in data and _LONE_CR.search(data)):
        return _up_to_end_markers(data, file) if b"\n..." in data else (data, [])
    first, *rest = _SEPARATOR.split(data)
    try:
        text = _first_document(first, file)
        for separator, piece in zip(rest[::2], rest[1::2], strict=True):
            if separator.strip()[:1] not in (b"", b"#"):
                cause = f"{file} has a line '---' that ends in CR; save it with LF line ends"
                raise BuildError(cause, Position(file, text.count("\n") + 2))
            text += f"\n---{_blanked(decode(separator.removesuffix(_CR), file))}\n"
            text += _first_document(piece, file)
        whole, seen = len(read_documents(data, file)), len(read_documents(text, file))
    except InputError as error:
        raise BuildError.reading(error) from None
    if seen == whole:
        return text.encode(), []
    how = "as UTF-16 or UTF-32" if is_wide else "with CR line ends"
    reason = (
        f"{file} is saved {how}, so Flux sees only {seen} of its {whole} documents; "
        "save it as UTF-8 with LF or CRLF line ends"
    )
    return text.encode(), [Unread(Obstacle.SKIPPED_BY_FLUX, reason)]


def _first_document(piece: bytes, file: str) -> str:
    """Blank the later ones, so that lines keep their numbers."""
    text = decode(piece.removesuffix(_CR), file)
    documents = read_documents(text, file)
    if len(documents) < 2:
        return text
    lines = text.splitlines(keepends=True)
    end = documents[1].at().line - 1
    return "".join(lines[:end]) + _blanked("".join(lines[end:]))


def _blanked(text: str) -> str:
    return "\n" * text.count("\n")


def _up_to_end_markers(data: bytes, file: str) -> tuple[bytes, list[Unread]]:
    if not any(re.search(rb"\n\s*[^#\s]", rest) for rest in _AFTER_END.findall(data)):
        return data, []
    reason = f"Flux does not see what follows a line '...' in {file}; make that line '---'"
    return _AFTER_END.sub(lambda rest: b"\n" * rest[0].count(b"\n"), data), [
        Unread(Obstacle.SKIPPED_BY_FLUX, reason)
    ]


def require_text_keys(data: bytes, file: str) -> None:
    """Raise BuildError for a key such as a bare 9000, which kustomize cannot write."""
    if not _TYPED_KEY.search(data):
        return
    lines = decode(data, file).split("\n")
    for document in read_documents(data, file):
        for path in _typed_keys(document.value(LENIENT), ()):
            at = document.at(path, key=True)
            if "".join(lines[at.line - 1 : at.line])[at.column - 1 :].startswith(str(path[-1])):
                raise BuildError(f"{file} has a key that is a number or a boolean; quote it", at)


def _typed_keys(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    if isinstance(value, dict | list) and path[-2:] != ("metadata", "annotations"):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str) and (step.isdecimal() or step in ("true", "false")):
                yield (*path, step)
            yield from _typed_keys(item, (*path, step))


def scoped_manifest(body: Body, at: Position | None) -> Manifest:
    identity = object_id(body)
    found = Manifest(identity, body, at)
    return without_namespace(found) if identity[:2] in CLUSTER_SCOPED else found


def without_namespace(found: Manifest) -> Manifest:
    """Drop the namespace, as the API server does for a cluster-scoped object."""
    if not found.id.namespace:
        return found
    metadata = {key: value for key, value in found.body["metadata"].items() if key != "namespace"}
    return Manifest(found.id._replace(namespace=""), {**found.body, "metadata": metadata}, found.at)


def with_common_metadata(body: Body, labels: Body, notes: Body) -> Body:
    """Mirrors ssa/utils.SetCommonMetadata."""
    merged = {
        field: {**mapping_at(body, "metadata", field), **pairs}
        for field, pairs in (("labels", labels), ("annotations", notes))
        if pairs
    }
    return {**body, "metadata": {**body["metadata"], **merged}}


def without_origin(body: Body) -> Body:
    """Take off the annotation in which we had kustomize name the object's file."""
    metadata = {key: value for key, value in body["metadata"].items() if key != "annotations"}
    kept = {key: value for key, value in annotations(body).items() if key != ORIGIN}
    return {**body, "metadata": metadata | ({"annotations": kept} if kept else {})}


def is_local_config(body: Body) -> bool:
    return str(annotations(body).get(LOCAL_CONFIG, "false")) != "false"


def as_json(value: Any) -> bytes:
    """Write JSON that YAML reads alike: with no surrogate pairs, and odd line breaks escaped."""
    text = json.dumps(value, ensure_ascii=False)
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in text)
    return text.encode()


def _unwrap(value: Any, document: Document, path: tuple[str | int, ...]) -> Iterator[Manifest]:
    if value is None or value == {} or (value == [] and not path):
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


def _settled(body: dict[str, Any], at: Position) -> Manifest:
    """Turn the annotations into text, and drop the field if it is empty, as kustomize does."""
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
    keys = [*value, *(dig(value, "metadata") or "")] if _has_keys(value) else [value]
    if odd := LOOK_ALIKES.search("".join(key for key in keys if isinstance(key, str))):
        stray = stray_character(odd[0], at)
        why += f", perhaps for a {stray.cause}"
    return BuildError(f"{at.file} holds a document that is not a Kubernetes object: {why}", at)


def _has_keys(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("metadata") or "", dict | str)
