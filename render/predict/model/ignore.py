"""A Kustomization's `spec.ignore`. Mirrors ssa's computeDriftedPaths and jsondiff.Selector."""

import re
from collections.abc import Iterable
from typing import Any

from render.kube.objects import Body, annotations, labels, list_at, mapping_at, object_id
from render.predict.sources.globs import go_regex

_ABSENT = object()
_REQUIREMENT = re.compile(r"\s*(!?)([^\s=!(),]+)\s*(?:(==?|!=|in\b|notin\b)\s*(\([^)]*\)|[^,]*))?")


def ignored_paths(rules: Iterable[Any], body: Body) -> list[tuple[str, ...]]:
    return [
        tuple(part.replace("~1", "/").replace("~0", "~") for part in str(pointer).split("/")[1:])
        for rule in rules
        if _selects(mapping_at(rule, "target"), body)
        for pointer in list_at(rule, "paths")
    ]


def keep_live_values(rules: Iterable[Any], live: Body, desired: Body) -> Body:
    merged = desired
    for path in ignored_paths(rules, desired):
        merged = _graft(merged, live, path)
    return merged


def _graft(desired: Any, live: Any, path: tuple[str, ...]) -> Any:
    if not path:
        return live
    if desired is live is _ABSENT:
        return desired
    step, rest = path[0], path[1:]
    if isinstance(desired, list) and isinstance(live, list):
        return [
            _graft(item, live[index], rest) if str(index) == step and index < len(live) else item
            for index, item in enumerate(desired)
        ]
    if desired is not _ABSENT and not isinstance(desired, dict):
        return desired
    merged = dict(desired) if isinstance(desired, dict) else {}
    old = live.get(step, _ABSENT) if isinstance(live, dict) else _ABSENT
    value = _graft(merged.pop(step, _ABSENT), old, rest)
    if value is not _ABSENT:
        merged[step] = value
    return merged or (_ABSENT if desired is _ABSENT or live is _ABSENT else merged)


def _selects(target: Body, body: Body) -> bool:
    facts = object_id(body)._asdict() | {"version": str(body.get("apiVersion")).split("/")[-1]}
    return (
        all(_matches(target.get(name), value) for name, value in facts.items())
        and _satisfies(labels(body), target.get("labelSelector"))
        and _satisfies(annotations(body), target.get("annotationSelector"))
    )


def _matches(pattern: object, value: str) -> bool:
    return not pattern or bool((matches := go_regex(f"^(?:{pattern})$")) and matches(value))


def _satisfies(metadata: Body, selector: object) -> bool:
    for negated, name, operator, operand in _REQUIREMENT.findall(str(selector or "")):
        choices = [choice.strip() for choice in operand.strip("() ").split(",")]
        found = metadata.get(name) in choices if operator else name in metadata
        if found == bool(negated or operator in ("!=", "notin")):
            return False
    return True
