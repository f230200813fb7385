"""A claim as a PersistentVolumeClaim, for a Project and for its backups."""

from collections.abc import Mapping

from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.objects import Body
from render.manifests.item import Item, generated, new_object, with_metadata


def claim_spec(placement: Placement, claim: Claim) -> Body:
    spec: Body = {"accessModes": list(claim.access_modes)}
    class_name = placement.platform.storage_class if claim.class_name is None else claim.class_name
    if class_name is not None:
        spec["storageClassName"] = class_name
    return spec | {"resources": {"requests": {"storage": claim.size}}, **claim.binding}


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
