"""Open an estate on disk, and render an estate."""

import os
from collections.abc import Collection
from pathlib import Path

from render import settings
from render.diagnostics import Code, Diagnostic, Position, Problems, refusal
from render.estate.files import EstateFiles
from render.files.folders import FolderSnapshot
from render.files.git import find_repository
from render.files.snapshot import Snapshot
from render.kube.objects import GroupKind
from render.manifests.tree import Tree, render_tree

_SETTINGS = (settings.FILE, settings.FILE.replace(".yaml", ".yml"))


def estate_root(directory: str) -> Path:
    if not os.path.isdir(directory):
        fix = "name the folder that holds projects/, or start one with: render init"
        raise refusal(Position(directory), Code.MISSING_FILE, "there is no such folder", fix)
    return Path(directory).resolve()


def open_folder(directory: str) -> EstateFiles:
    return EstateFiles(FolderSnapshot(directory, estate_root(directory)))


def rendered(files: EstateFiles) -> Tree:
    return render_tree(files, data_kinds(files))


def data_kinds(files: EstateFiles) -> Collection[GroupKind]:
    """The user's own kinds that hold data. The rules mark what the prediction would guard."""
    found = {name: data for name in _SETTINGS if (data := files.read(name))}
    return settings.read_settings(Snapshot("estate", found)).data_kinds


def unread_settings(root: Path, files: EstateFiles) -> list[Diagnostic]:
    """Warn of data kinds that only another folder lists: `render diff` guards them, unmarked."""
    problems = Problems()
    with problems:  # a build needs no Git, and `render diff` reports a file that it cannot read
        repository = find_repository(root)
        if not repository or repository.bare:
            return []
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = repository.records(*listing, "--", *(f":(glob)**/{name}" for name in _SETTINGS))
        for file in (file for path in paths if (file := repository.top / path).is_file()):
            there = settings.read_settings(Snapshot("repository", {file.name: file.read_bytes()}))
            if missed := sorted(there.data_kinds - {*data_kinds(files)}):
                problems.warn(
                    Position(Path(os.path.relpath(file, root)).as_posix()),
                    Code.OUTSIDE_ESTATE,
                    "render build reads only the settings beside projects/, so it puts no prune "
                    "mark on " + ", ".join(f"{kind}.{group}" for group, kind in missed),
                    f"list these dataKinds in a {settings.FILE} beside projects/",
                )
    return problems.warnings
