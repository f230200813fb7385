"""One whole cluster, played to the end: where it settles, and what it may lose on the way."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from render.graph import reachable
from render.predict.apiserver.refusal import Refusal
from render.predict.load.tree import Key
from render.predict.model.orders import settle
from render.predict.model.plan import Attempt, Plan
from render.predict.model.races import Races
from render.predict.model.simulation import AS_MERGED, Premise, Simulation
from render.predict.model.state import Loss, Risk, Status


class Play:
    def __init__(self, plan: Plan, premise: Premise = AS_MERGED) -> None:
        self.plan = plan
        self._whole = Simulation(plan, plan.attempts, plan.copies, premise)
        self.settled = settle(self._whole)
        """Where the cluster comes to rest in the kindest order."""
        found = dict(plan.stateful_sets.scaled_away(self.settled))
        found |= Races(plan, self.settled, premise).risks()
        if not premise.terminates_slowly and self._is_stopped_by_a_deletion():
            # An applier that is quick enough gets through, and then prunes too.
            found = _in_either(found, Play(plan, premise._replace(terminates_slowly=True)).risks)
        self.risks: dict[Key, Risk] = {key: self._weighed(found[key]) for key in sorted(found)}

    def _is_stopped_by_a_deletion(self) -> bool:
        refused = (one for of_applier in self.settled.refused.values() for one in of_applier)
        return any(refusal.missing for _, refusal in refused)

    def _weighed(self, risk: Risk) -> Risk:
        """Put first the loss that needs the least bad luck, since findings tell of that one."""

        def bad_luck(loss: Loss) -> tuple[object, ...]:
            is_rare = loss != self.settled.lost.get(loss.chain[-1])
            return is_rare, loss.stale, loss.cause, loss.chain

        exists = all(self.plan.doubtful.isdisjoint(loss.chain) for loss in risk.losses)
        return Risk(tuple(sorted(risk.losses, key=bad_luck)), risk.certain and exists, risk.returns)

    def attempt(self, applier: Key) -> Attempt | None:
        """Find what an applier acts on in the end. None if it is gone."""
        if applier not in self.settled.status:
            return None
        return self._whole.attempt(self.settled, applier)

    def is_held(self, applier: Key) -> bool:
        """Tell whether it fails to carry out what the head asks of it."""
        attempt = self.attempt(applier)
        return not attempt or attempt.stale or self.settled.status[applier] is not Status.READY

    def is_suspended(self, applier: Key) -> bool:
        attempt = self.attempt(applier)
        return attempt is not None and attempt.spec.suspend

    def suspension_behind(self, applier: Key) -> Key | None:
        """Find the suspended applier that it is, or waits for."""
        return next(filter(self.is_suspended, reachable([applier], self._awaited)), None)

    def _awaited(self, applier: Key) -> list[Key]:
        """List those that have yet to update it or what it reads, and unready dependencies."""
        attempt, owners = self.attempt(applier), self.plan.owners
        if attempt is None:
            return sorted(self.plan.head.owners.get(applier, ()))
        found: set[Key] = set()
        if attempt.stale:
            found.update(self.plan.head.owners.get(applier, ()))
            found.update(owner for read in attempt.reads for owner in owners.get(read, ()))
        for dependency in attempt.dependencies:
            if not self._whole.is_ready(self.settled, dependency):
                found.add(dependency.on)
        return sorted(found)

    @cached_property
    def restless(self) -> list[Key]:
        """The appliers that had not come to rest when the simulation gave up."""
        return self._whole.next_steps(self.settled)

    @cached_property
    def managed(self) -> dict[Key, Key]:
        """Each object that the head's entries still reach, and the applier that lists it."""
        found: dict[Key, Key] = {}
        inventory = self.settled.inventory
        for applier in reachable(self.plan.head.entries, lambda key: inventory.get(key, ())):
            for key in inventory.get(applier, ()):
                found.setdefault(key, applier)
        return found

    @cached_property
    def refused(self) -> dict[Key, tuple[Key, Refusal]]:
        """By object, the applier that is refused for good, and why."""
        found = {}
        for applier in sorted(self.settled.refused):
            attempt = self._whole.attempt(self.settled, applier)
            if not attempt.stale:
                for key, refusal in (*self.settled.refused[applier], *self._untried(attempt)):
                    found[key] = applier, refusal
        return found

    def _untried(self, attempt: Attempt) -> Iterator[tuple[Key, Refusal]]:
        """List what would be refused in its turn, in a stage that was never reached."""
        spec = attempt.spec
        for key, desired in self._whole.objects(attempt).items():
            live = self.settled.copy(key)
            if not live or spec.skips(live.body, desired.body) or spec.forces({}, desired.body):
                continue
            refusal = self.plan.refusal(key, live, desired)
            if refusal and refusal.sure:
                yield key, refusal


def _in_either(usual: Mapping[Key, Risk], other: Mapping[Key, Risk]) -> dict[Key, Risk]:
    """Join the risks of two plays. A loss is certain only if it is so in both."""
    joined = {}
    for key, risk in {**other, **usual}.items():
        is_certain = all(key in risks and risks[key].certain for risks in (usual, other))
        joined[key] = risk._replace(certain=is_certain)
    return joined
