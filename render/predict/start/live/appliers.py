"""Which appliers a cluster has, and with which specs."""

from dataclasses import replace

from render.flux.controllers import CONTROLLERS, controller_of
from render.predict.build.outcome import Built
from render.predict.load.queue import Pending
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.load.walk import Walk
from render.predict.start.live.bodies import live_manifest
from render.predict.start.live.cluster import LiveCluster


def running_appliers(live: LiveCluster, base: Walk, head: Appliers) -> dict[Key, Applier]:
    """List the appliers on the cluster that either tree or an inventory leads to."""
    parents = {key: applier.parent for key, applier in {**head, **base.appliers}.items()}
    queue, found = list(parents), {}
    for key in queue:
        applier = _as_running(live, base, key, parents[key], head.get(key))
        if applier is None:
            continue
        found[key] = applier
        if applier.target:
            continue  # its inventory lists objects of another cluster
        for child in map(Key, live.inventories.get(key.id, ())):
            if child.id.group_kind in CONTROLLERS and child not in parents:
                parents[child] = key
                queue.append(child)
    return found


def _as_running(
    live: LiveCluster, base: Walk, key: Key, parent: Key | None, new: Applier | None
) -> Applier | None:
    old = base.appliers.get(key)
    body = None if key.remote else live.find(key.id)
    if body is None:
        is_absent = parent and not key.remote and live.lacks(key.id)
        return None if is_absent and "${" not in str(key) else old
    was, wanted = (applier.manifest if applier else None for applier in (old, new))
    manifest = live_manifest(key.id, body, was, wanted)
    if old and manifest is was:
        return old
    spec = base.shared.spec(manifest)
    if controller_of(key.id).installs_chart and not (old and old.spec.fields == spec.fields):
        # What it has installed came from the live spec, and an upgrade starts from that.
        [installed] = base.build([Pending(key, manifest, parent)])
        if not old or isinstance(installed.build, Built):
            return installed
    if old:
        return replace(old, manifest=manifest, spec=spec)
    return Applier(key, manifest, spec, parent, Built({}), None, {})
