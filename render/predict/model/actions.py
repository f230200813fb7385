"""What happens to each object that changes: created, deleted, skipped and so on."""

from dataclasses import dataclass

from render.flux.controllers import controller_of
from render.predict.load.tree import NOBODY, Key
from render.predict.model.play import Play
from render.predict.model.state import Copy, Risk
from render.predict.verdict import Action


@dataclass(frozen=True, slots=True)
class ObjectResult:
    key: Key
    action: Action
    before: Copy | None
    after: Copy | None
    """As Git has it, which need not be what the cluster gets."""
    risk: Risk | None = None
    held_by: Key | None = None
    """The suspended or stuck applier that does not carry the change out."""


def changed_objects(play: Play) -> dict[Key, ObjectResult]:
    keys = sorted({*play.plan.base.owners, *play.plan.head.owners})
    results = (_result(play, key) for key in keys)
    return {result.key: result for result in results if result}


def _result(play: Play, key: Key) -> ObjectResult | None:
    plan = play.plan
    old, new = plan.base.owners.get(key, {}), plan.head.owners.get(key, {})
    edits = {owner: copy for owner, copy in new.items() if copy not in old.values()}
    before = plan.base.copy(key)
    after = next(iter((edits or new).values()), None)
    risk = play.risks.get(key)
    if before and risk:
        comes_back = risk.returns if after else _is_made_again(play, key)
        action = Action.RECREATED if comes_back else Action.DELETED
        return ObjectResult(key, action, before, after, risk)
    if key in play.refused:
        return ObjectResult(key, Action.REJECTED, before, after)
    if after is None:
        return _of_unlisted(play, key, before) if NOBODY in old else _of_removed(play, key, before)
    if not edits:
        return None
    return _of_edited(play, key, next(iter(edits)), before, after)


def _is_made_again(play: Play, key: Key) -> bool:
    """Tell whether a deleted claim is one of a StatefulSet that is recreated."""
    sets = play.plan.stateful_sets
    return sets.set_of.get(key) in play.risks and sets.is_mounted(key, play.settled)


def _of_unlisted(play: Play, key: Key, before: Copy | None) -> ObjectResult | None:
    """Git never had the object, so it changes only if its StatefulSet leaves it behind."""
    sets = play.plan.stateful_sets
    if key in sets.set_of and not sets.is_mounted(key, play.settled):
        return ObjectResult(key, Action.ORPHANED, before, None)
    return None


def _of_removed(play: Play, key: Key, before: Copy | None) -> ObjectResult | None:
    owner = play.managed.get(key)
    if owner is None:
        return ObjectResult(key, Action.ORPHANED, before, None)
    built = play.plan.head.appliers.get(owner)
    if built and not built.failure:
        return ObjectResult(key, Action.SKIPPED, before, None, held_by=owner)
    return None  # behind a build that fails, so what the head wants is unknown


def _of_edited(
    play: Play, key: Key, owner: Key, before: Copy | None, after: Copy
) -> ObjectResult | None:
    if play.is_held(owner) and play.settled.copy(key) is not after:
        return ObjectResult(key, Action.SKIPPED, before, after, held_by=owner)
    if _is_written(play, key, owner, before, after):
        return ObjectResult(key, Action.CONFIGURED if before else Action.CREATED, before, after)
    if play.plan.is_old_drift(key):
        return None
    return ObjectResult(key, Action.SKIPPED, before, after)


def _is_written(play: Play, key: Key, owner: Key, before: Copy | None, after: Copy) -> bool:
    """Tell whether an owner that is ready gets its copy onto the cluster, if only for a while."""
    plan = play.plan
    if play.settled.copy(key) is not before:
        return True
    # Someone else may have written last. That does not last against an owner that applies again.
    if before and controller_of(owner.id).corrects_drift:
        return plan.once_applied(owner, key, before, after) is not before
    has_rivals = len(plan.head.owners[key]) > 1
    return has_rivals and not plan.head.appliers[owner].spec.skips(None, after.body)
