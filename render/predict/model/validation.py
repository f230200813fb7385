"""Manifests that the API server calls invalid. Under force, such a typo deletes the object.

Only what is plainly wrong is listed: this is no schema validator.
"""

import re
from collections.abc import Iterator

from render.kube import kinds
from render.kube.objects import (
    Body,
    dig,
    group_kind,
    is_sops_encrypted,
    labels,
    list_at,
    mapping_at,
    object_id,
)
from render.kube.quantities import parse_quantity
from render.predict.model.normal import secret_data, shown

_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?")
_ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
_REQUIRED_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}


def faults_of(body: Body) -> Iterator[str]:
    kind, name = group_kind(body), object_id(body).name
    if _is_known(name) and len(name) > (limit := kinds.NAME_LIMITS.get(kind, 253)):
        yield f"its name is longer than {limit} characters"
    for label, value in sorted(labels(body).items()):
        if _is_known(value) and not _LABEL_VALUE.fullmatch(value):
            yield f"label {shown(label)} has a value that no label may have"
    if kind == kinds.CLAIM:
        yield from _claim(mapping_at(body, "spec"))
    elif kind == kinds.SECRET and not is_sops_encrypted(body):
        for key in _REQUIRED_KEYS.get(str(body.get("type")), ()):
            if key not in secret_data(body):
                yield f"its type demands the key {key}"
    elif kind[0] == "apps":
        yield from _workload(mapping_at(body, "spec"))


def _is_known(value: object) -> bool:
    """False for a variable whose value could not be seen."""
    return isinstance(value, str) and "${" not in value and not value.startswith("ENC[")


def _claim(spec: Body) -> Iterator[str]:
    for mode in list_at(spec, "accessModes"):
        if _is_known(mode) and mode not in _ACCESS_MODES:
            yield f"{shown(mode)} is no access mode"
    if parse_quantity(dig(spec, "resources", "requests", "storage")) == 0:
        yield "it requests no storage"


def _workload(spec: Body) -> Iterator[str]:
    selector = mapping_at(spec, "selector", "matchLabels")
    carried = labels(mapping_at(spec, "template"))
    if carried and any(carried.get(name) != value for name, value in selector.items()):
        yield "its selector does not match its Pod template's labels"
    if dig(spec, "strategy", "type") == "Recreate" and dig(spec, "strategy", "rollingUpdate"):
        yield "strategy Recreate allows no rollingUpdate"
    if isinstance(replicas := spec.get("replicas"), int) and replicas < 0:
        yield "spec.replicas is negative"
