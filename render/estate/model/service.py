"""How a workload is reached: its Service, who may connect, and what Prometheus scrapes."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from render.diagnostics import Code
from render.estate.model.checker import Field, Fields, SpecChecker
from render.estate.model.container import Port
from render.estate.model.passthrough import Reserved, check_passthrough
from render.kube.objects import dig, list_at

if TYPE_CHECKING:
    from render.estate.model.workload import Workload

_RESERVED: Reserved = {("type",): "service.type", ("selector",): "the workload's selector"}


class Service(NamedTuple):
    name: str
    type: str | None
    ports: Mapping[str, Port]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    rest: Fields

    def lists_port(self, port: str) -> bool:
        """Whether `spec.ports` has one of that number."""
        return any(str(dig(each, "port")) == port for each in list_at(self.rest, "ports"))


def parse_service(name: str, written: bool | Fields, ports: Mapping[str, Port]) -> Service | None:
    served = {key: port for key, port in ports.items() if port.on_service}
    if written is False or not (served or dig(written, "spec", "ports")):
        return None
    fields = {} if written is True else written
    return Service(
        name=fields.get("name", name),
        type=fields.get("type"),
        ports=served,
        labels=fields.get("labels", {}),
        annotations=fields.get("annotations", {}),
        rest=fields.get("spec", {}),
    )


def is_address_range(peer: str) -> bool:
    """Whether an item of `allowFrom` is meant as one."""
    return "/" in peer


def check_network(check: SpecChecker, field: Field, workload: "Workload") -> None:
    _check_ports(check, field, workload)
    if service := workload.service:
        _check_service(check, field, service, workload)
    elif workload.container.written.get("service") and not check.placement.damaged:
        cause = f"'{workload.name}' has no port for a Service"
        check.report((*field, "service"), Code.CONFLICT, cause, "add ports, or remove service")
    if metrics := workload.metrics:
        here, port = (*field, "metrics"), metrics["port"]
        is_served = service and port in service.ports
        is_known = check.refers((*here, "port"), port, "port", workload.ports)
        if is_known and metrics.get("kind") == "ServiceMonitor" and not is_served:
            cause = f"the port '{port}' is on no Service"
            check.report((*here, "kind"), Code.CONFLICT, cause, "remove kind, for a PodMonitor")
        check.sources((*here, "bearerToken"), metrics.get("bearerToken", {}))
    for number, peer in enumerate(workload.allow_from or ()):
        if not _is_peer(peer):
            cause = f"'{peer}' is not a Project, namespace or address range"
            fix = "write a name in lower case, or a range such as 10.0.0.0/8 or 10.0.0.7/32"
            check.report((*field, "allowFrom", number), Code.BAD_VALUE, cause, fix)


def _check_ports(check: SpecChecker, field: Field, workload: "Workload") -> None:
    names: set[str] = set()
    numbers: set[tuple[int, str]] = set()
    for container in workload.containers:
        here = (*field, *container.field, "ports")
        for name, port in container.ports.items():
            if name in names:
                cause = f"another container has a port named '{name}'"
                check.report((*here, name), Code.DUPLICATE, cause, "rename one", key=True)
            elif port[:2] in numbers:
                check.report(here, Code.DUPLICATE, "one port has two names", "keep one")
            names.add(name)
            numbers.add(port[:2])
            opens_node = workload.service and workload.service.type in ("NodePort", "LoadBalancer")
            if port.on_node and not (opens_node and port.on_service):
                cause = "only a port of a NodePort or LoadBalancer Service has a nodePort"
                fix = "add 'service: {type: NodePort}' to the workload"
                check.report((*here, name, "nodePort"), Code.CONFLICT, cause, fix)


def _check_service(
    check: SpecChecker, field: Field, service: Service, workload: "Workload"
) -> None:
    if not service.name[0].isalpha():
        cause = f"'{workload.name}' has ports, and a Service's name must start with a letter"
        fix = "rename the workload, or set service.name"
        check.report(field, Code.BAD_NAME, cause, fix, key=True)
    ports = service.ports.values()
    if len({(port.on_service, port.protocol) for port in ports}) < len({p[:2] for p in ports}):
        cause, fix = "two ports have one number on the Service", "change the 'service' of one"
        check.report((*field, "ports"), Code.DUPLICATE, cause, fix)
    if service.rest:
        here = (*field, "service", "spec")
        check_passthrough(check, here, service.rest, "core.v1.ServiceSpec", _RESERVED)


def _is_peer(peer: str) -> bool:
    if not is_address_range(peer):
        return bool(re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", peer))
    from ipaddress import ip_network

    try:
        return str(ip_network(peer)) == peer
    except ValueError:
        return False
