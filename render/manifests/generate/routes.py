"""Ingresses, or HTTPRoutes where there is a gateway."""

from collections.abc import Iterator

from render.estate.model.route import Route
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube.objects import Body
from render.manifests.item import Item, Names, generated, new_object, present


def routes(resolved: Resolved, names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for name, route in placement.project.routes.items():
        if route.gateways(placement.platform.gateway):
            api_version, kind = "gateway.networking.k8s.io/v1", "HTTPRoute"
            spec = _http_route(placement, route)
        else:
            api_version, kind = "networking.k8s.io/v1", "Ingress"
            spec = _ingress(placement, route, names)
        metadata = (name, route.annotations, route.labels)
        body = new_object(placement, api_version, kind, *metadata, spec=spec)
        yield generated(placement, body, "routes.yaml", "routes", name)


def _backend(placement: Placement, route: Route, by_number: bool) -> tuple[str, str | int]:
    """Name the Service, and its port's name or number."""
    workload = placement.project.workloads.get(route.target)
    service = workload.service if workload else None
    if service and service.lists_port(route.port):
        return service.name, int(route.port)
    if service and (port := route.port_of(service)):
        number = service.ports[port].on_service
        return service.name, number if number and (by_number or route.port.isdigit()) else port
    return route.target, int(route.port) if route.port.isdigit() else route.port


def _ingress(placement: Placement, route: Route, names: Names) -> Body:
    service, port = _backend(placement, route, by_number=False)
    target = {"name": service, "port": {"number" if isinstance(port, int) else "name": port}}
    path = {"path": route.path, "pathType": "Prefix", "backend": {"service": target}}
    secret = names.secrets.get(route.tls or "")
    return present(
        ingressClassName=route.class_name or placement.platform.ingress_class,
        tls=secret and [{"hosts": list(route.hosts), "secretName": secret}],
        rules=[{"host": host, "http": {"paths": [path]}} for host in route.hosts],
    )


def _http_route(placement: Placement, route: Route) -> Body:
    service, port = _backend(placement, route, by_number=True)
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": route.path}}],
        "backendRefs": [{"name": service, "port": port}],
    }
    parents = [dict(gateway) for gateway in route.gateways(placement.platform.gateway)]
    return {"parentRefs": parents, "hostnames": list(route.hosts), "rules": [rule]}
