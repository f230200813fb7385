"""Backups that render, but would not run or would not be worth restoring."""

from collections.abc import Iterator, Sequence

from render.diagnostics import Code, Problems
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.backups import is_our_cron_job
from render.kube.databases import database_to_dump
from render.kube.mounts import Mount, mounts_of
from render.kube.objects import Body, list_at, object_id
from render.manifests.backups.access import access_to, unseen_users
from render.manifests.backups.quota import missing_limits
from render.manifests.backups.store import backup_name
from render.manifests.item import Item

_Warning = tuple[str, str]
"""A cause and its fix."""


def warn_of_backups(
    placement: Placement, backups: Sequence[Item], bodies: Sequence[Body], problems: Problems
) -> None:
    cron_jobs = {item.id.name: item for item in backups if is_our_cron_job(item.body)}
    for claim in placement.project.claims.values():
        item = cron_jobs.get(backup_name(claim))
        if not item or claim.retire or placement.project.retire:
            continue
        mounts = mounts_of(claim.name, bodies)
        found = [*missing_limits(item.body, bodies)]
        if not claim.dump:
            found += _running_database(placement, claim, mounts)
        if not item.authors:  # a patch on the CronJob may have settled it
            found += _unknown_pod(claim, mounts, bodies)
        for cause, fix in found:
            problems.warn(item.origin(), Code.BACKUP, cause, fix)


def _unknown_pod(
    claim: Claim, mounts: Sequence[Mount], bodies: Sequence[Body]
) -> Iterator[_Warning]:
    is_guessed = access_to(claim, mounts).is_guessed
    if mounts:
        if is_guessed:
            cause = f"{_named(mounts[0].owner)} runs as its image's user, so the backup of "
            fix = "add backup: {user: UID} to the claim"
            yield cause + f"'{claim.name}' may not be able to read the files", fix
    elif not claim.dump and (unseen := unseen_users(claim, bodies)):
        missing = {"user: UID": "as which user"} if is_guessed else {}
        if claim.binds_to_node and not claim.backup.pod_labels:
            missing["podLabels: {LABEL: VALUE}"] = "on which node"
        if missing:
            cause = f"{_named(unseen[0])} may mount '{claim.name}', and its backup cannot tell "
            fix = f"describe that Pod on the claim, with backup: {{{', '.join(missing)}}}"
            yield cause + f"{' or '.join(missing.values())} to run", fix


def _running_database(
    placement: Placement, claim: Claim, mounts: Sequence[Mount]
) -> Iterator[_Warning]:
    dumped = [other.name for other in placement.project.claims.values() if other.dump]
    for mount in mounts:
        database = database_to_dump(str(mount.container.get("image")))
        is_server = mount.container in list_at(mount.pod, "containers") or (
            mount.container.get("restartPolicy") == "Always"
        )
        if not (database and is_server and mount.is_writer) or mount.runs_to_completion:
            continue
        beside = (m.container for name in dumped for m in mounts_of(name, [mount.owner]))
        if mount.container not in beside:
            cause = f"claim '{claim.name}' holds a running {database} database, "
            fix = "add dump: {workload, command}; or 'backup: false' if it is saved by other means"
            yield cause + "and a copy of its files may not restore", fix
            return


def _named(body: Body) -> str:
    """Without the namespace, so that one warning serves every environment."""
    return str(object_id(body)._replace(namespace=""))
