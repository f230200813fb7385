"""Claims, and the claims that hold their backups."""

from collections.abc import Iterator, Mapping

from render.estate.placement import Placement
from render.estate.project import Claim
from render.estate.resolve import Resolved
from render.kube import marks
from render.manifests.item import Data, Item, Names, generated, new_object


def backup_name(claim: Claim) -> str:
    return f"{claim.name}-backup"


def claims(resolved: Resolved, _names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for claim in placement.project.claims.values():
        yield _item(placement, claim, claim, _recorded_terms(placement, claim))
        if placement.backup_terms(claim):
            store = claim._replace(
                name=backup_name(claim),
                durability=marks.Standing.RECOVERABLE,
                access_modes=("ReadWriteOnce",),
                # A claim with no class is bound by hand, and nobody makes a volume for this one.
                class_name=claim.class_name or None,
                binding={},
                create_only=False,
            )
            yield _item(placement, claim, store, {marks.BACKUP_OF: claim.name})


def _recorded_terms(placement: Placement, claim: Claim) -> dict[str, str]:
    """What `render diff` compares to see that a backup was reduced."""
    if not (terms := placement.backup_terms(claim)):
        return {}
    recorded = {marks.BACKUP_SCHEDULE: terms.schedule, marks.BACKUP_KEEP: str(terms.keep)}
    if repository := placement.offsite_repository(claim):
        recorded[marks.BACKUP_REPOSITORY] = repository
    return recorded


def _item(placement: Placement, written: Claim, claim: Claim, notes: Mapping[str, str]) -> Item:
    spec: Data = {"accessModes": list(claim.access_modes)}
    class_name = placement.platform.storage_class if claim.class_name is None else claim.class_name
    if class_name is not None:
        spec["storageClassName"] = class_name
    spec |= {"resources": {"requests": {"storage": claim.size}}, **claim.binding}
    return generated(
        placement,
        new_object(placement, "v1", "PersistentVolumeClaim", claim.name, notes, spec=spec),
        "claims.yaml",
        "claims",
        written.name,
        standing=claim.durability,
        create_only=claim.create_only,
        retire=claim.retire,
    )
