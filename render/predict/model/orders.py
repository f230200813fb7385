"""Play a simulation: once in the kindest order of reconciles, or in every order."""

from render.graph import depth_first
from render.predict.load.tree import Key
from render.predict.model.plan import Plan
from render.predict.model.reconcilers import step
from render.predict.model.simulation import Simulation
from render.predict.model.state import State, Status

MAX_PASSES = 100


def settle(simulation: Simulation) -> State:
    """Play the kindest order: parents and dependencies first, finalizers last.

    Whoever is still due and can step in the end never comes to rest.
    """
    plan, state = simulation.plan, next(simulation.starts())
    order, _ = depth_first({applier: _best_after(plan, applier) for applier in plan.attempts})
    for _pass in range(MAX_PASSES):
        if not simulation.next_steps(state):
            break
        _step_all(simulation, state, order, finalizers=False)
        _step_all(simulation, state, order, finalizers=True)
    return state


def _best_after(plan: Plan, applier: Key) -> set[Key]:
    """Find its parents, its dependencies, and those that apply what it reads."""
    found = set(plan.owners.get(applier, ()))
    for attempt in plan.attempts[applier]:
        if not attempt.stale:
            found.update(dependency.on for dependency in attempt.dependencies)
        for read in attempt.reads:
            found.update(plan.owners.get(read, ()))
    return found


def _step_all(simulation: Simulation, state: State, order: list[Key], finalizers: bool) -> None:
    """Give each applier that is due a turn."""
    for applier in order:
        if applier not in state.due or (state.status[applier] is Status.DELETING) != finalizers:
            continue
        if simulation.can_step(state, applier):
            step(simulation, state, applier)


def endings(simulation: Simulation, budget: float) -> tuple[list[State], bool]:
    """List every state in which a simulation can come to rest, and whether the budget sufficed."""
    stack, seen, found = list(simulation.starts()), set(), []
    while stack and budget > 0:
        state = stack.pop()
        due = simulation.next_steps(state)
        if not due:
            found.append(state)
        for applier in due:
            budget -= len(simulation.appliers)
            following = state.fork()
            step(simulation, following, applier)
            fingerprint = following.fingerprint()
            if fingerprint not in seen:
                seen.add(fingerprint)
                stack.append(following)
    return found, bool(found) and not stack
