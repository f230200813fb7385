"""Chart versions and ranges. Mirrors Masterminds/semver, which Helm and Flux use."""

import operator
import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

_TAIL = r"(?:-(?P<pre_release>[0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"
_VERSION = re.compile(rf"v?(\d{{1,18}})\.(\d{{1,18}})\.(\d{{1,18}}){_TAIL}", re.ASCII)
_PART = r"(\d{1,18}|[xX*])"
_TERM = re.compile(
    r"(?P<sign>!=|>=|=>|<=|=<|~>|[=><~^]|)"
    rf"\s*v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_TAIL}(?:[\s,]+|$)"
    r"|(?P<rest>.+)",  # takes all that follows a fault, so that no search starts again inside it
    re.ASCII | re.DOTALL,
)
_HYPHEN_RANGE = re.compile(r"(?<!\S)(\S+)\s+-\s+(\S+)")
_COMPARISONS = {
    ">": operator.gt,
    ">=": operator.ge,
    "=>": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=<": operator.le,
    "": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
}


class SemVer(NamedTuple):
    """Compares by semver's precedence."""

    numbers: tuple[int, ...]
    is_release: bool
    pre_release: tuple[tuple[bool, int, str], ...]


def parse_version(text: str) -> SemVer | None:
    """Mirrors Flux's ParseVersion, to which `1.2` and an all-digit commit id are no versions."""
    found = _VERSION.fullmatch(text)
    return _version(map(int, found.group(1, 2, 3)), found["pre_release"]) if found else None


def highest_match(wanted: str, available: Iterable[str]) -> str | None:
    """Mirrors getChartVersion: the very text if it is there, else the highest in the range."""
    texts = list(available)
    return wanted if wanted in texts else highest_in_range(wanted or "*", texts)


def highest_in_range(constraint: str, available: Iterable[str]) -> str | None:
    matches = []
    for text in available:
        version = parse_version(text)
        if version and _satisfies(version, constraint):
            matches.append((version, text))
    return max(matches)[1] if matches else None


def _version(numbers: Iterable[int], pre_release: str | None) -> SemVer:
    parts = pre_release.split(".") if pre_release else []
    return SemVer(tuple(numbers), not parts, tuple(map(_rank, parts)))


def _rank(part: str) -> tuple[bool, int, str]:
    """Order the parts of a pre-release: numbers by value, and before all words."""
    return (False, int(part[:18]), "") if part.isdecimal() else (True, 0, part)


def _satisfies(version: SemVer, constraint: str) -> bool:
    for alternative in _HYPHEN_RANGE.sub(r">=\1 <=\2", constraint).split("||"):
        terms = list(_TERM.finditer(alternative.strip()))
        is_valid = bool(terms) and not terms[-1]["rest"]
        is_admitted = version.is_release or any(term["pre_release"] for term in terms)
        if is_valid and is_admitted and all(_holds(version, term) for term in terms):
            return True
    return False


def _holds(version: SemVer, term: re.Match[str]) -> bool:
    """Check one term, such as `>=1.2`, `1.x`, `~1.2.3` or `^0.2`."""
    sign, parts = term["sign"], (part or "x" for part in term.group(2, 3, 4))
    given = tuple(map(int, takewhile(str.isdecimal, parts)))
    floor = _version((*given, 0, 0, 0)[:3], term["pre_release"])
    if sign in _COMPARISONS:
        if len(given) == 3:
            return bool(_COMPARISONS[sign](version, floor))
        return bool(_COMPARISONS[sign](version.numbers[: len(given)], given))
    # `~` holds the first two numbers, and `^` those up to the first that is not zero.
    first_used = next((place for place, number in enumerate(floor.numbers) if number), 2)
    held = min(len(given), first_used + 1 if sign == "^" else 2)
    return version >= floor and version.numbers[:held] == floor.numbers[:held]
