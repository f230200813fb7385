"""What loading hands to the model: for each cluster, its appliers on either side."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from render.flux.applier import ApplierSpec
from render.kube.objects import Body, GroupKind, ObjectId
from render.predict.build.builder import Answer, Inputs
from render.predict.build.outcome import Build, Manifest, Manifests, known_objects
from render.predict.secrecy import Secrecy
from render.predict.verdict import CoveredEntry


class Key(NamedTuple):
    """An object on one API server."""

    id: ObjectId
    remote: str = ""
    """The kubeConfig that reaches it; empty for the cluster that Flux runs on."""

    def __str__(self) -> str:
        return str(self.id)


NOBODY = Key(ObjectId("", "(no applier)", "", ""))
"""The owner of an object on the cluster that no inventory lists."""


def target_of(applier: Key, spec: ApplierSpec) -> str:
    """Name the API server that an applier applies to."""
    return "/".join(filter(None, (applier.remote, spec.kube_config)))


@dataclass(frozen=True, slots=True)
class Applier:
    """An object that applies others, and one build of it. Its kind names its controller."""

    key: Key
    manifest: Manifest
    spec: ApplierSpec
    parent: Key | None
    """The applier that applies this one; None for an entry."""
    build: Build
    inputs: Inputs | None
    """None where they could not be gathered."""
    reads: Mapping[Key, Answer]
    """The other objects that this build depends on."""
    corrected: Manifests | None = None
    """Its objects, where the cluster shows them to be others than those of the build."""

    @property
    def objects(self) -> Manifests:
        return known_objects(self.build) if self.corrected is None else self.corrected

    @property
    def target(self) -> str:
        return target_of(self.key, self.spec)

    @property
    def dependencies(self) -> Iterator[Key]:
        return (Key(on.id, self.key.remote) for on in self.spec.depends_on)


Appliers = Mapping[Key, Applier]
"""One side of one cluster: every applier that its entries lead to. Empty without an entry."""


class Backlog(NamedTuple):
    """An applier could not apply the base, and will apply the head."""

    reason: str
    revision: str | None
    """The last one that it could apply, if history shows it."""
    stuck: tuple[Key, ...]
    """Itself, and those that waited for it."""
    doubtful: frozenset[Key] = frozenset()
    """Their objects that came after that revision, and so most likely do not exist."""


class Drift(NamedTuple):
    """An object on which the cluster and the base differ."""

    written: Body | None
    """As the base has it."""
    printable: Body | None
    """As the cluster has it, for a report."""
    is_edited: bool
    """Whether the change itself touches it."""


@dataclass(frozen=True, kw_only=True)
class Observed:
    """What `--live` knows of a cluster, besides what it has put in the base's appliers."""

    context: str
    lists: Mapping[GroupKind, Mapping[ObjectId, Body]]
    """The kinds that were read, as the API server gave them."""
    forbidden: Sequence[str]
    listed_by: Mapping[ObjectId, Sequence[ObjectId]]
    """By object, the appliers whose inventory has it."""
    inventoried: Set[Key]
    """The appliers whose objects are known from their inventory."""
    unowned: Mapping[Key, Manifest]
    labelled: Mapping[Key, Key]
    """The owner by its labels, where that is not simply the applier that lists the object."""
    drift: Mapping[Key, Drift]
    edited: Set[Key]
    """The appliers whose spec or files the change itself touches."""
    behind: Mapping[Key, str]
    """By applier, why it has not applied what its source serves."""
    ahead: Mapping[Key, str]
    """By applier, the commit that it has applied, where that is later than the base."""

    def find(self, key: Key) -> Body | None:
        return None if key.remote else self.lists.get(key.id.group_kind, {}).get(key.id)

    def bodies(self, *kinds: GroupKind) -> Iterator[Body]:
        return (body for kind in kinds for body in self.lists.get(kind, {}).values())


@dataclass(frozen=True, slots=True)
class Transition:
    """One cluster, before and after."""

    cluster: str
    base: Appliers
    head: Appliers
    entries: Sequence[CoveredEntry]
    root: str
    """The folder at which the cluster's own source starts."""
    secrecy: Secrecy
    backlogs: Mapping[Key, Backlog] = field(default_factory=dict)
    observed: Observed | None = None
    """With it, the base is the cluster as it is."""
    interim: Sequence[Applier] = ()
    """What runs on the head's files between the two.

    An applier may see the new revision before its parent has updated or deleted it, or before
    what it reads has changed. It may then create appliers that neither side has.
    """
