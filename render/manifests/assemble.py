"""One Placement's finished objects: generate, patch, add backups, retire, apply the rules."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.checks.project import check_placement
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.mounts import mounts_of, uses_claim
from render.kube.objects import Body, GroupKind
from render.manifests.backups import quota
from render.manifests.backups.objects import backup_items, script_items
from render.manifests.backups.recovery import recover, waiting_only_for_claims
from render.manifests.backups.unrecovered import warn_of_unrecovered
from render.manifests.backups.warnings import warn_of_backups
from render.manifests.classify import classify
from render.manifests.finishing import finish
from render.manifests.generate import generate
from render.manifests.item import Item, Names
from render.manifests.kustomization import kustomization
from render.manifests.patches import Patch, apply_patch, read_patches
from render.manifests.retirement import retired
from render.manifests.rules import Rule, RuleInput, decide, stamp
from render.manifests.variable_order import in_variable_order
from render.manifests.vetting import content_faults, marker_faults

# The most common kinds that make no Pods, left out for speed.
_WITHOUT_PODS = {kinds.CLAIM, kinds.CONFIG_MAP, kinds.SECRET, kinds.SERVICE}


class Ruled(NamedTuple):
    item: Item
    rule: Rule


class Patched(NamedTuple):
    """A Placement's objects as patched, before retirement and the rules."""

    items: list[Item]
    backups: list[Item]
    names: Names
    patches_left: list[Patch]
    """Those for objects that are made later."""
    bodies: Sequence[Body] = ()
    """The objects that the backups were made from."""


def draft(resolved: Resolved, problems: Problems) -> Patched:
    """Backups follow the Pods as patched, and can be patched in turn. Raises InputError."""
    placement = resolved.placement
    items, _, names, patches, _ = _without_backups(resolved, problems)
    bodies = bodies_in(placement.namespace, items)
    saved = [claim for claim in placement.project.claims.values() if placement.backup_terms(claim)]
    if resolved.relations.shares_namespace and not all(mounts_of(c.name, bodies) for c in saved):
        for _, theirs in items_of_others(resolved):
            beside = bodies_in(placement.namespace, theirs)
            bodies += (b for b in beside if any(uses_claim(b, claim.name) for claim in saved))
    everything = [*items, *backup_items(placement, names, bodies)]
    left = [patch for patch in patches if patch.target.startswith("Kustomization/")]
    for patch in (patch for patch in patches if patch not in left):
        with problems:
            everything = apply_patch(patch, everything)
    warn_of_backups(placement, everything[len(items) :], bodies, problems)
    return Patched(items, everything[len(items) :], names, left, bodies)


def items_of_others(resolved: Resolved) -> Iterator[tuple[Placement, list[Item]]]:
    """The objects of the other Projects in the namespace. Each reports its own errors."""
    for other in resolved.relations.others_in_namespace():
        check_placement(other.placement, problems := Problems())
        with problems:
            if other.is_whole and not problems.found and not other.placement.project.retire:
                yield other.placement, _without_backups(other, problems).items


def bodies_in(namespace: str, items: Iterable[Item]) -> list[Body]:
    """The objects there that may bear on a backup."""
    bodies = (item.body for item in items if item.kind not in _WITHOUT_PODS)
    return [body for body in bodies if body["metadata"].get("namespace") == namespace]


def _without_backups(resolved: Resolved, problems: Problems) -> Patched:
    items, names = generate(resolved, problems)
    patches = read_patches(resolved.placement, names, problems)
    problems.raise_any()
    left = [patch for patch in patches if not any(map(patch.aims_at, items))]
    for patch in (patch for patch in patches if patch not in left):
        with problems:
            items = apply_patch(patch, items)
    return Patched(in_variable_order(resolved.placement, items), [], names, left)


def assemble(
    resolved: Resolved, data_kinds: Collection[GroupKind] = (), problems: Problems | None = None
) -> list[Ruled]:
    """The objects, the Flux Kustomization last. Raises InputError; `problems` gets the warnings."""
    placement, problems = resolved.placement, problems or Problems()
    items, saving, names, own_patches, bodies = draft(resolved, problems)
    items = [finish(item, placement, problems) for item in items]
    items += (*saving, *script_items(placement, saving))
    _warn_of_storage_quotas(resolved, items, problems)
    for number, item in enumerate(items):
        if item.authors:
            with problems:
                items[number] = classify(item, data_kinds)
    is_disturbed = False
    if placement.project.retire:
        serving = {n for each in placement.project.workloads.values() for n in each.object_names}
        items = retired(items, placement.project.retire, serving)
    elif placement.recovery:
        warn_of_unrecovered(placement, items, problems)
        items, is_disturbed = recover(resolved, items, bodies, problems)
    applier = kustomization(resolved, items, own_patches, problems)
    if is_disturbed:
        applier = waiting_only_for_claims(applier, items)
    ruled = _apply_rules(resolved, [*items, applier], names, problems)
    problems.raise_any()
    return ruled


def _warn_of_storage_quotas(resolved: Resolved, items: list[Item], problems: Problems) -> None:
    quotas = quota.storage_quotas(resolved.placement, items)
    if not quotas:
        return
    residents = [(resolved.placement, items), *items_of_others(resolved)]
    requests = [each for resident in residents for each in quota.storage_requests(*resident)]
    for item in quotas:
        quota.warn_of_storage(item, requests, problems)


def _apply_rules(
    resolved: Resolved, items: list[Item], names: Names, problems: Problems
) -> list[Ruled]:
    placement = resolved.placement
    ephemeral = placement.environment.ephemeral
    shelters = any(claim.create_only for claim in placement.project.claims.values()) or (
        resolved.relations.shares_namespace and not ephemeral
    )
    siblings = {item.id for item in items} if any(item.authors for item in items) else set()
    ruled = []
    for item in items:
        is_home = shelters and item.kind == kinds.NAMESPACE and item.id.name == placement.namespace
        subject = RuleInput(item, ephemeral, is_home)
        rule = decide(subject)
        faults = [*marker_faults(item, rule)]
        if item.authors:
            faults += content_faults(item, placement, names, siblings)
        for fault in faults:
            problems.add((item.origin, *item.authors)[-1](), *fault)
        body = stamp(subject, rule)
        ruled.append(Ruled(item if body is item.body else item._replace(body=body), rule))
    return ruled
