"""Which claims the StatefulSet controller deletes by itself."""

import re
from typing import NamedTuple

from render.kube import kinds
from render.kube.objects import (
    Body,
    GroupKind,
    ObjectId,
    dig,
    group_kind,
    is_unseen,
    list_at,
    object_id,
)

AUTOSCALERS: dict[GroupKind, tuple[str, int, str, int]] = {
    kinds.AUTOSCALER: ("minReplicas", 1, "maxReplicas", 1),
    ("keda.sh", "ScaledObject"): ("minReplicaCount", 0, "maxReplicaCount", 100),
}
"""Each kind's fields for the fewest and the most replicas, with their defaults."""


class Scale(NamedTuple):
    """The ordinals that a StatefulSet has: from `start`, between `least` and `most` of them."""

    start: int
    least: int
    most: int

    def __str__(self) -> str:
        count = str(self.most) if self.least == self.most else f"{self.least}-{self.most}"
        return f"{count} from ordinal {self.start}" if self.start else count

    def drops_pods_of(self, old: "Scale") -> bool:
        return old.most > 0 and (
            self.start > old.start
            or self.start + self.least < old.start + old.least
            or self.start + self.most < old.start + old.most
        )


def deletes_claims(body: Body, when: str) -> bool:
    """Whether a set deletes its Pods' claims `whenDeleted` or `whenScaled`."""
    policy = dig(body, "spec", "persistentVolumeClaimRetentionPolicy", when)
    return policy == "Delete" or is_unseen(policy)


def owns_claim(body: Body, claim: ObjectId) -> bool:
    """Whether a set takes a claim along, as it does any that has the name of one of its own."""
    return deletes_claims(body, "whenDeleted") and is_replica_claim(body, claim)


def is_replica_claim(body: Body, claim: ObjectId) -> bool:
    """Whether one of a set's templates gives a claim that name."""
    return claim.namespace == object_id(body).namespace and bool(replica_of(body, claim.name))


def claim_templates(body: Body) -> list[str]:
    templates = list_at(body, "spec", "volumeClaimTemplates")
    return [str(dig(template, "metadata", "name")) for template in templates]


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
