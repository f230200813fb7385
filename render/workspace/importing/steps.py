"""The three things that `render import` can write. Each is one transaction."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Position, refusal
from render.files.git import Repository
from render.files.paths import is_within, join
from render.importer.handover.edits import HandOver, plan_hand_over
from render.importer.handover.trial_build import hand_over_faults
from render.importer.plan import Imported, ImportPlan
from render.layout import PLATFORM_FILES, RENDERED
from render.text import plural
from render.workspace import transaction
from render.workspace.build import tree_changes
from render.workspace.estates import open_folder
from render.workspace.importing.opening import Workplace, opened, refuse
from render.workspace.importing.protection import Protection, plan_protection
from render.workspace.marks.on_disk import StoredFiles
from render.workspace.options import ReadingFlags
from render.workspace.staleness import staleness

_SHOWN = 10


class Outcome(NamedTuple):
    plan: ImportPlan
    folder: str | None
    """The estate's, in the repository; None if it lies outside."""
    pending: Sequence[Imported] = ()
    """Those that have a Project, or will have, and were still hand-written."""
    hand_over: HandOver = HandOver({}, {}, {})
    protection: Protection = Protection({}, [], [], {})


def write_specs(names: Sequence[str], directory: str, flags: ReadingFlags) -> Outcome:
    """Write only the specs; with no names, all that can be. Raises InputError."""
    with opened(names, directory, flags) as place:
        plan = place.planner.plan()
        place.require_named(plan)
        place.require_new(plan)
        outcome = Outcome(plan, place.to.folder, plan.imported)
        if plan.imported and place.to.folder is not None:
            hand_over = _hand_over(plan, plan.imported, place, StoredFiles(place.tree))
            outcome = outcome._replace(hand_over=hand_over)
        _require_same_platform(place)
        transaction.write_all(place.root, place.new_files(plan))
    return outcome


def protect(names: Sequence[str], directory: str, flags: ReadingFlags) -> Outcome:
    """Write the marks that the hand-over needs. Raises InputError, having changed nothing."""
    with opened(names, directory, flags) as place:
        stored = StoredFiles(place.tree)
        outcome = _plan_both_steps(place, stored)
        stored.require_unchanged()
        transaction.write_all(place.top, outcome.protection.files)
    return outcome


def hand_over(names: Sequence[str], directory: str, flags: ReadingFlags) -> Outcome:
    """Replace the hand-written files by Projects. Raises InputError, having changed nothing."""
    with opened(names, directory, flags) as place:
        repository = place.tree.repository
        if not repository or not repository.commit("HEAD"):
            cause = "the marks are not committed: this folder has no Git commit"
            raise refusal(None, Code.GIT, cause, "run --step protect, and commit its edits first")
        stored = StoredFiles(place.tree)
        outcome = _plan_both_steps(place, stored)
        if outcome.pending:
            _require_marks(outcome.protection)
            changes = _all_changes(outcome.plan, outcome.hand_over, place)
            _require_committed(place, repository, {*changes, *_files_read(outcome.pending)})
            _require_no_ignored_file(place, changes)
            stored.require_unchanged()
            transaction.write_all(place.top, changes)
    return outcome


def _plan_both_steps(place: Workplace, stored: StoredFiles) -> Outcome:
    """Give up what either step could not do, so that both steps take the same Kustomizations."""
    folder = place.to.folder
    if folder is None:
        cause = "the estate is outside the repository, so Flux cannot apply it"
        raise refusal(None, Code.USAGE, cause, "give --dir a folder of the repository")
    while True:
        plan = place.planner.plan()
        place.require_named(plan)
        by_hand = [
            e for e in plan.present if not is_within(e.original.folder, join(folder, RENDERED))
        ]
        pending = [*plan.imported, *by_hand]
        if not pending:
            return Outcome(plan, folder)
        _require_whole(by_hand, pending)
        protection = plan_protection(pending, place, stored.read)
        obstacles = protection.obstacles
        if not obstacles:
            edits = _hand_over(plan, pending, place, stored)
            after = place.load_with(_all_changes(plan, edits, place))
            obstacles = hand_over_faults(edits, pending, place.everything, after)
            if not obstacles:
                return Outcome(plan, folder, pending, edits, protection)
        written = {each.original for each in by_hand}
        refuse({each: obstacle for each, obstacle in obstacles.items() if each in written})
        place.planner.give_up(obstacles)


def _hand_over(
    plan: ImportPlan, pending: Sequence[Imported], place: Workplace, stored: StoredFiles
) -> HandOver:
    return plan_hand_over(plan, pending, place.everything, place.tree, place.to, stored.read)


def _all_changes(plan: ImportPlan, edits: HandOver, place: Workplace) -> dict[str, bytes | None]:
    """Give the specs, the rendered tree and the edits, by path in the repository."""
    assert plan.tree and place.to.folder is not None
    stale = staleness(plan.tree.files, place.to.files)
    in_estate = {**place.new_files(plan), **tree_changes(plan.tree, stale)}
    return {**edits.changes, **{join(place.to.folder, p): data for p, data in in_estate.items()}}


def _require_whole(by_hand: Sequence[Imported], pending: Sequence[Imported]) -> None:
    """Refuse a spec that was edited, or left behind, so that it lacks one of the objects."""
    rendered = {(each.original.cluster, name) for each in pending for name in each.rendered}
    for original, place, _ in by_hand:
        for name, found in original.objects.items():
            is_project = any(name == each.original.id for each in pending)
            if (original.cluster, name) not in rendered and not is_project:
                cause = f"Project '{place.project}' does not render {name}, which Flux would prune"
                fix = "add it to the spec, or delete the spec and run this again"
                raise refusal(found.at, Code.CONFLICT, cause, fix)


def _require_same_platform(place: Workplace) -> None:
    """Refuse to overwrite an edit that was saved while the import was planned."""
    now = open_folder(str(place.root)) if place.root.is_dir() else place.to.files
    for name in PLATFORM_FILES:
        if now.read(name) != place.to.files.read(name):
            cause = "the file was edited during this run; no file was changed"
            raise refusal(Position(name), Code.CONFLICT, cause, "run again")


def _require_marks(protection: Protection) -> None:
    if protection.marked:
        first = protection.marked[0].found
        cause = f"the marks are not committed: {first.id} lacks the prune mark"
        if len(protection.marked) > 1:
            cause += f", like {plural(len(protection.marked) - 1, 'other object')}"
        fix = "run this with --step protect, and merge its edits first"
        raise refusal(first.at, Code.CONFLICT, cause, fix)


def _files_read(pending: Sequence[Imported]) -> Iterable[str]:
    for original, _, _ in pending:
        yield from original.files
        if original.manifest.at:
            yield original.manifest.at.file


def _require_committed(place: Workplace, repository: Repository, paths: Collection[str]) -> None:
    """Refuse edited files, so that the marks are in a commit and Git has all that is removed."""
    listing = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    uncommitted = {repository.top / record[3:] for record in repository.records(*listing)}
    edited = sorted(path for path in paths if place.top / path in uncommitted)
    cause = "the hand-over would touch this file, and it has edits that are not committed"
    fix = "commit it; if the edits are the marks, merge them and wait until Flux has applied them"
    if edited:
        raise InputError(
            *(Diagnostic(Position(p), Code.CONFLICT, cause, fix) for p in edited[:_SHOWN])
        )


def _require_no_ignored_file(place: Workplace, changes: Mapping[str, bytes | None]) -> None:
    """Refuse to write a file that Git ignores: the commit would lack it."""
    new = [
        path for path, data in changes.items() if data is not None and path not in place.tree.paths
    ]
    ignored = Repository(place.top).ignore_rules(new)
    for path, (at, pattern) in ignored.items():
        if not path.startswith(join(place.to.folder or "", ".render/")):
            cause = f"the hand-over would write {path}, which Git ignores by '{pattern}'"
            raise refusal(at, Code.CONFLICT, cause, "make an exception to that rule, and commit it")
