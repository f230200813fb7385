"""What `render promote` does: plan, prove that the result renders, write it all at once."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, InputError, Problems, refusal
from render.estate.environments import Environment
from render.estate.files import EstateFiles
from render.estate.promotion import plan
from render.estate.promotion.pins import content_hash
from render.estate.promotion.plan import Step
from render.estate.promotion.stages import Stages, differing
from render.estate.read import read_sources
from render.estate.resolve import Resolved
from render.files.commits import CommitSnapshot
from render.files.git import find_repository
from render.files.revisions import named_commit
from render.manifests.tree import Tree
from render.text import plural
from render.workspace import transaction
from render.workspace.build import write_tree
from render.workspace.estates import estate_root, open_folder, rendered
from render.workspace.tracking import untracked_files


class PromotionRequest(NamedTuple):
    project: str | None
    """None for all."""
    to: str
    approver: str
    revision: str | None
    reason: str
    take: str | None


def promote_projects(directory: str, request: PromotionRequest) -> list[str]:
    """Promote, and tell what was done."""
    root = estate_root(directory)
    with transaction.locked(root):
        told = ["Undid the changes of an interrupted run."] if transaction.recover(root) else []
        files = open_folder(directory)
        stages = _stages(files)
        target = plan.target_stage(stages, request.to)
        steps = _plan(root, stages, target, request)
        changes = plan.file_changes(stages, target, steps, request.approver)
        tree = _prove(files, files.with_changes(changes)) if steps else rendered(files)
        there = [each for each in tree.placements if each.placement.environment == target]
        plan.refuse_missing_sources(stages, steps, there)
        told += (_describe(step, target) for step in plan.dependencies_first(steps, there))
        told += _dependencies_behind(stages, target, steps, there)
        stale = write_tree(root, files, tree, changes)
    if not steps:
        told.append(f"Nothing to promote to {target.name}.")
    if steps or stale:
        count = plural(len(stale.lines()), "file")
        told.append(f"{count} in rendered/ changed. Review, then commit.")
    return told + [f"warning: {rule}" for rule in untracked_files(root, tree).ignored]


def _stages(files: EstateFiles) -> Stages:
    problems = Problems()
    platform, projects, _ = read_sources(files, problems)
    problems.raise_any()
    return Stages(files, platform, projects)


def _plan(root: Path, stages: Stages, target: Environment, request: PromotionRequest) -> list[Step]:
    reason = {"reason": request.reason} if request.reason else {}
    if request.revision is None:
        steps = plan.steps_on(stages, target, request.project)
        return [step._replace(history={**step.history, **reason}) for step in steps]
    commit, files = _open_revision(root, request.revision)
    try:
        then = _stages(files)
    except InputError as error:
        causes = (d._replace(cause=f"at {request.revision}: {d.cause}") for d in error.diagnostics)
        raise InputError(*causes) from None
    history = {"revision": commit, **reason}
    return plan.steps_from(stages, target, request.project, then, history, request.take)


def _open_revision(root: Path, revision: str) -> tuple[str, EstateFiles]:
    if not (repository := find_repository(root)):
        cause = "--from needs a Git repository, and the estate is in none"
        raise refusal(None, Code.GIT, cause, "commit the estate first")
    if not (commit := named_commit(repository, revision)):
        raise refusal(None, Code.UNKNOWN_REVISION, f"'{revision}' is not a commit", "name another")
    inner = "/".join(root.relative_to(repository.top).parts)
    return commit, EstateFiles(CommitSnapshot(revision, repository, commit, inner), inner)


def _prove(now: EstateFiles, afterwards: EstateFiles) -> Tree:
    """A fault that the estate has anyway is bad input. A new one refuses the promotion."""
    try:
        return rendered(afterwards)
    except InputError as error:
        faults, known = error.diagnostics, Problems()
    with known:
        rendered(now)
    if old := [fault for fault in faults if fault in known.found]:
        raise InputError(*old)
    raise InputError(
        *(
            fault._replace(
                code=Code.PROMOTION_REFUSED, cause=f"the result would not render: {fault.cause}"
            )
            for fault in faults
        )
    )


def _describe(step: Step, target: Environment) -> str:
    if step.after is None:
        return f"Removed {step.project} from {target.name}."
    what = ", ".join(differing(step.before, step.after)) if step.before else "its first pin"
    return f"Promoted {step.project} to {target.name} ({content_hash(step.after)[:8]}): {what}"


def _dependencies_behind(
    stages: Stages, target: Environment, steps: list[Step], there: list[Resolved]
) -> Iterator[str]:
    moved = {step.project for step in steps}
    needed = {name for p, ties in there if p.project.name in moved for name in ties.after} - moved
    for name in sorted(needed):
        if stages.held(target.name, name) != stages.held(target.promote_from or "", name):
            yield f"Note: the dependency {name} is behind {target.promote_from} in {target.name}."
