"""Where the base is not what the cluster has, and the change lets the difference through.

A Kustomization that is suspended, broken, refused or waiting has applied nothing since. The marks
merged meanwhile are not live, and the removals merged meanwhile happen on the day it runs again.
This is the guess from Git: a cluster that is read with `--live` needs none.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from typing import TypeVar

from render.flux.applier import Removal
from render.flux.dependencies import is_declared_foreign
from render.flux.helm_release import Remediation
from render.flux.kustomization import Kustomization
from render.flux.markers import is_spared, without_marks
from render.graph import reachable
from render.kube.objects import ObjectId, is_same
from render.predict.apiserver.server import CONFIGURING_KINDS, ApiServer
from render.predict.build.helm.builder import BuiltRelease
from render.predict.build.outcome import Failed, Manifest, Manifests, known_objects, with_objects
from render.predict.load.tree import Applier, Appliers, Backlog, Key, Transition
from render.predict.start.history import History

RECENT_REVISIONS = 3
_Attempt = TypeVar("_Attempt")


def as_last_applied(transition: Transition, history: History) -> Transition:
    """Replace the transition's base with the best guess at what Flux last applied."""
    return _Base(transition, history).as_last_applied()


class _Base:
    def __init__(self, transition: Transition, history: History) -> None:
        self._transition = transition
        self._history = history
        self._base, self._head = transition.base, transition.head
        bodies = [
            found.body
            for applier in self._base.values()
            for name, found in known_objects(applier.build).items()
            if name.group_kind in CONFIGURING_KINDS
        ]
        self._server = ApiServer(bodies, bodies)
        self._undone: dict[Key, ObjectId] = {}
        """By Kustomization, the object whose refused edit the head undoes."""

    def released(self) -> dict[Key, str]:
        return {
            key: reason
            for key, old in self._base.items()
            if isinstance(old.spec, Kustomization)
            and self._will_act(old)
            and (reason := self._obstacle(old, self._base) or self._refused_edit(old))
        }

    def as_last_applied(self) -> Transition:
        live, backlogs = dict(self._base), {}
        for key, reason in self.released().items():
            stuck = self._with_dependants(key)
            revision, earlier = self._last_applied(key, stuck)
            backlogs[key] = Backlog(reason, revision, stuck)
            for old in (live[one] for one in stuck):
                live |= self._rewound(old, earlier) if revision else {old.key: self._unmarked(old)}
        for key, old in self._base.items():
            deployed = self._last_deployed(old) if live[key] is old else None
            if deployed:
                backlogs[key], then = deployed
                is_refused = not old.spec.suspend  # what a failed upgrade added is never deleted
                live[key] = replace(old, build=then.build) if is_refused else _as_of(old, then)
        for old in list(live.values()):
            if unlanded := dict(self._skipped_since(old)):
                live[old.key] = _with_objects(old, {**known_objects(old.build), **unlanded})
        return replace(self._transition, base=live, backlogs=backlogs)

    def _will_act(self, old: Applier) -> bool:
        new = self._head.get(old.key)
        if new is None:
            return old.spec.deletes({}, Removal.APPLIER_DELETED)
        # One that the head suspends may take the new revision before it takes its new spec.
        stays_suspended = old.spec.suspend and new.spec.suspend
        return not stays_suspended and not isinstance(new.build, Failed)

    def _obstacle(self, applier: Applier, side: Appliers) -> str | None:
        """What stops it on that side, and will not in the head."""
        if applier.spec.suspend:
            return "it is suspended"
        if isinstance(applier.build, Failed):
            return f"its build fails: {applier.build.cause}"
        new = self._head.get(applier.key)
        for named in applier.dependencies if new else ():
            # One that stays missing may come from another repository.
            is_settled = named in self._head or (new and named not in new.dependencies)
            is_foreign = is_declared_foreign(named.id, applier.manifest.body)
            if named not in side and is_settled and not is_foreign:
                return f"it depends on {named}, which does not exist"
        for name, found, _ in self._edits(applier):
            is_sent = not applier.spec.skips(None, found.body)
            if is_sent and (refusal := self._server.refusal(None, found.body)) and refusal.sure:
                return f"the API server refuses {name}: {refusal.reason}"
        return None

    def _edits(self, applier: Applier) -> Iterator[tuple[ObjectId, Manifest, Manifest | None]]:
        """Its objects that the head changes or takes from it."""
        new = self._head.get(applier.key)
        later = known_objects(new.build) if new else {}
        for name, found in known_objects(applier.build).items():
            if name not in later or not is_same(found.body, later[name].body):
                yield name, found, later.get(name)

    def _refused_edit(self, old: Applier) -> str | None:
        """Undoing a refused edit looks like any other edit. Only history tells them apart."""
        is_refused = partial(self._is_refused, old)
        for name, found, later in self._edits(old):
            if later is None:
                continue
            depth = _how_far_back(is_refused(found, later), is_refused(later, found))
            copies = (earlier for _, earlier in islice(self._copies_before(old, name), depth))
            live = _last_accepted(
                found, copies, lambda one, other: is_same(one.body, other.body), is_refused
            )
            is_undone = is_refused(found, later) or not is_refused(live, later)
            if is_undone and not is_same(live.body, found.body):
                self._undone[old.key] = name
                return f"the API server refused the last edit of {name}"
        return None

    def _last_deployed(self, old: Applier) -> tuple[Backlog, Applier] | None:
        """Find the build that a release still runs, if the head lets a later one through."""
        new = self._head.get(old.key)
        if not (new and _config(old) and _config(new)) or new.spec.suspend:
            return None
        if old.spec.suspend:
            reason, deployed = "it is suspended", self._before_suspension(old)
        else:
            reason = "the API server refused its last upgrade"
            deployed = self._before_refused_upgrade(old, new)
        if deployed is None or _config(deployed[1]) in (None, _config(old)):
            return None
        return Backlog(reason, deployed[0], (old.key,)), deployed[1]

    def _releases_before(self, old: Applier) -> Iterator[tuple[str, Applier]]:
        for revision, side in self._history.revisions([old.key]):
            if old.key not in side:
                return
            yield revision, side[old.key]

    def _before_suspension(self, old: Applier) -> tuple[str, Applier] | None:
        return next((one for one in self._releases_before(old) if not one[1].spec.suspend), None)

    def _before_refused_upgrade(self, old: Applier, new: Applier) -> tuple[str, Applier] | None:
        depth = _how_far_back(self._has_refused_edit(old, new), self._has_refused_edit(new, old))
        deployed = _last_accepted(
            ("", old),
            islice(self._releases_before(old), depth),
            lambda one, other: _config(one[1]) == _config(other[1]),
            lambda one, other: self._stays_as_it_was(one[1], other[1]),
        )
        # Unless the head undoes the edit, someone may well have helped it through by hand.
        return None if self._has_refused_edit(deployed[1], new) else deployed

    def _stays_as_it_was(self, before: Applier, after: Applier) -> bool:
        """Tell whether that upgrade fails, and leaves the release in place."""
        if not (isinstance(before.build, BuiltRelease) and isinstance(after.build, BuiltRelease)):
            return False
        then, now = before.build.templating, after.build.templating
        reinstalls = now.release.retargeting(then.release, then.chart.name, now.chart.name)
        if reinstalls or now.release.upgrade.remediation is Remediation.UNINSTALL:
            return False
        return self._has_refused_edit(before, after)

    def _has_refused_edit(self, before: Applier, after: Applier) -> bool:
        live = known_objects(before.build)
        return any(
            name in live
            and not is_same(live[name].body, found.body)
            and self._is_refused(after, live[name], found)
            for name, found in known_objects(after.build).items()
        )

    def _is_refused(self, applier: Applier, live: Manifest, desired: Manifest) -> bool:
        spec, bodies = applier.spec, (live.body, desired.body)
        refusal = None if spec.skips(*bodies) else self._server.refusal(*bodies)
        return bool(refusal and refusal.sure and not (refusal.invalid and spec.forces(*bodies)))

    def _copies_before(self, old: Applier, name: ObjectId) -> Iterator[tuple[Applier, Manifest]]:
        """An object at earlier revisions, back to the one that added it."""
        for _, side in self._history.revisions([old.key]):
            earlier = side.get(old.key)
            if not (earlier and (found := known_objects(earlier.build).get(name))):
                return
            yield earlier, found

    def _with_dependants(self, key: Key) -> tuple[Key, ...]:
        def dependants(on: Key) -> list[Key]:
            return [other for other, old in self._base.items() if on in old.dependencies]

        return tuple(reachable([key], dependants))

    def _last_applied(self, key: Key, stuck: tuple[Key, ...]) -> tuple[str | None, Appliers]:
        undone = self._undone.get(key)
        refused = known_objects(self._base[key].build)[undone].body if undone else None
        for revision, side in self._history.revisions(stuck):
            if (earlier := side.get(key)) is None:
                return revision, side
            then = known_objects(earlier.build).get(undone) if undone else None
            if not (then and is_same(then.body, refused)) and not self._obstacle(earlier, side):
                return revision, side
        return None, {}

    def _rewound(self, old: Applier, earlier: Appliers) -> dict[Key, Applier]:
        """What came later stays in: if we are wrong about the obstacle, it is live."""
        then = earlier.get(old.key)
        objects = {**known_objects(old.build), **(known_objects(then.build) if then else {})}
        gone = {key: one for key, one in earlier.items() if key not in self._base}
        unpruned = reachable([old.key], lambda by: [key for key in gone if gone[key].parent == by])
        rewound = {key: gone.get(key) or _with_objects(old, objects) for key in unpruned}
        for key, child in self._base.items():
            if child.parent == old.key and key in earlier and _awaits_its_spec(child, earlier[key]):
                rewound[key] = _as_of(child, earlier[key])
        return rewound

    def _unmarked(self, old: Applier) -> Applier:
        bare = {
            name: replace(found, body=without_marks(found.body))
            for name, found, later in self._edits(old)
            if later is None
        }
        return _with_objects(old, {**known_objects(old.build), **bare})

    def _skipped_since(self, old: Applier) -> Iterator[tuple[ObjectId, Manifest]]:
        """Objects that leave, whose mark came while Flux skipped them, as they were before."""
        for name, found, later in self._edits(old) if isinstance(old.spec, Kustomization) else ():
            if later is None and is_spared(found.body) and old.spec.skips(found.body, found.body):
                written = found
                for earlier, copy in self._copies_before(old, name):
                    written = copy
                    if not earlier.spec.skips(copy.body, copy.body):
                        break
                if not is_spared(written.body):
                    yield name, written


def _last_accepted(
    latest: _Attempt,
    earlier: Iterable[_Attempt],
    are_same: Callable[[_Attempt, _Attempt], bool],
    is_refused: Callable[[_Attempt, _Attempt], bool],
) -> _Attempt:
    """Go back to an edit that nothing could refuse, and play those that followed it.

    One step back is not enough: the undoing of a refused edit looks refused too.
    """
    edits = [latest]
    for edit in earlier:
        if not are_same(edit, edits[-1]):
            if not is_refused(edit, edits[-1]):
                break
            edits.append(edit)
    return reduce(lambda live, edit: live if is_refused(live, edit) else edit, reversed(edits))


def _how_far_back(looks_refused: bool, undoes_what_is_refused: bool) -> int | None:
    """Count the revisions worth loading. A claim grows often, and seldom to undo a shrinking."""
    if looks_refused:
        return None
    return RECENT_REVISIONS if undoes_what_is_refused else 0


def _awaits_its_spec(release: Applier, earlier: Applier) -> bool:
    """Tell whether a release that its Kustomization has not updated still runs another build."""
    is_opened = _config(release) and _config(earlier)
    return bool(is_opened) and release.spec.fields != earlier.spec.fields


def _as_of(release: Applier, earlier: Applier) -> Applier:
    """Rewind a release. What came later stays in: if we are wrong, it is live."""
    now, then = release.build, earlier.build
    assert isinstance(now, BuiltRelease)
    assert isinstance(then, BuiltRelease)
    manifest = {**now.rendering.manifest, **then.rendering.manifest}
    rendering = replace(then.rendering, manifest=manifest)
    objects = {**now.objects, **then.objects}
    return replace(release, build=replace(then, objects=objects, rendering=rendering))


def _config(release: Applier) -> object:
    return release.build.templating.config if isinstance(release.build, BuiltRelease) else None


def _with_objects(applier: Applier, objects: Manifests) -> Applier:
    return replace(applier, build=with_objects(applier.build, objects))
