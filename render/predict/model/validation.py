"""Manifests that the API server calls invalid. Under force, such a typo deletes the object.

Only what is plainly wrong is listed: this is no schema validator.
"""

import re
from collections.abc import Iterator

from render.kube import kinds
from render.kube.diagnostics import suggest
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
from render.predict.model.state import Refusal

_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?")
_NAME = re.compile(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?")
_ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
_REQUIRED_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}


def faults_of(body: Body) -> Iterator[Refusal]:
    fix = "correct the manifest"
    yield from (Refusal(reason, fix, invalid=False) for reason in _malformed(body))
    yield from (Refusal(reason, fix) for reason in _invalid(body))


def _malformed(body: Body) -> Iterator[str]:
    kind = group_kind(body)
    choices = kinds.ALL_KINDS_OF.get(kind[0])
    if choices and kind[1] not in choices and _is_known(kind[1]):
        hint = suggest(kind[1], choices, "is its apiVersion right?")
        yield f"{shown(body.get('apiVersion'))} has no such kind ({hint})"
    if kind in kinds.NAMESPACED and not object_id(body).namespace:
        yield "it has no namespace, and Flux gives it none"
    if kind in (kinds.CONFIG_MAP, kinds.SECRET) and not is_sops_encrypted(body):
        values = [*mapping_at(body, "data").values(), *mapping_at(body, "stringData").values()]
        if not all(isinstance(value, str | None) for value in values):
            yield "a value of its data is not a string"
        encoded = mapping_at(body, "data" if kind == kinds.SECRET else "binaryData").values()
        if any(_is_known(value) and not _is_base64(value) for value in encoded):
            yield "a value of its data is not base64"


def _is_base64(text: str) -> bool:
    text = text.replace("\n", "").replace("\r", "")
    return len(text) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text) is not None


def _invalid(body: Body) -> Iterator[str]:
    kind, name = group_kind(body), object_id(body).name
    is_strict = kind[0] in ("", "apps", "batch") or kind[0].endswith(".fluxcd.io")
    if is_strict and _is_known(name) and not _NAME.fullmatch(name):
        yield "its name is not made of lower-case letters, digits, dashes and dots"
    if kind == kinds.KUSTOMIZATION:
        prune = dig(body, "spec", "prune")
        if not isinstance(prune, bool) and (_is_known(prune) or not isinstance(prune, str)):
            yield "spec.prune must be true or false"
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
