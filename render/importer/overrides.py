"""One spec for several environments: what they share is written once."""

from collections.abc import Mapping, Sequence
from typing import Any

from render.importer.compare import patch_between
from render.kube.merging import merge
from render.kube.objects import Body, is_same


def base_and_overrides(by_environment: Mapping[str, Body]) -> tuple[Body, dict[str, Body]] | None:
    """Give what most environments have, and the override of each. None if no override can tell.

    An override cannot set a value to null, which a chart's values may need.
    """
    versions = list(by_environment.values())
    for base in (_most_have(versions), *versions):
        overrides = {
            name: patch_between(base, fields, by_name=False)
            for name, fields in by_environment.items()
        }
        merged = (merge(base, override, by_name=False) for override in overrides.values())
        if all(map(is_same, merged, versions)):
            return base, overrides
    return None


def _most_have(values: Sequence[Any]) -> Any:
    """Give the keys that most of the mappings have, each with its commonest value."""
    if not all(isinstance(value, dict) for value in values):
        return max(values, key=values.count)
    base = {}
    for key in {key: None for mapping in values for key in mapping}:
        given = [mapping[key] for mapping in values if key in mapping]
        if 2 * len(given) > len(values):
            base[key] = _most_have(given)
    return base
