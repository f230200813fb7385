"""The whole pipeline: an estate's files to its rendered tree."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, Position, Problems
from render.estate.files import EstateFiles
from render.estate.model.project import check_placement
from render.estate.read import Estate, read_estate
from render.estate.resolve import Resolved, resolve
from render.kube.objects import Body, GroupKind
from render.layout import PINS, PROJECTS, RENDERED_CLUSTERS
from render.manifests.addresses import RouteAddress, addresses, warn_of_shared_addresses
from render.manifests.assemble import assemble
from render.manifests.emit import emit, header
from render.manifests.guard import guard_file, guard_objects
from render.manifests.item import Item
from render.manifests.link import identity, refuse_duplicates, warn_of_last_previews
from render.manifests.needs import Need, needs
from render.parallel import parallel_map
from render.yaml.writer import dump_all

_PINNED_COPY = rf"{PINS}/[^/]+/[^/]+/files/(.*)"


class Tree(NamedTuple):
    files: Mapping[str, bytes]
    """By path in the estate."""
    needs: Mapping[str, Collection[Need]]
    """By cluster."""
    estate: Estate
    placements: list[Resolved]
    warnings: list[Diagnostic]
    objects: Sequence[Sequence[Body]]
    """Of each of the placements, if they were asked for."""


class _Part(NamedTuple):
    files: dict[str, bytes]
    identities: list[str]
    needs: set[Need]
    problems: Problems
    addresses: Sequence[RouteAddress] = ()
    objects: Sequence[Body] = ()


def render_tree(
    files: EstateFiles, data_kinds: Collection[GroupKind] = (), *, with_objects: bool = False
) -> Tree:
    """Raises InputError with every fault that it finds."""
    problems = Problems()
    estate = read_estate(files, problems)
    placements = resolve(estate, problems)

    def items_of(resolved: Resolved) -> list[Item]:
        return [ruled.item for ruled in assemble(resolved, data_kinds)]

    def rendering(resolved: Resolved) -> _Part:
        placement, found = resolved.placement, Problems()
        check_placement(placement, found)
        with found:
            if not found.found and resolved.is_whole:
                items = [ruled.item for ruled in assemble(resolved, data_kinds, found)]
                identities = [identity(placement.cluster, item) for item in items]
                needed = {*needs(resolved, items[:-1])}
                claimed = addresses(placement.cluster, items)
                bodies = [item.body for item in items] if with_objects else ()
                return _Part(emit(placement, items), identities, needed, found, claimed, bodies)
        return _Part({}, [], set(), found)

    parts = parallel_map(rendering, placements)
    problems.found += (fault for part in parts for fault in part.problems.found)
    problems.warnings += (warning for part in parts for warning in part.problems.warnings)
    refuse_duplicates(placements, [part.identities for part in parts], items_of, problems)
    warn_of_shared_addresses(placements, [part.addresses for part in parts], items_of, problems)
    if not placements and not problems.found:
        cause = "no Project is in any environment, and an empty tree would prune everything"
        problems.add(Position(PROJECTS), Code.NO_PROJECTS, cause, "enable at least one")
    problems.raise_any()
    tree = {path: data for part in parts for path, data in part.files.items()}
    needed: dict[str, set[Need]] = {}
    for resolved, part in zip(placements, parts, strict=True):
        needed.setdefault(resolved.placement.cluster, set()).update(part.needs)
    for environment in estate.platform.environments.values():
        for cluster in environment.clusters.keys() - needed if environment.projects == [] else ():
            # Flux prunes nothing once its folder is gone, and Git keeps no empty folder.
            path = f"{RENDERED_CLUSTERS}/{cluster}/empty.yaml"
            tree[path], needed[cluster] = header([environment.source.path]).encode(), set()
    warn_of_last_previews(estate.platform.environments.values(), placements, problems)
    if estate.platform.guard:
        guard = header([estate.platform.spec.source.path]) + dump_all(guard_objects())
        tree |= {guard_file(cluster): guard.encode() for cluster in needed}
    objects = [part.objects for part in parts]
    return Tree(tree, needed, estate, placements, _distinct(problems.warnings), objects)


def _distinct(warnings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """In order of place, once each. A pin's copy does not repeat what its original is told."""
    ordered = sorted(set(warnings), key=lambda warning: (warning.at or Position(""), warning[1:]))
    told = {(warning.at.file, warning.cause) for warning in ordered if warning.at}

    def is_repeat(warning: Diagnostic) -> bool:
        copy = re.fullmatch(_PINNED_COPY, warning.at.file if warning.at else "")
        return bool(copy and (copy[1], warning.cause) in told)

    return [warning for warning in ordered if not is_repeat(warning)]
