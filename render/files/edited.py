"""A snapshot with some files rewritten, to try an edit before it is made."""

from collections.abc import Mapping
from functools import cached_property

from render.files.snapshot import FileType, Snapshot


class EditedSnapshot(Snapshot):
    def __init__(self, original: Snapshot, files: Mapping[str, bytes | None]) -> None:
        """A file that is given as None is removed."""
        written = {path: content for path, content in files.items() if content is not None}
        super().__init__(original.label, written)
        self._removed = files.keys() - written.keys()
        self.focus, self.repository = original.focus, original.repository
        self._original = original

    def link_target(self, path: str) -> str:
        return self._original.link_target(path)

    def _fetch(self, path: str) -> bytes:
        return self._original.read(path)

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        kept = {p: found for p, found in self._original._types.items() if p not in self._removed}
        return {**kept, **dict.fromkeys(self._contents, FileType.FILE)}
