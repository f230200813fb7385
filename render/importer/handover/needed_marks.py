"""The marks that must be on the cluster before the hand-over is merged."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from render.flux.markers import IF_NOT_PRESENT, is_spared
from render.importer.originals import STAYS, Obstacle, Original
from render.importer.plan import Imported
from render.kube import kinds
from render.kube.data import holds_data
from render.kube.objects import GroupKind, ObjectId, defined_kind
from render.predict.build.outcome import Manifest


class NeededMark(NamedTuple):
    applier: Original
    """The Kustomization that applies the object today."""
    found: Manifest
    imported: Original
    """What cannot be handed over without the mark."""
    is_lasting: bool
    """False if the object needs it only while it changes its owner."""
    moves: bool

    @property
    def never_lands(self) -> bool:
        """Whether Flux skips the object, so that only kubectl can mark it."""
        return IF_NOT_PRESENT.on(self.found.body)


def needed_marks(
    imported: Sequence[Imported], everything: Sequence[Original], data_kinds: Collection[GroupKind]
) -> Iterator[NeededMark]:
    """List the unmarked objects that change their owner, and those that their Project keeps."""
    appliers = {(each.cluster, each.id): each for each in everything}
    projects = {(each.original.cluster, each.original.id) for each in imported}
    in_parts = {(e.original.split_from, name) for e in imported for name in e.original.objects}
    kept = _kept_objects(imported, everything, data_kinds)
    copies = Counter((each.cluster, name) for each in everything for name in each.objects)
    for original, _, rendered in imported:
        if original.parent and not original.split_from:
            parent = appliers[original.cluster, original.parent]
            if original.id not in parent.spared:
                yield NeededMark(parent, original.manifest, original, is_lasting=True, moves=True)
        for name, found in original.objects.items():
            is_a_project = (original.cluster, name) in projects
            is_split_off = (original, name) in in_parts
            if name in original.spared or is_a_project or is_split_off:
                continue
            is_kept = (original.cluster, name) in kept
            moves = bool(original.split_from) or name not in rendered
            # Where two apply one object, each takes off a mark that only the other has.
            if is_kept or moves or copies[original.cluster, name] > 1:
                yield NeededMark(original.applied_by, found, original, is_kept, moves)


def shared_with_hand_written(
    imported: Sequence[Imported], everything: Sequence[Original]
) -> dict[Original, Obstacle]:
    """Find those with an object that stays in another Kustomization too. The two would fight."""
    leaving = {(e.original.applied_by, name) for e in imported for name in e.original.objects}
    projects = {(each.original.cluster, each.original.id) for each in imported}
    staying = {
        (each.cluster, name): each
        for each in everything
        for name in each.objects
        if (each, name) not in leaving and (each.cluster, name) not in projects
    }
    obstacles: dict[Original, Obstacle] = {}
    for original, _, _ in imported:
        for name in original.objects:
            other = staying.get((original.cluster, name))
            if other:
                fix = f"import both together, keep that object in only one, or {STAYS}"
                obstacles.setdefault(original, Obstacle(f"{other} applies {name} too", fix))
    return obstacles


def _kept_objects(
    imported: Sequence[Imported], everything: Sequence[Original], data_kinds: Collection[GroupKind]
) -> set[tuple[str, ObjectId]]:
    """Leave out the CRDs under which no data lies, so that their vendored files stay unchanged."""
    kinds_with_data = {
        name.group_kind
        for each in everything
        for name, found in each.objects.items()
        if holds_data(found.body, data_kinds)
    }
    return {
        (original.cluster, name)
        for original, _, rendered in imported
        for name, body in rendered.items()
        if is_spared(body)
        and (name.group_kind != kinds.CRD or defined_kind(body) in kinds_with_data)
    }
