"""Plan a promotion: which pins change, and whether that is allowed."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from render.diagnostics import Code, InputError, Problems, refusal, suggest
from render.estate.environments import Environment
from render.estate.promotion.pins import Pin
from render.estate.promotion.stages import Content, Stages
from render.estate.resolve import Resolved


class Step(NamedTuple):
    project: str
    before: Content | None
    after: Content | None
    """None removes the pin."""
    history: Mapping[str, str]


def refused(cause: str, fix: str) -> InputError:
    return refusal(None, Code.PROMOTION_REFUSED, cause, fix)


def target_stage(stages: Stages, name: str) -> Environment:
    environments = stages.platform.environments
    if name not in environments:
        cause = f"there is no environment '{name}'"
        raise refusal(None, Code.UNKNOWN_REFERENCE, cause, suggest(name, environments))
    if not environments[name].promote_from:
        cause = f"'{name}' has no promoteFrom: it renders the specs as they are"
        raise refusal(None, Code.USAGE, cause, "run render build, or name a later stage")
    return environments[name]


def chosen(project: str | None, known: Iterable[str]) -> list[str]:
    """One Project, or with None all."""
    names = sorted(set(known))
    if project is not None and project not in names:
        cause = f"there is no Project '{project}'"
        raise refusal(None, Code.UNKNOWN_REFERENCE, cause, suggest(project, names))
    return names if project is None else [project]


def steps_on(stages: Stages, target: Environment, project: str | None) -> list[Step]:
    """One stage on."""
    source, steps = target.promote_from or "", []
    for name in chosen(project, stages.names()):
        offered = stages.held(source, name)
        if offered is None and name in stages.projects:
            if project is None:
                continue
            cause = f"'{name}' has not reached '{source}', which comes before '{target.name}'"
            raise refused(cause, f"first run: render promote {name} --to {source}")
        steps += _step(stages, target, name, offered, {"promotedFrom": source})
    return steps


def steps_from(
    stages: Stages,
    target: Environment,
    project: str | None,
    then: Stages,
    history: Mapping[str, str],
    take: str | None,
) -> list[Step]:
    """Past the stages: a revision's specs (a hotfix), or the pin that it had (a rollback)."""
    steps = []
    pinned_then = (name for stage, name in then.folders if stage == target.name)
    for name in chosen(project, [*then.projects, *pinned_then]):
        current, old = _sound_pin(stages, target.name, name), _sound_pin(then, target.name, name)
        if not take and current and current.history.get("revision") == history["revision"]:
            continue
        offers = {"specs": then.specs(name), "pin": old and old.files}
        if take and not offers[take] and project:
            raise refused(f"that revision has no {take} of '{name}'", "name another revision")
        fresh = [
            offer
            for source, offer in offers.items()
            if offer and take in (None, source) and offer != (current and current.files)
        ]
        if len(fresh) == 2 and fresh[0] != fresh[1]:
            cause = f"at that revision, the specs of '{name}' and its pin in '{target.name}' differ"
            fix = "add '--take specs' for a hotfix, or '--take pin' to go back to what ran then"
            raise refused(cause, fix)
        if fresh:
            steps += _step(stages, target, name, fresh[0], history)
    return steps


def _sound_pin(stages: Stages, stage: str, name: str) -> Pin | None:
    """An edited pin counts as none, so that promoting over it mends it."""
    with Problems():
        return stages.pin(stage, name)
    return None


def _step(
    stages: Stages, target: Environment, name: str, new: Content | None, history: Mapping[str, str]
) -> list[Step]:
    current = _sound_pin(stages, target.name, name)
    unchanged = (
        current.files == new if current else (target.name, name) not in stages.folders and not new
    )
    return [] if unchanged else [Step(name, current.files if current else None, new, history)]


def file_changes(
    stages: Stages, target: Environment, steps: Sequence[Step], approver: str | None
) -> dict[str, bytes | None]:
    """What to write and, with None, to remove: also the pins of stages that no longer take any."""
    if steps and target.needs_approval and not approver:
        cause = f"'{target.name}' has 'approval: manual'"
        raise refused(cause, "add --approved-by NAME, which the pin records")
    moved = {(target.name, step.project) for step in steps}
    changes: dict[str, bytes | None] = {
        path: None
        for key, paths in stages.folders.items()
        if key in moved or (steps and _is_unused_pin(stages, *key))
        for path in paths
    }
    for step in steps:
        if step.after:
            history = {**step.history, **({"approvedBy": approver} if approver else {})}
            changes |= Pin(target.name, step.project, step.after, history).on_disk()
    return changes


def _is_unused_pin(stages: Stages, stage: str, name: str) -> bool:
    return not stages.is_pinned(stage) and _sound_pin(stages, stage, name) is not None


def refuse_missing_sources(
    stages: Stages, steps: Sequence[Step], placements: Iterable[Resolved]
) -> None:
    """Where a source's Project has no pin, its name would be taken for a plain namespace."""
    moved = {step.project for step in steps}
    for placement, ties in placements:
        stage, name = placement.key
        for copy in ties.copies.values():
            source = copy.source.partition("/")[0]
            if copy.project or placement.project.retire or source == placement.namespace:
                continue
            if source in stages.projects and name in moved:
                cause = f"'{name}' copies a Secret of '{source}', which is not in '{stage}' yet"
                raise refused(cause, f"first run: render promote {source} --to {stage}")
            if source in moved and source not in stages.projects:
                cause = f"{placement} still copies a Secret of '{source}'"
                raise refused(cause, f"promote a version of '{name}' that does not, first")


def dependencies_first(steps: Sequence[Step], placements: Iterable[Resolved]) -> list[Step]:
    """Dependencies first, removals last."""
    graph = {placement.project.name: ties.after for placement, ties in placements}
    ranks = {name: rank for rank, name in enumerate(TopologicalSorter(graph).static_order())}
    return sorted(steps, key=lambda step: ranks.get(step.project, len(ranks)))
