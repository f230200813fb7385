"""The init container that runs a claim's dump. If it fails, nothing is saved."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from render.estate.model.backup import Dump
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.mounts import mounts_of
from render.kube.objects import Body, dig, list_at, pod_spec
from render.kube.stateful_sets import claim_templates, replica_of
from render.manifests.backups import restic, script
from render.manifests.backups.access import Access, access_of, beside_holder
from render.manifests.backups.script import Script
from render.manifests.item import present

_INHERITED = (
    *("image", "imagePullPolicy", "workingDir", "envFrom", "env", "resources", "securityContext"),
)
_OWN_VOLUMES = ("claim", "snapshots", "cache", script.VOLUME)
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh")


def dumping(
    placement: Placement, claim: Claim, dump: Dump, bodies: Sequence[Body]
) -> tuple[Access, Body]:
    """Tell as whom the backup Pod runs, and give the fields of it that make the dump."""
    owner = next((b for b in bodies if b["metadata"]["name"] == dump.workload and pod_spec(b)), {})
    pod = pod_spec(owner)
    container = _main_container(pod, dump.workload)
    access = access_of(pod, container, claim.backup)
    volumes = _volumes_for(container, placement, claim, owner)

    mounted = [_claim_in(volume, placement) for volume in volumes.values()]
    holders = [(each, mounts_of(each.name, bodies)) for each in mounted if each]
    access = access._replace(scheduling=beside_holder(access.scheduling, holders))
    if "fsGroup" not in access.security:
        # The backup Pod has one, and the kubelet would hand it every file that it may write.
        volumes = {name: _read_only(volume) for name, volume in volumes.items()}

    mounts = [
        mount | {"name": volumes[mount["name"]]["name"]}
        for mount in list_at(container, "volumeMounts")
        if str(dig(mount, "name")) in volumes
    ]
    output = f"{restic.CLAIM_PATH}/dump"
    dumper = {
        "name": "dump",
        **{field: container[field] for field in _INHERITED if field in container},
        "command": ["sh", Script.DUMP.path, "save", output, *with_pipefail(dump.command)],
        "volumeMounts": [
            *mounts,
            {"name": "claim", "mountPath": restic.CLAIM_PATH},
            dict(script.MOUNT),
        ],
    }
    return access, present(
        imagePullSecrets=pod.get("imagePullSecrets"),
        initContainers=[dumper],
        volumes=[*volumes.values(), {"name": "claim", "emptyDir": {}}],
    )


def with_pipefail(command: Sequence[str]) -> list[str]:
    """Start the command's shell so that a pipe cannot hide a failure, also behind env or gosu."""
    for position, word in enumerate(command):
        if posixpath.basename(word) not in _SHELLS:
            continue
        arguments = command[position + 1 :]
        is_inline = any(re.fullmatch("-[a-z]*c", argument) for argument in arguments)
        has_pipe = any("|" in argument for argument in arguments)
        runs_a_file = position == 0 and not is_inline
        if runs_a_file or (is_inline and has_pipe):
            return [*command[:position], "sh", Script.DUMP.path, "pipefail", *command[position:]]
    return list(command)


def _main_container(pod: Body, workload: str) -> Body:
    """It has the workload's name, unless `container.name` has given it another."""
    containers = [each for each in list_at(pod, "containers") if isinstance(each, dict)]
    named = [each for each in containers if each.get("name") == workload]
    return next(iter(named or containers), {})


def _volumes_for(
    container: Body, placement: Placement, claim: Claim, owner: Body
) -> dict[str, Body]:
    """Pick the volumes that the container mounts, by its names for them."""
    wanted = {str(dig(mount, "name")) for mount in list_at(container, "volumeMounts")}
    volumes = {}
    for volume in (*list_at(pod_spec(owner), "volumes"), *_replica_volumes(owner, claim)):
        name, source = str(dig(volume, "name")), _claim_in(volume, placement)
        if name in wanted and not (source and source.binds_to_pod):
            volumes[name] = volume | {"name": f"workload-{name}" if name in _OWN_VOLUMES else name}
    return volumes


def _claim_in(volume: Body, placement: Placement) -> Claim | None:
    return placement.project.claims.get(str(dig(volume, "persistentVolumeClaim", "claimName")))


def _read_only(volume: Body) -> Body:
    claim = dig(volume, "persistentVolumeClaim", "claimName")
    return restic.claim_volume(volume["name"], claim, read_only=True) if claim else volume


def _replica_volumes(owner: Body, claim: Claim) -> Iterator[Body]:
    """Make the volumes that a StatefulSet adds to this claim's Pod, or else to its first."""
    for template in claim_templates(owner):
        first = f"{owner['metadata']['name']}-{dig(owner, 'spec', 'ordinals', 'start') or 0}"
        yield restic.claim_volume(template, f"{template}-{replica_of(owner, claim.name) or first}")
