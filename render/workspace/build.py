"""What `render build` does."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Position, refusal
from render.estate.files import EstateFiles
from render.files.git import find_repository
from render.layout import RENDERED
from render.manifests.needs import Need
from render.manifests.tree import Tree
from render.workspace import transaction
from render.workspace.estates import (
    estate_root,
    open_commit,
    open_folder,
    rendered,
    unread_settings,
    unused_pins,
)
from render.workspace.staleness import Staleness, staleness
from render.workspace.tracking import Tracking, tracking


class BuildOutcome(NamedTuple):
    tree: Tree
    stale: Staleness
    """As rendered/ was found."""
    tracking: Tracking
    undid_a_run: bool = False


def build_estate(directory: str) -> BuildOutcome:
    root = estate_root(directory)
    with transaction.locked(root):
        undid_a_run = transaction.recover(root)
        files = open_folder(directory)
        tree = _rendered(root, files)
        stale = write_tree(root, files, tree, {})
    return BuildOutcome(tree, stale, tracking(root, tree), undid_a_run)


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
    return BuildOutcome(tree, stale, tracking(root, tree))


def new_needs(directory: str, tree: Tree) -> Mapping[str, Collection[Need]]:
    """List what each cluster must provide now, and did not have to in the last commit."""
    root = estate_root(directory)
    with suppress(InputError):  # with no commit that renders, all is new
        repository = find_repository(root)
        commit = repository.commit("HEAD") if repository else None
        if repository and commit:
            before = rendered(open_commit(root, repository, commit)).needs
            return {name: {*now} - {*before.get(name, ())} for name, now in tree.needs.items()}
    return tree.needs


def _rendered(root: Path, files: EstateFiles) -> Tree:
    tree = rendered(files)
    warnings = [*unread_settings(root, files), *unused_pins(files, tree), *tree.warnings]
    return tree._replace(warnings=warnings)


def write_tree(
    root: Path, files: EstateFiles, tree: Tree, along: Mapping[str, bytes | None]
) -> Staleness:
    """Bring rendered/ up to date, in one transaction with the changes `along`."""
    stale = staleness(tree.files, files)
    transaction.write_all(root, {**tree_changes(tree, stale), **along})
    return stale


def tree_changes(tree: Tree, stale: Staleness) -> dict[str, bytes | None]:
    """Give the files to write or remove. Raises InputError if one of them is not ours."""
    if stale.foreign:
        cause = "render would write this file, but did not write the one that is there"
        fix = "move it away or delete it; or rename the Project"
        raise InputError(
            *(Diagnostic(Position(path), Code.FOREIGN_FILE, cause, fix) for path in stale.foreign)
        )
    return {path: tree.files.get(path) for path in (*stale.missing, *stale.changed, *stale.surplus)}
