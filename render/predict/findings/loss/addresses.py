"""`address-lost`: a LoadBalancer Service is replaced, and the new one gets another address."""

from collections.abc import Iterator

from render.kube.kinds import SERVICE
from render.kube.objects import Body, annotations, dig, group_kind
from render.predict.findings.wording import finding, intent, will_be
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_ADDRESS_ANNOTATIONS = (
    "io.cilium/lb-ipam-ips",
    "kube-vip.io/loadbalancerIPs",
    "lbipam.cilium.io/ips",
    "metallb.io/loadBalancerIPs",
    "metallb.universe.tf/loadBalancerIPs",
    "networking.gke.io/load-balancer-ip-addresses",
    "service.beta.kubernetes.io/aws-load-balancer-eip-allocations",
    "service.beta.kubernetes.io/azure-load-balancer-ipv4",
    "service.beta.kubernetes.io/azure-pip-name",
)


def address_lost(result: ClusterResult) -> Iterator[Finding]:
    arriving = [
        key
        for key, changed in result.objects.items()
        if changed.action in (Action.CREATED, Action.RECREATED)
        and _is_balancer(result.head.body(key))
    ]
    for key, risk in result.risks.items():
        old = result.base.body(key)
        if not _is_balancer(old):
            continue
        heirs = [key] if key in arriving else [x for x in arriving if _succeeds(result, x, key)]
        if not heirs or any(_addresses(old) & _addresses(result.head.body(x)) for x in heirs):
            continue
        what = "created again" if heirs == [key] else f"replaced by {heirs[0]}"
        yield finding(
            result,
            key,
            FindingCode.ADDRESS_LOST,
            Severity.WARNING,
            f"{will_be(risk.certain)} deleted and {what}. Its load balancer goes, and the new one "
            "may get another address.",
            "First reserve its address, and ask for that in the manifest.",
            chain=risk.losses[0].chain,
            intended=intent(result, key),
        )


def _is_balancer(body: Body) -> bool:
    return group_kind(body) == SERVICE and dig(body, "spec", "type") == "LoadBalancer"


def _succeeds(result: ClusterResult, new: Key, old: Key) -> bool:
    """Tell whether a new Service looks like the old one under another name or namespace."""
    if new.id.name == old.id.name or new.id.namespace != old.id.namespace:
        return new.id.name == old.id.name
    was, now = result.base.body(old), result.head.body(new)
    return any(
        dig(was, "spec", field) == dig(now, "spec", field) for field in ("selector", "ports")
    )


def _addresses(body: Body) -> set[str]:
    """List the addresses that a Service asks for."""
    asked = (dig(body, "spec", "loadBalancerIP"), *map(annotations(body).get, _ADDRESS_ANNOTATIONS))
    return {str(address) for address in asked if address}
