"""A part of a cluster that can be played by itself: some appliers and some objects."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from render.flux.controllers import is_release
from render.kube.objects import GroupKind
from render.predict.build.builder import MakeBuilder
from render.predict.load.tree import NOBODY, Key
from render.predict.model.index import Copies, Index
from render.predict.model.plan import Attempt, Dependency, Plan
from render.predict.model.state import Copy, Live, State, Status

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
    obstacles: Callable[[Plan, Key], Iterable[Key]] = lambda plan, applier: ()
    """What may make its reconcile fail although the API server refuses nothing."""


class Premise(NamedTuple):
    """What a simulation takes as given. By default, that the change is merged as it is."""

    after: State | None = None
    """The state to go on from, in place of the base."""
    resumed: Set[Key] = frozenset()
    """Appliers whose suspension is lifted."""
    accepted: Set[Key] = frozenset()
    """Releases of which nothing is refused any more."""
    unhealthy: Set[Key] = frozenset()
    """Releases whose install or upgrade does not get ready in time."""
    terminates_slowly: bool = False
    """Whether what goes with a deleted Namespace or CRD can still be applied meanwhile."""


AS_MERGED = Premise()


class Simulation:
    def __init__(
        self,
        plan: Plan,
        appliers: Collection[Key],
        scope: Collection[Key],
        premise: Premise = AS_MERGED,
    ) -> None:
        self.plan = plan
        self.appliers = appliers
        """Those that act."""
        self.scope = scope
        """The objects that are followed."""
        self.premise = premise
        self.before: Index = plan.base
        """The side that the cluster has at the start."""
        self._objects: dict[Attempt, Copies] = {}
        self._resumed: dict[Attempt, Attempt] = {}

    def waits_for(self, outsider: Key) -> Collection[Key]:
        """List those of ours that must apply before an applier outside them can be ready."""
        return ()

    def attempt(self, state: State, applier: Key) -> Attempt:
        """Find what an applier acts on, given its live spec and the live state of what it reads."""
        found = max(
            self.plan.attempts_of(applier, state.live[applier].copy),
            key=lambda each: sum(state.copy(key) is copy for key, copy in each.reads.items()),
        )
        if applier not in self.premise.resumed:
            return found
        if found not in self._resumed:
            self._resumed[found] = replace(found, spec=replace(found.spec, suspend=False))
        return self._resumed[found]

    def within(self, objects: Collection[Key]) -> list[Key]:
        """List those of the objects that are followed."""
        return _common(objects, self.scope)

    def acting(self, appliers: Collection[Key]) -> list[Key]:
        """List those of the appliers that act."""
        return _common(appliers, self.appliers)

    def objects(self, attempt: Attempt) -> Copies:
        """List the objects that an attempt builds and that are followed."""
        if attempt not in self._objects:
            objects = attempt.objects or {}
            self._objects[attempt] = {key: objects[key] for key in self.within(objects)}
        return self._objects[attempt]

    def contents(self, container: Key) -> Collection[Key]:
        """List what is followed, and may go with an object."""
        return self._contents.get(container, ())

    @cached_property
    def _contents(self) -> dict[Key, list[Key]]:
        found = defaultdict(list)
        for key in sorted(self.scope):
            for container in self.plan.containers(key):
                found[container].append(key)
        return found

    def next_steps(self, state: State) -> list[Key]:
        """List the appliers that have something to act on, and that nothing holds back."""
        return [applier for applier in sorted(state.due) if self.can_step(state, applier)]

    def can_step(self, state: State, applier: Key) -> bool:
        """Mirrors Reconcile: deletion comes first, then suspension, then dependencies."""
        if state.status[applier] is Status.DELETING:
            return True
        attempt = self.attempt(state, applier)
        if attempt.spec.suspend:
            return False
        return all(self.is_ready(state, dependency) for dependency in attempt.dependencies)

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
        """List the states to start from. Of several owners, any may have written last."""
        if self.premise.after is not None:
            yield self._part_of(self.premise.after)
            return
        writers = self.plan.writers
        rivals: set[Key] = set()
        for key in self.within(writers):
            if len(writers[key]) > 1:
                rivals.update(self.acting(writers[key]))
        for last in sorted(rivals) or [NOBODY]:
            yield self._start(last)

    def _start(self, last: Key) -> State:
        plan, state = self.plan, State()
        for key in self.within(plan.writers):
            state.live[key] = self._as_written(plan.writers[key], last)
        for key in self.appliers:
            before = plan.base.appliers.get(key)
            if before:
                state.live.setdefault(key, Live(before.copy, NOBODY))
                state.inventory[key] = frozenset(self.within(before.objects))
                state.status[key] = Status.BEHIND
            if self._is_applied_from_outside(key):
                owner_before = state.live[key].owner if before else NOBODY
                state.live[key] = Live(plan.head.appliers[key].copy, owner_before)
                state.status.setdefault(key, Status.PENDING)
        state.due = set(state.status)
        return state

    def _as_written(self, copies: dict[Key, Copy], last: Key) -> Live:
        """Work out an object's live state, from the copy of each of its owners."""
        if len(copies) == 1:
            [(owner, copy)] = copies.items()
            return Live(copy, owner)
        owners = sorted(self.acting(copies))
        writer = last if last in copies else owners[0]
        if not is_release(writer.id):
            return Live(copies[writer], writer)
        # Helm leaves the labels of a Kustomization in place, which can so still prune it.
        labelled = (one for one in owners if not (is_release(one.id) or copies[one].spared))
        return Live(copies[writer], next(labelled, writer))

    def _is_applied_from_outside(self, key: Key) -> bool:
        """An entry that cannot update itself is the work of `flux bootstrap` or an operator."""
        plan = self.plan
        if key not in plan.head.entries:
            return False
        return key not in plan.base.owners or all(one.failure for one in plan.interim(key))

    def _part_of(self, whole: State) -> State:
        """Cut a state of the whole cluster down to this simulation, with nothing lost yet."""
        state = State()
        appliers = self.acting(whole.status)
        for key in (*self.within(whole.live), *appliers):
            state.live[key] = whole.live[key]
        for key in appliers:
            state.status[key] = whole.status[key]
            state.inventory[key] = frozenset(self.within(whole.inventory.get(key, ())))
            records = (built.record for built in self.plan.builds[key])
            for name in (key, *records):
                if name in whole.memory:
                    state.memory[name] = whole.memory[name]
        state.applied = whole.applied.intersection(appliers)
        state.due = {key for key in appliers if key in whole.due or key in self.premise.accepted}
        return state


def _common(some: Collection[Key], others: Collection[Key]) -> list[Key]:
    """Intersect two collections, in time that grows with the smaller one."""
    few, many = sorted((some, others), key=len)
    return [key for key in few if key in many]
