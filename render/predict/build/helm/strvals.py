"""The syntax of `helm --set`, which a `targetPath` uses. Mirrors Helm's pkg/strvals."""

import re
from typing import Any

_NAME = r"(?:[^\\=\[,.]|\\.)+"
_STEP = re.compile(rf"\[(\d{{1,4}})\]|({_NAME})", re.DOTALL)
_ITEM = r"(?:[^\\,}]|\\.)*"
_ASSIGNMENT = re.compile(
    rf"""(?P<path>{_NAME}(?:\[\d{{1,4}}\]|\.{_NAME}){{0,30}})=
    (?:\{{(?P<list>(?:[^\\}}]|\\.)*)\}},? | (?!\{{)(?P<scalar>(?:[^\\,]|\\.)*)\\?(?:,|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_WORDS = {"true": True, "false": False, "null": None}


def parse_into(values: dict[str, Any], line: str, *, typed: bool) -> None:
    """Set each `path=value` of the line, in place. Raises ValueError, which quotes nothing."""
    start = 0
    while start < len(line):
        found = _ASSIGNMENT.match(line, start)
        if not found:
            raise ValueError("it is not in the syntax of `helm --set`")
        value: Any
        if found["list"] is None:
            value = _scalar(found["scalar"], typed)
        else:
            items = re.findall(rf"({_ITEM}),", found["list"] + ",", re.DOTALL)
            value = [_scalar(item, typed) for item in items]
        steps = [int(n) if n else _unescaped(name) for n, name in _STEP.findall(found["path"])]
        _set(values, steps, value)
        start = found.end()


def escaped(text: str) -> str:
    return re.sub(r"[\\,\[\]{}]", r"\\\g<0>", text)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)


def _scalar(text: str, typed: bool) -> Any:
    text = _unescaped(text)
    if not typed:
        return text
    if re.fullmatch(r"0|[-+]\d{1,18}|[1-9]\d{0,17}", text, re.ASCII):
        return int(text)
    return _WORDS.get(text.lower(), text)


def _set(block: Any, steps: list[str | int], value: Any) -> None:
    step: Any
    step, *rest = steps
    if isinstance(step, int) and isinstance(block, list):
        block += [None] * (step + 1 - len(block))
    elif isinstance(step, int) or not isinstance(block, dict):
        raise ValueError("the path leads through a value of another type")
    if not rest:
        block[step] = value
        return
    if (block[step] is None) if isinstance(step, int) else (step not in block):
        block[step] = [] if isinstance(rest[0], int) else {}
    _set(block[step], rest, value)
