"""Walk both sides of every cluster, and add what Flux may build between the two."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from render.kube.objects import ObjectId
from render.predict.load.artifact import is_within
from render.predict.load.builder import Builder
from render.predict.load.entries import Entry
from render.predict.load.mentions import text_of
from render.predict.load.pairing import Pair, cluster_names, pair_entries
from render.predict.load.relevance import build_what_matters
from render.predict.load.scope import cluster_scoped_kinds, rescoped
from render.predict.load.sides import Side
from render.predict.load.sources import Home, Shelf
from render.predict.load.walk import Context, Pending, Walk, children_of
from render.predict.tree import Build, ClusterTree, Transition, Unit

WHOLE_BELOW = 40
"""A cluster with fewer Kustomizations is built whole, so that its old faults are noted too."""

Walks = tuple[Walk | None, Walk | None]


def load_transitions(
    base: Side, head: Side, entries: Sequence[str] = (), *, whole_below: int = WHOLE_BELOW
) -> list[Transition]:
    """`entries` are folders; with none, they are found. Raises InputError."""
    pairs = pair_entries(base, head, entries)
    with Builder() as builder:
        clusters = _Clusters(Shelf(base), Shelf(head), builder).walk(pairs)
        return [_transition(name, *walks, whole_below) for name, walks in sorted(clusters.items())]


def load_clusters(side: Side, entries: Sequence[str] = ()) -> dict[str, ClusterTree]:
    """Every cluster's whole tree. Raises InputError."""
    pairs = [Pair(pair.base, None) for pair in pair_entries(side, side, entries)]
    with Builder() as builder:
        clusters = _Clusters(Shelf(side), Shelf(side), builder).walk(pairs)
        trees = {
            name: _transition(name, *walks, 0).base for name, walks in sorted(clusters.items())
        }
    return {name: tree for name, tree in trees.items() if tree}


class _Clusters:
    def __init__(self, base: Shelf, head: Shelf, builder: Builder) -> None:
        self._base, self._head, self._builder = base, head, builder
        self._text_of = cache(text_of)

    def walk(self, pairs: Sequence[Pair]) -> dict[str, Walks]:
        """A rendered folder is a cluster of its own only if no other entry leads to it."""
        groups = [[pair] for pair in pairs if not pair.either.is_rendered]
        walked = [self._walk(group) for group in groups]
        reached = {
            file.origin
            for walks in walked
            for walk in filter(None, walks)
            for job in walk.jobs.values()
            for file in job.recipe.resources
        }
        grown = set()
        for pair in pairs:
            folders = [entry.folder for entry in pair if entry]
            is_reached = any(is_within(file, folder) for folder in folders for file in reached)
            if pair.either.is_rendered and not is_reached:
                same = [index for index, group in enumerate(groups) if _is_same(group[0], pair)]
                if len(same) != 1:
                    same = [len(groups)]
                    groups.append([])
                groups[same[0]].append(pair)
                grown.add(same[0])
        names = cluster_names([group[0] for group in groups])
        return {
            name: self._walk(group) if index in grown else walked[index]
            for index, (name, group) in enumerate(zip(names, groups, strict=True))
        }

    def _walk(self, group: Sequence[Pair]) -> Walks:
        context, base, head = Context(self._builder, Home(), self._text_of), None, None
        if before := [pair.base for pair in group if pair.base]:
            base = Walk(self._base, before, context).run()
        live = dict(
            zip((entry.folder for entry in before), base.entries if base else (), strict=True)
        )
        after = [_continuing(live[old.folder], new) if old else new for old, new in group if new]
        if after:
            head = Walk(self._head, after, context, base)
            head.tolerated = head.tolerated or ()
            head.run()
        if base and head:
            _share_identities(base, head)
        return base, head


def _is_same(cluster: Pair, rendered: Pair) -> bool:
    return (cluster.name, cluster.either.root) == (rendered.name, rendered.either.root)


def _continuing(live: Entry, new: Entry) -> Entry:
    """An entry that the head does not declare is still the Kustomization that runs now."""
    if (
        live.named
        and live.folder == new.folder
        and (not new.named or (new.implied and not live.implied))
    ):
        return replace(live, implied=True)
    if not live.named and not new.named:  # a moved estate: the same entry at a new path
        old = live.kustomization
        body = {**new.kustomization.body, "metadata": old.body["metadata"]}
        return replace(new, kustomization=replace(old, body=body))
    return new


def _share_identities(base: Walk, head: Walk) -> None:
    """A made-up name must not turn the first manifest of an entry into a rename."""
    declared = {entry.folder: entry.kustomization for entry in head.entries if entry.named}
    entries = [
        replace(old, kustomization=new, named=True)
        if not old.named and (new := declared.get(old.folder))
        else old
        for old in base.entries
    ]
    if entries != base.entries:
        base.entries = entries
        base.run()


def _transition(cluster: str, base: Walk | None, head: Walk | None, whole_below: int) -> Transition:
    stale: dict[ObjectId, Build] = {}
    unfinished: dict[ObjectId, Unit] = {}
    if base and head:
        outdated = [
            Pending(unit.kustomization, unit.parent, unit.implied)
            for name, unit in base.units.items()
            if name not in head.units or _spec(head.units[name]) != _spec(unit)
        ]
        rebuilt = head.build(outdated)
        stale = {name: unit.build for name, unit in rebuilt.items()}
        known = base.units.keys() | head.units.keys()
        children = (child for unit in rebuilt.values() for child in children_of(unit))
        unfinished = head.below([new for new in children if new[0].id not in known], known)
        if len(head.units) >= whole_below:
            interim = (*stale.values(), *(unit.build for unit in unfinished.values()))
            build_what_matters(base, head, interim)
    for walk in filter(None, (base, head)):
        if not (base and head) or len(head.units) < whole_below:
            walk.wake(walk.unbuilt)
    if base and head:
        _refuse_changed_unbuildables(base, head)
    trees = [walk.units for walk in (base, head) if walk]
    kinds = cluster_scoped_kinds(unit.build for units in trees for unit in units.values())

    def settled(units: Mapping[ObjectId, Unit]) -> Mapping[ObjectId, Unit]:
        if not kinds:
            return units
        return {
            name: replace(unit, build=rescoped(unit.build, kinds)) for name, unit in units.items()
        }

    return Transition(
        cluster,
        ClusterTree(settled(base.units)) if base else None,
        ClusterTree(settled(head.units)) if head else None,
        {name: rescoped(build, kinds) for name, build in stale.items()},
        settled(unfinished),
    )


def _spec(unit: Unit) -> object:
    return unit.kustomization.body.get("spec")


def _refuse_changed_unbuildables(base: Walk, head: Walk) -> None:
    """Files that cannot be built here may be passed over only while they stay the same."""
    for name, job in head.jobs.items():
        unit = head.units[name]
        if unit.build.opaque and name in base.units and base.jobs.get(name) != job:
            failure = f"it changes, and cannot be built here: {unit.build.opaque}"
            build = Build(failure=failure, failure_at=unit.kustomization.at)
            head.units[name] = replace(unit, build=build)
