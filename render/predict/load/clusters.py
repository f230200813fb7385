"""Group the entries into clusters, and walk both sides of each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from render.predict.load.artifact import is_within
from render.predict.load.builder import Builder
from render.predict.load.entries import Entry
from render.predict.load.mentions import text_of
from render.predict.load.pairing import Pair, cluster_names
from render.predict.load.shelf import Shelf
from render.predict.load.sides import Side
from render.predict.load.sources import Home
from render.predict.load.walk import Context, Walk

Walks = tuple[Walk | None, Walk]


class Cluster(NamedTuple):
    name: str
    base: Walk | None
    head: Walk
    """With no units if the head has no entry. The base's Kustomizations still run on its files."""


def walk_clusters(base: Side, head: Side, pairs: Sequence[Pair], builder: Builder) -> list[Cluster]:
    """A rendered folder is a cluster of its own only if no other entry leads to it."""
    shelf = Shelf(base)
    shelves, texts = (shelf, Shelf(head, twin=shelf)), cache(text_of)

    def walk(group: Sequence[Pair]) -> Walks:
        return _walk_sides(shelves, group, Context(builder, Home(), texts))

    groups = [[pair] for pair in pairs if not pair.either.is_rendered]
    walked = dict(enumerate(map(walk, groups)))
    reached = {
        file.origin
        for walks in walked.values()
        for one in filter(None, walks)
        for job in one.jobs.values()
        for file in job.recipe.resources
    }
    for pair in pairs:
        folders = {entry.folder for entry in pair if entry}
        if pair.either.is_rendered and not any(is_within(f, at) for at in folders for f in reached):
            same = [index for index, group in enumerate(groups) if _is_same(group[0], pair)]
            if len(same) == 1:
                groups[same[0]].append(pair)
                walked.pop(same[0], None)
            else:
                groups.append([pair])
    names = cluster_names([group[0] for group in groups])
    clusters = [
        Cluster(name, *(walked.get(index) or walk(groups[index])))
        for index, name in enumerate(names)
    ]
    return sorted(clusters, key=lambda cluster: cluster.name)


def _is_same(cluster: Pair, rendered: Pair) -> bool:
    return (cluster.name, cluster.either.root) == (rendered.name, rendered.either.root)


def _walk_sides(shelves: tuple[Shelf, Shelf], group: Sequence[Pair], context: Context) -> Walks:
    base, live = None, {}
    if before := [pair.base for pair in group if pair.base]:
        base = Walk(shelves[0], before[0].root, before, context, is_live=True).run()
        live = {entry.folder: entry for entry in base.entries}
    after = [_continuing(live[old.folder], new) if old else new for old, new in group if new]
    root = (after or before)[0].root
    head = Walk(shelves[1], root, after, context, base).run()
    if base:
        _share_identities(base, head)
    return base, head


def _continuing(live: Entry, new: Entry) -> Entry:
    """An entry that the head does not declare is still the Kustomization that runs now."""
    is_undeclared = not new.named or (new.implied and not live.implied)
    if live.named and live.folder == new.folder and is_undeclared:
        return replace(live, implied=True)
    if not live.named and not new.named:  # an estate may move, and its entry with it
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
