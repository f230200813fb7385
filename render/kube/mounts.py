"""Which Pods mount a claim, read from finished objects of any kind."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from render.kube import kinds
from render.kube.objects import (
    Body,
    dig,
    group_kind,
    labels,
    list_at,
    mapping_at,
    object_id,
    pod_spec,
    scalars,
)
from render.kube.stateful_sets import claim_templates, replica_of

POD_NAME = "statefulset.kubernetes.io/pod-name"
_RUN_TO_COMPLETION = ("CronJob", "Job")
_Owner = TypeVar("_Owner")


class Mount(NamedTuple):
    """One container that mounts a claim."""

    owner: Body
    """The Pod, or the object that has its template."""
    container: Body
    is_writer: bool
    pod_name: str | None
    """Set where the claim is one replica's."""

    @property
    def pod(self) -> Body:
        return pod_spec(self.owner)

    @property
    def is_stopped(self) -> bool:
        spec = mapping_at(self.owner, "spec")
        replicas, first = spec.get("replicas"), dig(spec, "ordinals", "start") or 0
        if self.pod_name and isinstance(replicas, int) and isinstance(first, int):
            return int(self.pod_name.rpartition("-")[2]) not in range(first, first + replicas)
        return replicas == 0 or spec.get("suspend") is True

    @property
    def runs_to_completion(self) -> bool:
        return self.owner["kind"] in _RUN_TO_COMPLETION

    @property
    def selector(self) -> Body:
        """A label selector for its Pods."""
        if self.pod_name:
            return {"matchLabels": {POD_NAME: self.pod_name}}
        selector = mapping_at(self.owner, "spec", "selector")
        if selector.keys() & {"matchLabels", "matchExpressions"}:
            return selector
        return {"matchLabels": labels(mapping_at(self.owner, "spec", "template") or self.owner)}


def on_node_of(selector: Body) -> dict[str, Any]:
    """Write the affinity for the node of the Pods that a label selector matches."""
    term = {"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"}
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def mounts_of(claim: str, bodies: Iterable[Body]) -> list[Mount]:
    """List a claim's mounts: writers first, and a Pod's containers before its init containers."""
    found = [mount for body in bodies for mount in _mounts(claim, body)]
    return sorted(found, key=lambda mount: not mount.is_writer)


def _mounts(claim: str, body: Body) -> Iterator[Mount]:
    if not (pod := pod_spec(body)):
        return
    volumes: dict[str, tuple[bool, str | None]] = {
        str(volume.get("name")): (bool(dig(volume, "persistentVolumeClaim", "readOnly")), None)
        for volume in list_at(pod, "volumes")
        if dig(volume, "persistentVolumeClaim", "claimName") == claim
    }
    if replica := replica_of(body, claim):
        volumes[claim.removesuffix(f"-{replica}")] = False, replica
    if not volumes:
        return
    for container in (*list_at(pod, "containers"), *list_at(pod, "initContainers")):
        for mount in list_at(container, "volumeMounts"):
            if volume := volumes.get(str(dig(mount, "name"))):
                yield Mount(body, container, not (volume[0] or mount.get("readOnly")), volume[1])


class ClaimUsers(Generic[_Owner]):
    """Finds the objects that use a claim among many, each given with its owner."""

    def __init__(self, owned: Iterable[tuple[_Owner, Body]]) -> None:
        self._owned = list(owned)
        self._by_text: dict[str, list[int]] = {}
        for number, (_, body) in enumerate(self._owned):
            name = object_id(body).name
            stems = (f"{template}-{name}" for template in claim_templates(body))
            for text in {*scalars(body), *stems}:
                self._by_text.setdefault(text, []).append(number)

    def of(self, claims: Iterable[str]) -> list[tuple[_Owner, Body]]:
        """List those that use any of the claims, in the order in which they were given."""
        numbers = set()
        for claim in claims:
            stem = claim.rpartition("-")[0]  # a StatefulSet's claim ends in an ordinal
            for number in (*self._by_text.get(claim, ()), *self._by_text.get(stem, ())):
                if uses_claim(self._owned[number][1], claim):
                    numbers.add(number)
        return [self._owned[number] for number in sorted(numbers)]


def uses_claim(body: Body, claim: str) -> bool:
    return any(_mounts(claim, body)) or names_claim(body, claim)


def names_claim(body: Body, claim: str) -> bool:
    """Tell whether a release's values, or a custom resource, hand the claim to unseen Pods."""
    if group_kind(body) == kinds.HELM_RELEASE:
        return _names(dig(body, "spec", "values"), claim, "(?i)claim|pvc")
    is_custom = group_kind(body)[0] not in kinds.BUILT_IN_GROUPS and not pod_spec(body)
    return is_custom and _names(body.get("spec"), claim, "^claimName$")


def _names(value: Any, claim: str, pattern: str, key: str = "") -> bool:
    if isinstance(value, dict):
        return any(
            _names(item, claim, pattern, key if name == "name" else str(name))
            for name, item in value.items()
        )
    if isinstance(value, list):
        return any(_names(item, claim, pattern, key) for item in value)
    return value == claim and bool(re.search(pattern, key))
