"""A snapshot of a Git commit."""

import mmap
import posixpath
import tempfile
import weakref
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from render import limits
from render.files.git import Repository
from render.files.paths import is_within
from render.files.snapshot import GIT_MODES, FileType, Snapshot

_MOST_PATHS = 300
"""More may not fit a command line."""


class CommitSnapshot(Snapshot):
    """A commit's files, or those in the folder `only`; with no commit, none."""

    def __init__(
        self, label: str, repository: Repository, commit: str | None, only: str = ""
    ) -> None:
        super().__init__(label)
        self.repository: Repository = repository
        self.commit = commit
        self.only = only
        self._blobs = Blobs(repository)

    def object_id(self, path: str) -> str:
        return self._listing[path].rpartition(" ")[2]

    def ancestors(self, touching: Collection[str] = ()) -> Iterator["CommitSnapshot"]:
        for commit in self._history(touching):
            if commit == self.commit:
                continue
            ancestor = CommitSnapshot(commit[:7], self.repository, commit, self.only)
            ancestor.focus, ancestor._blobs = self.focus, self._blobs
            yield ancestor

    def _history(self, touching: Collection[str]) -> list[str]:
        """List the commits that changed one of the paths, and then the last one's parent."""
        if not self.commit:
            return []
        command = ["--literal-pathspecs", "rev-list", "--first-parent", self.commit, "--"]
        if len(touching) <= _MOST_PATHS:
            command += sorted(touching)
        commits = (self.repository.ask(*command) or "").split()
        parent = self.repository.commit(f"{commits[-1]}^") if commits else None
        return [*commits, parent] if parent else commits

    @cached_property
    def _listing(self) -> Mapping[str, str]:
        """Each path's mode, type and id."""
        if not self.commit:
            return {}
        records = self.repository.records("ls-tree", "-rz", "--full-tree", self.commit)
        pairs = (record.split("\t", 1) for record in records)
        return {path: about for about, path in pairs if is_within(path, self.only)}

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        listing = self._listing.items()
        return {path: GIT_MODES.get(about[:6], FileType.FILE) for path, about in listing}

    def _fetch(self, path: str) -> bytes:
        """Fetch all files of this type at once, since starting git costs more than a file does."""
        blob = self.object_id(path)
        if blob not in self._blobs:
            suffix = posixpath.splitext(path)[1]
            alike = [name for name in self.paths if name.endswith(suffix)] if suffix else []
            self._blobs.fetch({blob, *map(self.object_id, alike)})
        return self._blobs.read(blob)


class Blobs:
    """Blobs that were fetched from Git. Past a limit they wait in a temporary file."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._room = limits.KEPT_BYTES
        self._places: dict[str, bytes | tuple[int, int, int]] = {}

    def __contains__(self, blob: str) -> bool:
        return blob in self._places

    def fetch(self, ids: Collection[str]) -> None:
        places: dict[str, bytes | tuple[int, int, int]] = {}
        spill = None
        for blob, content in self._repository.blobs([id for id in ids if id not in self]):
            if len(content) <= self._room // limits.KEPT_SHARE:
                self._room -= len(content)
                places[blob] = content
                continue
            if not spill:
                spill = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, spill.close)
            places[blob] = spill.fileno(), spill.tell(), len(content)
            spill.write(content)
            spill.flush()
        self._places |= places

    def read(self, blob: str) -> bytes:
        place = self._places[blob]
        if isinstance(place, bytes):
            return place
        file, start, size = place
        with mmap.mmap(file, 0, access=mmap.ACCESS_READ) as view:  # moves no shared position
            return view[start : start + size]
