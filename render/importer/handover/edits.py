"""What the hand-over changes in the hand-written files, and what it keeps of them."""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from render.estate.platform import Platform
from render.files.paths import folders_above, is_within, join
from render.files.snapshot import Snapshot
from render.importer.handover.held import Held
from render.importer.handover.references import References
from render.importer.handover.staying import StayingEdits
from render.importer.originals import Original
from render.importer.plan import Destination, Imported, ImportPlan, files_named_by_specs
from render.importer.sites import rendered_for
from render.importer.source_files import SourceFile
from render.kube.objects import ObjectId
from render.layout import PINS, PROJECTS, RENDERED, RENDERED_CLUSTERS
from render.predict.build.kustomize.kustomization_file import NAMES
from render.yaml.writer import dump

_STOPPER = b"""\
# This folder's objects are in a Project now. The build fails on purpose: until Flux has its new
# path, it must not prune by what is left here. Delete this file once the hand-over is applied.
resources: [moved-to-a-project]
"""
_ENTRY_NAMES = ("estate", "rendered", "render-estate")


class HandOver(NamedTuple):
    changes: Mapping[str, bytes | None]
    """By path in the repository. None removes the file."""
    kept: Mapping[str, str]
    """The files and folders of the imported Kustomizations that stay, each with the reason."""
    leaving: Mapping[Original, Mapping[ObjectId, Original]]
    """For each Kustomization that stays hand-written: the objects that it loses, and to whom."""


def plan_hand_over(
    plan: ImportPlan,
    imported: Sequence[Imported],
    everything: Sequence[Original],
    tree: Snapshot,
    to: Destination,
    read: Callable[[str], bytes],
) -> HandOver:
    """Remove only the files that the Projects hold whole, and that nothing else leads to."""
    assert plan.tree
    held = Held(imported, plan.tree, to.files.with_changes(plan.files))
    moving = {each.original for each in imported}
    staying = [each for each in everything if each not in moving]
    leaving = _leaving(moving, staying)
    edits = StayingEdits(tree, read, held.has_comment)
    for applier, objects in leaving.items():
        edits.let_go(applier, objects.keys(), held.places)
        edits.remove_temporary_patches(applier)
    _add_entries(edits, imported, everything, plan.tree.estate.platform, tree)
    changes = edits.changes()

    replaced = _replaced_files(moving, edits.dropped, tree)
    still_read = {p for each in staying for p in each.files.keys() - edits.dropped.get(each, set())}
    still_read |= files_named_by_specs(plan.tree, to.folder)
    unread = _unread_files(tree, everything, to.folder or "")
    needed = _needed_files(References(tree, changes), still_read, unread, staying)
    kept = _switched_off(replaced, unread, staying, tree)
    for path, file in replaced.items():
        if path in changes:
            continue
        if path in needed:
            if any(path in each.files and not each.split_from for each in moving):
                kept[path] = "it is still in use"
        elif reason := held.why_not(file):
            kept[path] = reason
        else:
            changes[path] = None
    changes |= _folder_keepers(leaving, changes, tree)
    changes |= _stoppers(moving, changes, tree, to.folder or "")
    return HandOver(changes, dict(sorted(kept.items())), leaving)


def _folder_keepers(
    staying: Collection[Original], changes: Mapping[str, bytes | None], tree: Snapshot
) -> dict[str, bytes]:
    """Keep the folders that would be emptied: Git drops them, and Flux fails on a missing path."""
    return {
        join(each.folder, ".gitkeep"): b""
        for each in staying
        if not _has_files(each.folder, changes, tree)
    }


def _has_files(folder: str, changes: Mapping[str, bytes | None], tree: Snapshot) -> bool:
    if any(path not in changes for path, _ in tree.walk(folder)):
        return True
    return any(data is not None and is_within(path, folder) for path, data in changes.items())


def _stoppers(
    moving: Collection[Original], changes: Mapping[str, bytes | None], tree: Snapshot, estate: str
) -> dict[str, bytes]:
    """Make the build of each old folder fail, where kept files would leave it a smaller one.

    A Kustomization may see the new commit before it has its new path. It would then prune what
    is gone from the folder, and apply what was switched off.
    """
    removed = {path for path, content in changes.items() if content is None}
    references = References(tree, changes)
    stoppers = {}
    for each in moving:
        listing = references.kustomization_file(each.folder)
        is_smaller = listing in removed or (
            not listing and not changes.keys().isdisjoint(each.files)
        )
        remains = _has_files(each.folder, changes, tree)
        if is_smaller and remains and not each.split_from and not is_within(estate, each.folder):
            stoppers[listing or join(each.folder, NAMES[0])] = _STOPPER
    return stoppers


def _leaving(
    moving: Collection[Original], staying: Sequence[Original]
) -> dict[Original, dict[ObjectId, Original]]:
    appliers = {(each.cluster, each.id): each for each in staying}
    leaving: dict[Original, dict[ObjectId, Original]] = {}
    for each in moving:
        if each.split_from in staying:
            leaving.setdefault(each.applied_by, {}).update(dict.fromkeys(each.objects, each))
        elif not each.split_from and each.parent and (each.cluster, each.parent) in appliers:
            leaving.setdefault(appliers[each.cluster, each.parent], {})[each.id] = each
    return leaving


def _add_entries(
    edits: StayingEdits,
    imported: Sequence[Imported],
    everything: Sequence[Original],
    platform: Platform,
    tree: Snapshot,
) -> None:
    """Give each cluster that has none the Kustomization that applies the rendered ones."""
    appliers = {(each.cluster, each.id): each for each in everything}
    served = {(each.cluster, rendered_for(each.spec.path)) for each in everything if each.parent}
    for original, place, _ in imported:
        if (original.cluster, place.cluster) in served:
            continue
        served.add((original.cluster, place.cluster))
        entry = original
        while entry.parent:
            entry = appliers[entry.cluster, entry.parent]
        taken = {each.id.name for each in everything if each.cluster == original.cluster}
        taken |= {each.original.id.name for each in imported}
        for name in _ENTRY_NAMES:
            if name not in taken and not tree.type_of(join(entry.folder, f"{name}.yaml")):
                edits.add_resource(
                    entry.folder, f"{name}.yaml", _entry(name, place.cluster, platform)
                )
                break


def _entry(name: str, cluster: str, platform: Platform) -> bytes:
    flux = platform.flux
    body = {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": name, "namespace": flux.namespace},
        "spec": {
            "interval": flux.interval,
            "path": f"./{flux.path}{RENDERED_CLUSTERS}/{cluster}",
            "prune": True,
            "sourceRef": dict(flux.source),
        },
    }
    return dump(body).encode()


def _replaced_files(
    moving: Collection[Original], dropped: Mapping[Original, set[str]], tree: Snapshot
) -> dict[str, SourceFile]:
    files = {path: file for each in moving for path, file in each.files.items()}
    for applier, paths in dropped.items():
        files |= {path: applier.files[path] for path in paths if path in applier.files}
    return {path: files[path] for path in sorted(files) if path in tree.paths}


def _unread_files(tree: Snapshot, everything: Sequence[Original], estate: str) -> list[str]:
    """List the files and links that no build reads, outside the estate's own folders."""
    read = {path for each in everything for path in each.files}
    ours = tuple(join(estate, folder) + "/" for folder in (PROJECTS, PINS, RENDERED))
    paths = (*tree.paths, *tree.links)
    return [path for path in paths if path not in read and not path.startswith(ours)]


def _needed_files(
    references: References,
    still_read: Collection[str],
    unread: Sequence[str],
    staying: Sequence[Original],
) -> set[str]:
    """Add what an app that is switched off leads to, or a cluster that was not read."""
    starts = [*still_read, *(each.folder for each in staying if not each.files and each.folder)]
    for path in unread:
        if posixpath.basename(path) in NAMES or references.is_link(path):
            starts.append(path)
        elif path.endswith((".yaml", ".yml")):
            starts += filter(None, references.flux_paths(path))
    return references.reached_from(starts)


def _switched_off(
    replaced: Collection[str], unread: Sequence[str], staying: Sequence[Original], tree: Snapshot
) -> dict[str, str]:
    """Name what lies beside the replaced files, and is read by no build."""
    entries = [each.folder for each in staying if not each.parent]
    around_entries = {*entries, *(folder for entry in entries for folder in folders_above(entry))}
    folders = {posixpath.dirname(path) for path in replaced} - around_entries
    beside = {path for path in unread if not folders.isdisjoint(folders_above(path))}
    mixed = {folder for path in tree.paths if path not in beside for folder in folders_above(path)}

    def outermost(path: str) -> str:
        return next((f"{each}/" for each in folders_above(path) if each not in mixed), path)

    return {outermost(path): "no Kustomization reads it, so it is not imported" for path in beside}
