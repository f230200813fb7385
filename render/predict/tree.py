"""What loading hands to the model: per cluster, what each Kustomization builds on either side."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from render.kube.diagnostics import Position
from render.kube.objects import Body, ObjectId


class Concealed(str):
    """Text, in any kind of object, into which a Secret's value was substituted. Never print it."""

    __slots__ = ()


class ConcealedInt(int):
    """The same, where Flux reads the result as a number."""


class ConcealedFloat(float):
    pass


CONCEALED = (Concealed, ConcealedInt, ConcealedFloat)


@dataclass(frozen=True, slots=True)
class Manifest:
    """An object as Flux would send it: built, substituted, with `commonMetadata`."""

    id: ObjectId
    """Without a namespace if the kind is cluster-scoped, whatever kustomize stamped on it."""
    body: Body
    at: Position | None = None
    """The file that it most likely comes from, relative to the repository's root."""


@dataclass(frozen=True, slots=True)
class Gap:
    """Something in a build that could not be seen, although the rest of it could."""

    subject: ObjectId | None
    """None for the Kustomization as a whole."""
    reason: str
    hides_objects: bool = False
    """Whether objects may be missing from the build, as with a remote base."""


@dataclass(frozen=True, slots=True)
class Build:
    """One Kustomization spec run against one side's files."""

    objects: Mapping[ObjectId, Manifest] = field(default_factory=dict)
    failure: str | None = None
    """Why Flux's build fails, or why a tree that changed cannot be built here.

    Only a base build has objects then: those that can still be read, which are taken to be live.
    """
    failure_at: Position | None = None
    opaque: str | None = None
    """Why nothing of it can be seen, as with a foreign source. No objects then."""
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True, slots=True)
class Unit:
    """A Flux Kustomization and its build."""

    kustomization: Manifest
    build: Build
    parent: ObjectId | None
    """The Kustomization that applies this one; None for an entry."""
    implied: bool = False
    """An entry that no manifest declares, such as `--entry PATH`: made up, with prune on."""


@dataclass(frozen=True, slots=True)
class ClusterTree:
    """One side of one cluster: every Kustomization reachable from its entries."""

    units: Mapping[ObjectId, Unit] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Transition:
    """One cluster, before and after. A side is None where the cluster has no entry."""

    cluster: str
    base: ClusterTree | None
    head: ClusterTree | None
    stale: Mapping[ObjectId, Build] = field(default_factory=dict)
    """Each base Kustomization whose spec the head changes or drops, run on the head's files.

    A child may see the new revision before its parent has updated or deleted it.
    """
    unfinished: Mapping[ObjectId, Unit] = field(default_factory=dict)
    """Kustomizations on neither side that only a stale build creates, run on the head's files."""
