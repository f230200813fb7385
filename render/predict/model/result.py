"""What becomes of each object of one cluster. Findings ask this, and nothing below it."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from render.diagnostics import Position
from render.flux.applier import ApplierSpec
from render.graph import reachable
from render.kube.fillers import fills
from render.kube.kinds import NAMESPACE
from render.kube.objects import Body, GroupKind, ObjectId
from render.predict.apiserver.refusal import Refusal
from render.predict.build.outcome import Built, unseen_objects
from render.predict.load.tree import NOBODY, Key, Transition
from render.predict.model.actions import ObjectResult as ObjectResult
from render.predict.model.actions import changed_objects
from render.predict.model.cascade import SCOPES
from render.predict.model.helm_controller import revision_of
from render.predict.model.index import BuiltApplier, Copies
from render.predict.model.plan import Plan
from render.predict.model.play import Play
from render.predict.model.stakes import Stakes
from render.predict.model.state import Cause, Copy
from render.predict.model.what_if import WhatIf
from render.predict.verdict import Action, Change

_TAKING_ALONG = (Cause.CONTAINED, Cause.FINALIZED, Cause.UNINSTALLED, Cause.SCALED_DOWN)


class ClusterResult:
    def __init__(
        self,
        transition: Transition,
        data_kinds: Collection[GroupKind] = (),
        others: Collection[Transition] = (),
    ) -> None:
        """`others` are the repository's clusters, which some findings compare this one with."""
        self.cluster, self.entries = transition.cluster, transition.entries
        self.root, self.backlogs = transition.root, transition.backlogs
        self.observed = transition.observed
        self._others = [other for other in others if other is not transition]
        self._fills = cache(self._fills_on)

        self._plan = Plan(transition)
        self.base, self.head = self._plan.base, self._plan.head
        self.stateful_sets = self._plan.stateful_sets
        self._play = Play(self._plan)
        self.what_if = WhatIf(self._play)
        self.stakes = Stakes(self._plan, self.observed, data_kinds)

        self.risks = self._play.risks
        """How each object that some order deletes is lost."""
        self.lost_data = self.stakes.data_among(self.risks)
        """Those of the risks that destroy data."""
        self.refused = self._play.refused
        self.objects = changed_objects(self._play)

    # Of any object

    def cluster_of(self, key: Key) -> str:
        return f"{self.cluster}/{key.remote}" if key.remote else self.cluster

    def position(self, key: Key) -> Position | None:
        """Find the object in the tree or, if it is generated, the applier that generates it."""
        applier = self._applier_of(key)
        return self._plan.positions.get(key) or (applier.applier.manifest.at if applier else None)

    def owns_data(self, body: Body) -> bool:
        """Tell whether deleting the object deletes data."""
        return self.stakes.owns_data(body)

    def live(self, key: Key) -> Copy | None:
        """Find the object as it is once the cluster has settled."""
        return self._play.settled.copy(key)

    def containers(self, key: Key) -> Sequence[Key]:
        """List the Namespaces and the CRD whose deletion takes the object, or its data, along."""
        found = [one for one in self._plan.containers(key) if one.id.group_kind in SCOPES]
        built = self.head.appliers.get(key) or self.base.appliers.get(key)
        # The objects of a build that was read have containers of their own.
        if built and built.spec.target_namespace and not isinstance(built.build, Built):
            found.append(Key(ObjectId(*NAMESPACE, "", built.spec.target_namespace), built.target))
        return list(dict.fromkeys(found))

    def contents(self, container: Key) -> Sequence[Key]:
        return self._plan.contents.get(container, ())

    def making_set(self, key: Key) -> Key | None:
        """Find the StatefulSet that has made a claim which Git does not declare."""
        is_undeclared = NOBODY in self.base.owners.get(key, ())
        return self.stateful_sets.set_of.get(key) if is_undeclared else None

    def filled_from(self, key: Key) -> list[Key]:
        """List the object, and all that a controller fills from it on either side."""
        filled = self._fills(key.remote)
        names = reachable([key.id], lambda name: filled.get(name, ()))
        return [Key(name, key.remote) for name in names]

    def _fills_on(self, remote: str) -> dict[ObjectId, list[ObjectId]]:
        there = (copies for key, copies in self._plan.copies.items() if key.remote == remote)
        return fills(copy.body for copies in there for copy in copies)

    def refusal(self, key: Key, live: Copy | None, desired: Copy) -> Refusal | None:
        """Ask the API server about that update."""
        return self._plan.refusal(key, live, desired)

    def is_skipped(self, key: Key, live: Copy | None, desired: Copy) -> bool:
        """Tell whether its owner in the head leaves it unwritten."""
        spec = self.head.appliers[self.head.owner(key)].spec
        return spec.skips(live.body if live else None, desired.body)

    def once_applied(self, owner: Key, key: Key, live: Copy, desired: Copy) -> Copy:
        """Work out the live object once the head's spec has run, now or when it is let through."""
        return self._plan.once_applied(owner, key, live, desired)

    # Of an applier

    @property
    def appliers(self) -> Collection[Key]:
        """Those of either side, and of the time between."""
        return self._plan.attempts.keys()

    def spec(self, applier: Key) -> ApplierSpec | None:
        """Find its spec once the cluster has settled. None if it is gone."""
        attempt = self._play.attempt(applier)
        return attempt.spec if attempt else None

    def still_applies(self, applier: Key) -> Copies:
        """List what it goes on applying once the cluster has settled."""
        attempt = self._play.attempt(applier)
        if attempt is None or attempt.spec.suspend:
            return {}
        return attempt.objects or {}

    def suspension_behind(self, applier: Key) -> Key | None:
        """Find the suspended applier that it is, or waits for."""
        return self._play.suspension_behind(applier)

    def may_exist_unseen(self, dependency: Key, dependant: Key) -> bool:
        return self._plan.may_exist_unseen(dependency, self.head.appliers[dependant].copy.body)

    def is_vouched_for(self, dependency: Key, dependant: Key) -> bool:
        return self._plan.is_vouched_for(dependency, self.head.appliers[dependant].copy.body)

    @property
    def has_blind_spots(self) -> bool:
        return self._plan.has_blind_spots

    @property
    def restless(self) -> list[Key]:
        """The appliers that had not come to rest when the simulation gave up."""
        return self._play.restless

    @cached_property
    def held_up(self) -> dict[Key, list[ObjectResult]]:
        """By suspended or stuck applier, the changes that wait."""
        found: dict[Key, list[ObjectResult]] = {}
        for changed in self.objects.values():
            if changed.held_by:
                found.setdefault(changed.held_by, []).append(changed)
        return found

    # Of the other clusters

    @cached_property
    def arrivals(self) -> dict[ObjectId, str]:
        """The appliers that the same change adds to another cluster, and its name."""
        return {
            key.id: other.cluster
            for other in self._others
            for key in other.head.keys() - other.base
        }

    def other_clusters_with(self, name: ObjectId) -> list[str]:
        """Name the other clusters to which the head applies such an object."""
        return [
            other.cluster
            for other in self._others
            if any(name in applier.objects for applier in other.head.values())
        ]

    # Of the change

    @cached_property
    def touched(self) -> set[Key]:
        """What changes, and the appliers that apply it, read it or get other files."""
        found = set(self.objects)
        for key in self.objects:
            found.update(self._plan.owners.get(key, ()))
        found.update(filter(self._builds_otherwise, self.head.appliers))
        return found

    def _builds_otherwise(self, applier: Key) -> bool:
        before, after = self.base.appliers.get(applier), self.head.appliers[applier]
        if before is None or before.failure != after.failure:
            return True
        if before.applier.inputs != after.applier.inputs:
            return True
        if unseen_objects(before.build) != unseen_objects(after.build):
            return True
        sources = [Key(after.spec.source, applier.remote)] if after.spec.source else []
        return any(key in self.objects for key in (*sources, *after.applier.reads))

    def edits(self) -> Iterator[tuple[Key, Body, Body]]:
        """List each object that is updated in place, with its body before and after."""
        for key, changed in self.objects.items():
            if changed.action is Action.CONFIGURED and changed.before and changed.after:
                yield key, changed.before.body, changed.after.body

    def staying(self) -> Iterator[tuple[Key, Body]]:
        """List what is on the cluster once it has settled, orphans included."""
        return ((key, live.copy.body) for key, live in self._play.settled.live.items())

    def changes(self) -> Iterator[Change]:
        return map(self._change, self.objects.values())

    def _change(self, changed: ObjectResult) -> Change:
        key = changed.key
        loss = changed.risk.losses[0] if changed.risk else None
        release = revision_of(self._applier_of(key))
        return Change(
            self.cluster_of(key),
            key.id,
            changed.action,
            certain=changed.risk is None or changed.risk.certain,
            via=loss.chain[-2].id if loss and loss.cause in _TAKING_ALONG else None,
            before=self._printable(changed),
            after=changed.after.body if changed.after else None,
            release=release.spec.id if release else None,
            chart=str(release.build.templating.chart) if release else "",
            at=self.position(key),
            chain=tuple(link.id for link in loss.chain) if loss else (),
            holds_data=key in self.lost_data and key.id.group_kind != NAMESPACE,
        )

    def _applier_of(self, key: Key) -> BuiltApplier | None:
        """Find the latest build of an applier that has the object, or its set, on either side."""
        key = self.making_set(key) or key
        owner = next(iter(self.head.owners.get(key) or self.base.owners.get(key) or ()), None)
        return owner and (self.head.appliers.get(owner) or self.base.appliers.get(owner))

    def _printable(self, changed: ObjectResult) -> Body | None:
        if self.observed and changed.key in self.observed.drift:
            return self.observed.drift[changed.key].printable
        return changed.before.body if changed.before else None
