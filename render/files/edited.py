"""A snapshot with some files rewritten, to try an edit before it is made."""

from collections.abc import Mapping
from functools import cached_property

from render.files.snapshot import FileType, Snapshot


class EditedSnapshot(Snapshot):
    def __init__(self, original: Snapshot, files: Mapping[str, bytes]) -> None:
        super().__init__(original.label, files)
        self.focus, self.repository = original.focus, original.repository
        self._original = original

    def link_target(self, path: str) -> str:
        return self._original.link_target(path)

    def _fetch(self, path: str) -> bytes:
        return self._original.read(path)

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        return {**self._original._types, **dict.fromkeys(self._contents, FileType.FILE)}
