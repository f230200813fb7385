"""One version of a repository's files: a folder or a commit."""

import errno
import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from render.kube import limits
from render.predict.load.git import Repository

YAML_SUFFIXES = (".yaml", ".yml")
_LINK, _SUBMODULE = "120000", "160000"
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)
_CHUNK = 1 << 16


class Side:
    """Files held in memory; the subclasses fetch theirs on demand."""

    def __init__(self, label: str, files: Mapping[str, bytes] | None = None) -> None:
        self.label = label
        self._contents = dict(files or {})
        self.paths: Collection[str] = self._contents.keys()
        """Regular files, in POSIX form and relative to the repository's root."""
        self.links: set[str] = set()
        """Symbolic links. They are never followed."""
        self.submodules: set[str] = set()
        self.focus = ""
        """The folder that the user named or works in; empty for the root."""
        self.repository: Repository | None = None

    def read(self, path: str) -> bytes:
        """Holds no process or descriptor between calls, so a forked child may call it too."""
        content = self._contents.get(path)
        if content is None:
            if path not in self.paths:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
            content = self._contents[path] = self._fetch(path)
        return content

    @cached_property
    def yaml_files(self) -> Mapping[str, bytes]:
        return {path: self.read(path) for path in self.paths if path.endswith(YAML_SUFFIXES)}

    def keep_only(self, folder: str) -> None:
        self.paths = {path for path in self.paths if path.startswith(f"{folder}/")}

    def link_target(self, path: str) -> str:
        """The text of one of `links`."""
        raise NotImplementedError

    def _fetch(self, path: str) -> bytes:
        raise NotImplementedError


class FolderSide(Side):
    """A folder's files, less those that Git ignores. `mount` is its place in its repository."""

    def __init__(
        self, label: str, folder: Path, repository: Repository | None, mount: str = ""
    ) -> None:
        super().__init__(label)
        self.repository = repository
        self._folder = os.path.join(folder, "")
        self._mount = f"{mount}/" if mount else ""
        self._not_checked_out: dict[str, str] = {}
        self.focus = mount
        self.is_mounted = bool(mount)
        self.paths = set(self._tracked(folder) if repository else self._walk())

    def link_target(self, path: str) -> str:
        place = Path(self._folder + path[len(self._mount) :])
        if os.path.islink(place) or place.is_dir():
            return os.readlink(place).replace(os.sep, "/")
        return os.fsdecode(place.read_bytes())  # as Git checks a link out where there are none

    def _walk(self, within: Collection[str] | None = None) -> Iterable[str]:
        """Regular files, through real folders only; `within` bounds which folders."""
        pending = [""]
        while pending:
            folder = pending.pop()
            prefix = self._mount + folder
            with os.scandir(self._folder + folder) as found:
                for entry in found:
                    if entry.is_file(follow_symlinks=False):
                        yield prefix + entry.name
                    elif entry.is_symlink() or _is_junction(entry):
                        self.links.add(prefix + entry.name)
                    elif entry.is_dir() and entry.name != ".git":
                        below = folder + entry.name
                        if within is None or below in within:
                            pending.append(below + "/")

    def _tracked(self, folder: Path) -> Iterable[str]:
        here = Repository(folder)
        listed = set(here.records("ls-files", "-z", "--others", "--exclude-standard"))
        has_links = here.ask("config", "--type=bool", "core.symlinks") != "false"
        for record in here.records("ls-files", "-z", "-t", "--stage"):
            about, _, path = record.partition("\t")
            mode = about[2:8]
            if mode == _SUBMODULE:
                self.submodules.add(self._mount + path)
            elif mode == _LINK and not has_links:
                self.links.add(self._mount + path)
            elif about[0] == "S" and not os.path.lexists(self._folder + path):
                self._not_checked_out[self._mount + path] = about.split()[2]  # a sparse checkout
            else:
                listed.add(path)
        folders = {path.rpartition("/")[0] for path in listed}
        for below in list(folders):
            while (below := below.rpartition("/")[0]) not in folders:
                folders.add(below)
        skip = len(self._mount)
        yield from (path for path in self._walk(folders) if path[skip:] in listed)
        yield from self._not_checked_out

    def _fetch(self, path: str) -> bytes:
        if path in self._not_checked_out and self.repository:
            blobs = dict(self.repository.blobs(set(self._not_checked_out.values())))
            self._contents |= {name: blobs[blob] for name, blob in self._not_checked_out.items()}
            return self._contents[path]
        file = os.open(self._folder + path[len(self._mount) :], _OPEN_FLAGS)
        try:
            content = os.read(file, _CHUNK)
            if len(content) == _CHUNK:
                with open(file, "rb", closefd=False) as rest:
                    content += rest.read(limits.FILE_BYTES + 1 - _CHUNK)
            return content
        finally:
            os.close(file)


class CommitSide(Side):
    """A commit's files; with no commit, none."""

    def __init__(self, label: str, repository: Repository, commit: str | None) -> None:
        super().__init__(label)
        self.repository = repository
        self._ids: dict[str, str] = {}
        self._link_ids: dict[str, str] = {}
        self.paths = self._ids.keys()
        self.twin: Side | None = None
        """The other side, which has most of the same files at hand already."""
        listing = repository.records("ls-tree", "-rz", "--full-tree", commit) if commit else ()
        for record in listing:
            about, _, path = record.partition("\t")
            if about.startswith("100"):
                self._ids[path] = about[12:]
            elif about.startswith(_LINK):
                self.links.add(path)
                self._link_ids[path] = about[12:]
            else:
                self.submodules.add(path)

    def link_target(self, path: str) -> str:
        assert self.repository
        [(_, target)] = self.repository.blobs([self._link_ids[path]])
        return os.fsdecode(target)

    def _fetch(self, path: str) -> bytes:
        """Starting git costs more than a file does, so all files of one type come at once."""
        assert self.repository
        suffix = posixpath.splitext(path)[1]
        alike = [name for name in self.paths if name.endswith(suffix)] if suffix else [path]
        wanted = {}
        for name in alike:
            if (content := self._from_twin(name)) is None:
                wanted[name] = self._ids[name]
            else:
                self._contents[name] = content
        blobs = dict(self.repository.blobs(set(wanted.values()))) if wanted else {}
        self._contents |= {name: blobs[blob] for name, blob in wanted.items()}
        return self._contents[path]

    def _from_twin(self, path: str) -> bytes | None:
        twin = self.twin
        if twin is None or path not in twin.paths:
            return None
        if isinstance(twin, CommitSide):
            return twin.read(path) if twin._ids[path] == self._ids[path] else None
        content = twin.read(path)
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
        return content if blob.hexdigest() == self._ids[path] else None


def _is_junction(entry: os.DirEntry[str]) -> bool:
    return os.name == "nt" and bool(getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0))
