"""Find the folders that Flux is pointed at."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from render.kube.diagnostics import Position
from render.kube.kinds import KUSTOMIZATION, SOURCE_GROUP
from render.kube.objects import Body, dig, group_kind, mapping_at
from render.predict.load.artifact import clean, is_within, join
from render.predict.load.documents import manifest, read_loosely
from render.predict.load.sides import Side
from render.predict.load.sources import FLUX_SYSTEM
from render.predict.tree import Manifest

_RENDERED = re.compile(r"(?:(.*)/)?rendered/clusters/[^/]+")
_PROJECT_PATH = re.compile(rb"""\bpath["']?: *["']?([^"'\n]*?)rendered/projects/""")
_INSTANCE_VALUES = re.compile(rb"""instance["']?: *(?:[{#&\r\n]|\\n)""")
_KUSTOMIZATION_API = f"{KUSTOMIZATION[0]}/v".encode()
_BOOTSTRAP_FILE = "gotk-sync.yaml"


@dataclass(frozen=True)
class Entry:
    root: str
    """The folder that Flux's paths start from: the repository's root, unless one is nested."""
    path: str
    kustomization: Manifest
    implied: bool
    """No manifest declares the Kustomization."""
    named: bool = True
    """The Kustomization's name and source are known, although it may be implied."""
    sources: tuple[Manifest, ...] = ()
    file: str | None = None
    """Where the entry is declared."""

    @property
    def folder(self) -> str:
        return join(self.root, self.path)

    @property
    def is_rendered(self) -> bool:
        return not self.named and _RENDERED.fullmatch(self.folder) is not None


def unnamed_entry(root: str, path: str) -> Entry:
    body = _kustomization(f"entry:{path or '.'}", FLUX_SYSTEM, path, "GitRepository", FLUX_SYSTEM)
    return Entry(root, path, manifest(body, None), implied=True, named=False)


def find_entries(side: Side) -> dict[str, Entry]:
    """By folder. Where several things name one folder, the most explicit wins."""
    files = side.yaml_files
    found = list(_rendered(side))
    for path in sorted(path for path, data in files.items() if b"nstance" in data):
        found += _instances(side, path) if _may_hold_an_instance(files[path]) else ()
    for path in sorted(path for path in files if path.endswith(_BOOTSTRAP_FILE)):
        found += _bootstrapped(side, path)
    return {entry.folder: entry for entry in found}


def self_managed_entries(side: Side) -> dict[str, Entry]:
    """Folders that hold the very Kustomization that points at them."""
    found = {
        path: unnamed_entry("", path)
        for file, path in kustomization_paths(side)
        if path and is_within(file, path)
    }
    return {
        path: entry
        for path, entry in found.items()
        if not any(path != other and is_within(path, other) for other in found)
    }


def kustomization_paths(side: Side) -> Iterator[tuple[str, str]]:
    """The file and the `spec.path` of every Flux Kustomization, reached or not."""
    for path, data in sorted(side.yaml_files.items()):
        if _KUSTOMIZATION_API in data:
            for body, _ in read_loosely(data, path):
                if isinstance(body, dict) and group_kind(body) == KUSTOMIZATION:
                    yield path, clean(dig(body, "spec", "path"))


def has_folder(side: Side, folder: str) -> bool:
    prefix = f"{folder}/" if folder else ""
    return any(path.startswith(prefix) for path in side.paths)


def _rendered(side: Side) -> Iterator[Entry]:
    folders: dict[str, list[bytes]] = {}
    for path, data in side.yaml_files.items():
        if "rendered/clusters/" in path:
            folders.setdefault(path.rpartition("/")[0], []).append(data)
    for folder, files in sorted(folders.items()):
        place = _RENDERED.fullmatch(folder)
        if place and any(_KUSTOMIZATION_API in data for data in files):
            root = _estate_root(place[1] or "", files)
            yield unnamed_entry(root, folder[len(root) + bool(root) :])


def _estate_root(estate: str, files: list[bytes]) -> str:
    """The estate's folder less its `flux.path`, with which its Kustomizations' paths start."""
    given = next(filter(None, map(_PROJECT_PATH.search, sorted(files))), None)
    if given is None:
        return ""
    prefix = clean(given[1].decode(errors="replace"))
    if not prefix:
        return estate
    return estate.removesuffix(prefix).rstrip("/") if f"/{estate}".endswith(f"/{prefix}") else ""


def _bootstrapped(side: Side, file: str) -> Iterator[Entry]:
    if posixpath.basename(file) != _BOOTSTRAP_FILE:
        return
    objects = [
        manifest(body, at)
        for body, at in read_loosely(side.read(file), file)
        if isinstance(body, dict)
    ]
    sources = tuple(found for found in objects if found.id.group == SOURCE_GROUP)
    declared = [found for found in objects if found.id.group_kind == KUSTOMIZATION]
    for found in declared[:1]:
        path = clean(dig(found.body, "spec", "path"))
        yield Entry(_root_for(side, file, path), path, found, False, sources=sources, file=file)
    if not declared:  # not bootstrapped yet, or broken; the build will say which
        folder, namespace = posixpath.split(posixpath.dirname(file))
        namespace = namespace or FLUX_SYSTEM
        body = _kustomization(namespace, namespace, folder, "GitRepository", namespace)
        yield Entry("", folder, manifest(body, Position(file)), True, sources=sources, file=file)


def _may_hold_an_instance(data: bytes) -> bool:
    return b"sync" in data and (b"FluxInstance" in data or bool(_INSTANCE_VALUES.search(data)))


def _instances(side: Side, file: str) -> Iterator[Entry]:
    """flux-operator makes a source and a Kustomization from a FluxInstance's `sync`."""
    for body, at in read_loosely(side.read(file), file):
        if dig(body, "kind") == "FluxInstance":
            syncs, namespace = [dig(body, "spec", "sync")], dig(body, "metadata", "namespace")
        else:
            syncs = [dig(values, "instance", "sync") for values in _helm_values(body, file)]
            namespace = dig(body, "spec", "targetNamespace")
        for sync in syncs:
            if dig(sync, "path") or dig(sync, "url"):
                yield _synced(side, sync, str(namespace or FLUX_SYSTEM), at)


def _helm_values(body: Any, file: str) -> Iterator[Any]:
    yield body
    yield dig(body, "spec", "values")
    for text in mapping_at(body, "data").values():
        if isinstance(text, str) and "sync" in text:
            yield from (values for values, _ in read_loosely(text, file))


def _synced(side: Side, sync: Body, namespace: str, at: Position) -> Entry:
    path, name = clean(sync.get("path")), str(sync.get("name") or namespace)
    kind = str(sync.get("kind") or "GitRepository")
    source: dict[str, Any] = {
        "apiVersion": f"{SOURCE_GROUP}/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"url": sync.get("url"), "ref": {"name": sync.get("ref")}},
    }
    source["spec"]["recurseSubmodules"] = True  # the instance's patches may say so
    found = manifest(_kustomization(name, namespace, path, kind, name), at)
    root = _root_for(side, at.file, path)
    return Entry(root, path, found, True, sources=(manifest(source, at),), file=at.file)


def _root_for(side: Side, file: str, path: str) -> str:
    """The repository's root, unless the file belongs to a copy of a repository nested in it."""
    parts = file.split("/")
    roots = ["/".join(parts[:depth]) for depth in range(len(parts))]
    around = (root for root in roots if is_within(file, join(root, path)))
    beside = (root for root in roots if has_folder(side, join(root, path)))
    return next(around, None) or (next(beside, "") if not is_within(file, path) else "")


def _kustomization(name: str, namespace: str, path: str, kind: str, source: str) -> Body:
    return {
        "apiVersion": f"{KUSTOMIZATION[0]}/v1",
        "kind": KUSTOMIZATION[1],
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"path": f"./{path}", "prune": True, "sourceRef": {"kind": kind, "name": source}},
    }
