"""Expand users' Jinja2 templates, with errors that point at the template's own lines."""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import jinja2

from render import limits
from render.diagnostics import Code, InputError, Position, refusal, suggest
from render.manifests.templates.sandbox import LINE_MARK, OverLimit, Sandbox
from render.yaml.writer import inline

Context = Mapping[str, Any]

_STAND_IN = re.compile("\ue000([0-9]{1,9})\ue001")


def expand_text(template: str, file: str, context: Context) -> str:
    return _expand(template, file, context, lambda text: text)


class YamlExpansion:
    """A template's output as YAML, in which the context's text stays text.

    A value such as `007` or `a: b` is printed as a stand-in, and put back once the YAML is parsed.
    """

    def __init__(self, template: str, file: str, context: Context) -> None:
        self._arguments = template, file, context
        self._texts = sorted({text for text in _texts_in(context) if inline(text) != text} - {""})
        self._stand_ins = {text: f"\ue000{n}\ue001" for n, text in enumerate(self._texts)}
        self.text = _expand(*self._arguments, self._protect)

    def restore(self, value: Any) -> Any:
        return self._restore(value) if "\ue000" in self.text else value

    def trace(self, at: Position) -> Position:
        """Find the place in the template behind a place in the output."""
        line = self._template_lines[min(at.line, len(self._template_lines)) - 1]
        return at._replace(line=line)

    def _protect(self, text: str) -> str:
        return self._stand_ins.get(text, text)

    def _restore(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._restore(key): self._restore(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._restore(item) for item in value]
        if not isinstance(value, str):
            return value
        return _STAND_IN.sub(lambda m: "".join(self._texts[int(m[1]) :][:1]) or m[0], value)

    @cached_property
    def _template_lines(self) -> list[int]:
        """List, for each line of the output, the template's line that ends it."""
        template, file, context = self._arguments
        marked = _expand(template + "\n", file, context, self._protect, mark_lines=True)
        lines, line = [], template.count("\n") + 1
        for text in reversed(marked.split("\n")):
            if mark := re.search(LINE_MARK.format("([0-9]{1,9})"), text):
                line = int(mark[1])
            lines.append(line)
        return lines[::-1]


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(item)


@lru_cache(maxsize=2)
def _sandbox(mark_lines: bool) -> Sandbox:
    return Sandbox(mark_lines)


@lru_cache(maxsize=256)
def _compiled(template: str, mark_lines: bool) -> jinja2.Template:
    return _sandbox(mark_lines).prepare(template)


def _expand(
    template: str,
    file: str,
    context: Context,
    protect: Callable[[str], str],
    mark_lines: bool = False,
) -> str:
    try:
        text = _sandbox(mark_lines).run(_compiled(template, mark_lines), context, protect)
        text.encode()
    except Exception as error:  # a template can raise anything that Python can
        raise _explain(error, file, context) from None
    return text


def _explain(error: Exception, file: str, context: Context) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename in ("<template>", "<unknown>")]
    at = Position(file, getattr(error, "lineno", None) or (lines and lines[-1]) or 1, 1)
    whose = f"for Project '{context['project']['name']}' in '{context['environment']}'"
    if isinstance(error, OverLimit | RecursionError | MemoryError | OverflowError):
        cause = (
            f"the template makes more than {limits.TEMPLATE_BYTES // limits.MIB} MiB, "
            f"takes more than {limits.TEMPLATE_STEPS:,} steps, or nests too deeply"
        )
        return refusal(at, Code.TOO_LARGE, cause, "make its loops and values smaller")
    if isinstance(error, jinja2.UndefinedError):
        name = "".join(re.findall("'([^']*)'", str(error))[-1:])
        known = {*context, *(k for v in context.values() if isinstance(v, dict) for k in v)}
        fix = "define it (vars come from the tier and the environment), or add | default(...)"
        if name == "owner":
            fix = "give the Project an owner"
        cause = f"'{name}' is undefined {whose}"
        return refusal(at, Code.TEMPLATE, cause, suggest(name, known - {name}, fix))
    if isinstance(error, jinja2.TemplateSyntaxError):
        fix = "correct it; put text that only looks like a template in {% raw %}...{% endraw %}"
        return refusal(at, Code.TEMPLATE, f"invalid template: {error.message}", fix)
    fix = "use only the template's own variables and Jinja's filters; it can read no other file"
    return refusal(at, Code.TEMPLATE, f"the template fails {whose}: {error}", fix)
