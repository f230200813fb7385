"""An Estate to its Placements, and what ties each to its neighbours in the environment."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from render.estate.checks import check_placement
from render.estate.copies import Copy, resolve_copies
from render.estate.neighbours import Neighbours
from render.estate.placement import Placement, place
from render.estate.platform import Environment
from render.estate.read import Estate
from render.kube.diagnostics import Code, Problems, suggest


class Ties(NamedTuple):
    """All that a Placement's objects need to know of other Projects."""

    after: Mapping[str, str]
    """The Projects that are applied first, and their Kustomizations' names."""
    host: Placement | None
    """The other Project that creates its namespace."""
    shares_namespace: bool
    copies: Mapping[str, Copy]
    readers: Mapping[str, list[str]]
    """For each of its Secrets, the namespaces that copy it."""
    is_whole: bool
    """False if a copy has no source, which has been reported."""


class Resolved(NamedTuple):
    placement: Placement
    ties: Ties


def resolve(estate: Estate, problems: Problems) -> list[Resolved]:
    """By environment, then by Project."""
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
            elif name in estate.pinned and (
                placement := place(bundle, environments[name], estate.platform, problems)
            ):
                check_placement(placement, problems)


def _resolve_environment(
    estate: Estate, environment: Environment, problems: Problems
) -> Iterator[Resolved]:
    bundles = estate.pinned.get(environment.name, estate.projects)
    placements = {
        name: placement
        for name, bundle in sorted(bundles.items())
        if (placement := place(bundle, environment, estate.platform, problems))
    }
    neighbours = Neighbours(estate, environment, placements, problems)
    copies, unresolved = resolve_copies(neighbours)
    readers: dict[str, dict[str, list[str]]] = {name: {} for name in placements}
    after: dict[str, dict[str, str]] = {}
    for name, placement in placements.items():
        for copy in copies[name].values():
            if copy.project and copy.is_rendered:
                readers[copy.project].setdefault(copy.secret, []).append(placement.namespace)
        earlier = () if placement.project.retire else _earlier(placement, copies[name], neighbours)
        after[name] = {other: placements[other].kustomization for other in sorted(earlier)}
    _refuse_cycles(after, placements, problems)
    for name, placement in placements.items():
        host, shared = neighbours.host_of(placement), neighbours.shares_namespace(placement)
        ties = Ties(after[name], host, shared, copies[name], readers[name], name not in unresolved)
        yield Resolved(placement, ties)


def _earlier(placement: Placement, copies: Mapping[str, Copy], neighbours: Neighbours) -> set[str]:
    names = {copy.project for copy in copies.values() if copy.project} - {placement.project.name}
    if host := neighbours.host_of(placement):
        names.add(host.project.name)
    for number, name in enumerate(placement.project.depends_on):
        if "/" not in name and neighbours.find(name, placement, ("dependsOn", number)):
            names.add(name)
    return names


def _refuse_cycles(
    after: Mapping[str, Mapping[str, str]], placements: Mapping[str, Placement], problems: Problems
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
