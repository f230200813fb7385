"""When a Placement's Kustomization counts as ready.

It has `wait: true`, and names no object. A list of `healthChecks` lives in the Kustomization's
spec, which Flux may update after the objects: it would then wait for a workload that is gone.
"""

from collections.abc import Sequence

from render.kube import kinds
from render.kube.objects import Body, GroupKind, dig, group_kind, list_at
from render.manifests.item import Item, present

AWAITED = {
    kinds.DEPLOYMENT,
    kinds.STATEFUL_SET,
    ("apps", "DaemonSet"),
    kinds.JOB,
    kinds.HELM_RELEASE,
}
# Their objects report no readiness, or are the sources that a release waits for anyway.
_HARMLESS_GROUPS = {
    "gateway.networking.k8s.io",
    "generators.external-secrets.io",
    "monitoring.coreos.com",
    kinds.SOURCE_GROUP,
}


def wait_fields(items: Sequence[Item]) -> Body:
    """Give the fields that make Flux wait for the workloads and the releases."""
    return {"wait": True} if any(map(_is_awaited, items)) else {}


def health_checks(items: Sequence[Item]) -> list[Body]:
    """Name what Flux is to wait for. `wait` would override the checks that a patch adds."""
    checks = []
    for item in filter(_is_awaited, items):
        _, kind, namespace, name = item.id
        api_version = item.body["apiVersion"]
        checks.append(present(apiVersion=api_version, kind=kind, name=name, namespace=namespace))
    return checks


def _is_awaited(item: Item) -> bool:
    if item.kind != kinds.JOB:
        return item.kind in AWAITED
    is_from_manifest = item.authors and not item.key
    return not is_from_manifest and not dig(item.body, "spec", "suspend")


def without_waiting_for_others(spec: Body, items: Sequence[Item]) -> Body:
    """Count claims and custom resources as ready, unless a patch says when they are.

    A claim that waits for its first consumer may never be bound. Claims are listed even while
    there is none, since the first one can arrive before this spec does.
    """
    if not spec.get("wait"):
        return spec
    versions = {kinds.CLAIM: "v1"}
    for item in items:
        if _may_stay_unready(item.kind):
            versions.setdefault(item.kind, item.body["apiVersion"])
    expressions = list(list_at(spec, "healthCheckExprs"))
    patched = {group_kind(each) for each in expressions if isinstance(each, dict)}
    for (group, kind), api_version in sorted(versions.items()):
        if (group, kind) not in patched and (group, "") not in patched:
            expressions.append({"apiVersion": api_version, "kind": kind, "current": "true"})
    return spec | {"healthCheckExprs": expressions}


def _may_stay_unready(kind: GroupKind) -> bool:
    if kind in AWAITED or kind[0] in _HARMLESS_GROUPS:
        return False
    return kind[0] not in kinds.BUILT_IN_GROUPS or kind == ("", "Pod")
