"""A mount: a volume at a path in a container."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from render.diagnostics import Code, suggest
from render.estate.model.checker import Field, Fields, SpecChecker
from render.kube.objects import dig, list_at

if TYPE_CHECKING:
    from render.estate.model.workload import Workload

MOUNT_SOURCES = ("claim", "config", "secret", "scratch", "nfs", "hostPath", "existingClaim")
UNLIMITED = "unlimited"


def check_mount(check: SpecChecker, field: Field, mount: Fields, workload: "Workload") -> None:
    if "volume" in mount and mount.keys().isdisjoint(MOUNT_SOURCES):
        _check_volume_name(check, (*field, "volume"), mount["volume"], _volume_names(workload))
    else:
        check.one_of(field, mount, MOUNT_SOURCES)
    if mount.get("claim") not in workload.claim_templates:
        check.sources(field, mount)
    elif "volume" in mount:
        cause = "a claim template's volume has the template's name"
        check.report((*field, "volume"), Code.CONFLICT, cause, "remove volume")
    if mount.get("scratch", UNLIMITED) != UNLIMITED:
        check.quantity((*field, "scratch"), mount["scratch"], "storage")
    if mount.get("memory") and "scratch" not in mount:
        cause, fix = "only scratch space can be kept in memory", "remove memory"
        check.report((*field, "memory"), Code.CONFLICT, cause, fix)
    if "subPath" in mount and re.search(r"^/|(^|/)\.\.(/|$)", mount["subPath"]):
        fix = "give a relative path without '..'"
        check.report((*field, "subPath"), Code.BAD_VALUE, "subPath leaves its volume", fix)


def _volume_names(workload: "Workload") -> list[str]:
    names = [str(dig(volume, "name")) for volume in list_at(workload.pod, "volumes")]
    return names + [
        mount["volume"]
        for container in workload.containers
        for mount in container.mounts.values()
        if "volume" in mount and not mount.keys().isdisjoint(MOUNT_SOURCES)
    ]


def _check_volume_name(check: SpecChecker, field: Field, name: str, known: Collection[str]) -> None:
    if name not in known and not check.placement.damaged:
        fix = suggest(name, known, "add it to pod.volumes, or give this mount a source")
        check.report(field, Code.UNKNOWN_REFERENCE, f"the Pod has no volume '{name}'", fix)
