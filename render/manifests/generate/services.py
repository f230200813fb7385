"""A workload's Service, its NetworkPolicy and its monitor."""

from collections.abc import Iterator, Sequence

from render.estate.model.service import Metrics, Service, is_address_range
from render.estate.model.workload import Workload
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube.marks import WORKLOAD
from render.kube.merging import merge
from render.kube.objects import Body
from render.manifests.item import Names, new_object, present


def network_objects(resolved: Resolved, workload: Workload, names: Names) -> Iterator[Body]:
    placement = resolved.placement
    if workload.service:
        yield _service(placement, workload, workload.service)
    if workload.allow_from is not None:
        yield _network_policy(resolved, workload, workload.allow_from)
    if workload.metrics:
        yield _monitor(placement, workload, workload.metrics, names)


def _service(placement: Placement, workload: Workload, service: Service) -> Body:
    ports = [
        present(
            name=name,
            port=port.on_service,
            targetPort=name,
            protocol=port.protocol,
            nodePort=port.on_node,
        )
        for name, port in service.ports.items()
    ]
    spec = present(type=service.type, selector=dict(workload.selector), ports=ports)
    if service.rest:
        spec = merge(spec, service.rest, by_name=True)
    labels = {**service.labels, WORKLOAD: workload.name} if workload.metrics else service.labels
    return new_object(
        placement, "v1", "Service", service.name, service.annotations, labels, spec=spec
    )


def _network_policy(resolved: Resolved, workload: Workload, allowed: Sequence[str]) -> Body:
    peers: list[Body] = [{"podSelector": {}}]
    for peer in allowed:
        if is_address_range(peer):
            peers.append({"ipBlock": {"cidr": peer}})
        else:
            named = {"kubernetes.io/metadata.name": resolved.relations.namespaces.get(peer, peer)}
            peers.append({"namespaceSelector": {"matchLabels": named}})
    spec = {
        "podSelector": {"matchLabels": dict(workload.selector)},
        "policyTypes": ["Ingress"],
        "ingress": [{"from": peers}],
    }
    api_version = "networking.k8s.io/v1"
    return new_object(resolved.placement, api_version, "NetworkPolicy", workload.name, spec=spec)


def _monitor(placement: Placement, workload: Workload, metrics: Metrics, names: Names) -> Body:
    endpoint = dict(metrics.endpoint)
    if token := metrics.bearer_token:
        credentials = {"name": names.secrets[token.secret], "key": token.key}
        endpoint["authorization"] = {"credentials": credentials}
    is_served = workload.service and metrics.port in workload.service.ports
    kind = metrics.kind or ("ServiceMonitor" if is_served else "PodMonitor")
    if kind == "ServiceMonitor":
        spec = {"selector": {"matchLabels": {WORKLOAD: workload.name}}, "endpoints": [endpoint]}
    else:
        selector = {"matchLabels": dict(workload.selector)}
        spec = {"selector": selector, "podMetricsEndpoints": [endpoint]}
    labels = placement.platform.monitoring
    api_version = "monitoring.coreos.com/v1"
    return new_object(placement, api_version, kind, workload.name, None, labels, spec=spec)
