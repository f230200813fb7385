"""What building an applier gives: its objects, or why there are none."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from render.diagnostics import Position
from render.kube.objects import Body, ObjectId
from render.predict.unread import Unread


@dataclass(frozen=True, slots=True)
class Manifest:
    """An object as Flux would send it: built, substituted, with `commonMetadata`."""

    id: ObjectId
    """Without a namespace if the kind is cluster-scoped, whatever kustomize stamped on it."""
    body: Body
    at: Position | None = None
    """The file that it most likely comes from, relative to the repository's root."""


Manifests = Mapping[ObjectId, Manifest]


@dataclass(frozen=True, slots=True)
class Built:
    objects: Manifests
    gaps: tuple[Unread, ...] = ()


@dataclass(frozen=True, slots=True)
class Failed:
    """Flux's build fails, so it applies nothing and prunes nothing."""

    cause: str
    at: Position | None = None
    readable: Manifests = field(default_factory=dict)
    """In the base, the objects that can still be read. They are taken to be live."""


@dataclass(frozen=True, slots=True)
class Opaque:
    """Flux may well build it, but from something that cannot be seen here."""

    unread: Unread

    @property
    def reason(self) -> str:
        return self.unread.reason


Build = Built | Failed | Opaque


def known_objects(build: Build) -> Manifests:
    """List the objects that can be seen. Only for a Built are these all of them."""
    if isinstance(build, Built):
        return build.objects
    return build.readable if isinstance(build, Failed) else {}


def gaps_of(build: Build) -> tuple[Unread, ...]:
    return build.gaps if isinstance(build, Built) else ()


def unread_of(build: Build) -> tuple[Unread, ...]:
    """List all that could not be seen of it, be that the whole or some parts."""
    return (build.unread,) if isinstance(build, Opaque) else gaps_of(build)


def with_objects(build: Build, objects: Manifests) -> Build:
    """Replace its `known_objects`, if it has any to show."""
    if isinstance(build, Built):
        return replace(build, objects=objects)
    return replace(build, readable=objects) if isinstance(build, Failed) else build


def with_gap(build: Build, gap: Unread) -> Build:
    """Add a gap to a Built. Any other build is unread already."""
    return replace(build, gaps=(*build.gaps, gap)) if isinstance(build, Built) else build


def unseen_objects(build: Build) -> list[str]:
    """List the reasons why it may apply objects that nobody can see here."""
    if isinstance(build, Opaque):
        return [build.reason]
    return [gap.reason for gap in gaps_of(build) if gap.hides_objects]
