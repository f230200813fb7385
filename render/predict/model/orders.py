"""Which orders of reconciles to play.

The whole cluster is played once, parents first, to find where it settles. An object's fate
depends on few Kustomizations, so each object at stake is then played in every order of just
those. The work grows with the size of the change, not with the orders of the cluster.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

from render.predict.model.controller import can_step, forces, step
from render.predict.model.graph import walk
from render.predict.model.plan import Plan
from render.predict.model.scene import Scene
from render.predict.model.state import Cause, Key, Loss, State, Status

SEARCH_BUDGET = 60_000
"""Steps times Kustomizations in one race. Past it, what could be lost counts as lost."""
_ROUNDS = 100


class Risk(NamedTuple):
    """How one object is lost, over all orders."""

    losses: tuple[Loss, ...]
    certain: bool
    returns: bool
    """Whether it is there again in the end, in every order that loses it."""


def settle(scene: Scene) -> State:
    """Play the kindest order: parents and dependencies first, finalizers last."""
    plan, state = scene.plan, next(scene.starts())
    after = {
        key: {d.on for spec in specs.values() if not spec.stale for d in spec.dependencies}
        | plan.holders.get(key, set())
        for key, specs in plan.specs.items()
    }
    order = walk(after)[0]
    for _ in range(_ROUNDS):
        moved = False
        for deleting in (False, True):
            for actor in order:
                is_turn = (
                    actor in state.due and (state.status[actor] is Status.DELETING) == deleting
                )
                if is_turn and can_step(scene, state, actor):
                    step(scene, state, actor)
                    moved = True
        if not moved:
            break
    return state


def endings(scene: Scene, budget: float) -> tuple[list[State], bool]:
    """Every state in which a scene can come to rest, and whether the budget sufficed."""
    stack, seen, found = list(scene.starts()), set(), []
    while stack and budget > 0:
        state = stack.pop()
        actors = [actor for actor in sorted(state.due) if can_step(scene, state, actor)]
        if not actors:
            found.append(state)
        for actor in actors:
            budget -= len(scene.cast)
            step(scene, following := state.fork(), actor)
            if (fingerprint := following.fingerprint()) not in seen:
                seen.add(fingerprint)
                stack.append(following)
    return found, bool(found) and not stack


class Races:
    """Finds the objects at stake, and plays each among the Kustomizations that bear on it."""

    def __init__(self, plan: Plan, settled: State) -> None:
        self.plan, self.settled = plan, settled
        self.doomed: set[Key] = set()
        """Kustomizations, Namespaces and CRDs that some order deletes."""

    def risks(self) -> dict[Key, Risk]:
        plan = self.plan
        at_stake = {*self._threatened(), *self.settled.lost}
        played: dict[tuple[frozenset[Key], frozenset[Key]], dict[Key, Risk]] = {}
        while True:
            risks: dict[Key, Risk] = {}
            for group in self._groups(at_stake):
                cast, scope = self._part(group)
                if (cast, scope) not in played:
                    played[cast, scope] = self._play(_Race(self, cast, scope))
                found = played[cast, scope]
                risks.update((key, found[key]) for key in group if key in found)
            newly = {k for k in risks if k in plan.specs or k in plan.contents} - self.doomed
            if not newly:
                return risks
            self.doomed |= newly
            for key in newly:
                at_stake.update(plan.contents.get(key, ()))
                for side in (plan.base, plan.interim, plan.head):
                    at_stake.update(side.versions[key].objects if key in side.versions else ())

    def _threatened(self) -> Iterator[Key]:
        """What a Kustomization may drop from its inventory, or may be refused and force."""
        plan = self.plan
        for actor, specs in plan.specs.items():
            earlier = [plan.base.versions[actor].objects] if actor in plan.base.versions else []
            builds = [(s, s.objects) for s in specs.values() if s.objects is not None]
            earlier += [objects for spec, objects in builds if spec.stale]
            for _, later in builds:
                for objects in earlier:
                    yield from objects.keys() - later.keys()
            yield from self._refusable[actor]

    @cached_property
    def _refusable(self) -> dict[Key, set[Key]]:
        """By Kustomization, the objects whose dry run can fail."""
        plan = self.plan
        return {
            actor: {
                key
                for spec in specs.values()
                for key, desired in (spec.objects or {}).items()
                for live in (None, *plan.copies[key])
                if plan.refusal(key, live, desired)
            }
            for actor, specs in plan.specs.items()
        }

    def _doomed_containers(self, key: Key) -> tuple[Key, ...]:
        return tuple(c for c in self.plan.containers(key) if c in self.doomed)

    def _groups(self, keys: Iterable[Key]) -> Iterable[list[Key]]:
        """Objects that the same Kustomizations apply share their races."""
        groups = defaultdict(list)
        for key in keys:
            groups[frozenset(self.plan.holders[key]), self._doomed_containers(key)].append(key)
        return groups.values()

    def _part(self, group: list[Key]) -> tuple[frozenset[Key], frozenset[Key]]:
        """Who bears on these objects, and which other objects bear on those."""
        cast: set[Key] = set()
        scope: set[Key] = set()
        objects, actors = list(group), list[Key]()
        while objects or actors:
            if objects and (key := objects.pop()) not in scope:
                scope.add(key)
                objects += self._doomed_containers(key)
                actors += self.plan.holders[key]
            if actors and (actor := actors.pop()) not in cast:
                cast.add(actor)
                objects += self._obstacles(actor)
                actors += self._unreliable_dependencies(actor)
        return frozenset(cast), frozenset(scope)

    def _obstacles(self, actor: Key) -> Iterator[Key]:
        """The objects that decide whether, and under which spec, a Kustomization runs."""
        specs = self.plan.specs[actor]
        if len(specs) > 1 or actor in self.doomed or actor not in self.plan.base.versions:
            yield actor
        yield from self._refusable[actor]
        if self.doomed:
            for spec in specs.values():
                homeless = {
                    containers: key
                    for key in sorted(spec.objects or ())
                    if not (spec.objects and spec.objects[key].excluded)
                    and (containers := self._doomed_containers(key))
                }
                yield from homeless.values()

    def _unreliable_dependencies(self, actor: Key) -> Iterator[Key]:
        """Those that may hold it back for good. Any other only delays it."""
        plan, status = self.plan, self.settled.status
        for spec in plan.specs[actor].values():
            is_passing = spec.stale and actor not in status
            for on, _ in spec.dependencies if spec.objects is not None else ():
                if on not in plan.specs or status.get(on) is Status.READY:
                    continue
                # When both are on their way out, a sound dependency can be ready until then.
                if not (is_passing and on not in status and self._is_sound(on)):
                    yield on

    def _is_sound(self, actor: Key) -> bool:
        specs = self.plan.specs[actor].values()
        can_run = all(spec.objects is not None and not spec.suspend for spec in specs)
        return can_run and not self._refusable[actor]

    @cached_property
    def bits(self) -> dict[Key, int]:
        return {key: 1 << index for index, key in enumerate(self.plan.specs)}

    @cached_property
    def preceded_by(self) -> dict[Key, int]:
        """As bits, who has applied the revision before each Kustomization, under any spec."""
        waits = {
            key: [[d.on for d in spec.dependencies if d.same_revision] for spec in specs.values()]
            for key, specs in self.plan.specs.items()
        }
        found: dict[Key, int] = {}
        for key in walk({key: set().union(*lists) for key, lists in waits.items()})[0]:
            masks = ((self.bits[on] | found.get(on, 0) for on in ons) for ons in waits[key])
            found[key] = reduce(and_, (reduce(or_, mask, 0) for mask in masks))
        return found

    def _play(self, scene: Scene) -> dict[Key, Risk]:
        states, complete = endings(scene, SEARCH_BUDGET)
        risks = {}
        for key in scene.scope:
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
        for container in self._doomed_containers(key):
            yield Loss(Cause.CONTAINED, (container, key), copies[0], sure=False)
        for holder in sorted(plan.holders[key]):
            for spec in plan.specs[holder].values():
                desired = (spec.objects or {}).get(key)
                drops = spec.prune and spec.objects is not None and desired is None
                ends = spec.deletes_inventory and holder in self.doomed
                for live in copies:
                    refusal = desired and plan.refusal(key, live, desired)
                    if desired and refusal and forces(spec, live, desired, refusal):
                        yield Loss(Cause.FORCED, (holder, key), live, spec.stale, False, refusal)
                    if (drops or ends) and not live.spared:
                        cause = Cause.PRUNED if drops else Cause.FINALIZED
                        yield Loss(cause, (holder, key), live, spec.stale, sure=False)


class _Race(Scene):
    """A scene whose outside dependencies are ready as soon as they can be."""

    def __init__(self, races: Races, cast: Collection[Key], scope: Collection[Key]) -> None:
        super().__init__(races.plan, cast, scope)
        self._races = races

    def waits_for(self, outsider: Key) -> Collection[Key]:
        earlier = self._races.preceded_by[outsider]
        return [actor for actor in self.cast if earlier & self._races.bits[actor]]
