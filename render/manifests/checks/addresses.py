"""The hosts and paths that routes answer for, so that two never claim one in silence."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Problems
from render.estate.resolve import Resolved
from render.kube.objects import Body, annotations, dig, list_at
from render.manifests.item import Item
from render.manifests.link import repeats

_CANARY = "nginx.ingress.kubernetes.io/canary"


class RouteAddress(NamedTuple):
    cluster: str
    entrance: str
    """An IngressClass, or a Gateway with its listener."""
    host: str
    path: str


def addresses(cluster: str, items: Sequence[Item]) -> list[RouteAddress]:
    return [address for item in items for address in _addresses(cluster, item.body)]


def warn_of_shared_addresses(
    placements: Sequence[Resolved],
    claimed: Sequence[Sequence[RouteAddress]],
    items_of: Callable[[Resolved], list[Item]],
    problems: Problems,
) -> None:
    """Warn of two routes for one address. `claimed` has the `addresses` of each Placement."""

    def claimants(number: int, address: RouteAddress) -> list[Item]:
        items = items_of(placements[number])
        return [item for item in items if address in _addresses(address.cluster, item.body)]

    for address, first, later in repeats(claimed):
        one, other = claimants(first, address)[0], claimants(later, address)[-1]
        a, b = placements[first].placement, placements[later].placement
        cause = (
            f"{address.host}{address.path} on cluster '{address.cluster}' leads to both "
            f"{other.id} of {b} and {one.id} of {a}, and only one will get its requests"
        )
        fix = "give one of them another host or path"
        if a.environment.name != b.environment.name:
            fix = "give each environment a host of its own, with vars or under environments"
        problems.warn(other.origin(), Code.DUPLICATE, cause, fix)


def _addresses(cluster: str, body: Body) -> Sequence[RouteAddress]:
    if (read := _READERS.get(body["kind"])) is None:
        return ()
    return [
        RouteAddress(cluster, entrance, host, path.rstrip("/") or "/")
        for entrance, host, path in dict.fromkeys(read(body))
    ]


def _of_ingress(body: Body) -> Iterator[tuple[str, str, str]]:
    notes = annotations(body)
    name = dig(body, "spec", "ingressClassName") or notes.get("kubernetes.io/ingress.class")
    if _CANARY in notes:
        return
    for rule in list_at(body, "spec", "rules"):
        for path in list_at(rule, "http", "paths"):
            if isinstance(host := dig(rule, "host"), str) and dig(path, "pathType") == "Prefix":
                yield str(name), host, str(path.get("path", "/"))


def _of_http_route(body: Body) -> Iterator[tuple[str, str, str]]:
    """List a route's addresses, less matches on a header or a method, which share their path."""
    paths = [
        str(dig(match, "path", "value") or "/")
        for rule in list_at(body, "spec", "rules")
        for match in list_at(rule, "matches") or [{}]
        if isinstance(match, dict) and match.keys() <= {"path"}
        if dig(match, "path", "type") in (None, "PathPrefix")
    ]
    for parent in list_at(body, "spec", "parentRefs"):
        namespace = dig(parent, "namespace") or body["metadata"].get("namespace")
        gateway = f"{namespace}/{dig(parent, 'name')}:{dig(parent, 'sectionName')}"
        for host in list_at(body, "spec", "hostnames"):
            yield from ((gateway, str(host), path) for path in paths)


_READERS = {"Ingress": _of_ingress, "HTTPRoute": _of_http_route}
