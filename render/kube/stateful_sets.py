"""The claims that the StatefulSet controller makes, and those that it deletes by itself."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from render.kube import kinds
from render.kube.merging import merge
from render.kube.objects import (
    Body,
    GroupKind,
    ObjectId,
    dig,
    group_kind,
    is_unseen,
    list_at,
    mapping_at,
    object_id,
    pod_spec,
)

AUTOSCALERS: dict[GroupKind, tuple[str, int, str, int]] = {
    kinds.AUTOSCALER: ("minReplicas", 1, "maxReplicas", 1),
    ("keda.sh", "ScaledObject"): ("minReplicaCount", 0, "maxReplicaCount", 100),
}
"""Each kind's fields for the fewest and the most replicas, with their defaults."""
_MOST_CLAIMS = 100
"""Of one template. The claims of a larger set would all share the fate of these."""


class Scale(NamedTuple):
    """The ordinals that a StatefulSet has: from `start`, between `least` and `most` of them."""

    start: int
    least: int
    most: int

    def drops_pods_of(self, old: "Scale") -> bool:
        return old.most > 0 and (
            self.start > old.start
            or self.start + self.least < old.start + old.least
            or self.start + self.most < old.start + old.most
        )

    def drops_pod(self, ordinal: int, old: "Scale") -> bool:
        """Tell whether the set could have that Pod, and is no longer as sure to."""
        if ordinal not in range(old.start, old.start + old.most):
            return False
        if ordinal in range(old.start, old.start + old.least):
            return ordinal not in range(self.start, self.start + self.least)
        return ordinal not in range(self.start, self.start + self.most)


def deletes_claims(body: Body, when: str) -> bool:
    """Tell whether a set deletes its Pods' claims `whenDeleted` or `whenScaled`."""
    policy = dig(body, "spec", "persistentVolumeClaimRetentionPolicy", when)
    return policy == "Delete" or is_unseen(policy)


def owns_claim(body: Body, claim: ObjectId) -> bool:
    """Tell whether a set takes a claim along, as it does any that is named like its own."""
    return deletes_claims(body, "whenDeleted") and is_replica_claim(body, claim)


def is_replica_claim(body: Body, claim: ObjectId) -> bool:
    """Tell whether one of a set's templates gives a claim that name."""
    return claim.namespace == object_id(body).namespace and bool(replica_of(body, claim.name))


def claim_templates(body: Body) -> list[str]:
    templates = list_at(body, "spec", "volumeClaimTemplates")
    return [str(dig(template, "metadata", "name")) for template in templates]


def without_shadowed_volumes(body: Body) -> Body:
    """Drop each Pod volume that has the name of a claim template, which takes its place.

    Mirrors updateStorage.
    """
    templates, pod = claim_templates(body), pod_spec(body)
    volumes = [one for one in list_at(pod, "volumes") if dig(one, "name") not in templates]
    if len(volumes) == len(list_at(pod, "volumes")):
        return body
    patch = {"spec": {"template": {"spec": {"volumes": volumes}}}}
    merged: Body = merge(body, patch, by_name=False)
    return merged


def claim_stems(body: Body) -> list[str]:
    """List the names of a set's claims, less their ordinals."""
    return [f"{template}-{object_id(body).name}" for template in claim_templates(body)]


def first_claims(body: Body) -> list[str]:
    """Name the claims of a set's first Pod."""
    return [f"{stem}-{_scale(body, None).start}" for stem in claim_stems(body)]


def split_claim_name(name: str) -> tuple[str, int]:
    """Split a claim's name into its stem and its ordinal. The stem is empty if it has none."""
    found = re.fullmatch(r"(.+)-([0-9]{1,18})", name)
    return (found[1], int(found[2])) if found else ("", 0)


def made_claims(body: Body, scaler: Body | None) -> Iterator[Body]:
    """List the claims that a running set has made. Mirrors getPersistentVolumeClaims."""
    templates = list_at(body, "spec", "volumeClaimTemplates")
    for template, stem in zip(templates, claim_stems(body), strict=True):
        for ordinal in _ordinals_with_claims(body, scaler):
            metadata = {
                **mapping_at(template, "metadata"),
                "name": f"{stem}-{ordinal}",
                "namespace": object_id(body).namespace,
            }
            spec = mapping_at(template, "spec")
            yield {"apiVersion": "v1", "kind": kinds.CLAIM[1], "metadata": metadata, "spec": spec}


def _ordinals_with_claims(body: Body, scaler: Body | None) -> list[int]:
    scale = _scale(body, scaler)
    if deletes_claims(body, "whenScaled"):
        # The highest one goes first, so it counts even if an autoscaler seldom gets there.
        counts = {*range(1, min(scale.least, _MOST_CLAIMS) + 1), scale.least, scale.most}
    else:
        # A set that is scaled to zero still has the claim from when it ran.
        counts = {1, *range(1, min(scale.least, _MOST_CLAIMS) + 1)}
    return [scale.start + count - 1 for count in sorted(counts) if count > 0]


def replica_of(body: Body, claim: str) -> str | None:
    """Name the Pod of a set that one of its templates gives a claim of this name."""
    for template in claim_templates(body):
        pod = re.escape(object_id(body).name) + "-[0-9]+"
        if replica := re.fullmatch(f"{re.escape(template)}-({pod})", claim):
            return replica[1]
    return None


def scaled_set(body: Body) -> ObjectId | None:
    """Name the StatefulSet that an autoscaler scales."""
    target = dig(body, "spec", "scaleTargetRef")
    if group_kind(body) not in AUTOSCALERS or dig(target, "kind") != "StatefulSet":
        return None
    return ObjectId(*kinds.STATEFUL_SET, object_id(body).namespace, str(target.get("name")))


def rescaling(
    old: Body, new: Body, old_scaler: Body | None, new_scaler: Body | None
) -> tuple[Scale, Scale]:
    """Work out a set's scale before and after a change to it or to its autoscaler."""
    before, after = _scale(old, old_scaler), _scale(new, new_scaler)
    was, wanted = dig(old, "spec", "replicas"), dig(new, "spec", "replicas")
    if was != wanted:
        if not isinstance(was, int | None) or not isinstance(wanted, int | None):
            return before, before._replace(start=after.start)  # a variable that we cannot see
        # The apply sets the count, to 1 if it drops the field, before any autoscaler acts.
        return before, after._replace(least=min(after.least, _number(wanted, 1)))
    if wanted is None and not new_scaler:
        return before, before._replace(start=after.start)  # it stays wherever it was scaled to
    return before, after


def _scale(body: Body, scaler: Body | None) -> Scale:
    start = _number(dig(body, "spec", "ordinals", "start"), 0)
    if not scaler:
        replicas = _number(dig(body, "spec", "replicas"), 1)
        return Scale(start, replicas, replicas)
    least, fewest, most, limit = AUTOSCALERS[group_kind(scaler)]
    return Scale(
        start,
        _number(dig(scaler, "spec", least), fewest),
        _number(dig(scaler, "spec", most), limit),
    )


def _number(value: object, default: int) -> int:
    return value if isinstance(value, int) else default
