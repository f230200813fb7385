"""The one YAML writer: block style, keys in the order given, text that stays text.

A string is left bare only if YAML 1.1, YAML 1.2 and go-yaml all read it back unchanged.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, takewhile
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
_WIDTH = 100
_LONGEST_SIMPLE_KEY = 250  # parsers stop looking for the colon after 1,024 bytes


def dump(value: Any) -> str:
    """Write one document, without a leading `---`."""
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


def dump_for_people(value: dict[str, Any], comments: Mapping[tuple[str | int, ...], str]) -> str:
    """Write a document as one would type it: what fits on a line stands there, in flow style.

    Each comment goes above the key at its path.
    """
    around = {path[:length] for path in comments for length in range(len(path))}

    def lines(lead: str, item: Any, path: tuple[str | int, ...]) -> Iterator[str]:
        """Write one item after `lead`, which ends with its key's colon or with its dash."""
        indent = " " * (len(lead) - len(lead.lstrip()) + 2)
        yield from (f"{indent[2:]}# {line}" for line in comments.get(path, "").splitlines())
        if not item or not isinstance(item, dict | list):
            yield f"{lead} {_leaf(item, indent)}"
        elif path not in around and (flow := _flow(item, len(path))) and len(lead + flow) < _WIDTH:
            yield f"{lead} {flow}"
        else:
            steps = item.items() if isinstance(item, dict) else enumerate(item)
            below = [
                line
                for step, each in steps
                for line in lines(
                    _opening(indent, step)[0] if isinstance(step, str) else indent + "-",
                    each,
                    (*path, step),
                )
            ]
            if isinstance(path[-1], int):
                below[0] = f"{lead} {below[0].lstrip()}"
            else:
                yield lead
            yield from below

    fields = (lines(f"{inline(key)}:", item, (key,)) for key, item in value.items())
    return "".join(f"{line}\n" for field in fields for line in field)


def _flow(value: Any, level: int) -> str | None:
    """Write in flow style; None for text of several lines, or a section of named things."""
    if isinstance(value, str):
        text = inline(value)
        needs_quotes = text == value and not set(value).isdisjoint(",:")
        return (
            None if "\n" in value or len(text) > _WIDTH else f'"{text}"' if needs_quotes else text
        )
    if not isinstance(value, dict | list):
        return _leaf(value, "")
    items = [*chain(*value.items())] if isinstance(value, dict) else value
    if level == 1 and any(isinstance(item, dict) for item in items):
        return None
    parts = [*takewhile(bool, (_flow(item, 0) for item in items))]
    if len(parts) < len(items) or sum(len(str(part)) for part in parts) > _WIDTH:
        return None
    if isinstance(value, list):
        return f"[{', '.join(map(str, parts))}]"
    return "{" + ", ".join(f"{k}: {v}" for k, v in zip(parts[::2], parts[1::2], strict=True)) + "}"


@lru_cache(maxsize=8192)
def inline(text: str) -> str:
    """Write a string on one line, bare where that is safe."""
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
    """Write a mapping. `lead` opens its first line: the indent, or the dash of its list."""
    for key, value in mapping.items():
        kind = type(value)
        if kind is str:
            lines.append(_text_pair(lead, key, value))
        elif kind is int or kind is bool:
            lines.append(_other_pair(lead, key, value))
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


def _pair(lead: str, key: str, value: str | int) -> str:
    line, deeper = _opening(lead, key)
    return f"{line} {_leaf(value, deeper)}"


# Most lines recur in every Project, so whole lines are remembered. Telling 1 from true is slower.
_text_pair = lru_cache(maxsize=4096)(_pair)
_other_pair = lru_cache(maxsize=1024, typed=True)(_pair)


@lru_cache(maxsize=4096)
def _opening(lead: str, key: str) -> tuple[str, str]:
    """Write a key up to its colon, and give the indent of what is under it."""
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
        return _lines(value, indent) if "\n" in value else inline(value)
    if value is None:
        return "null"
    if isinstance(value, float):
        text = repr(value)
        return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 wants the dot
    if isinstance(value, dict | list | tuple):
        return "{}" if isinstance(value, dict) else "[]"
    raise TypeError(f"cannot write a {type(value).__name__} as YAML")


@lru_cache(maxsize=64)  # every kept claim has the same backup script
def _lines(text: str, indent: str) -> str:
    """Write a string of several lines, as a block where that keeps it whole."""
    if re.search(_BREAKS_BLOCK, text):
        return inline(text)
    body = (indent + line if line else "" for line in text.removesuffix("\n").split("\n"))
    return ("|\n" if text.endswith("\n") else "|-\n") + "\n".join(body)
