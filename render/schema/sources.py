"""Load the schemas of spec/v1. Those of the four specs are put together from one source."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from render.graph import reachable

JsonSchema = Mapping[str, Any]

SPEC_KINDS = ("platform", "environment", "project", "claim")
_HEADER = ("apiVersion", "kind", "name", "project")
_NOT_OVERRIDDEN = ("apiVersion", "kind", "name", "environments")


def schema_text(name: str) -> str:
    """Read a schema as it is published for editors."""
    return _read(f"{name}.schema.json")


@cache
def schema(name: str) -> dict[str, Any]:
    """Give the schema that a document is held to."""
    if name in SPEC_KINDS:
        return with_definitions(name.capitalize(), definitions())
    loaded: dict[str, Any] = json.loads(schema_text(name))
    return loaded


@cache
def definitions() -> dict[str, Any]:
    """Load every definition of the specs, with the fields that one takes from another."""
    found: dict[str, Any] = json.loads(_read("source/specs.json"))["$defs"]
    for name, definition in found.items():
        if base := definition.pop("x-extends", None):
            found[name] = _extended(found[base], definition)
    found["override"]["properties"] = _overridable(found["Project"], found)
    return found


def with_definitions(top: str, known: JsonSchema) -> dict[str, Any]:
    """Make one definition a whole schema, with those that it refers to."""
    _, *needed = reachable([top], lambda name: references_in(known[name]))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **known[top],
        "$defs": {name: known[name] for name in sorted(needed)},
    }


def references_in(node: JsonSchema) -> Iterator[str]:
    if "$ref" in node:
        yield node["$ref"].rpartition("/")[2]
    for field in node.get("properties", {}).values():
        yield from references_in(field)
    for keyword in ("items", "additionalProperties", "propertyNames"):
        if isinstance(node.get(keyword), dict):
            yield from references_in(node[keyword])


def resolved(node: JsonSchema, root: JsonSchema) -> JsonSchema:
    """Follow a node's `$ref`, if it has one."""
    found: JsonSchema = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    return found


def types(node: JsonSchema) -> list[str]:
    named = node.get("type", [])
    return [named] if isinstance(named, str) else named


def child(node: JsonSchema, key: str, root: JsonSchema) -> JsonSchema:
    """Find the schema of one key; it is empty where anything, or nothing, is allowed."""
    found = node.get("properties", {}).get(key) or node.get("additionalProperties")
    return resolved(found, root) if isinstance(found, dict) else {}


def _read(file: str) -> str:
    """Read from inside the package once it is installed, and from beside it in a checkout."""
    package = Path(__file__).parent.parent
    top = package if (package / "spec").is_dir() else package.parent
    return (top / "spec/v1" / file).read_text(encoding="utf-8")


def _extended(base: JsonSchema, own: JsonSchema) -> dict[str, Any]:
    """Add a base's fields. JSON Schema's own `allOf` cannot, beside `additionalProperties`."""
    header = {name: field for name, field in own["properties"].items() if name in _HEADER}
    extended = {**own, "properties": header | base["properties"] | own["properties"]}
    if required := [*own.get("required", ()), *base.get("required", ())]:
        extended["required"] = required
    return extended


def _overridable(project: JsonSchema, known: JsonSchema) -> dict[str, Any]:
    """List the fields of an override. What is in them is checked once it has been merged."""
    return {
        name: {
            "description": f"Overrides `{name}`.",
            "type": [*types(resolved(field, {"$defs": known})), "null"],
        }
        for name, field in project["properties"].items()
        if name not in _NOT_OVERRIDDEN
    }
