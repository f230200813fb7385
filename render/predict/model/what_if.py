"""Play the simulation on a changed input, to learn what something other than the merge deletes.

Findings ask here, and never work out for themselves what a deletion leads to.
"""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from render.flux.controllers import is_release
from render.predict.load.tree import Key
from render.predict.model import store
from render.predict.model.index import Copies, Index
from render.predict.model.plan import Attempt, Plan
from render.predict.model.play import Play
from render.predict.model.reconcilers import step
from render.predict.model.simulation import Premise, Simulation
from render.predict.model.state import Cause, Live, Loss, Risk, State, Status


class WhatIf:
    def __init__(self, merged: Play) -> None:
        self._merged, self._plan = merged, merged.plan

    @cached_property
    def unblocked(self) -> dict[Key, Risk]:
        """What more is lost once every suspension is lifted, and no release is refused any more.

        A refused Kustomization is left out: the change that mends it is judged by its history.
        """
        merged = self._merged
        resumed = set(filter(merged.is_suspended, self._plan.head.appliers))
        accepted = {applier for applier, _ in merged.refused.values() if is_release(applier.id)}
        if not (resumed or accepted):
            return {}
        return self._more_risks(Premise(merged.settled, resumed, accepted))

    def unhealthy(self, releases: Set[Key]) -> dict[Key, Risk]:
        """Find what more is lost if these releases do not get ready, and are remediated."""
        return self._more_risks(Premise(unhealthy=releases)) if releases else {}

    def _more_risks(self, premise: Premise) -> dict[Key, Risk]:
        risks = Play(self._plan, premise).risks
        return {key: risk for key, risk in risks.items() if key not in self._merged.risks}

    def removed(self, side: Index, key: Key) -> Loss | None:
        """Find how one removal from Git deletes an object: its own, or that of an applier above."""
        for path in _paths_up(side, (key,)):
            if not is_release(path[-1].id):  # Git cannot take one object out of a chart
                removal = _Removal(self._plan, side, path[1:], path)
                if loss := removal.prune(path).get(key):
                    return loss
        return None

    def deleted(self, side: Index, applier: Key) -> dict[Key, Loss]:
        """Find which of its own objects an applier deletes when it is deleted."""
        removal = _Removal(self._plan, side, [applier], side.appliers[applier].objects)
        lost = removal.finalize(applier)
        return {key: loss for key, loss in lost.items() if key != applier}


def _paths_up(side: Index, path: tuple[Key, ...]) -> Iterator[tuple[Key, ...]]:
    """List each chain that goes on from this one through the appliers above, shortest first."""
    paths = [path]
    for known in paths:
        for owner in side.owners.get(known[-1], ()):
            if owner in side.appliers and owner not in known:
                paths.append((*known, owner))
                yield paths[-1]


class _Removal(Simulation):
    """A cluster that has applied one side in full, from which one object is then removed."""

    def __init__(
        self, plan: Plan, side: Index, appliers: Collection[Key], scope: Collection[Key]
    ) -> None:
        super().__init__(plan, appliers, scope)
        self.before = side
        self._attempts = {applier: _as_applied(side, applier) for applier in appliers}

    def attempt(self, state: State, applier: Key) -> Attempt:
        return self._attempts[applier]

    def objects(self, attempt: Attempt) -> Copies:
        """Only the top of a chain is reconciled, and it no longer builds the link below it."""
        return {}

    def prune(self, path: Sequence[Key]) -> dict[Key, Loss]:
        """Reconcile the last of a chain, in which each has written the one before it."""
        state = self._applied()
        for key, owner in pairwise(path):
            state.live[key] = Live(self.before.owners[key][owner], owner)
        step(self, state, path[-1])
        return self._finalized(state)

    def finalize(self, applier: Key) -> dict[Key, Loss]:
        state, built = self._applied(), self.before.appliers[applier]
        for key, copy in built.objects.items():
            state.live[key] = Live(copy, applier)
        store.delete(self, state, Loss(Cause.PRUNED, (applier,), built.copy))
        return self._finalized(state)

    def _applied(self) -> State:
        state = State()
        for applier in self.appliers:
            state.inventory[applier] = frozenset(self.within(self.before.appliers[applier].objects))
            state.status[applier] = Status.READY
        return state

    def _finalized(self, state: State) -> dict[Key, Loss]:
        while deleted := [key for key in state.status if state.status[key] is Status.DELETING]:
            step(self, state, deleted[0])
        return state.lost


def _as_applied(side: Index, applier: Key) -> Attempt:
    """A build that fails only postpones a removal, so what can be read of it stands for it."""
    built = replace(side.appliers[applier], failure=None)
    return Attempt(built.copy, built.spec, built, built.target, (), {}, stale=False)
