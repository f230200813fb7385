"""A route: hosts and a path that lead to a Service."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.estate.model.service import Service
from render.estate.model.values import one_or_many
from render.kube.objects import Body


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

    def gateways(self, default: Mapping[str, str] | None) -> Sequence[Mapping[str, str]]:
        """List the parents of its HTTPRoute; none if it is an Ingress."""
        if self.own_gateways or self.class_name or not default:
            return self.own_gateways
        return [default]

    def port_of(self, service: Service) -> str | None:
        """Name the port that it means. A number is the Service's, or else the container's."""
        ports = service.ports
        if not self.port:
            return next(iter(ports)) if len(ports) == 1 else None
        meant = [name for name in ports if self.port in (name, str(ports[name].on_service))]
        meant += (name for name in ports if self.port == str(ports[name].number))
        return meant[0] if meant else None


def parse_route(name: str, fields: Body) -> Route:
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
