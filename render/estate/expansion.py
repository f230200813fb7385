"""Replace `{{ vars.NAME }}` and its like in a spec's values.

They are replaced in our own fields. Text that is meant for another program (configs, a release's
values, annotations, patches) takes them only under `expandVars: true`. Under `expandVars: false`
only the fields that could never hold braces do; the schema marks those with `x-vars`.
"""

import re
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from render.diagnostics import Code, Position, Problems, suggest
from render.estate.documents.placeholders import PLACEHOLDER
from render.estate.documents.schema import spec_shape
from render.kube.objects import Body
from render.schema.sources import JsonSchema, child, resolved, schema, types
from render.yaml.reader import ANY, YamlPath

_NAME_IN_BRACES = re.compile(r"\{\{\s*([A-Za-z]+)(\s*[.\[|][^{}]*|\s*)\}\}")
_NAMED_PROJECT = re.compile(r"\{\{\s*projects\.([-a-z0-9]+)\.namespace\s*\}\}")
_SPELLINGS = {
    "vars": "vars.NAME",
    "project": "project.name",
    "projects": "projects.NAME.namespace",
    "namespace": "namespace",
    "environment": "environment",
    "cluster": "cluster",
}
_KEEP_BRACES = "if the braces are another program's, give the Project 'expandVars: false'"


class Expansion(NamedTuple):
    """Replaces the placeholders of one Project in one place."""

    context: Body
    expand_vars: bool | None
    file_fields: Collection[YamlPath]
    """The fields that name files. A pin must hold the same ones for every environment."""
    at: Callable[..., Position]
    problems: Problems
    is_pinned: bool = False

    def of(self, value: Any, path: YamlPath = (), node: JsonSchema | None = None) -> Any:
        """Give `value` with its placeholders replaced. `node` is its schema."""
        root = schema("project")
        if node is None:
            node = root
        if isinstance(value, dict):
            return self._mapping(value, path, node)
        if isinstance(value, list):
            item = resolved(node.get("items", {}), root)
            return [self.of(each, (*path, number), item) for number, each in enumerate(value)]
        if not isinstance(value, str) or "{{" not in value or path in self.file_fields:
            return value
        if node.get("x-vars"):
            return self._without_braces(value, path, node)
        if self._is_own_text(path):
            self._refuse_misspellings(value, path)
            return self._text(value, path, node)
        if self.expand_vars:
            return self._text(value, path, node)
        if self.expand_vars is None:
            self._warn_of_plain_text(value, path)
        return value

    def _is_own_text(self, path: YamlPath) -> bool:
        return self.expand_vars is not False and not _is_for_another_program(path)

    def _mapping(self, mapping: Body, path: YamlPath, node: JsonSchema) -> Body:
        root = schema("project")
        expanded = {}
        for written, value in mapping.items():
            here, key = (*path, written), written
            if "{{" in key and self._is_own_text(here):  # a mount's path
                self._refuse_misspellings(key, here)
                key = self._within_text(key, here)
            if key in expanded:
                cause = f"two keys are '{key}' once their placeholders are replaced"
                self.problems.add(self.at(*here, key=True), Code.DUPLICATE, cause, "change one")
            expanded[key] = self.of(value, here, child(node, written, root))
        return expanded

    def _without_braces(self, text: str, path: YamlPath, node: JsonSchema) -> Any:
        reported = len(self.problems.found)
        value = self._text(text, path, node)
        if "{{" in str(value) and len(self.problems.found) == reported:
            cause = f"'{text}' leaves braces in a field that cannot hold them"
            fix = "write {{ vars.NAME }}, {{ namespace }}, {{ environment }} or {{ cluster }}"
            self.problems.add(self.at(*path), Code.TEMPLATE, cause, fix)
        return value

    def _text(self, text: str, path: YamlPath, node: JsonSchema) -> Any:
        """Replace those in one text. One that stands alone keeps its variable's type."""
        alone = PLACEHOLDER.fullmatch(text)
        if not alone:
            return self._within_text(text, path)
        value = self._value(alone[1], path)
        is_text = types(node)[:1] == ["string"] or _is_text_to_kubernetes(path)
        if is_text and not isinstance(value, dict | list):
            return _spelled(value)
        return value

    def _within_text(self, text: str, path: YamlPath) -> str:
        def replacement(found: re.Match[str]) -> str:
            value = self._value(found[1], path)
            if isinstance(value, dict | list):
                cause = f"{found[1]} is a list or a mapping, so it cannot be part of a text"
                self.problems.add(self.at(*path), Code.TEMPLATE, cause, "make it the whole value")
            return _spelled(value)

        return PLACEHOLDER.sub(replacement, text)

    def _value(self, name: str, path: YamlPath) -> Any:
        value, beside = self._look_up(name)
        if value is not None:
            return value
        place = f"'{self.context['environment']}' on '{self.context['cluster']}'"
        cause = f"{name} is undefined in {place}"
        if not re.fullmatch(r"[-.\w]+", name):
            cause = f"'{name}' is more than a name, and a spec is not a Jinja2 template"
            fix = "write vars.NAME alone; a tier's vars can give it a default"
        elif name == "project.owner":
            fix = "give the Project an owner"
        else:
            fix = "define it under the vars of the tier, the environment or the cluster"
            fix = suggest(name.rpartition(".")[2], beside, fix)
        self.problems.add(self.at(*path), Code.TEMPLATE, cause, fix)
        return ""

    def _look_up(self, name: str) -> tuple[Any, Collection[str]]:
        """Find a value, or None, and the other names beside its last part."""
        value: Any = self.context
        for step in name.split("."):
            beside = value if isinstance(value, dict) else {}
            value = beside.get(step)
        return value, beside.keys() - {step}

    def _refuse_misspellings(self, text: str, path: YamlPath) -> None:
        # What a pin holds has been running with these braces.
        report = self.problems.warn if self.is_pinned else self.problems.add
        for found in _NAME_IN_BRACES.finditer(text):
            meant = _meant_name(found)
            if meant and not PLACEHOLDER.fullmatch(found[0]):
                cause = f"{found[0]} is no placeholder, and would reach the cluster as text"
                fix = f"did you mean {{{{ {meant} }}}}? Or {_KEEP_BRACES}"
                report(self.at(*path), Code.TEMPLATE, cause, fix)

    def _warn_of_plain_text(self, text: str, path: YamlPath) -> None:
        """Warn of the names that no other program would use: a defined variable, or a Project."""
        for name in PLACEHOLDER.findall(text):
            is_defined = name.startswith("vars.") and self._look_up(name)[0] is not None
            if is_defined or name.startswith("projects."):
                cause = f"{{{{ {name} }}}} is plain text in this field"
                fix = "give the Project 'expandVars: true' to replace it, or 'false' to keep it"
                self.problems.warn(self.at(*path), Code.TEMPLATE, cause, fix)


def named_projects(fields: Body) -> dict[str, YamlPath]:
    """Find each Project whose namespace a spec names, and the first field that does."""
    expand_vars = fields.get("expandVars")
    found: dict[str, YamlPath] = {}
    for text, path, node in _texts_with_braces(fields, (), schema("project")):
        is_own_text = expand_vars is None and not _is_for_another_program(path)
        if expand_vars or is_own_text or node.get("x-vars"):
            for name in _NAMED_PROJECT.findall(text):
                found.setdefault(name, path)
    return found


def has_placeholder_in_own_text(fields: Body) -> bool:
    """Say whether some fields have one that releases before 0.3 left as text."""
    return any(
        PLACEHOLDER.search(text) and not node.get("x-vars") and not _is_for_another_program(path)
        for text, path, node in _texts_with_braces(fields, (), schema("project"))
    )


def _texts_with_braces(
    value: Any, path: YamlPath, node: JsonSchema
) -> Iterator[tuple[str, YamlPath, JsonSchema]]:
    root = schema("project")
    if isinstance(value, str) and "{{" in value:
        yield value, path, node
    elif isinstance(value, dict):
        for key, item in value.items():
            if path or not (key.startswith("x-") or key == "environments"):
                yield from _texts_with_braces(key, (*path, key), {})
                yield from _texts_with_braces(item, (*path, key), child(node, key, root))
    elif isinstance(value, list):
        items = resolved(node.get("items", {}), root)
        for number, item in enumerate(value):
            yield from _texts_with_braces(item, (*path, number), items)


def _is_for_another_program(path: YamlPath) -> bool:
    section = path[0]
    if section in ("configs", "patches", "namespace", "owner"):
        return True
    if section == "releases" and len(path) > 2 and path[2] in ("values", "spec"):
        return True
    return len(path) > 3 and path[-2] == "annotations"


def _is_text_to_kubernetes(path: YamlPath) -> bool:
    """Say so of a field in Kubernetes' own form, which our schema leaves open."""
    shape = spec_shape("Project")
    for step in path:
        shape = shape.keys.get(str(step)) or shape.rest or ANY
    return shape.text


def _meant_name(found: re.Match[str]) -> str | None:
    """Name the placeholder of ours that some braces are a near miss of."""
    first, rest = found[1].lower(), found[2].strip()
    near = get_close_matches(first[:20], _SPELLINGS, n=1, cutoff=0.8)
    if not near:
        return None
    if near[0] == "vars" and not rest:
        return None  # `{{ var }}` is too common in other programs' templates
    return _SPELLINGS[near[0]]


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
