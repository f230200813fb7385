"""What Flux may build on its way from the base to the head, and neither side shows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

from render.kube.objects import is_same
from render.predict.build.builder import Answer
from render.predict.load.queue import Pending, Queue
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.load.walk import Walk

MAX_COMBINATIONS = 16
"""Of the earlier states of what one applier reads."""


def interim_appliers(head: Walk, base: Appliers) -> list[Applier]:
    """Build the head's files with the old specs, and with the old variables and values."""
    if not base:
        return []
    found = head.build(list(_with_old_specs(head.appliers, base)))
    for applier in [*found, *head.appliers.values()]:
        found += _with_old_inputs(head, applier)
    queue = Queue(head.children(found), known=base.keys() | head.appliers.keys())
    while wave := queue.next_wave():
        built = head.build(wave)
        found += built
        queue.add(head.children(built))
    return found + [head.endless(item) for item in queue.endless]


def _with_old_specs(head: Appliers, base: Appliers) -> Iterator[Pending]:
    for key, old in base.items():
        if key not in head or not is_same(head[key].spec.fields, old.spec.fields):
            yield Pending(key, old.manifest, old.parent)


def _with_old_inputs(head: Walk, applier: Applier) -> list[Applier]:
    earlier = {key: head.catalog.earlier_states(key) for key in applier.reads}
    wave = [
        Pending(applier.key, applier.manifest, applier.parent, told)
        for told in _combinations(earlier)
    ]
    return [one for one in head.build(wave) if one.inputs is None or one.inputs != applier.inputs]


def _combinations(earlier: Mapping[Key, Sequence[Answer]]) -> list[dict[Key, Answer]]:
    """List each way for some objects to lag behind. Of too many: each alone, and all together."""
    choices = [[None, *((key, state) for state in states)] for key, states in earlier.items()]
    lagging = islice(product(*choices), 1, MAX_COMBINATIONS + 2)
    combinations = [dict(filter(None, combination)) for combination in lagging]
    if len(combinations) <= MAX_COMBINATIONS:
        return combinations
    alone = [{key: state} for key, states in earlier.items() for state in states]
    return [*alone, {key: states[0] for key, states in earlier.items() if states}]
