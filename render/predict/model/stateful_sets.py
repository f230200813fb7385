"""The claims of StatefulSets. Git does not list them, but they are lost or kept like any other.

`cascade.py` deletes them with their Namespace, and with a set that has `whenDeleted: Delete`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from render.kube.kinds import CLAIM, STATEFUL_SET
from render.kube.objects import Body, object_id
from render.kube.stateful_sets import (
    AUTOSCALERS,
    claim_stems,
    deletes_claims,
    made_claims,
    rescaling,
    scaled_set,
    split_claim_name,
)
from render.predict.build.outcome import Manifest
from render.predict.load.tree import Key, Observed
from render.predict.model.index import Index
from render.predict.model.state import Cause, Loss, Risk, State


def unlisted_claims(base: Index, observed: Observed | None) -> Iterator[tuple[Key, Key, Manifest]]:
    """List the claims that the base's sets have made, each after its set, unless they were read."""
    were_read = observed is not None and CLAIM in observed.lists
    scalers = _autoscalers((key, base.body(key)) for key in _of_kinds(base.owners, *AUTOSCALERS))
    for key in _of_kinds(base.owners, STATEFUL_SET):
        if were_read and not key.remote:
            continue
        for copy in base.owners[key].values():
            for body in made_claims(copy.body, scalers.get(key)):
                claim = Key(object_id(body)._replace(namespace=key.id.namespace), key.remote)
                yield key, claim, Manifest(claim.id, body)


class StatefulSets:
    """Which claims of the base belong to which set, whether or not Git declares them."""

    def __init__(self, base: Index) -> None:
        self._base = base
        by_stem = {
            (key.id.namespace, stem, key.remote): key
            for key in _of_kinds(base.owners, STATEFUL_SET)
            for copy in base.owners[key].values()
            for stem in claim_stems(copy.body)
        }
        self.set_of: dict[Key, Key] = {}
        self.claims_of: dict[Key, list[Key]] = defaultdict(list)
        for claim in _of_kinds(base.owners, CLAIM):
            stem, _ = split_claim_name(claim.id.name)
            if owner := by_stem.get((claim.id.namespace, stem, claim.remote)):
                self.set_of[claim] = owner
                self.claims_of[owner].append(claim)

    def is_mounted(self, claim: Key, state: State) -> bool:
        """Tell whether its set is there, and still has the template that gives its name."""
        live = state.copy(self.set_of[claim])
        stem, _ = split_claim_name(claim.id.name)
        return live is not None and stem in claim_stems(live.body)

    def scaled_away(self, settled: State) -> Iterator[tuple[Key, Risk]]:
        """List the claims that the controller deletes under `whenScaled: Delete`."""
        base = self._base
        old_scalers = _autoscalers((x, base.body(x)) for x in _of_kinds(base.owners, *AUTOSCALERS))
        new_scalers = _autoscalers(
            (key, settled.live[key].copy.body) for key in _of_kinds(settled.live, *AUTOSCALERS)
        )
        for key, claims in self.claims_of.items():
            live = settled.copy(key)
            if not (live and deletes_claims(live.body, "whenScaled")):
                continue
            scalers = old_scalers.get(key), new_scalers.get(key)
            before, after = rescaling(base.body(key), live.body, *scalers)
            sure = not any(scalers)  # an autoscaler may never go that low, or that high
            for claim in claims:
                _, ordinal = split_claim_name(claim.id.name)
                copy = base.copy(claim)
                if copy and after.drops_pod(ordinal, before):
                    loss = Loss(Cause.SCALED_DOWN, (key, claim), copy, sure=sure)
                    yield claim, Risk((loss,), certain=sure, returns=True)


def _of_kinds(keys: Iterable[Key], *kinds: tuple[str, str]) -> list[Key]:
    return [key for key in keys if key.id.group_kind in kinds]


def _autoscalers(objects: Iterable[tuple[Key, Body]]) -> dict[Key, Body]:
    """Map each StatefulSet to the first autoscaler that names it."""
    found: dict[Key, Body] = {}
    for key, body in objects:
        if target := scaled_set(body):
            found.setdefault(Key(target, key.remote), body)
    return found
