"""Fields that `render promote --set` has changed in one stage, over what its pin holds."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from render import limits
from render.diagnostics import Code, InputError, Position, refusal, suggest
from render.estate.documents.schema import spec_shape
from render.kube.merging import merge
from render.kube.objects import dig, is_same
from render.schema.sources import JsonSchema, child, schema
from render.yaml.nodes import too_deep
from render.yaml.reader import ANY, read_documents

_KEY = r"(?:[^.\[\]\\=]|\\.)+"
_PATH = re.compile(rf"({_KEY}(?:\.{_KEY}|\[[0-9]+\])*)=", re.DOTALL)
_FIXED = {
    "apiVersion": "name a field of the Project, such as workloads.web.image",
    "kind": "name a field of the Project, such as workloads.web.image",
    "name": "rename the Project in its spec, and promote that",
    "tier": "change the tier in the spec, and promote that: a pin holds only its own tiers",
    "environments": "leave out 'environments.NAME.', since --to names the stage",
}


class SetField(NamedTuple):
    path: tuple[str, ...]
    value: Any
    """A scalar, a whole list or an empty mapping. None removes the field."""
    reason: str

    def __str__(self) -> str:
        is_plain = isinstance(self.value, str) and self.value.isprintable() and self.value
        return f"{spelled(self.path)}={self.value if is_plain else json.dumps(self.value)}"

    @property
    def override(self) -> dict[str, Any]:
        """The same change, as a Project's override would write it."""
        nested = self.value
        for key in reversed(self.path):
            nested = {key: nested}
        return dict(nested)

    @property
    def is_pause(self) -> bool:
        return _names_pause(self.path) and self.value is True

    @property
    def is_version(self) -> bool:
        """Whether it chooses an image or a chart's version."""
        is_chart = self.path[0] == "releases" and self.path[2:] == ("version",)
        return is_chart or "image" in self.path[2:]


class Assignment(NamedTuple):
    """One `--set PATH=VALUE`."""

    path: tuple[str, ...]
    """Keys, and the numbers of list items."""
    value: Any


def parse_assignment(flag: str) -> Assignment:
    """Read the value as it would be read at that place in a spec, so that `1.10` stays text."""
    found = _PATH.match(flag)
    if not found:
        fix = r"write it like --set workloads.web.paused=true, with \. for a dot inside a key"
        raise refusal(None, Code.USAGE, "--set is not PATH=VALUE", fix)
    keys = re.findall(_KEY, found[1], re.DOTALL)
    path = tuple(re.sub(r"\\(.)", r"\1", key.strip(), flags=re.DOTALL) for key in keys)
    if len(path) >= limits.NESTING:
        raise too_deep(Position("--set"))
    label = f"--set {spelled(path)}"
    if path[0] in _FIXED:
        raise refusal(None, Code.USAGE, f"--set cannot change '{path[0]}'", _FIXED[path[0]])
    text = flag[found.end() :].strip()
    if not text or text.startswith("#"):
        fix = "write null to remove the field, or put text in quotes"
        raise refusal(None, Code.USAGE, f"{label} has no value", fix)
    shape = spec_shape("Project")
    for key in path:
        shape = shape.keys.get(key) or shape.rest or (shape if shape.spelling else ANY)
    documents = read_documents(text, label)
    if len(documents) > 1:
        raise refusal(None, Code.USAGE, f"{label} has several YAML documents", "give one value")
    return Assignment(path, documents[0].value(shape) if documents else None)


def spelled(path: Sequence[str]) -> str:
    """Write a path as `--set` reads it."""
    return ".".join(re.sub(r"([.\[\]\\=])", r"\\\1", key) for key in path)


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Split nested mappings into the values at their ends, each with its path."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def with_assignment(
    pinned: Mapping[str, Any], fields: Sequence[SetField], assignment: Assignment, reason: str
) -> tuple[SetField, ...]:
    """Add an assignment to the fields that are set over the `pinned` ones.

    A field that gets its pinned value back is dropped, so that an undone pause leaves no trace.
    """
    current = applied(pinned, fields)
    check_names(current, assignment.path)
    path, value = _as_whole_list(current, assignment)
    kept = list(fields)
    for leaf, item in leaves(value, path):
        if item != {}:
            kept = [field for field in kept if field.path[: len(leaf)] != leaf]
        before = dig(applied(pinned, kept), *leaf)
        is_unpause = _names_pause(leaf) and item is False and before is None
        merges_nothing = item == {} and isinstance(before, dict)
        if not (is_same(before, item) or is_unpause or merges_nothing):
            kept.append(SetField(leaf, item, reason))
    return tuple(kept)


def applied(data: Mapping[str, Any], fields: Iterable[SetField]) -> Mapping[str, Any]:
    for field in fields:
        data = merge(data, field.override, by_name=False)
    return data


def check_names(data: Mapping[str, Any], path: Sequence[str]) -> None:
    """Refuse a path through a workload, or the like, that is not there: a typo would add one."""
    root = schema("project")
    node: JsonSchema = root
    for depth, key in enumerate(path[:-1]):
        present = dig(data, *path[:depth]) or {}
        below = child(node, key, root)
        is_named_thing = key not in node.get("properties", {}) and "properties" in below
        if is_named_thing and isinstance(present, dict) and key not in present:
            whole = spelled(path[: depth + 1])
            fix = f"to add it, give all of it: --set '{whole}={{...}}'"
            if present:
                fix = suggest(key, present, f"name one of {', '.join(present)}; or, {fix}")
            raise refusal(None, Code.UNKNOWN_REFERENCE, f"there is no {whole}", fix)
        node = below


def _names_pause(path: Sequence[str]) -> bool:
    return path[0] == "workloads" and tuple(path[2:]) == ("paused",)


def _as_whole_list(data: Mapping[str, Any], assignment: Assignment) -> Assignment:
    """Turn a change inside a list into a new list, since an override replaces lists whole."""
    path = assignment.path
    for depth in range(1, len(path)):
        found = dig(data, *path[:depth])
        if isinstance(found, list):
            return Assignment(path[:depth], _changed(found, assignment, depth))
    return assignment


def _changed(value: Any, assignment: Assignment, depth: int) -> Any:
    """Copy the `value` that stands `depth` steps down the assignment's path, with the change."""
    if depth == len(assignment.path):
        return merge(value, assignment.value, by_name=False)
    key = assignment.path[depth]
    if isinstance(value, list):
        if key not in map(str, range(len(value))):
            raise _no_such_item(assignment.path[:depth], key, len(value))
        item = _changed(value[int(key)], assignment, depth + 1)
        rest = value[int(key) + 1 :]
        return value[: int(key)] + (rest if item is None else [item, *rest])
    mapping = dict(value) if isinstance(value, dict) else {}
    mapping[key] = _changed(mapping.get(key), assignment, depth + 1)
    if mapping[key] is None:
        del mapping[key]
    return mapping


def _no_such_item(path: Sequence[str], key: str, length: int) -> InputError:
    cause = f"{spelled(path)} is a list of {length}, and has no item '{key}'"
    fix = f"give an item's number, from 0, or the whole list: --set '{spelled(path)}=[...]'"
    return refusal(None, Code.UNKNOWN_REFERENCE, cause, fix)
