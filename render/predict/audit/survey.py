"""What holds data in one cluster's tree, and what a single removal could delete."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from render.kube.kinds import CRD, HELM_RELEASE, STATEFUL_SET
from render.kube.objects import Body, GroupKind, dig, list_at
from render.predict.findings.wording import is_kept, size_of, why_disposable
from render.predict.model.helm import own_storage, values_of
from render.predict.model.outcome import Outcome
from render.predict.model.spec import Spec
from render.predict.model.state import Copy, Key
from render.predict.tree import ClusterTree, Transition


class Piece(NamedTuple):
    size: str | None
    dies_with_object: bool
    """False for a StatefulSet's claims, which outlive it but not their Namespace."""
    disposable: str | None

    @property
    def stake(self) -> str:
        return f"its {self.size} of data" if self.size else "its data"


class Survey:
    def __init__(self, cluster: str, tree: ClusterTree, data_kinds: Collection[GroupKind]) -> None:
        self.outcome = Outcome(Transition(cluster, None, tree), data_kinds)
        self.tree = self.outcome.plan.head
        pieces = ((key, self._piece(key)) for key in sorted(self.tree.holders))
        self.data = {key: piece for key, piece in pieces if piece}
        self.precious = {key: piece for key, piece in self.data.items() if not piece.disposable}

    def holders(self, key: Key) -> Mapping[Key, Copy]:
        return self.tree.holders.get(key, {})

    def spec(self, kustomization: Key) -> Spec:
        return self.outcome.plan.specs[kustomization][self.tree.versions[kustomization].copy]

    def remover(self, key: Key, seen: frozenset[Key] = frozenset()) -> Key | None:
        """The Kustomization that deletes the object once it, or that Kustomization, leaves Git."""
        for holder, copy in self.holders(key).items():
            if copy.spared or holder in seen:
                continue
            spec = self.spec(holder)
            if spec.prune or (spec.deletes_inventory and self.remover(holder, seen | {holder})):
                return holder
        return None

    def prunable_containers(self, key: Key) -> list[Key]:
        # Whoever removes Flux's own CRDs is uninstalling Flux, whose controllers go with them.
        containers = self.outcome.plan.containers(key)
        return [c for c in containers if self.remover(c) and not c.id.name.endswith(".fluxcd.io")]

    def data_and_containers(self) -> Iterator[tuple[Key, str]]:
        """Each object whose deletion destroys precious data, and what goes with it."""
        containers: dict[Key, None] = {}
        for key, piece in self.precious.items():
            if piece.dies_with_object:
                yield key, piece.stake
            containers |= dict.fromkeys(self.outcome.plan.containers(key))
        for key in containers:
            if self.holders(key):
                is_definition = key.id.group_kind == CRD
                yield key, "every object of its kind" if is_definition else "everything in it"

    def _piece(self, key: Key) -> Piece | None:
        body, kind = self.tree.body(key), key.id.group_kind
        templates = list_at(body, "spec", "volumeClaimTemplates") if kind == STATEFUL_SET else []
        if kind == HELM_RELEASE:
            sizes = [size for _, size in own_storage(values_of(self.tree, key, body))]
            is_owner = bool(sizes) or is_kept(body)
        else:
            asked = (dig(one, "spec", "resources", "requests", "storage") for one in templates)
            sizes = [str(size) for size in (size_of(body), *asked) if size]
            is_owner = kind != CRD and self.outcome.owns_data(body)
        if not (is_owner or templates):
            return None
        return Piece(" + ".join(filter(None, sizes)) or None, is_owner, self._disposable(key, body))

    def _disposable(self, key: Key, body: Body) -> str | None:
        """What says nothing of itself shares its Namespace's standing."""
        if is_kept(body) or any(copy.spared for copy in self.holders(key).values()):
            return why_disposable(body)
        bodies = (body, *map(self.tree.body, self.outcome.plan.containers(key)))
        return next(filter(None, map(why_disposable, bodies)), None)
