"""Read a few Projects of an estate, at a cost that does not grow with the others."""

import re
from collections.abc import Collection, Iterable

from render.estate.files import EstateFiles, canonical
from render.files.paths import join
from render.files.snapshot import Snapshot
from render.graph import reachable
from render.layout import ENVIRONMENTS, PINS, PLATFORM_FILES, PROJECTS, RENDERED_PROJECTS
from render.manifests.emit import sources_in_header

_NAME = re.compile(rb"[a-z0-9][-a-z0-9]*")


class Excerpt(EstateFiles):
    """An estate that lists only some Projects' specs and pins. Any file can still be read."""

    def __init__(
        self, index: "ProjectIndex", names: Collection[str], also: Collection[str] = ()
    ) -> None:
        super().__init__(index.side, index.root)
        self._index = index
        self._names = names
        self._also = also

    def under(self, folder: str) -> list[str]:
        if folder == PINS:
            return sorted(path for name in self._names for path in self._index.pinned_files(name))
        if folder == PROJECTS:
            specs = {path for name in self._names for path in self._index.specs(name)}
            return sorted(filter(self._is_spec, {*specs, *self._also}))
        return super().under(folder)

    def _is_spec(self, path: str) -> bool:
        return path.startswith(f"{PROJECTS}/") and self.read(path) is not None


class ProjectIndex:
    """Finds a Project's files from the names of folders, and from the rendered files' headers."""

    def __init__(self, side: Snapshot, root: str) -> None:
        self.side = side
        self.root = root
        self._files = EstateFiles(side, root)
        self._rendered = self._folders_by_project(RENDERED_PROJECTS)
        self._pins = self._folders_by_project(PINS)
        self.names = self._rendered.keys() | self._pins.keys()

    def specs(self, name: str) -> set[str]:
        """List the files that the Project was rendered from, or that its pins are copies of."""
        found: set[str] = set()
        for path in self._files_in(self._rendered.get(name, ())):
            found.update(sources_in_header(canonical(self.side.read(join(self.root, path)))))
        for path in self.pinned_files(name):
            found.add(path.split("/", 4)[-1])
        return found

    def pinned_files(self, name: str) -> list[str]:
        return self._files_in(self._pins.get(name, ()))

    def with_neighbours(self, names: Iterable[str]) -> set[str]:
        """Add each Project that these, or the Platform, may refer to: any whose name they have."""
        shared = [*PLATFORM_FILES, *self._files.under(ENVIRONMENTS)]

        def named_by(name: str) -> set[str]:
            return self._names_in([*self.specs(name), *self.pinned_files(name)])

        return set(reachable([*names, *self._names_in(shared)], named_by))

    def _names_in(self, paths: Iterable[str]) -> set[str]:
        text = b"\n".join(self._files.read(path) or b"" for path in paths)
        words = _NAME.findall(text.replace(b"\0", b""))  # UTF-16 too
        return {word.decode() for word in words} & self.names

    def _folders_by_project(self, top: str) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for stage in self.side.children(join(self.root, top)):
            for name in self.side.children(join(self.root, f"{top}/{stage}")):
                folders.setdefault(name, []).append(f"{top}/{stage}/{name}")
        return folders

    def _files_in(self, folders: Iterable[str]) -> list[str]:
        prefix = f"{self.root}/" if self.root else ""
        found = (path for folder in folders for path, _ in self.side.walk(prefix + folder))
        return [path.removeprefix(prefix) for path in found if path in self.side.paths]
