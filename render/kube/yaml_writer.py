"""The one YAML writer: block style, keys in the order given, text that stays text.

A string is left bare only if YAML 1.1, YAML 1.2 and go-yaml all read it back unchanged.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

KUSTOMIZE_MANGLES = "[\x7f-\x9f\ufffe\uffff]"
"""However they are written: kustomize passes them through JSON unescaped, and back to YAML."""

_BARE = re.compile(r"(?:[A-Za-z/]|\./)(?:[-\w./=@+()$]|[:,](?=[\w/])| (?=[\w/(]))*", re.ASCII)
_QUANTITY = re.compile(r"[1-9][0-9]*(?:[KMGTPE]i|[kmshMGT])")
_RETYPED = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# What libyaml refuses, or reads as a line break or a byte order mark.
_UNPRINTABLE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_NEEDS_ESCAPE = f'["\\\\\t\n\xa0{_UNPRINTABLE}]'
_BREAKS_BLOCK = f"[{_UNPRINTABLE}]|[ \t]\n|[ \t]\\Z|\\A\\s|\n\n\\Z"
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_LONGEST_SIMPLE_KEY = 250  # parsers stop looking for the colon after 1,024 bytes


def dump(value: Any) -> str:
    """One document, without a leading `---`."""
    lines: list[str] = []
    if value and isinstance(value, dict):
        _mapping(value, "", "", lines)
    elif value and isinstance(value, list | tuple):
        _sequence(value, "", "", lines)
    else:
        lines.append(_leaf(value, "  "))
    lines.append("")
    return "\n".join(lines)


def dump_all(values: Iterable[Any]) -> str:
    return "---\n".join(map(dump, values))


@lru_cache(maxsize=8192)
def inline(text: str) -> str:
    """A string on one line, bare where that is safe."""
    if _BARE.fullmatch(text):
        if text.lower() not in _RETYPED:
            return text
    elif _QUANTITY.fullmatch(text):
        return text
    if text.isascii() and text.isprintable():
        if "'" not in text and ('"' in text or "\\" in text):
            return f"'{text}'"
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return '"' + re.sub(_NEEDS_ESCAPE, _escape, text) + '"'


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}"


def _mapping(mapping: dict[str, Any], lead: str, indent: str, lines: list[str]) -> None:
    """`lead` opens the first line: the indent, or the dash of the list that holds the mapping."""
    for key, value in mapping.items():
        kind = type(value)
        if kind is str or kind is int or kind is bool:
            lines.append(_pair(lead, key, value))
        else:
            line, deeper = _opening(lead, key)
            if value and kind is dict:
                lines.append(line)
                _mapping(value, deeper, deeper, lines)
            elif value and (kind is list or kind is tuple):
                lines.append(line)
                _sequence(value, deeper, deeper, lines)
            else:
                lines.append(f"{line} {_leaf(value, deeper)}")
        lead = indent


# Most lines recur in every Project, so whole lines are remembered.
@lru_cache(maxsize=4096, typed=True)
def _pair(lead: str, key: str, value: str | int) -> str:
    line, deeper = _opening(lead, key)
    return f"{line} {_leaf(value, deeper)}"


@lru_cache(maxsize=4096)
def _opening(lead: str, key: str) -> tuple[str, str]:
    """A key up to its colon, and the indent of what is under it."""
    name, indent = inline(key), " " * len(lead)
    if len(name) > _LONGEST_SIMPLE_KEY:
        name = f"? {name}\n{indent}"
    return f"{lead}{name}:", indent + "  "


def _sequence(items: Iterable[Any], lead: str, indent: str, lines: list[str]) -> None:
    deeper = indent + "  "
    for item in items:
        kind = type(item)
        if kind is dict and item:
            _mapping(item, lead + "- ", deeper, lines)
        elif (kind is list or kind is tuple) and item:
            _sequence(item, lead + "- ", deeper, lines)
        else:
            lines.append(f"{lead}- {_leaf(item, deeper)}")
        lead = indent


def _leaf(value: Any, indent: str) -> str:
    if value is True or value is False:
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, str):
        if "\n" not in value or re.search(_BREAKS_BLOCK, value):
            return inline(value)
        body = (indent + line if line else "" for line in value.removesuffix("\n").split("\n"))
        return ("|\n" if value.endswith("\n") else "|-\n") + "\n".join(body)
    if value is None:
        return "null"
    if isinstance(value, float):
        text = repr(value)
        return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 wants the dot
    if isinstance(value, dict | list | tuple):
        return "{}" if isinstance(value, dict) else "[]"
    raise TypeError(f"cannot write a {type(value).__name__} as YAML")
