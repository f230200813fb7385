"""Which lines of two texts differ, in about linear time.

difflib gives the most readable result but is quadratic or worse, so it only sees short pieces.
Long texts are first cut at lines that stand once in each, as patience diff does.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

Pair = tuple[int, int]
"""The indexes of a line in the old text and in the new."""

_PIECE_LINES = 100
_MOST_CUTS = 4
"""How often a piece is cut again. Each round may read the whole text."""


def differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """Each span of `old`, with the span of `new` that replaces it."""
    kept = _matches(old, new, range(len(old)), range(len(new)), _MOST_CUTS)
    spans, start, new_start = [], 0, 0
    for end, new_end in (*kept, (len(old), len(new))):
        if (end, new_end) != (start, new_start):
            spans.append((start, end, new_start, new_end))
        start, new_start = end + 1, new_end + 1
    return spans


def _matches(
    old: Sequence[str], new: Sequence[str], left: range, right: range, cuts: int
) -> Iterator[Pair]:
    while left and right and old[left[0]] == new[right[0]]:
        yield left[0], right[0]
        left, right = left[1:], right[1:]
    tail = []
    while left and right and old[left[-1]] == new[right[-1]]:
        tail.append((left[-1], right[-1]))
        left, right = left[:-1], right[:-1]

    is_long = max(len(left), len(right)) > _PIECE_LINES
    if is_long and cuts and (anchors := _anchors(old, new, left, right)):
        for a, b in anchors:
            yield from _matches(old, new, range(left.start, a), range(right.start, b), cuts - 1)
            yield a, b
            left, right = range(a + 1, left.stop), range(b + 1, right.stop)
        yield from _matches(old, new, left, right, cuts - 1)
    else:
        yield from _piece_by_piece(old, new, left, right)
    yield from reversed(tail)


def _anchors(old: Sequence[str], new: Sequence[str], left: range, right: range) -> list[Pair]:
    """The most lines that stand once on each side, and in the same order."""
    here, there = _unique(old, left), _unique(new, right)
    ends: list[int] = []  # for each length of a rising run, the lowest index that ends one
    before: dict[int, int | None] = {}
    for index in (there[line] for line in here if line in there):
        length = bisect_left(ends, index)
        before[index] = ends[length - 1] if length else None
        ends[length : length + 1] = [index]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append((here[new[last]], last))
        last = before[last]
    return run[::-1]


def _unique(lines: Sequence[str], span: range) -> dict[str, int]:
    count = Counter(lines[span.start : span.stop])
    return {lines[index]: index for index in span if count[lines[index]] == 1}


def _piece_by_piece(
    old: Sequence[str], new: Sequence[str], left: range, right: range
) -> Iterator[Pair]:
    while left and right:
        a, b = left[:_PIECE_LINES], right[:_PIECE_LINES]
        matcher = SequenceMatcher(None, old[a.start : a.stop], new[b.start : b.stop], False)
        blocks = matcher.get_matching_blocks()
        pairs = [(i + n, j + n) for i, j, size in blocks for n in range(size)]
        yield from ((a[i], b[j]) for i, j in pairs)
        # What follows the last match may belong with the next piece; but always move on by half.
        i, j = pairs[-1] if pairs else (-1, -1)
        if max(i, j) < _PIECE_LINES // 2:
            i = j = _PIECE_LINES // 2
        left, right = left[i + 1 :], right[j + 1 :]
