"""A snapshot of a folder on disk: all of it, or what Git would commit of it."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from render import limits
from render.files.commits import Blobs
from render.files.git import Repository
from render.files.paths import join
from render.files.snapshot import GIT_MODES, FileType, Snapshot

_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)
_CHUNK = 1 << 16


class FolderSnapshot(Snapshot):
    """A folder's files. `mount` is its place in its repository."""

    def __init__(self, label: str, folder: Path, mount: str = "") -> None:
        super().__init__(label)
        self.focus = self.mount = mount
        self._folder = os.path.realpath(folder)
        self._scanned: dict[str, Mapping[str, FileType]] = {}

    def children(self, folder: str) -> Mapping[str, FileType]:
        if folder not in self._scanned:
            is_there = folder == self.mount or (folder and self.type_of(folder) is FileType.FOLDER)
            self._scanned[folder] = self._scan(folder) if is_there else {}
        return self._scanned[folder]

    def type_of(self, path: str) -> FileType | None:
        folder, _, name = path.rpartition("/")
        if name in (siblings := self.children(folder)):
            return siblings[name]
        # On macOS and Windows, a file also answers to other spellings of its name.
        if siblings and os.path.lexists(self.place(path)):
            status = os.lstat(self.place(path))
            for other, found in siblings.items():
                if os.path.samestat(status, os.lstat(self.place(join(folder, other)))):
                    return found
        return FileType.FOLDER if path == self.mount else None

    def link_target(self, path: str) -> str:
        place = self.place(path)
        if os.path.isfile(place) and not os.path.islink(place):
            return super().link_target(path)  # as Git checks a link out where there are none
        target = os.path.relpath(os.path.realpath(place), os.path.dirname(place))
        return target.replace(os.sep, "/") + ("/" if os.path.isdir(place) else "")

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        return dict(self.walk(self.mount))

    def place(self, path: str) -> str:
        """Tell where a path is on disk."""
        return f"{self._folder}/{path[len(self.mount) :].lstrip('/')}"

    def _scan(self, folder: str) -> dict[str, FileType]:
        with os.scandir(self.place(folder)) as entries:
            return {entry.name: _type(entry) for entry in entries if entry.name != ".git"}

    def _fetch(self, path: str) -> bytes:
        """Read up to just past the size limit, so that a reader still refuses the file."""
        file = os.open(self.place(path), _OPEN_FLAGS)
        try:
            content = os.read(file, _CHUNK)
            if len(content) == _CHUNK:
                with open(file, "rb", closefd=False) as rest:
                    room = limits.FILE_BYTES + 1 - _CHUNK
                    content += rest.read(min(os.fstat(file).st_size, room))
            return content
        finally:
            os.close(file)


class _IndexEntry(NamedTuple):
    """A line of `git ls-files -v --stage`."""

    tag: str
    mode: str
    blob: str
    stage: str


class WorkingTree(FolderSnapshot):
    """A folder in a repository, as `git add --all` would commit it."""

    children = Snapshot.children
    type_of = Snapshot.type_of

    def __init__(self, label: str, folder: Path, repository: Repository, mount: str = "") -> None:
        super().__init__(label, folder, mount)
        self.repository = repository
        self._git = Repository(folder)
        self._blobs = Blobs(repository)

    def object_id(self, path: str) -> str | None:
        entry = self._index.get(path)
        if not entry or (entry.tag, entry.stage) != ("H", "0") or path in self._modified:
            return None
        return entry.blob

    def _files(self, *options: str) -> list[str]:
        return self._git.records("ls-files", "-z", *options)

    @cached_property
    def _index(self) -> Mapping[str, _IndexEntry]:
        pairs = (record.split("\t", 1) for record in self._files("-v", "--stage"))
        return {join(self.mount, path): _IndexEntry(*about.split()) for about, path in pairs}

    @cached_property
    def _modified(self) -> set[str]:
        return {join(self.mount, path) for path in self._files("--modified")}

    @cached_property
    def _sparse(self) -> Mapping[str, str]:
        """The ids of the files that a sparse checkout leaves out."""
        return {
            path: entry.blob
            for path, entry in self._index.items()
            if entry.tag in "Ss" and not os.path.lexists(self.place(path))
        }

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        disk = FolderSnapshot(self.label, Path(self._folder), self.mount)
        others = (join(self.mount, path) for path in self._files("--others", "--exclude-standard"))
        types = {path: disk.type_of(path) for path in (*self._index, *others)}
        has_links = self._git.ask("config", "--type=bool", "core.symlinks") != "false"
        for path, entry in self._index.items():
            indexed = GIT_MODES.get(entry.mode, FileType.FILE)
            is_stand_in = indexed is FileType.LINK and not has_links and types[path]
            if indexed is FileType.SUBMODULE or is_stand_in or path in self._sparse:
                types[path] = indexed
        return {path: found for path, found in types.items() if found and found != FileType.FOLDER}

    def _fetch(self, path: str) -> bytes:
        blob = self._sparse.get(path)
        if blob:
            if blob not in self._blobs:
                files = self._sparse.keys() - self.submodules
                self._blobs.fetch({self._sparse[file] for file in files})
            return self._blobs.read(blob)
        content = super()._fetch(path)
        is_converted = b"\r\n" in content and path in self._committed_with_lf
        return content.replace(b"\r\n", b"\n") if is_converted else content

    @cached_property
    def _committed_with_lf(self) -> set[str]:
        """The files whose CRLF Git turns into LF. Mirrors `crlf_to_git` in its convert.c."""
        autocrlf = self._git.ask("config", "--type=bool-or-str", "core.autocrlf")
        default = "text=auto" if autocrlf in ("true", "input") else "-text"
        converted = set()
        for record in self._files("--eol", "--cached", "--others", "--exclude-standard"):
            about, path = record.split("\t", 1)
            index, disk, attribute = about.split()[:3]
            rule = attribute.removeprefix("attr/") or default
            is_plain_text = disk != "w/-text" and index not in ("i/crlf", "i/mixed")
            if rule == "text" or (rule == "text=auto" and is_plain_text):
                converted.add(join(self.mount, path))
        return converted


def _type(entry: os.DirEntry[str]) -> FileType:
    if entry.is_file(follow_symlinks=False):
        return FileType.FILE
    status = entry.stat(follow_symlinks=False) if os.name == "nt" else None
    junction: int = getattr(status, "st_reparse_tag", 0)
    if entry.is_symlink() or junction:
        return FileType.LINK
    return FileType.FOLDER if entry.is_dir() else FileType.OTHER
