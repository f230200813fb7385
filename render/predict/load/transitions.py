"""What the two sides of every cluster build, and what Flux may build between the two."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from render.kube.objects import ObjectId
from render.predict.load.builder import Builder
from render.predict.load.clusters import Cluster, walk_clusters
from render.predict.load.pairing import Pair, pair_entries
from render.predict.load.relevance import build_what_matters, drop_bystanders
from render.predict.load.scope import cluster_scoped_kinds, rescoped
from render.predict.load.sides import Side
from render.predict.load.walk import Pending, Walk, children_of
from render.predict.tree import Build, ClusterTree, Gap, Transition, Unit

WHOLE_BELOW = 40
"""A cluster with fewer Kustomizations is built whole, so that its old faults are noted too."""


def load_transitions(
    base: Side, head: Side, entries: Sequence[str] = (), *, whole_below: int = WHOLE_BELOW
) -> list[Transition]:
    """`entries` are folders; with none, they are found. Raises InputError."""
    pairs = pair_entries(base, head, entries)
    with Builder() as builder:
        clusters = walk_clusters(base, head, pairs, builder)
        return [_rescoped(_transition(cluster, whole_below)) for cluster in clusters]


def load_clusters(side: Side, entries: Sequence[str] = ()) -> dict[str, ClusterTree]:
    """Every cluster's whole tree. Raises InputError."""
    pairs = [Pair(pair.base, None) for pair in pair_entries(side, side, entries)]
    trees = {}
    with Builder() as builder:
        for name, walk, _ in walk_clusters(side, side, pairs, builder):
            assert walk
            walk.wake(walk.unbuilt)
            trees[name] = _rescoped(Transition(name, ClusterTree(walk.units), None)).base
    return {name: tree for name, tree in trees.items() if tree}


def _transition(cluster: Cluster, whole_below: int) -> Transition:
    name, base, head = cluster
    if base is None:
        head.wake(head.unbuilt)
        return Transition(name, None, ClusterTree(head.units))
    outdated = head.build(
        [
            Pending(unit.kustomization, unit.parent, unit.implied)
            for key, unit in base.units.items()
            if key not in head.units or _spec(head.units[key]) != _spec(unit)
        ]
    )
    known = base.units.keys() | head.units.keys()
    children = (child for unit in outdated.values() for child in children_of(unit))
    unfinished = head.below([new for new in children if new.kustomization.id not in known], known)
    if len(head.units) >= whole_below:
        interim = [unit.build for unit in (*outdated.values(), *unfinished.values())]
        build_what_matters(base, head, interim)
        if not unfinished:
            drop_bystanders(base, head)
    else:
        base.wake(base.unbuilt)
        head.wake(head.unbuilt)
    _refuse_changed_unbuildables(base, head)
    _note_other_revisions(base, head)
    stale = {key: unit.build for key, unit in outdated.items()}
    after = ClusterTree(head.units) if head.units else None
    return Transition(name, ClusterTree(base.units), after, stale, unfinished)


def _spec(unit: Unit) -> object:
    return unit.kustomization.body.get("spec")


def _refuse_changed_unbuildables(base: Walk, head: Walk) -> None:
    """Files that cannot be built here may be passed over only while they stay the same."""
    for name, unit in head.units.items():
        job = head.jobs.get(name)
        if unit.build.opaque and job and name in base.units and base.jobs.get(name) != job:
            failure = f"it changes, and cannot be built here: {unit.build.opaque}"
            build = Build(failure=failure, failure_at=unit.kustomization.at)
            head.units[name] = replace(unit, build=build)


def _note_other_revisions(base: Walk, head: Walk) -> None:
    """The head is what Flux gets only for as long as its source follows the same branch.

    An operator makes this source, so its change is no object's that the model could see.
    """
    for entry in (entry for entry in head.entries if entry.implied):
        name, now = entry.kustomization.id, head.follows(entry.kustomization)
        was = name in base.units and base.follows(base.units[name].kustomization)
        if was and now and was != now:
            unit = head.units[name]
            reason = f"its source now follows {now}, which is taken to hold the same files"
            gaps = (*unit.build.gaps, Gap(None, reason, hides_objects=True))
            head.units[name] = replace(unit, build=replace(unit.build, gaps=gaps))


def _rescoped(transition: Transition) -> Transition:
    """Both sides agree on a kind's scope, even if only one of them has its CRD."""
    trees = [tree for tree in (transition.base, transition.head) if tree]
    kinds = cluster_scoped_kinds(unit.build for tree in trees for unit in tree.units.values())
    if not kinds:
        return transition

    def settled(units: Mapping[ObjectId, Unit]) -> dict[ObjectId, Unit]:
        return {
            key: replace(unit, build=rescoped(unit.build, kinds)) for key, unit in units.items()
        }

    return Transition(
        transition.cluster,
        transition.base and ClusterTree(settled(transition.base.units)),
        transition.head and ClusterTree(settled(transition.head.units)),
        {name: rescoped(build, kinds) for name, build in transition.stale.items()},
        settled(transition.unfinished),
    )
