"""Do the slow part of builds: each distinct job once, on every core, or not at all if cached."""

import os
import shutil
import sys
import time
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from render.files.programs import ProgramError
from render.predict.build.cache import BuildCache
from render.predict.build.digests import digest_of
from render.predict.build.versions import own_version, program_version
from render.predict.secrecy import Secrecy
from render.text import printable

_MOST_WORKERS = 16
_QUIET_SECONDS = 0.5
"""A run that is done sooner shows no progress."""
_Result = TypeVar("_Result")


class Job(Hashable, Protocol[_Result]):
    """A named tuple of all that its result depends on. That is the cache's key."""

    @property
    def title(self) -> str:
        """What a message calls it."""

    @property
    def programs(self) -> tuple[str, ...]:
        """Which of helm and kustomize it runs."""

    def perform(self) -> _Result:
        """Raises BuildError or OpaqueError, neither of which is stored, or ProgramError."""

    def holds_secret(self, result: _Result, secrecy: Secrecy) -> bool:
        """Tell whether it was given a Secret's value, which must not reach the disk."""

    def to_json(self, result: _Result) -> Any: ...

    def from_json(self, stored: Any) -> _Result: ...


@dataclass(slots=True)
class _Started:
    key: str
    running: Future[Any] | None
    """None once `result` is there."""
    result: Any = None


class Jobs:
    """Serves one run. Its methods are for one thread."""

    def __init__(self, cache: BuildCache | None) -> None:
        self._cache = cache
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS))
        self._started: dict[Job[Any], _Started] = {}
        self._versions: dict[str, str] = {}
        self._progress = _Progress()

    def start(self, job: Job[Any]) -> None:
        """Set a job going. Raises ProgramError."""
        self._start(job)

    def result(self, job: Job[_Result], secrecy: Secrecy) -> _Result:
        """Wait for a job, and raise what it raises."""
        started = self._start(job)
        if started.running:
            self._progress.wait_for(started.running, job.title)
            started.result = started.running.result()
            started.running = None
            if self._cache and not job.holds_secret(started.result, secrecy):
                self._cache.put(started.key, job.to_json(started.result))
        result: _Result = started.result
        return result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._progress.clear()
        if self._cache:
            self._cache.trim()

    def _start(self, job: Job[Any]) -> _Started:
        started = self._started.get(job)
        if started is None:
            key = self._key(job) if self._cache else ""
            stored = self._cache.get(key) if self._cache else None
            if stored is None:
                started = _Started(key, self._pool.submit(job.perform))
                self._progress.add()
            else:
                started = _Started(key, None, job.from_json(stored))
            self._started[job] = started
        return started

    def _key(self, job: Job[Any]) -> str:
        for name in job.programs:
            if name not in self._versions:
                try:
                    self._versions[name] = program_version(name, self._cache)
                except ProgramError as error:
                    raise error.during(job.title) from None
        versions = tuple(self._versions[name] for name in job.programs)
        return digest_of((own_version(), versions, type(job).__name__, job))


class _Progress:
    """One line on a terminal, while builds that were not cached are awaited."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._added = 0
        self._awaited: set[object] = set()
        self._is_shown = False

    def add(self) -> None:
        self._added += 1

    def wait_for(self, running: object, title: str) -> None:
        self._awaited.add(running)
        if sys.stderr.isatty() and time.monotonic() - self._since >= _QUIET_SECONDS:
            line = f"Building ({len(self._awaited):,} of {self._added:,}) {title}"
            self._show(printable(" ".join(line.split())))

    def clear(self) -> None:
        if self._is_shown:
            self._show("")

    def _show(self, line: str) -> None:
        self._is_shown = bool(line)
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
