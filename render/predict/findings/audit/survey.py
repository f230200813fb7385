"""What holds data in one cluster's tree, and what a single removal could delete."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from render.flux.applier import ApplierSpec
from render.flux.controllers import is_release
from render.flux.markers import PRUNE_DISABLED, Marker
from render.kube.data import leaves_data_in_namespace
from render.kube.kinds import CLAIM, CRD, STATEFUL_SET
from render.kube.objects import Body, GroupKind, dig, group_kind, is_ciphertext, list_at
from render.predict.findings.release_values import hints_of
from render.predict.findings.wording import is_kept, its_contents, size_of, why_disposable
from render.predict.load.tree import Key, Transition
from render.predict.model.helm_controller import revision_of
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy


class Piece(NamedTuple):
    size: str | None
    dies_with_object: bool
    """False where the data outlives it but not its Namespace, as a StatefulSet's claims do."""
    disposable: str | None


def _from_nothing(cluster: Transition) -> Transition:
    """Keep of a live cluster only what it says of volumes: the tree is judged as it is written."""
    if not cluster.observed:
        return cluster
    tree = {key: replace(applier, corrected=None) for key, applier in cluster.head.items()}
    observed = replace(cluster.observed, unowned={}, labelled={}, drift={})
    return replace(cluster, base={}, head=tree, interim=(), observed=observed)


class Survey:
    def __init__(self, cluster: Transition, data_kinds: Collection[GroupKind]) -> None:
        self.catching_up = ClusterResult(cluster, data_kinds) if cluster.observed else None
        """With `--live`, the change from the cluster as it is to the tree."""
        self.result = ClusterResult(_from_nothing(cluster), data_kinds)
        self.tree = self.result.head
        self.remover = cache(self._find_remover)
        pieces = ((key, self._piece(key)) for key in sorted(self.tree.owners))
        self.data = {key: piece for key, piece in pieces if piece}
        self.precious = {key: piece for key, piece in self.data.items() if not piece.disposable}

    def owners(self, key: Key) -> Mapping[Key, Copy]:
        return self.tree.owners.get(key, {})

    def is_shared(self, key: Key) -> bool:
        return len(self.owners(key)) > 1

    def is_marked(self, key: Key) -> bool:
        """Tell whether every copy of the object has a mark that spares it."""
        return all(copy.spared for copy in self.owners(key).values())

    def spec(self, applier: Key) -> ApplierSpec:
        return self.tree.appliers[applier].spec

    def is_opened(self, release: Key) -> bool:
        return revision_of(self.tree.appliers.get(release)) is not None

    def in_git(self, key: Key) -> Key:
        """Find what takes the object's mark in Git: for a chart's object, the HelmRelease."""
        owners = list(self.owners(key))
        return owners[0] if owners and all(map(self.is_opened, owners)) else key

    def mark(self, key: Key) -> Marker:
        """Choose the mark that would spare the object."""
        exposed = (copy.marks.prune for copy in self.owners(key).values() if not copy.spared)
        return next(exposed, PRUNE_DISABLED)

    def _find_remover(self, key: Key) -> Key | None:
        """Find the applier that deletes the object once it, or one above it, leaves Git."""
        loss = self.result.what_if.removed(self.tree, key)
        if loss is None:
            return None
        return next(applier for applier in reversed(loss.chain[:-1]) if not is_release(applier.id))

    def prunable_containers(self, key: Key) -> list[Key]:
        # Whoever removes Flux's own CRDs is uninstalling Flux, whose controllers go with them.
        containers = self.result.containers(key)
        return [c for c in containers if self.remover(c) and not c.id.name.endswith(".fluxcd.io")]

    def data_and_containers(self) -> Iterator[tuple[Key, str]]:
        """List each object whose deletion destroys precious data, and what goes with it."""
        containers: dict[Key, None] = {}
        for key, piece in self.precious.items():
            if piece.dies_with_object:
                yield key, "its data"
            containers |= dict.fromkeys(self.result.containers(key))
        for key in containers:
            if self.owners(key):
                yield key, its_contents(key)

    def _piece(self, key: Key) -> Piece | None:
        body = self.tree.body(key)
        if is_release(key.id):
            sizes = [] if self.is_opened(key) else list(hints_of(self.tree, key).storage.values())
            dies_with_object, outlives_it = bool(sizes) or is_kept(body), False
        else:
            templates = _claim_templates(body)
            sizes = list(filter(None, map(size_of, (body, *templates))))
            dies_with_object = key.id.group_kind != CRD and self.result.owns_data(body)
            outlives_it = bool(templates) or leaves_data_in_namespace(body)
        if not (dies_with_object or outlives_it):
            return None
        size = " + ".join(size for size in sizes if size and not is_ciphertext(size))
        return Piece(size or None, dies_with_object, self._disposable(key, body))

    def _disposable(self, key: Key, body: Body) -> str | None:
        """Say why it may go. With no annotation, it inherits its release's or its Namespace's."""
        if is_kept(body) or any(copy.spared for copy in self.owners(key).values()):
            return why_disposable(body)
        bodies = map(self.tree.body, (key, self.in_git(key), *self.result.containers(key)))
        return next(filter(None, map(why_disposable, bodies)), None)


def _claim_templates(body: Body) -> list[Body]:
    """List a StatefulSet's claim templates, each as a claim."""
    if group_kind(body) != STATEFUL_SET:
        return []
    templates = list_at(body, "spec", "volumeClaimTemplates")
    return [{"apiVersion": "v1", "kind": CLAIM[1], "spec": dig(one, "spec")} for one in templates]
