"""The modelled cluster: live objects, inventories and each Kustomization's progress."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from render.kube.marks import (
    FORCE_ENABLED,
    IF_NOT_PRESENT,
    PRUNE_DISABLED,
    RECONCILE_DISABLED,
    SSA_IGNORE,
)
from render.kube.objects import Body, ObjectId


class Key(NamedTuple):
    """An object on one API server."""

    id: ObjectId
    remote: str = ""
    """The kubeConfig that reaches it; empty for the cluster that Flux runs on."""

    def __str__(self) -> str:
        return str(self.id)


@dataclass(eq=False)
class Copy:
    """One version of an object. Equal bodies share a Copy, so `is` compares them."""

    body: Body

    @cached_property
    def excluded(self) -> bool:
        return RECONCILE_DISABLED.on(self.body) or SSA_IGNORE.on(self.body)

    @cached_property
    def marked(self) -> bool:
        return PRUNE_DISABLED.on(self.body)

    @cached_property
    def if_not_present(self) -> bool:
        return IF_NOT_PRESENT.on(self.body)

    @cached_property
    def forced(self) -> bool:
        return FORCE_ENABLED.on(self.body)

    @property
    def spared(self) -> bool:
        """Mirrors the exclusions of kustomize-controller's deleteObjects."""
        return self.marked or self.excluded


class Live(NamedTuple):
    copy: Copy
    owner: Key | None
    """The Kustomization that its owner labels name."""


class Refusal(NamedTuple):
    """Why the API server refuses a dry run."""

    reason: str
    fix: str
    invalid: bool = True
    """Status 422, which force answers by deleting the object."""
    sure: bool = True
    """False where it depends on something that Git does not show."""
    missing: Key | None = None
    """The deleted Namespace or CRD that the object needs."""


class Cause(IntEnum):
    PRUNED = 1
    FINALIZED = 2
    CONTAINED = 3
    FORCED = 4


class Loss(NamedTuple):
    """One deletion."""

    cause: Cause
    chain: tuple[Key, ...]
    """From the Kustomization that acts, down to the object."""
    copy: Copy
    """The object as it was then."""
    stale: bool = False
    """Whether that Kustomization ran under a spec that the head has replaced."""
    sure: bool = True
    refusal: Refusal | None = None
    """What force answered."""


class Status(IntEnum):
    BEHIND = 1
    """Ready, at the previous revision."""
    PENDING = 2
    """New, or its spec has changed since it was reconciled."""
    READY = 3
    FAILED = 4
    DELETING = 5


@dataclass(slots=True)
class State:
    live: dict[Key, Live] = field(default_factory=dict)
    inventory: dict[Key, frozenset[Key]] = field(default_factory=dict)
    status: dict[Key, Status] = field(default_factory=dict)
    due: set[Key] = field(default_factory=set)
    """Kustomizations that have something new to act on."""
    applied: set[Key] = field(default_factory=set)
    """Kustomizations that have applied the new revision at least once."""
    refused: dict[Key, tuple[tuple[Key, Refusal], ...]] = field(default_factory=dict)
    """By Kustomization, what its last reconcile was refused."""
    lost: dict[Key, Loss] = field(default_factory=dict)
    """Each object's first deletion."""

    def fork(self) -> "State":
        return State(
            dict(self.live),
            dict(self.inventory),
            dict(self.status),
            set(self.due),
            set(self.applied),
            dict(self.refused),
            dict(self.lost),
        )

    def fingerprint(self) -> Hashable:
        tables = (self.live, self.inventory, self.status, self.lost)
        return (
            *(frozenset(table.items()) for table in tables),
            frozenset(self.due),
            frozenset(self.applied),
        )
