"""The whole pipeline: an estate's files to its rendered tree."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from render.estate.checks import check_placement
from render.estate.files import Files
from render.estate.read import Estate, read_estate
from render.estate.resolve import Resolved, resolve
from render.kube.diagnostics import Code, Diagnostic, Position, Problems
from render.kube.objects import GroupKind
from render.kube.spread import Spread, in_turn
from render.kube.yaml_writer import dump_all
from render.manifests.assemble import assemble
from render.manifests.emit import emit, header
from render.manifests.guard import guard_file, guard_objects
from render.manifests.item import Item
from render.manifests.link import identity, refuse_duplicates
from render.manifests.needs import Need, needs


class Tree(NamedTuple):
    files: Mapping[str, bytes]
    """By path in the estate."""
    needs: Mapping[str, Collection[Need]]
    """By cluster."""
    estate: Estate
    placements: list[Resolved]


class _Part(NamedTuple):
    files: dict[str, bytes]
    identities: list[str]
    needs: set[Need]
    faults: list[Diagnostic]


def render_tree(
    files: Files, data_kinds: Collection[GroupKind] = (), spread: Spread = in_turn
) -> Tree:
    """Raises InputError with every fault that it finds."""
    problems = Problems()
    estate = read_estate(files, problems, spread)
    placements = resolve(estate, problems)

    def items_of(resolved: Resolved) -> list[Item]:
        return [ruled.item for ruled in assemble(resolved, data_kinds)]

    def rendering(resolved: Resolved) -> _Part:
        placement, found = resolved.placement, Problems()
        check_placement(placement, found)
        with found:
            if not found.found and _is_whole(resolved):
                items = items_of(resolved)
                identities = [identity(placement.cluster, item) for item in items]
                return _Part(emit(placement, items), identities, {*needs(resolved, items[:-1])}, [])
        return _Part({}, [], set(), found.found)

    parts = spread(rendering, placements)
    problems.found += (fault for part in parts for fault in part.faults)
    refuse_duplicates(placements, [part.identities for part in parts], items_of, problems)
    if not placements and not problems.found:
        cause = "no Project is in any environment, and an empty tree would prune everything"
        problems.add(Position("projects"), Code.NO_PROJECTS, cause, "enable at least one")
    problems.raise_any()
    tree = {path: data for part in parts for path, data in part.files.items()}
    needed: dict[str, set[Need]] = {}
    for resolved, part in zip(placements, parts, strict=True):
        needed.setdefault(resolved.placement.cluster, set()).update(part.needs)
    if estate.platform.guard:
        guard = header([estate.platform.spec.source.path]) + dump_all(guard_objects())
        tree |= {guard_file(cluster): guard.encode() for cluster in needed}
    return Tree(tree, needed, estate, placements)


def _is_whole(resolved: Resolved) -> bool:
    """Whether all that it refers to is there. If not, the reason has been reported."""
    placement = resolved.placement
    return not placement.damaged and placement.bundle.is_whole and resolved.ties.is_whole
