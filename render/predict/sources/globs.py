"""Go's patterns: the shell's, for ignore files and variable trimming, and regular expressions."""

import fnmatch
import re
from collections.abc import Callable
from functools import lru_cache

_DIFFERENCES = re.compile(r"\\(.)|\[\^|\[!", re.DOTALL)
_ONLY_IN_GO = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:word:]": r"\w",
    "[:xdigit:]": "0-9A-Fa-f",
    r"\z": "$",
}


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], object]:
    """Make a test of whether a whole text matches. `*` also matches a slash."""
    return re.compile(fnmatch.translate(_DIFFERENCES.sub(_for_fnmatch, pattern))).match


@lru_cache(maxsize=1024)
def go_regex(pattern: str) -> Callable[[str], bool] | None:
    """Make a test of whether a text holds a match; None if the pattern is malformed.

    Python's engine backtracks, so a pull request could hang it. This one is linear, like Go's.
    """
    import jsonschema_rs

    pattern = re.sub(r"\\.|\[:\w+:\]", lambda part: _ONLY_IN_GO.get(part[0], part[0]), pattern)
    try:
        linear = jsonschema_rs.RegexOptions()
        found = jsonschema_rs.Draft202012Validator({"pattern": pattern}, pattern_options=linear)
    except ValueError:
        return None
    return lambda text: found.is_valid(text.encode(errors="replace").decode())


def _for_fnmatch(found: re.Match[str]) -> str:
    if found[1]:
        return f"[{found[1]}]" if found[1] in "*?[" else found[1]
    return "[!" if found[0] == "[^" else "[\0!"  # to Go, `!` is one more member of the class
