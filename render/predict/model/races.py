"""Find the objects that some order of reconciles deletes.

An object's fate depends on few appliers, so each object at stake is played in every order of just
those. The work grows with the size of the change, not with the orders of the whole cluster.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cache, cached_property, reduce
from operator import and_
from typing import NamedTuple

from render.flux.applier import Removal
from render.flux.controllers import controller_of
from render.graph import depth_first
from render.predict.load.tree import Key
from render.predict.model.orders import endings
from render.predict.model.plan import Attempt, Plan
from render.predict.model.reconcilers import RECONCILERS
from render.predict.model.simulation import AS_MERGED, Premise, Simulation
from render.predict.model.state import Cause, Copy, Loss, Risk, State, Status

SEARCH_BUDGET = 60_000
"""Steps times appliers in one race. Past it, what could be lost counts as lost."""


class _Part(NamedTuple):
    """The appliers and the objects of one race."""

    appliers: frozenset[Key]
    scope: frozenset[Key]


class Races:
    def __init__(self, plan: Plan, settled: State, premise: Premise = AS_MERGED) -> None:
        """`settled` is where the whole cluster comes to rest in the kindest order."""
        self.plan, self.settled, self.premise = plan, settled, premise
        self._deletable: set[Key] = set()
        """The appliers and the containers that some order deletes."""
        self._too_large: set[Key] = set()
        """The objects whose race is past the budget."""
        self._played: dict[_Part, dict[Key, Risk]] = {}
        self._refusable = cache(self._find_refusable)
        self._obstacles = cache(self._find_obstacles)
        self._handlers = cache(self._find_handlers)
        self._in_reach_of: dict[Key, set[Key]] = defaultdict(set)
        for applier in plan.attempts:
            for key in RECONCILERS[applier.id.group_kind].reach(plan, applier):
                if key in plan.base.owners or self._holds_others(key):
                    self._in_reach_of[key].add(applier)

    def risks(self) -> dict[Key, Risk]:
        """Play all races. What an applier or a container takes along is at stake in its turn."""
        plan = self.plan
        at_stake = {*self._threatened(), *self._in_reach_of, *self.settled.lost}
        while True:
            risks: dict[Key, Risk] = {}
            for group in self._groups(at_stake):
                risks |= self._risks_of(group)
            holders = set(filter(self._holds_others, risks))
            if holders <= self._deletable:
                return risks
            for key in holders - self._deletable:
                at_stake.update(plan.contents.get(key, ()))
                for built in plan.builds.get(key, ()):
                    at_stake.update(built.objects)
            self._deletable |= holders
            self._obstacles.cache_clear()
            self._handlers.cache_clear()

    # What is at stake

    def _holds_others(self, key: Key) -> bool:
        """Tell whether it is an applier or a container, whose loss matters even if it is new."""
        return key in self.plan.attempts or key in self.plan.contents

    def _threatened(self) -> Iterator[Key]:
        """List what an applier may drop from its inventory, or may be refused and force."""
        plan = self.plan
        for applier, attempts in plan.attempts.items():
            inventories = [one.objects for one in attempts if one.stale and one.objects]
            if applier in plan.base.appliers:
                inventories.append(plan.base.appliers[applier].objects)
            for attempt in attempts:
                if attempt.objects is not None:
                    for inventory in inventories:
                        yield from inventory.keys() - attempt.objects.keys()
            yield from self._refusable(applier)

    def _find_refusable(self, applier: Key) -> set[Key]:
        """Find the objects of an applier whose dry run can fail."""
        return {
            key
            for attempt in self.plan.attempts[applier]
            for key, desired in (attempt.objects or {}).items()
            if self.plan.may_be_refused(key, desired)
        }

    def _groups(self, keys: Iterable[Key]) -> Iterable[list[Key]]:
        """Group the objects that the same appliers apply, since they share their races."""
        groups = defaultdict(list)
        for key in sorted(keys):
            groups[self._handlers(key), self._deletable_containers(key)].append(key)
        return groups.values()

    def _deletable_containers(self, key: Key) -> tuple[Key, ...]:
        return tuple(one for one in self.plan.containers(key) if one in self._deletable)

    # Who bears on it

    def _part(self, group: list[Key]) -> _Part:
        """Find who bears on these objects, and which other objects bear on those."""
        appliers: set[Key] = set()
        scope: set[Key] = set()
        new_objects = set(group)
        new_appliers: set[Key] = set()
        while new_objects or new_appliers:
            scope |= new_objects
            appliers |= new_appliers
            next_objects: set[Key] = set()
            next_appliers: set[Key] = set()
            for key in new_objects:
                next_objects.update(self._deletable_containers(key))
                next_appliers.update(self._handlers(key))
            for applier in new_appliers:
                next_objects.update(self._obstacles(applier))
                next_appliers.update(self._unreliable_dependencies(applier))
            new_objects, new_appliers = next_objects - scope, next_appliers - appliers
        return _Part(frozenset(appliers), frozenset(scope))

    def _find_handlers(self, key: Key) -> frozenset[Key]:
        """Find the appliers that may write or delete an object."""
        plan = self.plan
        owners: Collection[Key] = plan.owners.get(key, ())
        if len(owners) > 2 and key not in plan.attempts and key not in plan.readers:
            owners = self._without_lookalikes(key, owners)
        return frozenset({*owners, *self._in_reach_of.get(key, ())})

    def _without_lookalikes(self, key: Key, owners: Collection[Key]) -> list[Key]:
        """Keep one of the owners that go on applying a shared object, and do so alike.

        Hundreds of apps may share a Namespace. Any one of them shows what all can do to it.
        """
        steady = {owner: self._steady_copy(owner, key) for owner in sorted(owners)}
        changing = [owner for owner, copy in steady.items() if copy is None]
        sorts: dict[Hashable, Key] = {}
        for owner, copy in steady.items():
            if copy is not None:
                content = repr({**copy.body, "metadata": None})
                marks = copy.marks, copy.marked, copy.excluded, copy.if_not_present
                comes_first = tuple(self.precedes(owner, other) for other in changing)
                sorts.setdefault((content, marks, comes_first), owner)
        return [*changing, *sorts.values()]

    def _steady_copy(self, owner: Key, key: Key) -> Copy | None:
        """Find the owner's copy of an object, if it is sure to apply the same one again."""
        if self._obstacles(owner) or self.settled.status.get(owner) is not Status.READY:
            return None
        before, *later = (built.objects.get(key) for built in self.plan.builds[owner])
        return before if later == [before] else None

    def _find_obstacles(self, applier: Key) -> set[Key]:
        """Find the objects that decide whether, and under which spec, an applier runs."""
        plan = self.plan
        found = {*self._refusable(applier)}
        found.update(RECONCILERS[applier.id.group_kind].obstacles(plan, applier))
        is_new = applier not in plan.base.appliers
        if is_new or len(plan.copies[applier]) > 1 or applier in self._deletable:
            found.add(applier)
        for attempt in plan.attempts[applier]:
            found.update(attempt.reads)
            if self._deletable:
                found.update(self._in_deleted_containers(applier, attempt))
        return found

    def _in_deleted_containers(self, applier: Key, attempt: Attempt) -> Iterable[Key]:
        """List one object for each set of containers whose deletion may get the build refused.

        A staged apply first makes its own Namespaces and CRDs again, so those refuse nothing.
        """
        applied = {key for key, copy in (attempt.objects or {}).items() if not copy.excluded}
        remade = applied if controller_of(applier.id).dry_runs else set()
        found = {}
        for key in sorted(applied):
            containers = self._deletable_containers(key)
            if not remade.issuperset(containers):
                found[containers] = key
        return found.values()

    def _unreliable_dependencies(self, applier: Key) -> Iterator[Key]:
        """List those that may hold it back for good. Any other only delays it."""
        plan, status = self.plan, self.settled.status
        for attempt in plan.attempts[applier]:
            if attempt.objects is None:
                continue
            for needed, _ in attempt.dependencies:
                if needed not in plan.attempts or status.get(needed) is Status.READY:
                    continue
                # When both are on their way out, a sound dependency can be ready until then.
                if applier in status or needed in status or not self._is_sound(needed):
                    yield needed

    def _is_sound(self, applier: Key) -> bool:
        attempts = self.plan.attempts[applier]
        can_run = all(one.objects is not None and not one.spec.suspend for one in attempts)
        return can_run and not self._refusable(applier)

    def precedes(self, first: Key, second: Key) -> bool:
        """Tell whether `first` has applied the revision before `second` does, under any spec."""
        return bool(self._preceded_by[second] & self._bits[first])

    @cached_property
    def _bits(self) -> dict[Key, int]:
        """Sets of appliers are bits here, since a chain of dependencies can be long."""
        return {key: 1 << index for index, key in enumerate(self.plan.attempts)}

    @cached_property
    def _preceded_by(self) -> dict[Key, int]:
        def awaited(attempt: Attempt) -> list[Key]:
            return [one.on for one in attempt.dependencies if one.same_revision]

        attempts = self.plan.attempts
        graph = {key: {on for one in attempts[key] for on in awaited(one)} for key in attempts}
        found: dict[Key, int] = {}
        for key in depth_first(graph)[0]:
            by_attempt = []
            for attempt in attempts[key]:
                earlier = 0
                for on in awaited(attempt):
                    earlier |= self._bits[on] | found.get(on, 0)
                by_attempt.append(earlier)
            found[key] = reduce(and_, by_attempt)
        return found

    # Playing

    def _risks_of(self, group: list[Key]) -> dict[Key, Risk]:
        # A race holds the races of its containers, so it is no smaller than they are.
        if not self._too_large.isdisjoint(self._deletable_containers(group[0])):
            return self._summed_up(group, [], is_complete=False)
        part = self._part(group)
        if part not in self._played:
            states, is_complete = endings(_Race(self, part), SEARCH_BUDGET)
            self._played[part] = self._summed_up(part.scope, states, is_complete)
            if not is_complete:
                self._too_large.update(group)
        return {key: self._played[part][key] for key in group if key in self._played[part]}

    def _summed_up(
        self, keys: Iterable[Key], states: list[State], is_complete: bool
    ) -> dict[Key, Risk]:
        """Tell how each object is lost, from the states in which a race has ended."""
        risks = {}
        for key in keys:
            losing = [state for state in states if key in state.lost]
            losses = tuple(dict.fromkeys(state.lost[key] for state in losing))
            if not is_complete and not losses:
                losses = tuple(self._conceivable_losses(key))
            if losses:
                is_in_every_order = is_complete and len(losing) == len(states)
                certain = is_in_every_order and all(loss.sure for loss in losses)
                returns = all(key in state.live for state in losing or [self.settled])
                risks[key] = Risk(losses, certain, returns)
        return risks

    def _conceivable_losses(self, key: Key) -> Iterator[Loss]:
        """List every deletion that no mark rules out, for a race too large to play."""
        plan = self.plan
        if key in self.settled.lost:
            yield self.settled.lost[key]
        for container in self._deletable_containers(key):
            yield Loss(Cause.CONTAINED, (container, key), plan.copies[key][0], sure=False)
        for owner in sorted(plan.owners.get(key, ())):
            for attempt in plan.attempts[owner]:
                yield from self._conceivable_by(owner, attempt, key)

    def _conceivable_by(self, owner: Key, attempt: Attempt, key: Key) -> Iterator[Loss]:
        spec, desired = attempt.spec, (attempt.objects or {}).get(key)
        drops = attempt.objects is not None and desired is None
        chain, stale = (owner, key), attempt.stale
        for live in self.plan.copies[key]:
            if desired and spec.forces(live.body, desired.body):
                refusal = self.plan.refusal(key, live, desired)
                if refusal and refusal.invalid:
                    yield Loss(Cause.FORCED, chain, live, stale, sure=False, refusal=refusal)
            if drops and spec.deletes(live.body, Removal.DROPPED):
                yield Loss(Cause.PRUNED, chain, live, stale, sure=False)
            elif owner in self._deletable and spec.deletes(live.body, Removal.APPLIER_DELETED):
                yield Loss(Cause.FINALIZED, chain, live, stale, sure=False)


class _Race(Simulation):
    """A simulation whose outside dependencies are ready as soon as they can be."""

    def __init__(self, races: Races, part: _Part) -> None:
        super().__init__(races.plan, part.appliers, part.scope, races.premise)
        self._races = races

    def waits_for(self, outsider: Key) -> Collection[Key]:
        return [applier for applier in self.appliers if self._races.precedes(applier, outsider)]
