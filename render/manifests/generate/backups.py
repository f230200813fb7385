"""A restic CronJob for each kept claim."""

from collections.abc import Iterator

from render.estate.placement import Placement
from render.estate.platform import BackupTerms
from render.estate.project import Claim
from render.estate.resolve import Resolved
from render.kube.marks import PROJECT
from render.manifests.generate import pods, restic
from render.manifests.generate.claims import backup_name
from render.manifests.item import Data, Item, Names, generated, new_object, present

DUMP_FILE = "dump"

# An emptied claim must not push good snapshots out. Every Pod has a new host name, and restic
# would count `keep` for each host, so the name is fixed and snapshots are not grouped.
_SAVE = f"""\
{restic.HAS_FILES} || {{ echo "The claim is empty: nothing to save."; exit 0; }}
run cat config >/dev/null 2>&1 || run init
run unlock
run backup --host backup --exclude "$FOLDER/lost+found" .
run forget --group-by "" --keep-last "$KEEP" --prune
"""
_DUMP = '"$@" >"$0" && { test -s "$0" || { echo "The dump is empty." >&2; exit 1; }; }'
# Below a day, so that a Job that cannot start does not hold off the next.
_DEADLINE_SECONDS = 23 * 3600


def backups(resolved: Resolved, names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for claim in placement.project.claims.values():
        out_of_use = claim.retire and not placement.project.users_of(claim.name)
        if (terms := placement.backup_terms(claim)) and not out_of_use:
            body = _cron_job(placement, claim, terms, names)
            yield generated(placement, body, "backups.yaml", "claims", claim.name)


def _cron_job(placement: Placement, claim: Claim, terms: BackupTerms, names: Names) -> Data:
    project, user = placement.project, restic.user_of(placement, claim)
    # Side by side, so that one repository's failure does not stop the other's backup.
    containers = [
        restic.restic_container(placement, names, user, _SAVE, {"KEEP": str(terms.keep)}, offsite)
        for offsite in dict.fromkeys([None, placement.offsite_repository(claim)])
    ]
    store = restic.claim_volume("snapshots", backup_name(claim))
    if claim.dump:
        pod = _dumping_pod(placement, claim.dump["workload"], claim, names, containers, store)
    else:
        source = restic.claim_volume("claim", claim.name)
        affinity = pods.beside_holder(project, [claim.name])
        pod = restic.job_pod(user, [source, store], affinity=affinity, containers=containers)
    job = {
        "backoffLimit": 1,
        "activeDeadlineSeconds": _DEADLINE_SECONDS,
        "template": {"metadata": {"labels": {PROJECT: project.name}}, "spec": pod},
    }
    spec = {
        "schedule": terms.schedule,
        **present(suspend=claim.dump and project.workloads[claim.dump["workload"]].paused),
        "concurrencyPolicy": "Forbid",
        "jobTemplate": {"spec": job},
    }
    return new_object(placement, "batch/v1", "CronJob", backup_name(claim), spec=spec)


def _dumping_pod(
    placement: Placement, name: str, claim: Claim, names: Names, savers: list[Data], store: Data
) -> Data:
    """The dump runs first, into a scratch volume. If it fails, the savers never start."""
    project = placement.project
    workload = project.workloads[name]
    held = [other for other in workload.claims if not project.claims[other].binds_to_pod]
    mounts = {
        path: mount
        for path, mount in workload.mounts.items()
        if "claim" not in mount or mount["claim"] in held
    }
    command = [
        "sh",
        "-c",
        _DUMP,
        f"{restic.CLAIM_PATH}/{DUMP_FILE}",
        *(claim.dump or {})["command"],
    ]
    dumping = workload._replace(name="dump", command=command, args=(), mounts=mounts)
    dumper, volumes = pods.container(dumping, names)
    output = {"name": "claim", "mountPath": restic.CLAIM_PATH}
    dumper["volumeMounts"] = [*dumper.get("volumeMounts", ()), output]
    return restic.job_pod(
        workload.user,
        [*volumes, {"name": "claim", "emptyDir": {}}, store],
        affinity=pods.beside_holder(project, held),
        imagePullSecrets=pods.pull_secrets(workload, names),
        initContainers=[dumper],
        containers=savers,
    )
