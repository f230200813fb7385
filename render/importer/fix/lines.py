"""Add the prune mark to an object in a file, by adding lines and changing no other byte.

Rather than know every way to write a mapping, it tries a few places and keeps the first after
which the document reads as before, plus the mark.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from render.diagnostics import InputError, Position
from render.flux.markers import PRUNE_DISABLED
from render.kube.objects import Body, annotations, labels, list_at, mapping_at
from render.yaml.reader import Document, read_documents

_LINE = re.compile(rb".*?(?:\r\n?|\n|\xc2\x85|\xe2\x80[\xa8\xa9])|.+")
"""Lines as YAML counts them."""
_GENERATED = re.compile(rb"(?m)^#.*DO NOT EDIT")

UNKNOWN_FILE = "the build does not show which file it comes from"

Steps = tuple[str | int, ...]


class CannotMark(Exception):
    """With the reason, as a clause."""


class Insertion(NamedTuple):
    after_line: int
    text: bytes


class ManifestFile:
    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._lines: list[bytes] = _LINE.findall(content)
        self._is_generated = bool(_GENERATED.search(content[:300]))
        try:
            self._documents = read_documents(content, path)
        except InputError:
            self._documents = []
        self._starts = [document.at().line for document in self._documents]

    def mark(self, at: Position, kind: str) -> Insertion:
        """The lines that mark the object which starts at `at`. Raises CannotMark."""
        if self._is_generated:
            raise CannotMark("its file is generated; add the mark with a kustomize patch")
        index = bisect_right(self._starts, at.line) - 1
        if index < 0:
            raise CannotMark(UNKNOWN_FILE)
        document = self._documents[index]
        value = document.value_as_helm_reads_it()
        steps, body = _object_at(document, value, at.line, ())
        if body.get("kind") != kind:
            raise CannotMark(UNKNOWN_FILE)
        if mapping_at(value, "sops"):
            raise CannotMark("its file is encrypted, and an edit without `sops` breaks its MAC")
        if PRUNE_DISABLED.on(body):
            raise CannotMark("its file has the mark, but the build takes it off")
        if PRUNE_DISABLED.key in {**annotations(body), **labels(body)}:
            raise CannotMark("its file gives the mark another value")

        start, end = self._starts[index] - 1, [*self._starts, len(self._lines) + 1][index + 1] - 1
        for field, marked in with_mark(body).items():
            wanted = _replaced(value, steps, marked)
            for line, text in self._places(document, steps, body, field):
                tried = b"".join([*self._lines[start:line], text, *self._lines[line:end]])
                if self._reads_as(tried, wanted):
                    return Insertion(line, text)
        raise CannotMark("its metadata is on one line, or shared through an anchor")

    def with_lines(self, insertions: set[Insertion]) -> bytes:
        lines = list(self._lines)
        for line, text in sorted(insertions, reverse=True):
            lines.insert(line, text)
        return b"".join(lines)

    def _places(
        self, document: Document, steps: Steps, body: Body, field: str
    ) -> Iterator[Insertion]:
        def key_at(*path: str) -> Position:
            return document.at((*steps, "metadata", *path), key=True)

        metadata = mapping_at(body, "metadata")
        if not metadata:
            return
        margin = key_at(next(iter(metadata))).column - 1
        inner = margin + max(margin - key_at().column + 1, 1)
        key, value = PRUNE_DISABLED
        if field in metadata:
            if present := mapping_at(metadata, field):
                inner = max(key_at(field, name).column for name in present) - 1
            afters = [key_at(field).line]
            forms = [[(inner, f"{key}: {value}")], [(inner, f'"{key}": "{value}",')]]
        else:
            names = [key_at(name).line for name in ("name", "namespace") if name in metadata]
            afters = [*sorted(names, reverse=True), key_at().line]
            forms = [
                [(margin, f"{field}:"), (inner, f"{key}: {value}")],
                [(margin, f'"{field}": {{"{key}": "{value}"}},')],
            ]
        for after in afters:
            above = b"".join(self._lines[after - 1 : after])
            if line_end := above[len(above.rstrip(b"\r\n")) :]:
                for form in forms:
                    lines = (b" " * indent + text.encode() + line_end for indent, text in form)
                    yield Insertion(after, b"".join(lines))

    def _reads_as(self, text: bytes, wanted: Any) -> bool:
        try:
            found = [one.value_as_helm_reads_it() for one in read_documents(text, self._path)]
        except InputError:
            return False
        return found == [wanted]


def _object_at(document: Document, value: Any, line: int, steps: Steps) -> tuple[Steps, Body]:
    """The document itself, or the item of a List that starts at the line."""
    body = mapping_at(value)
    items = list_at(body, "items") if str(body.get("kind")).endswith("List") else []
    for index in reversed(range(len(items))):
        if document.at((*steps, "items", index)).line <= line:
            return _object_at(document, items[index], line, (*steps, "items", index))
    return steps, body


def with_mark(body: Body) -> dict[str, Body]:
    """The marked object, by the field that takes the mark. The better field comes first.

    Flux reads both. The label serves where the annotations are on one line, or have an anchor.
    """
    metadata, mark = mapping_at(body, "metadata"), {PRUNE_DISABLED.key: PRUNE_DISABLED.value}
    return {
        field: {**body, "metadata": {**metadata, field: {**mapping_at(metadata, field), **mark}}}
        for field in ("annotations", "labels")
    }


def _replaced(value: Any, steps: Steps, body: Body) -> Any:
    if not steps:
        return body
    changed = value.copy()
    changed[steps[0]] = _replaced(value[steps[0]], steps[1:], body)
    return changed
