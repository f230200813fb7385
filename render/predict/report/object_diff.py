"""One object's diff: masked, blind to key order, each hunk headed by its place in the object."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from render.kube.objects import Body
from render.kube.text import plural
from render.kube.yaml_writer import dump
from render.predict.report.content import Report
from render.predict.report.edits import Edit
from render.predict.report.masking import HIDDEN, TOKEN, Masker
from render.predict.report.spelling import one_line
from render.predict.verdict import Action

_CONTEXT = 2
_CREATED_LINES, _DELETED_LINES = 300, 20
"""How much is shown of an object that comes or goes. An edit is shown in full."""
_EXACT_MATCH_LINES = 1_000
_ANY_MATCH_LINES = 30_000
"""Matching lines takes quadratic time: past these sizes it is rough, then left out."""
_LEADING_KEYS = {"apiVersion": 0, "kind": 1, "name": 2, "namespace": 3, "metadata": 4}
_BLANKS = {" ": "\\x20", "\n": "\\n\n"}
_OPENS = re.compile(r'( *)((?:- )*)(?:("[^"]*"|[^\s"].*?):(?: (.*))?$)?')


@dataclass(frozen=True, slots=True)
class ObjectDiff:
    edit: Edit
    clusters: tuple[str, ...]
    lines: tuple[str, ...]
    """Each starts with '+', '-', ' ' or '@', and holds no control character."""

    @property
    def aside(self) -> str:
        """How the change comes about, where its verb does not say."""
        if self.edit.renamed:
            return "{} becomes {}".format(*self.edit.renamed)
        return f"with {self.edit.change.via}" if self.edit.change.via else ""


def object_diffs(report: Report) -> list[ObjectDiff]:
    """One entry for an edit that is the same on several clusters."""
    masker = Masker()
    alike: dict[object, list[Edit]] = {}
    diffs: dict[object, tuple[str, ...]] = {}
    for edit in report.edits:
        change = edit.change
        lines = (
            () if change.action is Action.ORPHANED else diff(change.before, change.after, masker)
        )
        key = (change.id, edit.verb, change.via, edit.renamed, lines)
        alike.setdefault(key, []).append(edit)
        diffs[key] = lines
    return [
        ObjectDiff(edits[0], tuple(edit.change.cluster for edit in edits), diffs[key])
        for key, edits in alike.items()
    ]


def diff(before: Body | None, after: Body | None, masker: Masker) -> tuple[str, ...]:
    old, new = _lines(before, masker), _lines(after, masker)
    if not (old and new):
        whole = [f"- {line}" for line in old] + [f"+ {line}" for line in new]
        shown = [
            TOKEN.sub(HIDDEN, line) for line in whole[: _CREATED_LINES if new else _DELETED_LINES]
        ]
        if rest := len(whole) - len(shown):
            shown.append(f"@@ and {plural(rest, 'more line')} @@")
        return tuple(map(one_line, shown))

    def hide(token: re.Match[str]) -> str:
        return HIDDEN if token[0] in known else "(hidden, new value)"

    known = set(TOKEN.findall("\n".join(old)))
    return tuple(one_line(TOKEN.sub(hide, line)) for line in _hunks(old, new))


def _lines(body: Body | None, masker: Masker) -> list[str]:
    return dump(_in_order(masker.mask(body))).split("\n")[:-1] if body else []


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: (_LEADING_KEYS.get(key, len(_LEADING_KEYS)), key))
        return {key: _in_order(value[key]) for key in keys}
    if isinstance(value, list):
        return [_in_order(item) for item in value]
    if isinstance(value, str) and "\n" in value.rstrip("\n"):
        return _as_block(value)
    return value


def _as_block(text: str) -> str:
    """Spell out the blanks for which the writer would quote a whole file on one line."""
    text = "\n".join(map(one_line, text.split("\n")))
    return re.sub(r"\A[ \n]| $|(?<=\n)\n\Z", lambda blank: _BLANKS[blank[0]], text, flags=re.M)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    spans = _differences(old, new)
    old_places, new_places = _places(old), _places(new)
    for index, (start, end, new_start, new_end) in enumerate(spans):
        gap_start = spans[index - 1][1] if index else 0
        if index == 0 or start - gap_start > 2 * _CONTEXT:
            if index:
                yield from (f"  {line}" for line in old[gap_start : gap_start + _CONTEXT])
            place = old_places[start] if end > start else new_places[new_start]
            yield f"@@ {place or 'top level'} @@"
            gap_start = max(start - _CONTEXT, 0)
        yield from (f"  {line}" for line in old[gap_start:start])
        yield from (f"- {line}" for line in old[start:end])
        yield from (f"+ {line}" for line in new[new_start:new_end])
    if spans:
        yield from (f"  {line}" for line in old[spans[-1][1] :][:_CONTEXT])


def _differences(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """Each span of `old`, with the span of `new` that replaces it."""
    from difflib import SequenceMatcher

    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    size = min(len(left), len(right))
    if size > _ANY_MATCH_LINES:
        return [(head, head + len(left), head, head + len(right))]
    matcher = SequenceMatcher(None, left, right, autojunk=size > _EXACT_MATCH_LINES)
    return [
        (head + a, head + b, head + c, head + d)
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    ]


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _places(lines: Sequence[str]) -> list[str]:
    """For each line of dumped YAML, the keys above it: `spec.containers[app].env`."""
    places = []
    above: list[tuple[int, str]] = [(-1, "")]
    text_indent = None
    for line in lines:
        match = _OPENS.match(line)
        assert match  # every part of the pattern is optional
        indent, dashes, key, value = len(match[1]), match[2], match[3], match[4]
        if text_indent is not None and (indent > text_indent or not line):
            places.append(above[-1][1])
            continue
        while above[-1][0] >= indent:
            above.pop()
        places.append(above[-1][1])
        if dashes:
            above.append((indent, f"{above[-1][1]}[{value if key == 'name' and value else ''}]"))
        if key:
            indent += len(dashes)
            above.append((indent, f"{above[-1][1]}.{key}".removeprefix(".")))
        text_indent = indent if (value or line[match.end() :]) in ("|", "|-") else None
    return places
