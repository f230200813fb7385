"""Kubernetes quantities, such as `250m` and `20Gi`."""

import re
from collections.abc import Mapping
from functools import lru_cache

_QUANTITY = re.compile(
    r"\+?([0-9]{0,30})(?:\.([0-9]{0,30}))?(?:[eE]([-+]?[0-9]{1,2})|([KMGTPE]i|[numkMGTPE])?)"
)
ONE = 10**9
_SUFFIXES: dict[str | None, int] = {
    None: ONE,
    **{suffix: 1000**power for power, suffix in enumerate("num")},
    **{suffix: ONE * 1000**power for power, suffix in enumerate("kMGTPE", 1)},
    **{suffix + "i": ONE * 1024**power for power, suffix in enumerate("KMGTPE", 1)},
}


def parse_quantity(value: object) -> int | None:
    """Read a quantity in billionths, so that spellings compare exactly. None if it is none."""
    return _amount(str(value))


@lru_cache(maxsize=1024)
def _amount(text: str) -> int | None:
    match = _QUANTITY.fullmatch(text)
    if not match or not (match[1] or match[2]):
        return None
    fraction = match[2] or ""
    amount: int = int(match[1] + fraction) * _SUFFIXES[match[4]]
    exponent = int(match[3] or 0) - len(fraction)
    scale: int = 10 ** abs(exponent)
    return amount * scale if exponent >= 0 else -(-amount // scale)


def within_limits(requests: Mapping[str, str], limits: Mapping[str, str]) -> dict[str, str]:
    """Lower each request to its limit, since the API server refuses one above it."""
    return {
        name: min(amount, limits.get(name, amount), key=lambda text: parse_quantity(text) or 0)
        for name, amount in requests.items()
    }
