"""Flux's `${...}` forms. Mirrors fluxcd/pkg/envsubst, whose grammar is not quite the shell's."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto

from render import limits
from render.predict.sources.globs import matcher

_MAX_DEPTH = 50
_MAX_TRIMMED = 4096
_START = re.compile(r"\$[${]")
_HEAD = re.compile(r"#(\w+)|(\w+)(:[-=?+]|[:=]|[,^]{1,2}|/[/#%]?|##?|%%?)?")
_UNTIL_BRACE = re.compile(r"(?:[^}$]|\$(?!\{))+")
_UNTIL_COLON = re.compile(r"(?:[^:}$]|\$(?!\{))+")
_ESCAPED_UNTIL_SLASH = re.compile(r"(?:\$\$|\\[/\\]|[^/$]|\$(?!\{))+")
_ESCAPED_UNTIL_BRACE = re.compile(r"(?:\$\$|\\[/\\]|[^}$]|\$(?!\{))+")
_ESCAPE = re.compile(r"\$(\$)|\\([/\\])")
_DEFAULTS = ("=", ":=", ":-", ":?", ":+")
_CASES: dict[str, Callable[[str], str]] = {
    ",": lambda text: text[:1].lower() + text[1:],
    "^": lambda text: text[:1].upper() + text[1:],
    ",,": str.lower,
    "^^": str.upper,
}


class Unknown(Enum):
    VALUE = auto()
    """A variable whose value cannot be seen. Its expression stays as it was written."""


Lookup = Callable[[str, bool], str | Unknown]
"""From a name, and whether the expression has a default, to the value."""


class SubstitutionError(Exception):
    """A malformed expression. The message quotes none of the text."""


def substitute(text: str, lookup: Lookup, expanded: Callable[[str], object] = len) -> str:
    """`expanded` is told what each outermost expression gives."""
    parser, parts, size = _Parser(text, lookup), [], 0
    while start := _START.search(text, parser.offset):
        parts.append(text[parser.offset : start.start()])
        parser.offset = start.end()
        parts.append("$" if start[0] == "$$" else parser.expression(0))
        expanded(parts[-1])
        size = _checked(size + len(parts[-1]))
    return "".join(parts) + text[parser.offset :]


class _Parser:
    def __init__(self, text: str, lookup: Lookup) -> None:
        self.text = text
        self.lookup = lookup
        self.offset = 0

    def expression(self, depth: int) -> str:
        """Evaluate from just after `${` through the closing brace."""
        start = self.offset - 2
        if depth > _MAX_DEPTH:
            raise SubstitutionError("expressions nest too deeply")
        head = _HEAD.match(self.text, self.offset)
        if not head:
            raise SubstitutionError("no variable name follows '${'")
        self.offset = head.end()
        operator = head[3] or ""
        arguments = self._arguments(operator, depth)
        if not self._take("}"):
            raise SubstitutionError("a '${' has no closing brace, or a form that Flux lacks")
        value = self.lookup(head[1] or head[2], operator in _DEFAULTS)
        if isinstance(value, Unknown):
            return self.text[start : self.offset]
        return str(len(value.encode())) if head[1] else _apply(operator, value, arguments)

    def _arguments(self, operator: str, depth: int) -> list[str]:
        arguments: list[str] = []
        if operator in _DEFAULTS:
            size = 0
            while not self.text.startswith("}", self.offset):
                arguments.append(self._argument(_UNTIL_BRACE, depth))
                size = _checked(size + len(arguments[-1]))
        elif operator == ":":
            arguments.append(self._argument(_UNTIL_COLON, depth))
            if self._take_all(":"):
                arguments.append(self._argument(_UNTIL_BRACE, depth))
        elif operator.startswith("/"):
            arguments.append(self._argument(_ESCAPED_UNTIL_SLASH, depth, escapes=True))
            if not self._take_all("/"):
                raise SubstitutionError("a replacement lacks its second '/'")
            if not self.text.startswith("}", self.offset):
                arguments.append(self._argument(_ESCAPED_UNTIL_BRACE, depth, escapes=True))
        elif operator.startswith(("#", "%")):
            arguments.append(self._argument(_UNTIL_BRACE, depth))
        return arguments

    def _argument(self, form: re.Pattern[str], depth: int, *, escapes: bool = False) -> str:
        if self._take("${"):
            return self.expression(depth + 1)
        found = form.match(self.text, self.offset)
        if not found:
            raise SubstitutionError("a '${' has no closing brace, or lacks an argument")
        self.offset = found.end()
        return _ESCAPE.sub(r"\1\2", found[0]) if escapes else found[0]

    def _take(self, token: str) -> bool:
        found = self.text.startswith(token, self.offset)
        self.offset += len(token) * found
        return found

    def _take_all(self, token: str) -> bool:
        start = self.offset
        while self._take(token):
            pass
        return self.offset > start


def _apply(operator: str, value: str, arguments: Sequence[str]) -> str:
    """Mirrors lookupFunc, in which `:?` and `:+` give a default too."""
    if operator in _CASES:
        return _CASES[operator](value)
    if operator == ":":
        return _substring(value, arguments)
    if operator.startswith("/"):
        return _replace(operator, value, arguments)
    if operator.startswith("#"):
        return _trim(value, arguments[0], longest=operator == "##")
    if operator.startswith("%"):
        return _trim(value[::-1], arguments[0][::-1], longest=operator == "%%")[::-1]
    return value or "".join(arguments)


def _substring(value: str, arguments: Sequence[str]) -> str:
    if not all(re.fullmatch(r"[-+]?[0-9]{1,18}", argument) for argument in arguments):
        return value
    data, start = value.encode(), int(arguments[0])
    start = max(len(data) + start, 0) if start < 0 else start
    end = start + int(arguments[1]) if arguments[1:] else max(start, len(data))
    if end < start and end < len(data):
        raise SubstitutionError("a substring has a negative length")
    return data[start:end].decode(errors="replace")


def _replace(operator: str, value: str, arguments: Sequence[str]) -> str:
    old, new = (*arguments, "")[:2]
    if operator == "//":
        _checked(value.count(old) * len(new))
        return value.replace(old, new)
    if operator == "/":
        return value.replace(old, new, 1)
    if operator == "/#" and arguments[1:] and value.startswith(old):
        return new + value.removeprefix(old)
    if operator == "/%" and arguments[1:] and value.endswith(old):
        return value.removesuffix(old) + new
    return value


def _trim(value: str, pattern: str, *, longest: bool) -> str:
    if max(len(value), len(pattern)) > _MAX_TRIMMED:
        raise SubstitutionError("a value or a pattern is too long to trim")
    matches, lengths = matcher(pattern), range(1, len(value) + 1)
    for length in reversed(lengths) if longest else lengths:
        if matches(value[:length]):
            return value[length:]
    return value


def _checked(size: int) -> int:
    if size > limits.OBJECT_BYTES:
        raise SubstitutionError("the result is larger than an object can be")
    return size
