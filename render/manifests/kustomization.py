"""The Flux Kustomization that applies one Placement."""

from collections.abc import Iterable

from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.diagnostics import Code, refusal
from render.kube.marks import FOREIGN_DEPENDENCIES
from render.manifests.item import Data, Item, generated, new_object, present

# Not claims: one that waits for its first consumer is never Bound, and would block dependants.
_CHECKED = {kinds.DEPLOYMENT, kinds.STATEFUL_SET, ("apps", "DaemonSet"), kinds.HELM_RELEASE}
_PATCHABLE = {
    "deletionPolicy",
    "healthCheckExprs",
    "healthChecks",
    "interval",
    "retryInterval",
    "serviceAccountName",
    "suspend",
    "timeout",
}


def project_folder(key: tuple[str, str]) -> str:
    return f"rendered/projects/{key[0]}/{key[1]}"


def kustomization(resolved: Resolved, items: Iterable[Item]) -> Item:
    placement = resolved.placement
    flux, project = placement.platform.flux, placement.project
    foreign = [] if project.retire else sorted(n for n in project.depends_on if "/" in n)
    depends_on = [{"name": name} for name in resolved.ties.after.values()]
    depends_on += ({"name": n.split("/")[1], "namespace": n.split("/")[0]} for n in foreign)
    checked = [] if project.retire else [item for item in items if item.kind in _CHECKED]
    spec = present(
        interval=flux.interval,
        retryInterval="1m",
        timeout="5m",
        sourceRef=dict(flux.source),
        path=f"./{flux.path}{project_folder(placement.key)}",
        prune=True,
        decryption=flux.decryption,
        dependsOn=depends_on,
        healthChecks=[_health_check(item) for item in checked],
    )
    notes = {FOREIGN_DEPENDENCIES: ",".join(foreign)} if foreign else None
    api_version = "kustomize.toolkit.fluxcd.io/v1"
    name = placement.kustomization
    body = new_object(placement, api_version, "Kustomization", name, notes, spec=spec)
    body["metadata"]["namespace"] = flux.namespace
    file = f"rendered/clusters/{placement.cluster}/{'-'.join(placement.key)}.yaml"
    return generated(placement, body, file, "name", key=project.name)


def refuse_unsafe_patch(before: Item, after: Item) -> None:
    """No patch may make Flux transform the files, force, or stop pruning."""
    old, new = before.body["spec"], after.body.get("spec")
    new = new if isinstance(new, dict) else {}
    if changed := sorted(
        k for k in (old.keys() | new.keys()) - _PATCHABLE if old.get(k) != new.get(k)
    ):
        raise refusal(
            after.authors[-1](),
            Code.MARKER_AGAINST_RULE,
            f"a patch cannot change the Kustomization's {', '.join(changed)}",
            "use dependsOn, durability or retire; a patch may set " + ", ".join(sorted(_PATCHABLE)),
        )


def _health_check(item: Item) -> Data:
    _, kind, namespace, name = item.id
    return present(apiVersion=item.body["apiVersion"], kind=kind, name=name, namespace=namespace)
