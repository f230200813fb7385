"""Lists that give one key twice. Server-side apply cannot merge them, and so refuses the object.

Mirrors the validation of structured-merge-diff, which reads the same marks in the schemas.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from render.kube.fields import dotted
from render.kube.objects import Body, dig, list_at, mapping_at
from render.kube.schemas import Schema
from render.yaml.reader import YamlPath

_DEFAULTS = {"protocol": "TCP"}
"""Those of the built-in keys, which the published schemas give only in prose."""


def repeated_keys(body: Body, schema: Mapping[str, Any]) -> Iterator[str]:
    """Say which lists of an object repeat a key. `schema` is a built-in type's or a CRD's."""
    return _repeated(body, schema, mapping_at(schema, "$defs"), ())


def _repeated(value: Any, schema: Schema, definitions: Schema, path: YamlPath) -> Iterator[str]:
    schema = _resolved(schema, definitions)
    if isinstance(value, dict):
        for name, item in value.items():
            if not isinstance(item, dict | list):
                continue
            inner = mapping_at(schema, "properties", name)
            if inner := inner or mapping_at(schema, "additionalProperties"):
                yield from _repeated(item, inner, definitions, (*path, name))
    elif isinstance(value, list):
        items = _resolved(mapping_at(schema, "items"), definitions)
        seen = set()
        for index, item in enumerate(value):
            key = _key_of(item, schema, items)
            if key and key in seen:
                yield f"{dotted(path)} has {key} twice"
            seen.add(key)
            yield from _repeated(item, items, definitions, (*path, index))


def _resolved(schema: Schema, definitions: Schema) -> Schema:
    if "$ref" not in schema:
        return schema
    return mapping_at(definitions, str(schema["$ref"]).rpartition("/")[2])


def _key_of(item: Any, schema: Schema, items: Schema) -> str | None:
    """Spell what tells an item from the others. None in a list that may repeat itself."""
    list_type = schema.get("x-kubernetes-list-type")
    if list_type == "set":
        return str(item)
    if list_type != "map":
        return None
    parts = []
    for name in map(str, list_at(schema, "x-kubernetes-list-map-keys")):
        choices = (dig(item, name), dig(items, "properties", name, "default"), _DEFAULTS.get(name))
        given = next((choice for choice in choices if choice is not None), None)
        if given is None:
            return None
        parts.append(f"{name} {given}")
    return " and ".join(parts)
