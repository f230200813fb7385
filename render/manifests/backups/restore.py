"""The Job that restores a claim from one of its backups."""

from collections.abc import Sequence
from typing import NamedTuple

from render.diagnostics import Code, refusal
from render.digest import hashed_name
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.mounts import mounts_of
from render.kube.objects import Body, dig, list_at, mapping_at, pod_spec
from render.manifests.backups import restic
from render.manifests.backups.access import SCHEDULING, access_to
from render.manifests.generate import pods
from render.manifests.item import Data, new_object, present

_OF_THE_BACKUP_ALONE = ("KEEP", "PERIOD", "SLICES", "STORE", "ALERT_PERCENT")


class Restore(NamedTuple):
    claim: Claim
    into: Claim
    snapshot: str
    offsite: str | None
    """A repository's address; None for the backup claim."""
    overwrite: bool
    is_stopped: bool
    """The user's word that no Pod holds `into`."""


def restore_job(
    placement: Placement, restore: Restore, backup: Body, bodies: Sequence[Body]
) -> Data:
    """The Pod of the CronJob `backup` with another script, so that its patches count here too."""
    saving = pod_spec(backup)
    container = _container(restore, saving)
    mounted = {mount["name"] for mount in container["volumeMounts"]} - {"claim"}
    volumes = [volume for volume in list_at(saving, "volumes") if volume["name"] in mounted]
    pod = {
        **{key: value for key, value in saving.items() if key != "initContainers"},
        "containers": [container],
        "volumes": [restic.claim_volume("claim", restore.into.name), *volumes],
    }
    _reach_target(pod, restore, bodies)
    spec = {"backoffLimit": 0, "ttlSecondsAfterFinished": 24 * 3600, "template": {"spec": pod}}
    return new_object(placement, "batch/v1", "Job", _name(restore), spec=spec)


def _name(restore: Restore) -> str:
    """A Job cannot be updated, so another request gets another name. The recipe never changes."""
    offsite = f"'{restore.offsite}'" if restore.offsite else "None"
    request = f"('{restore.into.name}', '{restore.snapshot}', {offsite}, {restore.overwrite})"
    return hashed_name(f"{restore.claim.name}-restore", request, 63)


def _container(restore: Restore, saving: Body) -> Data:
    name = "offsite" if restore.offsite else "local"
    saver = next((c for c in list_at(saving, "containers") if dig(c, "name") == name), None)
    if saver is None:
        cause = f"a patch removes the container '{name}' from the backup of '{restore.claim.name}'"
        raise refusal(None, Code.BACKUP, cause, "restore from the other repository")
    # A dump goes beside the files of a database that may be running, and replaces none of them.
    replaces = "no" if not restore.overwrite else "dump" if restore.claim.dump else "yes"
    own = present(RESTIC_REPOSITORY=restore.offsite, SNAPSHOT=restore.snapshot, OVERWRITE=replaces)
    kept = [v for v in list_at(saver, "env") if v["name"] not in (*own, *_OF_THE_BACKUP_ALONE)]
    return {
        **saver,
        "command": ["sh", "-c", restic.script("restore")],
        "env": [*({"name": key, "value": value} for key, value in own.items()), *kept],
        "volumeMounts": [
            {"name": "claim", "mountPath": restic.CLAIM_PATH},
            *(mount for mount in list_at(saver, "volumeMounts") if mount["name"] != "claim"),
        ],
    }


def _reach_target(pod: Data, restore: Restore, bodies: Sequence[Body]) -> None:
    """Make the backup's Pod run where, and as whom, it can write to the claim `into`."""
    into, claim = restore.into, restore.claim
    mounts = mounts_of(into.name, bodies)
    access = access_to(into, mounts)
    is_followed = into.name == claim.name and not claim.dump
    is_known = bool(mounts or into.backup.user is not None or into.backup.pod_labels)
    if is_known and not is_followed:
        for field in SCHEDULING:
            pod.pop(field, None)
        pod |= access.scheduling
    elif not is_followed:
        pod.pop("nodeName", None)
    if restore.is_stopped or not (is_known or is_followed):
        affinity = {k: v for k, v in mapping_at(pod, "affinity").items() if k != "podAffinity"}
        pod.pop("affinity", None)
        pod |= present(affinity=affinity)
    saving = security = mapping_at(pod, "securityContext")
    if into.name != claim.name and not access.is_guessed:
        security = access.security
        pod["containers"][0]["securityContext"] = pods.container_security(access.user)
    if "fsGroup" not in access.security and "fsGroup" in saving:
        # The claim is writable here, so an fsGroup would change the group of its files.
        groups = sorted({*security.get("supplementalGroups", ()), saving["fsGroup"]})
        security = {k: v for k, v in security.items() if k != "fsGroup"}
        security["supplementalGroups"] = groups
    pod["securityContext"] = security
