"""Put what a cluster has in the place of what the base builds.

The cluster decides which appliers exist, their specs, and what each has applied. Git supplies the
bodies of the kinds that are not read, and the model does the rest as it always does.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property

from render.flux.markers import without_marks
from render.flux.status import applied_commit, installed_release, labelled_owners, why_not_ready
from render.kube import kinds
from render.kube.data import data_kind, holds_data
from render.kube.merging import merge
from render.kube.objects import Body, ObjectId, dig, is_same
from render.predict.build.helm.builder import BuiltRelease
from render.predict.build.helm.chart import METADATA
from render.predict.build.kustomize.documents import as_json
from render.predict.build.outcome import (
    Build,
    Built,
    Manifest,
    Manifests,
    known_objects,
    unseen_objects,
)
from render.predict.load.queue import Pending
from render.predict.load.tree import NOBODY, Applier, Appliers, Drift, Key, Observed, Transition
from render.predict.load.walk import Walk
from render.predict.start.live.bodies import as_written, kept_by_others, without_live_text
from render.predict.start.live.cluster import APPLIERS, GIT_REPOSITORY, LiveCluster
from render.predict.start.live.differences import why_behind

_NEVER_UNOWNED = (*APPLIERS, GIT_REPOSITORY, kinds.CRON_JOB, kinds.CRD, kinds.VOLUME)
"""Unless a tree names one, nothing that a change does can take them along as data."""


class Correction:
    """One cluster. Its two steps are apart since the live specs lead to more builds."""

    def __init__(self, live: LiveCluster, base: Walk, is_ahead: Callable[[str], bool]) -> None:
        """`is_ahead` tells whether a commit came after the base, and is not in the head."""
        self._live, self._walk, self._is_ahead = live, base, cache(is_ahead)

    def running(self, head: Appliers) -> dict[Key, Applier]:
        """List the appliers on the cluster that either tree or an inventory leads to."""
        base, found = self._walk.appliers, dict[Key, Applier]()
        pending = {key: applier.parent for key, applier in {**head, **base}.items()}
        for key in (queue := list(pending)):
            applier = self._running(key, pending[key], base.get(key), head.get(key))
            if applier is None:
                continue
            found[key] = self._with_installed_chart(applier)
            for name in self._live.inventories.get(key.id, ()) if not applier.target else ():
                if name.group_kind in APPLIERS and Key(name) not in pending:
                    pending[Key(name)] = key
                    queue.append(Key(name))
        return found

    def _running(
        self, key: Key, parent: Key | None, old: Applier | None, new: Applier | None
    ) -> Applier | None:
        body = None if key.remote else self._live.find(key.id)
        if body is None:
            is_absent = parent and not key.remote and self._live.lacks(key.id)
            return None if is_absent and "${" not in str(key) else old
        was, wanted = (applier.manifest if applier else None for applier in (old, new))
        manifest = _as_live(key.id, body, was, wanted)
        if old and manifest is was:
            return old
        spec = self._walk.shared.spec(manifest)
        applier = Applier(key, manifest, spec, parent, Built({}), None, {})
        if old:
            applier = replace(old, manifest=manifest, spec=spec)
        if key.id.group_kind != kinds.HELM_RELEASE or (old and old.spec.fields == spec.fields):
            return applier
        # Helm compares with the release that it has stored, which came from the live spec.
        stored = self._walk.build([Pending(key, manifest, parent)])[0]
        return stored if not old or isinstance(stored.build, Built) else applier

    def _with_installed_chart(self, applier: Applier) -> Applier:
        """A chart in Git may have got another name, for which helm-controller reinstalls."""
        build = applier.build
        name = installed_release(self._live.find(applier.key.id) or {}).get("chartName")
        if not (isinstance(build, BuiltRelease) and name and not applier.key.remote):
            return applier
        chart = build.templating.chart
        if name == chart.name:
            return applier
        renamed = chart.with_files({METADATA: as_json({**chart.metadata, "name": name})})
        templating = replace(build.templating, chart=renamed)
        return replace(applier, build=replace(build, templating=templating))

    def of(self, transition: Transition, in_git: Transition) -> Transition:
        """Take one whose base is `running`, and one whose base is as Git has it."""
        written = in_git.base
        before, after = _by_object(written), _by_object(transition.head)
        self._read_more(transition, before, after)
        base = {
            key: _with_objects(old, self._applied(old, transition.base, before, after))
            for key, old in transition.base.items()
        }
        actual = _by_object(base)
        unowned = {
            Key(name): _as_live(name, body, before.get(Key(name)), after.get(Key(name)))
            for kind, objects in self._live.lists.items()
            for name, body in objects.items()
            if Key(name) not in actual
            and (kind not in _NEVER_UNOWNED or (Key(name) in after and kind not in APPLIERS))
        }
        head = {key: self._next(new, base, before) for key, new in transition.head.items()}
        observed = Observed(
            context=self._live.context,
            lists=self._live.lists,
            forbidden=self._live.forbidden,
            listed_by=self._live.parents,
            inventoried={key for key in base if self._inventory(base[key]) is not None},
            unowned=unowned,
            labelled=dict(self._other_owners(base, written)),
            drift=dict(_drift(before, after, actual | unowned)),
            edited=_edited(written, transition.head),
            behind={k: why for k, old in base.items() if (why := why_behind(self._live, old))},
            ahead={k: commit for k in base if (commit := self._later_commit(k))},
        )
        interim = [self._next(one, base, before) for one in transition.interim]
        return replace(transition, base=base, head=head, interim=interim, observed=observed)

    def _read_more(
        self, transition: Transition, before: Mapping[Key, Manifest], after: Mapping[Key, Manifest]
    ) -> None:
        """Add the data kinds that the trees have, and whatever only an inventory still lists."""
        trees = before, after
        wanted = {
            key.id.group_kind
            for tree in trees
            for key, found in tree.items()
            if not key.remote
            and (data_kind(found.body) or holds_data(found.body))
            # The list of definitions is huge, so it is read only if one changes.
            and (key.id.group_kind != kinds.CRD or _body(before, key) != _body(after, key))
        }
        for key, applier in transition.base.items():
            for name in () if _stays_unseen(key, transition) else self._inventory(applier) or ():
                is_written = any(Key(name, applier.target) in tree for tree in trees)
                if not is_written and self._live.is_worth_reading(name.group_kind):
                    wanted.add(name.group_kind)
        self._live.read(wanted)

    def _inventory(self, applier: Applier) -> Mapping[ObjectId, str] | None:
        """None where Git has to stand in. A HelmRelease has one only from helm-controller 1.5."""
        key = applier.key
        if key.remote or not self._live.find(key.id):
            return None
        return self._live.inventories.get(key.id, None if _is_release(key) else {})

    def _applied(
        self,
        applier: Applier,
        running: Appliers,
        before: Mapping[Key, Manifest],
        after: Mapping[Key, Manifest],
    ) -> Manifests:
        """List what it has on the cluster."""
        built, listed = known_objects(applier.build), self._inventory(applier)
        names = dict.fromkeys(
            name
            for name in built
            if listed is None or name in listed or _is_release(applier.key) or "${" in str(name)
        )
        names |= dict.fromkeys(self._labelled_for(applier.key) if listed is None else listed)
        is_unopened = _is_release(applier.key) and not isinstance(applier.build, Built)
        found = {}
        for name in names:
            key = Key(name, applier.target)
            was, wanted = built.get(name) or before.get(key), after.get(key)
            if (child := running.get(key)) and child.parent == applier.key:
                found[name] = child.manifest
            elif not key.remote and (body := self._live.find(name)):
                # An uninstall ignores a `keep` that someone set by hand.
                is_foreign = is_unopened and kept_by_others(body, None, kinds.HELM_RELEASE)
                found[name] = _as_live(
                    name, without_marks(body) if is_foreign else body, was, wanted
                )
            elif key.remote or "${" in str(name) or not self._live.lacks(name):
                found[name] = was or wanted or _named(name, (listed or {})[name])
        return found

    def _labelled_for(self, release: Key) -> list[ObjectId]:
        return self._by_label.get(release.id, []) if _is_release(release) else []

    @cached_property
    def _by_label(self) -> dict[ObjectId, list[ObjectId]]:
        """An operator copies labels to what it makes, so what has an owner does not count."""
        found: dict[ObjectId, list[ObjectId]] = {}
        for objects in self._live.lists.values():
            for name, body in objects.items():
                if not dig(body, "metadata", "ownerReferences"):
                    for owner in labelled_owners(body):
                        found.setdefault(owner, []).append(name)
        return found

    def _next(self, new: Applier, base: Appliers, before: Mapping[Key, Manifest]) -> Applier:
        """Add to a build of the head's files what it leaves in place."""
        old, built = base.get(new.key), known_objects(new.build)
        if new.parent and not new.key.remote:
            manifest = self._with_others(new.manifest, before.get(new.key), new.parent)
            if manifest is not new.manifest:
                new = replace(new, manifest=manifest, spec=self._walk.shared.spec(manifest))
        objects = dict(built)
        for name, found in built.items() if not new.target else ():
            objects[name] = self._with_others(found, before.get(Key(name)), new.key)
        if old and old.corrected is not None and self._keeps_unwritten(old, new):
            is_opaque = not isinstance(new.build, Built)
            written = {} if is_opaque else known_objects(old.build)
            objects = {k: v for k, v in old.corrected.items() if k not in written} | objects
        return _with_objects(new, objects)

    def _with_others(self, found: Manifest, was: Manifest | None, applier: Key) -> Manifest:
        body = self._live.find(found.id)
        patch = body and kept_by_others(body, was.body if was else None, applier.id.group_kind)
        if not patch:
            return found
        return replace(found, body=merge(patch, dict(found.body), by_name=False))

    def _keeps_unwritten(self, old: Applier, new: Applier) -> bool:
        """Whether what it lists beyond the base's build may well be in its next build too."""
        if _is_partial(new.build) or self._later_commit(new.key):
            return True
        if not (isinstance(old.build, BuiltRelease) and isinstance(new.build, BuiltRelease)):
            return False
        # No upgrade is due, so the real helm has merely rendered more than we can.
        was, body = old.build.templating, self._live.find(old.key.id) or {}
        version = str(installed_release(body).get("chartVersion")).partition("+")[0]
        is_installed = version == was.chart.version and not why_not_ready(body)
        return is_installed and was.config == new.build.templating.config

    def _later_commit(self, applier: Key) -> str | None:
        commit = applied_commit(self._live.find(applier.id) or {})
        return commit if commit and self._is_ahead(commit) else None

    def _other_owners(self, base: Appliers, written: Appliers) -> Iterator[tuple[Key, Key]]:
        """Find the objects whose labels do not simply name the one applier that lists them."""
        holders: dict[ObjectId, list[Key]] = {}
        for key, applier in base.items():
            for name in applier.objects if not applier.target else ():
                holders.setdefault(name, []).append(key)
        for name, keys in holders.items():
            writers = [k for k in keys if k in written and name in written[k].objects]
            if writers[1:] or not (body := self._live.find(name)):
                continue  # each takes it back at its next interval
            named = [Key(owner) for owner in labelled_owners(body)]
            # Helm deletes by name, and an entry that is applied by hand writes no labels.
            unlabelled = [k for k in keys if _is_release(k) or not self._live.find(k.id)]
            owner = next((k for k in (*named, *unlabelled) if k in keys), NOBODY)
            if [owner] != keys:
                yield Key(name), owner


def _as_live(name: ObjectId, live: Body, was: Manifest | None, wanted: Manifest | None) -> Manifest:
    written = was or wanted
    body = as_written(live, was.body if was else None, wanted.body if wanted else None)
    if written and body is written.body:
        return written
    return Manifest(name, body, written.at if written else None)


def _named(name: ObjectId, api_version: str) -> Manifest:
    """Stand in for an object of which only an inventory tells."""
    metadata = {"name": name.name} | ({"namespace": name.namespace} if name.namespace else {})
    return Manifest(name, {"apiVersion": api_version, "kind": name.kind, "metadata": metadata})


def _with_objects(applier: Applier, objects: Manifests) -> Applier:
    is_as_built = objects == known_objects(applier.build)
    return applier if is_as_built else replace(applier, corrected=objects)


def _by_object(appliers: Appliers) -> dict[Key, Manifest]:
    return {
        Key(name, applier.target): found
        for applier in reversed(list(appliers.values()))
        for name, found in applier.objects.items()
    }


def _body(side: Mapping[Key, Manifest], key: Key) -> Body | None:
    return side[key].body if key in side else None


def _is_release(key: Key) -> bool:
    return key.id.group_kind == kinds.HELM_RELEASE


def _is_partial(build: Build) -> bool:
    return bool(unseen_objects(build)) or any("${" in str(name) for name in known_objects(build))


def _stays_unseen(key: Key, transition: Transition) -> bool:
    """Whether the head cannot see its build, or that of an applier above it."""
    while key not in transition.head and (parent := transition.base[key].parent) in transition.base:
        assert parent
        key = parent
    return key in transition.head and bool(unseen_objects(transition.head[key].build))


def _edited(base: Appliers, head: Appliers) -> set[Key]:
    """Find the appliers whose spec or files the change itself touches."""
    return {
        key
        for key in base.keys() | head.keys()
        if not (
            (old := base.get(key))
            and (new := head.get(key))
            and old.inputs == new.inputs
            and is_same(old.manifest.body, new.manifest.body)
        )
    }


def _drift(
    before: Mapping[Key, Manifest], after: Mapping[Key, Manifest], actual: Mapping[Key, Manifest]
) -> Iterator[tuple[Key, Drift]]:
    for key in before.keys() | actual.keys():
        old, new, live = (_body(side, key) for side in (before, after, actual))
        if not is_same(old, live):
            shown = live and (
                without_live_text(live, old, new)
                if old or new
                else _named(key.id, live["apiVersion"]).body
            )
            yield key, Drift(old, shown, is_edited=not is_same(old, new))
