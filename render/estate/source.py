"""Where a value was written. Positions are found again from the text, only when asked for."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from render.kube.diagnostics import Position
from render.kube.yaml_reader import Document, Path, read_documents


class Source(NamedTuple):
    """One document of a file."""

    path: str
    """In the estate; for a pinned copy, the path of the original."""
    text: str
    number: int
    pin: str = ""
    """The folder that holds the pinned copies, with its final slash."""

    @property
    def document(self) -> Document:
        return _documents(self.text, self.pin + self.path)[self.number]

    def at(self, *path: str | int, key: bool = False) -> Position:
        return self.document.at(path, key=key)


class Spec(NamedTuple):
    """A document that satisfies its schema."""

    data: Mapping[str, Any]
    source: Source
    damaged: frozenset[str] = frozenset()
    """Names in the parts that were cut out to make it so. Their errors are reported already."""


class Layers(NamedTuple):
    """The documents that a Project's fields come from in one environment."""

    project: Source
    environment: str
    claims: Mapping[str, Source]

    def at(self, *path: str | int, key: bool = False) -> Position:
        document = self.project.document
        override: Path = ("environments", self.environment, *path)
        if path and document.has(override):
            return document.at(override, key=key)
        if len(path) > 1 and path[0] == "claims" and (claim := self.claims.get(str(path[1]))):
            return claim.at(*(path[2:] or ("name",)), key=key)
        return document.at(path, key=key)


@lru_cache(maxsize=16)
def _documents(text: str, file: str) -> list[Document]:
    return read_documents(text, file)
