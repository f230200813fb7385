"""Search a text for many others at once, and replace what is found."""

import re
from collections.abc import Callable, Iterable, Iterator

Span = tuple[int, int]
Hide = Callable[[str], str]

_BEFORE_A_VALUE = re.compile(r"""(?:\A|[\n=:"'\[]|[:=-] )\Z""")
_AFTER_A_VALUE = re.compile(r"""\Z|[\s@&;,"'\]}]""")
_BASE64_RUN = re.compile(r"[\w+/-]+=*", re.ASCII)


class Needles:
    """Many texts to search for at once, indexed by their first characters."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(texts)
        self._width = min(map(len, self._texts), default=0)
        self._lengths: dict[str, set[int]] = {}
        for text in self._texts:
            self._lengths.setdefault(text[: self._width], set()).add(len(text))

    def spans(self, text: str) -> Iterator[Span]:
        for start in range(len(text) - self._width + 1 if self._texts else 0):
            for length in self._lengths.get(text[start : start + self._width], ()):
                if (end := start + length) <= len(text) and text[start:end] in self._texts:
                    yield start, end

    def words(self, text: str) -> Iterator[Span]:
        """Where one does not run on into more letters, or more digits."""
        for start, end in self.spans(text):
            if not any(at and _runs_on(text[at - 1 : at + 1]) for at in (start, end)):
                yield start, end

    def whole_values(self, text: str) -> Iterator[Span]:
        """Where one is all of the text, or all that a key or a flag in it is given."""
        for start, end in self.spans(text):
            opens = _BEFORE_A_VALUE.search(text, max(start - 2, 0), start)
            if opens and _AFTER_A_VALUE.match(text, end):
                yield start, end

    def base64_runs(self, text: str) -> Iterator[Span]:
        """All of each run that holds one, since the characters beside it share its bits."""
        for run in _BASE64_RUN.finditer(text) if self._texts else ():
            if any(self.spans(run[0])):
                yield run.span()


def _runs_on(pair: str) -> bool:
    return len(pair) == 2 and (pair.isalpha() or pair.isdigit())


def replaced(text: str, spans: Iterable[Span], hide: Hide) -> str:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    parts, done = [], 0
    for start, end in merged:
        parts += [text[done:start], hide(text[start:end])]
        done = end
    return "".join(parts) + text[done:]
