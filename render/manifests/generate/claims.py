"""Claims, and the claims that hold their backups."""

from collections.abc import Iterator

from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube import marks
from render.kube.objects import Body
from render.manifests.backups.store import backup_claim, recorded_terms, selecting_labels
from render.manifests.claim_objects import claim_item
from render.manifests.item import Item, Names, present


def claims(resolved: Resolved, _names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for claim in placement.project.claims.values():
        if not claim.release:
            labelled = claim._replace(metadata=_with_labels(placement, claim))
            yield claim_item(placement, claim, labelled, recorded_terms(placement, claim))
        terms = placement.backup_terms(claim)
        if terms and not terms.template:
            store = backup_claim(claim, terms)
            yield claim_item(placement, claim, store, {marks.BACKUP_OF: claim.name})


def _with_labels(placement: Placement, claim: Claim) -> Body:
    labels = {**claim.metadata.get("labels", {}), **selecting_labels(placement, claim)}
    return {**claim.metadata, **present(labels=labels)}
