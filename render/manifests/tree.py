"""The whole pipeline: an estate's files to its rendered tree."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, Position, Problems
from render.estate.checks.project import check_placement
from render.estate.files import EstateFiles
from render.estate.platform import Platform
from render.estate.read import Estate, read_estate
from render.estate.resolve import Resolved, resolve
from render.kube.objects import Body, GroupKind
from render.layout import PINS, PROJECTS, RENDERED_CLUSTERS
from render.manifests.assemble import assemble
from render.manifests.checks.addresses import RouteAddress, addresses, warn_of_shared_addresses
from render.manifests.checks.databases import warn_of_missed_claims
from render.manifests.checks.previews import warn_of_copied_releases, warn_of_last_previews
from render.manifests.emit import emit, header
from render.manifests.guard import guard_file, guard_objects
from render.manifests.item import Item
from render.manifests.link import identity, refuse_duplicates
from render.manifests.needs import Exchange, Need, cluster_needs, exchange_of, warn_of_deadlocks
from render.manifests.preview_storage import Storage, storage_of, without_kept_storage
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
    """One Placement's files, and what the checks across Placements need to know of them."""

    problems: Problems
    files: Mapping[str, bytes] = {}
    identities: Sequence[str] = ()
    addresses: Sequence[RouteAddress] = ()
    exchange: Exchange = Exchange()
    storage: Collection[Storage] = ()
    objects: Sequence[Body] = ()


class _Renderer(NamedTuple):
    data_kinds: Collection[GroupKind]
    with_objects: bool

    def items_of(self, resolved: Resolved, problems: Problems | None = None) -> list[Item]:
        return [ruled.item for ruled in assemble(resolved, self.data_kinds, problems)]

    def rendering(self, resolved: Resolved, kept: Collection[Storage] = ()) -> _Part:
        """Check and render one Placement, which may not write to the storage in `kept`."""
        placement, problems = resolved.placement, Problems()
        check_placement(placement, problems)
        if problems.found or not resolved.is_whole:
            return _Part(problems)
        with problems:
            items = self.items_of(resolved, problems)
            if kept:
                items = without_kept_storage(placement, items, kept, problems)
            warn_of_missed_claims(items, problems)
            warn_of_copied_releases(placement, items, problems)
            return _Part(
                problems=problems,
                files=emit(placement, items),
                identities=[identity(placement.cluster, item) for item in items],
                addresses=addresses(placement.cluster, items),
                exchange=exchange_of(resolved, items),
                storage=storage_of(placement.cluster, items),
                objects=[item.body for item in items] if self.with_objects else (),
            )
        return _Part(problems)


def render_tree(
    files: EstateFiles, data_kinds: Collection[GroupKind] = (), *, with_objects: bool = False
) -> Tree:
    """Render an estate. Raises InputError with every fault that it finds."""
    problems = Problems()
    estate = read_estate(files, problems)
    placements = resolve(estate, problems)
    renderer = _Renderer(data_kinds, with_objects)
    parts = parallel_map(renderer.rendering, placements)
    parts = _without_sharing_storage(placements, parts, renderer)
    for part in parts:
        problems.found += part.problems.found
        problems.warnings += part.problems.warnings
    _check_together(estate.platform, placements, parts, renderer, problems)
    problems.raise_any()
    needs = cluster_needs(placements, [part.exchange for part in parts])
    tree = {path: data for part in parts for path, data in part.files.items()}
    for cluster, source in _clusters_kept_empty(estate.platform, needs).items():
        tree[f"{RENDERED_CLUSTERS}/{cluster}/empty.yaml"] = header([source]).encode()
        needs[cluster] = set()
    tree |= _guard_files(estate.platform, needs)
    objects = [part.objects for part in parts]
    return Tree(tree, needs, estate, placements, _distinct(problems.warnings), objects)


def _without_sharing_storage(
    placements: Sequence[Resolved], parts: Sequence[_Part], renderer: _Renderer
) -> list[_Part]:
    """Render again each ephemeral Placement that uses the storage of a kept one."""
    kept: set[Storage] = set()
    for resolved, part in zip(placements, parts, strict=True):
        if not resolved.placement.environment.ephemeral:
            kept.update(part.storage)
    separated = list(parts)
    for number, resolved in enumerate(placements):
        is_ephemeral = resolved.placement.environment.ephemeral
        if is_ephemeral and any(storage.overlaps(kept) for storage in parts[number].storage):
            separated[number] = renderer.rendering(resolved, kept)
    return separated


def _check_together(
    platform: Platform,
    placements: Sequence[Resolved],
    parts: Sequence[_Part],
    renderer: _Renderer,
    problems: Problems,
) -> None:
    items_of = renderer.items_of
    refuse_duplicates(placements, [part.identities for part in parts], items_of, problems)
    warn_of_shared_addresses(placements, [part.addresses for part in parts], items_of, problems)
    warn_of_deadlocks(placements, [part.exchange for part in parts], problems)
    warn_of_last_previews(platform.environments.values(), placements, problems)
    if not placements and not problems.found:
        cause = "no Project is in any environment, and an empty tree would prune everything"
        problems.add(Position(PROJECTS), Code.NO_PROJECTS, cause, "enable at least one")


def _clusters_kept_empty(platform: Platform, in_use: Collection[str]) -> dict[str, str]:
    """Find the clusters that `projects: []` keeps, each with the file that says so.

    Flux prunes nothing once its folder is gone, and Git keeps no empty folder.
    """
    kept: dict[str, str] = {}
    for environment in platform.environments.values():
        if environment.projects == []:
            for cluster in environment.clusters.keys() - in_use:
                kept.setdefault(cluster, environment.source.path)
    return kept


def _guard_files(platform: Platform, clusters: Iterable[str]) -> dict[str, bytes]:
    if not platform.guard:
        return {}
    text = header([platform.spec.source.path]) + dump_all(guard_objects())
    return {guard_file(cluster): text.encode() for cluster in clusters}


def _distinct(warnings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sort warnings by place, once each. A pin's copy does not repeat its original's."""
    ordered = sorted(set(warnings), key=lambda warning: (warning.at or Position(""), warning[1:]))
    given = {(warning.at.file, warning.cause) for warning in ordered if warning.at}

    def is_repeat(warning: Diagnostic) -> bool:
        copy = re.fullmatch(_PINNED_COPY, warning.at.file if warning.at else "")
        return bool(copy and (copy[1], warning.cause) in given)

    return [warning for warning in ordered if not is_repeat(warning)]
