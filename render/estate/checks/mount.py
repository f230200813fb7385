"""Check the mounts of a container."""

import re

from render.diagnostics import Code, suggest
from render.estate.checks.checker import SpecChecker
from render.estate.model.container import Container
from render.estate.model.mount import MOUNT_SOURCES, UNLIMITED, Mount, MountSource
from render.estate.model.workload import Workload
from render.kube.objects import dig, list_at
from render.yaml.reader import YamlPath


def check_mounts(
    check: SpecChecker, field: YamlPath, container: Container, workload: Workload
) -> None:
    written = container.written.get("mounts", {})
    for mount in container.mounts:
        if mount.path not in written:
            continue  # it is the workload's, and is checked there
        here = (*field, "mounts", mount.path)
        if mount.volume and not mount.source:
            _check_volume_name(check, (*here, "volume"), mount.volume, workload)
        else:
            check.one_of(here, written[mount.path], MOUNT_SOURCES)
        _check_source(check, here, mount, workload)
        if mount.in_memory and mount.source is not MountSource.SCRATCH:
            cause, fix = "only scratch space can be kept in memory", "remove memory"
            check.report((*here, "memory"), Code.CONFLICT, cause, fix)
        if mount.sub_path and re.search(r"^/|(^|/)\.\.(/|$)", mount.sub_path):
            fix = "give a relative path without '..'"
            check.report((*here, "subPath"), Code.BAD_VALUE, "subPath leaves its volume", fix)


def _check_source(check: SpecChecker, field: YamlPath, mount: Mount, workload: Workload) -> None:
    project = check.project
    match mount.source:
        case MountSource.CLAIM if mount.value in workload.claim_templates:
            if mount.volume:
                cause = "a claim template's volume has the template's name"
                check.report((*field, "volume"), Code.CONFLICT, cause, "remove volume")
        case MountSource.CLAIM:
            check.refers((*field, "claim"), mount.value, "claim", project.claims)
        case MountSource.CONFIG:
            check.config_or_secret(field, mount.value, None)
        case MountSource.SECRET:
            check.config_or_secret(field, None, mount.value)
        case MountSource.SCRATCH if mount.value != UNLIMITED:
            check.quantity((*field, "scratch"), mount.value, "storage")


def _check_volume_name(check: SpecChecker, field: YamlPath, name: str, workload: Workload) -> None:
    known = [str(dig(volume, "name")) for volume in list_at(workload.pod, "volumes")]
    for container in workload.containers:
        known += (mount.volume for mount in container.mounts if mount.volume and mount.source)
    if name not in known and not check.placement.damaged:
        fix = suggest(name, known, "add it to pod.volumes, or give this mount a source")
        check.report(field, Code.UNKNOWN_REFERENCE, f"the Pod has no volume '{name}'", fix)
