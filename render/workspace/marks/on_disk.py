"""Read and replace the files of a checkout that are to be edited."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from render.diagnostics import Code, Position, refusal
from render.files.folders import FolderSnapshot
from render.workspace.marks.manifest_file import CannotMark


class StoredFiles:
    """Remembers what it has read, so that an edit which is saved meanwhile is never overwritten."""

    def __init__(self, tree: FolderSnapshot) -> None:
        self._tree = tree
        self._read: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        """Give a file with its own line ends, not those of a commit. Raises CannotMark."""
        if path not in self._read:
            place = self._tree.place(path)
            if path not in self._tree.paths or not os.path.isfile(place):
                raise CannotMark("its file is not in this checkout")
            if not os.access(place, os.W_OK):
                raise CannotMark("its file is read-only")
            self._read[path] = Path(place).read_bytes()
        return self._read[path]

    def require_unchanged(self) -> None:
        """Raise InputError if a file is no longer as it was read."""
        for path, content in self._read.items():
            file = Path(self._tree.place(path))
            if not file.is_file() or file.read_bytes() != content:
                cause = "the file was edited during this run; no file was changed"
                raise refusal(Position(os.path.relpath(file)), Code.CONFLICT, cause, "run again")

    def replace(self, contents: Mapping[str, bytes]) -> None:
        """Write every draft before the first rename, so that a full disk changes nothing."""
        drafts: dict[Path, Path] = {}
        try:
            for path, content in contents.items():
                file = Path(self._tree.place(path))
                descriptor, name = tempfile.mkstemp(prefix=".render-", dir=file.parent)
                drafts[file] = Path(name)
                with open(descriptor, "wb") as stream:
                    stream.write(content)
                shutil.copymode(file, name)
        except OSError as error:
            cause = f"cannot write: {error.strerror}; no file was changed"
            fix = "check the folder's permissions and the disk, and run again"
            raise refusal(Position(os.path.relpath(file)), Code.UNWRITABLE, cause, fix) from None
        else:
            self.require_unchanged()
            for file, draft in drafts.items():
                draft.replace(file)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
