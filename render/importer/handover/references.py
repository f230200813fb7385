"""Which files a kustomization file or a folder leads to, whether or not Flux builds it today."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from render.files.paths import clean, join
from render.files.snapshot import YAML_SUFFIXES, FileType, Snapshot
from render.kube import kinds
from render.kube.objects import dig, group_kind, mapping_at
from render.predict.build.kustomize.kustomization_file import NAMES
from render.yaml.search import read_loosely


class References:
    """It takes any text in a kustomization file for a path, since in doubt a file is kept."""

    def __init__(self, tree: Snapshot, edits: Mapping[str, bytes | None]) -> None:
        self._tree = tree
        self._edits = edits

    def kustomization_file(self, folder: str) -> str | None:
        paths = (join(folder, name) for name in NAMES)
        return next((path for path in paths if path in self._tree.paths), None)

    def is_link(self, path: str) -> bool:
        return path in self._tree.links

    def scanned(self, folder: str) -> Iterator[str]:
        """List what Flux takes from a folder without a kustomization file: files and folders."""
        for name, found in self._tree.children(folder).items():
            path = join(folder, name)
            if found is not FileType.FOLDER:
                if name.endswith(YAML_SUFFIXES):
                    yield path
            elif self.kustomization_file(path):
                yield path
            else:
                yield from self.scanned(path)

    def reached_from(self, starts: Iterable[str]) -> set[str]:
        """Give the files that these files and folders lead to, with the files themselves."""
        seen, pending = set(), list(starts)
        while pending:
            path = pending.pop()
            if path not in seen:
                seen.add(path)
                pending += self._next_steps(path)
        return {path for path in seen if path in self._tree.paths}

    def flux_paths(self, path: str) -> Iterator[str]:
        """List the folders that the Flux Kustomizations in a file name."""
        content = self._tree.read(path)
        if b"kustomize.toolkit.fluxcd.io/v" in content:
            for body, _ in read_loosely(content, path):
                if group_kind(mapping_at(body)) == kinds.KUSTOMIZATION and dig(
                    body, "spec", "path"
                ):
                    folder = clean(body["spec"]["path"])
                    yield folder
                    components = _texts(body["spec"].get("components"))
                    yield from (clean(join(folder, each)) for each in components)

    def _next_steps(self, path: str) -> list[str]:
        found, folder = self._tree.type_of(path), posixpath.dirname(path)
        if found is FileType.FOLDER:
            listing = self.kustomization_file(path)
            return [listing] if listing else list(self.scanned(path))
        if found is FileType.LINK:
            return [clean(join(folder, self._tree.link_target(path)))]
        if found is not FileType.FILE or posixpath.basename(path) not in NAMES:
            return []
        documents = read_loosely(self._edits.get(path) or self._tree.read(path), path)
        texts = (text.rpartition("=")[2] for body, _ in documents for text in _texts(body))
        return [clean(join(folder, text)) for text in texts if text.strip("./") or ".." in text]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str) and "\n" not in value and "\0" not in value:
        yield value
