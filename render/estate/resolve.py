"""An Estate to its Placements, and what ties each to its neighbours in the environment."""

from collections.abc import Callable, Mapping
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from render.diagnostics import Code, Problems, suggest
from render.estate.copies import SecretCopy, resolve_copies
from render.estate.environments import Environment
from render.estate.members import members
from render.estate.model.project import check_placement
from render.estate.neighbours import Neighbours
from render.estate.placement import Placement, place
from render.estate.read import Estate


class Ties(NamedTuple):
    """All that a Placement's objects need to know of other Projects."""

    after: Mapping[str, Placement]
    """The Projects that are applied first."""
    host: Placement | None
    """The other Project that creates its namespace."""
    housemates: Callable[[], list["Resolved"]]
    """The other Projects in its namespace."""
    shares_namespace: bool
    copies: Mapping[str, SecretCopy]
    readers: Mapping[str, list[str]]
    """For each of its Secrets, the namespaces that copy it."""
    namespaces: Mapping[str, str]
    """The namespace of each Project on its cluster that one of its workloads lets in."""
    is_whole: bool
    """False if a copy has no source, which has been reported."""


class Resolved(NamedTuple):
    placement: Placement
    ties: Ties

    @property
    def is_whole(self) -> bool:
        """Whether all that it refers to is there. If not, the reason has been reported."""
        placement = self.placement
        return not placement.damaged and placement.bundle.is_whole and self.ties.is_whole


def resolve(estate: Estate, problems: Problems) -> list[Resolved]:
    """By environment, then by Project, then by cluster."""
    _check_overrides(estate, problems)
    return [
        resolved
        for environment in estate.platform.environments.values()
        for resolved in _resolve_environment(estate, environment, problems)
    ]


def _check_overrides(estate: Estate, problems: Problems) -> None:
    """A mistake in a later stage's override is reported now, not on the day of its promotion."""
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


def _resolve_environment(
    estate: Estate, environment: Environment, problems: Problems
) -> list[Resolved]:
    bundles = estate.pinned.get(environment.name, estate.projects)
    held = members(estate, environment, bundles, problems)
    clusters = {placement.cluster for each in held.placements.values() for placement in each}
    found = (
        resolved
        for cluster in sorted(clusters)
        for resolved in _resolve_cluster(Neighbours(estate, environment, held, cluster, problems))
    )
    return sorted(found, key=lambda resolved: resolved.placement.project.name)


def _resolve_cluster(neighbours: Neighbours) -> list[Resolved]:
    placements, problems = neighbours.placements, neighbours.problems
    copies, unresolved = resolve_copies(neighbours)
    readers: dict[str, dict[str, list[str]]] = {name: {} for name in placements}
    after: dict[str, dict[str, Placement]] = {}
    for name, placement in placements.items():
        for copy in copies[name].values():
            if copy.project and copy.is_rendered:
                readers[copy.project].setdefault(copy.secret, []).append(placement.namespace)
        earlier = () if placement.project.retire else _earlier(placement, copies[name], neighbours)
        after[name] = {other: placements[other] for other in sorted(earlier)}
    _refuse_cycles(after, placements, problems)
    resolved: dict[str, Resolved] = {}

    def housemates(own: Placement) -> list[Resolved]:
        residents = neighbours.residents(own.namespace)
        return [resolved[other.project.name] for other in residents if other is not own]

    for name, placement in placements.items():
        ties = Ties(
            after=after[name],
            host=neighbours.host_of(placement),
            housemates=partial(housemates, placement),
            shares_namespace=neighbours.shares_namespace(placement),
            copies=copies[name],
            readers=readers[name],
            namespaces=_allowed_namespaces(placement, placements),
            is_whole=name not in unresolved,
        )
        resolved[name] = Resolved(placement, ties)
    return list(resolved.values())


def _allowed_namespaces(own: Placement, placements: Mapping[str, Placement]) -> dict[str, str]:
    return {
        peer: other.namespace
        for workload in own.project.workloads.values()
        for peer in workload.allow_from or ()
        if (other := placements.get(peer))
    }


def _earlier(
    placement: Placement, copies: Mapping[str, SecretCopy], neighbours: Neighbours
) -> set[str]:
    names = {copy.project for copy in copies.values() if copy.project} - {placement.project.name}
    if host := neighbours.host_of(placement):
        names.add(host.project.name)
    for number, name in enumerate(placement.project.depends_on):
        if "/" not in name and neighbours.find(name, placement, ("dependsOn", number)):
            names.add(name)
    return names


def _refuse_cycles(
    after: Mapping[str, Mapping[str, Placement]],
    placements: Mapping[str, Placement],
    problems: Problems,
) -> None:
    graph = dict(after)
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
        else:
            return
        problems.add(
            placements[cycle[0]].at("dependsOn"),
            Code.CYCLE,
            "Projects wait for each other: " + " -> ".join(cycle),
            "remove one dependency; copying a Project's Secret or living in its namespace is one",
        )
        graph[cycle[0]] = {}
