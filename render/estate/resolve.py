"""An Estate to its Placements, and how each relates to the others on its cluster."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeVar, cast

from render.diagnostics import Code, Problems, suggest
from render.estate.checks.project import check_placement
from render.estate.copies import CopyResolver, SecretCopy
from render.estate.members import members
from render.estate.neighbours import Neighbours
from render.estate.place import place
from render.estate.placement import Placement, PlacementKey
from render.estate.read import Estate

_Result = TypeVar("_Result")


class Residents:
    """The Projects that live in one namespace."""

    def __init__(self) -> None:
        self.all: list[Resolved] = []
        self._results: dict[object, Any] = {}

    def once(self, work: Callable[["Residents"], _Result]) -> _Result:
        """Do work on them all for the first that asks, so that n Projects do not do it n times."""
        if work not in self._results:
            self._results[work] = work(self)
        return cast(_Result, self._results[work])


class Relations(NamedTuple):
    """All that a Placement's objects need to know of other Projects."""

    after: Mapping[str, Placement]
    """The Projects that must be ready first."""
    host: Placement | None
    """The other Project that creates its namespace."""
    residents: Residents
    """Of its namespace, itself included."""
    copies: Mapping[str, SecretCopy]
    readers: Mapping[str, list[str]]
    """For each of its Secrets, the namespaces that copy it."""
    namespaces: Mapping[str, str]
    """The namespace of each Project on its cluster that one of its workloads lets in."""
    is_whole: bool
    """False if a copy has no source, which has been reported."""

    @property
    def shares_namespace(self) -> bool:
        return len(self.residents.all) > 1


class Resolved(NamedTuple):
    placement: Placement
    relations: Relations

    @property
    def is_whole(self) -> bool:
        """Say whether all that it refers to is there. If not, the reason has been reported."""
        placement = self.placement
        return not placement.damaged and placement.bundle.is_whole and self.relations.is_whole


def resolve(estate: Estate, problems: Problems) -> list[Resolved]:
    """List every Placement by environment, then by Project, then by cluster."""
    _check_overrides(estate, problems)
    held = {
        name: members(estate, environment, estate.bundles_in(name), problems)
        for name, environment in estate.platform.environments.items()
    }
    placements = [
        placement
        for of_environment in held.values()
        for of_project in of_environment.placements.values()
        for placement in of_project
    ]
    resolved = {}
    for cluster in sorted({placement.cluster for placement in placements}):
        neighbours = {name: Neighbours(estate, held, name, cluster, problems) for name in held}
        resolved[cluster] = _resolve_cluster(neighbours, problems)
    return [resolved[placement.cluster][placement.key] for placement in placements]


def _check_overrides(estate: Estate, problems: Problems) -> None:
    """Report a mistake in a later stage's override now, not on the day of its promotion."""
    environments = estate.platform.environments
    for bundle in estate.projects.values():
        for name in bundle.project.data.get("environments", ()):
            if name not in environments:
                at = bundle.project.source.at("environments", name, key=True)
                cause = f"there is no environment '{name}'"
                problems.add(at, Code.UNKNOWN_REFERENCE, cause, suggest(name, environments))
            elif name in estate.pinned:
                for placement in place(bundle, environments[name], estate.platform, problems):
                    check_placement(placement, problems)


def _resolve_cluster(
    environments: Mapping[str, Neighbours], problems: Problems
) -> dict[PlacementKey, Resolved]:
    resolver = CopyResolver(environments)
    resolved: dict[PlacementKey, Resolved] = {}
    readers: dict[PlacementKey, dict[str, list[str]]] = {}
    for neighbours in environments.values():
        residents: dict[str, Residents] = defaultdict(Residents)
        for placement in neighbours.placements.values():
            copies, is_whole = resolver.copies_of(placement)
            for copy in copies.values():
                if copy.owner and copy.is_rendered:
                    of_owner = readers.setdefault(copy.owner.key, {})
                    of_owner.setdefault(copy.secret, []).append(placement.namespace)
            for name, field in placement.named_projects.items():
                neighbours.find(name, placement, field)
            relations = Relations(
                after=_dependencies(placement, copies, neighbours),
                host=neighbours.host_of(placement),
                residents=residents[placement.namespace],
                copies=copies,
                readers=readers.setdefault(placement.key, {}),
                namespaces=_allowed_namespaces(placement, neighbours),
                is_whole=is_whole,
            )
            resolved[placement.key] = Resolved(placement, relations)
            relations.residents.all.append(resolved[placement.key])
    _refuse_cycles(resolved, problems)
    return resolved


def _allowed_namespaces(own: Placement, neighbours: Neighbours) -> dict[str, str]:
    namespaces = {}
    for workload in own.project.workloads.values():
        for peer in workload.allow_from or ():
            if other := neighbours.on_cluster(peer):
                namespaces[peer] = other.namespace
    return namespaces


def _dependencies(
    placement: Placement, copies: Mapping[str, SecretCopy], neighbours: Neighbours
) -> dict[str, Placement]:
    """Find the Projects to wait for. Its host is none: that may need its claim to get ready."""
    if placement.project.retire:
        return {}
    found = {copy.owner.project.name: copy.owner for copy in copies.values() if copy.owner}
    found.pop(placement.project.name, None)
    for number, name in enumerate(placement.project.depends_on):
        if "/" not in name and (other := neighbours.find(name, placement, ("dependsOn", number))):
            found[name] = other
    return dict(sorted(found.items()))


def _refuse_cycles(resolved: Mapping[PlacementKey, Resolved], problems: Problems) -> None:
    graph = {}
    for key, (placement, relations) in resolved.items():
        graph[key] = [other.key for other in relations.after.values()]
        if relations.host and not placement.project.retire:
            graph[key].append(relations.host.key)
    while cycle := _find_cycle(graph):
        problems.add(
            resolved[cycle[0]].placement.at("dependsOn"),
            Code.CYCLE,
            "Projects wait for each other: " + " -> ".join(name for _, name in cycle),
            "remove one dependency; copying a Project's Secret or living in its namespace is one",
        )
        graph[cycle[0]] = []


def _find_cycle(graph: Mapping[PlacementKey, list[PlacementKey]]) -> list[PlacementKey]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
