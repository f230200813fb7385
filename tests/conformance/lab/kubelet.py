"""Stand in for the scheduler and one kubelet. No container runs.

A Pod is scheduled once its claims are bound. It starts once its Secrets and ConfigMaps exist, and
is then healthy unless an image has BROKEN in its name.
"""

from collections.abc import Iterator

from tests.conformance.lab.api import Write, path_of
from tests.conformance.lab.objects import (
    Body,
    Objects,
    claims_of,
    is_terminating,
    name_for,
    of_kind,
    status,
)

BROKEN = "broken"
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "lab"}}
_LONG_AGO = "2020-01-01T00:00:00Z"
_REFERENCES = {
    "secret": "Secret",
    "secretRef": "Secret",
    "secretKeyRef": "Secret",
    "configMap": "ConfigMap",
    "configMapRef": "ConfigMap",
    "configMapKeyRef": "ConfigMap",
}
_IN_EVERY_NAMESPACE = "kube-root-ca.crt"


def writes(objects: Objects) -> Iterator[Write]:
    for pod in of_kind(objects, "Pod"):
        if is_terminating(pod):
            if pod["metadata"].get("deletionGracePeriodSeconds"):
                yield Write("DELETE", f"{path_of(pod)}?gracePeriodSeconds=0")
        elif "nodeName" not in pod["spec"]:
            if all(_is_usable(objects.get(name)) for name in claims_of(pod)):
                yield _binding(pod)
        elif status(pod)["phase"] == "Pending" and objects.keys() >= _needs(pod):
            yield Write("PATCH", f"{path_of(pod)}/status", {"status": _started(pod)})


def _is_usable(claim: Body | None) -> bool:
    return claim is not None and status(claim)["phase"] == "Bound" and not is_terminating(claim)


def _binding(pod: Body) -> Write:
    binding = {
        "apiVersion": "v1",
        "kind": "Binding",
        "metadata": {"name": pod["metadata"]["name"]},
        "target": {"kind": "Node", "name": NODE["metadata"]["name"]},
    }
    return Write("POST", f"{path_of(pod)}/binding", binding)


def _needs(pod: Body) -> set[str]:
    namespace = pod["metadata"]["namespace"]
    return {
        name_for(kind, namespace, name)
        for kind, name in _references(pod["spec"])
        if name != _IN_EVERY_NAMESPACE
    }


def _references(value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _references(item)
    elif isinstance(value, dict):
        for field, item in value.items():
            if field not in _REFERENCES:
                yield from _references(item)
            elif not item.get("optional"):
                yield _REFERENCES[field], item.get("name") or item["secretName"]


def _started(pod: Body) -> Body:
    is_healthy = all(BROKEN not in container["image"] for container in pod["spec"]["containers"])
    if pod["spec"]["restartPolicy"] != "Always":
        return {"phase": "Succeeded" if is_healthy else "Failed"}
    conditions = [
        {"type": name, "status": str(is_healthy), "lastTransitionTime": _LONG_AGO}
        for name in ("ContainersReady", "Ready")
    ]
    return {"phase": "Running", "conditions": conditions}
