"""The Flux Kustomization that applies one Placement."""

from collections.abc import Sequence

from render.diagnostics import Code, Problems, refusal
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube.marks import FOREIGN_DEPENDENCIES
from render.kube.objects import Body, mapping_at
from render.manifests import readiness
from render.manifests.item import Item, generated, new_object, present
from render.manifests.patches import Patch, apply_patch

TIMEOUT = "5m"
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


def kustomization(
    resolved: Resolved, items: Sequence[Item], patches: Sequence[Patch], problems: Problems
) -> Item:
    """Make the Kustomization that applies `items`, with the patches that aim at it."""
    awaited = [] if resolved.placement.project.retire else items
    if any("healthChecks" in mapping_at(patch.merge, "spec") for patch in patches):
        waiting = present(healthChecks=readiness.health_checks(awaited))
    else:
        waiting = readiness.wait_fields(awaited)
    item = _unpatched(resolved, waiting)
    for patch in patches:
        with problems:
            [patched] = apply_patch(patch, [item])
            _refuse_unsafe_patch(item, patched)
            item = patched
    spec = readiness.without_waiting_for_others(item.body["spec"], items)
    return item._replace(body=item.body | {"spec": spec})


def _unpatched(resolved: Resolved, waiting: Body) -> Item:
    placement = resolved.placement
    flux, project = placement.platform.flux, placement.project
    home = placement.flux_namespace
    depends_on = [_dependency(other, home) for other in resolved.relations.after.values()]
    foreign = [] if project.retire else sorted(name for name in project.depends_on if "/" in name)
    for reference in foreign:
        namespace, _, name = reference.partition("/")
        depends_on.append({"name": name, "namespace": namespace})
    source = dict(flux.source)
    if home != flux.namespace:
        source.setdefault("namespace", flux.namespace)
    spec = present(
        interval=project.flux.interval or flux.interval,
        retryInterval=project.flux.retry_interval or flux.retry_interval,
        timeout=project.flux.timeout or TIMEOUT,
        sourceRef=source,
        path=f"./{flux.path}{placement.folder}",
        prune=True,
        decryption=placement.decryption,
        postBuild=present(substituteFrom=project.flux.substitute_from),
        dependsOn=depends_on,
        **waiting,
    )
    notes = {FOREIGN_DEPENDENCIES: ",".join(foreign)} if foreign else None
    api_version = "kustomize.toolkit.fluxcd.io/v1"
    name = placement.kustomization
    body = new_object(placement, api_version, "Kustomization", name, notes, spec=spec)
    body["metadata"]["namespace"] = home
    return generated(placement, body, placement.kustomization_file, "name", key=project.name)


def _dependency(other: Placement, home: str) -> Body:
    there = other.flux_namespace
    return present(name=other.kustomization, namespace=None if there == home else there)


def _refuse_unsafe_patch(before: Item, after: Item) -> None:
    """Refuse a patch that would make Flux transform the files, force, or stop pruning."""
    old, new = before.body["spec"], mapping_at(after.body, "spec")
    fixed = (old.keys() | new.keys()) - PATCHABLE
    changed = sorted(field for field in fixed if old.get(field) != new.get(field))
    if changed:
        raise refusal(
            after.authors[-1](),
            Code.MARKER_AGAINST_RULE,
            f"a patch cannot change the Kustomization's {', '.join(changed)}",
            "use dependsOn, durability or retire; a patch may set " + ", ".join(sorted(PATCHABLE)),
        )
