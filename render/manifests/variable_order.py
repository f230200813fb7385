"""Put a container's variables in an order in which Kubernetes can expand them."""

import re
from typing import Any

from render.estate.placement import Placement
from render.graph import reachable
from render.kube.objects import Body, dig, list_at, pod_spec
from render.manifests.item import Item

# `$$` is an escaped dollar, so it is matched first and has no name.
_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")


def in_variable_order(placement: Placement, items: list[Item]) -> list[Item]:
    """Order the variables of the Project's workloads. A manifest stays as it is written."""
    ordered = []
    for item in items:
        is_workload = item.key and item.field[:1] == ("workloads",)
        if is_workload and not _keeps_its_order(placement, str(item.key)):
            item = item._replace(body=_with_variables_in_order(item.body))
        ordered.append(item)
    return ordered


def _keeps_its_order(placement: Placement, name: str) -> bool:
    """Say so of one with `defaults: false`, which mirrors live Pods, until `env` is merged in."""
    if placement.project.workloads[name].has_defaults:
        return False
    merged = [dig(fields, "workloads", name) for fields in placement.overridden_fields]
    merged.append(dig(placement.tier, "defaults", "workloads"))
    return not any(map(_has_env, merged))


def _has_env(fields: Any) -> bool:
    return isinstance(fields, dict) and ("env" in fields or any(map(_has_env, fields.values())))


def _with_variables_in_order(workload: Body) -> Body:
    """Move each variable in front of those that use it as `$(NAME)`, and leave the rest."""
    pod = pod_spec(workload)
    ordered = {}
    for section in ("initContainers", "containers"):
        containers = list_at(pod, section)
        if any(_uses_variables(container) for container in containers):
            ordered[section] = [_in_order(container) for container in containers]
    if not ordered:
        return workload
    path = ["spec", "template", "spec"]
    if "jobTemplate" in workload["spec"]:
        path = ["spec", "jobTemplate", *path]
    replaced: Body = _replaced(workload, path, {**pod, **ordered})
    return replaced


def _replaced(value: Any, path: list[str], new: Any) -> Any:
    if not path:
        return new
    return value | {path[0]: _replaced(value[path[0]], path[1:], new)}


def _uses_variables(container: Any) -> bool:
    return any("$(" in str(dig(variable, "value")) for variable in list_at(container, "env"))


def _in_order(container: Any) -> Any:
    if not _uses_variables(container):
        return container
    variables = container["env"]
    places: dict[str, int] = {}
    for place, variable in enumerate(variables):
        places.setdefault(str(dig(variable, "name")), place)
    used = [
        [places[name] for name in _REFERENCE.findall(str(dig(variable, "value"))) if name in places]
        for variable in variables
    ]
    # Variables that use each other cannot be helped, so they stay as they are.
    needed = [
        [other for other in others if place not in reachable([other], used.__getitem__)]
        for place, others in enumerate(used)
    ]
    order: dict[int, None] = {}
    waiting = list(reversed(range(len(variables))))
    while waiting:
        missing = [other for other in needed[waiting[-1]] if other not in order]
        if missing:
            waiting += reversed(missing)
        else:
            order.setdefault(waiting.pop())
    return container | {"env": [variables[place] for place in order]}
