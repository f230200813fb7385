"""Find the entries that a file declares."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from render.diagnostics import Position
from render.files.paths import clean, folders_above, is_within, join
from render.files.snapshot import FileType, Snapshot
from render.flux.kustomization import Kustomization
from render.flux.sources import FLUX_SYSTEM
from render.kube.kinds import KUSTOMIZATION, SOURCE_GROUP
from render.kube.objects import Body, dig, mapping_at
from render.layout import PROJECT_PATH, RENDERED_CLUSTERS
from render.predict.build.kustomize.documents import scoped_manifest
from render.predict.build.outcome import Manifest
from render.predict.sources.this_repository import ENTRY_SOURCE
from render.predict.verdict import FoundBy
from render.yaml.search import read_loosely

_RENDERED = re.compile(f"(?:(.*)/)?{RENDERED_CLUSTERS}/[^/]+")
_INSTANCE_VALUES = re.compile(rb"""instance["']?: *(?:[{#&\r\n]|\\n)""")
KUSTOMIZATION_API = f"{KUSTOMIZATION[0]}/v".encode()
_BOOTSTRAP_FILE = "gotk-sync.yaml"


@dataclass(frozen=True)
class Entry:
    root: str
    """The folder that Flux's paths start from: the repository's root, unless one is nested."""
    path: str
    kustomization: Manifest
    found_by: FoundBy
    implied: bool = False
    """No manifest declares the Kustomization."""
    named: bool = True
    """The Kustomization's name and source are known, although it may be implied."""
    sources: tuple[Manifest, ...] = ()
    file: str | None = None
    """Where the entry is declared."""
    is_guess: bool = False
    """Nothing shows that a cluster applies it. It may be an example, or left over."""
    source_folders: tuple[tuple[str, str], ...] = ()
    """Sources, as `NAMESPACE/NAME`, that serve a subfolder which does not hold the entry."""

    @property
    def spec(self) -> Kustomization:
        return Kustomization.parse(self.kustomization.body)

    @property
    def folder(self) -> str:
        return join(self.root, self.path)

    @property
    def is_rendered(self) -> bool:
        return not self.named and _RENDERED.fullmatch(self.folder) is not None


def unnamed_entry(root: str, path: str, found_by: FoundBy) -> Entry:
    name = f"entry:{path or '.'}"
    body = _kustomization(name, FLUX_SYSTEM, path, ENTRY_SOURCE.kind, ENTRY_SOURCE.name)
    return Entry(root, path, scoped_manifest(body, None), found_by, implied=True, named=False)


def find_entries(snapshot: Snapshot) -> dict[str, Entry]:
    """Find them by folder. Where several things name one folder, the most explicit wins."""
    files = snapshot.yaml_files
    found = list(_rendered(snapshot))
    for path in sorted(path for path, data in files.items() if _may_hold_an_instance(data)):
        found += _instances(snapshot, path)
    bootstrapped = [
        entry
        for path in sorted(path for path in files if posixpath.basename(path) == _BOOTSTRAP_FILE)
        for entry in _bootstrapped(snapshot, path)
    ]
    # A file outside the folder that it names may be a copy of the one inside.
    found += sorted(bootstrapped, key=lambda entry: is_within(entry.file or "", entry.folder))
    return {entry.folder: entry for entry in found}


def has_folder(snapshot: Snapshot, folder: str) -> bool:
    return snapshot.type_of(folder) is FileType.FOLDER and any(
        found is FileType.FILE for _, found in snapshot.walk(folder)
    )


def folders_with(snapshot: Snapshot, paths: Collection[str]) -> list[str]:
    """List the folders from which all of these paths lead to a folder."""
    first = f"/{min(paths)}/"
    starts = {file.partition(first)[0] for file in snapshot.paths if first in file}
    return sorted(
        start for start in starts if all(has_folder(snapshot, join(start, path)) for path in paths)
    )


def _rendered(snapshot: Snapshot) -> Iterator[Entry]:
    folders: dict[str, list[bytes]] = {}
    for path in snapshot.yaml_files:
        if RENDERED_CLUSTERS in path:
            folders.setdefault(path.rpartition("/")[0], []).append(snapshot.read(path))
    for folder, files in sorted(folders.items()):
        place = _RENDERED.fullmatch(folder)
        if place and any(KUSTOMIZATION_API in data for data in files):
            root = _estate_root(place[1] or "", files)
            yield unnamed_entry(root, folder[len(root) + bool(root) :], FoundBy.ESTATE)


def _estate_root(estate: str, files: list[bytes]) -> str:
    """Find where an estate's paths start: at its folder, less its `flux.path`."""
    given = next(filter(None, map(PROJECT_PATH.search, sorted(files))), None)
    if given is None:
        return ""
    prefix = clean(given[1].decode(errors="replace"))
    if not prefix:
        return estate
    return estate.removesuffix(prefix).rstrip("/") if f"/{estate}".endswith(f"/{prefix}") else ""


def _bootstrapped(snapshot: Snapshot, file: str) -> Iterator[Entry]:
    objects = [
        scoped_manifest(body, at)
        for body, at in read_loosely(snapshot.read(file), file)
        if isinstance(body, dict)
    ]
    sources = tuple(found for found in objects if found.id.group == SOURCE_GROUP)
    declared = [found for found in objects if found.id.group_kind == KUSTOMIZATION]
    for found in declared[:1]:
        path = clean(dig(found.body, "spec", "path"))
        yield Entry(
            _root_for(snapshot, file, path),
            path,
            found,
            FoundBy.BOOTSTRAP,
            sources=sources,
            file=file,
        )
    if not declared:  # not bootstrapped yet, or broken; the build will say which
        folder, namespace = posixpath.split(posixpath.dirname(file))
        namespace = namespace or FLUX_SYSTEM
        body = _kustomization(namespace, namespace, folder, "GitRepository", namespace)
        yield Entry(
            "",
            folder,
            scoped_manifest(body, Position(file)),
            FoundBy.BOOTSTRAP,
            True,
            sources=sources,
            file=file,
        )


def _may_hold_an_instance(data: bytes) -> bool:
    if b"nstance" not in data or b"sync" not in data:
        return False
    return b"FluxInstance" in data or bool(_INSTANCE_VALUES.search(data))


def _instances(snapshot: Snapshot, file: str) -> Iterator[Entry]:
    """List the entries that flux-operator makes from each `sync` in a file."""
    for body, at in read_loosely(snapshot.read(file), file):
        if dig(body, "kind") == "FluxInstance":
            syncs, namespace = [dig(body, "spec", "sync")], dig(body, "metadata", "namespace")
        else:
            syncs = [dig(values, "instance", "sync") for values in _helm_values(body, file)]
            namespace = dig(body, "spec", "targetNamespace")
        for sync in syncs:
            if dig(sync, "path") or dig(sync, "url"):
                yield _synced(snapshot, sync, str(namespace or FLUX_SYSTEM), at)


def _helm_values(body: Any, file: str) -> Iterator[Any]:
    yield body
    yield dig(body, "spec", "values")
    for text in mapping_at(body, "data").values():
        if isinstance(text, str) and "sync" in text:
            yield from (values for values, _ in read_loosely(text, file))


def _synced(snapshot: Snapshot, sync: Body, namespace: str, at: Position) -> Entry:
    path, name = clean(sync.get("path")), str(sync.get("name") or namespace)
    kind = str(sync.get("kind") or "GitRepository")
    source: dict[str, Any] = {
        "apiVersion": f"{SOURCE_GROUP}/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"url": sync.get("url"), "ref": {"name": sync.get("ref")}},
    }
    source["spec"]["recurseSubmodules"] = True  # the instance's patches may say so
    found = scoped_manifest(_kustomization(name, namespace, path, kind, name), at)
    root = _root_for(snapshot, at.file, path)
    if path and kind != "GitRepository" and not has_folder(snapshot, join(root, path)):
        published = folders_with(snapshot, [path])  # CI makes the artifact of a subfolder
        root = published[0] if len(published) == 1 else root
    return Entry(
        root,
        path,
        found,
        FoundBy.FLUX_INSTANCE,
        True,
        sources=(scoped_manifest(source, at),),
        file=at.file,
    )


def _root_for(snapshot: Snapshot, file: str, path: str) -> str:
    """Find where an entry's paths start: at the root, or at a nested copy of a repository."""
    roots = folders_above(file)
    around = (root for root in roots if is_within(file, join(root, path)))
    beside = (root for root in roots if has_folder(snapshot, join(root, path)))
    return next(around, None) or (next(beside, "") if not is_within(file, path) else "")


def _kustomization(name: str, namespace: str, path: str, kind: str, source: str) -> Body:
    return {
        "apiVersion": f"{KUSTOMIZATION[0]}/v1",
        "kind": KUSTOMIZATION[1],
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"path": f"./{path}", "prune": True, "sourceRef": {"kind": kind, "name": source}},
    }
