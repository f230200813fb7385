"""Try a request again after a transient fault, and stop waiting for a host that is down."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from render import limits
from render.predict.sources.fetching.errors import TransientError

_Result = TypeVar("_Result")
_FAILURES_WITH_RETRIES = 2


@dataclass
class _Outage:
    """The requests to one host that have failed since its last good answer."""

    requests: int = 0
    seconds: float = 0
    cause: str = ""


class Retries:
    def __init__(self) -> None:
        self._outages: dict[str, _Outage] = defaultdict(_Outage)

    def run(self, host: str, request: Callable[[], _Result]) -> _Result:
        """Make the request until it gives no TransientError, or the limits are reached.

        One broken chart must not close a host, and a host that is down must not cost the full
        time for each of a hundred charts.
        """
        outage, start = self._outages[host], time.monotonic()
        if outage.seconds >= limits.FETCH_SECONDS:
            raise TransientError(f"{host} is not asked again after this: {outage.cause}")
        tries = limits.FETCH_TRIES if outage.requests < _FAILURES_WITH_RETRIES else 1
        try:
            result = _repeat(request, tries, start + limits.RETRY_SECONDS - outage.seconds)
        except TransientError as error:
            outage.requests += 1
            outage.seconds += time.monotonic() - start
            outage.cause = str(error)
            raise
        self._outages.pop(host, None)
        return result


def _repeat(request: Callable[[], _Result], tries: int, last_start: float) -> _Result:
    for failures in range(tries - 1):
        try:
            return request()
        except TransientError as error:
            pause = max(error.wait_seconds, limits.FIRST_PAUSE_SECONDS * 2**failures)
            if pause > limits.RETRY_AFTER_SECONDS or time.monotonic() + pause > last_start:
                raise
        time.sleep(pause)
    return request()
