"""Refuse to judge an estate whose rendered tree is behind its specs."""

import shlex
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

from render.diagnostics import Code, Diagnostic, InputError, Position
from render.estate.files import EstateFiles
from render.files.paths import is_within, join
from render.files.snapshot import YAML_SUFFIXES, Snapshot
from render.layout import PLATFORM_FILES, PROJECTS, RENDERED, RENDERED_CLUSTERS
from render.parallel import beside
from render.workspace.estates import rendered
from render.workspace.staleness import Staleness, staleness
from render.workspace.tracking import ignored_by_git

_SHOWN = 5


def requiring_fresh(side: Snapshot, roots: Sequence[str]) -> AbstractContextManager[None]:
    """While the block runs, check the estates in these folders."""
    folders = sum(len(side.children(join(root, PROJECTS))) for root in roots)
    return beside(partial(_require_fresh, side, roots), folders)


def estate_roots(side: Snapshot) -> list[str]:
    """Find the estates in or around the focus that were rendered; the focus even if it was not."""
    roots = {side.focus}
    for path in side.paths:
        before, found, _ = path.partition(f"{RENDERED_CLUSTERS}/")
        if found:
            roots.add(before.removesuffix("/"))
    near = (root for root in roots if is_within(side.focus, root) or is_within(root, side.focus))
    return sorted(root for root in near if _has_specs(side, root))


def in_repository(root: str, at: Position) -> Position:
    """Turn a place in an estate into a place in its repository."""
    return at._replace(file=join(root, at.file))


def _require_fresh(side: Snapshot, roots: Sequence[str]) -> None:
    for root in roots:
        files = EstateFiles(side, root)
        try:
            tree = rendered(files)
        except InputError as error:
            raise InputError(*(_moved(root, fault) for fault in error.diagnostics)) from None
        stale = staleness(tree.files, files)
        if stale:
            missing = [join(root, path) for path in stale.missing]
            ignored = ignored_by_git(side.repository, missing) if side.repository else []
            raise InputError(_stale_tree(root, stale), *ignored)


def _stale_tree(root: str, stale: Staleness) -> Diagnostic:
    build = f"render build {shlex.quote(root)}" if root else "render build"
    if stale.conflicted:
        cause = "the tree is stale: a merge conflict is left in it"
        fix = f"do not edit it; run: {build} && git add {shlex.quote(join(root, RENDERED))}"
    else:
        cause = "the tree is stale, so it does not show what the specs ask for"
        fix = f"run '{build}', and commit the result"
    lines = stale.lines()
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more"]
    at = Position(join(root, RENDERED))
    return Diagnostic(at, Code.STALE, cause, "\n    ".join([fix, *lines]))


def _moved(root: str, fault: Diagnostic) -> Diagnostic:
    return fault._replace(at=in_repository(root, fault.at)) if fault.at else fault


def _has_specs(side: Snapshot, root: str) -> bool:
    starts = tuple(join(root, name) for name in (f"{PROJECTS}/", *PLATFORM_FILES))
    return any(
        b"render/v1" in side.read(path).replace(b"\0", b"")
        for path in side.paths
        if path.startswith(starts) and path.endswith(YAML_SUFFIXES)
    )
