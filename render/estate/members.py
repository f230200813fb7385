"""Which Projects an environment holds, and on which clusters."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from render.diagnostics import Code, Problems, suggest
from render.estate.bundle import Bundle
from render.estate.environments import Environment
from render.estate.placement import Placement, namespace_of, place
from render.estate.read import Estate


class Members(NamedTuple):
    placements: Mapping[str, list[Placement]]
    """By Project, sorted: one for each of its clusters."""
    broken: frozenset[str]
    """The Projects that may lack a Placement for a fault, which has been reported."""


def members(
    estate: Estate, environment: Environment, bundles: Mapping[str, Bundle], problems: Problems
) -> Members:
    """All of `bundles` that are enabled; with `projects`, only those and what they need."""
    waiting = [*bundles] if environment.projects is None else [*environment.projects]
    placed: dict[str, list[Placement]] = {}
    broken = set()
    while waiting:
        if (name := waiting.pop()) in placed or name not in bundles:
            continue
        reported = len(problems.found)
        placed[name] = place(bundles[name], environment, estate.platform, problems)
        if len(problems.found) > reported:
            broken.add(name)
        for placement in placed[name] if environment.projects else ():
            waiting += _needed_by(placement, bundles)
    for number, name in enumerate(environment.projects or ()):
        if name not in bundles and name not in estate.projects and estate.complete:
            cause, fix = f"there is no Project '{name}'", suggest(name, estate.projects)
            problems.add(environment.at("projects", number), Code.UNKNOWN_REFERENCE, cause, fix)
        elif placed.get(name) == [] and name not in broken:
            cause = f"Project '{name}' has 'enabled: false' in '{environment.name}'"
            fix = "enable it, or stop listing it"
            problems.warn(environment.at("projects", number), Code.CONFLICT, cause, fix)
    return Members(
        {name: placed[name] for name in sorted(placed) if placed[name]}, frozenset(broken)
    )


def _needed_by(placement: Placement, bundles: Mapping[str, Bundle]) -> Iterator[str]:
    """Its dependencies, the sources of its Secrets, and the owner of its namespace."""
    project, platform, environment = placement.project, placement.platform, placement.environment
    yield from project.depends_on
    copied = (s.sources["copy"] for s in project.secrets.values() if "copy" in s.sources)
    sources = {copy.get("from") or platform.default_source for copy in copied}
    is_offsite = any(map(placement.offsite_repository, project.claims.values()))
    if is_offsite and platform.backup.secret not in project.secrets:
        sources.add(platform.default_source)
    names = {source.partition("/")[0] for source in sources if source}
    yield from names
    namespaces = names - bundles.keys()
    if not placement.owns_namespace:
        namespaces.add(placement.namespace)
    for name, bundle in bundles.items() if namespaces else ():
        if namespace_of(bundle, environment) in namespaces:
            yield name
