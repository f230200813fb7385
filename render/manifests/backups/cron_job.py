"""A restic CronJob for each kept claim, made from the Project's finished objects."""

from collections.abc import Iterator, Sequence

from render.estate.model.backup import BackupTerms, Dump
from render.estate.model.claim import Claim
from render.estate.model.schedules import longest_gap
from render.estate.placement import Placement
from render.kube.marks import PROJECT
from render.kube.mounts import mounts_of, uses_claim
from render.kube.objects import Body, dig, list_at, pod_spec
from render.kube.stateful_sets import claim_templates, replica_of
from render.manifests.backups import restic
from render.manifests.backups.access import Access, access_of, access_to, beside_holder
from render.manifests.backups.alerts import FULL_PERCENT, backup_alerts
from render.manifests.backups.store import backup_name
from render.manifests.item import Data, Item, Names, generated, new_object, present

_DUMP = '"$@" >"$0" && { test -s "$0" || { echo "The dump is empty." >&2; exit 1; }; }'
_DUMP_INHERITS = (
    *("image", "imagePullPolicy", "workingDir", "envFrom", "env", "resources", "securityContext"),
)
_OWN_VOLUMES = ("claim", "snapshots", "cache")
# Below a day, so that a Job that cannot start does not hold off the next.
_DEADLINE_SECONDS = 23 * 3600
_READ_ALL_WITHIN_SECONDS = 30 * 24 * 3600
_MOST_SLICES = 256
# A second attempt would save a second snapshot, and push an older one out.
_NO_RETRY = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [3]}}


def backups(placement: Placement, names: Names, bodies: Sequence[Body]) -> Iterator[Item]:
    """`bodies` are the other objects in the Project's namespace, as patched."""
    for claim in placement.project.claims.values():
        if not (terms := placement.backup_terms(claim)):
            continue
        if not claim.retire or any(uses_claim(body, claim.name) for body in bodies):
            job = cron_job(placement, claim, terms, names, bodies)
            for body in (job, *backup_alerts(placement, claim, job)):
                yield generated(placement, body, "backups.yaml", "claims", claim.name)


def cron_job(
    placement: Placement, claim: Claim, terms: BackupTerms, names: Names, bodies: Sequence[Body]
) -> Data:
    if claim.dump:
        access, fields = _dumping(placement, claim, claim.dump, bodies)
    else:
        # Else the kubelet hands every live file to this Pod's fsGroup.
        source = restic.claim_volume("claim", claim.name, read_only=True)
        access, fields = access_to(claim, mounts_of(claim.name, bodies)), {"volumes": [source]}
    store = restic.claim_volume("snapshots", backup_name(claim))
    volumes = [*fields.pop("volumes"), store, {"name": "cache", "emptyDir": {}}]
    pod = {
        "restartPolicy": "Never",
        "enableServiceLinks": False,
        "automountServiceAccountToken": False,
        # Without an fsGroup, the backup claim is not writable.
        "securityContext": {"fsGroup": access.security["runAsGroup"], **access.security},
        **access.scheduling,
        **fields,
        # Side by side, so that one repository's failure does not stop the other's backup.
        "containers": [
            restic.saver(placement, names, access.user, _variables(placement, terms, there), there)
            for there in dict.fromkeys([None, placement.offsite_repository(claim)])
        ],
        "volumes": volumes,
    }
    job = {
        "backoffLimit": 1,
        "podFailurePolicy": {"rules": [_NO_RETRY]},
        "activeDeadlineSeconds": _DEADLINE_SECONDS,
        "template": {"metadata": {"labels": {PROJECT: placement.project.name}}, "spec": pod},
    }
    spec = present(
        schedule=terms.schedule,
        timeZone=placement.platform.backup.time_zone,
        suspend=claim.dump and placement.project.workloads[claim.dump.workload].paused,
        concurrencyPolicy="Forbid",
        jobTemplate={"spec": job},
    )
    return new_object(placement, "batch/v1", "CronJob", backup_name(claim), spec=spec)


def _variables(placement: Placement, terms: BackupTerms, offsite: str | None) -> dict[str, str]:
    """What the scripts read, beside restic's own variables."""
    variables: dict[str, object] = {"KEEP": terms.keep}
    if placement.platform.backup.reads_data:
        period = longest_gap(terms.schedule)
        slices = max(1, min(_MOST_SLICES, _READ_ALL_WITHIN_SECONDS // period))
        variables |= {"PERIOD": period, "SLICES": slices}
    if not offsite:
        variables["STORE"] = restic.STORE_PATH
        if placement.platform.monitoring is not None:
            variables["ALERT_PERCENT"] = FULL_PERCENT
    return {name: str(value) for name, value in variables.items()}


def _dumping(
    placement: Placement, saved: Claim, dump: Dump, bodies: Sequence[Body]
) -> tuple[Access, Data]:
    """The dump runs first, into a scratch volume. If it fails, the savers never start."""
    name, claims = dump.workload, placement.project.claims
    owner = next((b for b in bodies if b["metadata"]["name"] == name and pod_spec(b)), {})
    pod = pod_spec(owner)
    # By its name, unless `container.name` has given it another.
    containers = sorted(list_at(pod, "containers"), key=lambda each: dig(each, "name") != name)
    own: Body = next((each for each in containers if isinstance(each, dict)), {})
    access = access_of(pod, own, saved.backup)
    wanted = {str(dig(mount, "name")) for mount in list_at(own, "volumeMounts")}
    volumes, held = {}, []
    offered = (*list_at(pod, "volumes"), *_replica_volumes(owner, saved))
    for volume in (v for v in offered if str(dig(v, "name")) in wanted):
        source = dig(volume, "persistentVolumeClaim", "claimName")
        if claim := claims.get(str(source)):
            if claim.binds_to_pod:
                continue
            held.append((claim, mounts_of(claim.name, bodies)))
        alias = "workload-" * (volume["name"] in _OWN_VOLUMES) + str(volume["name"])
        is_regrouped = source and "fsGroup" not in access.security
        shielded = restic.claim_volume(alias, source, read_only=True) if is_regrouped else {}
        volumes[volume["name"]] = volume | {"name": alias} | shielded
    mounts = [
        mount | {"name": volumes[mount["name"]]["name"]}
        for mount in list_at(own, "volumeMounts")
        if str(dig(mount, "name")) in volumes
    ]
    dumper = {
        "name": "dump",
        **{field: own[field] for field in _DUMP_INHERITS if field in own},
        "command": ["sh", "-c", _DUMP, f"{restic.CLAIM_PATH}/dump", *dump.command],
        "volumeMounts": [*mounts, {"name": "claim", "mountPath": restic.CLAIM_PATH}],
    }
    return access._replace(scheduling=beside_holder(access.scheduling, held)), present(
        imagePullSecrets=pod.get("imagePullSecrets"),
        initContainers=[dumper],
        volumes=[*volumes.values(), {"name": "claim", "emptyDir": {}}],
    )


def _replica_volumes(owner: Body, claim: Claim) -> Iterator[Data]:
    """The volumes that a StatefulSet adds to the Pod whose claim this is, or else to its first."""
    for template in claim_templates(owner):
        first = f"{owner['metadata']['name']}-{dig(owner, 'spec', 'ordinals', 'start') or 0}"
        yield restic.claim_volume(template, f"{template}-{replica_of(owner, claim.name) or first}")
