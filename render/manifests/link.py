"""What spans Projects: no path and no object of a cluster may have two sources."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from render.diagnostics import Code, Problems
from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.objects import ObjectId
from render.manifests.item import Item

Thing = TypeVar("Thing", bound=Hashable)


def repeats(claims: Sequence[Iterable[Thing]]) -> list[tuple[Thing, int, int]]:
    """Find each thing that is claimed again, with the numbers of both claimants."""
    first: dict[Thing, int] = {}
    found = []
    for number, things in enumerate(claims):
        for thing in things:
            if thing in first:
                found.append((thing, first[thing], number))
            else:
                first[thing] = number
    return found


def refuse_duplicates(
    placements: Sequence[Resolved],
    identities: Sequence[Sequence[str]],
    items_of: Callable[[Resolved], list[Item]],
    problems: Problems,
) -> None:
    """Refuse an object or a file with two sources. `identities` has each Placement's."""
    reported: set[tuple[int, int]] = set()
    for thing, first, later in repeats(identities):
        # A shared namespace repeats all that is in it; the first object says enough.
        if (first, later) in reported and first != later:
            continue
        reported.add((first, later))
        one = items_of(placements[first])[identities[first].index(thing)]
        from_end = identities[later][::-1].index(thing)
        other = items_of(placements[later])[-1 - from_end]
        earlier, placement = placements[first].placement, placements[later].placement
        cause = (
            f"{other.id} on cluster '{placement.cluster}' would be written twice: "
            f"by {placement}, and by {earlier} at {one.origin()}"
        )
        fix = _fix(other.id, earlier.environment.name != placement.environment.name)
        problems.add(other.origin(), Code.DUPLICATE, cause, fix)
    files = [[placement.kustomization_file] for placement, _ in placements]
    for file, first, later in repeats(files):
        if (first, later) not in reported:
            earlier, placement = placements[first].placement, placements[later].placement
            name = file.rpartition("/")[2]
            cause = f"{placement} and {earlier} at {earlier.at('name')} would both write {name}"
            problems.add(placement.at("name"), Code.DUPLICATE, cause, "rename one Project")


def identity(cluster: str, item: Item) -> str:
    return " ".join((cluster, *item.id))


def _fix(object_id: ObjectId, across_environments: bool) -> str:
    if object_id.group_kind == kinds.KUSTOMIZATION:
        return "give each its own flux.name, under environments if need be"
    if across_environments:
        return "give each environment a namespaceSuffix, and put {{ namespace }} in shared names"
    if object_id.group_kind == kinds.NAMESPACE:
        return "choose another namespace.name, or share it with 'namespace: {create: false}'"
    if object_id.group_kind == kinds.SECRET:
        return "declare it once, and write 'existing: true' in the other Project"
    return "rename one; in a template, put {{ namespace }} or {{ project.name }} in the name"
