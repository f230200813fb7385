"""Merge patches, for overrides and for patches alike."""

from typing import Any

from render.kube.objects import Body, dig


def merge(base: Any, patch: Any, *, by_name: bool) -> Any:
    """Merge as RFC 7386 does: mappings merge by key, null removes, anything else replaces.

    With `by_name`, two lists of named items merge by name. Neither argument is changed.
    """
    if isinstance(patch, dict):
        merged = dict(base) if isinstance(base, dict) else {}
        for key, value in patch.items():
            if value is None:
                merged.pop(key, None)
            else:
                merged[key] = merge(merged.get(key), value, by_name=by_name)
        return merged
    if not (by_name and _is_named(base) and _is_named(patch)):
        return patch
    items = list(base)
    for change in patch:
        places = [n for n, item in enumerate(items) if _is_same(item, change)]
        for place in places:
            items[place] = merge(items[place], change, by_name=True)
        if not places:
            items.append(merge({}, change, by_name=True))
    return items


def _is_named(value: Any) -> bool:
    named = isinstance(value, list) and all(isinstance(dig(v, "name"), str) for v in value)
    return named and bool(value)


def _is_same(item: Body, change: Body) -> bool:
    """Match two items. A volume can be mounted twice, and a Group can be named like a User."""
    return item["name"] == change["name"] and all(
        item[key] == change[key] for key in ("mountPath", "kind") if key in item and key in change
    )
