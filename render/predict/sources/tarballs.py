"""Gzipped tar archives, read in memory."""

import gzip
import io
import tarfile
import zlib
from typing import NamedTuple


class DamagedArchiveError(Exception):
    def __init__(self) -> None:
        super().__init__("is not a gzipped tar archive, or is cut short")


class Tarball(NamedTuple):
    unpacked_size: int
    members: list[tuple[tarfile.TarInfo, bytes]]


def read_tarball(archive: bytes, size_limit: int) -> Tarball:
    """Unpack it. One that is over the limit has no members. Raises DamagedArchiveError."""
    members = []
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(size_limit + 1)
        if len(plain) <= size_limit:
            with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as tar:
                for member in tar:
                    # A negative size makes tarfile read for ever, and a sparse file is no slice.
                    if member.size < 0 or member.issparse():
                        raise DamagedArchiveError
                    start, size = member.offset_data, member.size if member.isfile() else 0
                    members.append((member, plain[start : start + size]))
    except (OSError, EOFError, ValueError, OverflowError, zlib.error, tarfile.TarError):
        raise DamagedArchiveError from None
    return Tarball(len(plain), members)
