"""What Kubernetes deletes together with an object, whatever marks it has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from render.kube.data import holds_data
from render.kube.kinds import CLAIM, CRD, NAMESPACE
from render.kube.objects import (
    Body,
    ObjectId,
    annotations,
    defined_kind,
    group_kind,
    labels,
    list_at,
    named_owners,
)
from render.kube.stateful_sets import claim_stems, deletes_claims, owns_claim, split_claim_name
from render.predict.apiserver.normal import normal
from render.predict.load.tree import Key
from render.predict.model.state import Copy

SCOPES = (NAMESPACE, CRD)
"""The containers without which an object cannot even be created."""


class Cascades:
    def __init__(self, copies: Mapping[Key, Sequence[Copy]]) -> None:
        self._copies = copies
        self._containers: dict[Key, tuple[Key, ...]] = {}

    def containers(self, key: Key) -> tuple[Key, ...]:
        """List the Namespace, the CRD and the owners whose deletion may take the object along."""
        if key not in self._containers:
            self._containers[key] = tuple(dict.fromkeys(self._find(key)))
        return self._containers[key]

    @cached_property
    def contents(self) -> dict[Key, list[Key]]:
        found: dict[Key, list[Key]] = {}
        for key in self._copies:
            for container in self.containers(key):
                found.setdefault(container, []).append(key)
        return found

    def definition(self, key: Key) -> Key | None:
        return self._definitions.get((key.id.group_kind, key.remote))

    def _find(self, key: Key) -> Iterator[Key]:
        if key.id.namespace:
            yield namespace_of(key)
        if definition := self.definition(key):
            yield definition
        for copy in self._copies.get(key, ()):
            named = (Key(name, key.remote) for name in named_owners(key.id, copy.body))
            yield from (owner for owner in named if owner in self._copies)
        if key.id.group_kind == CLAIM:
            stem, _ = split_claim_name(key.id.name)
            yield from self._deleting_sets.get((key.id.namespace, stem, key.remote), ())

    @cached_property
    def _definitions(self) -> dict[tuple[object, str], Key]:
        return {
            (defined_kind(copies[0].body), key.remote): key
            for key, copies in self._copies.items()
            if key.id.group_kind == CRD
        }

    @cached_property
    def _deleting_sets(self) -> dict[tuple[str, str, str], list[Key]]:
        """The sets, of any kind, that delete their claims, by their claims' namespace and stem."""
        found = defaultdict(list)
        for key, copies in self._copies.items():
            for copy in copies:
                if deletes_claims(copy.body, "whenDeleted"):
                    for stem in claim_stems(copy.body):
                        found[key.id.namespace, stem, key.remote].append(key)
        return found


def namespace_of(key: Key) -> Key:
    return Key(ObjectId(*NAMESPACE, "", key.id.namespace), key.remote)


def takes_along(container: Key, as_deleted: Body, inner: Key, live: Body) -> bool:
    """Tell whether one of an object's containers still holds it, as both are on the cluster."""
    return (
        container.id.group_kind in SCOPES
        or container.id in named_owners(inner.id, live)
        or owns_claim(as_deleted, inner.id)
    )


def may_be_collected(live: Body, applied: Body) -> bool:
    """Tell whether an update hands data to the garbage collector, under a UID that Git lacks.

    Mirrors ssa's hasDrifted: a difference in `ownerReferences` alone is never applied.
    """
    if not list_at(applied, "metadata", "ownerReferences"):
        return False
    old, new = (
        (labels(body), annotations(body), normal({**body, "metadata": None}))
        for body in (live, applied)
    )
    return old != new and (holds_data(live) or group_kind(live) == NAMESPACE)
