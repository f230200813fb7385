"""One API server's answer to a dry run, from what the two trees show of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from render.kube import kinds
from render.kube.objects import Body, GroupKind, defined_kind, group_kind, object_id
from render.predict.apiserver.decoding import built_in_faults, custom_faults
from render.predict.apiserver.definitions import Definition
from render.predict.apiserver.flux_kinds import flux_faults
from render.predict.apiserver.refusal import Refusal
from render.predict.apiserver.updates import refused_updates
from render.predict.apiserver.validation import invalid_values

CONFIGURING_KINDS = (kinds.CRD, kinds.STORAGE_CLASS)
"""The kinds that decide what an API server accepts."""


class ApiServer:
    def __init__(self, base: Iterable[Body], head: Iterable[Body]) -> None:
        """Take each side's objects of the CONFIGURING_KINDS."""
        after = list(head)
        self._before, self._after = _definitions(base), _definitions(after)
        self._classes = {
            object_id(body).name: body for body in after if group_kind(body) == kinds.STORAGE_CLASS
        }
        self.redefined = {
            kind
            for kind in self._before.keys() & self._after.keys()
            if self._before[kind].served != self._after[kind].served
        }
        """Kinds whose CRD changes, so that even an unchanged manifest may be refused."""

    def refusal(self, live: Body | None, desired: Body, is_strict: bool = True) -> Refusal | None:
        """Find the gravest objection to applying `desired` over `live`.

        Only a server-side apply is strict about unknown fields and nulls. Helm may use none.
        """
        kind = group_kind(desired)
        definition = self._after.get(kind)
        found = list(_faults(desired, definition, live is not None, is_strict))
        if live and found:
            # What the live object got away with is no fault, and a new CRD spares old values.
            old = [*_faults(live, self._before.get(kind, definition))]
            old += (fault for fault in _faults(live, definition) if fault.invalid)
            known = set(map(_gist, old))
            found = [fault for fault in found if _gist(fault) not in known]
        if undecoded := [fault for fault in found if fault.sure and not fault.invalid]:
            return undecoded[0]  # it fails before the API server validates it
        if live:
            found += refused_updates(live, desired, self._classes, definition)
        return max(found, key=lambda refusal: (refusal.sure, refusal.invalid), default=None)


def _faults(
    body: Body, definition: Definition | None, is_update: bool = True, is_strict: bool = True
) -> Iterator[Refusal]:
    group = group_kind(body)[0]
    if (group in kinds.BUILT_IN_GROUPS or "." not in group) and not definition:
        yield from built_in_faults(body, is_update, is_strict)
    else:
        yield from custom_faults(body, definition, is_strict)
        yield from flux_faults(body, definition is not None)
    yield from invalid_values(body)


def _gist(fault: Refusal) -> str:
    """Drop a fault's places in lists, which any edit above it moves."""
    return re.sub(r"\[\d+\]", "", fault.reason)


def _definitions(bodies: Iterable[Body]) -> dict[GroupKind, Definition]:
    """Index the CRDs by their kinds. Of two that disagree, nobody knows which is live."""
    found: dict[GroupKind, list[Definition]] = defaultdict(list)
    for body in bodies:
        if group_kind(body) == kinds.CRD:
            found[defined_kind(body)].append(Definition(body))
    return {
        kind: first
        for kind, (first, *others) in found.items()
        if first.served and all(other.served == first.served for other in others)
    }
