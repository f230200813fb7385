"""The restic containers of backup and restore Jobs. Users' text reaches the shell only as data."""

import os
from collections.abc import Mapping
from functools import cache

from render.estate.placement import Placement
from render.kube.quantities import within_limits
from render.manifests.generate import pods
from render.manifests.item import Data, Names, present

CLAIM_PATH = "/mnt/claim"
STORE_PATH = "/mnt/snapshots"
_CACHE_PATH = "/mnt/cache"
_REQUESTS = {"cpu": "50m", "memory": "128Mi"}


@cache
def script(*parts: str) -> str:
    """The files of scripts/, one after the other, without their comments."""
    lines = []
    for part in ("open", *parts):
        path = os.path.join(os.path.dirname(__file__), "scripts", f"{part}.sh")
        with open(path, encoding="utf-8") as file:
            lines += [line for line in file if not line.lstrip().startswith("#")]
    return "".join(lines)


def saver(
    placement: Placement, names: Names, user: int, variables: Mapping[str, str], offsite: str | None
) -> Data:
    """Saves the volume `claim` to the repository `offsite`, or else to the backup claim."""
    settings, name = placement.platform.backup, "offsite" if offsite else "local"
    environment = {
        "RESTIC_REPOSITORY": offsite or f"{STORE_PATH}/restic",
        # The backup claim is as private as the claim itself, and a lost password is a lost backup.
        "RESTIC_FLAGS": "" if offsite else "--insecure-no-password",
        "RESTIC_CACHE_DIR": _CACHE_PATH,
        "FOLDER": CLAIM_PATH,
        **variables,
    }
    mounts: list[Data] = [
        {"name": "claim", "mountPath": CLAIM_PATH, "readOnly": True},
        {"name": "cache", "mountPath": _CACHE_PATH},
    ]
    if not offsite:
        mounts.append({"name": "snapshots", "mountPath": STORE_PATH})
    credentials = [names.secrets[settings.secret or ""]] if offsite else []
    requests = within_limits(_REQUESTS, settings.limits)
    return present(
        name=name,
        image=settings.image,
        command=["sh", "-c", script(name, "save")],
        envFrom=[{"secretRef": {"name": secret}} for secret in credentials],
        env=[{"name": key, "value": value} for key, value in environment.items()],
        resources=present(requests={**requests, **settings.requests}, limits=dict(settings.limits)),
        securityContext=pods.container_security(user),
        volumeMounts=mounts,
    )


def claim_volume(volume: str, claim: str, read_only: bool = False) -> Data:
    return {"name": volume, "persistentVolumeClaim": present(claimName=claim, readOnly=read_only)}
