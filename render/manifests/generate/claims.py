"""Claims, and the claims that hold their backups."""

from collections.abc import Iterator, Mapping

from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube import marks
from render.kube.objects import Body
from render.manifests.backups.store import backup_claim, recorded_terms, selecting_labels
from render.manifests.item import Item, Names, generated, new_object, present, with_metadata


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


def claim_spec(placement: Placement, claim: Claim) -> Body:
    spec: Body = {"accessModes": list(claim.access_modes)}
    class_name = placement.platform.storage_class if claim.class_name is None else claim.class_name
    if class_name is not None:
        spec["storageClassName"] = class_name
    return spec | {"resources": {"requests": {"storage": claim.size}}, **claim.binding}


def _with_labels(placement: Placement, claim: Claim) -> Body:
    labels = {**claim.metadata.get("labels", {}), **selecting_labels(placement, claim)}
    return {**claim.metadata, **present(labels=labels)}


def claim_item(
    placement: Placement, written: Claim, claim: Claim, notes: Mapping[str, str]
) -> Item:
    spec = claim_spec(placement, claim)
    body = new_object(placement, "v1", "PersistentVolumeClaim", claim.name, notes, spec=spec)
    return generated(
        placement,
        with_metadata(body, claim.metadata),
        "claims.yaml",
        "claims",
        written.name,
        durability=claim.durability,
        create_only=claim.create_only,
        retire=claim.retire,
    )
