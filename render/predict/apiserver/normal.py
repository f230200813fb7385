"""Values as the API server compares them: after defaulting, whatever their spelling."""

import base64
from typing import Any

from render.kube.objects import Body, mapping_at
from render.kube.quantities import parse_quantity

_DEFAULTS = (
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("apiVersion", "v1"),
    ("dnsPolicy", "ClusterFirst"),
    ("kind", "PersistentVolumeClaim"),
    ("protocol", "TCP"),
    ("readOnly", False),
    ("schedulerName", "default-scheduler"),
    ("terminationGracePeriodSeconds", 30),
    ("volumeMode", "Filesystem"),
)


def normal(value: Any, parent: str = "") -> Any:
    """Drop a value's defaults and empty parts, and turn its quantities into numbers."""
    if isinstance(value, list):
        return [normal(item) for item in value] or None
    if not isinstance(value, dict):
        return value
    if parent in ("requests", "limits"):
        return {name: parse_quantity(amount) or amount for name, amount in value.items()} or None
    if parent in ("labels", "matchLabels", "annotations"):
        return value or None
    fields = {
        name: normal(item, name)
        for name, item in value.items()
        if name != "status" and (name, item) not in _DEFAULTS
    }
    return {name: item for name, item in fields.items() if item is not None} or None


def secret_data(body: Body) -> dict[str, str]:
    """Map a Secret's keys to their values in base64, from `data` and `stringData` alike."""
    plain = {
        name: base64.b64encode(str(value or "").encode(errors="replace")).decode()
        for name, value in mapping_at(body, "stringData").items()
    }
    return {name: str(value or "") for name, value in mapping_at(body, "data").items()} | plain
