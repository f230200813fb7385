"""The Jobs that read a claim's backups.

Each is the Pod of the backup's CronJob with another script, so that patches count here too.
"""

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
from render.manifests.backups.script import VOLUME, Script, text_of
from render.manifests.item import new_object, present
from render.manifests.security import container_security

LONGEST_JOB = 63
_FOR_SAVING_ONLY = ("KEEP", "PERIOD", "SLICES", "ALERT_PERCENT")


class Restore(NamedTuple):
    claim: Claim
    into: Claim
    snapshot: str
    offsite: str | None
    """A repository's address; None for the backup claim."""
    overwrite: bool
    is_stopped: bool
    """Whether it is known that no Pod holds `into`."""


def restore_job(
    placement: Placement, restore: Restore, backup: Body, bodies: Sequence[Body]
) -> Body:
    """Make the Job that `render restore` prints. `backup` is the claim's CronJob."""
    container = _standalone(restoring_container(restore, backup), "restore")
    pod = restoring_pod(restore, backup, container, bodies)
    spec = {"backoffLimit": 0, "ttlSecondsAfterFinished": 24 * 3600, "template": {"spec": pod}}
    return new_object(placement, "batch/v1", "Job", _restore_name(restore), spec=spec)


def snapshots_job(
    placement: Placement,
    claim: Claim,
    backup: Body,
    action: str,
    snapshot: str,
    repositories: Sequence[str | None],
) -> Body:
    """Make the Job that lists snapshots or releases held ones. None stands for the backup claim."""
    containers = []
    for repository in repositories:
        container = _reader(backup, repository, present(SNAPSHOT=snapshot))
        containers.append(_without_mounts(_standalone(container, action), "claim"))
    pod = _pod_around(containers, backup)
    _drop_pod_affinity(pod)  # the workload may not be running
    spec = {"backoffLimit": 0, "ttlSecondsAfterFinished": 3600, "template": {"spec": pod}}
    return new_object(placement, "batch/v1", "Job", f"{claim.name}-snapshots", spec=spec)


def restoring_container(restore: Restore, backup: Body) -> Body:
    if not restore.overwrite:
        replaces = "no"
    elif restore.claim.dump:
        replaces = "dump"  # it goes beside the files of a database that may be running
    else:
        replaces = "yes"
    variables = {"SNAPSHOT": restore.snapshot, "OVERWRITE": replaces}
    container = _without_mounts(_reader(backup, restore.offsite, variables), "claim")
    writable = {"name": "claim", "mountPath": restic.CLAIM_PATH}
    return container | {"volumeMounts": [writable, *container["volumeMounts"]]}


def restoring_pod(restore: Restore, backup: Body, container: Body, bodies: Sequence[Body]) -> Body:
    pod = _pod_around([container], backup)
    pod["volumes"].insert(0, restic.claim_volume("claim", restore.into.name))
    _choose_node(pod, restore, bodies)
    _choose_user(pod, restore, bodies)
    return pod


def _restore_name(restore: Restore) -> str:
    """A Job cannot be updated, so another request gets another name. The recipe never changes."""
    offsite = f"'{restore.offsite}'" if restore.offsite else "None"
    request = f"('{restore.into.name}', '{restore.snapshot}', {offsite}, {restore.overwrite})"
    return hashed_name(f"{restore.claim.name}-restore", request, LONGEST_JOB)


def _reader(backup: Body, offsite: str | None, variables: Body) -> Body:
    """Take the backup's container for that repository, with other variables."""
    name = "offsite" if offsite else "local"
    savers = [each for each in list_at(pod_spec(backup), "containers") if dig(each, "name") == name]
    if not savers:
        cause = f"a patch removes the container '{name}' from {backup['metadata']['name']}"
        raise refusal(None, Code.BACKUP, cause, "use the other repository, or remove the patch")
    own = present(RESTIC_REPOSITORY=offsite) | variables
    env = [{"name": key, "value": value} for key, value in own.items()]
    env += [v for v in list_at(savers[0], "env") if v["name"] not in (*own, *_FOR_SAVING_ONLY)]
    return {**savers[0], "env": env}


def _standalone(container: Body, action: str) -> Body:
    """Give a container its script as text, so that it runs whichever tree the cluster has."""
    command = ["sh", "-c", text_of(Script.RESTORE), Script.RESTORE.value, action]
    # Off the cluster it needs no backup claim, which may be lost or on another node.
    unused = (VOLUME, "snapshots") if container["name"] == "offsite" else (VOLUME,)
    return _without_mounts(container | {"command": command}, *unused)


def _without_mounts(container: Body, *volumes: str) -> Body:
    mounts = [mount for mount in list_at(container, "volumeMounts") if mount["name"] not in volumes]
    return container | {"volumeMounts": mounts}


def _pod_around(containers: list[Body], backup: Body) -> Body:
    """Put containers in the backup's Pod, with the volumes that they mount, but for the claim."""
    saving = pod_spec(backup)
    mounted = {mount["name"] for each in containers for mount in each["volumeMounts"]} - {"claim"}
    return {
        **{key: value for key, value in saving.items() if key != "initContainers"},
        "containers": containers,
        "volumes": [volume for volume in list_at(saving, "volumes") if volume["name"] in mounted],
    }


def _choose_node(pod: Body, restore: Restore, bodies: Sequence[Body]) -> None:
    """Make the Pod run where it can mount the claim `into`."""
    into = restore.into
    mounts = mounts_of(into.name, bodies)
    backup_follows_it = into.name == restore.claim.name and not restore.claim.dump
    has_known_pod = bool(mounts or into.backup.user is not None or into.backup.pod_labels)
    if has_known_pod and not backup_follows_it:
        for field in SCHEDULING:
            pod.pop(field, None)
        pod |= access_to(into, mounts).scheduling
    elif not backup_follows_it:
        pod.pop("nodeName", None)
        _drop_pod_affinity(pod)
    if restore.is_stopped:
        _drop_pod_affinity(pod)


def _drop_pod_affinity(pod: Body) -> None:
    affinity = {k: v for k, v in mapping_at(pod, "affinity").items() if k != "podAffinity"}
    pod.pop("affinity", None)
    pod |= present(affinity=affinity)


def _choose_user(pod: Body, restore: Restore, bodies: Sequence[Body]) -> None:
    """Make the Pod run as the user whose files the claim `into` holds."""
    access = access_to(restore.into, mounts_of(restore.into.name, bodies))
    saving = security = mapping_at(pod, "securityContext")
    if restore.into.name != restore.claim.name and not access.is_guessed:
        security = access.security
        pod["containers"][0]["securityContext"] = container_security(access.user)
    if "fsGroup" not in access.security and "fsGroup" in saving:
        # The claim is writable here, so an fsGroup would change the group of its files.
        groups = sorted({*security.get("supplementalGroups", ()), saving["fsGroup"]})
        security = {k: v for k, v in security.items() if k != "fsGroup"}
        security["supplementalGroups"] = groups
    pod["securityContext"] = security
