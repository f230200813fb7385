"""`{{ vars.NAME }}` in a spec's values.

A field that could never hold braces always takes them; the schema marks it with `x-vars`. Any other
text takes them only under `expandVars: true`, since there braces have always been plain text.
"""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from render.diagnostics import Code, Position, Problems, suggest
from render.schema.shapes import JsonSchema, child, resolved, schema, types
from render.yaml.reader import YamlPath

# Only our own names, so that Helm's, Prometheus' and other tools' braces pass through.
_PLACEHOLDER = re.compile(
    r"\{\{\s*(vars[.\[][^{}]*?|project\.(?:name|owner|tier)|namespace|environment|cluster)\s*\}\}"
)


class Expansion(NamedTuple):
    context: Mapping[str, Any]
    everywhere: bool | None
    """The Project's `expandVars`."""
    file_names: Collection[YamlPath]
    """The fields that name files. A pin must hold the same ones for every environment."""
    at: Callable[..., Position]
    problems: Problems

    def of(self, value: Any, path: YamlPath = (), node: JsonSchema | None = None) -> Any:
        """`value` with its placeholders replaced. `node` is its schema."""
        root = schema("project")
        node = root if node is None else node
        if isinstance(value, dict):
            return {k: self.of(v, (*path, k), child(node, k, root)) for k, v in value.items()}
        if isinstance(value, list):
            item = resolved(node.get("items", {}), root)
            return [self.of(each, (*path, number), item) for number, each in enumerate(value)]
        if not isinstance(value, str) or "{{" not in value or path in self.file_names:
            return value
        if self.everywhere or node.get("x-vars"):
            return self._text(value, path, node)
        if self.everywhere is None:
            self._warn_of_plain_text(value, path)
        return value

    def _text(self, text: str, path: YamlPath, node: JsonSchema) -> Any:
        reported = len(self.problems.found)
        if whole := _PLACEHOLDER.fullmatch(text):
            value = self._value(whole[1], path)
            if types(node)[:1] == ["string"] and not isinstance(value, dict | list):
                value = _spelled(value)
        else:
            value = _PLACEHOLDER.sub(lambda found: self._part(found[1], path), text)
        if node.get("x-vars") and "{{" in str(value) and len(self.problems.found) == reported:
            cause = f"'{text}' leaves braces in a field that cannot hold them"
            fix = "write {{ vars.NAME }}, {{ namespace }}, {{ environment }} or {{ cluster }}"
            self.problems.add(self.at(*path), Code.TEMPLATE, cause, fix)
        return value

    def _part(self, name: str, path: YamlPath) -> str:
        if isinstance(value := self._value(name, path), dict | list):
            cause = f"{name} is a list or a mapping, so it cannot be part of a text"
            self.problems.add(self.at(*path), Code.TEMPLATE, cause, "make it the whole value")
        return _spelled(value)

    def _value(self, name: str, path: YamlPath) -> Any:
        value, known = self._look_up(name)
        if value is not None:
            return value
        context = self.context
        cause = f"{name} is undefined in '{context['environment']}' on '{context['cluster']}'"
        fix = "define it under the vars of the tier, the environment or the cluster"
        fix = suggest(name.rpartition(".")[2], known, fix)
        if not re.fullmatch(r"[-.\w]+", name):
            cause = f"'{name}' is more than a name, and a spec is not a Jinja2 template"
            fix = "write vars.NAME alone; a tier's vars can give it a default"
        self.problems.add(self.at(*path), Code.TEMPLATE, cause, fix)
        return ""

    def _look_up(self, name: str) -> tuple[Any, Collection[str]]:
        """The value or None, and the other names beside its last part."""
        value: Any = self.context
        for step in name.split("."):
            beside = value if isinstance(value, dict) else {}
            value = beside.get(step)
        return value, beside.keys() - {step}

    def _warn_of_plain_text(self, text: str, path: YamlPath) -> None:
        for name in _PLACEHOLDER.findall(text):
            if name.startswith("vars.") and self._look_up(name)[0] is not None:
                cause = f"{{{{ {name} }}}} is plain text in this field"
                fix = "give the Project 'expandVars: true' to replace it, or 'false' to keep it"
                self.problems.warn(self.at(*path), Code.TEMPLATE, cause, fix)


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
