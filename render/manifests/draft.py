"""A Placement's objects and their backups, as patched, before retirement and the rules."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.checks.project import check_placement
from render.estate.placement import Placement
from render.estate.resolve import Residents, Resolved
from render.kube import kinds
from render.kube.mounts import ClaimUsers, mounts_of
from render.kube.objects import Body
from render.manifests.backups.objects import backup_items
from render.manifests.backups.warnings import warn_of_backups
from render.manifests.generate import generate
from render.manifests.item import Item, Names
from render.manifests.patches import Patch, apply_patch, read_patches
from render.manifests.variable_order import in_variable_order

# The most common kinds that make no Pods, left out for speed.
_WITHOUT_PODS = {kinds.CLAIM, kinds.CONFIG_MAP, kinds.SECRET, kinds.SERVICE}


class Draft(NamedTuple):
    items: list[Item]
    names: Names
    patches_left: list[Patch]
    """Those for objects that are made later."""
    backups: Sequence[Item] = ()
    bodies: Sequence[Body] = ()
    """The objects that the backups were made from."""


def draft(resolved: Resolved, problems: Problems) -> Draft:
    """Make the objects, and then their backups, which follow the Pods as patched.

    Raises InputError.
    """
    placement = resolved.placement
    own = _without_backups(resolved, problems)
    bodies = bodies_in(placement.namespace, own.items)
    if resolved.relations.shares_namespace:
        bodies += _users_in_other_projects(resolved, bodies)
    everything = [*own.items, *backup_items(placement, own.names, bodies)]
    for_kustomization = []
    for patch in own.patches_left:
        if patch.target.startswith("Kustomization/"):
            for_kustomization.append(patch)
            continue
        with problems:
            everything = apply_patch(patch, everything)
    backups = everything[len(own.items) :]
    warn_of_backups(placement, backups, bodies, problems)
    return Draft(own.items, own.names, for_kustomization, backups, bodies)


def items_of_others(resolved: Resolved) -> list[tuple[Placement, list[Item]]]:
    """List the objects of the other Projects in the namespace."""
    if not resolved.relations.shares_namespace:
        return []
    everyone = resolved.relations.residents.once(_items_of_residents)
    return [(other, items) for other, items in everyone if other is not resolved.placement]


def _items_of_residents(residents: Residents) -> list[tuple[Placement, list[Item]]]:
    """Leave out a Project that has errors, which it reports itself."""
    found = []
    for resident in residents.all:
        problems = Problems()
        check_placement(resident.placement, problems)
        if resident.is_whole and not problems.found and not resident.placement.project.retire:
            with problems:
                found.append((resident.placement, _without_backups(resident, problems).items))
    return found


def _users_among_residents(residents: Residents) -> ClaimUsers[Placement]:
    return ClaimUsers(
        (placement, body)
        for placement, items in residents.once(_items_of_residents)
        for body in bodies_in(placement.namespace, items)
    )


def bodies_in(namespace: str, items: Iterable[Item]) -> list[Body]:
    """List the objects in a namespace that may bear on a backup."""
    bodies = (item.body for item in items if item.kind not in _WITHOUT_PODS)
    return [body for body in bodies if body["metadata"].get("namespace") == namespace]


def _without_backups(resolved: Resolved, problems: Problems) -> Draft:
    items, names = generate(resolved, problems)
    patches = read_patches(resolved.placement, names, problems)
    problems.raise_any()
    left = []
    for patch in patches:
        if not any(map(patch.aims_at, items)):
            left.append(patch)
            continue
        with problems:
            items = apply_patch(patch, items)
    return Draft(in_variable_order(resolved.placement, items), names, left)


def _users_in_other_projects(resolved: Resolved, own: Sequence[Body]) -> list[Body]:
    """Find who else in the namespace uses the saved claims, if one has no user here."""
    placement = resolved.placement
    claims = placement.project.claims.values()
    saved = [claim.name for claim in claims if placement.backup_terms(claim)]
    if all(mounts_of(name, own) for name in saved):
        return []
    users = resolved.relations.residents.once(_users_among_residents).of(saved)
    return [body for project, body in users if project is not placement]
