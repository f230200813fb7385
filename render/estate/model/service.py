"""How a workload is reached: its Service, who may connect, and what Prometheus scrapes."""

from collections.abc import Mapping
from typing import NamedTuple

from render.estate.model.container import Port
from render.kube.objects import Body, dig, list_at


class Service(NamedTuple):
    name: str
    type: str | None
    ports: Mapping[str, Port]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    rest: Body

    def lists_port(self, port: str) -> bool:
        """Say whether `spec.ports` has one of that number."""
        return any(str(dig(each, "port")) == port for each in list_at(self.rest, "ports"))


class SecretKey(NamedTuple):
    secret: str
    key: str


class Metrics(NamedTuple):
    port: str
    endpoint: Body
    """The port, the path and the timings, as a monitor takes them."""
    bearer_token: SecretKey | None
    kind: str | None
    """Of the monitor, if it is given."""


def parse_service(name: str, written: bool | Body, ports: Mapping[str, Port]) -> Service | None:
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


def parse_metrics(fields: Body) -> Metrics:
    names = ("port", "path", "interval", "scrapeTimeout")
    return Metrics(
        port=fields["port"],
        endpoint={name: fields[name] for name in names if name in fields},
        bearer_token=SecretKey(**fields["bearerToken"]) if "bearerToken" in fields else None,
        kind=fields.get("kind"),
    )


def is_address_range(peer: str) -> bool:
    """Say whether an item of `allowFrom` is meant as one."""
    return "/" in peer
