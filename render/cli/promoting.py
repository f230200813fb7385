"""What `render promote` does: plan, prove that the result renders, write it all at once."""

from pathlib import Path
from typing import NamedTuple

from render.cli import transaction
from render.cli.boundary import say
from render.cli.building import finish_interrupted, write_tree
from render.cli.estates import open_folder, open_listing, rendered
from render.cli.processes import on_every_core
from render.estate import promotion
from render.estate.files import Files, Overlay
from render.estate.pins import content_hash
from render.estate.platform import Environment
from render.estate.promotion import Step
from render.estate.read import read_sources
from render.estate.resolve import Resolved
from render.estate.stages import Stages, differing
from render.kube.diagnostics import Code, InputError, Problems, refusal
from render.kube.text import plural
from render.manifests.tree import Tree


class Request(NamedTuple):
    project: str | None
    """None for all."""
    to: str
    approver: str
    revision: str | None
    reason: str
    take: str | None


def promote(directory: str, request: Request) -> None:
    folder = open_folder(directory)
    with transaction.locked(folder.root):
        finish_interrupted(folder.root)
        stages = _stages(folder)
        target = promotion.target_stage(stages, request.to)
        steps = _plan(folder.root, stages, target, request)
        changes = promotion.file_changes(stages, target, steps, request.approver)
        tree = _prove(folder, Overlay(folder, changes)) if steps else rendered(folder)
        there = [each for each in tree.placements if each.placement.environment == target]
        promotion.refuse_missing_sources(stages, steps, there)
        stale = write_tree(folder.root, tree, changes)
    for step in promotion.in_order(steps, there):
        say(_describe(step, target))
    if not steps:
        say(f"Nothing to promote to {target.name}.")
    _note_dependencies_behind(stages, target, steps, there)
    if steps or stale:
        say(f"{plural(len(stale.lines()), 'file')} in rendered/ changed. Review, then commit.")


def _stages(files: Files) -> Stages:
    problems = Problems()
    platform, projects, _ = read_sources(files, problems, on_every_core)
    problems.raise_any()
    return Stages(files, platform, projects)


def _plan(root: str, stages: Stages, target: Environment, request: Request) -> list[Step]:
    reason = {"reason": request.reason} if request.reason else {}
    if request.revision is None:
        steps = promotion.steps_on(stages, target, request.project)
        return [step._replace(history={**step.history, **reason}) for step in steps]
    commit, files = _open_revision(root, request.revision)
    try:
        then = _stages(files)
    except InputError as error:
        causes = (d._replace(cause=f"at {request.revision}: {d.cause}") for d in error.diagnostics)
        raise InputError(*causes) from None
    history = {"revision": commit, **reason}
    return promotion.steps_from(stages, target, request.project, then, history, request.take)


def _open_revision(root: str, revision: str) -> tuple[str, Files]:
    from render.predict.load.git import find_repository
    from render.predict.load.revisions import resolve
    from render.predict.load.sides import CommitSide

    if not (repository := find_repository(Path(root))):
        cause = "--from needs a Git repository, and the estate is in none"
        raise refusal(None, Code.GIT, cause, "commit the estate first")
    if not (commit := resolve(repository, revision)):
        raise refusal(None, Code.UNKNOWN_REVISION, f"'{revision}' is no commit", "name another")
    side = CommitSide(revision, repository, commit)
    inner = "/".join(Path(root).relative_to(repository.top).parts)
    links = {link: side.link_target(link) for link in side.links}
    return commit, open_listing(side.paths, side.read, inner, links)


def _prove(now: Files, afterwards: Files) -> Tree:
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


def _note_dependencies_behind(
    stages: Stages, target: Environment, steps: list[Step], there: list[Resolved]
) -> None:
    moved = {step.project for step in steps}
    needed = {name for p, ties in there if p.project.name in moved for name in ties.after} - moved
    for name in sorted(needed):
        if stages.held(target.name, name) != stages.held(target.promote_from or "", name):
            say(f"Note: the dependency {name} is behind {target.promote_from} in {target.name}.")
