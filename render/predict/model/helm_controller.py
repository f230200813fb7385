"""helm-controller's reconcile and finalizer, and the Helm actions that they run.

Each function names its counterpart in helm-controller's internal/ or in Helm's pkg/. An action
fails if the API server refuses an object, or if the simulation supposes that it is unhealthy.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from render.flux.applier import Removal
from render.flux.controllers import is_release
from render.flux.helm_release import RELEASE_NAME, HelmAction, HelmRelease, Remediation
from render.kube.containers import claims_by_volume
from render.kube.kinds import CLAIM, CRD, HELM_RELEASE, NAMESPACE
from render.kube.objects import ObjectId, annotations, pod_spec
from render.predict.apiserver.refusal import Refusal
from render.predict.build.helm.builder import BuiltRelease, HelmReleaseBuilder
from render.predict.build.helm.hooks import Hook
from render.predict.load.tree import Key
from render.predict.model import store
from render.predict.model.cascade import namespace_of
from render.predict.model.index import BuiltApplier, Copies
from render.predict.model.plan import Attempt, Plan
from render.predict.model.simulation import Reconciler, Simulation
from render.predict.model.state import Cause, Live, Loss, State, Status

Refusals = list[tuple[Key, Refusal]]

_NOT_ADOPTABLE = Refusal(
    "it exists already, and the release may not take it over",
    "remove `disableTakeOwnership` from the HelmRelease",
    invalid=False,
)


@dataclass(frozen=True)
class Revision:
    """One revision of a release, as Helm stores it."""

    built: BuiltApplier

    @property
    def spec(self) -> HelmRelease:
        assert isinstance(self.built.spec, HelmRelease)
        return self.built.spec

    @property
    def build(self) -> BuiltRelease:
        assert isinstance(self.built.build, BuiltRelease)
        return self.built.build

    @property
    def chart_name(self) -> str:
        return self.build.templating.chart.name

    @property
    def config(self) -> object:
        """What helm-controller compares, to tell whether an upgrade is due."""
        return self.build.templating.config

    @property
    def storage_namespace(self) -> Key:
        return namespace_of(Key(self.spec.record, self.built.target))

    @property
    def crds(self) -> Copies:
        crds = self.build.rendering.crds
        return {key: copy for key, copy in self.built.objects.items() if key.id in crds}

    @cached_property
    def manifest(self) -> Copies:
        """Its objects but for hooks and the `crds/` folder."""
        rendering = self.build.rendering
        aside = (rendering.crds.keys() | rendering.hooks.keys()) - rendering.manifest.keys()
        return {key: copy for key, copy in self.built.objects.items() if key.id not in aside}

    @cached_property
    def awaited(self) -> set[Key]:
        """Its Namespaces and claims, and those that it mounts. Their deletion takes a while."""
        found = {key for key in self.manifest if key.id.group_kind in (NAMESPACE, CLAIM)}
        for key, copy in self.manifest.items():
            for name in claims_by_volume(pod_spec(copy.body)).values():
                found.add(Key(ObjectId(*CLAIM, key.id.namespace, name), key.remote))
        return found

    def hooks(self, event: str) -> Copies:
        objects = self.built.objects.items()
        return {key: copy for key, copy in objects if event in Hook.of(copy.body).events}

    def deleted_by_hooks(self, event: str | None = None) -> Iterator[Key]:
        """List what hooks delete at that event, or at any. Helm never deletes a CRD hook."""
        for name, hook in self.build.hooks.items():
            if hook.deletes and event in (None, *hook.events) and name.group_kind != CRD:
                yield Key(name, self.built.target)

    def placed(self, key: Key, namespace: str) -> Key:
        """Find where Helm looks for an object: in that namespace, unless it names its own."""
        if key.id not in self.build.rendering.without_namespace:
            return key
        return Key(key.id._replace(namespace=namespace), key.remote)


class Stored(NamedTuple):
    """A release in Helm's storage."""

    latest: Revision
    deployed: Revision | None
    """The last that did not fail."""


def revision_of(built: BuiltApplier | None) -> Revision | None:
    """Read an applier as a release. None unless it is one, and its chart was opened."""
    return Revision(built) if built and isinstance(built.build, BuiltRelease) else None


def reconcile(simulation: Simulation, state: State, applier: Key, attempt: Attempt) -> None:
    _Release(simulation, state, applier, attempt).reconcile()
    state.due.discard(applier)  # without drift detection, its own deletions do not wake it


def finalize(simulation: Simulation, state: State, applier: Key, attempt: Attempt) -> None:
    """Mirrors reconcileDelete."""
    if not attempt.spec.suspend:
        _Release(simulation, state, applier, attempt).uninstall(Cause.UNINSTALLED)


def reach(plan: Plan, applier: Key) -> Iterator[Key]:
    """List what Helm may delete by name, without the HelmRelease dropping it.

    That is all of a release whose record it shares, its objects' doubles in a new target
    namespace, and what hooks and remediations delete.
    """
    others = plan.sharing_a_record(applier)
    revisions = [one for release in (applier, *others) for one in _revisions(plan, release)]
    for revision in revisions:
        yield from revision.deleted_by_hooks()
    if not others and _stays_the_same(plan, applier):
        return
    for namespace in {str(built.spec.target_namespace) for built in plan.builds[applier]}:
        for revision in revisions:
            for key in revision.built.objects:
                yield key
                yield revision.placed(key, namespace)


def _revisions(plan: Plan, applier: Key) -> Iterator[Revision]:
    return filter(None, map(revision_of, plan.builds[applier]))


def _stays_the_same(plan: Plan, applier: Key) -> bool:
    before = revision_of(plan.base.appliers.get(applier))
    revisions = map(revision_of, plan.builds[applier])
    return before is not None and all(one and one.config == before.config for one in revisions)


def obstacles(plan: Plan, applier: Key) -> Iterator[Key]:
    """List the objects of others that may make a release's action fail.

    It may not be allowed to take them over, or their owner may be deleting what it waits for, or
    the Namespace in which Helm stores it.
    """
    for revision in _revisions(plan, applier):
        if revision.storage_namespace.id.name != applier.id.namespace:
            yield revision.storage_namespace
        adopts = revision.spec.install.takes_ownership and revision.spec.upgrade.takes_ownership
        for key in revision.awaited if adopts else {*revision.awaited, *revision.manifest}:
            owners = {*plan.owners.get(key, ()), *plan.base.owners.get(key, ())}
            if owners - {applier}:
                yield key


class _Release:
    """One step of one HelmRelease.

    `state.memory` has a Stored by Helm's record, and by HelmRelease its `status.history`.
    """

    def __init__(
        self, simulation: Simulation, state: State, applier: Key, attempt: Attempt
    ) -> None:
        assert isinstance(attempt.spec, HelmRelease)
        self.simulation, self.state = simulation, state
        self.applier, self.attempt, self.spec = applier, attempt, attempt.spec
        self.record = Key(attempt.spec.record, attempt.target)
        self.is_healthy = applier not in simulation.premise.unhealthy
        self.may_be_refused = applier not in simulation.premise.accepted
        self.unsure = {Cause.HALF_UPGRADED, Cause.NOT_RENDERED}

    # helm-controller

    def reconcile(self) -> None:
        """Mirrors reconcileRelease."""
        state, applier = self.state, self.applier
        state.status[applier] = Status.FAILED
        if self.attempt.objects is None:
            return
        new = revision_of(self.attempt.built)
        if self._is_retargeted(new):
            self.uninstall(Cause.RETARGETED)
        if new and self._waits_in_vain(new):
            self._fail_for_a_while(new)
        refused = self._release(new) if new else []
        if refused:
            state.refused[applier] = tuple(refused)
            return
        state.inventory[applier] = frozenset(self.simulation.objects(self.attempt))
        state.status[applier] = Status.READY

    def _is_retargeted(self, new: Revision | None) -> bool:
        last = self._history()
        if last is None:
            return False
        return bool(self.spec.retargeting(last.spec, last.chart_name, (new or last).chart_name))

    def _waits_in_vain(self, new: Revision) -> bool:
        """Tell whether another applier has deleted something that the action waits for."""
        losses = filter(None, map(self.state.lost.get, new.awaited))
        return any(self.applier not in loss.chain for loss in losses)

    def _fail_for_a_while(self, new: Revision) -> None:
        """Add what a failure deletes. The action may time out on that object, or may not."""
        memory, was_healthy = dict(self.state.memory), self.is_healthy
        self.is_healthy = False
        self.unsure |= {Cause.REMEDIATED, Cause.ROLLED_BACK, Cause.HOOK_RUN}
        self._release(new)
        self.state.memory, self.is_healthy = memory, was_healthy

    def _release(self, new: Revision) -> Refusals:
        """Mirrors AtomicRelease.actionForState."""
        stored = self._stored(self.record)
        if stored is None:
            return self._install(new)
        old = stored.deployed or stored.latest
        if stored.latest.config != new.config:
            return self._upgrade(old, new)
        if stored.latest == stored.deployed:
            return []
        return self._refusals(new) or self._upgrade(old, new)

    # Helm's actions

    def _install(self, new: Revision, is_retry: bool = False) -> Refusals:
        """Mirrors action.Install, and the uninstall that remediates it."""
        action = self.spec.install
        self._apply_crds(new, action)
        refused = self._not_adoptable(new.manifest, action)
        if refused:
            return refused
        self._run_hooks(new, "pre-install")
        refused = self._apply(new)
        if self.is_healthy and not refused:
            self._store(new, deployed=new)
            self._run_hooks(new, "post-install")
            return []
        self._store(new, deployed=None)
        if action.remediation is Remediation.UNINSTALL:
            self.uninstall(Cause.REMEDIATED, refused)
            if action.retries and not is_retry:  # what was in its way may be gone now
                return self._install(new, is_retry=True)
        return refused

    def _upgrade(self, old: Revision, new: Revision) -> Refusals:
        """Mirrors action.Upgrade and kube.Client.update, which deletes last, if nothing failed."""
        action = self.spec.upgrade
        staying = old.manifest.keys() & new.manifest.keys()
        added = new.manifest.keys() - staying
        # Read before the upgrade writes over them.
        adoptable = [key for key in added if not self._is_kept_by_another(key)]
        if new.build.with_old_chart:
            missing = staying - _among(staying, new.build.with_old_chart.manifest)
            self._drop(old, missing, Cause.HALF_UPGRADED)
        self._apply_crds(new, action)
        refused = self._not_adoptable(added, action)
        if refused:
            return refused
        self._run_hooks(new, "pre-upgrade")
        refused = self._apply(new)
        if not refused:
            self._drop(old, old.manifest.keys() - staying, Cause.UPGRADED)
            self._drop(old, _among(staying, new.build.dropped_on_cluster), Cause.NOT_RENDERED)
        if self.is_healthy and not refused:
            self._store(new, deployed=new)
            self._run_hooks(new, "post-upgrade")
            return []
        self._store(new, deployed=old)
        if action.remediation is Remediation.ROLLBACK:
            self._run_hooks(old, "pre-rollback", "post-rollback")
            self._apply(old)
            self._drop(new, adoptable, Cause.ROLLED_BACK, refused)
        elif action.remediation is Remediation.UNINSTALL:
            self.uninstall(Cause.REMEDIATED, refused)
            return self._install(new)
        return refused

    def uninstall(self, cause: Cause, refused: Refusals | None = None) -> None:
        """Mirrors Uninstall.deleteRelease. It reads the stored manifest, and no live object."""
        last = self._history()
        if last is None:
            self._delete(self._inventory_of_unopened(), cause)
            return
        record = Key(last.spec.record, self.attempt.target)
        stored = self._stored(record)
        if stored:
            self.state.memory[record] = None
            if namespace_of(record) in self.state.lost:
                # The record may go with its Namespace first, and then there is nothing to do.
                self.unsure.add(cause)
            doomed = self._not_kept(stored.latest)
            self._delete(doomed, cause, refused, self.spec.orphans_dependants)
            self._run_hooks(stored.latest, "pre-delete", "post-delete")

    def _not_kept(self, stored: Revision) -> Iterator[Key]:
        """Mirrors filterManifestsToKeep."""
        manifest = stored.build.rendering.manifest.items()
        names = [
            name for name, body in manifest if self.spec.deletes(body, Removal.APPLIER_DELETED)
        ]
        for key in _among(stored.manifest, names):
            yield stored.placed(key, self.spec.target.namespace)

    def _inventory_of_unopened(self) -> Iterator[Key]:
        """List what a live cluster shows of it. A CRD from `crds/` lacks Helm's annotation."""
        before = self.simulation.before.appliers.get(self.applier)
        if before is None:
            return
        for key, copy in before.objects.items():
            stays = key.id.group_kind == CRD and RELEASE_NAME not in annotations(copy.body)
            if not stays and self.spec.deletes(copy.body, Removal.APPLIER_DELETED):
                yield key

    def _drop(
        self, old: Revision, keys: Iterable[Key], cause: Cause, refused: Refusals | None = None
    ) -> None:
        """Delete what an upgrade or a rollback no longer has, unless the live object is kept."""
        doomed = []
        for key in keys:
            live = self.state.live.get(key)
            if live is None or not self.spec.deletes(live.copy.body, Removal.DROPPED):
                continue
            # Another manager's apply leaves the annotation that Helm wrote in place.
            written_by_helm = old.built.objects[key].body
            if _is_helms(live) or self.spec.deletes(written_by_helm, Removal.DROPPED):
                doomed.append(key)
        self._delete(doomed, cause, refused)

    def _is_kept_by_another(self, key: Key) -> bool:
        live = self.state.live.get(key)
        if live is None or _is_helms(live):
            return False
        return not self.spec.deletes(live.copy.body, Removal.DROPPED)

    def _apply_crds(self, new: Revision, action: HelmAction) -> None:
        """Mirrors applyCRDs. Under server-side apply, `Create` updates too."""
        if action.crds != "Skip":
            self._write(new.crds)

    def _run_hooks(self, revision: Revision, *events: str) -> None:
        """Mirrors execHook, which heeds no resource policy."""
        for event in events:
            _, _, action = event.partition("-")
            if action not in self.spec.hookless:
                self._delete(revision.deleted_by_hooks(event), Cause.HOOK_RUN)
                self._write(revision.hooks(event))

    def _not_adoptable(self, keys: Iterable[Key], action: HelmAction) -> Refusals:
        """Mirrors existingResourceConflict."""
        if action.takes_ownership or not self.may_be_refused:
            return []
        return [(key, _NOT_ADOPTABLE) for key in sorted(keys) if self._is_someone_elses(key)]

    def _is_someone_elses(self, key: Key) -> bool:
        live = self.state.live.get(key)
        if live is None or live.owner == self.applier:
            return False
        return annotations(live.copy.body).get(RELEASE_NAME) != self.spec.target.name

    # The API server

    def _refusals(self, revision: Revision) -> Refusals:
        if not self.may_be_refused:
            return []
        found = []
        for key in sorted(self.simulation.within(revision.manifest)):
            refusal = store.dry_run(self.simulation, self.state, key, revision.manifest[key])
            if not (refusal and refusal.sure):
                continue
            # Helm makes the release's own Namespaces and CRDs first.
            if not (refusal.missing and Key(refusal.missing, key.remote) in revision.manifest):
                found.append((key, refusal))
        return found

    def _apply(self, revision: Revision) -> Refusals:
        """Write each object that is not refused, since Helm has no dry run."""
        refused = dict(self._refusals(revision))
        self._write({key: copy for key, copy in revision.manifest.items() if key not in refused})
        return list(refused.items())

    def _write(self, objects: Copies) -> None:
        """Write objects. An adopted one keeps its Kustomization's labels, so that can prune it."""
        for key in self.simulation.within(objects):
            live, owner = self.state.live.get(key), self.applier
            if live and not (_is_helms(live) or live.copy.spared):
                owner = live.owner
            store.persist(self.simulation, self.state, key, Live(objects[key], owner))

    def _delete(
        self,
        keys: Iterable[Key],
        cause: Cause,
        refused: Refusals | None = None,
        orphans_dependants: bool = False,
    ) -> None:
        chain: tuple[Key, ...] = (self.applier,)
        stale, why = self.attempt.stale, None
        if cause is Cause.UNINSTALLED:
            own = self.state.lost[self.applier]
            chain, stale = own.chain, own.stale
        if refused:
            first, refusal = refused[0]
            why = refusal._replace(reason=f"{first}: {refusal.reason}")
        for key in store.in_deletion_order(keys):
            if live := self.state.copy(key):
                loss = Loss(cause, (*chain, key), live, stale, cause not in self.unsure, why)
                store.delete(self.simulation, self.state, loss, orphans_dependants)

    # What is remembered

    def _history(self) -> Revision | None:
        """Find the last revision that it has made, which an uninstall leaves in its status."""
        at_start = revision_of(self.simulation.before.appliers.get(self.applier))
        last: Revision | None = self.state.memory.get(self.applier, at_start)
        return last

    def _stored(self, record: Key) -> Stored | None:
        if record in self.state.memory:
            stored: Stored | None = self.state.memory[record]
            return stored
        before = self.simulation.before
        sharing = before.by_record.get(record, [])
        for key in sorted(sharing, key=lambda key: key != self.applier):
            if revision := revision_of(before.appliers[key]):
                return Stored(revision, revision)
        return None

    def _store(self, latest: Revision, deployed: Revision | None) -> None:
        self.state.memory[self.record] = Stored(latest, deployed)
        self.state.memory[self.applier] = latest


def _among(keys: Iterable[Key], names: Iterable[ObjectId]) -> set[Key]:
    """Pick keys by name. A kind whose CRD makes it cluster-scoped was rendered with a namespace."""
    spellings = {each for name in names for each in (name, name._replace(namespace=""))}
    return {key for key in keys if key.id in spellings}


def _is_helms(live: Live) -> bool:
    return is_release(live.owner.id)


RECONCILER = Reconciler(HELM_RELEASE, HelmReleaseBuilder, reconcile, finalize, reach, obstacles)
