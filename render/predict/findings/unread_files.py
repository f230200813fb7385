"""The rule that a pass rests on: a changed file that Flux could read is analysed, or is named.

It starts from the changed files, not from the builds, so no fault in finding or building them can
make a file drop out unnoticed.
"""

import os
import posixpath
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from render.diagnostics import Position
from render.files.paths import folders_above, is_within, join
from render.files.snapshot import Snapshot, changed_paths
from render.flux.controllers import is_release
from render.flux.kustomization import Kustomization
from render.flux.markers import is_spared
from render.graph import reachable
from render.kube.kinds import CLAIM, HELM_RELEASE, KUSTOMIZATION, table
from render.kube.objects import Body, ObjectId, dig, group_kind, list_at, object_id
from render.kube.references import references
from render.layout import PINS, PLATFORM_FILES, PROJECTS
from render.predict.build.helm.hints import own_storage
from render.predict.build.kustomize.kustomization_file import NAMES, listed_paths
from render.predict.build.outcome import Built, Failed, Manifest, Opaque, unread_of
from render.predict.findings.wording import is_precious, why_disposable
from render.predict.load.tree import Applier
from render.predict.model.result import ClusterResult
from render.predict.sources.sourceignore import kept_paths
from render.predict.unread import Obstacle
from render.predict.verdict import Finding, FindingCode, Severity
from render.settings import FILE
from render.yaml.search import read_loosely

_OBJECT = re.compile(rb"""apiVersion["']?\s*:\s*+(?!["']?render/|\{\s*")""")
"""Not a spec's, and not the property of that name in a JSON schema."""
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_STATELESS = table(
    {
        "": "Service ServiceAccount",
        "apps": "DaemonSet Deployment",
        "batch": "CronJob Job",
        "networking.k8s.io": "Ingress NetworkPolicy",
        "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding Role RoleBinding",
    }
)
_FOLDER_MARKERS = (*NAMES, "Chart.yaml")


class _Reader(NamedTuple):
    """Who is told of an unread file, and why it was not read."""

    result: ClusterResult
    applier: ObjectId
    reason: str
    fix: str
    may_apply: bool = True
    """False where all was read that could lead to the file, so that it is most likely dead."""


def unread_files(results: Sequence[ClusterResult], base: Snapshot, head: Snapshot) -> list[Finding]:
    return list(_Files(results, base, head).findings())


class _Files:
    def __init__(self, results: Sequence[ClusterResult], base: Snapshot, head: Snapshot) -> None:
        self._results, self._base, self._head = results, base, head
        self._changed = changed_paths(base, head)
        self._analysed: set[str] = set()
        self._unread: dict[str, _Reader] = {}
        """By file or by folder."""
        for result in results:
            for key in {*result.base.appliers, *result.head.appliers}:
                sides = [
                    s.appliers[key].applier for s in (result.base, result.head) if key in s.appliers
                ]
                self._note(result, sides[0], sides[-1])

    def _note(self, result: ClusterResult, old: Applier, new: Applier) -> None:
        origins = [path for one in (old, new) if one.inputs for path in one.inputs.origins]
        is_newly_broken = isinstance(new.build, Failed) and isinstance(old.build, Built)
        if isinstance(new.build, Built) or is_newly_broken:  # which blocks by itself
            self._analysed.update(origins)
            return
        reason = new.build.reason if isinstance(new.build, Opaque) else new.build.cause
        reader = _Reader(
            result,
            new.key.id,
            f"{new.key} may read it, and was not built: {reason.rstrip('.')}",
            "Check the file by hand, or make that build work here.",
        )
        self._unread |= dict.fromkeys(origins, reader)
        if isinstance(new.spec, Kustomization) and new.spec.path and not new.inputs:
            self._unread.setdefault(join(result.root, new.spec.path), reader)

    def findings(self) -> Iterator[Finding]:
        readers = {path: reader for path in self._served() if (reader := self._reader_of(path))}
        if not readers:
            return
        staying = {m.id: m for path in sorted(self._changed) for m in _objects(self._head, path)}
        for path, reader in readers.items():
            yield from self._findings_on(path, reader, staying)

    def _findings_on(
        self, path: str, reader: _Reader, staying: dict[ObjectId, Manifest]
    ) -> Iterator[Finding]:
        before, after = _objects(self._base, path), _objects(self._head, path)
        # Its own file comes first, since another may hold a variant of the same object.
        now = ChainMap({found.id: found for found in after}, staying)
        was = before + self._unlisted(path)
        if not reader.may_apply and self._is_harmless(path, was + after):
            return
        stakes = [(old, _stake(reader.result, old, now)) for old in was]
        risky = [(old, stake) for old, stake in stakes if stake and reader.may_apply]
        for old, stake in risky:
            message = f"{stake}, and that is not analysed: {reader.reason}."
            yield _finding(reader, old.id, Severity.WARNING, message, old.at)
        if not risky:
            first = min((found.id for found in after or before), default=reader.applier)
            message = f"is in a changed file that is not analysed: {reader.reason}."
            yield _finding(reader, first, Severity.NOTE, message, Position(path))

    def _is_harmless(self, path: str, objects: list[Manifest]) -> bool:
        """Tell whether the file could lose no data, even if something did apply it."""
        if posixpath.basename(path) not in NAMES:
            return bool(objects) and all(map(_is_stateless, objects))
        folder = posixpath.dirname(path)
        comes_or_goes = not (self._base.type_of(folder) and self._head.type_of(folder))
        return comes_or_goes and all(map(_is_stateless, objects))

    def _served(self) -> list[str]:
        """List the changed paths that source-controller does not drop."""
        served: set[str] = set()
        for side in (self._base, self._head):
            rules = [path for path in side.paths if path.endswith(".sourceignore")]
            there = [path for path in self._changed if side.type_of(path)]
            served.update(kept_paths([*{*there, *rules}], side.read, ""))
        return sorted(served & self._changed)

    def _reader_of(self, path: str) -> _Reader | None:
        """Find who may read a file. None if it is analysed, or means nothing to Flux."""
        if path in self._unread:
            return self._unread[path]
        if path in self._analysed or path.endswith(".md"):
            return None
        sides, folders = (self._base, self._head), folders_above(path)[::-1]
        if self._head.focus and not any(is_within(path, one.root) for one in self._results):
            return None  # another estate's
        if any(_is_spec_input(side, path, folders) for side in sides):
            return None
        is_submodule = any(path in side.submodules for side in sides)
        inside = sorted(p for p in self._unread if is_within(p, path)) if is_submodule else []
        if reader := next(filter(None, map(self._unread.get, (*inside, *folders))), None):
            return reader
        if not (is_submodule or any(self._is_for_flux(side, path, folders) for side in sides)):
            return None
        result = max(self._results, key=lambda one: _nearness(one, path))
        entry = (result.head.entries or result.base.entries)[0]
        if is_submodule:
            return _Reader(result, entry.id, "it is a Git submodule", "Check its commits by hand.")
        fix = (
            f"If Flux applies it, name its entry or its source in {FILE}, or with --entry or "
            "--source."
        )
        return _Reader(result, entry.id, "no known entry applies it", fix, self._has_unread_source)

    @cached_property
    def _has_unread_source(self) -> bool:
        """Tell whether a build that was not seen whole could lead to any file of this tree."""
        versions = (
            version
            for result in self._results
            for side in (result.base, result.head)
            for key, version in side.appliers.items()
            if not is_release(key.id)
        )
        return any(self._may_lead_here(version.applier) for version in versions)

    def _may_lead_here(self, applier: Applier) -> bool:
        build, spec = applier.build, applier.spec
        if isinstance(build, Opaque) and isinstance(spec, Kustomization) and spec.path:
            return "${" in spec.path or any(f"/{spec.path}/" in f"/{p}" for p in self._base.paths)
        hiding = (cause.obstacle for cause in unread_of(build) if cause.hides_objects)
        return isinstance(build, Failed) or any(why is not Obstacle.REMOTE_FILES for why in hiding)

    def _is_for_flux(self, side: Snapshot, path: str, folders: list[str]) -> bool:
        if path not in side.paths:
            return False
        if posixpath.basename(path) in _FOLDER_MARKERS:
            return True
        if path.endswith(_MANIFEST_SUFFIXES):
            data = side.read(path).replace(b"\0", b"")
            if _OBJECT.search(data) and b"kind" in data and b"metadata" in data:
                return True
        # A generator's file, a patch or a template, of a folder that was not built.
        markers = (join(folder, name) for folder in folders if folder for name in _FOLDER_MARKERS)
        nearest = next((marker for marker in markers if marker in side.paths), None)
        return nearest is not None and nearest not in self._analysed

    def _unlisted(self, path: str) -> list[Manifest]:
        """List the objects in whatever a kustomization file no longer lists."""
        if posixpath.basename(path) not in NAMES:
            return []
        dropped = sorted(_listed(self._base, path) - _listed(self._head, path))
        return [
            replace(found, at=Position(path))
            for place in reachable(dropped, self._listed_in)
            if place not in self._changed
            for found in _objects(self._base, place)
        ]

    def _listed_in(self, folder: str) -> list[str]:
        return sorted(path for name in NAMES for path in _listed(self._base, join(folder, name)))


def _stake(
    result: ClusterResult, old: Manifest, staying: Mapping[ObjectId, Manifest]
) -> str | None:
    """Say how an unread change to an object may cost data."""
    new, kind = staying.get(old.id), old.id.group_kind
    if why_disposable(old.body):
        return None
    if new is None:
        has_templates = list_at(old.body, "spec", "volumeClaimTemplates")
        matters = is_precious(result, old.body) or has_templates or kind == KUSTOMIZATION
        is_at_stake = (matters or _storage(old.body)) and not is_spared(old.body)
        return "is removed from Git, which may delete data" if is_at_stake else None
    if _storage(old.body).items() - _storage(new.body).items():
        return "has its storage values changed"
    is_edited = result.owns_data(old.body) and old.body.get("spec") != new.body.get("spec")
    return "holds data, and its spec changes" if is_edited else None


def _is_stateless(found: Manifest) -> bool:
    mounts = (to for to in references(found.body) if to.target.group_kind == CLAIM)
    return found.id.group_kind in _STATELESS and not any(mounts)


def _storage(body: Body) -> dict[tuple[str, ...], str]:
    return (
        dict(own_storage(dig(body, "spec", "values"))) if group_kind(body) == HELM_RELEASE else {}
    )


def _documents(side: Snapshot, path: str) -> list[tuple[object, Position]]:
    is_yaml = path.endswith(_MANIFEST_SUFFIXES) or posixpath.basename(path) in NAMES
    return read_loosely(side.read(path), path) if is_yaml and path in side.paths else []


def _objects(side: Snapshot, path: str) -> list[Manifest]:
    """Read a file's objects as they are written, before any build."""
    return [
        Manifest(object_id(body), body, at)
        for body, at in _documents(side, path)
        if isinstance(body, dict) and body.get("kind") and dig(body, "metadata", "name")
    ]


def _listed(side: Snapshot, path: str) -> set[str]:
    folder = posixpath.dirname(path)
    return {item for fields, _ in _documents(side, path) for item in listed_paths(fields, folder)}


def _is_spec_input(side: Snapshot, path: str, folders: list[str]) -> bool:
    """Tell whether an estate is rendered from it, so that it is judged by what it renders to."""
    for folder in folders:
        for platform in (join(folder, name) for name in PLATFORM_FILES):
            if platform in side.paths and b"render/v1" in (text := side.read(platform)):
                inner = path[len(folder) :].lstrip("/")
                return inner.partition("/")[0] in (PROJECTS, PINS) or os.fsencode(inner) in text
    return False


def _nearness(result: ClusterResult, path: str) -> int:
    return max((len(posixpath.commonprefix([one.path, path])) for one in result.entries), default=0)


def _finding(
    reader: _Reader, name: ObjectId, severity: Severity, message: str, at: Position | None
) -> Finding:
    cluster = reader.result.cluster
    return Finding(cluster, name, FindingCode.NOT_ANALYSED, severity, message, reader.fix, at=at)
