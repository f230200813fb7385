"""Refuse to judge an estate whose rendered tree is behind its specs."""

import posixpath
from collections.abc import Callable, Collection, Mapping

from render.kube.diagnostics import Code, Diagnostic, InputError, Position
from render.predict.load.artifact import is_within

_SHOWN = 5


def require_fresh(
    paths: Collection[str],
    read: Callable[[str], bytes],
    focus: str = "",
    links: Mapping[str, str] | None = None,
) -> None:
    """Check each estate among a side's files that is in or around the folder `focus`."""
    for root in _estate_roots(paths, read, focus):
        from render.cli.estates import open_listing, rendered
        from render.cli.staleness import compare

        prefix = f"{root}/" if root else ""
        try:
            tree = rendered(open_listing(paths, read, root, links or {}))
        except InputError as error:
            raise InputError(*(_within(prefix, found) for found in error.diagnostics)) from None
        area = prefix + "rendered/"
        stale = compare(
            tree.files,
            {path[len(prefix) :] for path in paths if path.startswith(area)},
            lambda path, prefix=prefix: read(prefix + path),  # type: ignore[misc]
        )
        if stale:
            lines = stale.lines()
            more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
            cause = "the tree is stale, so it does not show what the specs ask for"
            fix = f"run 'render build{root and ' '}{root}', and commit the result"
            fix = "\n    ".join([fix, *lines[:_SHOWN], *more])
            raise InputError(Diagnostic(Position(area[:-1]), Code.STALE, cause, fix))


def _within(prefix: str, found: Diagnostic) -> Diagnostic:
    return found._replace(at=found.at and found.at._replace(file=prefix + found.at.file))


def _estate_roots(paths: Collection[str], read: Callable[[str], bytes], focus: str) -> list[str]:
    """Folders with specs that have been rendered; the folder in question even if they have not."""
    roots = {focus} | {
        path.partition("rendered/clusters/")[0].removesuffix("/")
        for path in paths
        if "rendered/clusters/" in path
    }
    return [
        root
        for root in sorted(roots)
        if (is_within(focus, root) or is_within(root, focus)) and _has_specs(paths, read, root)
    ]


def _has_specs(paths: Collection[str], read: Callable[[str], bytes], root: str) -> bool:
    starts = (posixpath.join(root, "projects/"), posixpath.join(root, "platform.y"))
    return any(
        b"render/v1" in read(path).replace(b"\0", b"")
        for path in paths
        if path.startswith(starts) and path.endswith((".yaml", ".yml"))
    )
