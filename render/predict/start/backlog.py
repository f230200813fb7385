"""Where the base is not what the cluster has, and the change lets the difference through.

An applier that is suspended, broken, refused or waiting has applied nothing since. The marks
merged meanwhile are not live, and the removals merged meanwhile happen on the day it runs again.
This is the guess from Git: a cluster that is read with `--live` needs none.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from render.flux.applier import Removal
from render.flux.controllers import is_release
from render.flux.dependencies import is_declared_foreign
from render.flux.markers import is_spared, without_marks
from render.graph import reachable
from render.kube.objects import ObjectId, is_same, mapping_at
from render.predict.build.helm.builder import BuiltRelease
from render.predict.build.outcome import (
    Build,
    Built,
    Failed,
    Manifest,
    Manifests,
    known_objects,
    with_objects,
)
from render.predict.load.tree import Applier, Appliers, Backlog, Key, Transition
from render.predict.start.history import History
from render.predict.start.refusals import PastRefusals, copies_before, edits


class _Obstacle(NamedTuple):
    """What keeps an applier from applying."""

    reason: str
    is_sure: bool = False
    """False where it may exist only for `render`, as a build that fails only here."""
    refused: ObjectId | None = None
    """The object whose refused edit the head undoes."""


class _LastApplied(NamedTuple):
    revision: str
    side: Appliers
    is_sure: bool
    """Whether every obstacle since then is."""


def as_last_applied(transition: Transition, history: History) -> Transition:
    """Replace the transition's base with the best guess at what Flux last applied."""
    guess = _Guess(transition, history)
    for old in transition.base.values():
        guess.rewind_if_let_through(old)
    for old in transition.base.values():
        guess.rewind_refused_upgrade(old)
    for old in list(guess.live.values()):
        guess.drop_marks_that_were_skipped(old)
    return replace(transition, base=guess.live, backlogs=guess.backlogs)


class _Guess:
    def __init__(self, transition: Transition, history: History) -> None:
        self._base, self._head, self._history = transition.base, transition.head, history
        self._refusals = PastRefusals(transition.base, history)
        self.live = dict(transition.base)
        self.backlogs: dict[Key, Backlog] = {}

    # What the base holds back and the head does not

    def rewind_if_let_through(self, old: Applier) -> None:
        if not self._will_act(old):
            return
        obstacle = self._obstacle(old, self._base) or self._undone_edit(old)
        if obstacle is None:
            return
        stuck = tuple(self._with_dependants(old.key))
        last = self._last_applied(old, stuck, obstacle)
        if last is None:
            self.live |= {key: self._unmarked(self.live[key]) for key in stuck}
            self.backlogs[old.key] = Backlog(obstacle.reason, None, stuck)
        elif is_release(old.key.id):
            if old.key in last.side:
                self._rewind_suspended_release(old, last.side[old.key])
                self.backlogs[old.key] = Backlog(obstacle.reason, last.revision, stuck)
        else:
            if last.is_sure and old.key not in last.side:
                self._forget(old, last.side)
            doubtful = frozenset(one for key in stuck for one in self._rewind(key, last.side))
            self.backlogs[old.key] = Backlog(obstacle.reason, last.revision, stuck, doubtful)

    def _will_act(self, old: Applier) -> bool:
        new = self._head.get(old.key)
        if new is None:
            return old.spec.deletes({}, Removal.APPLIER_DELETED)
        # One that the head suspends may take the new revision before it takes its new spec.
        stays_suspended = old.spec.suspend and new.spec.suspend
        return not stays_suspended and not isinstance(new.build, Failed)

    def _obstacle(self, applier: Applier, side: Appliers) -> _Obstacle | None:
        """Find what stops it on that side, and will not in the head."""
        if applier.spec.suspend:
            return _Obstacle("it is suspended", is_sure=True)
        if is_release(applier.key.id):
            return None  # a release that runs is taken to have had all that it needed
        if isinstance(applier.build, Failed):
            return _Obstacle(f"its build fails: {applier.build.cause}")
        for named in applier.dependencies:
            if named not in side and self._stops_waiting(applier, named):
                return _Obstacle(f"it depends on {named}, which does not exist")
        reason = self._refusals.invalid_object(applier, self._head.get(applier.key))
        return _Obstacle(reason, is_sure=True) if reason else None

    def _stops_waiting(self, applier: Applier, named: Key) -> bool:
        """A dependency that stays missing may come from another repository."""
        new = self._head.get(applier.key)
        if new is None or is_declared_foreign(named.id, applier.manifest.body):
            return False
        return named in self._head or named not in new.dependencies

    def _undone_edit(self, old: Applier) -> _Obstacle | None:
        if is_release(old.key.id):
            return None
        name = self._refusals.undone_edit(old, self._head.get(old.key))
        if name is None:
            return None
        return _Obstacle(f"the API server refused the last edit of {name}", refused=name)

    def _with_dependants(self, key: Key) -> Iterator[Key]:
        def dependants(on: Key) -> list[Key]:
            return [other for other, old in self._base.items() if on in old.dependencies]

        # A suspended release stays ready, so it holds nothing else back.
        return iter([key]) if is_release(key.id) else reachable([key], dependants)

    def _last_applied(
        self, old: Applier, stuck: tuple[Key, ...], obstacle: _Obstacle
    ) -> _LastApplied | None:
        """Go back to the latest revision at which nothing stopped it, or it did not exist."""
        is_sure = obstacle.is_sure
        for revision, side in self._history.revisions(stuck):
            earlier = side.get(old.key)
            if earlier is None:
                return _LastApplied(revision, side, is_sure)
            if obstacle.refused and _has_the_same(earlier, old, obstacle.refused):
                continue
            if then := self._obstacle(earlier, side):
                is_sure = is_sure and then.is_sure
                continue
            is_closed = is_release(old.key.id) and _is_read(old) and not _is_read(earlier)
            return None if is_closed else _LastApplied(revision, side, is_sure)
        return None

    # Rewinding

    def _rewind(self, key: Key, earlier: Appliers) -> set[Key]:
        """Give an applier the objects that it had then, and return those that came later.

        They stay in: if we are wrong about the obstacle, they are live.
        """
        old = self.live[key]
        now = known_objects(old.build)
        then = known_objects(earlier[key].build) if key in earlier else {}
        self.live[key] = _with_objects(old, {**now, **then})
        gone = {other: one for other, one in earlier.items() if other not in self._base}
        for unpruned in _below(key, gone):
            self.live[unpruned] = gone[unpruned]
        for name in filter(is_release, then.keys() & now.keys()):
            if not is_same(then[name].body, now[name].body):
                self._rewind_waiting_release(Key(name, old.target), earlier)
        return {Key(name, old.target) for name in now.keys() - then.keys()}

    def _rewind_waiting_release(self, key: Key, earlier: Appliers) -> None:
        """A release goes by its spec, which its stuck parent has not updated."""
        now, then = self.live.get(key), earlier.get(key)
        if now and then and (_is_read(then) or not _is_read(now)):
            self.live[key] = then

    def _forget(self, old: Applier, earlier: Appliers) -> None:
        """Empty an applier that has never applied, since only a whole apply sets its inventory."""
        newer = {key: one for key, one in self.live.items() if key not in earlier}
        for key in (old.key, *_below(old.key, newer)):
            self.live[key] = _with_objects(self.live[key], {})

    def _rewind_suspended_release(self, old: Applier, then: Applier) -> None:
        """Give it the spec that it last acted on. Its parent has applied its metadata since."""
        spec = {**mapping_at(then.manifest.body, "spec"), "suspend": True}
        manifest = replace(old.manifest, body={**old.manifest.body, "spec": spec})
        self.live[old.key] = replace(then, manifest=manifest, spec=old.spec.parse(manifest.body))
        if old.parent in self.live:
            parent = self.live[old.parent]
            objects = {**known_objects(parent.build), old.key.id: manifest}
            self.live[parent.key] = _with_objects(parent, objects)

    def _unmarked(self, old: Applier) -> Applier:
        """Take the marks off what leaves it, since nothing shows when they came."""
        bare = {
            name: replace(found, body=without_marks(found.body))
            for name, found, later in edits(old, self._head.get(old.key))
            if later is None
        }
        return _with_objects(old, {**known_objects(old.build), **bare})

    def rewind_refused_upgrade(self, old: Applier) -> None:
        """Rewind a release whose refused upgrade the head mends."""
        new = self._head.get(old.key)
        if not new or new.spec.suspend or self.live[old.key] is not old:
            return
        if deployed := self._refusals.undone_upgrade(old, new):
            revision, earlier = deployed
            self.live[old.key] = replace(old, build=_with_hooks_that_ran(earlier.build, old.build))
            reason = "the API server refused its last upgrade"
            self.backlogs[old.key] = Backlog(reason, revision, (old.key,))

    def drop_marks_that_were_skipped(self, old: Applier) -> None:
        """Rewind the objects that leave, and whose mark came while Flux skipped them."""
        unmarked = {}
        for name, found, later in edits(old, self._head.get(old.key)):
            if later is None and is_spared(found.body) and old.spec.skips(found.body, found.body):
                written = self._last_written(old, name, found)
                if not is_spared(written.body):
                    unmarked[name] = written
        if unmarked:
            self.live[old.key] = _with_objects(old, {**known_objects(old.build), **unmarked})

    def _last_written(self, old: Applier, name: ObjectId, latest: Manifest) -> Manifest:
        """Find the last copy that Flux did not skip, or else the one that it created."""
        written = latest
        for earlier, written in copies_before(self._history, old, name):
            if not earlier.spec.skips(written.body, written.body):
                break
        return written


def _with_hooks_that_ran(deployed: Build, refused: Build) -> Build:
    """Add what the refused upgrade's hooks had made before it failed."""
    if not (isinstance(deployed, BuiltRelease) and isinstance(refused, BuiltRelease)):
        return deployed
    made = {
        name: refused.objects[name]
        for name, hook in refused.hooks.items()
        if "pre-upgrade" in hook.events and name in refused.objects
    }
    hooks = {**deployed.rendering.hooks, **{name: found.body for name, found in made.items()}}
    rendering = replace(deployed.rendering, hooks=hooks)
    return replace(deployed, objects={**deployed.objects, **made}, rendering=rendering)


def _below(parent: Key, appliers: Appliers) -> list[Key]:
    """List those of the appliers that descend from this one."""

    def children(key: Key) -> list[Key]:
        return [child for child, applier in appliers.items() if applier.parent == key]

    return list(reachable([parent], children))[1:]


def _has_the_same(one: Applier, other: Applier, name: ObjectId) -> bool:
    found = known_objects(one.build).get(name)
    return found is not None and is_same(found.body, known_objects(other.build)[name].body)


def _is_read(applier: Applier) -> bool:
    return isinstance(applier.build, Built)


def _with_objects(applier: Applier, objects: Manifests) -> Applier:
    return replace(applier, build=with_objects(applier.build, objects))
