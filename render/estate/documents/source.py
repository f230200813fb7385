"""Where a value was written. Positions are found again from the text, only when asked for."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from render.diagnostics import Position
from render.kube.objects import Body
from render.yaml.reader import Document, YamlPath, read_documents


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

    data: Body
    source: Source
    damaged: frozenset[str] = frozenset()
    """Names in the parts that were cut out to make it so. Their errors are reported already."""


class Override(NamedTuple):
    """Fields that are merged over a Project's own in one environment."""

    fields: Body
    source: Source
    path: YamlPath
    """Where they stand in `source`."""


class Layers(NamedTuple):
    """The documents that a Project's fields come from in one environment."""

    project: Source
    overrides: Sequence[Override]
    """The last one wins."""
    claims: Mapping[str, Source]
    templates: Mapping[str, YamlPath] = {}
    """Where the template stands, for each claim that is made from one."""
    defaults: tuple[Source, YamlPath] | None = None
    """Where the tier's defaults for workloads stand."""

    def at(self, *path: str | int, key: bool = False) -> Position:
        document, there = self._find(path)
        return document.at(there, key=key)

    def is_bare(self, *path: str | int) -> bool:
        document, there = self._find(path)
        return document.is_bare(there)

    def _find(self, path: YamlPath) -> tuple[Document, YamlPath]:
        for override in reversed(self.overrides):
            if path and override.source.document.has((*override.path, *path)):
                return override.source.document, (*override.path, *path)
        document = self.project.document
        name = str(path[1]) if len(path) > 1 and path[0] == "claims" else ""
        if claim := self.claims.get(name):
            return claim.document, path[2:] or ("name",)
        if name in self.templates and not document.has(path[:2]):
            return self._find((*self.templates[name], *path[2:]))
        if self.defaults and path[:1] == ("workloads",) and not document.has(path):
            platform, there = self.defaults[0].document, (*self.defaults[1], *path[2:])
            if platform.has(there):
                return platform, there
        return document, path


@lru_cache(maxsize=16)
def _documents(text: str, file: str) -> list[Document]:
    return read_documents(text, file)
