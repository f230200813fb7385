"""One run's way to other repositories: the cache, and with `--fetch` the network."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from render.predict.errors import BuildError, OpaqueError
from render.predict.sources.fetching.cache import Cache, Fetched
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl, TrustedHosts
from render.predict.sources.fetching.references import (
    IndexedChart,
    RemoteReference,
    is_full_version,
)
from render.predict.unread import Obstacle
from render.text import printable

if TYPE_CHECKING:
    from render.predict.sources.fetching.network import Network

NOT_FETCHED = "is not fetched"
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
        """None if it is not cached and there is no `--fetch`. Raises OpaqueError."""
        if (key := (repr(reference), open)) not in self._results:
            try:
                fetched = self._fetch(reference, most)
                self._results[key] = fetched and open(fetched, _place(reference))
            except (FetchError, BuildError) as error:
                self._results[key] = OpaqueError(
                    Obstacle.FETCH_REFUSED, f"{_named(reference)} {NOT_FETCHED}: {error}"
                )
        if isinstance(result := self._results[key], OpaqueError):
            raise OpaqueError(*result.args)
        return cast("_Opened | None", result)

    def _fetch(self, reference: RemoteReference, most: int) -> Fetched | None:
        cached = self._cache.get(repr(reference))
        if cached and reference.is_fixed:
            return cached
        # A tag that names a version seldom moves.
        is_version = is_full_version(reference.wanted)
        fetched = None
        if self._hosts:
            try:
                with self._progress(reference):
                    fetched = self._download(reference, most)
            except FetchError:
                if not (cached and is_version):
                    raise
        found = fetched or cached
        is_news = not is_version or (self._hosts and cached and fetched != cached)
        if found and is_news and not reference.is_fixed:
            self.resolved.add(
                ResolvedVersion(_place(reference), reference.wanted, found.revision, bool(fetched))
            )
        return found

    def _download(self, reference: RemoteReference, most: int) -> Fetched:
        resolution = self._network.resolve(reference, most)
        cached = self._cache.get(repr(resolution.names[0]))
        fetched = Fetched(cached.content if cached else resolution.download(), resolution.revision)
        try:
            self._cache.put(map(repr, (reference, *resolution.names)), fetched)
        except OSError as error:
            self.remarks.add(f"The cache cannot be written: {error.strerror}. Set XDG_CACHE_HOME.")
        return fetched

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
