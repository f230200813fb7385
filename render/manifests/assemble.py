"""One Placement's finished objects: generate, patch, retire, apply the rules."""

from collections.abc import Collection
from typing import NamedTuple

from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.diagnostics import Problems
from render.kube.objects import GroupKind
from render.manifests.classify import classify
from render.manifests.generate import generate
from render.manifests.item import Item, Names
from render.manifests.kustomization import kustomization, refuse_unsafe_patch
from render.manifests.patches import Patch, apply_patch, read_patches
from render.manifests.retirement import retired
from render.manifests.rules import Rule, Subject, decide, stamp
from render.manifests.vetting import content_faults, marker_faults


class Ruled(NamedTuple):
    item: Item
    rule: Rule


def assemble(resolved: Resolved, data_kinds: Collection[GroupKind] = ()) -> list[Ruled]:
    """The objects, the Flux Kustomization last. Raises InputError."""
    placement, problems = resolved.placement, Problems()
    items, names = generate(resolved, problems)
    patches = read_patches(placement, names, problems)
    problems.raise_any()
    own_patches = [patch for patch in patches if _aims_at_kustomization(patch, items)]
    for patch in (patch for patch in patches if patch not in own_patches):
        with problems:
            items = apply_patch(patch, items)
    for number, item in enumerate(items):
        if item.authors:
            with problems:
                items[number] = classify(item, data_kinds)
    if placement.project.retire:
        items = retired(items, placement.project.retire)
    applier = kustomization(resolved, items)
    for patch in own_patches:
        with problems:
            [patched] = apply_patch(patch, [applier])
            refuse_unsafe_patch(applier, patched)
            applier = patched
    ruled = _apply_rules(resolved, [*items, applier], names, problems)
    problems.raise_any()
    return ruled


def _aims_at_kustomization(patch: Patch, items: list[Item]) -> bool:
    return patch.target.startswith("Kustomization/") and not any(map(patch.aims_at, items))


def _apply_rules(
    resolved: Resolved, items: list[Item], names: Names, problems: Problems
) -> list[Ruled]:
    placement = resolved.placement
    ephemeral = placement.environment.ephemeral
    shelters = any(claim.create_only for claim in placement.project.claims.values()) or (
        resolved.ties.shares_namespace and not ephemeral
    )
    siblings = {item.id for item in items} if any(item.authors for item in items) else set()
    ruled = []
    for item in items:
        is_home = shelters and item.kind == kinds.NAMESPACE and item.id.name == placement.namespace
        subject = Subject(item, ephemeral, is_home)
        rule = decide(subject)
        faults = [*marker_faults(item, rule)]
        if item.authors:
            faults += content_faults(item, placement, names, siblings)
        for fault in faults:
            problems.add((item.origin, *item.authors)[-1](), *fault)
        body = stamp(subject, rule)
        ruled.append(Ruled(item if body is item.body else item._replace(body=body), rule))
    return ruled
