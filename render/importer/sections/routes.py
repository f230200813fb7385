"""Ingresses and HTTPRoutes."""

from collections.abc import Mapping, Sequence

from render.importer.draft import Draft
from render.kube.objects import Body, annotations, dig, labels, list_at, mapping_at, object_id
from render.manifests.item import present

INGRESS = ("networking.k8s.io", "Ingress")
HTTP_ROUTE = ("gateway.networking.k8s.io", "HTTPRoute")


def add_routes(draft: Draft) -> None:
    for kind, fields_of in ((INGRESS, _ingress), (HTTP_ROUTE, _http_route)):
        for body in draft.find(kind):
            name = object_id(body).name
            is_literal = "${" not in repr(body.get("spec"))
            if is_literal and _first(body, "spec", "rules") and draft.takes(("routes", name), body):
                metadata = present(labels=labels(body), annotations=annotations(body))
                draft.put("routes", name, fields_of(draft, body) | metadata)


def gateway_name(parent: Mapping[str, object], namespace: str) -> str:
    """Spell a Gateway as a spec does, for a route in that namespace."""
    listener = f":{parent['sectionName']}" if "sectionName" in parent else ""
    return f"{parent.get('namespace', namespace)}/{parent.get('name')}{listener}"


def _first(value: object, *path: str) -> Body:
    return next((item for item in list_at(value, *path) if isinstance(item, dict)), {})


def _ingress(draft: Draft, body: Body) -> Body:
    path = _first(_first(body, "spec", "rules"), "http", "paths")
    service, class_name = (
        mapping_at(path, "backend", "service"),
        dig(body, "spec", "ingressClassName"),
    )
    port = dig(service, "port", "name") or dig(service, "port", "number")
    hosts = [dig(rule, "host") for rule in list_at(body, "spec", "rules")]
    secret = _first(body, "spec", "tls").get("secretName")
    return _route(draft, hosts, path.get("path"), service.get("name"), port) | present(
        tls=secret and draft.secret(secret),
        className=class_name != draft.subject.platform.ingress_class and class_name,
    )


def _http_route(draft: Draft, body: Body) -> Body:
    rule, subject = _first(body, "spec", "rules"), draft.subject
    backend, path = _first(rule, "backendRefs"), dig(_first(rule, "matches"), "path", "value")
    parents = [each for each in list_at(body, "spec", "parentRefs") if isinstance(each, dict)]
    gateways = [gateway_name(parent, subject.namespace) for parent in parents]
    usual = subject.platform.gateway and [gateway_name(subject.platform.gateway, subject.namespace)]
    hosts = list_at(body, "spec", "hostnames")
    fields = _route(draft, hosts, path, backend.get("name"), backend.get("port"))
    return fields | present(gateway=gateways != usual and _one_or_all(gateways))


def _route(draft: Draft, hosts: list[object], path: object, service: object, port: object) -> Body:
    target = service
    for name, workload in draft.fields.get("workloads", {}).items():
        served = draft.guesses.get(("workloads", name, "service"))
        if served and served.objects[0].name == service and "namespace" not in workload:
            target = name
    return present(host=_one_or_all(hosts), path=path != "/" and path, to=f"{target}:{port}")


def _one_or_all(values: Sequence[object]) -> object:
    return values[0] if len(values) == 1 else values
