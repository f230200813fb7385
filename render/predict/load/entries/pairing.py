"""Choose the entries to follow, and match the base's with the head's."""

import os
import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from render.diagnostics import Code, InputError, Position, refusal
from render.files.paths import is_within, join
from render.files.snapshot import Snapshot
from render.predict.load.entries.find import (
    Entry,
    find_entries,
    has_folder,
)
from render.predict.load.entries.roots import RootFinder
from render.predict.options import Options
from render.predict.verdict import FoundBy
from render.settings import FILE

Entries = dict[str, Entry]


class EntryPair(NamedTuple):
    """One entry, before and after."""

    base: Entry | None
    head: Entry | None

    @property
    def either(self) -> Entry:
        entry = self.base or self.head
        assert entry
        return entry

    @property
    def name(self) -> str:
        return posixpath.basename(self.either.path) or "main"


def pair_entries(base: Snapshot, head: Snapshot, options: Options) -> list[EntryPair]:
    """Match each entry with its successor. Raises InputError if there is none to follow."""
    sides = (base, head)
    found = [find_entries(side) for side in sides]
    before, after = _named(sides, found, options)
    if options.searches:
        searched = _in_focus(sides, _with_roots(sides, found))
        before, after = searched[0] | before, searched[1] | after
    if all(entry.is_guess for entry in (*before.values(), *after.values())):
        raise _no_entry(base, head, sorted({*before, *after}))
    pairs = [EntryPair(entry, after.pop(folder, None)) for folder, entry in sorted(before.items())]
    for index, (old, new) in enumerate(pairs):
        if old and not new:
            pairs[index] = EntryPair(old, _successor(old, after, head))
        elif old and new and old.root != new.root and is_within(new.root, old.root):
            # Flux still reads from where it did, whatever the head's paths suggest.
            pairs[index] = EntryPair(old, replace(old, file=new.file))
    return pairs + [EntryPair(None, entry) for _, entry in sorted(after.items())]


def cluster_names(pairs: Sequence[EntryPair]) -> list[str]:
    """Name each by its last folder, or by its whole path where that would be ambiguous."""
    counts = Counter(pair.name for pair in pairs)
    return [pair.name if counts[pair.name] == 1 else pair.either.folder or "." for pair in pairs]


def _successor(old: Entry, unmatched: Entries, head: Snapshot) -> Entry | None:
    """Find what a running Flux follows once the head no longer declares its entry as it was."""
    for folder, new in unmatched.items():
        repointed = old.file is not None and old.file == new.file
        moved = old.is_rendered and new.is_rendered
        if repointed or (moved and posixpath.basename(folder) == posixpath.basename(old.folder)):
            return unmatched.pop(folder)
    return replace(old, implied=True) if has_folder(head, old.folder) else None


def _with_roots(sides: Sequence[Snapshot], declared: Sequence[Entries]) -> list[Entries]:
    """Add the entries that nothing declares, less those that the change only leaves behind."""
    old, new = map(_roots, sides, declared)
    known = [entry for entry in (*declared[0].values(), *old.values()) if _is_known(entry)]
    old, new = (
        {folder: entry for folder, entry in roots.items() if not _is_left_over(entry, known)}
        for roots in (old, new)
    )
    new = {
        folder: entry
        for folder, entry in new.items()
        if folder in old or folder in declared[0] or not has_folder(sides[0], folder)
    }
    return [old | declared[0], new | declared[1]]


def _roots(side: Snapshot, declared: Entries) -> Entries:
    return RootFinder(side).roots([entry for entry in declared.values() if not entry.is_rendered])


def _is_known(entry: Entry) -> bool:
    return not (entry.is_guess or entry.is_rendered)


def _is_left_over(entry: Entry, known: Sequence[Entry]) -> bool:
    """Beside known clusters, take a guess for one only where the repository keeps its clusters."""
    if not (entry.is_guess and known):
        return False
    home = posixpath.dirname(entry.folder)
    is_beside = any(posixpath.dirname(other.folder) == home for other in known)
    return not (is_beside or "cluster" in entry.folder.lower())


def _in_focus(sides: Sequence[Snapshot], found: Sequence[Entries]) -> list[Entries]:
    """Leave out instances that sync some other repository, and estates beside the user's."""
    real = [
        {
            folder: entry
            for folder, entry in entries.items()
            if not entry.implied or any(has_folder(side, folder) for side in sides)
        }
        for entries in found
    ]
    wanted = set().union(*map(_near_the_focus, sides, real))
    if not wanted:
        return real
    return [{folder: entries[folder] for folder in entries if folder in wanted} for entries in real]


def _near_the_focus(side: Snapshot, entries: Entries) -> set[str]:
    """Pick the entries whose root is below the user's folder, or is the nearest above it."""
    above = [entry.root for entry in entries.values() if is_within(side.focus, entry.root)]
    nearest = max(above, key=len, default=None)
    return {
        folder
        for folder, entry in entries.items()
        if entry.root == nearest or is_within(entry.root, side.focus)
    }


def _named(sides: Sequence[Snapshot], found: Sequence[Entries], options: Options) -> list[Entries]:
    chosen: list[Entries] = [{}, {}]
    placed = {*options.sources, *options.proposed_sources}
    for name, found_by in options.entries.items():
        folders = [locate_folder(side, name) for side in sides]
        if folders == [None, None]:
            labels = dict.fromkeys(side.label for side in sides)
            cause = f"there is no such folder in {' or in '.join(labels)}"
            where = "--entry" if found_by is FoundBy.FLAG else "`entries` in the settings"
            fix = f"give {where} the folder that Flux syncs, as a path from the repository's root"
            raise refusal(Position(name), Code.NO_ENTRY, cause, fix)
        for side, folder, known, entries in zip(sides, folders, found, chosen, strict=True):
            if folder is not None:
                entry = known.get(folder) or RootFinder(side).entry_at(folder, found_by, placed)
                entries[folder] = replace(entry, found_by=found_by)
    return chosen


def locate_folder(side: Snapshot, name: str) -> str | None:
    if os.path.isabs(name) and side.repository:
        name = os.path.relpath(os.path.realpath(name), side.repository.top)
    name = name.replace("\\", "/").lstrip("/")
    for start in (side.focus, ""):
        folder = posixpath.normpath(join(start, name) or ".")
        folder = "" if folder == "." else folder
        if has_folder(side, folder):
            return folder
    return None


def _no_entry(base: Snapshot, head: Snapshot, guesses: Sequence[str]) -> InputError:
    where = head.label if base is head else f"{base.label} or in {head.label}"
    cause = (
        f"no Flux entry was found in {where}: no rendered/clusters/*, no FluxInstance, and no "
        "Kustomization that applies its own folder or is beside its source"
    )
    fix = f"name the folder that Flux syncs under `entries` in {FILE}, or with --entry PATH"
    if guesses:
        fix += f", perhaps {' or '.join(guesses)}"
    elif any(
        posixpath.basename(path) == "platform.yaml" or "projects/" in path for path in head.paths
    ):
        fix = f"run `render build` first, or {fix}"
    return refusal(None, Code.NO_ENTRY, cause, fix)
