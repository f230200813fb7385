"""Address an object's fields by dotted paths, as the tables of kinds do."""

import re
from collections.abc import Iterator
from typing import Any

from render.yaml.reader import YamlPath


def dotted(path: YamlPath) -> str:
    """Spell a path as Kubernetes' messages do: `spec.ports[0].name`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def value_at(value: Any, path: YamlPath) -> Any:
    for step in path:
        value = _parts(value).get(step)
    return value


def values_at(value: Any, pattern: str) -> dict[str, Any]:
    """Find the values at a dotted path in which `*` stands for each item of a list.

    The keys are their paths. An item goes by its name or id, so that two versions of an object
    pair up whatever their order. All after `annotations.` or `labels.` is one key.
    """
    found = {"": value}
    for step in re.findall(r"(?:(?<=annotations\.)|(?<=labels\.)).+|[^.]+", pattern):
        found = {
            path + name: child
            for path, parent in found.items()
            for name, child in _children(parent, step)
        }
    return {path.removeprefix("."): child for path, child in found.items()}


def _children(parent: Any, step: str) -> Iterator[tuple[str, Any]]:
    if step == "*" and isinstance(parent, list):
        for index, item in enumerate(parent):
            name = item.get("name", item.get("id", index)) if isinstance(item, dict) else index
            yield f"[{name}]", item
    elif isinstance(parent, dict) and parent.get(step) is not None:
        yield f".{step}", parent[step]


def changed_fields(old: Any, new: Any, path: YamlPath = ()) -> Iterator[YamlPath]:
    """List the paths of the scalars that differ between two values."""
    if old == new:
        return
    before, after = _parts(old), _parts(new)
    if not (before or after):
        yield path
    for step in before | after:
        if step not in before and after[step] is None:  # a null is sent, and may be refused
            yield (*path, step)
        yield from changed_fields(before.get(step), after.get(step), (*path, step))


def _parts(value: Any) -> dict[str | int, Any]:
    if isinstance(value, list):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}
