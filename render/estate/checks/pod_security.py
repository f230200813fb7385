"""What a workload may ask for under its tier's Pod Security level.

Mirrors the checks of k8s.io/pod-security-admission that a spec's fields can fail. The API server
takes such a Deployment, and then refuses each of its Pods.
"""

from collections.abc import Iterator
from typing import NamedTuple

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.model.container import Container
from render.estate.model.workload import Workload
from render.kube.objects import dig, list_at, mapping_at
from render.yaml.reader import YamlPath

_LEVELS = ("restricted", "baseline", "privileged")
_VOLUME_LEVELS = {"nfs": "baseline", "hostPath": "privileged"}
_BASELINE_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)


class _Demand(NamedTuple):
    field: YamlPath
    what: str
    level: str
    """The strictest that allows it."""


def check_pod_security(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    level = check.placement.tier.get("podSecurity", "privileged")
    if level == "privileged":
        return
    for demand in _demands(workload):
        if _LEVELS.index(demand.level) > _LEVELS.index(level):
            cause = f"the tier enforces the {level} Pod Security level, which refuses {demand.what}"
            instead = "choose another user" if demand.field[-1] == "user" else "remove it"
            fix = f"{instead}, or use a tier with 'podSecurity: {demand.level}'"
            check.report((*field, *demand.field), Code.CONFLICT, cause, fix)


def _demands(workload: Workload) -> Iterator[_Demand]:
    is_confined = all(_is_confined(workload, container) for container in workload.containers)
    if not workload.has_defaults and not is_confined:
        yield _Demand(("defaults",), "a Pod without render's restrictions", "baseline")
    for name in ("hostNetwork", "hostPID", "hostIPC"):
        if workload.pod.get(name) is True:
            yield _Demand(("pod", name), name, "privileged")
    volumes: list[tuple[YamlPath, object]] = [
        (("pod", "volumes", number), volume)
        for number, volume in enumerate(list_at(workload.pod, "volumes"))
    ]
    for container in workload.containers:
        mounts = container.written.get("mounts", {})
        volumes += (((*container.field, "mounts", path), mounts[path]) for path in mounts)
        if "user" in container.written and workload.may_be_root(container):
            what = "root" if container.user == 0 else "an image's user, unless runAsNonRoot is set"
            yield _Demand((*container.field, "user"), what, "baseline")
        yield from _of_container(container)
    for field, volume in volumes:
        for source, level in _VOLUME_LEVELS.items():
            if dig(volume, source):
                yield _Demand((*field, source), f"{source} volumes", level)


def _is_confined(workload: Workload, container: Container) -> bool:
    """Say whether it spells out all that `restricted` requires."""
    own = mapping_at(container.rest, "securityContext")
    security = {**mapping_at(workload.pod, "securityContext"), **own}
    return (
        security.get("runAsNonRoot") is True
        and security.get("allowPrivilegeEscalation") is False
        and "ALL" in list_at(security, "capabilities", "drop")
        and dig(security, "seccompProfile", "type") in ("RuntimeDefault", "Localhost")
    )


def _of_container(container: Container) -> Iterator[_Demand]:
    field = (*container.field, "container")
    for number, port in enumerate(list_at(container.rest, "ports")):
        if dig(port, "hostPort"):
            yield _Demand((*field, "ports", number, "hostPort"), "host ports", "privileged")
    field, security = (*field, "securityContext"), mapping_at(container.rest, "securityContext")
    if security.get("privileged") is True:
        yield _Demand((*field, "privileged"), "privileged containers", "privileged")
    if security.get("allowPrivilegeEscalation") is True:
        yield _Demand((*field, "allowPrivilegeEscalation"), "privilege escalation", "baseline")
    for number, name in enumerate(list_at(security, "capabilities", "add")):
        if name != "NET_BIND_SERVICE":
            level = "baseline" if name in _BASELINE_CAPABILITIES else "privileged"
            yield _Demand((*field, "capabilities", "add", number), f"the capability {name}", level)
