"""What `render promote` does: plan, prove that the result renders, write it all at once."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Problems, refusal
from render.estate.files import EstateFiles
from render.estate.pins.record import RECORD, Pin
from render.estate.pins.set_fields import Assignment, spelled
from render.estate.promotion import plan
from render.estate.promotion.plan import Planner, Revision, Step, Take
from render.estate.promotion.stages import Stages, differing_files
from render.estate.read import read_sources
from render.estate.resolve import Resolved
from render.files.git import find_repository
from render.files.revisions import named_commit
from render.manifests.tree import Tree
from render.text import plural
from render.workspace import transaction
from render.workspace.build import write_tree
from render.workspace.estates import estate_root, open_commit, open_folder, rendered
from render.workspace.tracking import tracking


class PromotionRequest(NamedTuple):
    projects: Sequence[str]
    """Empty for all."""
    to: str
    approver: str | None
    reason: str | None
    revision: str | None
    take: Take | None
    assignments: Sequence[Assignment]


def promote_projects(directory: str, request: PromotionRequest) -> list[str]:
    """Promote, and give the lines that say what was done."""
    root = estate_root(directory)
    lines = []
    with transaction.locked(root):
        if transaction.recover(root):
            lines.append("Undid the changes of an interrupted run.")
        files = open_folder(directory)
        planner = Planner(_stages(files), request.to, request.reason)
        steps = _plan(root, planner, request)
        lines += map(_describe_left_alone, planner.left_alone)
        if not steps:
            return [*lines, f"Nothing to promote to {request.to}."]
        changes = planner.file_changes(steps, request.approver)
        tree = _prove(files, files.with_changes(changes))
        there = [each for each in tree.placements if each.placement.environment.name == request.to]
        plan.refuse_missing_sources(planner.stages, steps, there)
        for step in plan.dependencies_first(steps, there):
            lines += _describe(step, planner, request)
        if not request.assignments:
            lines += _dependencies_behind(planner, steps, there)
        stale = write_tree(root, files, tree, changes)
    lines.append(f"{plural(len(stale.lines()), 'file')} in rendered/ changed. Review, then commit.")
    return lines + [f"warning: {rule}" for rule in tracking(root, tree).ignored]


def _stages(files: EstateFiles) -> Stages:
    problems = Problems()
    platform, projects, _ = read_sources(files, problems)
    problems.raise_any()
    return Stages(files, platform, projects)


def _plan(root: Path, planner: Planner, request: PromotionRequest) -> list[Step]:
    if request.revision is None and not request.assignments:
        return planner.from_stage_before(request.projects)
    steps = []
    if request.revision is not None:
        revision = _open_revision(root, request.revision, request.take)
        steps = planner.from_revision(request.projects, revision)
    if request.assignments:
        steps = planner.with_assignments(request.projects, request.assignments, steps)
    return steps


def _open_revision(root: Path, name: str, take: Take | None) -> Revision:
    repository = find_repository(root)
    if not repository:
        cause = "--from needs a Git repository, and the estate is in none"
        raise refusal(None, Code.GIT, cause, "commit the estate first")
    commit = named_commit(repository, name)
    if not commit:
        raise refusal(None, Code.UNKNOWN_REVISION, f"'{name}' is not a commit", "name another")
    try:
        return Revision(commit, _stages(open_commit(root, repository, commit)), take)
    except InputError as error:
        faults = (fault._replace(cause=f"at {name}: {fault.cause}") for fault in error.diagnostics)
        raise InputError(*faults) from None


def _prove(now: EstateFiles, afterwards: EstateFiles) -> Tree:
    """Render the result. A fault that the estate has anyway is bad input; a new one refuses."""
    try:
        return rendered(afterwards)
    except InputError as error:
        faults = error.diagnostics
    known = Problems()
    with known:
        rendered(now)
    old = [fault for fault in faults if fault in known.found]
    if old:
        raise InputError(*old)
    refusals = []
    for fault in faults:
        cause = f"the result would not render: {fault.cause}"
        is_unwritten = fault.at and fault.at.file.endswith(f"/{RECORD}")  # a field of --set
        at = None if is_unwritten else fault.at
        refusals.append(Diagnostic(at, Code.PROMOTION_REFUSED, cause, fault.fix))
    raise InputError(*refusals)


def _describe(step: Step, planner: Planner, request: PromotionRequest) -> Iterator[str]:
    name, before, after = step
    stage = request.to
    if request.assignments and request.revision is None and before and after:
        yield from _describe_set(before, after)
        return
    if after is None:
        yield f"Removed {name} from {stage}."
    else:
        changed = differing_files(before.content, after.content) if before else ["its first pin"]
        changed += map(str, after.content.set_fields)
        what = ", ".join(changed) or "no field is set by hand any more"
        yield f"Promoted {name} to {stage} ({after.content.hash[:8]}): {what}"
    if before and before.is_set_by_hand:
        yield f"  This overrides what was set by hand there: {'; '.join(before.reasons)}"
    if after and request.revision is None:
        yield from _fields_left_behind(planner, after)


def _fields_left_behind(planner: Planner, pin: Pin) -> Iterator[str]:
    source = planner.target.promote_from or pin.environment
    held = planner.stages.held(source, pin.project) or pin.content
    for field in held.set_fields:
        if field not in pin.content.set_fields:
            yield f"  {field} stays in {source}."


def _describe_set(before: Pin, after: Pin) -> Iterator[str]:
    where = f"{after.project} in {after.environment}"
    now = after.content.set_fields
    for field in now:
        if field not in before.content.set_fields:
            yield f"Set {field} for {where}."
    for field in before.content.set_fields:
        if all(field.path != other.path for other in now):
            yield f"{spelled(field.path)} is no longer set by hand for {where}."


def _describe_left_alone(pin: Pin) -> str:
    return (
        f"Left {pin.project} alone in {pin.environment}, where it was set by hand: "
        f"{'; '.join(pin.reasons)}\n"
        f"  To override that, name it: render promote {pin.project} --to {pin.environment}"
    )


def _dependencies_behind(
    planner: Planner, steps: Sequence[Step], there: Sequence[Resolved]
) -> Iterator[str]:
    stages, target = planner.stages, planner.target
    moved = {step.project for step in steps}
    needed: set[str] = set()
    for placement, relations in there:
        if placement.project.name in moved:
            needed.update(relations.after)
    for name in sorted(needed - moved):
        if stages.held(target.name, name) != stages.offered(target, name):
            yield f"Note: the dependency {name} is behind {target.promote_from} in {target.name}."
