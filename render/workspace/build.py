"""What `render build` does."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Position, refusal
from render.estate.files import EstateFiles
from render.layout import RENDERED
from render.manifests.tree import Tree
from render.workspace import transaction
from render.workspace.estates import estate_root, open_folder, rendered, unread_settings
from render.workspace.staleness import Staleness, staleness
from render.workspace.tracking import Untracked, untracked_files


class BuildOutcome(NamedTuple):
    tree: Tree
    stale: Staleness
    """As rendered/ was found."""
    untracked: Untracked
    undid_a_run: bool = False


def build_estate(directory: str) -> BuildOutcome:
    root = estate_root(directory)
    with transaction.locked(root):
        undid_a_run = transaction.recover(root)
        files = open_folder(directory)
        tree = _rendered(root, files)
        stale = write_tree(root, files, tree, {})
    return BuildOutcome(tree, stale, untracked_files(root, tree), undid_a_run)


def check_estate(directory: str) -> BuildOutcome:
    root = estate_root(directory)
    with transaction.locked(root):
        if transaction.is_interrupted(root):
            cause = "the tree is stale: a run was interrupted"
            raise refusal(Position(RENDERED), Code.STALE, cause, "run: render build")
        files = open_folder(directory)
        tree = _rendered(root, files)
        stale = staleness(tree.files, files)
    transaction.refuse_links(root, stale.missing)
    return BuildOutcome(tree, stale, untracked_files(root, tree))


def _rendered(root: Path, files: EstateFiles) -> Tree:
    tree = rendered(files)
    return tree._replace(warnings=[*unread_settings(root, files), *tree.warnings])


def write_tree(
    root: Path, files: EstateFiles, tree: Tree, along: Mapping[str, bytes | None]
) -> Staleness:
    """Bring rendered/ up to date, in one transaction with the changes `along`."""
    stale = staleness(tree.files, files)
    if stale.foreign:
        cause = "render would write this file, but did not write the one that is there"
        fix = "move it away or delete it; or rename the Project"
        raise InputError(
            *(Diagnostic(Position(path), Code.FOREIGN_FILE, cause, fix) for path in stale.foreign)
        )
    ours = {path: tree.files.get(path) for path in (*stale.missing, *stale.changed, *stale.surplus)}
    transaction.write_all(root, {**ours, **along})
    return stale
