"""What a cluster must already provide for a Placement to work."""

from collections.abc import Iterator, Sequence

from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.objects import dig
from render.manifests.item import Item

Need = tuple[str, str]
"""A heading, and one thing under it."""


def needs(resolved: Resolved, items: Sequence[Item]) -> Iterator[Need]:
    placement, ties = resolved
    project, namespace = placement.project, placement.namespace
    written = (item for item in items if item.authors)
    defined = {dig(item.body, "spec", "group") for item in written if item.kind == kinds.CRD}
    for item in items:
        group, kind = item.kind
        if group not in kinds.BUILT_IN_GROUPS and group not in defined:
            yield "CRDs", f"{kind}.{group}"
        if item.secret_source == "copy":
            yield "controllers", "kubernetes-replicator"
        elif item.secret_source == "filled":
            yield "Secrets to fill", f"{item.id.namespace}/{item.id.name}"
    for copy in ties.copies.values():
        if not copy.project and copy.is_rendered:
            yield "Secrets that allow replication", f"{copy.source} (to {namespace})"
    for key, secret in project.secrets.items():
        if store := dig(secret.sources, "external", "store"):
            yield "secret stores", store
        elif "existing" in secret.sources:
            yield "Secrets", f"{namespace}/{key}"
        # None of these is ever updated, so a later consumer must be allowed by hand.
        is_generated = dig(secret.sources, "external", "generate")
        is_unmanaged = secret.sources.keys() & {"existing", "filled", "copy"}
        if key in ties.readers and (is_generated or is_unmanaged):
            readers = ", ".join(sorted(set(ties.readers[key])))
            yield "Secrets that allow replication", f"{namespace}/{key} (to {readers})"
    if not placement.owns_namespace and not ties.host:
        yield "namespaces", namespace
    yield from (("Kustomizations", name) for name in project.depends_on if "/" in name)
    for route in project.routes.values():
        if route.tls and route.gateways(placement.platform):
            yield from (("certificates on the Gateway", host) for host in route.hosts)
    for workload in project.workloads.values():
        for claim in workload.existing_claims:
            if not (ties.host and claim in ties.host.project.claims):
                yield "claims", f"{workload.namespace or namespace}/{claim}"
        if workload.autoscaling:
            yield "controllers", "metrics-server"
    flux = placement.platform.flux
    if placement.flux_namespace != flux.namespace:
        yield "namespaces", placement.flux_namespace
        if key := dig(placement.decryption, "secretRef", "name"):
            yield "Secrets", f"{placement.flux_namespace}/{key}"
