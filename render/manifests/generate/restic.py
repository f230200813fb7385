"""The restic containers of backup and restore Jobs. Users' text reaches the shell only as data."""

from collections.abc import Mapping, Sequence

from render.estate.placement import Placement
from render.estate.project import DEFAULT_USER, Claim
from render.manifests.generate import pods
from render.manifests.item import Data, Names, present

CLAIM_PATH = "/mnt/claim"
STORE_PATH = "/mnt/snapshots"
_CACHE_PATH = "/mnt/cache"

# A RESTIC_HOST among the credentials would hide our snapshots from forget and restore.
_PREAMBLE = """\
set -eu
unset RESTIC_HOST
run() { restic $RESTIC_FLAGS "$@"; }
cd "$FOLDER"
files=$(ls -A)
"""
HAS_FILES = '[ -n "${files#lost+found}" ]'


def user_of(placement: Placement, claim: Claim) -> int:
    """Whose files these are."""
    project = placement.project
    users = [project.workloads[claim.dump["workload"]]] if claim.dump else []
    users += project.users_of(claim.name)
    return users[0].user if users else DEFAULT_USER


def restic_container(
    placement: Placement,
    names: Names,
    user: int,
    script: str,
    variables: Mapping[str, str],
    offsite: str | None,
    writes_claim: bool = False,
) -> Data:
    """Runs `script` in the volume `claim`, against the repository `offsite` or the backup claim."""
    platform = placement.platform
    environment = {
        "RESTIC_REPOSITORY": offsite or f"{STORE_PATH}/restic",
        # The backup claim is as private as the claim itself, and a lost password is a lost backup.
        "RESTIC_FLAGS": "" if offsite else "--insecure-no-password",
        "RESTIC_CACHE_DIR": _CACHE_PATH,
        "FOLDER": CLAIM_PATH,
        **variables,
    }
    mounts = [
        present(name="claim", mountPath=CLAIM_PATH, readOnly=not writes_claim),
        {"name": "cache", "mountPath": _CACHE_PATH},
    ]
    if not offsite:
        mounts.append({"name": "snapshots", "mountPath": STORE_PATH})
    credentials = [names.secrets[platform.backup_secret or ""]] if offsite else []
    return present(
        name="offsite" if offsite else "local",
        image=platform.backup_image,
        command=["sh", "-c", _PREAMBLE + script],
        envFrom=[{"secretRef": {"name": name}} for name in credentials],
        env=[{"name": name, "value": value} for name, value in environment.items()],
        resources={"requests": {"cpu": "50m", "memory": "128Mi"}},
        securityContext=pods.container_security(user),
        volumeMounts=mounts,
    )


def claim_volume(volume: str, claim: str) -> Data:
    return {"name": volume, "persistentVolumeClaim": {"claimName": claim}}


def job_pod(user: int, volumes: Sequence[Data], **fields: object) -> Data:
    return {
        "restartPolicy": "Never",
        "enableServiceLinks": False,
        "automountServiceAccountToken": False,
        "securityContext": pods.pod_security(user),
        **present(**fields),
        "volumes": [*volumes, {"name": "cache", "emptyDir": {}}],
    }
