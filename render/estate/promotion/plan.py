"""Plan a promotion: which pins change, and whether that is allowed."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from graphlib import TopologicalSorter
from typing import NamedTuple

from render.diagnostics import Code, InputError, refusal, suggest
from render.estate.bundle import locate, named_files
from render.estate.environments import Environment
from render.estate.pins.record import Content, History, Pin
from render.estate.pins.set_fields import Assignment, applied, with_assignment
from render.estate.promotion import renames
from render.estate.promotion.stages import Stages, bundle_of, pinned_fields
from render.estate.resolve import Resolved


class Take(StrEnum):
    """What a revision offers."""

    SPECS = "specs"
    PIN = "pin"


class Revision(NamedTuple):
    commit: str
    stages: Stages
    take: Take | None


class Step(NamedTuple):
    project: str
    before: Pin | None
    after: Pin | None
    """None removes the pin."""


class Planner:
    """Works out the steps of one `render promote`. No names stand for all Projects."""

    def __init__(self, stages: Stages, target: str, reason: str | None) -> None:
        self.stages = stages
        self.target = _target_stage(stages, target)
        self.left_alone: list[Pin] = []
        self._reason = reason

    def from_stage_before(self, names: Sequence[str]) -> list[Step]:
        renames.refuse_half_a_rename(self.stages, None)
        source = self.target.promote_from
        history = History(promoted_from=source, reason=self._reason)
        steps = []
        for name in _chosen(names, self.stages.names()):
            offered = self.stages.offered(self.target, name)
            if offered is None and name in self.stages.projects:
                if not names:
                    continue
                cause = f"'{name}' has not reached '{source}', which comes before "
                cause += f"'{self.target.name}'"
                raise _refused(cause, f"first run: render promote {name} --to {source}")
            if self._holds(name, offered):
                continue
            current = self._current(name)
            if not names and current and _stays(current, offered):
                self.left_alone.append(current)
            else:
                steps.append(self._step(name, offered, history))
        return steps

    def from_revision(self, names: Sequence[str], revision: Revision) -> list[Step]:
        """Pass the stages by: take a revision's specs (a hotfix), or its pin (a rollback)."""
        then = revision.stages
        stage_then = renames.name_at_revision(self.target, self.stages, then)
        renames.refuse_half_a_rename(self.stages, stage_then)
        pinned_then = [name for stage, name in then.folders if stage == stage_then]
        steps = []
        for name in _chosen(names, [*then.projects, *pinned_then]):
            old = then.sound_pin(stage_then, name)
            content = self._taken(name, revision, old, is_named=bool(names))
            if content:
                history = History(
                    revision=revision.commit, reason=self._reason, holds_back=self._offer_hash(name)
                )
                formers = [old and old.former_environment, stage_then]
                steps.append(self._step(name, content, history, *formers))
        return steps

    def with_assignments(
        self, names: Sequence[str], assignments: Sequence[Assignment], earlier: Sequence[Step]
    ) -> list[Step]:
        """Set fields over what the stage runs, or will run after the `earlier` steps."""
        planned = {step.project: step.after for step in earlier}
        steps = []
        for name in _chosen(names, [*self.stages.names(), *planned]):
            pin = planned.get(name) or self.stages.pin(self.target.name, name)
            if not pin:
                cause = f"'{name}' is not in '{self.target.name}', so it has no field to set there"
                raise _refused(cause, f"first run: render promote {name} --to {self.target.name}")
            content = self._assigned(pin, assignments)
            if not self._holds(name, content):
                after = pin._replace(content=content, history=self._history_after_set(pin, content))
                steps.append(Step(name, self._current(name), after))
        return steps

    def file_changes(self, steps: Sequence[Step], approver: str | None) -> dict[str, bytes | None]:
        """List what to write and, with None, to remove: also pins that no stage renders."""
        if self.target.needs_approval and not approver:
            cause = f"'{self.target.name}' has 'approval: manual'"
            raise _refused(cause, "add --approved-by NAME, which the pin records")
        replaced = {(self.target.name, step.project) for step in steps}
        changes: dict[str, bytes | None] = {}
        for (stage, name), folder in self.stages.folders.items():
            is_unused = not self.stages.is_pinned(stage) and self.stages.sound_pin(stage, name)
            if is_unused or (stage, name) in replaced:
                changes |= dict.fromkeys(folder.paths)
        for step in steps:
            if step.after:
                history = step.after.history._replace(approved_by=approver)
                changes |= step.after._replace(history=history).on_disk()
        return changes

    def _current(self, name: str) -> Pin | None:
        return self.stages.sound_pin(self.target.name, name)

    def _holds(self, name: str, content: Content | None) -> bool:
        current = self._current(name)
        if current and content:
            return current.content.hash == content.hash
        return content is None and (self.target.name, name) not in self.stages.folders

    def _step(
        self, name: str, content: Content | None, history: History, *formers: str | None
    ) -> Step:
        current = self._current(name)
        if content is None:
            return Step(name, current, None)
        pin = Pin(self.target.name, name, content, history)
        former = current.former_environment if current else None
        return Step(name, current, renames.with_former_name(pin, self.stages, *formers, former))

    def _taken(
        self, name: str, revision: Revision, old: Pin | None, *, is_named: bool
    ) -> Content | None:
        """Choose between a revision's specs and its pin. None if neither would change anything."""
        offers = {Take.SPECS: revision.stages.specs(name), Take.PIN: old.content if old else None}
        current = self._current(name)
        if revision.take:
            offers = {revision.take: offers[revision.take]}
            if is_named and not offers[revision.take]:
                cause = f"that revision has no {revision.take} of '{name}'"
                raise _refused(cause, "name another revision")
        elif current and current.history.revision == revision.commit:
            return None  # the same command again must not take the other of the two
        fresh = [offer for offer in offers.values() if offer and not self._holds(name, offer)]
        if len(fresh) == 2 and fresh[0] != fresh[1]:
            cause = f"at that revision, the specs of '{name}' and its pin in "
            cause += f"'{self.target.name}' differ"
            fix = "add '--take specs' for a hotfix, or '--take pin' to go back to what ran then"
            raise _refused(cause, fix)
        return fresh[0] if fresh else None

    def _assigned(self, pin: Pin, assignments: Sequence[Assignment]) -> Content:
        pinned = pinned_fields(pin, self.target)
        fields = pin.content.set_fields
        for assignment in assignments:
            try:
                fields = with_assignment(pinned, fields, assignment, self._reason or "")
            except InputError as error:
                [fault] = error.diagnostics
                cause = f"in '{pin.project}', as '{pin.environment}' runs it, {fault.cause}"
                raise InputError(fault._replace(cause=cause)) from None
        spec = bundle_of(pin).project.source
        for _, written in named_files(dict(applied(pinned, fields))):
            if isinstance(written, str) and locate(spec, written) not in pin.content.files:
                cause = f"the pin of '{pin.project}' holds no copy of {written}"
                raise _refused(cause, "name the file in the spec, and promote that")
        return Content(pin.content.files, fields)

    def _history_after_set(self, pin: Pin, content: Content) -> History:
        """Keep a rollback's own reason. With no field left, a plain pin holds nothing back."""
        history = pin.history._replace(holds_back=self._offer_hash(pin.project))
        if history.revision:
            return history
        if not content.set_fields:
            history = history._replace(holds_back=None)
        return history._replace(reason=self._reason)

    def _offer_hash(self, name: str) -> str:
        return _hash_of(self.stages.offered(self.target, name))


def _stays(pin: Pin, offered: Content | None) -> bool:
    """Tell whether `--all` leaves a pin alone.

    A pause stays until someone ends it, since a restore may be running. A rollback or a hotfix
    stays until the stage before is known to have moved on.
    """
    if any(field.is_pause for field in pin.content.set_fields):
        return True
    return pin.is_set_by_hand and pin.history.holds_back in (None, _hash_of(offered))


def _hash_of(content: Content | None) -> str:
    return (content or Content({})).hash


def _refused(cause: str, fix: str) -> InputError:
    return refusal(None, Code.PROMOTION_REFUSED, cause, fix)


def _target_stage(stages: Stages, name: str) -> Environment:
    if name not in stages.environments:
        cause = f"there is no environment '{name}'"
        raise refusal(None, Code.UNKNOWN_REFERENCE, cause, suggest(name, stages.environments))
    if not stages.is_pinned(name):
        cause = f"'{name}' has no promoteFrom: it renders the specs as they are"
        fix = "edit the spec and run render build, or name a later stage"
        raise refusal(None, Code.USAGE, cause, fix)
    return stages.environments[name]


def _chosen(names: Sequence[str], known: Iterable[str]) -> list[str]:
    choices = set(known)
    for name in names:
        if name not in choices:
            cause = f"there is no Project '{name}'"
            raise refusal(None, Code.UNKNOWN_REFERENCE, cause, suggest(name, choices))
    return sorted(set(names) or choices)


def refuse_missing_sources(
    stages: Stages, steps: Sequence[Step], placements: Iterable[Resolved]
) -> None:
    """Refuse a copy from a Project with no pin, whose name would be taken for a namespace."""
    moved = {step.project for step in steps}
    for placement, relations in placements:
        stage, name = placement.key
        for copy in relations.copies.values():
            source = copy.source.partition("/")[0]
            if copy.owner or placement.project.retire or source == placement.namespace:
                continue
            if source in stages.projects and name in moved:
                cause = f"'{name}' copies a Secret of '{source}', which is not in '{stage}' yet"
                raise _refused(cause, f"first run: render promote {source} --to {stage}")
            if source in moved and source not in stages.projects:
                cause = f"{placement} still copies a Secret of '{source}'"
                raise _refused(cause, f"promote a version of '{name}' that does not, first")


def dependencies_first(steps: Sequence[Step], placements: Iterable[Resolved]) -> list[Step]:
    """Order the steps as Flux will apply them, with removals last."""
    graph = {placement.project.name: relations.after for placement, relations in placements}
    ranks = {name: rank for rank, name in enumerate(TopologicalSorter(graph).static_order())}
    return sorted(steps, key=lambda step: ranks.get(step.project, len(ranks)))
