"""Give each cluster the state that it starts from: by Git and its history, or as it runs."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from render.files.snapshot import Snapshot
from render.kube.objects import GroupKind
from render.predict.build.builder import Builder, MakeBuilder
from render.predict.build.cache import BuildCache
from render.predict.build.jobs import Jobs
from render.predict.load.clusters import Walks, walk_clusters
from render.predict.load.entries.pairing import EntryPair, pair_entries
from render.predict.load.scope import rescoped
from render.predict.load.transitions import transition_between, transition_from_nothing
from render.predict.load.tree import Transition
from render.predict.load.walk import Shared
from render.predict.options import Options
from render.predict.sources.checkout import Checkouts
from render.predict.start.backlog import as_last_applied
from render.predict.start.history import History
from render.predict.start.live.appliers import running_appliers
from render.predict.start.live.cluster import LiveCluster, audited_kinds, reading
from render.predict.start.live.correction import Correction
from render.predict.start.live.differences import Progress
from render.predict.start.live.matching import add_live_entries, match_clusters

Builders = Mapping[GroupKind, MakeBuilder]


def load_transitions(
    base: Snapshot, head: Snapshot, builders: Builders, options: Options
) -> list[Transition]:
    """Load every cluster before and after a change. Raises InputError."""
    with _running(builders, options) as running, reading(options) as contexts:
        pairs = pair_entries(base, head, options)
        shared = partial(Shared, running, options)
        clusters = walk_clusters((Checkouts(base), Checkouts(head)), pairs, shared)
        live = match_clusters(contexts, clusters)
        return [
            _from_cluster(name, walks, live[name], base, head)
            if name in live
            else _from_git(name, walks)
            for name, walks in clusters.items()
        ]


def load_whole(tree: Snapshot, builders: Builders, options: Options) -> list[Transition]:
    """Load every cluster as the head of a change from nothing.

    One that is read with `--live` has the cluster as its base.
    """
    pairs = [EntryPair(pair.base, None) for pair in pair_entries(tree, tree, options)]
    with _running(builders, options) as running, reading(options) as contexts:
        shared = partial(Shared, running, options)
        walked = walk_clusters((Checkouts(tree),) * 2, pairs, shared)
        clusters = {name: Walks(walk, walk) for name, (walk, _) in walked.items()}
        live = match_clusters(contexts, clusters)
        for name, cluster in live.items():
            cluster.read(audited_kinds(clusters[name].base.appliers))
        return [
            _from_cluster(name, walks, live[name], tree, tree)
            if name in live
            else rescoped(transition_from_nothing(name, walks.base))
            for name, walks in clusters.items()
        ]


@contextmanager
def _running(builders: Builders, options: Options) -> Iterator[dict[GroupKind, Builder]]:
    with closing(Jobs(BuildCache(options.build_cache) if options.build_cache else None)) as jobs:
        yield {kind: make(jobs, options) for kind, make in builders.items()}


def _from_git(cluster: str, walks: Walks) -> Transition:
    """Start from the base, or from an earlier revision where Flux cannot have applied the base."""
    in_git = rescoped(transition_between(cluster, walks, walks.base.appliers))
    return as_last_applied(in_git, History(walks))


def _from_cluster(
    cluster: str, walks: Walks, live: LiveCluster, base: Snapshot, head: Snapshot
) -> Transition:
    """Start from the cluster as it is, in place of the base."""
    add_live_entries(live, walks)
    running = running_appliers(live, walks.base, walks.head.appliers)
    in_git = transition_between(cluster, walks, running)
    running_scoped = rescoped(replace(in_git, base=running), live.cluster_scoped).base
    in_git = rescoped(in_git, live.cluster_scoped)
    progress = Progress(live, base, head)
    return Correction(live, progress, walks.base.shared, in_git, running_scoped).transition()
