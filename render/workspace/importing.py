"""What `render import` does."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Position, refusal
from render.estate.files import EstateFiles
from render.files.snapshot import Snapshot
from render.importer.originals import Original, load_originals, named
from render.importer.plan import Destination, ImportPlan, plan_import
from render.importer.platform import rendered_for
from render.layout import PROJECTS
from render.workspace.estates import data_kinds, open_folder
from render.workspace.init import editor_schemas
from render.workspace.opening import open_side
from render.workspace.options import ReadingFlags, tree_options
from render.workspace.transaction import refuse_links


class Import(NamedTuple):
    plan: ImportPlan
    everything: Sequence[Original]
    folder: str | None
    """The estate's, in the repository; None if it lies outside."""


def import_kustomizations(names: Sequence[str], directory: str, flags: ReadingFlags) -> Import:
    """With no names, all that can be. Raises InputError, having changed nothing."""
    side, root = open_side("."), Path(directory).resolve()
    side.focus = ""  # an estate may be in any folder, and its apps in any other
    everything = load_originals(side, tree_options(flags, side)[0])
    wanted = list(dict.fromkeys(found for name in names for found in named(everything, name)))
    if not names:
        wanted = [each for each in everything if each.parent and not rendered_for(each.spec.path)]
    if not wanted:
        cause = "the repository's entries apply no Flux Kustomization"
        raise refusal(None, Code.NO_ENTRY, cause, "name the folder that Flux syncs with --entry")
    top = Path(side.place("")).resolve()
    folder = "/".join(root.relative_to(top).parts) if root.is_relative_to(top) else None
    files = open_folder(directory) if root.exists() else EstateFiles(Snapshot(directory))
    plan = plan_import(wanted, everything, Destination(files, folder, data_kinds(files)))
    if names:
        _refuse_any_left(plan)
    if plan.files:
        schemas = {name: text.encode() for name, text in editor_schemas().items()}
        absent = {name: data for name, data in schemas.items() if files.read(name) is None}
        _write(root, {**absent, **plan.files})
    return Import(plan, everything, folder)


def _refuse_any_left(plan: ImportPlan) -> None:
    faults = [
        Diagnostic(each.manifest.at, Code.CONFLICT, f"cannot import {each}: {cause}", fix)
        for each, (cause, fix) in plan.obstacles.items()
    ]
    for each, project in plan.present.items():
        cause = f"{each} is the Kustomization of Project '{project}' already"
        fix = "edit that spec, or delete it and import again"
        faults.append(Diagnostic(each.manifest.at, Code.DUPLICATE, cause, fix))
    if faults:
        raise InputError(*faults)


def _write(root: Path, files: Mapping[str, bytes]) -> None:
    """All is written aside first, and each Project then arrives whole, by one rename."""
    parts = ("/".join(p.split("/")[:2]) if p.startswith(f"{PROJECTS}/") else p for p in files)
    moves = list(dict.fromkeys(parts))
    refuse_links(root, moves)
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".render-", dir=root) as aside:
            for path, data in files.items():
                Path(aside, path).parent.mkdir(parents=True, exist_ok=True)
                Path(aside, path).write_bytes(data)
            for folder in {(root / path).parent for path in moves}:
                folder.mkdir(parents=True, exist_ok=True)
            for path in moves:
                if (root / path).is_file():
                    shutil.copymode(root / path, Path(aside, path))
                os.replace(Path(aside, path), root / path)
    except OSError as error:
        fix = "check the folder's permissions and the disk, and run again"
        at, cause = Position(os.path.relpath(root)), f"cannot write: {error.strerror}"
        raise refusal(at, Code.UNWRITABLE, cause, fix) from None
