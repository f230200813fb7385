"""Manifests that fit their schema and are invalid all the same. Force then deletes the object.

Mirrors the commonest checks of Kubernetes' Validate* functions. `force.py` lists the fields and
values for which they are complete.
"""

import re
from collections.abc import Iterator, Mapping

from render.diagnostics import suggest
from render.kube import kinds
from render.kube.fields import values_at
from render.kube.objects import (
    Body,
    GroupKind,
    annotations,
    dig,
    group_kind,
    is_sops_encrypted,
    is_unseen,
    is_visible,
    labels,
    list_at,
    mapping_at,
    object_id,
    pod_spec,
)
from render.kube.quantities import parse_quantity
from render.predict.apiserver.definitions import definition_faults
from render.predict.apiserver.normal import secret_data
from render.predict.apiserver.refusal import Refusal

CORRECT_IT = "correct the manifest"

_WORD = r"[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_DNS_NAME = rf"{_DNS_LABEL}(\.{_DNS_LABEL})*"
_KEY = rf"((?=[^/]{{1,253}}/){_DNS_NAME}/)?{_WORD}"
_MOST_ANNOTATION_BYTES = 256 * 1024
_REQUIRED_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}

_ACCESS_MODES = "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"
_POD_SECURITY = "pod-security.kubernetes.io/"
_LEVELS = ("privileged", "baseline", "restricted")
_CHOICES: Mapping[GroupKind, Mapping[str, str]] = {
    kinds.CLAIM: {"spec.accessModes.*": _ACCESS_MODES, "spec.volumeMode": "Filesystem Block"},
    kinds.VOLUME: {
        "spec.accessModes.*": _ACCESS_MODES,
        "spec.persistentVolumeReclaimPolicy": "Retain Delete Recycle",
    },
    kinds.STORAGE_CLASS: {
        "reclaimPolicy": "Retain Delete",
        "volumeBindingMode": "Immediate WaitForFirstConsumer",
    },
    kinds.STATEFUL_SET: {
        "spec.persistentVolumeClaimRetentionPolicy.whenDeleted": "Retain Delete",
        "spec.persistentVolumeClaimRetentionPolicy.whenScaled": "Retain Delete",
        "spec.podManagementPolicy": "OrderedReady Parallel",
    },
    kinds.DEPLOYMENT: {"spec.strategy.type": "Recreate RollingUpdate"},
    kinds.SERVICE: {
        "spec.type": "ClusterIP NodePort LoadBalancer ExternalName",
        "spec.ports.*.protocol": "TCP UDP SCTP",
    },
    kinds.CRD: {"spec.scope": "Namespaced Cluster"},
    kinds.CRON_JOB: {"spec.concurrencyPolicy": "Allow Forbid Replace"},
    ("networking.k8s.io", "Ingress"): {
        "spec.rules.*.http.paths.*.pathType": "Exact Prefix ImplementationSpecific"
    },
}
"""Fields with a closed set of values, which the published schemas do not list."""
_SERVICE_FIELDS = {
    "spec.allocateLoadBalancerNodePorts": "LoadBalancer",
    "spec.clusterIP": "ClusterIP NodePort LoadBalancer",
    "spec.externalTrafficPolicy": "NodePort LoadBalancer",
    "spec.healthCheckNodePort": "LoadBalancer",
    "spec.ipFamilies": "ClusterIP NodePort LoadBalancer",
    "spec.ipFamilyPolicy": "ClusterIP NodePort LoadBalancer",
    "spec.loadBalancerClass": "LoadBalancer",
    "spec.loadBalancerSourceRanges": "LoadBalancer",
    "spec.ports.*.nodePort": "NodePort LoadBalancer ExternalName",
}
"""The fields that only some types of Service may have."""
_CONTAINER_CHOICES = {
    "imagePullPolicy": "Always IfNotPresent Never",
    "ports.*.protocol": "TCP UDP SCTP",
}


def invalid_values(body: Body) -> Iterator[Refusal]:
    if group_kind(body) in kinds.NAMESPACED and not object_id(body).namespace:
        yield Refusal("it has no namespace, and Flux gives it none", CORRECT_IT, invalid=False)
    for reason in (*_metadata(body), *_content(body)):
        yield Refusal(reason, CORRECT_IT)


def _breaks(pattern: str, value: object) -> bool:
    return is_visible(value) and not re.fullmatch(pattern, str(value))


def _metadata(body: Body) -> Iterator[str]:
    kind, name = group_kind(body), object_id(body).name
    if kind in (kinds.NAMESPACE, kinds.SERVICE):
        if _breaks(_DNS_LABEL, name):
            yield "its name is not made of lower-case letters, digits and dashes"
    elif kind[0] not in kinds.LOOSELY_NAMED_GROUPS and _breaks(_DNS_NAME, name):
        yield "its name is not made of lower-case letters, digits, dashes and dots"
    if is_visible(name) and len(name) > (limit := kinds.NAME_LIMITS.get(kind, 253)):
        yield f"its name is longer than {limit} characters"
    yield from _labels_and_annotations(body)


def _labels_and_annotations(body: Body) -> Iterator[str]:
    for key, value in labels(body).items():
        if _breaks(_KEY, key):
            yield f"'{key}' is not a valid key for a label"
        if _breaks(f"({_WORD})?", value):
            yield f"label {key} has an invalid value"
    notes = annotations(body)
    for key in notes:
        if is_visible(key) and _breaks(_KEY, key.lower()):
            yield f"'{key}' is not a valid key for an annotation"
    if sum(len(f"{key}{value}") for key, value in notes.items()) > _MOST_ANNOTATION_BYTES:
        yield "its annotations exceed 256 KiB"


def _content(body: Body) -> Iterator[str]:
    kind, spec = group_kind(body), mapping_at(body, "spec")
    yield from choice_faults(body, _CHOICES.get(kind, {}))
    if kind == kinds.NAMESPACE:
        yield from _pod_security(labels(body))
    elif kind == kinds.CRD:
        yield from definition_faults(body)
    elif kind == kinds.CLAIM:
        if parse_quantity(dig(spec, "resources", "requests", "storage")) == 0:
            yield "it requests no storage"
    elif kind == kinds.SERVICE:
        yield from _service(body)
    elif kind == kinds.KUSTOMIZATION:
        prune = spec.get("prune")
        if not (isinstance(prune, bool) or is_unseen(prune)):
            yield "spec.prune must be true or false"
    elif kind == kinds.SECRET and not is_sops_encrypted(body):
        for key in _REQUIRED_KEYS.get(str(body.get("type")), ()):
            if key not in secret_data(body):
                yield f"its type requires the key {key}"
    elif kind[0] in ("apps", "batch") or kind == ("", "Pod"):
        yield from _workload(spec)
        yield from _pod(pod_spec(body), list_at(spec, "volumeClaimTemplates"))


def choice_faults(body: Body, choices: Mapping[str, str]) -> Iterator[str]:
    for pattern, allowed in choices.items():
        for path, value in values_at(body, pattern).items():
            if value and is_visible(value) and value not in allowed.split():
                yield f"{path} has no valid value ({suggest(value, allowed.split())})"


def _pod_security(given: Body) -> Iterator[str]:
    """Mirrors the Pod Security admission plugin's PolicyToEvaluate."""
    given = {name: "" if value is None else value for name, value in given.items()}
    for mode in ("enforce", "audit", "warn"):
        level, version = _POD_SECURITY + mode, f"{_POD_SECURITY}{mode}-version"
        if _breaks("|".join(_LEVELS), given.get(level)):
            yield f"metadata.labels.{level} has no valid value ({suggest(given[level], _LEVELS)})"
        if _breaks(r"latest|v1\.(0|[1-9][0-9]*)", given.get(version)):
            yield f"label {version} must be `latest` or like `v1.34`"


def _service(body: Body) -> Iterator[str]:
    """Mirrors ValidateService. A change of type gets through once, and fails from then on."""
    spec = mapping_at(body, "spec")
    service_type = spec.get("type") or "ClusterIP"
    if not is_visible(service_type):
        return
    for pattern, allowed in _SERVICE_FIELDS.items():
        is_reachable = pattern == "spec.externalTrafficPolicy" and spec.get("externalIPs")
        if service_type in allowed.split() or is_reachable:
            continue
        for path, value in values_at(body, pattern).items():
            if value or value is False:
                yield f"a Service of type {service_type} may not have {path}"
    if spec.get("clusterIP") == "None" and service_type in ("NodePort", "LoadBalancer"):
        yield f"a Service of type {service_type} may not be headless"


def _workload(spec: Body) -> Iterator[str]:
    selector = mapping_at(spec, "selector", "matchLabels")
    carried = labels(mapping_at(spec, "template"))
    if carried and any(carried.get(name) != value for name, value in selector.items()):
        yield "its selector does not match its Pod template's labels"
    yield from _labels_and_annotations(mapping_at(spec, "template"))
    if dig(spec, "strategy", "type") == "Recreate" and dig(spec, "strategy", "rollingUpdate"):
        yield "strategy Recreate allows no rollingUpdate"
    if isinstance(replicas := spec.get("replicas"), int) and replicas < 0:
        yield "spec.replicas is negative"


def _pod(pod: Body, claim_templates: list[Body]) -> Iterator[str]:
    volumes = [dig(volume, "name") for volume in list_at(pod, "volumes")]
    volumes += [dig(template, "metadata", "name") for template in claim_templates]
    for container in (*list_at(pod, "initContainers"), *list_at(pod, "containers")):
        for reason in _container(container, volumes):
            yield f"in container {dig(container, 'name')}, {reason}"


def _container(container: Body, volumes: list[object]) -> Iterator[str]:
    yield from choice_faults(container, _CONTAINER_CHOICES)
    if _breaks(_DNS_LABEL, dig(container, "name")):
        yield "the name is not made of lower-case letters, digits and dashes"
    for variable in list_at(container, "env"):
        if dig(variable, "value") and dig(variable, "valueFrom"):
            yield f"variable {variable.get('name')} has both a value and a valueFrom"
    for name, asked in mapping_at(container, "resources", "requests").items():
        request = parse_quantity(asked)
        limit = parse_quantity(dig(container, "resources", "limits", name))
        if request is not None and limit is not None and request > limit:
            yield f"the request for {name} is above its limit"
    for name in values_at(container, "ports.*.name").values():
        if _breaks(rf"((?=.{{1,15}}$){_DNS_LABEL})?", name):
            yield f"port name {name} is not up to 15 lower-case letters, digits and dashes"
    # Without an image this is a part of a workload that exists, and has the volume.
    if dig(container, "image") and all(map(is_visible, volumes)):
        for name in values_at(container, "volumeMounts.*.name").values():
            if is_visible(name) and name not in volumes:
                yield f"mount {name} names no volume"
