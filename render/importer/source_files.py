"""The hand-written files that a build reads, document by document."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from render.diagnostics import InputError, Position
from render.kube.objects import dig, is_sops_encrypted
from render.predict.build.kustomize.documents import read_objects
from render.predict.build.outcome import Manifest
from render.predict.errors import BuildError
from render.text import decode
from render.yaml.comments import Comment, comments_in
from render.yaml.editing import Section, lines_of, section_at, split_sections

_IMAGE_MARKER = re.compile(r"""\s*\{\s*["']?\$imagepolicy["']?\s*:""")
_EDITOR_HINT = "yaml-language-server:"


class SourceFile:
    """One file. It is parsed only when that is needed, and once for all builds that read it."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self._comments: dict[int, list[Comment]] = {}

    @cached_property
    def sections(self) -> list[Section]:
        """Its documents as UTF-8 text; none if it is not text."""
        try:
            return split_sections(decode(self.content, self.path).encode())
        except InputError:
            return []

    @cached_property
    def objects(self) -> Mapping[Position | None, Manifest]:
        """Its objects as they are written, by their places."""
        try:
            return {found.at: found for found in read_objects(self.content, self.path)}
        except BuildError:
            return {}

    @cached_property
    def is_encrypted(self) -> bool:
        """Whether SOPS wrote it. `sops` opens such a file only while all of it is unchanged."""
        if b"ENC[" not in self.content:
            return False
        return any(is_sops_encrypted(found.body) for found in self.objects.values())

    def section_of(self, at: Position) -> Section:
        return section_at(self.sections, at.line)

    def comments(self, section: Section) -> list[Comment]:
        """List the comments of a section that say something to people, by its own lines."""
        if section.first_line not in self._comments:
            found = comments_in(section.text)
            self._comments[section.first_line] = [c for c in found if says_something(c.text)]
        return self._comments[section.first_line]

    def lines_that_flux_updates(self, at: Position | None = None) -> list[str]:
        """List the lines with a marker of image automation: in one document, or in all."""
        if b"$imagepolicy" not in self.content:
            return []
        return [
            lines_of(section.text)[comment.line - 1]
            for section in ([self.section_of(at)] if at else self.sections)
            for comment in self.comments(section)
            if _IMAGE_MARKER.match(comment.text)
        ]


def says_something(comment: str) -> bool:
    """Whether a comment is more than a rule, or a hint for an editor."""
    return bool(comment.strip("#-=* ")) and _EDITOR_HINT not in comment


def ordered_like(value: Any, written: Any) -> Any:
    """Give a built value the order of keys that it was written in. kustomize sorts them."""
    if isinstance(value, dict) and isinstance(written, dict):
        keys = [key for key in {**written, **value} if key in value]
        return {key: ordered_like(value[key], written.get(key)) for key in keys}
    if isinstance(value, list) and isinstance(written, list) and written:
        by_name = {str(dig(item, "name")): item for item in written if dig(item, "name")}
        return [
            ordered_like(item, by_name.get(str(dig(item, "name")), written[number % len(written)]))
            for number, item in enumerate(value)
        ]
    return value
