"""One run's way to other repositories: the cache, and with `--fetch` the network."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from render.predict.errors import BuildError, MissingVersionError, OpaqueError
from render.predict.sources.fetching.cache import Cache, Fetched
from render.predict.sources.fetching.errors import FetchError, NoSuchVersionError, TransientError
from render.predict.sources.fetching.hosts import RemoteUrl, TrustedHosts
from render.predict.sources.fetching.references import (
    IndexedChart,
    RemoteReference,
    is_full_version,
)
from render.predict.unread import Obstacle
from render.text import printable

if TYPE_CHECKING:
    from render.predict.sources.fetching.network import Network

_Opened = TypeVar("_Opened")
Open = Callable[[Fetched, str], _Opened]
"""Reads what was fetched from that place. Raises FetchError or BuildError."""


class ResolvedVersion(NamedTuple):
    """What a range, a branch or a moving tag was taken to be."""

    source: str
    wanted: str
    revision: str
    is_fresh: bool
    """False if it is what an earlier run found."""

    def __str__(self) -> str:
        if self.is_fresh:
            return f"{self.wanted} of {self.source} is {self.revision}"
        return f"{self.wanted} of {self.source} was {self.revision} when it was last fetched"


class Fetcher:
    """Each reference is resolved once, so that both sides of a change see the same thing."""

    def __init__(self, cache: Cache, hosts: TrustedHosts | None) -> None:
        """With no `hosts`, nothing is fetched."""
        self._cache = cache
        self._hosts = hosts
        self._results: dict[tuple[str, Open[Any]], Any] = {}
        self.resolved: set[ResolvedVersion] = set()
        self.remarks: set[str] = set()
        self._count = 0

    def get(self, reference: RemoteReference, open: Open[_Opened], most: int) -> _Opened | None:
        """Give it opened, or None if it is not cached and there is no `--fetch`.

        Raises OpaqueError.
        """
        key = repr(reference), open
        if key not in self._results:
            try:
                self._results[key] = self._find(reference, open, most)
            except FetchError as error:
                self._results[key] = error
        result = self._results[key]
        if isinstance(result, FetchError):
            raise _as_opaque(reference, result)
        return cast("_Opened | None", result)

    def _find(self, reference: RemoteReference, open: Open[_Opened], most: int) -> _Opened | None:
        cached = self._cache.get(repr(reference))
        if not self._hosts or reference.is_fixed:
            opened = _try_to_open(reference, cached, open)
            if opened and cached:
                self._note(reference, cached, is_fresh=False, is_news=False)
            if opened or not self._hosts:
                return opened
        try:
            with self._progress(reference):
                fresh, opened = self._download(reference, open, most)
        except FetchError:
            # A tag that names a version seldom moves, so its copy serves while the host fails.
            is_version = is_full_version(reference.wanted)
            opened = _try_to_open(reference, cached, open) if is_version else None
            if not (opened and cached):
                raise
            self._note(reference, cached, is_fresh=False, is_news=True)
        else:
            self._note(reference, fresh, is_fresh=True, is_news=cached not in (None, fresh))
        return opened

    def _note(
        self, reference: RemoteReference, found: Fetched, *, is_fresh: bool, is_news: bool
    ) -> None:
        """List what it was taken to be. A full version is listed only if it `is_news`."""
        if not reference.is_fixed and (is_news or not is_full_version(reference.wanted)):
            place = _place(reference)
            self.resolved.add(ResolvedVersion(place, reference.wanted, found.revision, is_fresh))

    def _download(
        self, reference: RemoteReference, open: Open[_Opened], most: int
    ) -> tuple[Fetched, _Opened]:
        """Resolve it, download what the cache lacks, and keep that once it has been opened."""
        if "${" in repr(reference[1:]):
            raise FetchError("it holds a variable whose value is not known")
        resolution = self._network.resolve(reference, most)
        cached = self._cache.get(repr(resolution.names[0]))
        fetched = cached and cached._replace(revision=resolution.revision)
        opened = _try_to_open(reference, fetched, open)
        if not (fetched and opened):
            fetched = Fetched(resolution.download(), resolution.revision)
            opened = _open(reference, fetched, open)
        try:
            self._cache.put(map(repr, (reference, *resolution.names)), fetched)
        except OSError as error:
            self.remarks.add(f"The cache cannot be written: {error.strerror}. Set XDG_CACHE_HOME.")
        return fetched, opened

    @cached_property
    def _network(self) -> "Network":
        from render.predict.sources.fetching.network import Network  # slow to import

        assert self._hosts
        self._cache.drop_unused()
        return Network(self._hosts)

    @contextmanager
    def _progress(self, reference: RemoteReference) -> Iterator[None]:
        self._count += 1
        line = printable(f"Fetching ({self._count}) {_named(reference)}")
        _show(line[: shutil.get_terminal_size().columns - 1])
        try:
            yield
        finally:
            _show("")


def _open(reference: RemoteReference, fetched: Fetched, open: Open[_Opened]) -> _Opened:
    try:
        return open(fetched, _place(reference))
    except BuildError as error:  # Flux may have other limits, and open it
        raise FetchError(error.cause) from None


def _try_to_open(
    reference: RemoteReference, cached: Fetched | None, open: Open[_Opened]
) -> _Opened | None:
    """Open a cached copy. One that does not open counts as missing."""
    with suppress(FetchError):
        return _open(reference, cached, open) if cached else None
    return None


def _as_opaque(reference: RemoteReference, error: FetchError) -> OpaqueError:
    if isinstance(error, NoSuchVersionError):
        return MissingVersionError(f"Flux cannot get {_named(reference)}: {error}")
    obstacle = Obstacle.FETCH_REFUSED
    if isinstance(error, TransientError):
        obstacle = Obstacle.FETCH_FAILED
    return OpaqueError(obstacle, f"{_named(reference)} is not fetched: {error}")


def _show(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _place(reference: RemoteReference) -> str:
    try:
        place = str(RemoteUrl.parse(reference.url))
    except FetchError:
        return "its source"
    return f"{place}/{reference.name}" if isinstance(reference, IndexedChart) else place


def _named(reference: RemoteReference) -> str:
    return f"{reference.wanted} of {_place(reference)}"
