"""A cluster at earlier revisions, for what the base tree cannot show: what Flux last applied."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from render.files.paths import join
from render.files.snapshot import Snapshot
from render.flux.kustomization import Kustomization
from render.kube.objects import GroupKind
from render.predict.build.builder import Builder
from render.predict.build.outcome import Manifest
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.load.walk import Walk
from render.predict.sources.checkout import Checkouts

MAX_REVISIONS = 40
RECENT_REVISIONS = 3


def earlier_revisions(
    base: Walk, keys: Collection[Key], builders: Mapping[GroupKind, Builder]
) -> Iterator[tuple[str, Appliers]]:
    """Load the cluster at each commit that touched those appliers, newest first."""
    root = base.resolver.root
    paths = {path for key in keys for path in _paths(base.appliers[key], root)}
    for snapshot in islice(base.resolver.checkouts.snapshot.ancestors(paths), MAX_REVISIONS):
        shared = replace(base.shared, builders=builders, undefined=set())
        walk = Walk(Checkouts(snapshot), root, base.entries, shared)
        yield snapshot.label, walk.appliers


def is_reverted(base: Walk, head: Walk, key: Key) -> bool:
    """Whether the head puts a file of the applier back as it recently was. Nothing is built."""
    before, after = (walk.resolver.checkouts.snapshot for walk in (base, head))
    paths = {p for p in _paths(head.appliers[key], head.resolver.root) if p in after.paths}

    def as_in_head(snapshot: Snapshot, among: set[str]) -> set[str]:
        return {p for p in among if p in snapshot.paths and snapshot.read(p) == after.read(p)}

    changed = paths - as_in_head(before, paths)
    recent = islice(before.ancestors(changed), RECENT_REVISIONS + 1 if changed else 0)
    return any(as_in_head(snapshot, changed) for snapshot in recent)


def _paths(applier: Applier, root: str) -> Iterator[str]:
    yield from applier.inputs.origins if applier.inputs else ()
    for found in (applier.manifest, *applier.reads.values()):
        if isinstance(found, Manifest) and found.at:
            yield found.at.file
    if isinstance(applier.spec, Kustomization):
        yield join(root, applier.spec.path) or "."
