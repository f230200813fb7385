"""A fast path for the plainest block YAML, such as a large estate's thousands of Kustomizations.

It gives what the real reader gives, or nothing. Most lines recur, so each is scanned once.
"""

import re
from functools import lru_cache
from typing import Any

_MAX_BYTES = 16_384
_WORD = r"[\w./@=+-]"
_LINE = re.compile(
    rf"""(?P<indent>\ {{0,60}})(?P<item>-\ )?
    (?:(?P<key>[A-Za-z][\w./-]{{0,200}}):(?:\ |$))?
    (?: "(?P<quoted>[ !#-\[\]-~]*)"
      | (?P<number>0|[1-9][0-9]{{0,8}})
      | (?P<plain>(?:[A-Za-z/]|\./){_WORD}*(?:[: ]{_WORD}+)*|[1-9][0-9]{{0,8}}(?:[smh]|[KMGT]i))
    )?""",
    re.VERBOSE | re.ASCII,
)
_BOOLEANS = {"true": True, "false": False}
_NOT_TEXT = frozenset({"true", "false", "null"})
_BLANK, _SEPARATOR, _UNKNOWN = -1, -2, -3
Token = tuple[int, bool, str | None, Any]
"""The indent or one of those three; whether it starts a list item; the key; the value."""


def read_mappings(data: bytes) -> list[tuple[dict[str, Any], int]] | None:
    """Each document with its first line; None if the file is anything but simple."""
    if len(data) > _MAX_BYTES:
        return None
    documents: list[tuple[dict[str, Any], int]] = []
    outer: list[tuple[int, Any]] = []
    inner: Any = None
    depth, open_key = 0, None
    for number, (indent, is_item, key, value) in enumerate(map(_token, data.split(b"\n")), 1):
        if indent < 0:
            if indent == _UNKNOWN:
                return None
            if indent == _SEPARATOR:
                inner = None
            continue
        if inner is None:
            outer, inner, depth = [], {}, 0
            documents.append((inner, number))
        elif open_key and (indent > depth or (is_item and indent == depth)):
            outer.append((depth, inner))
            inner[open_key] = [] if is_item else {}
            depth, inner = indent, inner[open_key]
        while indent < depth or (not is_item and type(inner) is list):
            depth, inner = outer.pop()
        if indent != depth or is_item != (type(inner) is list):
            return None
        open_key = key if value is None else None
        if key is None:
            inner.append(value)
        elif is_item:
            outer.append((depth, inner))
            inner.append({key: value})
            depth, inner = indent + 2, inner[-1]
        elif key in inner:
            return None
        else:
            inner[key] = value
    return documents


@lru_cache(maxsize=4096)
def _token(line: bytes) -> Token:
    text = line.decode("latin-1")
    if line == b"---":
        return _SEPARATOR, False, None, None
    if not text or (text[0] == "#" and text.isascii() and text.isprintable()):
        return _BLANK, False, None, None
    if found := _LINE.fullmatch(text):
        indent, item, key, quoted, number, plain = found.groups()
        value = int(number) if number else _BOOLEANS.get(plain, plain) if plain else quoted
        is_misread = isinstance(value, str) and plain and plain.lower() in _NOT_TEXT
        if not is_misread and (key or (item and value is not None)):
            return len(indent), bool(item), key, value
    return _UNKNOWN, False, None, None
