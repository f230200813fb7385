"""The restic containers of a backup Job. Users' text reaches their script only as variables."""

from render.estate.model.backup import BackupTerms
from render.estate.placement import Placement
from render.kube.objects import Body
from render.kube.quantities import within_limits
from render.kube.schedules import longest_gap
from render.manifests.backups import script
from render.manifests.backups.alerts import FULL_PERCENT
from render.manifests.item import Names, present
from render.manifests.security import container_security

CLAIM_PATH = "/mnt/claim"
_STORE_PATH = "/mnt/snapshots"
_CACHE_PATH = "/mnt/cache"
_REQUESTS = {"cpu": "50m", "memory": "128Mi"}
_READ_ALL_WITHIN_SECONDS = 30 * 24 * 3600
_MOST_SLICES = 256

# The script exits with 3 where another attempt would not help.
NO_RETRY = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [3]}}]}


def saver(
    placement: Placement, names: Names, user: int, terms: BackupTerms, offsite: str | None
) -> Body:
    """Make the container that saves the claim to `offsite`, or else to the backup claim."""
    settings = placement.platform.backup
    credentials = [names.secrets[settings.secret or ""]] if offsite else []
    variables = _variables(placement, terms, offsite)
    requests = {**within_limits(_REQUESTS, settings.limits), **settings.requests}
    return present(
        name="offsite" if offsite else "local",
        image=settings.image,
        command=["sh", script.Script.BACKUP.path],
        envFrom=[{"secretRef": {"name": secret}} for secret in credentials],
        env=[{"name": name, "value": str(value)} for name, value in variables.items()],
        resources=present(requests=requests, limits=dict(settings.limits)),
        securityContext=container_security(user),
        volumeMounts=[
            {"name": "claim", "mountPath": CLAIM_PATH, "readOnly": True},
            {"name": "cache", "mountPath": _CACHE_PATH},
            {"name": "snapshots", "mountPath": _STORE_PATH},
            dict(script.MOUNT),
        ],
    )


def _variables(placement: Placement, terms: BackupTerms, offsite: str | None) -> dict[str, object]:
    variables: dict[str, object] = {
        "RESTIC_REPOSITORY": offsite or f"{_STORE_PATH}/restic",
        # The backup claim is as private as the claim itself, and a lost password is a lost backup.
        "RESTIC_FLAGS": "" if offsite else "--insecure-no-password",
        "RESTIC_CACHE_DIR": _CACHE_PATH,
        "FOLDER": CLAIM_PATH,
        "STORE": _STORE_PATH,
        "KEEP": terms.keep,
    }
    if placement.platform.backup.reads_data:
        period = longest_gap(terms.schedule)
        slices = max(1, min(_MOST_SLICES, _READ_ALL_WITHIN_SECONDS // period))
        variables |= {"PERIOD": period, "SLICES": slices}
    if not offsite and placement.platform.monitoring is not None:
        variables["ALERT_PERCENT"] = FULL_PERCENT
    return variables


def claim_volume(volume: str, claim: str, read_only: bool = False) -> Body:
    return {"name": volume, "persistentVolumeClaim": present(claimName=claim, readOnly=read_only)}
