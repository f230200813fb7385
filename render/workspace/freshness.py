"""Refuse to judge an estate whose rendered tree is behind its specs."""

from contextlib import AbstractContextManager
from functools import partial

from render.diagnostics import Code, Diagnostic, InputError, Position
from render.estate.files import EstateFiles
from render.files.paths import is_within, join
from render.files.snapshot import YAML_SUFFIXES, Snapshot
from render.layout import PLATFORM_FILES, PROJECTS, RENDERED, RENDERED_CLUSTERS
from render.parallel import beside
from render.workspace.estates import rendered
from render.workspace.staleness import staleness
from render.workspace.tracking import ignored_by_git

_SHOWN = 5


def requiring_fresh(side: Snapshot) -> AbstractContextManager[None]:
    """While the block runs, check each estate of a side that is in or around its focus."""
    roots = _estate_roots(side)
    folders = sum(len(side.children(join(root, PROJECTS))) for root in roots)
    return beside(partial(_require_fresh, side, roots), folders)


def _require_fresh(side: Snapshot, roots: list[str]) -> None:
    for root in roots:
        files = EstateFiles(side, root)
        try:
            tree = rendered(files)
        except InputError as error:
            raise InputError(*(_within(root, found) for found in error.diagnostics)) from None
        if not (stale := staleness(tree.files, files)):
            continue
        lines = stale.lines()
        more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
        cause = "the tree is stale, so it does not show what the specs ask for"
        fix = f"run 'render build{root and ' '}{root}', and commit the result"
        fix = "\n    ".join([fix, *lines[:_SHOWN], *more])
        missing = [join(root, path) for path in stale.missing]
        ignored = ignored_by_git(side.repository, missing) if side.repository else []
        raise InputError(
            Diagnostic(Position(join(root, RENDERED)), Code.STALE, cause, fix), *ignored
        )


def _within(root: str, found: Diagnostic) -> Diagnostic:
    return found._replace(at=found.at and found.at._replace(file=join(root, found.at.file)))


def _estate_roots(side: Snapshot) -> list[str]:
    """Folders with specs that have been rendered; the folder in question even if they have not."""
    parts = (path.partition(f"{RENDERED_CLUSTERS}/") for path in side.paths)
    roots = {side.focus} | {before.removesuffix("/") for before, found, _ in parts if found}
    near = (root for root in roots if is_within(side.focus, root) or is_within(root, side.focus))
    return sorted(root for root in near if _has_specs(side, root))


def _has_specs(side: Snapshot, root: str) -> bool:
    starts = tuple(join(root, name) for name in (f"{PROJECTS}/", *PLATFORM_FILES))
    return any(
        b"render/v1" in side.read(path).replace(b"\0", b"")
        for path in side.paths
        if path.startswith(starts) and path.endswith(YAML_SUFFIXES)
    )
