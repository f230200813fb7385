"""A part of a cluster that can be played by itself: some Kustomizations and some objects."""

from collections.abc import Collection, Iterator

from render.kube.kinds import stage_of
from render.predict.model.plan import Plan
from render.predict.model.spec import Objects, Spec
from render.predict.model.state import Copy, Key, Live, State, Status


class Scene:
    def __init__(self, plan: Plan, cast: Collection[Key], scope: Collection[Key]) -> None:
        self.plan = plan
        self.cast = cast
        """The Kustomizations that act."""
        self.scope = scope
        """The objects that are followed."""
        self._stages: dict[Spec, list[dict[Key, Copy]]] = {}

    def waits_for(self, outsider: Key) -> Collection[Key]:
        """Those of the cast that must apply before a Kustomization outside it can be ready."""
        return ()

    def spec(self, state: State, kustomization: Key) -> Spec:
        return self.plan.specs[kustomization][state.live[kustomization].copy]

    def within(self, objects: Collection[Key]) -> list[Key]:
        few, many = sorted((objects, self.scope), key=len)
        return [key for key in few if key in many]

    def stages(self, spec: Spec, objects: Objects) -> list[dict[Key, Copy]]:
        if spec not in self._stages:
            self._stages[spec] = [{}, {}, {}]
            for key in self.within(objects):
                self._stages[spec][stage_of(key.id.group_kind)][key] = objects[key]
        return self._stages[spec]

    def starts(self) -> Iterator[State]:
        """The base as a live cluster. Of several owners, any may have written last."""
        holders = self.plan.base.holders
        shared = {h for key in self.within(holders) if len(holders[key]) > 1 for h in holders[key]}
        yield from map(self._start, sorted(shared)) if shared else [self._start(None)]

    def _start(self, last: Key | None) -> State:
        plan, state = self.plan, State()
        for key in self.within(plan.base.holders):
            holders = plan.base.holders[key]
            owner = last if last and last in holders else next(iter(holders))
            state.live[key] = Live(holders[owner], owner)
        for key in self.cast:
            if before := plan.base.versions.get(key):
                state.live.setdefault(key, Live(before.copy, None))
                state.inventory[key] = frozenset(self.within(before.objects))
                state.status[key] = Status.BEHIND
            if self._is_applied_from_outside(key):
                owner_before = state.live[key].owner if before else None
                state.live[key] = Live(plan.head.versions[key].copy, owner_before)
                state.status.setdefault(key, Status.PENDING)
        state.due = set(state.status)
        return state

    def _is_applied_from_outside(self, key: Key) -> bool:
        """An entry that cannot update itself is the work of `flux bootstrap` or an operator."""
        plan = self.plan
        if key not in plan.head.roots:
            return False
        interim = plan.interim.versions.get(key)
        return key not in plan.base.holders or interim is None or interim.failure is not None
