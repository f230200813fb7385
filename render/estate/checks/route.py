"""Check a route."""

import re

from render.diagnostics import Code, suggest
from render.estate.checks.checker import SpecChecker
from render.estate.model.route import Route
from render.estate.model.values import is_port_number
from render.estate.model.workload import Workload
from render.yaml.reader import YamlPath

# Ingress validation and HTTPRoute's CRD both refuse these. The CRD also limits the characters.
_REFUSED_ANYWHERE = r"//|/\.\.?(?=/|$)|%2[fF]"
_REFUSED_BY_GATEWAY = r"[^-A-Za-z0-9/._~!$&'()*+,;=:@%]|%(?![0-9a-fA-F]{2})"
_LONGEST_PATH_ON_GATEWAY = 1024


def check_route(check: SpecChecker, field: YamlPath, route: Route) -> None:
    project = check.project
    on_gateway = bool(route.gateways(check.placement.platform.gateway))
    if route.tls:
        check.refers((*field, "tls"), route.tls, "secret", project.secrets)
    if route.class_name and route.own_gateways:
        cause = "className makes an Ingress, and gateway an HTTPRoute"
        check.report((*field, "gateway"), Code.CONFLICT, cause, "keep one")
    if route.target in project.workloads:
        _check_workload(check, (*field, "to"), route, project.workloads[route.target])
    elif project.releases or project.manifests:
        _check_other_service(check, (*field, "to"), route, on_gateway)
    else:
        check.refers((*field, "to"), route.target, "workload", project.workloads)
    if route.path != "/":
        _check_path(check, (*field, "path"), route.path, on_gateway)


def _check_workload(check: SpecChecker, field: YamlPath, route: Route, workload: Workload) -> None:
    name, port, service = workload.name, route.port, workload.service
    if workload.namespace:
        cause = f"'{name}' is in another namespace than the route"
        check.report(field, Code.CONFLICT, cause, "write the route as one of manifests")
    elif port in check.placement.damaged:
        return
    elif not service:
        cause, fix = f"'{name}' has no Service", "give the workload ports, and a Service"
        check.report(field, Code.UNKNOWN_REFERENCE, cause, fix)
    elif not service.lists_port(port) and not route.port_of(service):
        cause = f"the Service of '{name}' has no port '{port}'" if port else "which port is meant?"
        fix = suggest(f"{name}:{port}", [f"{name}:{known}" for known in service.ports])
        check.report(field, Code.UNKNOWN_REFERENCE, cause, fix)


def _check_other_service(
    check: SpecChecker, field: YamlPath, route: Route, needs_number: bool
) -> None:
    """Check the port of a Service that a release or a manifest makes."""
    is_name = route.port and not route.port.isdigit()
    if not is_port_number(route.port) and (needs_number or not is_name):
        cause = f"'{route.target}' is not a workload, so the route needs its Service's port number"
        fix = suggest(route.target, check.project.workloads, f"write it like {route.target}:80")
        check.report(field, Code.UNKNOWN_REFERENCE, cause, fix)


def _check_path(check: SpecChecker, field: YamlPath, path: str, on_gateway: bool) -> None:
    who = "Gateway API" if on_gateway else "Kubernetes"
    stops = "so the Project's Kustomization would apply nothing"
    if found := re.search(_REFUSED_ANYWHERE, path):
        cause = f"{who} refuses '{found[0]}' in a path, {stops}"
        check.warn(field, Code.BAD_VALUE, cause, "write the path without it")
    elif on_gateway and (found := re.search(_REFUSED_BY_GATEWAY, path)):
        encoded = "".join(f"%{byte:02X}" for byte in found[0].encode(errors="replace"))
        fix = f"write a plain prefix, with no query or pattern; the character itself is {encoded}"
        check.warn(field, Code.BAD_VALUE, f"{who} refuses '{found[0]}' in a path, {stops}", fix)
    elif on_gateway and len(path) > _LONGEST_PATH_ON_GATEWAY:
        cause = f"{who} refuses a path of more than 1,024 characters, {stops}"
        check.warn(field, Code.BAD_VALUE, cause, "shorten it")
