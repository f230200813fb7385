"""What a recovery does not bring back by itself. The build lists it."""

from collections.abc import Iterable

from render.diagnostics import Code, Problems
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube import kinds
from render.kube.data import generates_secret
from render.manifests.item import Item


def warn_of_unrecovered(placement: Placement, items: Iterable[Item], problems: Problems) -> None:
    """Warn of each piece of kept data that no Job fills. `items` have their durability."""
    where = f"in '{placement.environment.name}'"
    for claim in placement.project.claims.values():
        if claim.durability.is_kept and not claim.retire and (gap := _gap(placement, claim)):
            at = placement.at("claims", claim.name, key=True)
            problems.warn(at, Code.BACKUP, f"claim '{claim.name}' {where} {gap[0]}", gap[1])
    for item in items:
        if fix := _way_back(placement, item):
            cause = f"the data of {item.id.kind}/{item.id.name} {where} cannot come back by recover"
            problems.warn(item.origin(), Code.BACKUP, cause, fix)


def _gap(placement: Placement, claim: Claim) -> tuple[str, str] | None:
    """Tell what keeps a claim from being as it was, and what to do."""
    terms = placement.backup_terms(claim)
    by_hand = "fill it by other means before you remove recover, or let it start empty"
    if not terms:
        return "cannot come back: it has no backup", by_hand
    if terms.template:
        if "dataSourceRef" in claim.binding:
            return None
        fix = "restore it with the operator that saved it, before you remove recover"
        return "cannot come back by recover: its class has a template", fix
    if not placement.recovery_repository(claim):
        return "cannot come back: its only backup is on the cluster", by_hand
    if claim.dump:
        return "comes back as the file 'dump'", "load it into the database once that runs"
    return None


def _way_back(placement: Placement, item: Item) -> str | None:
    """Tell how to bring back data that is not in one of the Project's claims."""
    if item.secret_source == "filled":
        return "fill the Secret again, with the values that it had"
    if item.retire or not (item.durability and item.durability.is_kept):
        return None
    if item.kind == kinds.NAMESPACE or (item.kind == kinds.CLAIM and not item.authors):
        return None
    if item.kind == kinds.CLAIM and item.id.name in placement.project.claims:
        return None
    if generates_secret(item.body):
        return "put the old value in its Secret, since a new one is generated"
    if item.kind == kinds.HELM_RELEASE:
        release = placement.project.releases.get(item.key or "")
        if release and release.claims:
            return None
        return "if its chart makes claims of its own, restore them by other means"
    return "restore it from its own backups"
