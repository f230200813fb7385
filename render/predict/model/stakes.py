"""Which objects of one cluster hold data, and which of their deletions destroy it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from render.flux.controllers import is_release
from render.kube.data import holds_data, leaves_data_in_namespace, retaining_switch
from render.kube.kinds import NAMESPACE, STATEFUL_SET
from render.kube.marks import durability_of
from render.kube.objects import Body, GroupKind, ObjectId, group_kind, object_id
from render.kube.volumes import STORAGE_KINDS, Volumes
from render.predict.load.tree import Key, Observed
from render.predict.model.cascade import namespace_of
from render.predict.model.plan import Plan
from render.predict.model.state import Cause, Copy, Loss, Risk


class Stakes:
    def __init__(
        self, plan: Plan, observed: Observed | None, data_kinds: Collection[GroupKind]
    ) -> None:
        self._plan, self._observed, self._data_kinds = plan, observed, data_kinds

    def owns_data(self, body: Body) -> bool:
        """Tell whether deleting the object deletes data. What users declare beats any switch."""
        if not holds_data(body, self._data_kinds):
            return False
        if durability_of(body) or group_kind(body) in self._data_kinds:
            return True
        return not (retaining_switch(body) or self.retainer(body))

    def retainer(self, body: Body) -> ObjectId | None:
        """Find the volume or class that keeps its data. It must be on its API server already."""
        found = self.volumes.retainer(body)
        remotes = self._remotes_in_base.get(object_id(body)) if found else None
        if not remotes:
            return found
        before = self._volumes_in_base.retainer(body)
        is_there = before and remotes <= self._remotes_in_base.get(before, {""})
        return found if is_there else None

    def data_among(self, risks: Mapping[Key, Risk]) -> dict[Key, Risk]:
        """Cut the risks down to the deletions that destroy data which exists today."""
        found = {}
        for key, risk in risks.items():
            before = self._plan.base.copy(key)
            if before is None:
                continue
            losses = tuple(filter(self._destroys_data, risk.losses))
            around = risks.get(namespace_of(key))
            if losses:
                found[key] = risk._replace(losses=losses)
            elif around and leaves_data_in_namespace(before.body):
                losses = tuple(_taken_along(key, before, loss) for loss in around.losses)
                found[key] = Risk(losses, around.certain, risk.returns)
        return found

    def _destroys_data(self, loss: Loss) -> bool:
        name, body = loss.chain[-1].id, loss.copy.body
        if is_release(name):
            return False  # its chart's objects stand for it
        if name.group_kind == STATEFUL_SET:  # so do its claims, unless it is declared to be data
            durability = durability_of(body)
            return bool(durability and durability.is_kept) or STATEFUL_SET in self._data_kinds
        return name.group_kind == NAMESPACE or self.owns_data(body)

    @cached_property
    def volumes(self) -> Volumes:
        return self._volumes(self._plan.copies.values())

    @cached_property
    def _volumes_in_base(self) -> Volumes:
        return self._volumes(copies.values() for copies in self._plan.base.owners.values())

    def _volumes(self, objects: Iterable[Iterable[Copy]]) -> Volumes:
        bodies = (copy.body for copies in objects for copy in copies)
        return Volumes(bodies, self._observed.bodies(*STORAGE_KINDS) if self._observed else ())

    @cached_property
    def _remotes_in_base(self) -> dict[ObjectId, set[str]]:
        found = defaultdict(set)
        for key in self._plan.base.owners:
            found[key.id].add(key.remote)
        return found


def _taken_along(key: Key, copy: Copy, of_namespace: Loss) -> Loss:
    chain = (*of_namespace.chain, key)
    return Loss(Cause.CONTAINED, chain, copy, of_namespace.stale, of_namespace.sure)
