"""How two forms of an object differ, and the patch that turns one into the other."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from render.kube.objects import Body, dig, is_same, object_id

# By the field that holds them, the values that mean the same as leaving the key out.
PROBE_DEFAULTS = {
    "initialDelaySeconds": 0,
    "periodSeconds": 10,
    "timeoutSeconds": 1,
    "successThreshold": 1,
    "failureThreshold": 3,
}
_CONTAINER = {
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_DEFAULTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("readinessProbe", "livenessProbe", "startupProbe"), PROBE_DEFAULTS),
    **dict.fromkeys(("containers", "initContainers"), _CONTAINER),
    "spec": {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": 30,
        "sessionAffinity": "None",
        "type": "ClusterIP",
        "suspend": False,
        "volumeMode": "Filesystem",
    },
    "": {"type": "Opaque"},
    "ports": {"protocol": "TCP"},
    "httpGet": {"scheme": "HTTP"},
    "fieldRef": {"apiVersion": "v1"},
    "env": {"value": ""},
    "volumeMounts": {"readOnly": False},
    "volumeClaimTemplates": {"apiVersion": "v1", "kind": "PersistentVolumeClaim"},
    "parentRefs": {"group": "gateway.networking.k8s.io", "kind": "Gateway"},
    "backendRefs": {"group": "", "kind": "Service", "weight": 1},
    "rules": {"matches": [{"path": {"type": "PathPrefix", "value": "/"}}]},
    "target": {"creationPolicy": "Owner", "deletionPolicy": "Retain"},
    "template": {"engineVersion": "v2"},
}
_REFERENCES = ("sourceRef", "chartRef", "parentRefs", "backendRefs", "dependsOn")
_USERS_KEYS = {
    *("values", "data", "stringData", "binaryData", "labels", "annotations", "matchLabels"),
    "nodeSelector",
}
_SAME_WHEN_EMPTY = {*_USERS_KEYS, "metadata", "resources", "securityContext", "strategy", "target"}
_ORDERED = ("env", "containers", "initContainers")


class FieldChange(NamedTuple):
    path: tuple[str, ...]
    old: Any
    new: Any
    """Like `old`, None where the field is absent."""


def plain(body: Body) -> dict[str, Any]:
    """Give the object without what the API server would fill in anyway."""
    found: dict[str, Any] = _plain(body, "", object_id(body).namespace)
    found.pop("status", None)
    spec = found.get("spec")
    if body.get("kind") == "ExternalSecret" and isinstance(spec, dict):
        spec.setdefault("refreshInterval", "1h")
        target = spec.setdefault("target", {})
        if isinstance(target, dict):
            target.setdefault("name", object_id(body).name)
    return found


def _plain(value: Any, under: str, namespace: str) -> Any:
    if isinstance(value, list):
        return [_plain(item, under, namespace) for item in value]
    if not isinstance(value, dict) or under in _USERS_KEYS:
        return value
    if under in ("requests", "limits"):
        return {name: str(amount) for name, amount in value.items()}
    defaults = _DEFAULTS.get(under, {})
    if under in _REFERENCES:
        defaults = defaults | {"namespace": namespace}
    fields = {}
    for key, item in value.items():
        if isinstance(item, (dict, list)):
            item = _plain(item, key, namespace)
            if not item and (key in _SAME_WHEN_EMPTY or item == []):
                continue
        if item is not None and not (key in defaults and is_same(item, defaults[key])):
            fields[key] = item
    return fields


def changes(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[FieldChange]:
    """List the fields that differ. Items of a list are told apart by name where they have one."""
    if is_same(old, new):
        return
    if isinstance(old, list) and isinstance(new, list):
        before, after = _by_name(old), _by_name(new)
        if before and after and (path[-1] not in _ORDERED or list(before) == list(after)):
            old, new = before, after
    elif path and path[-1] in ("labels", "annotations"):
        old, new = old or {}, new or {}
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(old.get(key), new.get(key), (*path, key))
    else:
        yield FieldChange(path, old, new)


def _by_name(items: list[Any]) -> dict[str, Any]:
    names = [dig(i, "mountPath") or dig(i, "name") or dig(i, "secretKey") for i in items]
    is_named = all(isinstance(name, str) for name in names) and len({*names}) == len(names)
    return dict(zip(names, items, strict=True)) if is_named else {}


def patch_between(old: Body, new: Body, *, by_name: bool = True) -> dict[str, Any]:
    """Give what `merge` needs to make `new` of `old`. It cannot remove a named item of a list."""
    patch: dict[str, Any] = {}
    for key in {**new, **old}:
        before, after = old.get(key), new.get(key)
        if is_same(before, after) or (by_name and not any(changes(before, after, (key,)))):
            continue
        if isinstance(before, dict) and isinstance(after, dict):
            patch[key] = patch_between(before, after, by_name=by_name)
        elif by_name and _are_named(before) and _are_named(after):
            patch[key] = [*_changed_items(old[key], new[key])]
        else:
            patch[key] = after
    return patch


def _are_named(items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(dig(item, "name"), str) for item in items)


def _changed_items(old: list[Body], new: list[Body]) -> Iterator[Body]:
    def identity(item: Body) -> dict[str, Any]:
        return {key: item[key] for key in ("name", "mountPath", "kind") if key in item}

    for item in new:
        twin = next((each for each in old if identity(each) == identity(item)), None)
        if twin is None:
            yield item
        elif patch := patch_between(twin, item):
            yield identity(item) | patch


def size(value: Any) -> int:
    """Count the values that a patch holds."""
    if not isinstance(value, dict | list) or not value:
        return 1
    return sum(map(size, value.values() if isinstance(value, dict) else value))
