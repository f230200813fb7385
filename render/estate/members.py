"""Which Projects an environment holds, and on which clusters."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from render.diagnostics import Code, Problems, suggest
from render.estate.bundle import Bundle
from render.estate.directory import Directory
from render.estate.environments import Environment
from render.estate.model.secret import Copied
from render.estate.place import place
from render.estate.placement import Placement
from render.estate.read import Estate


class Members(NamedTuple):
    placements: Mapping[str, list[Placement]]
    """By Project, sorted: one for each of its clusters."""
    broken: frozenset[str]
    """The Projects that may lack a Placement for a fault, which has been reported."""
    directory: Directory


def members(
    estate: Estate, environment: Environment, bundles: Mapping[str, Bundle], problems: Problems
) -> Members:
    """Place all of `bundles` that are enabled; with `projects`, only those and what they need."""
    directory = Directory(environment, bundles, estate.shared)
    waiting = list(bundles if environment.projects is None else environment.projects)
    placed: dict[str, list[Placement]] = {}
    broken = set()
    while waiting:
        name = waiting.pop()
        if name in placed or name not in bundles:
            continue
        reported = len(problems.found)
        placed[name] = place(bundles[name], environment, estate.platform, problems, directory)
        if len(problems.found) > reported:
            broken.add(name)
        for placement in placed[name]:
            _check_shared(placement, estate, problems)
            if environment.projects:
                waiting += _needed_by(placement, directory)
    held = {name: placed[name] for name in sorted(placed) if placed[name]}
    found = Members(held, frozenset(broken), directory)
    _check_listed(estate, found, problems)
    _check_overridden(estate, found, problems)
    return found


def _needed_by(placement: Placement, directory: Directory) -> Iterator[str]:
    """List its dependencies, the Projects that it names or copies from, and its host."""
    project, platform = placement.project, placement.platform
    yield from project.depends_on
    yield from placement.named_projects
    sources = set()
    for secret in project.secrets.values():
        if isinstance(secret.source, Copied):
            sources.add(secret.source.source or platform.default_source)
    is_offsite = any(map(placement.offsite_repository, project.claims.values()))
    if is_offsite and platform.backup.secret not in project.secrets:
        sources.add(platform.default_source)
    names = {source.partition("/")[0] for source in sources if source}
    yield from names
    namespaces = names - directory.bundles.keys()
    if not placement.owns_namespace:
        namespaces.add(placement.namespace)
    if namespaces:
        yield from directory.creators_of(namespaces)


def _check_shared(placement: Placement, estate: Estate, problems: Problems) -> None:
    """Refuse a shared Project that several environments could need, and none is there to run."""
    name, cluster = placement.project.name, placement.cluster
    if not placement.project.shared or (cluster, name) in estate.shared:
        return
    there = [each for each in estate.platform.environments.values() if cluster in each.clusters]
    if all(each is placement.environment for each in there):
        return
    lasting = next((each for each in there if not each.is_preview), None)
    if lasting is None:
        fix = f"add an environment {{cluster: {cluster}, projects: [{name}]}} to the Platform"
    elif lasting.promote_from and name not in estate.bundles_in(lasting.name):
        fix = f"first run: render promote {name} --to {lasting.name}"
    else:
        fix = f"enable it in '{lasting.name}', and list it under any projects there"
    cause = f"'{name}' is shared, and no lasting environment holds it on cluster '{cluster}'"
    problems.add(placement.at("shared"), Code.CONFLICT, cause, fix)


def _check_listed(estate: Estate, held: Members, problems: Problems) -> None:
    environment, bundles = held.directory.environment, held.directory.bundles
    for number, name in enumerate(environment.projects or ()):
        if name in held.placements or name in held.broken or _runner_of(name, held.directory):
            continue
        at = environment.at("projects", number)
        if name in bundles:
            cause = f"Project '{name}' has 'enabled: false' in '{environment.name}'"
            problems.warn(at, Code.CONFLICT, cause, "enable it, or stop listing it")
        elif name not in estate.projects and estate.complete:
            cause, fix = f"there is no Project '{name}'", suggest(name, estate.projects)
            problems.add(at, Code.UNKNOWN_REFERENCE, cause, fix)


def _check_overridden(estate: Estate, held: Members, problems: Problems) -> None:
    """Report each override of an Environment file that changes nothing."""
    environment = held.directory.environment
    for name, of_file in environment.overrides.items():
        if name in held.placements or name in held.broken:
            continue
        at = environment.at("overrides", name, key=True)
        if name not in estate.projects and name not in held.directory.bundles:
            if estate.complete:
                cause, fix = f"there is no Project '{name}'", suggest(name, estate.projects)
                problems.add(at, Code.UNKNOWN_REFERENCE, cause, fix)
        elif runner := _runner_of(name, held.directory):
            cause = f"'{name}' is shared and runs in '{runner}', so this override changes nothing"
            fix = "remove it, or add 'shared: false' to it for a copy of its own"
            problems.add(at, Code.CONFLICT, cause, fix)
        elif of_file.override.fields.get("enabled") is not False:
            cause = f"'{environment.name}' does not hold '{name}', so this override changes nothing"
            problems.warn(at, Code.CONFLICT, cause, "list it under projects, or remove this")


def _runner_of(name: str, directory: Directory) -> str | None:
    """Name the other environment that runs a shared Project for this one."""
    for cluster in directory.environment.clusters:
        if copy := directory.shared_elsewhere(name, cluster):
            return copy.environment
    return None
