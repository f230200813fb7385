"""The appliers that wait to be built, in the order that wastes the fewest builds."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from render.kube.kinds import HELM_RELEASE
from render.predict.build.builder import Answer
from render.predict.build.outcome import Manifest
from render.predict.load.tree import Key

MAX_DEPTH = 30
"""Appliers below one another. Substitution can make a chain that never ends."""
MAX_APPLIERS = 50_000


class Pending(NamedTuple):
    """An applier that has yet to be built."""

    key: Key
    manifest: Manifest
    parent: Key | None
    told: Mapping[Key, Answer] = {}
    """What it finds in place of this side's objects."""


class Queue:
    """Hands out each applier once."""

    def __init__(self, first: Iterable[Pending], known: Iterable[Key] = ()) -> None:
        self.endless: list[Pending] = []
        """Those past a limit, which are never handed out."""
        self._depths: dict[Key | None, int] = dict.fromkeys(known, 0)
        self._waiting: list[Pending] = []
        self.add(first)

    def add(self, items: Iterable[Pending]) -> None:
        for item in items:
            if item.key in self._depths:
                continue
            depth = self._depths.get(item.parent, 0) + 1
            self._depths[item.key] = depth
            if depth > MAX_DEPTH or len(self._depths) > MAX_APPLIERS:
                self.endless.append(item)
            else:
                self._waiting.append(item)

    def next_wave(self) -> list[Pending]:
        """Take what can be built at once. Releases come last, as others give what they read."""
        releases = [item for item in self._waiting if is_release(item)]
        others = [item for item in self._waiting if not is_release(item)]
        self._waiting = releases if others else []
        return others or releases


def is_release(item: Pending) -> bool:
    return item.key.id.group_kind == HELM_RELEASE
