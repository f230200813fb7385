"""Check a document against a schema, and say where the schema keeps scalars as typed."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import jsonschema_rs

from render.diagnostics import Code, Problems
from render.schema.faults import WordedFault
from render.schema.sources import JsonSchema, resolved, schema, types
from render.yaml.reader import Document, Shape, YamlPath


@cache
def _fast_validator(name: str) -> Any:
    return jsonschema_rs.Draft202012Validator(schema(name))


def is_valid(name: str, data: Any) -> bool:
    return bool(_fast_validator(name).is_valid(data))


def faulty_values(name: str, data: Any) -> Iterator[tuple[YamlPath, Any]]:
    """Find each value that breaks a rule of the schema, without wording the fault."""
    for error in _fast_validator(name).iter_errors(data):
        yield tuple(error.instance_path), error.instance


def schema_faults(name: str, data: Any) -> list[WordedFault]:
    """Check data against a schema. A valid document is spared jsonschema and its import."""
    if is_valid(name, data):
        return []
    from render.schema.wording import word_faults

    return list(word_faults(schema(name), data))


def checked_value(
    document: Document, name: str, code: Callable[[WordedFault], Code], problems: Problems
) -> Any:
    """Read what fits the schema, less blanks around text. A faulty item or field becomes None."""
    data = _trimmed(document.value(schema_shape(schema(name), schema(name), {})))
    faults = [fault._replace(code=code(fault)) for fault in schema_faults(name, data)]
    problems.found += [fault.diagnostic(data, document.locate) for fault in faults]
    for path in sorted((fault.path for fault in faults), key=len, reverse=True):
        if not path:
            return None
        if isinstance(path[0], str) and path[1:] and isinstance(path[1], int):
            data[path[0]][path[1]] = None
        else:
            data[path[0]] = None
    return data


def _trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _trimmed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_trimmed, value))
    return " ".join(value.split()) if isinstance(value, str) else value


def schema_shape(node: JsonSchema, root: JsonSchema, free_form: Mapping[str, Shape]) -> Shape:
    """Find where a schema wants text. `free_form` has the shapes of the fields that it leaves open.

    Of several types the first decides, so that `user` stays a number though `image` is allowed.
    """
    node = resolved(node, root)
    rest = node.get("items") or node.get("additionalProperties")
    keys = {
        key: free_form.get(key) or schema_shape(field, root, free_form)
        for key, field in node.get("properties", {}).items()
    }
    below = schema_shape(rest, root, free_form) if isinstance(rest, dict) else None
    return Shape(types(node)[:1] == ["string"], keys, below)
