"""Open an estate, on disk or in a commit, and render it."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from render import settings
from render.diagnostics import Code, Diagnostic, InputError, Position, Problems, refusal
from render.estate.checks.project import check_placement
from render.estate.files import EstateFiles
from render.estate.resolve import Resolved
from render.files.commits import CommitSnapshot
from render.files.folders import FolderSnapshot
from render.files.git import Repository, find_repository
from render.files.paths import join
from render.files.snapshot import FileType, Snapshot
from render.kube.objects import GroupKind
from render.layout import PINS
from render.manifests.assemble import assemble
from render.manifests.item import Item
from render.manifests.tree import Tree, render_tree

_SETTINGS = (settings.FILE, settings.FILE.replace(".yaml", ".yml"))


def estate_root(directory: str) -> Path:
    if not os.path.isdir(directory):
        fix = "name the folder that holds projects/, or start one with: render init"
        raise refusal(Position(directory), Code.MISSING_FILE, "there is no such folder", fix)
    return Path(directory).resolve()


def open_folder(directory: str) -> EstateFiles:
    return EstateFiles(FolderSnapshot(directory, estate_root(directory)))


def open_commit(root: Path, repository: Repository, commit: str) -> EstateFiles:
    """Open the estate whose folder is `root`, as a commit has it."""
    folder = "/".join(root.relative_to(repository.top).parts)
    return EstateFiles(CommitSnapshot(commit[:7], repository, commit, folder), folder)


def rendered(files: EstateFiles) -> Tree:
    return render_tree(files, data_kinds(files))


def sound_items(resolved: Resolved, kinds: Collection[GroupKind]) -> list[Item]:
    """Make one Placement's objects. It has none if it has a fault, which `build` reports."""
    problems = Problems()
    check_placement(resolved.placement, problems)
    with suppress(InputError):
        if resolved.is_whole and not problems.found:
            return [ruled.item for ruled in assemble(resolved, kinds)]
    return []


def data_kinds(files: EstateFiles) -> Collection[GroupKind]:
    """Read the user's own kinds that hold data. The rules mark what the prediction would guard."""
    found = {name: data for name in _SETTINGS if (data := files.read(name))}
    return settings.read_settings(Snapshot("estate", found)).data_kinds


def unread_settings(root: Path, files: EstateFiles) -> list[Diagnostic]:
    """Warn of data kinds that only another folder lists: `render diff` guards them, unmarked."""
    problems = Problems()
    with problems:  # a build needs no Git, and `render diff` reports a file that it cannot read
        for file in _settings_files_around(root):
            there = settings.read_settings(Snapshot("repository", {file.name: file.read_bytes()}))
            missed = sorted(there.data_kinds - {*data_kinds(files)})
            if missed:
                problems.warn(
                    Position(Path(os.path.relpath(file, root)).as_posix()),
                    Code.OUTSIDE_ESTATE,
                    "render build reads only the settings beside projects/, so it puts no prune "
                    "mark on " + ", ".join(f"{kind}.{group}" for group, kind in missed),
                    f"list these dataKinds in a {settings.FILE} beside projects/",
                )
    return problems.warnings


def _settings_files_around(root: Path) -> list[Path]:
    repository = find_repository(root)
    if not repository or repository.bare:
        return []
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = repository.records(*listing, "--", *(f":(glob)**/{name}" for name in _SETTINGS))
    return [repository.top / path for path in paths if (repository.top / path).is_file()]


def unused_pins(files: EstateFiles, tree: Tree) -> list[Diagnostic]:
    """Warn of pins that a renamed environment has left behind, since it then renders nothing."""
    empty = [stage for stage, bundles in tree.estate.pinned.items() if not bundles]
    if not empty:
        return []
    warnings = []
    for name, found in sorted(files.snapshot.children(join(files.root, PINS)).items()):
        if found is FileType.FOLDER and name not in tree.estate.platform.environments:
            cause = f"these pins belong to no environment, and '{empty[0]}' has none"
            fix = f"after a rename, run: git mv {PINS}/{name} {PINS}/{empty[0]}"
            warnings.append(
                Diagnostic(Position(f"{PINS}/{name}"), Code.UNKNOWN_REFERENCE, cause, fix)
            )
    return warnings
