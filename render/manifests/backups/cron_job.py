"""The restic CronJob of a kept claim, made from the Project's finished objects."""

from collections.abc import Sequence

from render.estate.model.backup import BackupTerms
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.marks import PROJECT
from render.kube.mounts import mounts_of
from render.kube.objects import Body
from render.manifests.backups import restic, script
from render.manifests.backups.access import access_to
from render.manifests.backups.dump import dumping
from render.manifests.backups.store import backup_name, saver_annotations, why_paused
from render.manifests.item import Names, new_object, present

# Below a day, so that a Job that cannot start does not hold off the next.
_DEADLINE_SECONDS = 23 * 3600


def cron_job(
    placement: Placement, claim: Claim, terms: BackupTerms, names: Names, bodies: Sequence[Body]
) -> Body:
    """`bodies` are the other objects in the Project's namespace, as patched."""
    template = {
        "metadata": {"labels": {PROJECT: placement.project.name}},
        "spec": _pod(placement, claim, terms, names, bodies),
    }
    job = {
        "backoffLimit": 1,
        "podFailurePolicy": restic.NO_RETRY,
        "activeDeadlineSeconds": _DEADLINE_SECONDS,
        "template": template,
    }
    spec = present(
        schedule=terms.schedule,
        timeZone=placement.platform.backup.time_zone,
        suspend=bool(why_paused(placement, claim)),
        concurrencyPolicy="Forbid",
        jobTemplate={"spec": job},
    )
    notes = saver_annotations(claim)
    return new_object(placement, "batch/v1", "CronJob", backup_name(claim), notes, spec=spec)


def _pod(
    placement: Placement, claim: Claim, terms: BackupTerms, names: Names, bodies: Sequence[Body]
) -> Body:
    if claim.dump:
        access, fields = dumping(placement, claim, claim.dump, bodies)
    else:
        access = access_to(claim, mounts_of(claim.name, bodies))
        # Read-only, or the kubelet would hand every live file to this Pod's fsGroup.
        fields = {"volumes": [restic.claim_volume("claim", claim.name, read_only=True)]}
    volumes = [
        *fields.pop("volumes"),
        restic.claim_volume("snapshots", backup_name(claim)),
        {"name": "cache", "emptyDir": {}},
        script.volume(placement),
    ]
    # Side by side, so that one repository's failure does not stop the other's backup.
    containers = [restic.saver(placement, names, access.user, terms, None)]
    if offsite := placement.offsite_repository(claim):
        containers.append(restic.saver(placement, names, access.user, terms, offsite))
    return {
        "restartPolicy": "Never",
        "enableServiceLinks": False,
        "automountServiceAccountToken": False,
        # Without an fsGroup, the backup claim is not writable.
        "securityContext": {"fsGroup": access.security["runAsGroup"], **access.security},
        **access.scheduling,
        **fields,
        "containers": containers,
        "volumes": volumes,
    }
