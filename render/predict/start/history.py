"""A cluster at earlier revisions, for what the base tree cannot show: what Flux last applied."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from render.files.paths import join
from render.flux.kustomization import Kustomization
from render.predict.build.outcome import Manifest
from render.predict.load.clusters import Walks
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.load.walk import Walk
from render.predict.sources.checkout import Checkouts

MAX_REVISIONS = 40


class History:
    def __init__(self, walks: Walks) -> None:
        self._base = walks.base

    def revisions(self, keys: Collection[Key]) -> Iterator[tuple[str, Appliers]]:
        """Load the cluster at each commit that touched those appliers, newest first."""
        base, root = self._base, self._base.resolver.root
        paths = {path for key in keys for path in _paths(base.appliers[key], root)}
        for snapshot in islice(base.resolver.checkouts.snapshot.ancestors(paths), MAX_REVISIONS):
            shared = replace(base.shared, undefined=set())
            yield snapshot.label, Walk(Checkouts(snapshot), root, base.entries, shared).appliers


def _paths(applier: Applier, root: str) -> Iterator[str]:
    yield from applier.inputs.origins if applier.inputs else ()
    for found in (applier.manifest, *applier.reads.values()):
        if isinstance(found, Manifest) and found.at:
            yield found.at.file
    if isinstance(applier.spec, Kustomization):
        yield join(root, applier.spec.path) or "."
