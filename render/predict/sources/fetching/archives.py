"""A fetched source as a gzipped tar archive. It is read in memory, and never unpacked to disk."""

import gzip
import io
import posixpath
import tarfile
from collections.abc import Mapping
from functools import cached_property

from render import limits
from render.files.snapshot import FileType, Snapshot
from render.predict.sources.fetching.errors import FetchError
from render.predict.sources.tarballs import DamagedArchiveError, read_tarball

_SUBMODULE = {"comment": "submodule"}


class ArchiveSnapshot(Snapshot):
    def __init__(self, label: str, archive: bytes) -> None:
        """Raises FetchError."""
        files, self._others = {}, dict[str, FileType]()
        try:
            tarball = read_tarball(archive, limits.SOURCE_BYTES)
        except DamagedArchiveError as error:
            raise FetchError(f"it {error}") from None
        if tarball.unpacked_size > limits.SOURCE_BYTES:
            raise FetchError(f"it unpacks to more than {limits.SOURCE_BYTES // limits.MIB} MiB")
        for member, content in tarball.members:
            if member.name.startswith("/") or ".." in member.name.split("/"):
                raise FetchError("it has a file outside its folder")
            path = posixpath.normpath(member.name)
            if member.isfile():
                files[path] = content
            elif member.issym():
                is_submodule = _SUBMODULE.items() <= member.pax_headers.items()
                self._others[path] = FileType.SUBMODULE if is_submodule else FileType.LINK
        super().__init__(label, files)

    @cached_property
    def _types(self) -> Mapping[str, FileType]:
        return self._others | dict.fromkeys(self._contents, FileType.FILE)


def packed(tree: Snapshot) -> bytes:
    """Pack a tree. The same tree always gives the same bytes."""
    result = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=result, mode="w", compresslevel=1, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w:") as archive,
    ):
        for path in sorted((*tree.paths, *tree.links, *tree.submodules)):
            member, content = tarfile.TarInfo(path), b""
            if path in tree.paths:
                content = tree.read(path)
                member.size = len(content)
            else:
                member.type = tarfile.SYMTYPE
                member.pax_headers = _SUBMODULE if path in tree.submodules else {}
            archive.addfile(member, io.BytesIO(content))
    return result.getvalue()
