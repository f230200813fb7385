"""Ingresses, or HTTPRoutes where the Platform names a gateway."""

from collections.abc import Iterator

from render.estate.placement import Placement
from render.estate.project import Fields
from render.estate.resolve import Resolved
from render.manifests.item import Data, Item, Names, generated, new_object, present


def routes(resolved: Resolved, names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for name, route in placement.project.routes.items():
        if placement.platform.gateway and "className" not in route:
            api_version, kind = "gateway.networking.k8s.io/v1", "HTTPRoute"
            spec = _http_route(placement, route)
        else:
            api_version, kind = "networking.k8s.io/v1", "Ingress"
            spec = _ingress(placement, route, names)
        body = new_object(placement, api_version, kind, name, route.get("annotations"), spec=spec)
        yield generated(placement, body, "routes.yaml", "routes", name)


def _backend(placement: Placement, route: Fields) -> tuple[str, str]:
    service, _, port = route["to"].partition(":")
    return service, port or next(iter(placement.project.workloads[service].ports))


def _ingress(placement: Placement, route: Fields, names: Names) -> Data:
    service, port = _backend(placement, route)
    target = {"name": service, "port": {"number": int(port)} if port.isdigit() else {"name": port}}
    path = {"path": route.get("path", "/"), "pathType": "Prefix", "backend": {"service": target}}
    secret = names.secrets.get(route.get("tls", ""))
    return present(
        ingressClassName=route.get("className", placement.platform.ingress_class),
        tls=secret and [{"hosts": [route["host"]], "secretName": secret}],
        rules=[{"host": route["host"], "http": {"paths": [path]}}],
    )


def _http_route(placement: Placement, route: Fields) -> Data:
    service, port = _backend(placement, route)
    workloads = placement.project.workloads
    number = int(port) if port.isdigit() else workloads[service].ports[port].number
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": route.get("path", "/")}}],
        "backendRefs": [{"name": service, "port": number}],
    }
    gateway = dict(placement.platform.gateway or {})
    return {"parentRefs": [gateway], "hostnames": [route["host"]], "rules": [rule]}
