"""A source whose files the user has pointed at."""

from functools import lru_cache

from render.files.snapshot import Snapshot
from render.kube.objects import ObjectId
from render.predict.sources.artifact import Artifact
from render.predict.sources.checkout import Checkouts
from render.predict.sources.resolver import Resolver, SourcePlaces


def named_artifact(source: ObjectId, resolver: Resolver) -> Artifact | None:
    return _artifact(source, resolver, resolver.named)


def proposed_artifact(source: ObjectId, resolver: Resolver) -> Artifact | None:
    """Use the place that only the head's settings name.

    It is tried last, so that a change cannot point the check away from its own files.
    """
    return _artifact(source, resolver, resolver.proposed)


def _artifact(source: ObjectId, resolver: Resolver, places: SourcePlaces) -> Artifact | None:
    place = places.get(f"{source.namespace}/{source.name}", places.get(source.name))
    if place is None:
        return None
    if isinstance(place, str):
        return resolver.checkouts.artifact(place, resolver.selection(source))
    return _checkouts(place).artifact("", resolver.selection(source))


@lru_cache(maxsize=16)
def _checkouts(other: Snapshot) -> Checkouts:
    """Read another checkout once, for both sides."""
    return Checkouts(other, f"{other.label}/")
