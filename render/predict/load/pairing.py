"""Choose the entries to follow, and match the base's with the head's."""

import os
import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from render.kube.diagnostics import Code, InputError, Position, refusal
from render.predict.load.artifact import is_within, join
from render.predict.load.entries import (
    Entry,
    find_entries,
    has_folder,
    kustomization_paths,
    self_managed_entries,
    unnamed_entry,
)
from render.predict.load.sides import Side

Entries = dict[str, Entry]


class Pair(NamedTuple):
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


def pair_entries(base: Side, head: Side, named: Sequence[str]) -> list[Pair]:
    """Raises InputError if there is nothing to follow."""
    sides = (base, head)
    found = [find_entries(side) for side in sides]
    if named:
        before, after = _named(sides, found, named)
    else:
        before, after = _in_focus(sides, found)
        if not before and not after:
            before, after = map(self_managed_entries, sides)
    if not before and not after:
        raise _no_entry(base, head)
    pairs = [Pair(entry, after.pop(folder, None)) for folder, entry in sorted(before.items())]
    for index, (old, new) in enumerate(pairs):
        if old and not new:
            pairs[index] = Pair(old, _successor(old, after, head))
        elif old and new and old.root != new.root and is_within(new.root, old.root):
            # Flux still reads from where it did, whatever the head's paths suggest.
            pairs[index] = Pair(old, replace(old, file=new.file))
    return pairs + [Pair(None, entry) for _, entry in sorted(after.items())]


def cluster_names(pairs: Sequence[Pair]) -> list[str]:
    """Each entry's last folder, or its whole path where that would be ambiguous."""
    counts = Counter(pair.name for pair in pairs)
    return [pair.name if counts[pair.name] == 1 else pair.either.folder or "." for pair in pairs]


def _successor(old: Entry, unmatched: Entries, head: Side) -> Entry | None:
    """What a running Flux follows once the head no longer declares its entry as it was."""
    for folder, new in unmatched.items():
        repointed = old.file is not None and old.file == new.file
        moved = old.is_rendered and new.is_rendered
        if repointed or (moved and posixpath.basename(folder) == posixpath.basename(old.folder)):
            return unmatched.pop(folder)
    return replace(old, implied=True) if has_folder(head, old.folder) else None


def _in_focus(sides: Sequence[Side], found: Sequence[Entries]) -> list[Entries]:
    """Leave out instances that sync some other repository, and estates beside the user's."""
    here, focused = [], []
    for side, entries in zip(sides, found, strict=True):
        real = {
            folder: entry
            for folder, entry in entries.items()
            if not entry.implied or any(has_folder(one, folder) for one in sides)
        }
        around = [entry.root for entry in real.values() if is_within(side.focus, entry.root)]
        nearest = max(around, key=len, default=None)
        here.append(real)
        focused.append(
            {
                folder
                for folder, entry in real.items()
                if entry.root == nearest or is_within(entry.root, side.focus)
            }
        )
    wanted = set.union(*focused)
    return [{f: entry for f, entry in real.items() if f in wanted or not wanted} for real in here]


def _named(sides: Sequence[Side], found: Sequence[Entries], named: Sequence[str]) -> list[Entries]:
    chosen: list[Entries] = [{}, {}]
    for name in named:
        folders = [_locate(side, name) for side in sides]
        if folders == [None, None]:
            labels = dict.fromkeys(side.label for side in sides)
            cause = f"there is no such folder in {' or in '.join(labels)}"
            fix = "give --entry the folder that Flux syncs, as a path from the repository's root"
            raise refusal(Position(name), Code.NO_ENTRY, cause, fix)
        for side, folder, known, entries in zip(sides, folders, found, chosen, strict=True):
            if folder is not None:
                entries[folder] = known.get(folder) or _unnamed(side, folder)
    return chosen


def _unnamed(side: Side, folder: str) -> Entry:
    """Flux's paths start at the folder in focus if only there they lead anywhere."""
    if side.focus and is_within(folder, side.focus):
        paths = {
            path for file, path in kustomization_paths(side) if path and is_within(file, folder)
        }
        from_root = any(has_folder(side, path) for path in paths)
        if not from_root and any(has_folder(side, join(side.focus, path)) for path in paths):
            return unnamed_entry(side.focus, folder[len(side.focus) + 1 :])
    return unnamed_entry("", folder)


def _locate(side: Side, name: str) -> str | None:
    if os.path.isabs(name) and side.repository:
        name = os.path.relpath(os.path.realpath(name), side.repository.top)
    name = name.replace("\\", "/").lstrip("/")
    for start in (side.focus, ""):
        folder = posixpath.normpath(join(start, name) or ".")
        folder = "" if folder == "." else folder
        if has_folder(side, folder):
            return folder
    return None


def _no_entry(base: Side, head: Side) -> InputError:
    where = head.label if base is head else f"{base.label} or in {head.label}"
    cause = (
        f"no Flux entry was found in {where}: no rendered/clusters/*, "
        "no gotk-sync.yaml and no FluxInstance"
    )
    fix = "name the folder that Flux syncs with --entry PATH"
    declared = list(kustomization_paths(head))
    targets = {path for _, path in declared if path}
    tops = sorted(
        {
            posixpath.dirname(file) or "."
            for file, _ in declared
            if not any(is_within(file, target) for target in targets)
        }
    )
    if tops:
        fix += f", perhaps {' or '.join(tops[:3])}"
    elif any(
        posixpath.basename(path) == "platform.yaml" or "projects/" in path for path in head.paths
    ):
        fix = f"run `render build` first, or {fix}"
    return refusal(None, Code.NO_ENTRY, cause, fix)
