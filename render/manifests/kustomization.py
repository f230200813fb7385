"""The Flux Kustomization that applies one Placement."""

from collections.abc import Iterable

from render.diagnostics import Code, refusal
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.marks import FOREIGN_DEPENDENCIES
from render.kube.objects import dig
from render.layout import RENDERED_CLUSTERS
from render.manifests.item import Data, Item, generated, new_object, present

RETRY_INTERVAL, TIMEOUT = "1m", "5m"
# Not claims: one that waits for its first consumer is never Bound, and would block dependants.
CHECKED = {kinds.DEPLOYMENT, kinds.STATEFUL_SET, ("apps", "DaemonSet"), kinds.HELM_RELEASE}
PATCHABLE = {
    "deletionPolicy",
    "healthCheckExprs",
    "healthChecks",
    "interval",
    "retryInterval",
    "serviceAccountName",
    "suspend",
    "timeout",
}


def kustomization(resolved: Resolved, items: Iterable[Item]) -> Item:
    placement = resolved.placement
    flux, project = placement.platform.flux, placement.project
    foreign = [] if project.retire else sorted(n for n in project.depends_on if "/" in n)
    home = placement.flux_namespace
    depends_on = [_dependency(other, home) for other in resolved.ties.after.values()]
    depends_on += ({"name": n.split("/")[1], "namespace": n.split("/")[0]} for n in foreign)
    checked = [] if project.retire else [item for item in items if _is_checked(item)]
    source = dict(flux.source)
    if home != flux.namespace:
        source.setdefault("namespace", flux.namespace)
    spec = present(
        interval=project.flux.get("interval", flux.interval),
        retryInterval=RETRY_INTERVAL,
        timeout=project.flux.get("timeout", TIMEOUT),
        sourceRef=source,
        path=f"./{flux.path}{placement.folder}",
        prune=True,
        decryption=placement.decryption,
        postBuild=present(substituteFrom=project.flux.get("substituteFrom")),
        dependsOn=depends_on,
        healthChecks=[_health_check(item) for item in checked],
    )
    notes = {FOREIGN_DEPENDENCIES: ",".join(foreign)} if foreign else None
    api_version = "kustomize.toolkit.fluxcd.io/v1"
    name = placement.kustomization
    body = new_object(placement, api_version, "Kustomization", name, notes, spec=spec)
    body["metadata"]["namespace"] = home
    file = f"{RENDERED_CLUSTERS}/{placement.cluster}/{'-'.join(placement.key)}.yaml"
    return generated(placement, body, file, "name", key=project.name)


def refuse_unsafe_patch(before: Item, after: Item) -> None:
    """No patch may make Flux transform the files, force, or stop pruning."""
    old, new = before.body["spec"], after.body.get("spec")
    new = new if isinstance(new, dict) else {}
    if changed := sorted(
        k for k in (old.keys() | new.keys()) - PATCHABLE if old.get(k) != new.get(k)
    ):
        raise refusal(
            after.authors[-1](),
            Code.MARKER_AGAINST_RULE,
            f"a patch cannot change the Kustomization's {', '.join(changed)}",
            "use dependsOn, durability or retire; a patch may set " + ", ".join(sorted(PATCHABLE)),
        )


def _dependency(other: Placement, home: str) -> Data:
    there = other.flux_namespace
    return present(name=other.kustomization, namespace=None if there == home else there)


def _is_checked(item: Item) -> bool:
    """A workload's Job counts, so that what depends on the Project waits for it to end."""
    kind = item.kind
    if kind == kinds.JOB and item.key:
        return not dig(item.body, "spec", "suspend")
    return kind in CHECKED


def _health_check(item: Item) -> Data:
    _, kind, namespace, name = item.id
    return present(apiVersion=item.body["apiVersion"], kind=kind, name=name, namespace=namespace)
