"""From a source's name to its artifact, for one side of one cluster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from render.diagnostics import Position
from render.files.snapshot import Snapshot
from render.flux.sources import GitRepository
from render.kube.objects import Body, ObjectId, dig, mapping_at
from render.predict.errors import OpaqueError
from render.predict.sources.artifact import Artifact
from render.predict.sources.checkout import Checkouts
from render.predict.sources.fetching.fetcher import Fetcher
from render.predict.unread import Obstacle

SourcePlaces = Mapping[str, str | Snapshot]
"""By a source's `[NAMESPACE/]NAME`: a folder of the repository, or another checkout."""
Provider = Callable[[ObjectId, "Resolver"], Artifact | None]
"""Gives None, or raises OpaqueError to say why, for a source that it cannot serve."""


class Applied(Protocol):
    """An object that Flux applies, and where it is written."""

    @property
    def id(self) -> ObjectId: ...

    @property
    def body(self) -> Body: ...

    @property
    def at(self) -> Position | None: ...


@dataclass
class OwnSources:
    """What is known, from either side of a cluster, of the sources that are this repository."""

    ids: set[ObjectId] = field(default_factory=set)
    follows: dict[str, set[str]] = field(default_factory=dict)
    """By address, the revisions that those sources follow."""


@dataclass
class Resolver:
    providers: Sequence[Provider]
    checkouts: Checkouts
    root: str
    """The folder at which this repository's own artifact starts."""
    own: OwnSources
    find: Callable[[ObjectId], Applied | None]
    """Looks an object up among those that Flux applies."""
    named: SourcePlaces
    proposed: SourcePlaces
    """The places that only the head's settings name."""
    fetcher: Fetcher | None
    _artifacts: dict[ObjectId, Artifact] = field(default_factory=dict, init=False)

    def artifact(self, source: ObjectId) -> Artifact:
        """Give its files. Raises OpaqueError, or BuildError if the source cannot be made."""
        if source not in self._artifacts:
            self._artifacts[source] = self._provided(source)
        return self._artifacts[source]

    def _provided(self, source: ObjectId) -> Artifact:
        refusal = OpaqueError(
            Obstacle.SOURCE_NOT_AT_HAND, f"its source {source} is not this repository"
        )
        for provide in self.providers:
            try:
                if artifact := provide(source, self):
                    return artifact
            except OpaqueError as error:
                if error.unread.obstacle is Obstacle.FETCH_FAILED:
                    raise  # an outage must not let other files stand in
                refusal = error
        raise refusal

    def spec(self, source: ObjectId) -> Body | None:
        if found := self.find(source):
            return mapping_at(found.body, "spec")
        return self.checkouts.declared(source) if source.kind == "GitRepository" else None

    def repository(self, source: ObjectId) -> GitRepository | None:
        spec = self.spec(source)
        return None if spec is None else GitRepository.parse(spec)

    def selection(self, source: ObjectId) -> GitRepository | None:
        """Tell which files of a checkout the source serves. Every kind has `ignore`."""
        spec = self.spec(source)
        if spec is None or source.kind == "GitRepository":
            return self.repository(source)
        is_copied = dig(spec, "layerSelector", "operation") == "copy"
        ignore = None if is_copied else spec.get("ignore")
        return GitRepository.parse({"ignore": ignore, "recurseSubmodules": True})
