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
    """Warn where the backup cannot tell as whom, or where, the claim's own Pod runs."""
    is_guessed = access_to(claim, mounts).is_guessed
    if mounts and is_guessed:
        cause = (
            f"{_named(mounts[0].owner)} runs as its image's user, "
            f"so the backup of '{claim.name}' may not be able to read the files"
        )
        yield cause, "add backup: {user: UID} to the claim"
    unseen = unseen_users(claim, bodies)
    if mounts or claim.dump or not unseen:
        return
    questions = {}
    if is_guessed:
        questions["user: UID"] = "as which user"
    if claim.binds_to_node and not claim.backup.pod_labels:
        questions["podLabels: {LABEL: VALUE}"] = "on which node"
    if questions:
        cause = (
            f"{_named(unseen[0])} may mount '{claim.name}', "
            f"and its backup cannot tell {' or '.join(questions.values())} to run"
        )
        yield cause, f"describe that Pod on the claim, with backup: {{{', '.join(questions)}}}"


def _running_database(
    placement: Placement, claim: Claim, mounts: Sequence[Mount]
) -> Iterator[_Warning]:
    """Warn of a database server that writes to the claim, unless another claim dumps it."""
    for mount in mounts:
        database = database_to_dump(str(mount.container.get("image")))
        if database and _is_writing_server(mount) and not _is_dumped(placement, mount):
            cause = (
                f"claim '{claim.name}' holds a running {database} database, "
                "and a copy of its files may not restore"
            )
            fix = "add dump: {workload, command}; or 'backup: false' if it is saved by other means"
            yield cause, fix
            return


def _is_writing_server(mount: Mount) -> bool:
    is_sidecar = mount.container.get("restartPolicy") == "Always"
    keeps_running = is_sidecar or mount.container in list_at(mount.pod, "containers")
    return keeps_running and mount.is_writer and not mount.runs_to_completion


def _is_dumped(placement: Placement, mount: Mount) -> bool:
    """Tell whether the same container also mounts a claim that has a dump."""
    dumped = [claim.name for claim in placement.project.claims.values() if claim.dump]
    beside = [other for name in dumped for other in mounts_of(name, [mount.owner])]
    return any(other.container == mount.container for other in beside)


def _named(body: Body) -> str:
    """Name it without its namespace, so that one warning serves every environment."""
    return str(object_id(body)._replace(namespace=""))
