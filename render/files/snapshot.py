"""One version of a tree of files. Paths are in POSIX form, from the repository's root."""

import errno
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property

from render import limits
from render.files.git import Repository
from render.files.paths import join

YAML_SUFFIXES = (".yaml", ".yml")


class FileType(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()
    SUBMODULE = auto()
    OTHER = auto()


GIT_MODES = {"120000": FileType.LINK, "160000": FileType.SUBMODULE}


class Snapshot:
    """Files held in memory. The subclasses list and fetch theirs on demand."""

    def __init__(self, label: str, files: Mapping[str, bytes] | None = None) -> None:
        self.label = label
        self.focus = ""
        """The folder that the user named or works in; empty for the root."""
        self.repository: Repository | None = None
        self._contents = dict(files or {})
        self._room = limits.KEPT_BYTES

    @cached_property
    def paths(self) -> Collection[str]:
        """Regular files."""
        return dict.fromkeys(self._of_type(FileType.FILE)).keys()

    @cached_property
    def links(self) -> set[str]:
        """Symbolic links. They are never followed."""
        return set(self._of_type(FileType.LINK))

    @cached_property
    def submodules(self) -> set[str]:
        return set(self._of_type(FileType.SUBMODULE))

    @cached_property
    def yaml_files(self) -> Mapping[str, bytes]:
        """Each is read when it is asked for, so that a search holds none of them."""
        return _OnDemand([path for path in self.paths if path.endswith(YAML_SUFFIXES)], self.read)

    def read(self, path: str) -> bytes:
        """Read a file. This is safe in a thread, and in a forked child."""
        content = self._contents.get(path)
        if content is not None:
            return content
        if self.type_of(path) is not FileType.FILE:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        content = self._fetch(path)
        if len(content) <= self._room // limits.KEPT_SHARE:
            self._room -= len(content)
            self._contents[path] = content
        return content

    def files_named(self, name: str) -> list[str]:
        """Find a YAML file in any folder, since an estate need not be at the root; `.yml` too."""
        names = (name, name.removesuffix(".yaml") + ".yml")
        found = (path for path in self.paths if path.endswith(names))
        return sorted(path for path in found if path.rpartition("/")[2] in names)

    def type_of(self, path: str) -> FileType | None:
        return self._types.get(path) or (FileType.FOLDER if path in self._folders else None)

    def children(self, folder: str) -> Mapping[str, FileType]:
        """List what a folder holds, by name; nothing if it is no folder."""
        return self._folders.get(folder, {})

    def walk(self, folder: str = "") -> Iterator[tuple[str, FileType]]:
        """List all but the folders below a folder."""
        pending = [folder]
        while pending:
            folder = pending.pop()
            for name, found in self.children(folder).items():
                if found is FileType.FOLDER:
                    pending.append(join(folder, name))
                else:
                    yield join(folder, name), found

    def link_target(self, path: str) -> str:
        """Tell where one of `links` leads, from its folder. A final slash means a folder."""
        return os.fsdecode(self._fetch(path))

    def object_id(self, path: str) -> str | None:
        """Give Git's id for what is at a path, where that is known without reading it."""
        return None

    def ancestors(self, touching: Collection[str] = ()) -> Iterator["Snapshot"]:
        """Follow a commit's first parents as far as the clone reaches. A folder has none.

        With `touching`, only those that changed such a path, and the last one's parent.
        """
        return iter(())

    def _fetch(self, path: str) -> bytes:
        return self._contents[path]

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        return dict.fromkeys(self._contents, FileType.FILE)

    def _of_type(self, wanted: FileType) -> Iterator[str]:
        return (path for path, found in self._types.items() if found is wanted)

    @cached_property
    def _folders(self) -> Mapping[str, Mapping[str, FileType]]:
        folders: dict[str, dict[str, FileType]] = {"": {}}
        for path, found in self._types.items():
            is_new = True
            while is_new:
                path, _, name = path.rpartition("/")
                is_new = path not in folders
                folders.setdefault(path, {})[name] = found
                found = FileType.FOLDER
        return folders


class _OnDemand(Mapping[str, bytes]):
    def __init__(self, paths: list[str], read: Callable[[str], bytes]) -> None:
        self._paths = dict.fromkeys(paths)
        self._read = read

    def __getitem__(self, path: str) -> bytes:
        if path not in self._paths:
            raise KeyError(path)
        return self._read(path)

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def changed_paths(base: Snapshot, head: Snapshot) -> set[str]:
    """List the files, links and submodules that differ. What Git has an id for is not read."""

    def differs(path: str) -> bool:
        found = base._types.get(path)
        if found is not head._types.get(path):
            return True
        before, after = base.object_id(path), head.object_id(path)
        if before and after:
            return before != after
        if found is FileType.LINK:
            return base.link_target(path).rstrip("/") != head.link_target(path).rstrip("/")
        if found is FileType.FILE:
            return base.read(path) != head.read(path)
        return found is FileType.SUBMODULE

    return set(filter(differs, {*base._types, *head._types}))
