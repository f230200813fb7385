"""The values that came from Secrets on their way into other objects. Reports mask them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

TELLING_LENGTH = 6
"""A shorter value stands inside other texts by chance."""


@dataclass
class Secrecy:
    substituted: set[str] = field(default_factory=set)
    in_names: set[str] = field(default_factory=set)
    """Those of them that went into a name, a namespace or a key."""

    def update(self, other: "Secrecy") -> None:
        self.substituted |= other.substituted
        self.in_names |= other.in_names

    def is_in(self, text: str) -> bool:
        """Whether a text holds one, so that what is made of the text is secret too."""
        return any(self.held_by(text))

    def held_by(self, text: str) -> Iterator[str]:
        return (
            value
            for value in self.substituted
            if value == text or (len(value) >= TELLING_LENGTH and value in text)
        )
