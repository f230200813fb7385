"""Writes and deletions, and what follows from them whichever controller asks."""

from collections.abc import Iterable

from render.kube.objects import is_same
from render.predict.apiserver.refusal import Refusal
from render.predict.load.tree import Key
from render.predict.model.cascade import SCOPES, may_be_collected, takes_along
from render.predict.model.simulation import Simulation
from render.predict.model.state import Cause, Copy, Live, Loss, State, Status


def dry_run(simulation: Simulation, state: State, key: Key, desired: Copy) -> Refusal | None:
    live = state.copy(key)
    is_terminating = simulation.premise.terminates_slowly and key in state.lost
    if live is None and state.lost and not is_terminating:
        for container in simulation.plan.containers(key):
            is_gone = container in state.lost and container not in state.live
            if is_gone and container.id.group_kind in SCOPES:
                fix = f"keep {container} in Git for as long as anything needs it"
                return Refusal(f"{container} is deleted", fix, invalid=False, missing=container.id)
    return simulation.plan.refusal(key, live, desired)


def persist(simulation: Simulation, state: State, key: Key, new: Live) -> None:
    """Write an object, and wake whoever that concerns: an applier with a new spec, for one."""
    old = state.copy(key)
    if old and old is not new.copy and may_be_collected(old.body, new.copy.body):
        delete(simulation, state, Loss(Cause.COLLECTED, (new.owner, key), old, sure=False))
    state.live[key] = new
    if old is None:
        state.due.update(state.refused)
    if old is not new.copy:
        _notify_readers(simulation, state, key)
    is_applier = key in simulation.appliers and state.status.get(key) is not Status.DELETING
    if is_applier and not (old and is_same(old.body.get("spec"), new.copy.body.get("spec"))):
        state.status[key] = Status.PENDING
        state.due.add(key)


def in_deletion_order(keys: Iterable[Key]) -> list[Key]:
    """Sort objects so that Namespaces and CRDs go last."""
    return sorted(keys, key=lambda key: (key.id.group_kind in SCOPES, key))


def delete(
    simulation: Simulation, state: State, loss: Loss, orphans_dependants: bool = False
) -> None:
    """Delete an object. A Namespace, a CRD or an owner takes its objects along, marked or not."""
    key = loss.chain[-1]
    if key not in state.lost or (loss.sure and not state.lost[key].sure):
        state.lost[key] = loss
    if key in state.status:  # its finalizer holds it
        state.status[key] = Status.DELETING
        state.due.add(key)
        return
    remove(simulation, state, key, is_noticed=loss.cause is not Cause.FORCED)
    if orphans_dependants and key.id.group_kind not in SCOPES:
        return
    for inner in simulation.contents(key):
        live = state.copy(inner)
        if live and takes_along(key, loss.copy.body, inner, live.body):
            taken = Loss(Cause.CONTAINED, (*loss.chain, inner), live, loss.stale, loss.sure)
            delete(simulation, state, taken)


def remove(simulation: Simulation, state: State, key: Key, is_noticed: bool = True) -> None:
    """Take an object away. Whoever still builds it, or was refused, tries again."""
    state.live.pop(key, None)
    state.due.discard(key)
    if is_noticed:
        state.due.update(state.refused)
        _notify_readers(simulation, state, key)
        for owner in simulation.acting(simulation.plan.owners.get(key, ())):
            if owner in state.status and key in (simulation.attempt(state, owner).objects or ()):
                state.due.add(owner)


def _notify_readers(simulation: Simulation, state: State, key: Key) -> None:
    state.due.update(by for by in simulation.plan.readers.get(key, ()) if by in state.status)
