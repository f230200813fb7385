"""Hold a spec to its schema, and cut its faults out so that checking can go on."""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

from render.diagnostics import Position, Problems
from render.estate.documents.manifest_shape import CONTAINER_SHAPE, MANIFEST, POD_SHAPE
from render.estate.documents.placeholders import awaits_replacement
from render.kube.objects import Body
from render.schema.faults import WordedFault
from render.schema.shapes import faulty_values, is_valid, schema_faults, schema_shape
from render.schema.sources import JsonSchema, child, schema
from render.yaml.reader import ANY, Shape, YamlPath

_FREE_FORM = {
    "vars": Shape(spelling=True),
    "merge": MANIFEST,
    "pod": POD_SHAPE,
    "container": CONTAINER_SHAPE,
}


@cache
def spec_shape(kind: str) -> Shape:
    root = schema(kind.lower())
    if kind == "Platform":
        defaults = Shape(keys={"workloads": spec_shape("Project").keys["workloads"].rest or ANY})
        return schema_shape(root, root, {**_FREE_FORM, "defaults": defaults})
    if kind == "Environment":
        overrides = Shape(rest=spec_shape("Project"))
        return schema_shape(root, root, {**_FREE_FORM, "overrides": overrides})
    whole = schema_shape(root, root, _FREE_FORM)
    if kind != "Project":
        return whole
    return whole._replace(keys={**whole.keys, "environments": Shape(rest=whole)})


def hold_to_schema(
    kind: str,
    data: Body,
    at: Callable[..., Position],
    problems: Problems,
    *,
    is_expanded: bool = False,
) -> tuple[Body | None, frozenset[str]]:
    """Report each fault. Give what is valid without them, and the names in what was cut.

    Until a Project `is_expanded`, a value with a placeholder is no fault.
    """
    name = kind.lower()
    if is_valid(name, data):
        return data, frozenset()
    excused: set[YamlPath] = set()
    if kind == "Project" and not is_expanded:
        faulty = list(faulty_values(name, data))
        excused = {path for path, value in faulty if awaits_replacement(path, value)}
        if all(path in excused for path, _ in faulty):
            return data, frozenset()

    def find_faults() -> list[WordedFault]:
        found = schema_faults(name, data)
        return [fault for fault in found if fault.at_key or fault.path not in excused]

    data = copy.deepcopy(_fill_blanks(data, schema(name), schema(name)))
    faults = find_faults()
    problems.found += (fault.diagnostic(data, at) for fault in faults)
    cut: set[str] = set()
    while faults:
        if not all(fault.path for fault in faults):
            return None, frozenset()
        for fault in faults:
            cut |= _cut(data, fault.path)
        faults = find_faults()
    return data, frozenset(cut)


def _fill_blanks(value: Any, node: JsonSchema, root: JsonSchema) -> Any:
    """Read a section with nothing under it, as when its lines are commented out, as empty."""
    if value is None:
        return {"object": {}, "array": []}.get(str(node.get("type")))
    if isinstance(value, dict) and node:
        return {k: _fill_blanks(item, child(node, k, root), root) for k, item in value.items()}
    return value


def _cut(data: Any, path: YamlPath) -> set[str]:
    """Remove the value, or the whole list that holds it, so that no later item's index moves."""
    keys = next((path[:n] for n, step in enumerate(path) if isinstance(step, int)), path)
    for key in keys[:-1]:
        data = data.get(key, {})
    removed = data.pop(keys[-1], None)
    return {str(keys[-1]), *(removed if isinstance(removed, dict) else ())}
