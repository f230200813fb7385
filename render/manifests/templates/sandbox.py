"""Jinja2's sandbox, with a budget: a template in a pull request must not exhaust the machine."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from render import limits

LINE_MARK = "\ue002{}\ue003"

_WORK_BYTES = 16 * limits.TEMPLATE_BYTES
_WIDE_FIELD = r"%(\([^)]{0,99}\))?[-+ #0-9.]{0,99}([0-9]{6}|\*)|\{[^{}]*:[^{}]{0,99}([0-9]{6}|\{)"
"""A format's field whose width is huge, or comes from an argument."""
_MULTIPLYING = frozenset(
    "batch center expandtabs indent join ljust pprint replace rjust round slice sum to_bytes "  # noqa: SIM905
    "tojson translate urlize wordwrap zfill".split()
)
"""Filters and methods whose result can be as large as the product of their arguments."""


class OverLimit(Exception):
    pass


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, mark_lines: bool) -> None:
        super().__init__(
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            optimized=False,
            finalize=self._print,
            extensions=[_LineMarks] if mark_lines else [],
        )
        # The same input must give the same bytes.
        del self.filters["random"], self.globals["lipsum"], self.globals["namespace"]
        self.filters["quote"] = lambda value: _Verbatim(json.dumps(str(value), ensure_ascii=False))
        self.filters = {name: self._metered(name, run) for name, run in self.filters.items()}
        self.filters["_weighed"] = self._weighed
        self.filters["_counted"] = self._counted
        self._steps = self._bytes = 0
        self._protect: Callable[[str], str] = str

    def prepare(self, source: str) -> jinja2.Template:
        return self.from_string(_Meter().visit(self.parse(source)))

    def run(
        self, template: jinja2.Template, context: Mapping[str, Any], protect: Callable[[str], str]
    ) -> str:
        self._steps, self._bytes, self._protect = 0, 0, protect
        return str(self._weighed(template.render(context)))

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Prefer a key to a method, so that `secrets.copy` or `vars.items` is the user's."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        method = getattr(__obj, "__wrapped__", __obj)  # the sandbox wraps str.format
        operands = [getattr(method, "__self__", None), *args]
        operands += (value for name, value in kwargs.items() if not name.endswith("_vars"))
        __self._foresee(getattr(__obj, "__name__", ""), operands)
        return __self._weighed(super().call(__context, __obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            self._foresee("format", [left, right])
        elif operator == "**" and (_weight(left) > 30 or abs(right) > 100):
            raise OverLimit
        elif operator == "*" and not all(isinstance(n, int | float) for n in (left, right)):
            self._foresee("join", [left, right])
        return self._weighed(super().call_binop(context, operator, left, right))

    @jinja2.pass_context  # else Jinja prints constants while it compiles
    def _print(self, _context: Context, value: Any) -> Any:
        self._weighed(value)
        if type(value) is str:
            return self._protect(value)
        if value is None or isinstance(value, bool | list | dict):
            return json.dumps(value, ensure_ascii=False)
        if (callable(value) and not isinstance(value, jinja2.Undefined)) or isinstance(
            value, Iterator
        ):
            raise TypeError("it prints a function or a lazy sequence; call it, or add | list")
        return value

    def _metered(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def metered(*args: Any, **kwargs: Any) -> Any:
            args = tuple(list(self._counted(a, 0)) if isinstance(a, Iterator) else a for a in args)
            self._foresee(name, [*args, *kwargs.values()])
            return self._weighed(function(*args, **kwargs))

        return metered

    def _foresee(self, name: str, operands: list[Any]) -> None:
        """Refuse before the work is done, where one step could fill the memory."""
        self._spend(sum(map(_weight, operands)))
        if name in ("format", "format_map"):
            if isinstance(operands[0], str) and re.search(_WIDE_FIELD, operands[0]):
                raise OverLimit
        elif name not in _MULTIPLYING:
            return
        sizes = sorted(abs(o) if isinstance(o, int) else _weight(o) for o in operands)
        if len(sizes) > 1 and sizes[-1] * sizes[-2] > _WORK_BYTES:
            raise OverLimit

    def _weighed(self, value: Any) -> Any:
        weight = _weight(value)
        self._spend(weight)
        if weight > limits.TEMPLATE_BYTES or (isinstance(value, int) and weight > 1000):
            raise OverLimit
        return value

    def _counted(self, items: Iterable[Any], body_bytes: int) -> Iterator[Any]:
        for item in items:
            self._spend(body_bytes)
            yield item

    def _spend(self, size: int) -> None:
        self._steps += 1
        self._bytes += size
        if self._steps > limits.TEMPLATE_STEPS or self._bytes > _WORK_BYTES:
            raise OverLimit


class _Verbatim(str):
    """Text that is YAML already."""


def _weight(value: Any) -> int:
    """Estimate how long a value prints; an item of a collection counts as its memory."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, int):
        return value.bit_length() // 3 + 1
    if isinstance(value, range):
        return 32 * len(value)
    if not isinstance(value, dict | list | tuple):
        return 1
    total = 1
    for item in value.items() if isinstance(value, dict) else value:
        total += 32 + _weight(item)
        if total > limits.TEMPLATE_BYTES:
            break
    return total


class _Meter(NodeTransformer):
    """Charges loops, and the expressions that Jinja's sandbox does not intercept."""

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        node = self.generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, "_counted", _literal_bytes(node))
        if isinstance(node, nodes.For) and node.recursive:  # its later rounds skip that filter
            charge = _filtered(nodes.Const("x" * _literal_bytes(node)), "_weighed")
            node.body.insert(0, nodes.ExprStmt(charge).set_lineno(node.lineno))
        builds_value = isinstance(node, nodes.Concat | nodes.List | nodes.Dict) or (
            isinstance(node, nodes.Tuple) and node.ctx == "load"
        )
        return _filtered(node, "_weighed") if builds_value else node


def _literal_bytes(node: nodes.Node) -> int:
    return sum(len(text.data) for text in node.find_all(nodes.TemplateData))


def _filtered(value: nodes.Node, name: str, *arguments: int) -> nodes.Filter:
    constants = [nodes.Const(argument) for argument in arguments]
    return nodes.Filter(value, name, constants, [], None, None, lineno=value.lineno)


class _LineMarks(Extension):
    """Ends each literal line with its number, to trace the output back to the template."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for token in stream:
            if token.type != "data":
                yield token
                continue
            *lines, rest = token.value.split("\n")
            marked = (text + LINE_MARK.format(n) for n, text in enumerate(lines, token.lineno))
            yield Token(token.lineno, "data", "\n".join([*marked, rest]))
