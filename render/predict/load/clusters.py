"""Group the entries into clusters, and walk both sides of each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from render.files.paths import is_within
from render.predict.load.entries.find import Entry
from render.predict.load.entries.pairing import EntryPair, cluster_names
from render.predict.load.walk import Shared, Walk
from render.predict.sources.checkout import Checkouts
from render.predict.verdict import FoundBy


class Walks(NamedTuple):
    """A side with no entry has no appliers. The base's appliers still run on the head's files."""

    base: Walk
    head: Walk


def walk_clusters(
    sides: tuple[Checkouts, Checkouts], pairs: Sequence[EntryPair], shared: Callable[[], Shared]
) -> dict[str, Walks]:
    """Walk each cluster, by name. A rendered folder is one only if no entry leads to it."""
    groups = [[pair] for pair in pairs if not pair.either.is_rendered]
    walked = {index: _walk_sides(sides, group, shared()) for index, group in enumerate(groups)}
    reached = _origins(walk for walks in walked.values() for walk in walks)
    for pair in pairs:
        if pair.either.is_rendered and not _is_reached(pair, reached):
            same = [index for index, group in enumerate(groups) if _is_same(group[0], pair)]
            if len(same) == 1:
                groups[same[0]].append(pair)
                walked.pop(same[0], None)
            else:
                groups.append([pair])
    names = cluster_names(
        [_naming_entry(group[0], walked.get(n), pairs) for n, group in enumerate(groups)]
    )
    return {
        names[index]: walked.get(index) or _walk_sides(sides, groups[index], shared())
        for index in sorted(range(len(names)), key=names.__getitem__)
    }


def _naming_entry(pair: EntryPair, walks: Walks | None, pairs: Sequence[EntryPair]) -> EntryPair:
    """Pick the entry that names a cluster: for one applied by hand, its rendered folder."""
    if walks and pair.either.found_by is FoundBy.UNREFERENCED:
        reached = _origins(walks)
        rendered = [one for one in pairs if one.either.is_rendered and _is_reached(one, reached)]
        return rendered[0] if len(rendered) == 1 else pair
    return pair


def _origins(walks: Iterable[Walk]) -> set[str]:
    appliers = (applier for walk in walks for applier in walk.appliers.values())
    return {origin for applier in appliers if applier.inputs for origin in applier.inputs.origins}


def _is_reached(pair: EntryPair, origins: set[str]) -> bool:
    return any(is_within(file, entry.folder) for entry in pair if entry for file in origins)


def _is_same(cluster: EntryPair, rendered: EntryPair) -> bool:
    return (cluster.name, cluster.either.root) == (rendered.name, rendered.either.root)


def _walk_sides(
    sides: tuple[Checkouts, Checkouts], group: Sequence[EntryPair], shared: Shared
) -> Walks:
    before = [pair.base for pair in group if pair.base]
    base = Walk(sides[0], group[0].either.root, before, shared)
    live = {entry.folder: entry for entry in base.entries}
    after = [_continuing(live[old.folder], new) if old else new for old, new in group if new]
    head = Walk(sides[1], (after or before)[0].root, after, shared, base)
    _share_identities(base, head)
    return Walks(base, head)


def _continuing(live: Entry, new: Entry) -> Entry:
    """Keep the running Kustomization for an entry that the head does not declare."""
    is_undeclared = not new.named or (new.implied and not live.implied)
    if live.named and live.folder == new.folder and is_undeclared:
        return replace(live, implied=True)
    if not live.named and not new.named:  # an estate may move, and its entry with it
        old = live.kustomization
        body = {**new.kustomization.body, "metadata": old.body["metadata"]}
        folders = new.source_folders or live.source_folders
        return replace(new, kustomization=replace(old, body=body), source_folders=folders)
    return new


def _share_identities(base: Walk, head: Walk) -> None:
    """Give an implied entry the name that the head declares, so that this is no rename."""
    declared = {entry.folder: entry.kustomization for entry in head.entries if entry.named}
    entries = [
        replace(old, kustomization=new, named=True)
        if not old.named and (new := declared.get(old.folder))
        else old
        for old in base.entries
    ]
    base.follow(entries)
