"""What the API server has refused of the base, as far as Git and its history show.

The undoing of a refused edit looks like any other edit. Only history tells them apart.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, takewhile
from typing import TypeVar

from render.flux.helm_release import Remediation
from render.kube.kinds import CLAIM
from render.kube.objects import ObjectId, is_same
from render.predict.apiserver.server import CONFIGURING_KINDS, ApiServer
from render.predict.build.helm.builder import BuiltRelease
from render.predict.build.outcome import Manifest, known_objects
from render.predict.load.tree import Applier, Appliers
from render.predict.start.history import History

RECENT_REVISIONS = 3
_Edit = TypeVar("_Edit")


def edits(
    old: Applier, new: Applier | None
) -> Iterator[tuple[ObjectId, Manifest, Manifest | None]]:
    """List the objects that the head changes or takes from an applier, before and after."""
    later = known_objects(new.build) if new else {}
    for name, found in known_objects(old.build).items():
        if name not in later or not is_same(found.body, later[name].body):
            yield name, found, later.get(name)


def copies_before(
    history: History, old: Applier, name: ObjectId
) -> Iterator[tuple[Applier, Manifest]]:
    """List an object at earlier revisions, back to the one that added it."""
    for _, side in history.revisions([old.key]):
        earlier = side.get(old.key)
        if earlier is None or name not in known_objects(earlier.build):
            return
        yield earlier, known_objects(earlier.build)[name]


class PastRefusals:
    def __init__(self, base: Appliers, history: History) -> None:
        self._history = history
        bodies = [
            found.body
            for applier in base.values()
            for name, found in known_objects(applier.build).items()
            if name.group_kind in CONFIGURING_KINDS
        ]
        self._server = ApiServer(bodies, bodies)

    def invalid_object(self, old: Applier, new: Applier | None) -> str | None:
        """Say why an object that the head mends or removes could not even be created."""
        for name, found, _ in edits(old, new):
            if old.spec.skips(None, found.body):
                continue
            refusal = self._server.refusal(None, found.body)
            if refusal and refusal.sure:
                return f"the API server refuses {name}: {refusal.reason}"
        return None

    def undone_edit(self, old: Applier, new: Applier | None) -> ObjectId | None:
        """Name an object whose last edit was refused, and that the head edits again or removes.

        Of the removed, only claims count. Any other may well have been deleted by hand at the
        time, to let the edit through.
        """
        is_refused = partial(self._is_refused, old)
        for name, found, later in edits(old, new):
            if later:
                depth = _how_far_back(is_refused(found, later), is_refused(later, found))
            else:
                depth = RECENT_REVISIONS if name.group_kind == CLAIM else 0
            copies = (copy for _, copy in islice(copies_before(self._history, old, name), depth))
            live = _last_accepted(found, copies, _has_same_body, is_refused)
            if _has_same_body(live, found):
                continue
            if later is None or is_refused(found, later) or not is_refused(live, later):
                return name
        return None

    def undone_upgrade(self, old: Applier, new: Applier) -> tuple[str, Applier] | None:
        """Find the revision that a release still runs, if the head mends its refused upgrade."""
        if not (_config(old) and _config(new)):
            return None
        depth = _how_far_back(self._has_refused_edit(old, new), self._has_refused_edit(new, old))
        revisions = islice(self._history.revisions([old.key]), depth)
        sides = takewhile(lambda one: old.key in one[1], revisions)
        revision, deployed = _last_accepted(
            ("", old),
            ((revision, side[old.key]) for revision, side in sides),
            lambda one, other: _config(one[1]) == _config(other[1]),
            lambda one, other: self._stays_as_it_was(one[1], other[1]),
        )
        # Unless the head undoes the edit, someone may well have helped it through by hand.
        if _config(deployed) in (None, _config(old)) or self._has_refused_edit(deployed, new):
            return None
        return revision, deployed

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
        changed = edits(before, after)
        return any(later and self._is_refused(after, live, later) for _, live, later in changed)

    def _is_refused(self, applier: Applier, live: Manifest, desired: Manifest) -> bool:
        if applier.spec.skips(live.body, desired.body):
            return False
        refusal = self._server.refusal(live.body, desired.body)
        if refusal is None or not refusal.sure:
            return False
        return not (refusal.invalid and applier.spec.forces(live.body, desired.body))


def _how_far_back(looks_refused: bool, undoes_what_is_refused: bool) -> int | None:
    """Count the revisions worth loading. A claim grows often, and seldom to undo a shrinking."""
    if looks_refused:
        return None
    return RECENT_REVISIONS if undoes_what_is_refused else 0


def _last_accepted(
    latest: _Edit,
    earlier: Iterable[_Edit],
    are_same: Callable[[_Edit, _Edit], bool],
    is_refused: Callable[[_Edit, _Edit], bool],
) -> _Edit:
    """Go back to an edit that nothing could refuse, and play those that followed it.

    One step back is not enough: the undoing of a refused edit looks refused too.
    """
    newest_first = [latest]
    for edit in earlier:
        if are_same(edit, newest_first[-1]):
            continue
        if not is_refused(edit, newest_first[-1]):
            break
        newest_first.append(edit)
    live, *following = reversed(newest_first)
    for edit in following:
        if not is_refused(live, edit):
            live = edit
    return live


def _has_same_body(one: Manifest, other: Manifest) -> bool:
    return is_same(one.body, other.body)


def _config(release: Applier) -> object:
    return release.build.templating.config if isinstance(release.build, BuiltRelease) else None
