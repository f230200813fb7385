"""The values that came from Secrets on their way into other objects. Reports mask them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from render.kube.objects import Body, object_id

TELLING_LENGTH = 6
"""A shorter value stands inside other texts by chance."""

Keys = tuple[str, ...]


class Landing(NamedTuple):
    """A line of an object that a value has reached. A short value is secret only there."""

    kind: str
    name: str
    keys: Keys
    """The field, without the numbers of list items."""
    line: str


@dataclass
class Secrecy:
    substituted: set[str] = field(default_factory=set)
    in_names: set[str] = field(default_factory=set)
    """Those of them that went into a name, a namespace or a key. For a short one, that name."""
    landings: set[Landing] = field(default_factory=set)

    def update(self, other: "Secrecy") -> None:
        self.substituted |= other.substituted
        self.in_names |= other.in_names
        self.landings |= other.landings

    def note_name(self, name: str) -> None:
        for value in self.substituted:
            if value in name:
                self.in_names.add(name if is_short(value) else value)

    def note_lines(self, body: Body, lines: Iterable[tuple[Keys, str]]) -> None:
        id = object_id(body)
        self.landings.update(Landing(id.kind, id.name, keys, line) for keys, line in lines)

    def is_in(self, text: str) -> bool:
        """Tell whether a text holds a value, so that what is made of the text is secret too."""
        return any(self.held_by(text))

    def held_by(self, text: str) -> Iterator[str]:
        """List the parts of a text that are secret. For a short value, that is its whole line."""
        held = [value for value in self.substituted if value in text]
        yield from (value for value in held if value == text or not is_short(value))
        for line in map(str.strip, text.splitlines()):
            holds_one = any(is_short(value) and value in line for value in held)
            # The text may have been a part of a landing's line, as a value in a file of values.
            if holds_one and any(line in landing.line for landing in self.landings):
                yield line


def is_short(value: str) -> bool:
    return len(value) < TELLING_LENGTH


def lines_of(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """List each line of each text and number in an object, with its field."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from lines_of(item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from lines_of(item, keys)
    else:
        yield from ((keys, line.strip()) for line in str(value).splitlines())
