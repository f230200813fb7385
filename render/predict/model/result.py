"""What becomes of each object of one cluster. Findings ask this, and nothing below it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from render.diagnostics import Position
from render.flux.applier import ApplierSpec, Removal
from render.graph import reachable
from render.kube.data import holds_data, retaining_switch
from render.kube.fillers import fills
from render.kube.marks import durability_of
from render.kube.objects import Body, GroupKind, ObjectId, group_kind, object_id
from render.kube.volumes import STORAGE_KINDS, Volumes
from render.predict.apiserver.refusal import Refusal
from render.predict.build.outcome import unseen_objects
from render.predict.load.tree import NOBODY, Key, Transition
from render.predict.model.cascade import SCOPES
from render.predict.model.helm_controller import revision_of
from render.predict.model.index import Copies, Version
from render.predict.model.orders import settle
from render.predict.model.plan import Attempt, Plan
from render.predict.model.races import Races
from render.predict.model.simulation import Simulation
from render.predict.model.state import Cause, Copy, Loss, Risk, Status
from render.predict.verdict import Action, Change

_TAKING_ALONG = (Cause.CONTAINED, Cause.FINALIZED, Cause.UNINSTALLED)


@dataclass(frozen=True, slots=True)
class ObjectResult:
    key: Key
    action: Action
    before: Copy | None
    after: Copy | None
    """As Git has it, which need not be what the cluster gets."""
    risk: Risk | None = None
    held_by: Key | None = None
    """The suspended or stuck applier that does not carry the change out."""


class ClusterResult:
    def __init__(
        self,
        transition: Transition,
        data_kinds: Collection[GroupKind] = (),
        others: Collection[Transition] = (),
    ) -> None:
        self._plan = plan = Plan(transition)
        self._data_kinds = data_kinds
        self._fills = cache(self._fills_on)
        self._others = [other for other in others if other is not transition]
        self._whole = Simulation(plan, plan.attempts, plan.copies)
        self._settled = settle(self._whole)
        self.cluster, self.entries, self.root = plan.cluster, transition.entries, transition.root
        self.base, self.head, self.backlogs = plan.base, plan.head, transition.backlogs
        self.observed = transition.observed
        self.risks = Races(plan, self._settled).risks()
        self.refused: dict[Key, tuple[Key, Refusal]] = dict(self._refusals())
        """By object: the applier that is refused for good, and why."""
        results = map(self._result, sorted({*plan.base.owners, *plan.head.owners}))
        self.objects = {found.key: found for found in results if found}
        """Those that change."""

    # Of any object

    def cluster_of(self, key: Key) -> str:
        return f"{self._plan.cluster}/{key.remote}" if key.remote else self._plan.cluster

    def position(self, key: Key) -> Position | None:
        """For a generated object, that of the applier that generates it."""
        applier = self._applier_of(key)
        return self._plan.positions.get(key) or (applier.applier.manifest.at if applier else None)

    def owns_data(self, body: Body) -> bool:
        """Whether deleting the object deletes data. What users declare beats any switch."""
        if not holds_data(body, self._data_kinds):
            return False
        is_declared = durability_of(body) or group_kind(body) in self._data_kinds
        return bool(is_declared) or not (retaining_switch(body) or self.retainer(body))

    def retainer(self, body: Body) -> ObjectId | None:
        """The volume or class that keeps its data. It must be there already, on its API server."""
        found = self.volumes.retainer(body)
        if found and (remotes := self._base_remotes.get(object_id(body))):
            before = self._base_volumes.retainer(body)
            return found if before and remotes <= self._base_remotes.get(before, {""}) else None
        return found

    @cached_property
    def volumes(self) -> Volumes:
        return self._volumes(self._plan.copies.values())

    @cached_property
    def _base_volumes(self) -> Volumes:
        return self._volumes(copies.values() for copies in self.base.owners.values())

    @cached_property
    def _base_remotes(self) -> dict[ObjectId, set[str]]:
        found: dict[ObjectId, set[str]] = {}
        for key in self.base.owners:
            found.setdefault(key.id, set()).add(key.remote)
        return found

    def _volumes(self, objects: Iterable[Iterable[Copy]]) -> Volumes:
        bodies = (copy.body for copies in objects for copy in copies)
        return Volumes(bodies, self.observed.bodies(*STORAGE_KINDS) if self.observed else ())

    def live(self, key: Key) -> Copy | None:
        """The object once the cluster has settled."""
        return self._settled.copy(key)

    def containers(self, key: Key) -> Sequence[Key]:
        """The Namespace and the CRD whose deletion takes the object along."""
        return [x for x in self._plan.containers(key) if x.id.group_kind in SCOPES]

    def contents(self, container: Key) -> Sequence[Key]:
        return self._plan.contents.get(container, ())

    def filled_from(self, key: Key) -> list[Key]:
        """List the object, and all that a controller fills from it on either side."""
        filled = self._fills(key.remote)
        names = reachable([key.id], lambda name: filled.get(name, ()))
        return [Key(name, key.remote) for name in names]

    def _fills_on(self, remote: str) -> dict[ObjectId, list[ObjectId]]:
        there = (copies for key, copies in self._plan.copies.items() if key.remote == remote)
        return fills(copy.body for copies in there for copy in copies)

    def refusal(self, key: Key, live: Copy | None, desired: Copy) -> Refusal | None:
        """The API server's answer to that update."""
        return self._plan.refusal(key, live, desired)

    def is_skipped(self, key: Key, live: Copy | None, desired: Copy) -> bool:
        """Whether its owner in the head leaves it unwritten."""
        spec = self.head.appliers[self.head.owner(key)].spec
        return spec.skips(live.body if live else None, desired.body)

    def once_applied(self, owner: Key, key: Key, live: Copy, desired: Copy) -> Copy:
        """The live object once the head's spec has run, now or after whatever holds it up."""
        now = self._plan.attempts_of(owner, self.head.appliers[owner].copy)[0]
        skips = now.spec.skips(live.body, desired.body)
        return live if skips else self._plan.updated(now, key, live, desired)

    def deleted_on_resuming(self, held: ObjectResult) -> Copies:
        """What goes once the change to an object is no longer held up."""
        key, live, desired = held.key, held.before, held.after
        if not (held.held_by and live):
            return {}
        spec = self.head.appliers[held.held_by].spec
        if desired:
            refusal = self.refusal(key, live, desired)
            dies = refusal and refusal.invalid and spec.forces(live.body, desired.body)
            dies = dies and not spec.skips(live.body, desired.body)
        else:
            dies = spec.deletes(live.body, Removal.DROPPED)
        found, pending = ({key: live}, [key]) if dies else ({}, [])
        for applier in pending:
            own, before = self.spec(applier), self.base.appliers.get(applier)
            for inner, copy in before.objects.items() if own and before else ():
                if own and inner not in found and own.deletes(copy.body, Removal.APPLIER_DELETED):
                    found[inner] = copy
                    pending.append(inner)
        return found

    # Of an applier

    @property
    def appliers(self) -> Collection[Key]:
        """Of either side, and of the time between."""
        return self._plan.attempts.keys()

    def spec(self, applier: Key) -> ApplierSpec | None:
        """Its spec once the cluster has settled; None if it is gone."""
        now = self._attempt(applier)
        return now.spec if now else None

    def still_applies(self, applier: Key) -> Copies:
        """What it goes on applying once the cluster has settled."""
        now = self._attempt(applier)
        return now.objects or {} if now and not now.spec.suspend else {}

    def suspension_behind(self, applier: Key) -> Key | None:
        """The suspended applier that it is, or waits for."""
        for key in reachable([applier], self._awaited):
            if (spec := self.spec(key)) and spec.suspend:
                return key
        return None

    def may_exist_unseen(self, dependency: Key, dependant: Key) -> bool:
        return self._plan.may_exist_unseen(dependency, self.head.appliers[dependant].copy.body)

    def is_vouched_for(self, dependency: Key, dependant: Key) -> bool:
        return self._plan.is_vouched_for(dependency, self.head.appliers[dependant].copy.body)

    @property
    def has_blind_spots(self) -> bool:
        return self._plan.has_blind_spots

    @cached_property
    def restless(self) -> list[Key]:
        """Appliers that had not come to rest when the simulation gave up."""
        return [
            key for key in sorted(self._settled.due) if self._whole.can_step(self._settled, key)
        ]

    @cached_property
    def arrivals(self) -> dict[ObjectId, str]:
        """Appliers that the same change adds to another cluster, and its name."""
        return {
            key.id: other.cluster
            for other in self._others
            for key in other.head.keys() - other.base
        }

    @cached_property
    def held_up(self) -> dict[Key, list[ObjectResult]]:
        """By suspended or stuck applier, the changes that wait."""
        found: dict[Key, list[ObjectResult]] = {}
        for changed in self.objects.values():
            if changed.held_by:
                found.setdefault(changed.held_by, []).append(changed)
        return found

    # Of the change

    @cached_property
    def touched(self) -> set[Key]:
        """What changes, and the appliers that apply it, read it or get other files."""
        found = set(self.objects).union(*(self._plan.owners[key] for key in self.objects))
        for key, version in self.head.appliers.items():
            new, before = version.applier, self.base.appliers.get(key)
            source = [Key(new.spec.source, key.remote)] if new.spec.source else []
            is_same = before and (before.applier.inputs, before.failure) == (
                new.inputs,
                version.failure,
            )
            is_same = (
                is_same and before and unseen_objects(before.build) == unseen_objects(new.build)
            )
            if not is_same or not self.objects.keys().isdisjoint([*source, *new.reads]):
                found.add(key)
        return found

    def edits(self) -> Iterator[tuple[Key, Body, Body]]:
        """List each object that is updated in place, with its body before and after."""
        for key, changed in self.objects.items():
            if changed.action is Action.CONFIGURED and changed.before and changed.after:
                yield key, changed.before.body, changed.after.body

    def staying(self) -> Iterator[tuple[Key, Body]]:
        """List what is on the cluster once it has settled, orphans included."""
        return ((key, live.copy.body) for key, live in self._settled.live.items())

    def changes(self) -> Iterator[Change]:
        for changed in self.objects.values():
            loss = changed.risk.losses[0] if changed.risk else None
            is_taken_along = loss and loss.cause in _TAKING_ALONG
            release = revision_of(self._applier_of(changed.key))
            yield Change(
                self.cluster_of(changed.key),
                changed.key.id,
                changed.action,
                certain=changed.risk is None or changed.risk.certain,
                via=loss.chain[-2].id if loss and is_taken_along else None,
                before=self._printable(changed),
                after=changed.after.body if changed.after else None,
                release=release.spec.id if release else None,
                chart=str(release.build.templating.chart) if release else "",
                at=self.position(changed.key),
                chain=tuple(link.id for link in loss.chain) if loss else (),
                holds_data=loss is not None and self.owns_data(loss.copy.body),
            )

    def _applier_of(self, key: Key) -> Version | None:
        """The latest version of an applier that has the object on either side."""
        owner = next(iter(self.head.owners.get(key) or self.base.owners.get(key) or ()), None)
        return owner and (self.head.appliers.get(owner) or self.base.appliers.get(owner))

    def _printable(self, changed: ObjectResult) -> Body | None:
        drift = self.observed.drift.get(changed.key) if self.observed else None
        return drift.printable if drift else changed.before.body if changed.before else None

    def _is_old_drift(self, key: Key) -> bool:
        """Whether the cluster differs from Git on an object that the change leaves alone."""
        drift = self.observed.drift.get(key) if self.observed else None
        return drift is not None and not drift.is_edited

    def _attempt(self, applier: Key) -> Attempt | None:
        exists = applier in self._settled.status
        return self._whole.attempt(self._settled, applier) if exists else None

    def _awaited(self, applier: Key) -> list[Key]:
        """List the parents that have yet to update it, and its dependencies that are not ready."""
        now = self._attempt(applier)
        parents = self.head.owners.get(applier, ()) if not now or now.stale else ()
        needs = now.dependencies if now else ()
        unready = (need.on for need in needs if not self._whole.is_ready(self._settled, need))
        return sorted({*parents, *unready})

    def _is_held(self, applier: Key) -> bool:
        """Whether it fails to carry out what the head asks of it."""
        now = self._attempt(applier)
        return not now or now.stale or self._settled.status[applier] is not Status.READY

    @cached_property
    def _managed(self) -> dict[Key, Key]:
        """Each object that the head's entries still reach, and the applier that lists it."""
        found: dict[Key, Key] = {}
        inventory = self._settled.inventory
        for applier in reachable(self.head.entries, lambda key: inventory.get(key, ())):
            for key in inventory.get(applier, ()):
                found.setdefault(key, applier)
        return found

    def _refusals(self) -> Iterator[tuple[Key, tuple[Key, Refusal]]]:
        for applier, refused in sorted(self._settled.refused.items(), key=lambda entry: entry[0]):
            now = self._attempt(applier)
            if not now or now.stale:
                continue
            yield from ((key, (applier, refusal)) for key, refusal in refused)
            # Later stages were never tried, and would be refused in their turn.
            for key, desired in (now.objects or {}).items():
                live = self.live(key)
                if live and not now.spec.skips(live.body, desired.body):
                    refusal = self.refusal(key, live, desired)
                    if refusal and refusal.sure and not now.spec.forces({}, desired.body):
                        yield key, (applier, refusal)

    def _result(self, key: Key) -> ObjectResult | None:
        old, new = self.base.owners.get(key, {}), self.head.owners.get(key, {})
        edits = {owner: copy for owner, copy in new.items() if copy not in old.values()}
        before = self.base.copy(key)
        after = next(iter((edits or new).values()), None)
        if before and (risk := self.risks.get(key)):
            risk = risk._replace(losses=tuple(sorted(risk.losses, key=self._directness)))
            action = Action.RECREATED if risk.returns and after else Action.DELETED
            return ObjectResult(key, action, before, after, risk)
        if key in self.refused:
            return ObjectResult(key, Action.REJECTED, before, after)
        if after is None:
            return None if NOBODY in old else self._result_of_removed(key, before)
        if not edits:
            return None
        owner, live = next(iter(edits)), self.live(key)
        has_landed = live is not None and live is not before
        if self._is_held(owner) and live is not after:
            return ObjectResult(key, Action.SKIPPED, before, after, held_by=owner)
        if not has_landed and (len(new) == 1 or self.is_skipped(key, before, after)):
            is_old = self._is_old_drift(key)
            return None if is_old else ObjectResult(key, Action.SKIPPED, before, after)
        return ObjectResult(key, Action.CONFIGURED if before else Action.CREATED, before, after)

    def _result_of_removed(self, key: Key, before: Copy | None) -> ObjectResult | None:
        owner = self._managed.get(key)
        if owner is None:
            return ObjectResult(key, Action.ORPHANED, before, None)
        version = self.head.appliers.get(owner)
        if version and not version.failure:
            return ObjectResult(key, Action.SKIPPED, before, None, held_by=owner)
        return None  # behind a build that fails, so what the head wants is unknown

    def _directness(self, loss: Loss) -> tuple[object, ...]:
        """Which way of losing an object to tell of: the one that needs the least bad luck."""
        return loss != self._settled.lost.get(loss.chain[-1]), loss.stale, loss.cause, loss.chain
