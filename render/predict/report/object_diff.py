"""One object's diff: masked, blind to key order, each hunk headed by its place in the object."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from render.kube.objects import Body
from render.predict.report.content import Report
from render.predict.report.edits import Edit
from render.predict.report.line_matching import differences
from render.predict.report.masking.objects import TOKEN, Masker
from render.predict.report.masking.values import HIDDEN
from render.predict.report.spelling import one_line
from render.predict.verdict import Action
from render.text import plural
from render.yaml.writer import dump

_CONTEXT = 2
_CREATED_LINES, _DELETED_LINES = 300, 20
"""How much is shown of an object that comes or goes. An edit is shown in full."""
_LEADING_KEYS = {"apiVersion": 0, "kind": 1, "name": 2, "namespace": 3, "metadata": 4}
_BLANKS = {" ": "\\x20", "\n": "\\n\n"}
_OPENS = re.compile(r'( *)((?:- )*)(?:("[^"]*"|[^\s"].*?):(?: (.*))?$)?')


@dataclass(frozen=True, slots=True)
class ObjectDiff:
    edit: Edit
    clusters: tuple[str, ...]
    lines: tuple[str, ...]
    """Each starts with '+', '-', ' ' or '@', and holds no control character."""
    others: tuple[str, ...] = ()
    """Further objects on these clusters, in which the same lines change."""

    @property
    def aside(self) -> str:
        """How the change comes about, where its verb does not say."""
        if self.edit.renamed:
            return "{} becomes {}".format(*self.edit.renamed)
        change = self.edit.change
        if change.via:
            return f"with {change.via}"
        return f"in {change.release}, chart {change.chart}" if change.release else ""


def object_diffs(report: Report) -> list[ObjectDiff]:
    """One entry for an edit that is the same on several clusters, or in several objects."""
    masker = Masker(report.secrets)
    alike: dict[tuple[object, tuple[str, ...]], list[Edit]] = {}
    for edit in report.edits:
        change = edit.change
        lines: tuple[str, ...] = ()
        if change.action is not Action.ORPHANED:
            stem = change.id.name if edit.renamed else None
            lines = diff(change.before, change.after, masker, stem)
        alike.setdefault(((change.id, edit.verb, change.via, edit.renamed), lines), []).append(edit)
    return _across_objects(
        ObjectDiff(edits[0], tuple(edit.change.cluster for edit in edits), lines)
        for (_, lines), edits in alike.items()
    )


def _across_objects(diffs: Iterable[ObjectDiff]) -> list[ObjectDiff]:
    """One line in a shared component or variable changes many objects alike."""
    alike: dict[object, list[ObjectDiff]] = {}
    for one in diffs:
        changed = tuple(line for line in one.lines if line[0] != " ")
        is_plain_edit = one.edit.verb == Action.CONFIGURED and changed and not one.edit.renamed
        alike.setdefault((one.clusters, changed) if is_plain_edit else id(one), []).append(one)
    return [
        replace(first, others=tuple(str(one.edit.change.id) for one in rest))
        for first, *rest in alike.values()
    ]


def diff(
    before: Body | None, after: Body | None, masker: Masker, name: str | None = None
) -> tuple[str, ...]:
    """Compare two objects, masked. `name` stands in for the names of both."""
    old, new = _lines(before, masker, name), _lines(after, masker, name)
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


def _lines(body: Body | None, masker: Masker, name: str | None) -> list[str]:
    if not body:
        return []
    safe = masker.mask(body)
    if name:
        safe["metadata"]["name"] = name
    return dump(_in_order(safe)).split("\n")[:-1]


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
    spans = differences(old, new)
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
