"""Which orders of reconciles to play.

The whole cluster is played once, parents first, to find where it settles. An object's fate
depends on few appliers, so each object at stake is then played in every order of just
those. The work grows with the size of the change, not with the orders of the cluster.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

from render.flux.applier import Removal
from render.flux.controllers import controller_of
from render.graph import depth_first
from render.predict.load.tree import Key
from render.predict.model.cascade import SCOPES
from render.predict.model.index import Copies
from render.predict.model.plan import Plan
from render.predict.model.reconcilers import RECONCILERS, step
from render.predict.model.simulation import Simulation
from render.predict.model.state import Cause, Loss, State, Status

SEARCH_BUDGET = 60_000
"""Steps times appliers in one race. Past it, what could be lost counts as lost."""
MAX_PASSES = 100


class Risk(NamedTuple):
    """How one object is lost, over all orders."""

    losses: tuple[Loss, ...]
    certain: bool
    returns: bool
    """Whether it is there again in the end, in every order that loses it."""


def settle(simulation: Simulation) -> State:
    """Play the kindest order: parents and dependencies first, finalizers last.

    Whoever is still due and can step in the end never comes to rest.
    """
    plan, state = simulation.plan, next(simulation.starts())
    after = {
        key: {d.on for each in attempts if not each.stale for d in each.dependencies}
        | plan.owners.get(key, set())
        | {owner for each in attempts for read in each.reads for owner in plan.owners.get(read, ())}
        for key, attempts in plan.attempts.items()
    }
    order = depth_first(after)[0]
    for _ in range(MAX_PASSES):
        moved = False
        for deleting in (False, True):
            for applier in order:
                is_turn = (
                    applier in state.due and (state.status[applier] is Status.DELETING) == deleting
                )
                if is_turn and simulation.can_step(state, applier):
                    step(simulation, state, applier)
                    moved = True
        if not moved:
            break
    return state


def endings(simulation: Simulation, budget: float) -> tuple[list[State], bool]:
    """Every state in which a simulation can come to rest, and whether the budget sufficed."""
    stack, seen, found = list(simulation.starts()), set(), []
    while stack and budget > 0:
        state = stack.pop()
        due = [applier for applier in sorted(state.due) if simulation.can_step(state, applier)]
        if not due:
            found.append(state)
        for applier in due:
            budget -= len(simulation.appliers)
            step(simulation, following := state.fork(), applier)
            if (fingerprint := following.fingerprint()) not in seen:
                seen.add(fingerprint)
                stack.append(following)
    return found, bool(found) and not stack


class Races:
    """Finds the objects at stake, and plays each among the appliers that bear on it."""

    def __init__(self, plan: Plan, settled: State) -> None:
        self.plan, self.settled = plan, settled
        self.deletable: set[Key] = set()
        """Appliers, Namespaces and CRDs that some order deletes."""
        self._in_reach_of: dict[Key, set[Key]] = defaultdict(set)
        for applier in plan.attempts:
            for key in RECONCILERS[applier.id.group_kind].reach(plan, applier):
                if key in plan.copies:
                    self._in_reach_of[key].add(applier)

    def risks(self) -> dict[Key, Risk]:
        plan = self.plan
        at_stake = {*self._threatened(), *self._in_reach_of, *self.settled.lost}
        played: dict[tuple[frozenset[Key], frozenset[Key]], dict[Key, Risk]] = {}
        while True:
            risks: dict[Key, Risk] = {}
            obstacles = cache(lambda applier: list(self._obstacles(applier)))
            for group in self._groups(at_stake):
                appliers, scope = self._part(group, obstacles)
                if (appliers, scope) not in played:
                    played[appliers, scope] = self._play(_Race(self, appliers, scope))
                found = played[appliers, scope]
                risks.update((key, found[key]) for key in group if key in found)
            newly = {k for k in risks if k in plan.attempts or k in plan.contents} - self.deletable
            if not newly:
                return risks
            self.deletable |= newly
            for key in newly:
                at_stake.update(plan.contents.get(key, ()))
                for version in plan.versions.get(key, ()):
                    at_stake.update(version.objects)

    def _threatened(self) -> Iterator[Key]:
        """What an applier may drop from its inventory, or may be refused and force."""
        plan = self.plan
        for applier, attempts in plan.attempts.items():
            earlier = [plan.base.appliers[applier].objects] if applier in plan.base.appliers else []
            builds = [(s, s.objects) for s in attempts if s.objects is not None]
            earlier += [objects for now, objects in builds if now.stale]
            for _, later in builds:
                for objects in earlier:
                    yield from objects.keys() - later.keys()
            yield from self._refusable[applier]

    @cached_property
    def _refusable(self) -> dict[Key, set[Key]]:
        """By applier, the objects whose dry run can fail."""
        plan = self.plan
        return {
            applier: {
                key
                for now in attempts
                for key, desired in (now.objects or {}).items()
                for live in (None, *plan.copies[key])
                if plan.refusal(key, live, desired)
            }
            for applier, attempts in plan.attempts.items()
        }

    def _deletable_containers(self, key: Key) -> tuple[Key, ...]:
        return tuple(c for c in self.plan.containers(key) if c in self.deletable)

    def _groups(self, keys: Iterable[Key]) -> Iterable[list[Key]]:
        """Objects that the same appliers apply share their races."""
        groups = defaultdict(list)
        for key in keys:
            groups[self._handlers(key), self._deletable_containers(key)].append(key)
        return groups.values()

    def _handlers(self, key: Key) -> frozenset[Key]:
        return frozenset(self.plan.owners[key]).union(self._in_reach_of.get(key, ()))

    def _part(
        self, group: list[Key], obstacles: Callable[[Key], list[Key]]
    ) -> tuple[frozenset[Key], frozenset[Key]]:
        """Who bears on these objects, and which other objects bear on those."""
        appliers: set[Key] = set()
        scope: set[Key] = set()
        objects, pending = list(group), list[Key]()
        while objects or pending:
            if objects and (key := objects.pop()) not in scope:
                scope.add(key)
                objects += self._deletable_containers(key)
                pending += self._handlers(key)
            if pending and (applier := pending.pop()) not in appliers:
                appliers.add(applier)
                objects += obstacles(applier)
                pending += self._unreliable_dependencies(applier)
        return frozenset(appliers), frozenset(scope)

    def _obstacles(self, applier: Key) -> Iterator[Key]:
        """The objects that decide whether, and under which spec, an applier runs."""
        attempts = self.plan.attempts[applier]
        yield from {read for now in attempts for read in now.reads}
        if (
            len(self.plan.copies[applier]) > 1
            or applier in self.deletable
            or applier not in self.plan.base.appliers
        ):
            yield applier
        yield from self._refusable[applier]
        for now in attempts if self.deletable else ():
            yield from self._homeless(now.objects or {}, controller_of(applier.id).dry_runs)

    def _homeless(self, objects: Copies, is_staged: bool) -> Iterable[Key]:
        """One object for each set of containers whose deletion may get a build refused.

        A staged apply first makes its own Namespaces and CRDs again, so those refuse nothing.
        """
        applied = {key for key, copy in objects.items() if not copy.excluded}
        remade = {key for key in applied if is_staged and key.id.group_kind in SCOPES}
        return {
            containers: key
            for key in sorted(applied)
            if not remade.issuperset(containers := self._deletable_containers(key))
        }.values()

    def _unreliable_dependencies(self, applier: Key) -> Iterator[Key]:
        """Those that may hold it back for good. Any other only delays it."""
        plan, status = self.plan, self.settled.status
        for now in plan.attempts[applier]:
            is_passing = now.stale and applier not in status
            for on, _ in now.dependencies if now.objects is not None else ():
                if on not in plan.attempts or status.get(on) is Status.READY:
                    continue
                # When both are on their way out, a sound dependency can be ready until then.
                if not (is_passing and on not in status and self._is_sound(on)):
                    yield on

    def _is_sound(self, applier: Key) -> bool:
        attempts = self.plan.attempts[applier]
        can_run = all(now.objects is not None and not now.spec.suspend for now in attempts)
        return can_run and not self._refusable[applier]

    @cached_property
    def bits(self) -> dict[Key, int]:
        return {key: 1 << index for index, key in enumerate(self.plan.attempts)}

    @cached_property
    def preceded_by(self) -> dict[Key, int]:
        """As bits, who has applied the revision before each applier, under any spec."""
        waits = {
            key: [[d.on for d in now.dependencies if d.same_revision] for now in attempts]
            for key, attempts in self.plan.attempts.items()
        }
        found: dict[Key, int] = {}
        for key in depth_first({key: set().union(*lists) for key, lists in waits.items()})[0]:
            masks = ((self.bits[on] | found.get(on, 0) for on in ons) for ons in waits[key])
            found[key] = reduce(and_, (reduce(or_, mask, 0) for mask in masks))
        return found

    def _play(self, simulation: Simulation) -> dict[Key, Risk]:
        states, complete = endings(simulation, SEARCH_BUDGET)
        risks = {}
        for key in simulation.scope:
            losing = [state for state in states if key in state.lost]
            losses = tuple(dict.fromkeys(state.lost[key] for state in losing))
            if not complete and not losses:
                losses = tuple(self._conceivable_losses(key))
            if losses:
                certain = complete and len(losing) == len(states) and all(x.sure for x in losses)
                returns = all(key in state.live for state in losing or [self.settled])
                risks[key] = Risk(losses, certain, returns)
        return risks

    def _conceivable_losses(self, key: Key) -> Iterator[Loss]:
        """For a race too large to play: every deletion that no mark rules out."""
        plan = self.plan
        copies = plan.copies[key]
        if key in self.settled.lost:
            yield self.settled.lost[key]
        for container in self._deletable_containers(key):
            yield Loss(Cause.CONTAINED, (container, key), copies[0], sure=False)
        for owner in sorted(plan.owners[key]):
            for now in plan.attempts[owner]:
                spec, desired = now.spec, (now.objects or {}).get(key)
                drops = now.objects is not None and desired is None
                for live in copies:
                    refusal = desired and plan.refusal(key, live, desired)
                    if (
                        desired
                        and refusal
                        and refusal.invalid
                        and spec.forces(live.body, desired.body)
                    ):
                        yield Loss(Cause.FORCED, (owner, key), live, now.stale, False, refusal)
                    if drops and spec.deletes(live.body, Removal.DROPPED):
                        yield Loss(Cause.PRUNED, (owner, key), live, now.stale, sure=False)
                    elif owner in self.deletable and spec.deletes(
                        live.body, Removal.APPLIER_DELETED
                    ):
                        yield Loss(Cause.FINALIZED, (owner, key), live, now.stale, sure=False)


class _Race(Simulation):
    """A simulation whose outside dependencies are ready as soon as they can be."""

    def __init__(self, races: Races, appliers: Collection[Key], scope: Collection[Key]) -> None:
        super().__init__(races.plan, appliers, scope)
        self._races = races

    def waits_for(self, outsider: Key) -> Collection[Key]:
        earlier = self._races.preceded_by[outsider]
        return [applier for applier in self.appliers if earlier & self._races.bits[applier]]
