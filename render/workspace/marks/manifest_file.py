"""Add the prune mark to objects in a file, and change nothing else in it."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from render.diagnostics import Position
from render.flux.markers import PRUNE_DISABLED
from render.kube.objects import Body, annotations, labels, list_at, mapping_at
from render.yaml.editing import (
    CannotEdit,
    EditableDocument,
    Section,
    join_sections,
    section_at,
    split_sections,
)
from render.yaml.reader import Document

UNKNOWN_FILE = "the build does not show which file it comes from"

_GENERATED = re.compile(rb"(?m)^#.*DO NOT EDIT")
_FIELDS = ("annotations", "labels")
"""Flux reads both. The label serves where the annotations are on one line, or have an anchor."""
_MARK = {PRUNE_DISABLED.key: PRUNE_DISABLED.value}

Steps = tuple[str | int, ...]


class CannotMark(CannotEdit):
    """With the reason, as a clause."""


class ManifestFile:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self._sections = split_sections(content)

    def check(self, at: Position, kind: str) -> None:
        """Raise CannotMark unless the object that starts at `at` can be marked."""
        if _GENERATED.search(self.content[:300]):
            raise CannotMark("its file is generated; add the mark with a kustomize patch")
        section = section_at(self._sections, at.line)
        editable, steps, body = _find_object(section, at.line)
        if body.get("kind") != kind:
            raise CannotMark(UNKNOWN_FILE)
        if mapping_at(editable.value, "sops"):
            raise CannotMark("its file is encrypted, and an edit without `sops` breaks its MAC")
        if PRUNE_DISABLED.on(body):
            raise CannotMark("its file has the mark, but the build takes it off")
        if PRUNE_DISABLED.key in {**annotations(body), **labels(body)}:
            raise CannotMark("its file gives the mark another value")
        _marked_text(editable, steps, body)

    def marked(self, places: Collection[Position]) -> bytes:
        """Give the file with a mark on each object that has passed `check`."""
        edited = {section.first_line: section for section in self._sections}
        for at in sorted(places, reverse=True):  # so that the lines above stay where they are
            section = edited[section_at(self._sections, at.line).first_line]
            text = _marked_text(*_find_object(section, at.line))
            edited[section.first_line] = section._replace(text=text)
        return join_sections(edited.values())


def marked_forms(body: Body) -> list[Body]:
    """List what an object may look like once it is marked."""
    metadata = mapping_at(body, "metadata")
    return [
        {**body, "metadata": {**metadata, field: {**mapping_at(metadata, field), **_MARK}}}
        for field in _FIELDS
    ]


def _find_object(section: Section, line: int) -> tuple[EditableDocument, Steps, Body]:
    try:
        editable = EditableDocument(section.text)
    except CannotEdit:
        raise CannotMark(UNKNOWN_FILE) from None
    own_line = line - section.first_line + 1
    if own_line < 1:
        raise CannotMark(UNKNOWN_FILE)
    return editable, *_object_at(editable.document, editable.value, own_line, ())


def _object_at(document: Document, value: Any, line: int, steps: Steps) -> tuple[Steps, Body]:
    """Give the document itself, or the item of a List that starts at the line."""
    body = mapping_at(value)
    items = list_at(body, "items") if str(body.get("kind")).endswith("List") else []
    for index in reversed(range(len(items))):
        if document.at((*steps, "items", index)).line <= line:
            return _object_at(document, items[index], line, (*steps, "items", index))
    return steps, body


def _marked_text(editable: EditableDocument, steps: Steps, body: Body) -> str:
    """Add whole lines where that is possible, since they are the easiest to review."""
    metadata = mapping_at(body, "metadata")
    if not metadata:
        raise CannotMark(UNKNOWN_FILE)
    additions: list[tuple[Steps, str, Any]] = []
    for field in _FIELDS:
        if field not in metadata:
            additions.append(((*steps, "metadata"), field, _MARK))
        elif isinstance(metadata[field], dict | None):
            additions.append(((*steps, "metadata", field), *PRUNE_DISABLED))
    for path, key, value in additions:
        with suppress(CannotEdit):
            after = ("name", "namespace") if path[-1] == "metadata" else ()
            return editable.with_key_on_new_lines(path, key, value, after)
    for path, key, value in additions:
        with suppress(CannotEdit):
            return editable.with_key(path, key, value)
    raise CannotMark("its metadata is shared through an anchor")
