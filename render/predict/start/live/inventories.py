"""What each applier has on the cluster.

Its inventory says which objects. The cluster gives the bodies of the kinds that can cost data, and
Git those of the rest.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

from render.flux.controllers import controller_of
from render.flux.status import labelled_owners
from render.kube import kinds
from render.kube.data import data_kind, holds_data
from render.kube.objects import GroupKind, ObjectId, annotations, dig
from render.predict.build.helm.hooks import HOOK
from render.predict.build.outcome import Built, Manifest, Manifests, known_objects, unseen_objects
from render.predict.load.tree import NOBODY, Applier, Appliers, Key
from render.predict.start.live.bodies import bare_manifest, live_manifest
from render.predict.start.live.charts import has_failed, is_installed
from render.predict.start.live.cluster import LiveCluster
from render.predict.start.live.differences import ByObject, body_in
from render.predict.start.live.field_managers import as_the_finalizer_sees_it


class Inventories:
    def __init__(
        self, live: LiveCluster, running: Appliers, before: ByObject, after: ByObject
    ) -> None:
        """`before` and `after` are the objects of the two trees."""
        self._live, self._running = live, running
        self._before, self._after = before, after

    def kinds_to_read(self, head: Appliers) -> set[GroupKind]:
        """List the data kinds that the trees have, and whatever only an inventory still lists."""
        trees = self._before, self._after
        wanted = {
            key.id.group_kind
            for tree in trees
            for key, found in tree.items()
            if self._needs_reading(key, found)
        }
        for key, applier in self._running.items():
            if self._stays_unseen(key, head):
                continue
            for name in self.listed_by(applier) or ():
                is_written = any(Key(name, applier.target) in tree for tree in trees)
                if not is_written and self._live.is_worth_reading(name.group_kind):
                    wanted.add(name.group_kind)
        return wanted

    def _needs_reading(self, key: Key, found: Manifest) -> bool:
        if key.remote or not (data_kind(found.body) or holds_data(found.body)):
            return False
        # The list of definitions is huge, so it is read only if one changes.
        is_same = body_in(self._before, key) == body_in(self._after, key)
        return not (key.id.group_kind == kinds.CRD and is_same)

    def _stays_unseen(self, key: Key, head: Appliers) -> bool:
        """Tell whether the head cannot see its build, or that of an applier above it."""
        while key not in head:
            parent = self._running[key].parent
            if parent is None or parent not in self._running:
                return False
            key = parent
        return bool(unseen_objects(head[key].build))

    def listed_by(self, applier: Applier) -> Mapping[ObjectId, str] | None:
        """Give its inventory, or None where Git has to stand in."""
        name = applier.key.id
        if applier.key.remote or not self._live.find(name):
            return None
        default: dict[ObjectId, str] | None = (
            {} if controller_of(name).always_has_inventory else None
        )
        return self._live.inventories.get(name, default)

    def objects_of(self, applier: Applier) -> Manifests:
        found = {name: self._manifest(applier, name) for name in self._names(applier)}
        return {name: manifest for name, manifest in found.items() if manifest}

    def _names(self, applier: Applier) -> Iterator[ObjectId]:
        controller, listed = controller_of(applier.key.id), self.listed_by(applier)
        # An inventory lacks a chart's hooks, and what the real helm renders differently.
        is_as_built = controller.installs_chart and is_installed(applier, self._live)
        for name, found in known_objects(applier.build).items():
            is_hook = controller.installs_chart and HOOK in annotations(found.body)
            if listed is None or name in listed or is_as_built or is_hook or "${" in str(name):
                yield name
        yield from listed or ()
        # After a failure, the inventory is not the manifest from which the next upgrade deletes.
        has_no_list = listed is None and not controller.always_has_inventory
        if has_no_list or has_failed(self._live.find(applier.key.id) or {}):
            yield from self._by_label.get(applier.key.id, ())

    def _manifest(self, applier: Applier, name: ObjectId) -> Manifest | None:
        """Give None for an object that is known to be gone."""
        key = Key(name, applier.target)
        was = known_objects(applier.build).get(name) or self._before.get(key)
        wanted, child = self._after.get(key), self._running.get(key)
        if child and child.parent == applier.key:
            return child.manifest
        body = None if key.remote else self._live.find(name)
        if body:
            if not isinstance(applier.build, Built):  # only its finalizer can be played
                body = as_the_finalizer_sees_it(body, controller_of(applier.key.id))
            return live_manifest(name, body, was, wanted)
        if not key.remote and "${" not in str(name) and self._live.lacks(name):
            return None
        return was or wanted or bare_manifest(name, (self.listed_by(applier) or {})[name])

    @cached_property
    def _by_label(self) -> dict[ObjectId, list[ObjectId]]:
        """An operator copies labels to what it makes, so what has an owner does not count."""
        found: dict[ObjectId, list[ObjectId]] = {}
        for objects in self._live.lists.values():
            for name, body in objects.items():
                if not dig(body, "metadata", "ownerReferences") and HOOK not in annotations(body):
                    for owner in labelled_owners(body):
                        found.setdefault(owner, []).append(name)
        return found


def other_owners(live: LiveCluster, base: Appliers, in_git: Appliers) -> Iterator[tuple[Key, Key]]:
    """Find the objects whose labels do not simply name the one applier that lists them."""
    holders: dict[ObjectId, list[Key]] = {}
    for key, applier in base.items():
        if not applier.target:
            for name in applier.objects:
                holders.setdefault(name, []).append(key)
    for name, keys in holders.items():
        body = live.find(name)
        writers = [key for key in keys if key in in_git and name in in_git[key].objects]
        if len(writers) > 1 or not body:
            continue  # each takes it back at its next interval
        named = [Key(owner) for owner in labelled_owners(body)]
        # An entry that is applied by hand writes no labels.
        unlabelled = [
            key
            for key in keys
            if not controller_of(key.id).deletes_by_label or not live.find(key.id)
        ]
        owner = next((key for key in (*named, *unlabelled) if key in keys), NOBODY)
        if [owner] != keys:
            yield Key(name), owner
