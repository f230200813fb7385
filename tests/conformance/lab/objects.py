"""Read objects as the API server sends them, with none of the product's code."""

from typing import Any

Body = dict[str, Any]
Objects = dict[str, Body]
"""By `Kind/namespace/name`, as a report names them."""

APPLIERS = ("Kustomization", "HelmRelease")


def name_of(body: Body) -> str:
    metadata = body["metadata"]
    return name_for(body["kind"], metadata.get("namespace"), metadata["name"])


def name_for(kind: str, namespace: str | None, name: str) -> str:
    return "/".join(filter(None, (kind, namespace, name)))


def referred_to(body: Body, reference: Body, kind: str = "") -> str:
    """Name the target of a reference such as `sourceRef`, by default in the same namespace."""
    namespace = reference.get("namespace", body["metadata"]["namespace"])
    return name_for(reference.get("kind", kind), namespace, reference["name"])


def of_kind(objects: Objects, *kinds: str) -> list[Body]:
    return [body for body in objects.values() if body["kind"] in kinds]


def status(body: Body) -> Body:
    return body.get("status") or {}


def condition(body: Body, wanted: str) -> Body:
    conditions = status(body).get("conditions") or []
    return next((one for one in conditions if one["type"] == wanted), {})


def is_true(body: Body, wanted: str) -> bool:
    return condition(body, wanted).get("status") == "True"


def is_terminating(body: Body) -> bool:
    return "deletionTimestamp" in body["metadata"]


def is_suspended(body: Body) -> bool:
    return bool(body["spec"].get("suspend"))


def claims_of(pod: Body) -> list[str]:
    namespace = pod["metadata"]["namespace"]
    return [
        name_for("PersistentVolumeClaim", namespace, volume["persistentVolumeClaim"]["claimName"])
        for volume in pod["spec"].get("volumes", [])
        if "persistentVolumeClaim" in volume
    ]
