"""What was fetched, by its digest, and what each reference last stood for.

Every file is written whole and then renamed, so runs can share the folder without a lock.
"""

import json
import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from render.digest import sha256

_KEPT_SECONDS = 60 * 24 * 3600


class Fetched(NamedTuple):
    content: bytes
    revision: str
    """The version, digest or commit that it is."""


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return Path(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "render")


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Fetched | None:
        """Read an entry. A damaged one counts as missing."""
        try:
            digest, revision = json.loads(self._reference(key).read_bytes())
            if not re.fullmatch("[0-9a-f]{64}", digest):
                return None
            content = self._blob(digest).read_bytes()
        except (OSError, ValueError, TypeError):
            return None
        with suppress(OSError):
            os.utime(self._reference(key))
            os.utime(self._blob(digest))
        return Fetched(content, str(revision)) if sha256(content) == digest else None

    def put(self, keys: Iterable[str], fetched: Fetched) -> None:
        """Store it under each key. Raises OSError."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # private charts may be in it
        digest = sha256(fetched.content)
        _write(self._blob(digest), fetched.content)
        for key in keys:
            _write(self._reference(key), json.dumps([digest, fetched.revision]).encode())

    def drop_unused(self) -> None:
        for file in (*self.folder.glob("sha256/*"), *self.folder.glob("references/*")):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()

    def _blob(self, digest: str) -> Path:
        return self.folder / "sha256" / digest

    def _reference(self, key: str) -> Path:
        return self.folder / "references" / sha256(key.encode(errors="replace"))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix="part-", delete=False) as file:
        file.write(content)
    os.replace(file.name, path)
