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
    defined = {dig(item.body, "spec", "group") for item in items if item.kind == kinds.CRD}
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
        if "external" in secret:
            yield "secret stores", secret["external"]["store"]
        elif "existing" in secret:
            yield "Secrets", f"{namespace}/{key}"
        # Flux never updates a placeholder, so a later consumer must be allowed by hand.
        if key in ties.readers and secret.keys() & {"existing", "filled", "copy"}:
            readers = ", ".join(sorted(set(ties.readers[key])))
            yield "Secrets that allow replication", f"{namespace}/{key} (to {readers})"
    if not placement.owns_namespace and not ties.host:
        yield "namespaces", namespace
    yield from (("Kustomizations", name) for name in project.depends_on if "/" in name)
    for route in project.routes.values() if placement.platform.gateway else ():
        if "tls" in route and "className" not in route:
            yield "certificates on the Gateway", route["host"]
