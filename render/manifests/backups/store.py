"""The backup claim, and what a claim and its backup's objects say of each other."""

from render.estate.model.backup import BackupTerms
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube import marks

_LONGEST_LABEL = 63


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


def why_paused(placement: Placement, claim: Claim) -> str | None:
    """Tell why the specs suspend a claim's backup for now, if they do."""
    if placement.recovery and claim.durability.is_kept:
        return "recovery"
    # A chart's database runs on its own: the workload only lends the dump its image.
    if claim.dump and not claim.release and placement.project.workloads[claim.dump.workload].paused:
        return "paused"
    return None


def recorded_terms(placement: Placement, claim: Claim) -> dict[str, str]:
    """Write a claim's backup terms as annotations for the claim."""
    recorded = {}
    if terms := placement.backup_terms(claim):
        recorded = {marks.BACKUP_SCHEDULE: terms.schedule, marks.BACKUP_KEEP: str(terms.keep)}
    if repository := placement.offsite_repository(claim):
        recorded[marks.BACKUP_REPOSITORY] = repository
    if reason := why_paused(placement, claim):
        recorded[marks.BACKUP_PAUSED] = reason
    return recorded


def saver_annotations(claim: Claim) -> dict[str, str]:
    """Write which claim an object saves, since a chart's claim is not there to say so."""
    if claim.release:
        return {marks.BACKUP_OF: claim.name, marks.BACKUP_RELEASE: claim.release}
    return {marks.BACKUP_OF: claim.name}


def selecting_labels(placement: Placement, claim: Claim) -> dict[str, str]:
    """Give the labels by which a class's template can select the claim, if Flux puts them on."""
    terms = placement.backup_terms(claim)
    if not (terms and terms.template) or claim.release or claim.create_only:
        return {}
    return {marks.CLAIM: claim.name} if len(claim.name) <= _LONGEST_LABEL else {}
