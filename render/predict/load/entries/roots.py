"""Find the entries that nothing declares: folders of Kustomizations that nothing else applies."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

from render.diagnostics import Code, InputError, Position, refusal
from render.files.paths import clean, folders_above, is_within, join
from render.files.snapshot import FileType, Snapshot
from render.flux.kustomization import Kustomization
from render.graph import reachable
from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import ObjectId, dig, group_kind, list_at, object_id
from render.layout import PINS, PROJECTS, RENDERED, RENDERED_CLUSTERS
from render.predict.build.kustomize.documents import scoped_manifest
from render.predict.build.kustomize.kustomization_file import NAMES, listed_paths
from render.predict.build.outcome import Manifest
from render.predict.load.entries.find import (
    KUSTOMIZATION_API,
    Entry,
    folders_with,
    has_folder,
    unnamed_entry,
)
from render.predict.verdict import FoundBy
from render.yaml.search import read_loosely

_PATH = re.compile(rb"""\bpath["']?: *["']?((?:\$\{[^}\n]*\}|[^\s"',}])+)""")
_ESTATE_AREA = re.compile(f"(.*/)?(?:{RENDERED}|{PROJECTS}|{PINS})/")


class RootFinder:
    """Which files of a snapshot hold Flux Kustomizations, and what lists those files.

    It is read from the text alone, so it runs before anything is built.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._has_folder = cache(partial(has_folder, snapshot))

    def roots(self, declared: Collection[Entry]) -> dict[str, Entry]:
        """Find the entries beyond the declared ones, by folder."""
        tops: dict[str, list[str]] = defaultdict(list)
        for file in self._beyond(declared):
            for top in self._tops(file):
                tops[top].append(file)
        for top in sorted(tops):
            if self._is_scanned(top, tops.get(top, [])):  # Flux would take in all that is below
                for inner in [other for other in tops if other != top and is_within(other, top)]:
                    tops[top] += tops.pop(inner)
        return {
            entry.folder: entry
            for top, files in sorted(tops.items())
            if not (self._is_applied(top, files, declared) or self._is_a_copy(top, files, declared))
            for entry in self._entries(top, files)
        }

    def entry_at(self, folder: str, found_by: FoundBy, placed: Collection[str]) -> Entry:
        """Make an entry whose source starts where its Kustomizations' paths lead somewhere.

        `placed` are the sources whose folders the user has named. Raises InputError.
        """
        files = [file for file in self._paths if is_within(file, folder)]
        if not any(self._kustomizations(files)):
            files = [file for file in self._paths if folder in self._tops(file)]
        root = self._root(folder, files)
        entry = unnamed_entry(root, folder[len(root) :].lstrip("/"), found_by)
        starts = self._starts_elsewhere(root, files)
        for source, folders in starts.items():
            if len(folders) > 1 and not {source.name, _qualified(source)} & {*placed}:
                raise _ambiguous(folder, source, folders)
        return _with_starts(entry, starts)

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """Each file with a Flux Kustomization, and whatever looks like a `path` in it."""
        return {
            file: [clean(path.decode(errors="replace")) for path in _PATH.findall(data)]
            for file in sorted(self._snapshot.yaml_files)
            if not (self._is_in_an_estate(file) or self._is_a_template(file))
            and KUSTOMIZATION_API in (data := self._snapshot.read(file))
        }

    def _is_in_an_estate(self, file: str) -> bool:
        area = _ESTATE_AREA.match(file)
        return bool(area and self._has_folder(f"{area[1] or ''}{RENDERED_CLUSTERS}"))

    def _is_a_template(self, file: str) -> bool:
        chart, is_below, _ = f"/{file}".partition("/templates/")
        return bool(is_below) and join(chart[1:], "Chart.yaml") in self._snapshot.paths

    def _beyond(self, declared: Iterable[Entry]) -> list[str]:
        """List the files that lie in no folder to which the declared entries lead."""
        inside: dict[str, list[str]] = defaultdict(list)
        for file in self._paths:
            for folder in folders_above(file):
                inside[folder].append(file)
        left = dict.fromkeys(self._paths)
        for entry in declared:
            folders = [entry.folder]
            for folder in folders:
                for file in inside.pop(folder, ()):
                    left.pop(file, None)
                    folders += (join(entry.root, path) for path in self._paths[file] if path)
        return list(left)

    @cached_property
    def _listings(self) -> tuple[dict[str, set[str]], set[str]]:
        """The folders whose kustomization file lists each path, and the paths that are no roots."""
        listed_by, parts = defaultdict(set), set()
        for file in self._snapshot.paths:
            folder, name = posixpath.split(file)
            if name not in NAMES:
                continue
            for fields, _ in read_loosely(self._snapshot.read(file), file):
                for path in listed_paths(fields, folder):
                    listed_by[path].add(folder)
                patches = [dig(patch, "path") for patch in list_at(fields, "patches")]
                for item in (*patches, *list_at(fields, "patchesStrategicMerge")):
                    parts.add(clean(join(folder, str(item))))
                if dig(fields, "kind") == "Component":
                    parts.add(folder)
        return listed_by, parts

    def _tops(self, file: str) -> set[str]:
        """List the folders whose build holds the file, and that are no part of another's."""
        listed_by, parts = self._listings
        if file not in listed_by:
            return set() if file in parts else {posixpath.dirname(file)}
        folders = reachable(listed_by[file], lambda folder: listed_by.get(folder, ()))
        return {folder for folder in folders if folder not in listed_by and folder not in parts}

    def _has_kustomization(self, folder: str) -> bool:
        return any(name in self._snapshot.children(folder) for name in NAMES)

    def _is_scanned(self, top: str, files: list[str]) -> bool:
        """Tell whether Flux can apply it with no kustomization file, and nothing twice."""
        if not (top and files) or self._has_kustomization(top):
            return False
        root = self._root(top, files)
        paths = (join(root, spec.path) for _, spec in self._kustomizations(files))
        return not any(path != top and is_within(path, top) for path in paths)

    def _is_applied(self, top: str, files: list[str], declared: Collection[Entry]) -> bool:
        """Tell whether it lies in a folder that Flux builds, be it listed there or not."""
        _, patches = self._listings
        return any(is_within(top, entry.folder) for entry in declared) or any(
            _leading_to(path, top, file)
            for file, paths in self._paths.items()
            if file not in files and file not in patches
            for path in paths
        )

    def _is_a_copy(self, top: str, files: list[str], declared: Collection[Entry]) -> bool:
        """Tell whether it holds another cluster's bootstrap, with no patch that points it here."""
        originals = {(entry.kustomization.id, entry.path) for entry in declared}
        own = self._kustomizations(file for file in files if is_within(file, top))
        if not any((found.id, spec.path) in originals for found, spec in own):
            return False
        below = (path for path, kind in self._snapshot.walk(top) if kind is FileType.FILE)
        return not any(top.encode() in self._snapshot.read(path) for path in below)

    def _entries(self, top: str, files: list[str]) -> Iterator[Entry]:
        found = list(self._kustomizations(files))
        listed_by, _ = self._listings
        for manifest, spec in found:
            file = manifest.at.file if manifest.at else ""
            is_whole = file in listed_by or ("sourceRef" in spec.fields and "$" not in spec.path)
            if is_whole and (place := _leading_to(spec.path, top, top)):
                yield unnamed_entry(*place, FoundBy.BOOTSTRAP)
                return
        if self._has_kustomization(top):
            found = [(one, spec) for one, spec in found if one.at and one.at.file in listed_by]
        root = self._root(top, files)
        # An overlay may fill in its base's paths. An archive's own paths lead nowhere.
        is_overlay = not any(is_within(file, top) for file in files if file in listed_by)
        needs_all = not (is_overlay and self._has_kustomization(top))
        found = [one for one in found if self._depth_found(root, one[1].path, needs_all)]
        if "/." in f"/{top}":
            return
        if not found:
            yield from self._entries_for_a_subfolder(top, root, files)
            return
        is_guess = self._declared_in(top, files).isdisjoint(spec.source for _, spec in found)
        if self._has_kustomization(top) or self._is_scanned(top, files):
            entry = unnamed_entry(root, top[len(root) :].lstrip("/"), FoundBy.UNREFERENCED)
            yield replace(entry, is_guess=is_guess)
            return
        for manifest, spec in found:  # each is applied by hand
            yield Entry(root, spec.path, manifest, FoundBy.UNREFERENCED, is_guess=is_guess)

    def _entries_for_a_subfolder(self, top: str, root: str, files: list[str]) -> Iterator[Entry]:
        """CI may publish another folder as an artifact. A Git source always starts at the root."""
        starts = self._starts_elsewhere(root, files)
        if starts and (self._has_kustomization(top) or self._is_scanned(top, files)):
            entry = unnamed_entry(root, top[len(root) :].lstrip("/"), FoundBy.UNREFERENCED)
            declared = self._declared_in(top, files)
            is_sure = all(
                len(folders) == 1 and source in declared and source.kind != "GitRepository"
                for source, folders in starts.items()
            )
            yield replace(_with_starts(entry, starts), is_guess=not is_sure)

    def _starts_elsewhere(self, root: str, files: list[str]) -> dict[ObjectId, list[str]]:
        """Find by source the folders where its paths exist, if none exists at `root`."""
        paths: dict[ObjectId, set[str]] = defaultdict(set)
        for _, spec in self._kustomizations(files):
            if spec.path and "${" not in spec.path:
                if self._has_folder(join(root, spec.path)):
                    return {}
                paths[spec.source].add(spec.path)
        starts = {source: folders_with(self._snapshot, each) for source, each in paths.items()}
        return {source: folders for source, folders in starts.items() if folders}

    def _kustomizations(self, files: Iterable[str]) -> Iterator[tuple[Manifest, Kustomization]]:
        for file in files:
            for body, at in read_loosely(self._snapshot.read(file), file):
                if isinstance(body, dict) and group_kind(body) == KUSTOMIZATION:
                    yield scoped_manifest(body, at), Kustomization.parse(body)

    def _declared_in(self, top: str, files: list[str]) -> set[ObjectId]:
        beside = (path for path, _ in self._snapshot.walk(top) if path in self._snapshot.yaml_files)
        return {
            object_id(body)
            for file in {*files, *beside}
            if b"source.toolkit.fluxcd.io/v" in (data := self._snapshot.read(file))
            for body, _ in read_loosely(data, file)
            if isinstance(body, dict)
        }

    def _root(self, folder: str, files: list[str]) -> str:
        """Pick the repository's root, unless more paths lead somewhere from a folder below it."""
        paths = {spec.path for _, spec in self._kustomizations(files)}
        return max(
            (*folders_above(folder), folder),
            key=lambda root: sum(self._depth_found(root, path) for path in paths),
        )

    def _depth_found(self, root: str, path: str, needs_all: bool = False) -> int:
        """Count the folders of a path that exist. It may end in variables, which a build fills."""
        parts = path.partition("${")[0].rstrip("/").split("/") if path else []
        starts = (join(root, "/".join(parts[: depth + 1])) for depth in range(len(parts)))
        depth = sum(bool(start) and self._has_folder(start) for start in starts)
        return 0 if needs_all and depth < len(parts) else depth


def _with_starts(entry: Entry, starts: Mapping[ObjectId, list[str]]) -> Entry:
    sure = ((source, folders[0]) for source, folders in starts.items() if len(folders) == 1)
    named = tuple((_qualified(source), folder) for source, folder in sure)
    return replace(entry, source_folders=named)


def _qualified(source: ObjectId) -> str:
    return f"{source.namespace}/{source.name}"


def _ambiguous(entry: str, source: ObjectId, folders: list[str]) -> InputError:
    cause = f"the paths of its Kustomizations exist only below {' and below '.join(folders)}"
    fix = f"say which of them {source} serves, with --source {source.name}=FOLDER"
    return refusal(Position(entry), Code.NO_ENTRY, cause, fix)


def _leading_to(path: str, folder: str, near: str) -> tuple[str, str] | None:
    """Find a root above `near` from which `path` leads to the folder. Give both."""
    literals = re.split(r"\$\{[^}]*\}", path)
    if literals[0] and literals[0] in folder:
        pattern = re.compile("[^/]+".join(map(re.escape, literals)) + "(?=/|$)")
        for root in folders_above(near):
            if is_within(folder, root) and (
                found := pattern.match(folder[len(root) :].lstrip("/"))
            ):
                return root, found[0]
    return None
