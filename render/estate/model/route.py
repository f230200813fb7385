"""A route: hosts and a path that lead to a Service."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code, suggest
from render.estate.model.checker import Field, Fields, SpecChecker
from render.estate.model.service import Service
from render.estate.model.values import is_port_number, one_or_many
from render.estate.platform import Platform

# Ingress validation and HTTPRoute's CRD both refuse these. The CRD also limits the characters.
_REFUSED_ANYWHERE = r"//|/\.\.?(?=/|$)|%2[fF]"
_REFUSED_BY_GATEWAY = r"[^-A-Za-z0-9/._~!$&'()*+,;=:@%]|%(?![0-9a-fA-F]{2})"


class Route(NamedTuple):
    name: str
    hosts: Sequence[str]
    path: str
    target: str
    """A workload, or a Service from a release or a manifest."""
    port: str
    """A name or a number; empty if the workload has one port."""
    tls: str | None
    class_name: str | None
    own_gateways: Sequence[Mapping[str, str]]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]

    def gateways(self, platform: Platform) -> Sequence[Mapping[str, str]]:
        """The parents of its HTTPRoute; none if it is an Ingress."""
        if self.own_gateways or self.class_name or not platform.gateway:
            return self.own_gateways
        return [platform.gateway]

    def port_of(self, service: Service) -> str | None:
        """The name of the port that it means. A number is the Service's, else the container's."""
        ports = service.ports
        meant = [name for name in ports if self.port in (name, str(ports[name].on_service))]
        meant += (name for name in ports if self.port == str(ports[name].number))
        return next(iter(ports if not self.port and len(ports) == 1 else meant), None)


def parse_route(name: str, fields: Fields) -> Route:
    target, _, port = fields["to"].partition(":")
    return Route(
        name=name,
        hosts=one_or_many(fields["host"]),
        path=fields.get("path", "/"),
        target=target,
        port=port,
        tls=fields.get("tls"),
        class_name=fields.get("className"),
        own_gateways=[_parent(written) for written in one_or_many(fields.get("gateway", ()))],
        labels=fields.get("labels", {}),
        annotations=fields.get("annotations", {}),
    )


def _parent(written: str) -> dict[str, str]:
    gateway, _, listener = written.partition(":")
    namespace, _, name = gateway.rpartition("/")
    parts = {"name": name, "namespace": namespace, "sectionName": listener}
    return {key: value for key, value in parts.items() if value}


def check_route(check: SpecChecker, field: Field, route: Route) -> None:
    on_gateway = bool(route.gateways(check.placement.platform))
    if route.tls:
        check.refers((*field, "tls"), route.tls, "secret", check.project.secrets)
    if route.class_name and route.own_gateways:
        cause = "className makes an Ingress, and gateway an HTTPRoute"
        check.report((*field, "gateway"), Code.CONFLICT, cause, "keep one")
    _check_target(check, (*field, "to"), route, on_gateway)
    if route.path != "/":
        _check_path(check, (*field, "path"), route.path, on_gateway)


def _check_target(check: SpecChecker, field: Field, route: Route, needs_number: bool) -> None:
    project, name, port = check.project, route.target, route.port
    workload = project.workloads.get(name)
    if workload and workload.namespace:
        cause = f"'{name}' is in another namespace than the route"
        check.report(field, Code.CONFLICT, cause, "write the route as one of manifests")
    elif workload and workload.service and workload.service.lists_port(port):
        return
    elif not workload and (project.releases or project.manifests):
        if not port or ((needs_number or port.isdigit()) and not is_port_number(port)):
            cause = f"'{name}' is not a workload, so the route needs its Service's port number"
            fix = suggest(name, project.workloads, f"write it like {name}:80")
            check.report(field, Code.UNKNOWN_REFERENCE, cause, fix)
    elif check.refers(field, name, "workload", project.workloads):
        service = project.workloads[name].service
        if not (service and route.port_of(service)) and port not in check.placement.damaged:
            cause = f"the Service of '{name}' has no port '{port}'"
            if service:
                fix = suggest(f"{name}:{port}", [f"{name}:{known}" for known in service.ports])
                cause = cause if port else "which port is meant?"
            else:
                cause, fix = f"'{name}' has no Service", "give the workload ports, and a Service"
            check.report(field, Code.UNKNOWN_REFERENCE, cause, fix)


def _check_path(check: SpecChecker, field: Field, path: str, on_gateway: bool) -> None:
    who = "Gateway API" if on_gateway else "Kubernetes"
    stops = "so the Project's Kustomization would apply nothing"
    if found := re.search(_REFUSED_ANYWHERE, path):
        cause = f"{who} refuses '{found[0]}' in a path, {stops}"
        check.warn(field, Code.BAD_VALUE, cause, "write the path without it")
    elif on_gateway and (found := re.search(_REFUSED_BY_GATEWAY, path)):
        encoded = "".join(f"%{byte:02X}" for byte in found[0].encode(errors="replace"))
        fix = f"write a plain prefix, with no query or pattern; the character itself is {encoded}"
        check.warn(field, Code.BAD_VALUE, f"{who} refuses '{found[0]}' in a path, {stops}", fix)
    elif on_gateway and len(path) > 1024:
        cause = f"{who} refuses a path of more than 1,024 characters, {stops}"
        check.warn(field, Code.BAD_VALUE, cause, "shorten it")
