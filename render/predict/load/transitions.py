"""What the two sides of every cluster build, and what Flux may build between the two."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from render.files.snapshot import Snapshot
from render.kube.kinds import HELM_RELEASE
from render.kube.objects import GroupKind
from render.predict.build.builder import Builder, MakeBuilder
from render.predict.build.outcome import Failed, Opaque, with_gap
from render.predict.load.clusters import Walks, walk_clusters
from render.predict.load.entries.pairing import EntryPair, pair_entries
from render.predict.load.interim import interim_appliers
from render.predict.load.scope import rescoped
from render.predict.load.tree import Applier, Appliers, Key, Transition
from render.predict.load.walk import Shared, Walk
from render.predict.options import Options
from render.predict.sources.checkout import Checkouts
from render.predict.start.history import earlier_revisions, is_reverted
from render.predict.start.live.cluster import LiveCluster, audited_kinds, reading
from render.predict.start.live.correction import Correction
from render.predict.start.live.differences import is_ahead
from render.predict.start.live.matching import add_live_entries, match_clusters
from render.predict.unread import Obstacle, Unread
from render.predict.verdict import CoveredEntry

Builders = Mapping[GroupKind, MakeBuilder]


def load_transitions(
    base: Snapshot, head: Snapshot, builders: Builders, options: Options
) -> list[Transition]:
    """Raises InputError."""
    with _running(builders, options) as running, reading(options) as contexts:
        pairs = pair_entries(base, head, options)
        shared = partial(Shared, running, options)
        clusters = walk_clusters((Checkouts(base), Checkouts(head)), pairs, shared)
        live = match_clusters(contexts, clusters)
        return [
            _live_transition(name, walks, live[name], partial(is_ahead, base, head))
            if name in live
            else replace(
                rescoped(_transition(name, walks)),
                history=partial(_history, walks.base, builders),
                is_reverted=partial(is_reverted, *walks),
            )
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
            _live_transition(name, walks, live[name], partial(is_ahead, tree, tree))
            if name in live
            else _whole(name, walks.base)
            for name, walks in clusters.items()
        ]


def _whole(cluster: str, walk: Walk) -> Transition:
    entries, root, secrecy = _covered(walk), walk.resolver.root, walk.shared.secrecy
    return rescoped(Transition(cluster, {}, walk.appliers, entries, root, secrecy))


def _covered(*walks: Walk) -> list[CoveredEntry]:
    entries = (entry for walk in walks for entry in walk.entries)
    return list({e.folder: CoveredEntry(e.folder, e.found_by) for e in entries}.values())


def _history(
    base: Walk, builders: Builders, keys: Collection[Key]
) -> Iterator[tuple[str, Appliers]]:
    with _running(builders, base.shared.options) as running:
        yield from earlier_revisions(base, keys, running)


@contextmanager
def _running(builders: Builders, options: Options) -> Iterator[dict[GroupKind, Builder]]:
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16))
    try:
        yield {kind: make(pool, options) for kind, make in builders.items()}
    finally:
        pool.shutdown(cancel_futures=True)


def _transition(cluster: str, walks: Walks) -> Transition:
    return _between(cluster, walks, interim_appliers(walks.head, walks.base.appliers))


def _live_transition(
    cluster: str, walks: Walks, live: LiveCluster, is_later: Callable[[str], bool]
) -> Transition:
    """Start from the cluster as it is, in place of the base."""
    add_live_entries(live, walks)
    correction = Correction(live, walks.base, is_later)
    running = correction.running(walks.head.appliers)
    in_git = _between(cluster, walks, interim_appliers(walks.head, running))
    from_cluster = replace(in_git, base=running)
    return correction.of(
        rescoped(from_cluster, live.cluster_scoped), rescoped(in_git, live.cluster_scoped)
    )


def _between(cluster: str, walks: Walks, interim: list[Applier]) -> Transition:
    base, head = walks
    after = {
        key: _unless_it_changes_unseen(base.appliers.get(key), new)
        for key, new in head.appliers.items()
    }
    after.update(_repointed(base, head))
    entries, root, secrecy = _covered(base, head), head.resolver.root, head.shared.secrecy
    return Transition(cluster, base.appliers, after, entries, root, secrecy, interim=interim)


def _unless_it_changes_unseen(old: Applier | None, new: Applier) -> Applier:
    """Files that cannot be built here may be passed over only while they stay the same."""
    if new.key.id.group_kind == HELM_RELEASE:
        return new  # a chart that is not at hand is no fault of the change
    if isinstance(new.build, Opaque) and new.inputs and old and old.inputs != new.inputs:
        cause = f"it changes, and cannot be built here: {new.build.reason}"
        return replace(new, build=Failed(cause, new.manifest.at))
    return new


def _repointed(base: Walk, head: Walk) -> Iterator[tuple[Key, Applier]]:
    """The head is what Flux gets only for as long as its source follows the same branch.

    An operator makes this source, so its change is no object's that the model could see.
    """
    for key in (Key(entry.kustomization.id) for entry in head.entries if entry.implied):
        was, now = _followed(base, key), _followed(head, key)
        if was and now and was != now:
            reason = f"its source now follows {now}, which is assumed to hold the same files"
            new = head.appliers[key]
            yield (
                key,
                replace(
                    new,
                    build=with_gap(
                        new.build, Unread(Obstacle.SOURCE_MOVES, reason, hides_objects=True)
                    ),
                ),
            )


def _followed(walk: Walk, key: Key) -> str | None:
    source = walk.appliers[key].spec.source if key in walk.appliers else None
    repository = walk.resolver.repository(source) if source else None
    if not (repository and repository.address):
        return None
    return f"{repository.follows or 'the default branch'} of {repository.address}"
