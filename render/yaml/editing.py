"""Edit people's YAML, and change no byte that the edit does not need.

Rather than know every way to write a mapping or a list, each edit tries a few spellings, and keeps
the first after which the document reads as it should.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from render.diagnostics import InputError
from render.yaml.reader import Document, YamlPath, read_documents
from render.yaml.writer import dump, inline

_LINE = re.compile("[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029])|.+")
_SEPARATOR = re.compile(r"---(\s|$)")
_BYTE_ORDER_MARK = "\ufeff"
_LONGEST_ITEM = 40
"""How many lines, or commas, one removed item may have."""


class CannotEdit(Exception):
    """No spelling of the edit gives the wanted document."""


class Section(NamedTuple):
    """The text of one document of a file, from its `---` to the next."""

    first_line: int
    text: str

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="surrogateescape")


def lines_of(text: str) -> list[str]:
    """Split a text into lines as YAML counts them. Each keeps its end."""
    return _LINE.findall(text)


def split_sections(content: bytes) -> list[Section]:
    """Split a file. Joined again, the sections are the same bytes."""
    lines = lines_of(content.decode(errors="surrogateescape"))
    starts = [0, *(n for n, line in enumerate(lines) if n and _SEPARATOR.match(line))]
    ends = [*starts[1:], len(lines)]
    spans = zip(starts, ends, strict=True)
    return [Section(start + 1, "".join(lines[start:end])) for start, end in spans]


def join_sections(sections: Iterable[Section]) -> bytes:
    return b"".join(section.content for section in sections)


def section_at(sections: Sequence[Section], line: int) -> Section:
    return next((each for each in reversed(sections) if each.first_line <= line), sections[0])


class EditableDocument:
    """One document's text. Each edit gives the new text, or raises CannotEdit."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = lines_of(text)
        document = _only_document(text)
        if document is None:
            raise CannotEdit
        self.document = document
        self.value = document.value_as_helm_reads_it()

    def with_key_on_new_lines(
        self, path: YamlPath, key: str, value: Any, after: Sequence[str] = ()
    ) -> str:
        """Add a key to a mapping by adding whole lines, if it can below a key of `after`."""
        wanted = _replaced(self.value, path, {**(_at(self.value, path) or {}), key: value})
        return _first_that_reads_as(wanted, self._key_lines(path, key, value, after))

    def with_key(self, path: YamlPath, key: str, value: Any) -> str:
        """Add a key to a mapping, which may be written on one line."""
        mapping = _at(self.value, path) or {}
        wanted = _replaced(self.value, path, {**mapping, key: value})
        last_key = list(mapping)[-1:]
        on_lines = self._key_lines(path, key, value, last_key)
        return _first_that_reads_as(wanted, [*on_lines, *self._in_flow(path, {key: value})])

    def with_item(self, path: YamlPath, item: Any) -> str:
        """Add an item to a list: at the end where that is simple, else at the start."""
        items = _at(self.value, path)
        if not isinstance(items, list):
            raise CannotEdit
        try:
            wanted = _replaced(self.value, path, [*items, item])
            return _first_that_reads_as(wanted, self._item_lines(path, items, item, at_end=True))
        except CannotEdit:
            spellings = [*self._item_lines(path, items, item), *self._in_flow(path, [item])]
            return _first_that_reads_as(_replaced(self.value, path, [item, *items]), spellings)

    def without(self, path: YamlPath) -> str:
        """Remove a key or an item. A list that loses its last item becomes `[]`."""
        above, step = path[:-1], path[-1]
        rest = _at(self.value, above).copy()
        del rest[step]
        spellings = [*self._without_lines(path), *self._without_flow_item(path)]
        if rest == []:
            colon = self._text.index(":", self._offset(above)) + 1
            spellings += [f"{text[:colon]} []{text[colon:]}" for text in spellings]
        return _first_that_reads_as(_replaced(self.value, above, rest), spellings)

    def _key_lines(
        self, path: YamlPath, key: str, value: Any, after: Sequence[str]
    ) -> Iterator[str]:
        holder = self.document.at(path, key=True)
        mapping = _at(self.value, path) or {}
        places = {name: self.document.at((*path, name), key=True) for name in mapping}
        if places:
            margin = max(place.column for place in places.values()) - 1
            step = max(margin - holder.column + 1, 1) if path else 2
        else:
            step = max(holder.column - self.document.at(path[:-1], key=True).column, 1)
            margin = holder.column - 1 + step
        block = _block({key: value}, step)
        as_json = [json.dumps({key: value})[1:-1] + ","]
        below = sorted((places[name].line for name in after if name in places), reverse=True)
        for line in (*below, holder.line):
            yield from self._with_lines(line, margin, block)
            yield from self._with_lines(line, margin, as_json)

    def _item_lines(
        self, path: YamlPath, items: list[Any], item: Any, *, at_end: bool = False
    ) -> Iterator[str]:
        if items:
            line = self.document.at((*path, len(items) - 1 if at_end else 0)).line
            margin = self._lines[line - 1].find("-")
            yield from self._with_lines(line if at_end else line - 1, margin, _block([item], 2))

    def _with_lines(self, below: int, margin: int, new: Sequence[str]) -> Iterator[str]:
        """Give the text with new lines below a line, unless that line has no end."""
        above = self._lines[below - 1]
        line_end = above[len(above.rstrip("\r\n")) :]
        if line_end:
            added = [" " * margin + line + line_end for line in new]
            yield "".join([*self._lines[:below], *added, *self._lines[below:]])

    def _in_flow(self, path: YamlPath, addition: dict[str, Any] | list[Any]) -> Iterator[str]:
        bracket = "{" if isinstance(addition, dict) else "["
        start = self._text.find(bracket, self._offset(path)) + 1
        if start:
            is_json = self._text[start:].lstrip().startswith('"')
            added = (json.dumps(addition) if is_json else _flow(addition))[1:-1]
            comma = ", " if _at(self.value, path) else ""
            yield self._text[:start] + added + comma + self._text[start:]

    def _without_lines(self, path: YamlPath) -> Iterator[str]:
        first = self.document.at(path, key=True).line - 1
        for end in range(first + 1, min(first + _LONGEST_ITEM, len(self._lines)) + 1):
            yield "".join([*self._lines[:first], *self._lines[end:]])

    def _without_flow_item(self, path: YamlPath) -> Iterator[str]:
        start = self._offset(path)
        before, rest = self._text[:start], self._text[start:]
        for end in list(re.finditer(r",\s*|(?=[\]}])", rest))[:_LONGEST_ITEM]:
            is_last = not end[0]
            yield (before.rstrip().removesuffix(",") if is_last else before) + rest[end.end() :]

    def _offset(self, path: YamlPath) -> int:
        at = self.document.at(path, key=True)
        is_behind_mark = self._lines[at.line - 1].startswith(_BYTE_ORDER_MARK)
        return sum(map(len, self._lines[: at.line - 1])) + at.column - 1 + is_behind_mark


def _only_document(text: str) -> Document | None:
    try:
        documents = read_documents(text.encode(errors="surrogateescape"), "")
    except InputError:
        return None
    return documents[0] if len(documents) == 1 else None


def _first_that_reads_as(wanted: Any, spellings: Iterable[str]) -> str:
    for text in spellings:
        document = _only_document(text)
        try:
            if document and document.value_as_helm_reads_it() == wanted:
                return text
        except InputError:
            continue
    raise CannotEdit


def _at(value: Any, path: YamlPath) -> Any:
    for step in path:
        value = value[step]
    return value


def _replaced(value: Any, path: YamlPath, new: Any) -> Any:
    if not path:
        return new
    changed = value.copy()
    changed[path[0]] = _replaced(value[path[0]], path[1:], new)
    return changed


def _block(value: Any, step: int) -> list[str]:
    """Write a value in block style. Where it holds no list, it is indented by `step`."""
    lines = dump(value).splitlines()
    if any(line.lstrip().startswith("- ") for line in lines):
        return lines
    return [" " * ((len(line) - len(line.lstrip())) // 2 * step) + line.lstrip() for line in lines]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    is_bare = isinstance(value, str) and inline(value) == value and not re.search("[,:]", value)
    return value if is_bare else json.dumps(value)
