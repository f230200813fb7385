"""A tier's `defaults`, which go under every workload."""

from typing import Any

from render.diagnostics import Position, Problems
from render.estate.documents.schema import hold_to_schema
from render.estate.documents.source import Spec
from render.estate.model.workload import kind_of
from render.kube.objects import Body, mapping_at

# Each entry names one source, so two entries must not be mixed.
_WHOLE_ENTRIES = ("env", "mounts")
_NOT_FOR_KIND = {
    "DaemonSet": ("replicas", "disruptionBudget"),
    "Job": ("replicas", "disruptionBudget", "ports", "service", "health", "metrics"),
}
_NOT_FOR_KIND["CronJob"] = _NOT_FOR_KIND["Job"]


def with_defaults(workload: Body, defaults: Body) -> Body:
    """Merge mappings by key; the workload wins. A null in `pod` or `container` stays."""
    kind = kind_of(workload)
    fitting = {k: v for k, v in defaults.items() if k not in _NOT_FOR_KIND.get(kind, ())}
    merged: Body = _over(fitting, workload)
    for section in _WHOLE_ENTRIES:
        if section in workload:
            merged[section] = merged[section] | workload[section]
    return merged


def _over(lower: Any, upper: Any) -> Any:
    if not (isinstance(lower, dict) and isinstance(upper, dict)):
        return upper
    return lower | {key: _over(lower.get(key), value) for key, value in upper.items()}


def check_defaults(platform: Spec, problems: Problems) -> None:
    """Hold each tier's defaults to a workload's schema, also where no Project has the tier."""
    for name, tier in platform.data.get("tiers", {}).items():
        if defaults := mapping_at(tier, "defaults", "workloads"):

            def at(*path: str | int, key: bool = False, name: str = name) -> Position:
                return platform.source.at("tiers", name, "defaults", path[0], *path[2:], key=key)

            header = {"apiVersion": "render/v1", "kind": "Project", "name": name}
            workloads = {"defaults": {"image": "any", **defaults}}
            hold_to_schema("Project", header | {"workloads": workloads}, at, problems)
