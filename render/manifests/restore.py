"""The Job that restores a claim from one of its backups."""

from typing import NamedTuple

from render.estate.project import Claim
from render.estate.resolve import Resolved
from render.kube.digest import hashed_name
from render.manifests.generate import pods, restic
from render.manifests.generate.backups import DUMP_FILE
from render.manifests.generate.claims import backup_name
from render.manifests.generate.secrets import secret_names
from render.manifests.item import Data, Names, new_object

_REFUSE = """\
if [ "$OVERWRITE" != yes ] && {check}; then
  echo "{finding} Nothing was changed. Use --into another claim, or --overwrite." >&2
  exit 1
fi
"""
_RESTORE_FILES = (
    _REFUSE.format(check=restic.HAS_FILES, finding="The claim is not empty.")
    # The exclusion also keeps --delete away from the file system's own folder.
    + 'run restore "$SNAPSHOT" --target . --delete --exclude /lost+found --verify\n'
)
_RESTORE_DUMP = (
    _REFUSE.format(check=f"[ -e {DUMP_FILE} ]", finding=f"The claim has a file named {DUMP_FILE}.")
    + f'run restore "$SNAPSHOT" --target . --include /{DUMP_FILE} --verify\n'
    + f"test -s {DUMP_FILE}\n"
)


class Restore(NamedTuple):
    claim: Claim
    into: str
    snapshot: str
    offsite: str | None
    """A repository's address; None for the backup claim."""
    overwrite: bool


def restore_job(resolved: Resolved, restore: Restore) -> Data:
    placement, claim = resolved.placement, restore.claim
    project = placement.project
    target = project.claims.get(restore.into)
    owner = target if target and project.users_of(target.name) else claim
    user = restic.user_of(placement, owner)
    container = restic.restic_container(
        placement,
        Names(secret_names(resolved), {}),
        user,
        _RESTORE_DUMP if claim.dump else _RESTORE_FILES,
        {"SNAPSHOT": restore.snapshot, "OVERWRITE": "yes" if restore.overwrite else "no"},
        restore.offsite,
        writes_claim=True,
    )
    volumes = [restic.claim_volume("claim", restore.into)]
    if not restore.offsite:
        volumes.append(restic.claim_volume("snapshots", backup_name(claim)))
    affinity = pods.beside_holder(project, [target.name] if target else [])
    pod = restic.job_pod(user, volumes, affinity=affinity, containers=[container])
    # A Job cannot be updated, so another request gets another name.
    name = hashed_name(f"{claim.name}-restore", repr(restore[1:]), 63)
    spec = {"backoffLimit": 0, "ttlSecondsAfterFinished": 24 * 3600, "template": {"spec": pod}}
    return new_object(placement, "batch/v1", "Job", name, spec=spec)
