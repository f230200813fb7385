"""Go's shell patterns, which Flux uses for ignore files and variable trimming."""

import fnmatch
import re
from collections.abc import Callable
from functools import lru_cache

_DIFFERENCES = re.compile(r"\\(.)|\[\^|\[!", re.DOTALL)


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], object]:
    """Whether a whole text matches. `*` also matches a slash."""
    return re.compile(fnmatch.translate(_DIFFERENCES.sub(_for_fnmatch, pattern))).match


def _for_fnmatch(found: re.Match[str]) -> str:
    if found[1]:
        return f"[{found[1]}]" if found[1] in "*?[" else found[1]
    return "[!" if found[0] == "[^" else "[\0!"  # to Go, `!` is one more member of the class
