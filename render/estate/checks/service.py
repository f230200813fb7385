"""Check how a workload is reached: its ports, its Service, its metrics and `allowFrom`."""

import re
from ipaddress import ip_network

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.checks.passthrough import Reserved, check_passthrough
from render.estate.model.service import Metrics, Service, is_address_range
from render.estate.model.workload import Workload
from render.yaml.reader import YamlPath

_RESERVED: Reserved = {("type",): "service.type", ("selector",): "the workload's selector"}


def check_network(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    _check_ports(check, field, workload)
    if workload.service:
        _check_service(check, field, workload.service, workload)
    elif workload.container.written.get("service") and not check.placement.damaged:
        cause = f"'{workload.name}' has no port for a Service"
        check.report((*field, "service"), Code.CONFLICT, cause, "add ports, or remove service")
    if workload.metrics:
        _check_metrics(check, (*field, "metrics"), workload.metrics, workload)
    for number, peer in enumerate(workload.allow_from or ()):
        if not _is_peer(peer):
            cause = f"'{peer}' is not a Project, namespace or address range"
            fix = "write a name in lower case, or a range such as 10.0.0.0/8 or 10.0.0.7/32"
            check.report((*field, "allowFrom", number), Code.BAD_VALUE, cause, fix)


def _check_ports(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    names: set[str] = set()
    numbers: set[tuple[int, str]] = set()
    opens_node = workload.service and workload.service.type in ("NodePort", "LoadBalancer")
    for container in workload.containers:
        here = (*field, *container.field, "ports")
        for name, port in container.ports.items():
            if name in names:
                cause = f"another container has a port named '{name}'"
                check.report((*here, name), Code.DUPLICATE, cause, "rename one", key=True)
            elif (port.number, port.protocol) in numbers:
                check.report(here, Code.DUPLICATE, "one port has two names", "keep one")
            names.add(name)
            numbers.add((port.number, port.protocol))
            if port.on_node and not (opens_node and port.on_service):
                cause = "only a port of a NodePort or LoadBalancer Service has a nodePort"
                fix = "add 'service: {type: NodePort}' to the workload"
                check.report((*here, name, "nodePort"), Code.CONFLICT, cause, fix)


def _check_service(
    check: SpecChecker, field: YamlPath, service: Service, workload: Workload
) -> None:
    if not service.name[0].isalpha():
        cause = f"'{workload.name}' has ports, and a Service's name must start with a letter"
        fix = "rename the workload, or set service.name"
        check.report(field, Code.BAD_NAME, cause, fix, key=True)
    in_containers = {(port.number, port.protocol) for port in service.ports.values()}
    on_service = {(port.on_service, port.protocol) for port in service.ports.values()}
    if len(on_service) < len(in_containers):
        cause, fix = "two ports have one number on the Service", "change the 'service' of one"
        check.report((*field, "ports"), Code.DUPLICATE, cause, fix)
    if service.rest:
        here = (*field, "service", "spec")
        check_passthrough(check, here, service.rest, "core.v1.ServiceSpec", _RESERVED)


def _check_metrics(
    check: SpecChecker, field: YamlPath, metrics: Metrics, workload: Workload
) -> None:
    is_known = check.refers((*field, "port"), metrics.port, "port", workload.ports)
    is_served = workload.service and metrics.port in workload.service.ports
    if is_known and metrics.kind == "ServiceMonitor" and not is_served:
        cause = f"the port '{metrics.port}' is on no Service"
        check.report((*field, "kind"), Code.CONFLICT, cause, "remove kind, for a PodMonitor")
    if metrics.bearer_token:
        check.config_or_secret((*field, "bearerToken"), None, metrics.bearer_token.secret)


def _is_peer(peer: str) -> bool:
    if not is_address_range(peer):
        return bool(re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", peer))
    try:
        return str(ip_network(peer)) == peer
    except ValueError:
        return False
