"""Objects that hold no data, but whose refused edit holds a deletion back.

Git stands in for them, which is wrong while an edit has not landed: undoing a refused edit would
look refused itself, and hide the prune that it lets through.
"""

from collections.abc import Iterator

from render.kube import kinds
from render.kube.objects import ObjectId
from render.predict.apiserver.updates import refused_updates
from render.predict.build.outcome import Manifest, Manifests
from render.predict.load.tree import Applier, Key
from render.predict.start.live.bodies import live_manifest
from render.predict.start.live.cluster import LiveCluster
from render.predict.start.live.differences import ByObject

KINDS = (kinds.DEPLOYMENT, ("apps", "DaemonSet"), kinds.JOB, kinds.SERVICE)
"""They have fields that cannot change, and the documented role may list them."""


def with_unlanded_edits(
    live: LiveCluster, applier: Applier, objects: Manifests, after: ByObject, is_behind: bool
) -> Manifests:
    """Take the live body for Git's, wherever that decides whether the head is refused."""
    return {**objects, **dict(_unlanded(live, applier, objects, after, is_behind))}


def _unlanded(
    live: LiveCluster, applier: Applier, objects: Manifests, after: ByObject, is_behind: bool
) -> Iterator[tuple[ObjectId, Manifest]]:
    for name, was in objects.items():
        wanted = after.get(Key(name))
        if applier.target or name.group_kind not in KINDS or wanted is None:
            continue
        found = live.glance_at(name.group_kind)
        if found is None and is_behind and _is_refused(was, wanted):
            live.read([name.group_kind])  # so that the report says what it may not list
            yield name, wanted
        elif found and name in found:
            actual = live_manifest(name, found[name], was, wanted)
            if _is_refused(actual, wanted) != _is_refused(was, wanted):
                yield name, actual


def _is_refused(old: Manifest, new: Manifest) -> bool:
    if old.body is new.body:
        return False
    return any(refusal.sure for refusal in refused_updates(old.body, new.body, {}, None))
