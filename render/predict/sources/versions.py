"""Chart versions and ranges. Mirrors Masterminds/semver, which Helm and Flux use."""

import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

_TAIL = r"(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"
_VERSION = re.compile(rf"v?(\d{{1,18}})\.(\d{{1,18}})\.(\d{{1,18}}){_TAIL}", re.ASCII)
_PART = r"(\d{1,18}|[xX*])"
_TERM = re.compile(
    rf"(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_TAIL}(?:[\s,]+|$)"
    r"|(?P<rest>.+)",  # takes all that follows a fault, so that no search starts again inside it
    re.ASCII | re.DOTALL,
)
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
    return _version(map(int, found.groups()[:3]), found[4]) if found else None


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
    ranks = ((False, int(p[:18]), "") if p.isdecimal() else (True, 0, p) for p in parts)
    return SemVer(tuple(numbers), not parts, tuple(ranks))


def _satisfies(version: SemVer, constraint: str) -> bool:
    for group in re.sub(r"(?<!\S)(\S+)\s+-\s+(\S+)", r">=\1 <=\2", constraint).split("||"):
        terms = list(_TERM.finditer(group.strip()))
        is_valid = bool(terms) and not terms[-1]["rest"]
        is_admitted = version.is_release or any(term[5] for term in terms)
        if is_valid and is_admitted and all(_holds(version, term) for term in terms):
            return True
    return False


def _holds(version: SemVer, term: re.Match[str]) -> bool:
    sign, parts = term[1], [part or "x" for part in term.groups()[1:4]]
    given = next((n for n, part in enumerate(parts) if not part.isdecimal()), 3)
    floor = _version((int(part) if n < given else 0 for n, part in enumerate(parts)), term[5])
    if sign in _COMPARISONS:
        if given == 3:
            return bool(_COMPARISONS[sign](version, floor))
        return bool(_COMPARISONS[sign](version.numbers[:given], floor.numbers[:given]))
    first_used = next((n for n, number in enumerate(floor.numbers) if number), 2)
    fixed = min(given, first_used + 1 if sign == "^" else 2)
    return version >= floor and version.numbers[:fixed] == floor.numbers[:fixed]
