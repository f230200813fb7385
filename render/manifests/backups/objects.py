"""All that a Project gets for the backups of its claims."""

from collections.abc import Iterator, Sequence

from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.flux.markers import FLUX
from render.kube.backups import is_our_cron_job
from render.kube.mounts import uses_claim
from render.kube.objects import Body
from render.manifests.backups import script
from render.manifests.backups.alerts import backup_alerts
from render.manifests.backups.cron_job import cron_job
from render.manifests.backups.script import Script
from render.manifests.backups.store import backup_name
from render.manifests.backups.template import from_template
from render.manifests.item import Item, Names, generated, with_metadata


def backup_items(placement: Placement, names: Names, bodies: Sequence[Body]) -> Iterator[Item]:
    """Make each claim's backup. `bodies` are the other objects in the namespace, as patched."""
    for claim in placement.project.claims.values():
        terms = placement.backup_terms(claim)
        if not terms or _is_out_of_use(claim, bodies):
            continue
        if terms.template:
            yield from from_template(placement, claim, terms, names, bodies)
            continue
        job = cron_job(placement, claim, terms, names, bodies)
        for body in (job, *backup_alerts(placement, claim, job)):
            yield backup_item(placement, body, "backups.yaml", claim)


def script_items(placement: Placement, backups: Sequence[Item]) -> Iterator[Item]:
    """Make the ConfigMap with the scripts that these objects run, if any does."""
    names = {item.id.name for item in backups if is_our_cron_job(item.body)}
    claims = [claim for claim in placement.project.claims.values() if backup_name(claim) in names]
    if not claims or placement.project.retire:
        return
    scripts = [Script.BACKUP]
    if any(claim.dump for claim in claims):
        scripts.append(Script.DUMP)
    if any(map(placement.recovery_repository, claims)):
        scripts.append(Script.RESTORE)
    body = script.config_map(placement, scripts)
    yield backup_item(placement, body, "backup-script.yaml", claims[0])


def backup_item(placement: Placement, body: Body, file: str, claim: Claim) -> Item:
    if placement.project.flux.substitute_from:  # scripts and dumps have variables of their own
        body = with_metadata(body, {"annotations": {FLUX + "substitute": "disabled"}})
    return generated(placement, body, file, "claims", claim.name)


def _is_out_of_use(claim: Claim, bodies: Sequence[Body]) -> bool:
    """A retired release goes on running, and so writing to its claims, until it is deleted."""
    if not claim.retire or claim.release:
        return False
    return not any(uses_claim(body, claim.name) for body in bodies)
