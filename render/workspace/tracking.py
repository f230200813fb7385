"""Which of an estate's files would be missing from a commit."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Position
from render.estate.pins.record import RECORD
from render.estate.placement import Placement
from render.estate.platform import NO_PLATFORM
from render.files.git import Repository, find_repository
from render.files.paths import folders_above
from render.layout import PINS, pin_folder
from render.manifests.tree import Tree
from render.text import plural


class Tracking(NamedTuple):
    missing_outputs: Collection[str] = ()
    """Rendered files that wait for `git add`, although their Project's spec does not."""
    missing_inputs: Collection[str] = ()
    """Specs, and files of theirs, that wait for `git add`, although their rendered files do not."""
    drafts_in_git: Collection[str] = ()
    """The rendered folders and files that Git has of a Project whose spec it lacks."""
    ignored: Collection[Diagnostic] = ()


def tracking(root: Path, tree: Tree) -> Tracking:
    with suppress(InputError):  # a build needs no Git
        repository = find_repository(root)
        if repository and not repository.ignores("/".join(root.relative_to(repository.top).parts)):
            return _compare_with_index(Repository(root), tree)
    return Tracking()


def ignored_by_git(repository: Repository, paths: Collection[str]) -> list[Diagnostic]:
    return [] if repository.bare else _by_rule(repository.ignore_rules(paths))


def _compare_with_index(estate: Repository, tree: Tree) -> Tracking:
    root = estate.top
    tracked = set(estate.records("ls-files", "-z"))
    tracked_folders = {path.rpartition("/")[0] for path in tracked}
    pins = (file.relative_to(root).as_posix() for file in root.glob(f"{PINS}/**/*"))
    untracked = [path for path in (*tree.files, *pins) if path not in tracked]
    untracked = [path for path in untracked if (root / path).is_file()]
    ignored = estate.ignore_rules(untracked)

    missing_inputs: set[str] = set()
    drafts: set[str] = set()
    drafts_in_git: set[str] = set()
    for placement, _ in tree.placements:
        lacking = _lacking(_inputs(placement), tracked)
        if not lacking:
            continue
        outputs = {placement.folder, placement.kustomization_file}
        in_git = {path for path in outputs if path in tracked or path in tracked_folders}
        if in_git:
            missing_inputs |= lacking
        if lacking & _defining_files(placement):
            drafts |= outputs
            drafts_in_git |= in_git

    missing_outputs = [
        path
        for path in untracked
        if path in tree.files
        and path not in ignored
        and drafts.isdisjoint((path, path.rpartition("/")[0]))
    ]
    return Tracking(
        missing_outputs, sorted(missing_inputs), sorted(drafts_in_git), _by_rule(ignored)
    )


def _lacking(paths: Iterable[str], tracked: Collection[str]) -> set[str]:
    """A file is in Git too if a link or a submodule above it is."""
    untracked = (path for path in paths if path not in tracked)
    return {path for path in untracked if not any(f in tracked for f in folders_above(path))}


def _defining_files(placement: Placement) -> set[str]:
    """List the files without which there would be no such Placement."""
    spec = placement.bundle.project.source
    files = {f"{pin_folder(*placement.key)}/{RECORD}" if spec.pin else spec.path}
    if placement.environment.is_file:
        files.add(placement.environment.source.path)
    return files


def _inputs(placement: Placement) -> set[str]:
    bundle = placement.bundle
    specs = [spec.source.path for spec in (bundle.project, *bundle.claims.values())]
    own = {bundle.project.source.pin + path for path in (*specs, *bundle.files)}
    if placement.platform.spec is not NO_PLATFORM:
        own.add(placement.platform.spec.source.path)
    return own | _defining_files(placement)


def _by_rule(ignored: Mapping[str, tuple[Position, str]]) -> list[Diagnostic]:
    by_rule: dict[tuple[Position, str], list[str]] = {}
    for path, rule in ignored.items():
        by_rule.setdefault(rule, []).append(path)
    diagnostics = []
    for (at, pattern), paths in by_rule.items():
        lacking = paths[0] if len(paths) == 1 else f"{paths[0]} and more"
        cause = f"the rule '{pattern}' makes Git ignore {plural(len(paths), 'file')} that render "
        cause += f"writes, so a commit would lack {lacking}"
        fix = "change the rule, or add them with: git add --force"
        diagnostics.append(Diagnostic(at, Code.STALE, cause, fix))
    return diagnostics
