"""Find the comments of a YAML text."""

import re
from typing import NamedTuple

from _ruamel_yaml import CParser
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import ScalarToken

from render.yaml.editing import lines_of

_START = re.compile(r"(?<!\S)#")

_Place = tuple[int, int]


class Comment(NamedTuple):
    line: int
    text: str
    """Without the `#`, and without the one blank after it."""


def comments_in(text: str) -> list[Comment]:
    """List the comments. In a text that is not YAML, each `#` after a blank starts one."""
    if "#" not in text:
        return []
    scalars, comments = _scalars_with_hash(text), []
    for number, line in enumerate(lines_of(text)):
        for found in _START.finditer(line):
            if not any(start <= (number, found.start()) < end for start, end in scalars):
                comments.append(Comment(number + 1, line[found.end() :].rstrip().removeprefix(" ")))
                break
    return comments


def _scalars_with_hash(text: str) -> list[tuple[_Place, _Place]]:
    spans = []
    try:
        scanner = CParser(text)
        while token := scanner.get_token():
            if isinstance(token, ScalarToken) and "#" in token.value:
                start, end = token.start_mark, token.end_mark
                spans.append(((start.line, start.column), (end.line, end.column)))
    except (YAMLError, UnicodeError):
        return []
    return spans
