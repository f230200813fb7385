"""helm-controller's reconcile and finalizer, and the Helm actions that they run.

Each function names its counterpart in helm-controller's internal/ or in Helm's pkg/. An action
fails here only if the API server refuses an object: findings warn of one that merely may fail.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from render.flux.applier import Removal
from render.flux.controllers import is_release
from render.flux.helm_release import RELEASE_NAME, HelmAction, HelmRelease, Remediation
from render.kube.kinds import CRD, HELM_RELEASE
from render.kube.objects import ObjectId, annotations
from render.predict.apiserver.refusal import Refusal
from render.predict.build.helm.builder import BuiltRelease, HelmReleaseBuilder
from render.predict.build.helm.hooks import Hook
from render.predict.load.tree import Key
from render.predict.model import store
from render.predict.model.index import Copies, Version
from render.predict.model.plan import Attempt, Plan
from render.predict.model.simulation import Reconciler, Simulation
from render.predict.model.state import Cause, Live, Loss, State, Status

_UNSURE = (Cause.HALF_UPGRADED, Cause.NOT_RENDERED)
Refusals = list[tuple[Key, Refusal]]


@dataclass(frozen=True)
class Revision:
    """One revision of a release, as Helm stores it."""

    version: Version

    @property
    def spec(self) -> HelmRelease:
        assert isinstance(self.version.spec, HelmRelease)
        return self.version.spec

    @property
    def build(self) -> BuiltRelease:
        assert isinstance(self.version.build, BuiltRelease)
        return self.version.build

    @property
    def crds(self) -> Copies:
        crds = self.build.rendering.crds
        return {key: copy for key, copy in self.version.objects.items() if key.id in crds}

    @cached_property
    def manifest(self) -> Copies:
        rendering = self.build.rendering
        aside = (rendering.crds.keys() | rendering.hooks.keys()) - rendering.manifest.keys()
        return {key: copy for key, copy in self.version.objects.items() if key.id not in aside}

    def hooks(self, event: str) -> Copies:
        objects = self.version.objects.items()
        return {key: copy for key, copy in objects if event in Hook.of(copy.body).events}

    def deleted_by_hooks(self, event: str | None = None) -> Iterator[Key]:
        """At that event, or at any. Helm never deletes a CRD that is a hook."""
        for name, hook in self.build.hooks.items():
            if hook.deletes and event in (None, *hook.events) and name.group_kind != CRD:
                yield Key(name, self.version.target)


class Stored(NamedTuple):
    """A release in Helm's storage."""

    latest: Revision
    deployed: Revision | None
    """The last that did not fail."""


def revision_of(version: Version | None) -> Revision | None:
    """None unless the chart was opened."""
    return Revision(version) if version and isinstance(version.build, BuiltRelease) else None


def reconcile(simulation: Simulation, state: State, applier: Key, now: Attempt) -> None:
    _Release(simulation, state, applier, now).reconcile()
    state.due.discard(applier)  # without drift detection, its own deletions do not wake it


def finalize(simulation: Simulation, state: State, applier: Key, now: Attempt) -> None:
    """Mirrors reconcileDelete."""
    if not now.spec.suspend:
        _Release(simulation, state, applier, now).uninstall(Cause.UNINSTALLED)


def reach(plan: Plan, applier: Key) -> Iterator[Key]:
    """Helm deletes by name: also a namesake's objects, and those in a new target namespace."""
    for version in plan.versions[applier]:
        assert isinstance(version.spec, HelmRelease)
        target = version.spec.target
        for other in _by_storage(plan).get(Key(target.storage, version.target), ()):
            yield from other.version.objects
        for old in filter(None, map(revision_of, plan.versions[applier])):
            yield from (_placed(old, key, target.namespace) for key in old.version.objects)
            yield from old.deleted_by_hooks()


class _Release:
    """`state.memory` has a Stored by storage key, and by HelmRelease its `status.history`."""

    def __init__(self, simulation: Simulation, state: State, applier: Key, now: Attempt) -> None:
        assert isinstance(now.spec, HelmRelease)
        self.simulation, self.state, self.applier, self.now = simulation, state, applier, now
        self.spec, self.storage = now.spec, Key(now.spec.target.storage, now.target)

    def reconcile(self) -> None:
        """Mirrors reconcileRelease, and AtomicRelease.actionForState."""
        state, applier, new = self.state, self.applier, revision_of(self.now.version)
        state.status[applier] = Status.FAILED
        if self.now.objects is None:
            return
        if last := self._history():
            old_chart = last.build.templating.chart.name
            new_chart = new.build.templating.chart.name if new else old_chart
            if self.spec.retargeting(last.spec, old_chart, new_chart):
                self.uninstall(Cause.RETARGETED)
        refused = self._release(new) if new else []
        if refused:
            state.refused[applier] = tuple(refused)
            return
        state.inventory[applier] = frozenset(self.simulation.objects(self.now))
        state.status[applier] = Status.READY
        state.applied.add(applier)

    def _release(self, new: Revision) -> Refusals:
        stored = self._stored(self.storage)
        if stored is None:
            return self._install(new)
        # A live cluster may show that the base's own upgrade is still to come.
        is_behind = stored.latest.manifest.keys() - new.manifest.keys()
        if is_behind or stored.latest.build.templating.config != new.build.templating.config:
            return self._upgrade(stored.deployed or stored.latest, new)
        self.state.memory[self.applier] = new
        if stored.latest == stored.deployed:
            return []
        return self._dry_run(new) or self._upgrade(stored.deployed or stored.latest, new)

    def _install(self, new: Revision) -> Refusals:
        """Mirrors action.Install, and the uninstall that remediates it."""
        action = self.spec.install
        self._apply_crds(new, action)
        if refused := self._not_adoptable(new.manifest, action):
            return refused
        self._run_hooks(new, "pre-install")
        refused = self._apply(new)
        self._store(new, None if refused else new)
        if not refused:
            self._run_hooks(new, "post-install")
        elif action.remediation is Remediation.UNINSTALL:
            self.uninstall(Cause.REMEDIATED, refused[0])
        return refused

    def _upgrade(self, old: Revision, new: Revision) -> Refusals:
        """Mirrors action.Upgrade and kube.Client.update: it deletes last, and only on success."""
        action, before = self.spec.upgrade, dict(self.state.live)
        both = old.manifest.keys() & new.manifest.keys()
        if halfway := new.build.with_old_chart:
            self._drop(old, both - _among(both, halfway.manifest), Cause.HALF_UPGRADED)
        self._apply_crds(new, action)
        if refused := self._not_adoptable(new.manifest.keys() - old.manifest.keys(), action):
            return refused
        self._run_hooks(new, "pre-upgrade")
        refused = self._apply(new)
        self._store(new, old if refused else new)
        if not refused:
            self._drop(old, old.manifest.keys() - new.manifest.keys(), Cause.UPGRADED)
            self._drop(old, _among(both, new.build.dropped_on_cluster), Cause.NOT_RENDERED)
            self._run_hooks(new, "post-upgrade")
        elif action.remediation is Remediation.ROLLBACK:
            self._run_hooks(old, "pre-rollback", "post-rollback")
            self._apply(old)
            added = new.manifest.keys() - old.manifest.keys()
            unprotected = (key for key in added if not self._is_kept_by_another(before.get(key)))
            self._drop(new, unprotected, Cause.ROLLED_BACK, refused[0])
        elif action.remediation is Remediation.UNINSTALL:
            self.uninstall(Cause.REMEDIATED, refused[0])
            return self._install(new)
        return refused

    def uninstall(self, cause: Cause, refused: tuple[Key, Refusal] | None = None) -> None:
        """Mirrors Uninstall.deleteRelease. It reads the stored manifest, and no live object."""
        last = self._history()
        storage = Key(last.spec.target.storage, self.now.target) if last else None
        if not last and self.applier not in self.state.memory:
            self._delete(self._inventory_of_unopened(), cause)
        self.state.memory[self.applier] = None
        if storage and (stored := self._stored(storage)):
            self.state.memory[storage] = None
            doomed = (
                _placed(stored.latest, key, self.spec.target.namespace)
                for key, copy in stored.latest.manifest.items()
                # `keep` counts if the chart has it, and if the cluster shows that it has landed.
                for body in (stored.latest.build.rendering.manifest.get(key.id, {}), copy.body)
                if self.spec.deletes(body, Removal.APPLIER_DELETED)
            )
            self._delete(doomed, cause, refused)
            self._run_hooks(stored.latest, "pre-delete", "post-delete")

    def _inventory_of_unopened(self) -> Iterator[Key]:
        """Only a live cluster has it. A CRD from `crds/`, which stays, lacks Helm's annotation."""
        before = self.simulation.plan.base.appliers.get(self.applier)
        for key, copy in before.objects.items() if before else ():
            stays = key.id.group_kind == CRD and RELEASE_NAME not in annotations(copy.body)
            if not stays and self.spec.deletes(copy.body, Removal.APPLIER_DELETED):
                yield key

    def _drop(
        self,
        old: Revision,
        keys: Iterable[Key],
        cause: Cause,
        refused: tuple[Key, Refusal] | None = None,
    ) -> None:
        """The policy is read from the live object, where another manager leaves Helm's in place."""
        doomed = [
            key
            for key in keys
            if (live := self.state.live.get(key))
            and self.spec.deletes(live.copy.body, Removal.DROPPED)
            and (
                _is_helms(live) or self.spec.deletes(old.version.objects[key].body, Removal.DROPPED)
            )
        ]
        self._delete(doomed, cause, refused)

    def _is_kept_by_another(self, live: Live | None) -> bool:
        if live is None or _is_helms(live):
            return False
        return not self.spec.deletes(live.copy.body, Removal.DROPPED)

    def _apply_crds(self, new: Revision, action: HelmAction) -> None:
        """Mirrors applyCRDs. Under server-side apply, `Create` updates too."""
        if action.crds != "Skip":
            self._write(new.crds)

    def _run_hooks(self, revision: Revision, *events: str) -> None:
        """Mirrors execHook, which heeds no resource policy."""
        for event in (x for x in events if x.partition("-")[2] not in self.spec.hookless):
            self._delete(revision.deleted_by_hooks(event), Cause.HOOK_RUN)
            self._write(revision.hooks(event))

    def _not_adoptable(self, keys: Iterable[Key], action: HelmAction) -> Refusals:
        """Mirrors existingResourceConflict."""
        refusal = Refusal(
            "it exists, and the release may not take ownership",
            "remove `disableTakeOwnership`, or leave the object out of the chart",
            invalid=False,
        )
        return [
            (key, refusal)
            for key in ([] if action.takes_ownership else sorted(keys))
            if (live := self.state.live.get(key))
            and live.owner != self.applier
            and annotations(live.copy.body).get(RELEASE_NAME) != self.spec.target.name
        ]

    def _dry_run(self, new: Revision) -> Refusals:
        manifest = new.manifest
        answers = (
            (key, store.dry_run(self.simulation, self.state, key, manifest[key]))
            for key in sorted(self.simulation.within(manifest))
        )
        return [
            (key, refusal)
            for key, refusal in answers
            if refusal and refusal.sure and not _is_remade(refusal, manifest, key.remote)
        ]

    def _apply(self, new: Revision) -> Refusals:
        """Helm has no dry run: it writes each object that is not refused."""
        refused = dict(self._dry_run(new))
        self._write({key: copy for key, copy in new.manifest.items() if key not in refused})
        return list(refused.items())

    def _write(self, objects: Copies) -> None:
        """An adopted object keeps its Kustomization's labels, and so can still be pruned."""
        for key in self.simulation.within(objects):
            live = self.state.live.get(key)
            is_prunable = live and not _is_helms(live) and not live.copy.spared
            owner = live.owner if live and is_prunable else self.applier
            store.persist(self.simulation, self.state, key, Live(objects[key], owner))

    def _delete(
        self, keys: Iterable[Key], cause: Cause, refused: tuple[Key, Refusal] | None = None
    ) -> None:
        own = self.state.lost[self.applier] if cause is Cause.UNINSTALLED else None
        chain, stale = (own.chain, own.stale) if own else ((self.applier,), self.now.stale)
        why = refused and refused[1]._replace(reason=f"{refused[0]}: {refused[1].reason}")
        for key in store.in_deletion_order(keys):
            if live := self.state.copy(key):
                loss = Loss(cause, (*chain, key), live, stale, cause not in _UNSURE, why)
                store.delete(self.simulation, self.state, loss)

    def _history(self) -> Revision | None:
        before = revision_of(self.simulation.plan.base.appliers.get(self.applier))
        last: Revision | None = self.state.memory.get(self.applier, before)
        return last

    def _stored(self, storage: Key) -> Stored | None:
        live = _by_storage(self.simulation.plan).get(storage, [])
        before = revision_of(self.simulation.plan.base.appliers.get(self.applier))
        first = before if before in live else next(iter(live), None)
        stored: Stored | None = self.state.memory.get(storage, first and Stored(first, first))
        return stored

    def _store(self, latest: Revision, deployed: Revision | None) -> None:
        self.state.memory[self.storage] = Stored(latest, deployed)
        self.state.memory[self.applier] = latest


@lru_cache(maxsize=1)
def _by_storage(plan: Plan) -> dict[Key, list[Revision]]:
    """The base's releases, by where Helm stores them."""
    found: dict[Key, list[Revision]] = {}
    for revision in filter(None, map(revision_of, plan.base.appliers.values())):
        storage = Key(revision.spec.target.storage, revision.version.target)
        found.setdefault(storage, []).append(revision)
    return found


def _placed(revision: Revision, key: Key, namespace: str) -> Key:
    """A manifest that names no namespace is read with the HelmRelease's present one."""
    is_bare = key.id in revision.build.rendering.without_namespace
    return Key(key.id._replace(namespace=namespace), key.remote) if is_bare else key


def _among(keys: Iterable[Key], names: Iterable[ObjectId]) -> set[Key]:
    """A kind whose CRD makes it cluster-scoped has lost the namespace that it was rendered with."""
    spellings = {each for name in names for each in (name, name._replace(namespace=""))}
    return {key for key in keys if key.id in spellings}


def _is_remade(refusal: Refusal, manifest: Copies, remote: str) -> bool:
    """Tell whether the manifest itself has the Namespace or the CRD that is missing."""
    return refusal.missing is not None and Key(refusal.missing, remote) in manifest


def _is_helms(live: Live) -> bool:
    return live.owner is not None and is_release(live.owner.id)


RECONCILER = Reconciler(HELM_RELEASE, HelmReleaseBuilder, reconcile, finalize, reach)
