"""`address-lost`: a LoadBalancer Service is replaced, and the new one gets another address."""

from collections.abc import Iterator

from render.kube.kinds import SERVICE
from render.kube.objects import Body, annotations, dig, group_kind
from render.predict.findings.wording import finding, why_disposable
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_PINS = (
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
"""Annotations that ask for a particular address."""


def address_lost(result: ClusterResult) -> Iterator[Finding]:
    arriving = {
        key: changed.after.body
        for key, changed in result.objects.items()
        if changed.after
        and _is_balancer(changed.after.body)
        and changed.action in (Action.CREATED, Action.RECREATED)
    }
    for key, changed in result.objects.items():
        if not (changed.risk and changed.before and _is_balancer(old := changed.before.body)):
            continue
        heirs = [key] if key in arriving else [x for x in arriving if _succeeds(result, x, key)]
        if heirs and not any(_pinned(old) & _pinned(arriving[heir]) for heir in heirs):
            what = "created again" if heirs == [key] else f"replaced by {heirs[0]}"
            yield finding(
                result,
                key,
                FindingCode.ADDRESS_LOST,
                Severity.WARNING,
                f"{'is' if changed.risk.certain else 'may be'} deleted and {what}. Its load "
                "balancer goes, and the new one may get another address.",
                "Keep the Service, or first reserve its address and ask for it in the manifest.",
                chain=changed.risk.losses[0].chain,
                intended=why_disposable(old),
            )


def _is_balancer(body: Body) -> bool:
    return group_kind(body) == SERVICE and dig(body, "spec", "type") == "LoadBalancer"


def _succeeds(result: ClusterResult, new: Key, old: Key) -> bool:
    """Whether a new Service looks like the old one under another name or namespace."""
    if new.id.name == old.id.name or new.id.namespace != old.id.namespace:
        return new.id.name == old.id.name
    was, now = result.base.body(old), result.head.body(new)
    return any(dig(was, "spec", x) == dig(now, "spec", x) for x in ("selector", "ports"))


def _pinned(body: Body) -> set[str]:
    asked = (dig(body, "spec", "loadBalancerIP"), *map(annotations(body).get, _PINS))
    return {str(address) for address in asked if address}
