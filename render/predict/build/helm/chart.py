"""A chart's files, held in memory. No archive is ever unpacked to disk."""

import io
import posixpath
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from render import limits
from render.kube.objects import Body
from render.predict.build.digests import digest_of
from render.predict.build.helm.values import read_values_file
from render.predict.errors import BuildError
from render.predict.sources.globs import matcher
from render.predict.sources.tarballs import DamagedArchiveError, read_tarball

METADATA, DEFAULTS = "Chart.yaml", "values.yaml"
_PACKED_SUBCHART = re.compile(r"(charts/[^/]+/)*charts/[^/]+\.tgz")
_DEEPEST_SUBCHART = 10


@dataclass(frozen=True, eq=False)
class Chart:
    """Two charts with equal files are equal, wherever they were found."""

    files: Mapping[str, bytes]
    """By path from the chart's root. A packaged subchart is here as a folder."""
    origin: str
    """Where it was found, for a report."""

    @classmethod
    def from_archive(cls, archive: bytes, origin: str) -> Self:
        """Mirrors Helm's LoadArchiveFiles. Raises BuildError."""
        if len(archive) > limits.CHART_BYTES:
            raise _too_large(origin, limits.CHART_BYTES)
        unpacker = _Unpacker(origin)
        return cls._load(unpacker.files(unpacker.members(archive, origin)), origin)

    @classmethod
    def from_folder(cls, paths: Iterable[str], read: Callable[[str], bytes], origin: str) -> Self:
        """Mirrors source-controller's secureloader, given the paths below the chart's root."""
        paths = sorted(paths)
        rules = read(".helmignore").decode(errors="replace") if ".helmignore" in paths else ""
        kept = ((path, read(path)) for path in paths if not _is_ignored(path, rules))
        return cls._load(_Unpacker(origin).files(kept), origin)

    @classmethod
    def _load(cls, files: Iterable[tuple[str, bytes]], origin: str) -> Self:
        chart = cls(dict(files), origin)
        if not (chart.name and chart.version):
            raise BuildError(f"{origin} has no {METADATA} with a name and a version")
        return chart

    @cached_property
    def digest(self) -> str:
        return digest_of(tuple(sorted(self.files.items())))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chart) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def read_yaml(self, path: str) -> Body:
        """Parse one file. A missing one is empty. Raises BuildError."""
        return read_values_file(self.files.get(path, b""), f"{path} in {self.origin}")

    @cached_property
    def metadata(self) -> Body:
        return self.read_yaml(METADATA)

    @property
    def name(self) -> str:
        return str(self.metadata.get("name") or "")

    @property
    def version(self) -> str:
        return str(self.metadata.get("version") or "")

    @cached_property
    def templates(self) -> list[bytes]:
        """Every file with an action in it. Any of them can be run through `tpl`."""
        return [content for content in self.files.values() if b"{{" in content]

    def with_files(self, files: Mapping[str, bytes]) -> "Chart":
        return Chart({**self.files, **files}, self.origin)


def pack(files: Mapping[str, bytes]) -> bytes:
    """Make an archive for helm. It is read at once, so it is not compressed."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=0) as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"chart/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class _Unpacker:
    """Reads one chart. Its archives, nested ones too, share one limit on their unpacked size."""

    def __init__(self, origin: str) -> None:
        self._origin, self._room = origin, limits.CHART_UNPACKED_BYTES

    def members(self, archive: bytes, name: str) -> Iterator[tuple[str, bytes]]:
        """List the regular files, without the archive's top folder."""
        try:
            tarball = read_tarball(archive, self._room)
        except DamagedArchiveError as error:
            raise BuildError(f"{name} {error}") from None
        self._room -= tarball.unpacked_size
        if self._room < 0:
            raise _too_large(f"{self._origin}, unpacked,", limits.CHART_UNPACKED_BYTES)
        for member, content in tarball.members:
            if member.isfile():
                yield member.name.replace("\\", "/").partition("/")[2], content

    def files(
        self, members: Iterable[tuple[str, bytes]], depth: int = 0
    ) -> Iterator[tuple[str, bytes]]:
        """Unpack the subcharts, and spell each name in the one way that helm reads as we do."""
        origin = self._origin
        for name, content in members:
            path = posixpath.normpath(name.replace("\\", "/"))
            if path.startswith(("/", "..")) or path == ".":
                raise BuildError(f"{origin} has a file outside the chart's folder")
            if len(content) > limits.CHART_FILE_BYTES:
                raise _too_large(f"{path} in {origin}", limits.CHART_FILE_BYTES)
            if not _PACKED_SUBCHART.fullmatch(path):
                yield path, content
            elif depth == _DEEPEST_SUBCHART:
                raise BuildError(f"{origin} has subcharts more than {depth} deep")
            else:
                inner = self.files(self.members(content, f"{path} in {origin}"), depth + 1)
                yield from ((f"{path.removesuffix('.tgz')}/{below}", data) for below, data in inner)


def _is_ignored(path: str, rules: str) -> bool:
    """Mirrors Helm's ignore.Rules, in which `!` ignores all that the pattern does not match."""
    parts = path.split("/")
    for line in ("templates/.?*", *map(str.strip, rules.splitlines())):
        if not line or line.startswith("#"):
            continue
        rule = line.removeprefix("!")
        pattern = rule.strip("/").split("/")
        for depth in range(1, len(parts) + 1):
            names = parts[:depth] if "/" in rule.rstrip("/") else parts[depth - 1 : depth]
            matches = (
                (depth < len(parts) or not rule.endswith("/"))
                and len(names) == len(pattern)
                and all(matcher(p)(name) for p, name in zip(pattern, names, strict=True))
            )
            if matches != line.startswith("!"):
                return True
    return False


def _too_large(what: str, limit: int) -> BuildError:
    return BuildError(f"{what} is larger than {limit // limits.MIB} MiB, the limit for a chart")
