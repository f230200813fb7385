"""The backup claim, which holds a claim's snapshots on the cluster."""

from render.estate.model.backup import BackupTerms
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube import marks


def backup_name(claim: Claim) -> str:
    """Name the backup claim, and the CronJob that fills it."""
    return claim.name + marks.BACKUP_SUFFIX


def backup_claim(claim: Claim, terms: BackupTerms) -> Claim:
    # A claim with no class is bound by hand, and nobody makes a volume for this one.
    inherited_class = claim.class_name or None
    return claim._replace(
        name=backup_name(claim),
        durability=marks.Durability.RECOVERABLE,
        access_modes=("ReadWriteOnce",),
        size=terms.size,
        class_name=inherited_class if terms.class_name is None else terms.class_name,
        binding={},
        metadata={},
        create_only=False,
    )


def recorded_terms(placement: Placement, claim: Claim) -> dict[str, str]:
    """Write a claim's backup terms as annotations, for whoever looks at the claim."""
    terms = placement.backup_terms(claim)
    if not terms:
        return {}
    recorded = {marks.BACKUP_SCHEDULE: terms.schedule, marks.BACKUP_KEEP: str(terms.keep)}
    if repository := placement.offsite_repository(claim):
        recorded[marks.BACKUP_REPOSITORY] = repository
    return recorded
