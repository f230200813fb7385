"""Hold a document to its JSON Schema, which also says where scalars stay as typed."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import jsonschema_rs

from render.kube.bundled import schema
from render.kube.manifest_shape import MANIFEST
from render.kube.yaml_reader import Shape

Schema = Mapping[str, Any]

_FREE_FORM = {"vars": Shape(spelling=True), "merge": MANIFEST}


@cache
def validator(kind: str) -> Any:
    return jsonschema_rs.Draft202012Validator(schema(kind.lower()))


@cache
def shape(kind: str) -> Shape:
    root = schema(kind.lower())
    whole = _shape(root, root)
    if kind != "Project":
        return whole
    return whole._replace(keys={**whole.keys, "environments": Shape(rest=whole)})


def resolved(node: Schema, root: Schema) -> Schema:
    found: Schema = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    return found


def types(node: Schema) -> list[str]:
    named = node.get("type", [])
    return [named] if isinstance(named, str) else named


def child(node: Schema, step: str | int, root: Schema) -> Schema:
    """The schema of one key or item; empty where anything, or nothing, is allowed."""
    if isinstance(step, int):
        return resolved(node.get("items", {}), root)
    found = node.get("properties", {}).get(step) or node.get("additionalProperties") or {}
    return resolved(found, root)


def fill_blanks(value: Any, node: Schema, root: Schema) -> Any:
    """Read a section with nothing under it, as when its lines are commented out, as empty."""
    if value is None:
        return {"object": {}, "array": []}.get(str(node.get("type")))
    if isinstance(value, dict) and node:
        return {key: fill_blanks(item, child(node, key, root), root) for key, item in value.items()}
    return value


def _shape(node: Schema, root: Schema) -> Shape:
    node = resolved(node, root)
    rest = node.get("items") or node.get("additionalProperties")
    keys = {
        key: _FREE_FORM.get(key) or _shape(field, root)
        for key, field in node.get("properties", {}).items()
    }
    return Shape("string" in types(node), keys, _shape(rest, root) if rest else None)
