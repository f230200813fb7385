"""What becomes of each object of one cluster."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from render.kube.kinds import owns_data
from render.kube.objects import Body, GroupKind, ObjectId, labels
from render.predict.model.controller import skips
from render.predict.model.orders import Races, Risk, settle
from render.predict.model.plan import Plan
from render.predict.model.scene import Scene
from render.predict.model.spec import Spec
from render.predict.model.state import Cause, Copy, Key, Loss, Refusal, Status
from render.predict.tree import Transition
from render.predict.verdict import Action, Change


@dataclass(frozen=True, slots=True)
class Fate:
    key: Key
    action: Action
    before: Copy | None
    after: Copy | None
    """As Git has it, which need not be what the cluster gets."""
    risk: Risk | None = None
    held_by: Key | None = None
    """The suspended or stuck Kustomization that does not carry the change out."""

    @property
    def loss(self) -> Loss | None:
        return self.risk.losses[0] if self.risk else None


class Outcome:
    def __init__(
        self,
        transition: Transition,
        data_kinds: Collection[GroupKind] = (),
        others: Collection[Transition] = (),
    ) -> None:
        self.plan = plan = Plan(transition)
        self.data_kinds = data_kinds
        self._others = [other for other in others if other is not transition]
        self.scene = Scene(plan, plan.specs, plan.copies)
        self.settled = settle(self.scene)
        self.risks = Races(plan, self.settled).risks()
        self.refused: dict[Key, tuple[Key, Refusal]] = dict(self._refusals())
        """By object: the Kustomization that is refused for good, and why."""
        fates = (self._fate(key) for key in {*plan.base.holders, *plan.head.holders})
        self.fates = {f.key: f for f in sorted(filter(None, fates), key=lambda fate: fate.key)}
        """Unchanged objects have none."""

    def cluster_of(self, key: Key) -> str:
        return f"{self.plan.cluster}/{key.remote}" if key.remote else self.plan.cluster

    def owns_data(self, body: Body) -> bool:
        return owns_data(body, self.data_kinds)

    def spec(self, kustomization: Key) -> Spec | None:
        """Its spec once the cluster has settled."""
        exists = kustomization in self.settled.status
        return self.scene.spec(self.settled, kustomization) if exists else None

    def is_held(self, kustomization: Key) -> bool:
        """Whether it fails to carry out what the head asks of it."""
        spec = self.spec(kustomization)
        return not spec or spec.stale or self.settled.status[kustomization] is not Status.READY

    def changes(self) -> Iterator[Change]:
        for fate in self.fates.values():
            loss = fate.loss
            is_taken_along = loss and loss.cause in (Cause.CONTAINED, Cause.FINALIZED)
            yield Change(
                self.cluster_of(fate.key),
                fate.key.id,
                fate.action,
                certain=fate.risk is None or fate.risk.certain,
                via=loss.chain[-2].id if loss and is_taken_along else None,
                before=fate.before.body if fate.before else None,
                after=fate.after.body if fate.after else None,
            )

    @cached_property
    def managed(self) -> dict[Key, Key]:
        """Each object that the head's entries still reach, and the Kustomization that lists it."""
        found: dict[Key, Key] = {}
        actors = list(self.plan.head.roots)
        for actor in actors:
            for key in self.settled.inventory.get(actor, ()):
                if key not in found:
                    found[key] = actor
                    if key in self.settled.inventory:
                        actors.append(key)
        return found

    @cached_property
    def arrivals(self) -> dict[ObjectId, str]:
        """Kustomizations that the same change adds to another cluster, and its name."""
        return {
            name: other.cluster
            for other in self._others
            for name in (other.head.units if other.head else ())
            if not (other.base and name in other.base.units)
        }

    @cached_property
    def arriving_labels(self) -> set[tuple[str, str]]:
        """The labels of the Kustomizations that it adds to this one."""
        return {
            (name, str(value))
            for key, version in self.plan.head.versions.items()
            if key not in self.plan.base.versions
            for name, value in labels(version.copy.body).items()
        }

    @cached_property
    def touched(self) -> set[Key]:
        """What changes, and the Kustomizations that apply it."""
        return {*self.fates, *(holder for key in self.fates for holder in self.plan.holders[key])}

    @cached_property
    def held_up(self) -> dict[Key, list[Fate]]:
        """By suspended or stuck Kustomization, the changes that wait."""
        found: dict[Key, list[Fate]] = {}
        for fate in self.fates.values():
            if fate.held_by:
                found.setdefault(fate.held_by, []).append(fate)
        return found

    @cached_property
    def dependants(self) -> dict[Key, list[Key]]:
        found: dict[Key, list[Key]] = {}
        for key, dependencies in self.plan.head.dependencies.items():
            for named in dependencies:
                found.setdefault(named, []).append(key)
        return found

    def _refusals(self) -> Iterator[tuple[Key, tuple[Key, Refusal]]]:
        for actor, refused in sorted(self.settled.refused.items(), key=lambda entry: entry[0]):
            spec = self.spec(actor)
            if not spec or spec.stale:
                continue
            yield from ((key, (actor, refusal)) for key, refusal in refused)
            # Later stages were never tried, and would be refused in their turn.
            for key, desired in (spec.objects or {}).items():
                live = self.settled.live.get(key)
                if live and not skips(live.copy, desired) and not (spec.force or desired.forced):
                    refusal = self.plan.refusal(key, live.copy, desired)
                    if refusal and refusal.sure:
                        yield key, (actor, refusal)

    def _fate(self, key: Key) -> Fate | None:
        plan = self.plan
        old, new = plan.base.holders.get(key, {}), plan.head.holders.get(key, {})
        edits = {holder: copy for holder, copy in new.items() if copy not in old.values()}
        before = plan.base.copy(key)
        after = next(iter((edits or new).values()), None)
        if before and (risk := self.risks.get(key)):
            risk = risk._replace(losses=tuple(sorted(risk.losses, key=self._directness)))
            action = Action.RECREATED if risk.returns and after else Action.DELETED
            return Fate(key, action, before, after, risk)
        if key in self.refused:
            return Fate(key, Action.REJECTED, before, after)
        if after is None:
            return self._fate_of_removed(key, before)
        if not edits:
            return None
        holder = next(iter(edits))
        live = self.settled.live.get(key)
        has_landed = live is not None and live.copy is not before
        if self.is_held(holder) and not (live and live.copy is after):
            return Fate(key, Action.SKIPPED, before, after, held_by=holder)
        if not has_landed and (len(new) == 1 or skips(before, after)):
            return Fate(key, Action.SKIPPED, before, after)
        return Fate(key, Action.CONFIGURED if before else Action.CREATED, before, after)

    def _fate_of_removed(self, key: Key, before: Copy | None) -> Fate | None:
        holder = self.managed.get(key)
        if holder is None:
            return Fate(key, Action.ORPHANED, before, None)
        version = self.plan.head.versions.get(holder)
        if version and not version.failure:
            return Fate(key, Action.SKIPPED, before, None, held_by=holder)
        return None  # behind a build that fails, so what the head wants is unknown

    def _directness(self, loss: Loss) -> tuple[object, ...]:
        """Which way of losing an object to tell of: the one that needs the least bad luck."""
        return loss != self.settled.lost.get(loss.chain[-1]), loss.stale, loss.cause, loss.chain
