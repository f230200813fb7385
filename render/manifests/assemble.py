"""One Placement's finished objects: draft, finish, retire or recover, apply the rules."""

from collections.abc import Collection
from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.objects import GroupKind
from render.manifests.backups import quota
from render.manifests.backups.objects import script_items
from render.manifests.backups.recovery import recover, waiting_only_for_claims
from render.manifests.backups.unrecovered import warn_of_unrecovered
from render.manifests.checks.written import content_faults, marker_faults
from render.manifests.classify import classify
from render.manifests.draft import draft, items_of_others
from render.manifests.finishing import finish
from render.manifests.item import Item, Names
from render.manifests.kustomization import kustomization
from render.manifests.retirement import retired
from render.manifests.rules import Rule, RuleInput, decide, stamp


class Ruled(NamedTuple):
    item: Item
    rule: Rule


def assemble(
    resolved: Resolved, data_kinds: Collection[GroupKind] = (), problems: Problems | None = None
) -> list[Ruled]:
    """Make the objects, the Flux Kustomization last.

    Raises InputError; `problems` gets the warnings.
    """
    placement, problems = resolved.placement, problems or Problems()
    drafted = draft(resolved, problems)
    items = [finish(item, placement, problems) for item in drafted.items]
    items += [*drafted.backups, *script_items(placement, drafted.backups)]
    _warn_of_storage_quotas(resolved, items, problems)
    items = _classified(items, data_kinds, problems)
    is_disturbed = False
    if placement.project.retire:
        items = retired(items, placement.project)
    elif placement.recovery:
        warn_of_unrecovered(placement, items, problems)
        items, is_disturbed = recover(resolved, items, drafted.bodies, problems)
    applier = kustomization(resolved, items, drafted.patches_left, problems)
    if is_disturbed:
        applier = waiting_only_for_claims(applier, items)
    ruled = _apply_rules(resolved, [*items, applier], drafted.names, problems)
    problems.raise_any()
    return ruled


def _classified(
    items: list[Item], data_kinds: Collection[GroupKind], problems: Problems
) -> list[Item]:
    classified = list(items)
    for number, item in enumerate(items):
        if item.authors:
            with problems:
                classified[number] = classify(item, data_kinds)
    return classified


def _warn_of_storage_quotas(resolved: Resolved, items: list[Item], problems: Problems) -> None:
    quotas = quota.storage_quotas(resolved.placement, items)
    if not quotas:
        return
    projects = [(resolved.placement, items), *items_of_others(resolved)]
    requests = [each for project in projects for each in quota.storage_requests(*project)]
    for item in quotas:
        quota.warn_of_storage(item, requests, problems)


def _apply_rules(
    resolved: Resolved, items: list[Item], names: Names, problems: Problems
) -> list[Ruled]:
    placement = resolved.placement
    ephemeral = placement.environment.ephemeral
    holds_foreign_claim = any(claim.create_only for claim in placement.project.claims.values())
    shelters = holds_foreign_claim or (resolved.relations.shares_namespace and not ephemeral)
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
            problems.add(item.last_written_at(), *fault)
        body = stamp(subject, rule)
        ruled.append(Ruled(item if body is item.body else item._replace(body=body), rule))
    return ruled
