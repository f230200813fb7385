"""A part of a cluster that can be played by itself: some appliers and some objects."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from render.kube.objects import GroupKind
from render.predict.build.builder import MakeBuilder
from render.predict.load.tree import Key
from render.predict.model.index import Copies
from render.predict.model.plan import Attempt, Dependency, Plan
from render.predict.model.state import Live, State, Status

Step = Callable[["Simulation", State, Key, Attempt], None]
"""It changes the State that it is given, and nothing else."""


class Reconciler(NamedTuple):
    """How the model plays one kind of applier."""

    kind: GroupKind
    builder: MakeBuilder
    reconcile: Step
    finalize: Step
    """Deletes what goes with the applier. The applier itself is removed afterwards."""
    reach: Callable[[Plan, Key], Iterable[Key]] = lambda plan, applier: ()
    """What an applier may delete in other ways than by dropping it, or by being deleted."""


class Simulation:
    def __init__(self, plan: Plan, appliers: Collection[Key], scope: Collection[Key]) -> None:
        self.plan = plan
        self.appliers = appliers
        """Those that act."""
        self.scope = scope
        """The objects that are followed."""
        self._objects: dict[Attempt, Copies] = {}

    def waits_for(self, outsider: Key) -> Collection[Key]:
        """Those of ours that must apply before an applier outside them can be ready."""
        return ()

    def attempt(self, state: State, applier: Key) -> Attempt:
        """The one for its live spec and for the live state of what it reads."""
        return max(
            self.plan.attempts_of(applier, state.live[applier].copy),
            key=lambda each: sum(state.copy(key) is copy for key, copy in each.reads.items()),
        )

    def within(self, objects: Collection[Key]) -> list[Key]:
        few, many = sorted((objects, self.scope), key=len)
        return [key for key in few if key in many]

    def objects(self, attempt: Attempt) -> Copies:
        """Those that it builds and that are followed."""
        if attempt not in self._objects:
            built = attempt.objects or {}
            self._objects[attempt] = {key: built[key] for key in self.within(built)}
        return self._objects[attempt]

    def can_step(self, state: State, applier: Key) -> bool:
        """Mirrors Reconcile: deletion comes first, then suspension, then dependencies."""
        if state.status[applier] is Status.DELETING:
            return True
        now = self.attempt(state, applier)
        return not now.spec.suspend and all(self.is_ready(state, on) for on in now.dependencies)

    def is_ready(self, state: State, dependency: Dependency) -> bool:
        """Mirrors checkDependencies."""
        if dependency.on not in self.plan.attempts:
            return False
        if dependency.on not in self.appliers:
            first = self.waits_for(dependency.on) if dependency.same_revision else ()
            return state.applied.issuperset(first)
        status = state.status.get(dependency.on)
        return status is Status.READY or (status is Status.BEHIND and not dependency.same_revision)

    def starts(self) -> Iterator[State]:
        """The live state. Of an object's several owners, any may have written last."""
        objects = self.plan.live.objects
        shared = {
            by for key in self.within(objects) if len(objects[key]) > 1 for by in objects[key]
        }
        yield from map(self._start, sorted(shared)) if shared else [self._start(None)]

    def _start(self, last: Key | None) -> State:
        plan, state = self.plan, State()
        for key in self.within(plan.live.objects):
            copies = plan.live.objects[key]
            owner = last if last and last in copies else next(iter(copies))
            state.live[key] = Live(copies[owner], owner)
        for key in self.appliers:
            if before := plan.base.appliers.get(key):
                state.live.setdefault(key, Live(before.copy, None))
                state.inventory[key] = frozenset(self.within(plan.live.inventories[key]))
                state.status[key] = Status.BEHIND
            if self._is_applied_from_outside(key):
                owner_before = state.live[key].owner if before else None
                state.live[key] = Live(plan.head.appliers[key].copy, owner_before)
                state.status.setdefault(key, Status.PENDING)
        state.due = set(state.status)
        return state

    def _is_applied_from_outside(self, key: Key) -> bool:
        """An entry that cannot update itself is the work of `flux bootstrap` or an operator."""
        plan = self.plan
        return key in plan.head.entries and (
            key not in plan.base.owners or all(version.failure for version in plan.interim(key))
        )
