"""Put what a cluster has in the place of what the base builds.

The cluster decides which appliers exist, their specs, and what each has applied. The model then
plays the change from that state as it does from any other.
"""

from dataclasses import replace
from functools import cached_property

from render.flux.controllers import CONTROLLERS, controller_of
from render.kube import kinds
from render.kube.merging import merge
from render.predict.build.helm.builder import BuiltRelease
from render.predict.build.outcome import (
    Build,
    Built,
    Manifest,
    Manifests,
    known_objects,
    unseen_objects,
)
from render.predict.load.tree import Applier, Appliers, Key, Observed, Transition
from render.predict.load.walk import Shared
from render.predict.start.live.bodies import live_manifest
from render.predict.start.live.charts import as_stored
from render.predict.start.live.cluster import GIT_REPOSITORY, LiveCluster
from render.predict.start.live.differences import Progress, by_object, drift, edited_appliers
from render.predict.start.live.field_managers import kept_by_others
from render.predict.start.live.inventories import Inventories, other_owners
from render.predict.start.live.refused_edits import with_unlanded_edits

_NEVER_UNOWNED = (GIT_REPOSITORY, kinds.CRON_JOB, kinds.CRD, kinds.VOLUME)
"""Unless a tree names one, nothing that a change does can take them along as data."""


class Correction:
    def __init__(
        self,
        live: LiveCluster,
        progress: Progress,
        shared: Shared,
        in_git: Transition,
        running: Appliers,
    ) -> None:
        """`running` are the cluster's appliers, with the objects that Git gives them."""
        self._live, self._progress, self._shared = live, progress, shared
        self._in_git, self._running = in_git, running
        self._before, self._after = by_object(in_git.base), by_object(in_git.head)
        self._inventories = Inventories(live, running, self._before, self._after)

    def transition(self) -> Transition:
        """Give the change as it starts from the cluster."""
        self._live.read(self._inventories.kinds_to_read(self._in_git.head))
        base = {key: self._as_applied(applier) for key, applier in self._running.items()}
        return replace(
            self._in_git,
            base=base,
            head={key: self._next(new, base) for key, new in self._in_git.head.items()},
            interim=[self._next(applier, base) for applier in self._in_git.interim],
            observed=self._observed(base),
        )

    def _as_applied(self, applier: Applier) -> Applier:
        objects = self._inventories.objects_of(applier)
        if not self._is_at_the_base:
            is_behind = applier.key in self._behind
            objects = with_unlanded_edits(self._live, applier, objects, self._after, is_behind)
        head = self._in_git.head.get(applier.key)
        return as_stored(_with_objects(applier, objects), head, self._live)

    @cached_property
    def _is_at_the_base(self) -> bool:
        return self._progress.is_at_the_base(self._running)

    @cached_property
    def _behind(self) -> dict[Key, str]:
        reasons = {key: self._progress.why_behind(one) for key, one in self._running.items()}
        return {key: why for key, why in reasons.items() if why}

    def _next(self, new: Applier, base: Appliers) -> Applier:
        """Add to a build of the head's files what it leaves in place."""
        if new.parent and not new.key.remote:
            manifest = self._with_others_fields(new.manifest, new.parent)
            if manifest is not new.manifest:
                new = replace(new, manifest=manifest, spec=self._shared.spec(manifest))
        objects = dict(known_objects(new.build))
        if not new.target:
            objects = {k: self._with_others_fields(v, new.key) for k, v in objects.items()}
        old = base.get(new.key)
        if old and old.corrected is not None and self._keeps_unwritten(old, new):
            written = known_objects(old.build) if isinstance(new.build, Built) else {}
            objects = {k: v for k, v in old.corrected.items() if k not in written} | objects
        return _with_objects(new, objects)

    def _with_others_fields(self, found: Manifest, applier: Key) -> Manifest:
        body, was = self._live.find(found.id), self._before.get(Key(found.id))
        if body is None:
            return found
        patch = kept_by_others(body, was.body if was else None, controller_of(applier.id))
        if not patch:
            return found
        return replace(found, body=merge(patch, dict(found.body), by_name=False))

    def _keeps_unwritten(self, old: Applier, new: Applier) -> bool:
        """Tell whether what it has beyond the base's build may well be in its next build too."""
        if _is_partial(new.build) or self._progress.later_commit(new.key):
            return True
        if isinstance(old.build, BuiltRelease) and isinstance(new.build, BuiltRelease):
            return old.build.templating.config == new.build.templating.config  # no upgrade is due
        return False

    def _observed(self, base: Appliers) -> Observed:
        actual = by_object(base)
        unowned = self._unowned(actual)
        commits = {key: self._progress.later_commit(key) for key in base}
        return Observed(
            context=self._live.context,
            lists=self._live.lists,
            forbidden=self._live.forbidden,
            listed_by=self._live.parents,
            inventoried={k for k in base if self._inventories.listed_by(base[k]) is not None},
            unowned=unowned,
            labelled=dict(other_owners(self._live, base, self._in_git.base)),
            drift=dict(drift(self._before, self._after, actual | unowned)),
            edited=edited_appliers(self._in_git.base, self._in_git.head),
            behind=self._behind,
            ahead={key: commit for key, commit in commits.items() if commit},
        )

    def _unowned(self, owned: dict[Key, Manifest]) -> dict[Key, Manifest]:
        """List what no applier has, and what can still go with a Namespace, a CRD or its maker."""
        found = {}
        for kind, objects in self._live.lists.items():
            if kind in CONTROLLERS:
                continue
            for name, body in objects.items():
                key = Key(name)
                if key not in owned and (kind not in _NEVER_UNOWNED or key in self._after):
                    was, wanted = self._before.get(key), self._after.get(key)
                    found[key] = live_manifest(name, body, was, wanted)
        return found


def _with_objects(applier: Applier, objects: Manifests) -> Applier:
    is_as_built = objects == known_objects(applier.build)
    return applier if is_as_built else replace(applier, corrected=objects)


def _is_partial(build: Build) -> bool:
    return bool(unseen_objects(build)) or any("${" in str(name) for name in known_objects(build))
