"""A value that breaks a rule of its schema, with the words for that."""

from collections.abc import Callable
from typing import Any, NamedTuple

from render.diagnostics import Code, Diagnostic, Position
from render.yaml.faults import LOOK_ALIKES, stray_character
from render.yaml.reader import YamlPath


class WordedFault(NamedTuple):
    path: YamlPath
    code: Code
    cause: str
    fix: str
    at_key: bool = False

    def diagnostic(self, data: Any, at: Callable[..., Position]) -> Diagnostic:
        """Place the fault in `data`. A look-alike character there is the likelier cause."""
        place = at(*self.path, key=self.at_key)
        for step in self.path:
            data = step if self.at_key else data[step]
        if self.path and isinstance(data, str) and (odd := LOOK_ALIKES.search(data)):
            return stray_character(odd[0], place)
        return Diagnostic(place, self.code, self.cause, self.fix)
