"""The builds of earlier runs, on disk. Whatever happens to this folder only costs time.

A file is written whole and then renamed, and holds a checksum of its name and its content. So runs
share the folder without a lock, and a damaged entry reads as a missing one.
"""

import hashlib
import json
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from render import limits

_SHARDS = 16
"""Folders, by the key's first hex digit. A run trims only those that it has written to."""
_CHECKSUM_BYTES = 32
_BLOCK_BYTES = 4096
"""A small file takes at least this much of a disk."""


class BuildCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._grown: set[str] = set()

    def get(self, key: str) -> Any:
        """Read the JSON value that is stored under a digest. None if there is none."""
        path = os.path.join(self._folder, key[0], key)
        try:
            with open(path, "rb") as file:
                checksum, packed = file.read(_CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        if checksum != _checksum(key, packed):
            return None
        with suppress(OSError):
            os.utime(path)
        return json.loads(zlib.decompress(packed))

    def put(self, key: str, value: Any) -> None:
        """Store a value, unless the folder cannot be written."""
        packed = zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level=1)
        shard = os.path.join(self._folder, key[0])
        with suppress(OSError):
            if shard not in self._grown:
                # A private repository's objects may be in it.
                self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.makedirs(shard, exist_ok=True)
                self._grown.add(shard)
            with tempfile.NamedTemporaryFile(dir=shard, prefix="part-", delete=False) as file:
                file.write(_checksum(key, packed) + packed)
            os.replace(file.name, os.path.join(shard, key))

    def trim(self) -> None:
        """Delete the entries that were used longest ago, until the cache is within its limit."""
        for shard in self._grown:
            room = _shard_bytes()
            for _, size, path in sorted(_files_in(shard), reverse=True):
                room -= max(size, _BLOCK_BYTES)
                if room < 0:
                    with suppress(OSError):
                        os.unlink(path)


def _shard_bytes() -> int:
    return limits.BUILD_CACHE_BYTES // _SHARDS


def _checksum(key: str, packed: bytes) -> bytes:
    return hashlib.sha256(key.encode() + packed).digest()


def _files_in(folder: str) -> list[tuple[int, int, str]]:
    """List each file's last use, size and path. Another run may delete any of them meanwhile."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                status = entry.stat()
                found.append((status.st_mtime_ns, status.st_size, entry.path))
    return found
