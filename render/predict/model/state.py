"""The modelled cluster: live objects, inventories and each applier's progress."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from typing import Any, NamedTuple

from render.flux.controllers import is_release
from render.flux.markers import KUSTOMIZE_MARKS, Marks
from render.kube.objects import Body
from render.predict.apiserver.refusal import Refusal
from render.predict.load.tree import Key


@dataclass(eq=False)
class Copy:
    """One body of an object. Equal bodies share a Copy, so `is` compares them."""

    body: Body
    marks: Marks = KUSTOMIZE_MARKS
    """Those that the controller of its applier reads."""

    @cached_property
    def excluded(self) -> bool:
        return any(marker.on(self.body) for marker in self.marks.exclusions)

    @cached_property
    def marked(self) -> bool:
        return self.marks.prune.on(self.body)

    @cached_property
    def if_not_present(self) -> bool:
        return bool(self.marks.if_not_present and self.marks.if_not_present.on(self.body))

    @cached_property
    def forced(self) -> bool:
        return bool(self.marks.force and self.marks.force.on(self.body))

    @property
    def spared(self) -> bool:
        return self.marked or self.excluded


class Live(NamedTuple):
    copy: Copy
    owner: Key
    """The applier that its owner labels name, or NOBODY."""


class Cause(IntEnum):
    """Why an object is deleted. Of two equally likely causes, findings tell of the earlier."""

    PRUNED = auto()
    FINALIZED = auto()
    """Its applier is deleted."""
    CONTAINED = auto()
    """Its Namespace, its CRD or its owner is deleted."""
    FORCED = auto()
    COLLECTED = auto()
    """By the garbage collector, for want of the owner that it names."""
    SCALED_DOWN = auto()
    """Its StatefulSet no longer has its Pod."""
    UPGRADED = auto()
    """The new revision of its release lacks it."""
    HALF_UPGRADED = auto()
    """An upgrade that has the new values but still the old chart lacks it."""
    UNINSTALLED = auto()
    RETARGETED = auto()
    """Its release is uninstalled, to be installed under another name or in another place."""
    REMEDIATED = auto()
    """Its release is uninstalled after a failure."""
    ROLLED_BACK = auto()
    HOOK_RUN = auto()
    NOT_RENDERED = auto()
    """The chart leaves it out when it can look at the cluster."""


class Loss(NamedTuple):
    """One deletion."""

    cause: Cause
    chain: tuple[Key, ...]
    """From the applier that acts, down to the object."""
    copy: Copy
    """The object as it was then."""
    stale: bool = False
    """Whether that applier ran under a spec that the head has replaced."""
    sure: bool = True
    refusal: Refusal | None = None
    """What force, or a remediation, answered."""

    @property
    def release(self) -> Key | None:
        """The HelmRelease that deletes it, or whatever takes it along."""
        return next((by for by in self.chain[:-1] if is_release(by.id)), None)


class Risk(NamedTuple):
    """How one object is lost, over all orders."""

    losses: tuple[Loss, ...]
    certain: bool
    returns: bool
    """Whether it is there again in the end, in every order that loses it."""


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
    """Appliers that have something new to act on."""
    applied: set[Key] = field(default_factory=set)
    """Appliers that have applied the new revision at least once."""
    refused: dict[Key, tuple[tuple[Key, Refusal], ...]] = field(default_factory=dict)
    """By applier, what its last reconcile was refused."""
    lost: dict[Key, Loss] = field(default_factory=dict)
    """Each object's first deletion."""
    memory: dict[Key, Any] = field(default_factory=dict)
    """What a controller stores besides an inventory. The values are immutable."""

    def copy(self, key: Key) -> Copy | None:
        live = self.live.get(key)
        return live.copy if live else None

    def fork(self) -> "State":
        return State(
            dict(self.live),
            dict(self.inventory),
            dict(self.status),
            set(self.due),
            set(self.applied),
            dict(self.refused),
            dict(self.lost),
            dict(self.memory),
        )

    def fingerprint(self) -> Hashable:
        tables = (self.live, self.inventory, self.status, self.lost, self.memory)
        return (
            *(frozenset(table.items()) for table in tables),
            frozenset(self.due),
            frozenset(self.applied),
        )
