"""What a cluster must already provide: all that the objects name, less what the tree has."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from render.diagnostics import Code, Problems
from render.estate.model.secret import Copied, Existing, External, Filled
from render.estate.model.workload import Workload
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.graph import reachable
from render.kube import kinds
from render.kube.objects import Body, GroupKind, ObjectId, defined_kind, dig, list_at, pod_spec
from render.kube.references import products, references
from render.manifests.item import Item
from render.manifests.readiness import AWAITED

_GATEWAY = ("gateway.networking.k8s.io", "Gateway")
_HTTP_ROUTE = ("gateway.networking.k8s.io", "HTTPRoute")
_INGRESS = ("networking.k8s.io", "Ingress")
_GENERATORS = "generators.external-secrets.io"
_HEADINGS: Mapping[GroupKind, str] = {
    kinds.CLAIM: "claims",
    kinds.CONFIG_MAP: "ConfigMaps",
    kinds.HELM_RELEASE: "HelmReleases",
    kinds.KUSTOMIZATION: "Kustomizations",
    kinds.NAMESPACE: "namespaces",
    kinds.SECRET: "Secrets",
    kinds.SERVICE_ACCOUNT: "ServiceAccounts",
    kinds.STORAGE_CLASS: "storage classes",
    kinds.VOLUME: "PersistentVolumes",
    ("external-secrets.io", "ClusterSecretStore"): "secret stores",
    ("external-secrets.io", "SecretStore"): "secret stores",
    ("networking.k8s.io", "IngressClass"): "ingress classes",
    ("node.k8s.io", "RuntimeClass"): "runtime classes",
    ("scheduling.k8s.io", "PriorityClass"): "priority classes",
    _GATEWAY: "Gateways",
}
"""The things under these are `name`, or `namespace/name`. Any other has its kind in front."""
_HEADINGS_OF_GROUPS = {kinds.SOURCE_GROUP: "sources", _GENERATORS: "generators"}
_NAMING_OTHERS = {kinds.CLAIM, kinds.EXTERNAL_SECRET, kinds.KUSTOMIZATION, _INGRESS}
"""The generated kinds, besides workloads, whose short fields can name someone else's object."""


class Need(NamedTuple):
    heading: str
    thing: str


_ON_EVERY_CLUSTER = {
    Need("CRDs", "Kustomization.kustomize.toolkit.fluxcd.io"),
    Need("namespaces", "default"),
    Need("namespaces", "flux-system"),
    Need("namespaces", "kube-system"),
    Need("priority classes", "system-cluster-critical"),
    Need("priority classes", "system-node-critical"),
    Need("sources", "GitRepository/flux-system/flux-system"),
}


class Exchange(NamedTuple):
    """What one Placement needs of its cluster, and what it gives to the others."""

    needed: Set[Need] = frozenset()
    awaited: Set[Need] = frozenset()
    """The part of `needed` without which its Kustomization is never ready."""
    provided: Set[Need] = frozenset()


def exchange_of(resolved: Resolved, items: Sequence[Item]) -> Exchange:
    """Work out both from a Placement's finished objects."""
    placement = resolved.placement
    provided = set(_provided(placement, items))
    needed = set(_declared_needs(resolved))
    awaited: set[Need] = set()
    for item in items:
        awaited.update(_needs_to_be_applied(item))
        needed.update(_needs_of_features(item))
        if _may_name_others(item, placement):
            named = (_need_for(name) for name in _named_objects(item))
            (awaited if item.kind in AWAITED else needed).update(named)
    met = provided | _ON_EVERY_CLUSTER
    return Exchange((needed | awaited) - met, awaited - met, provided)


def cluster_needs(
    placements: Sequence[Resolved], exchanges: Sequence[Exchange]
) -> dict[str, set[Need]]:
    """List, for each cluster, what no Project on it provides."""
    needed: dict[str, set[Need]] = {}
    for (placement, _), exchange in zip(placements, exchanges, strict=True):
        needed.setdefault(placement.cluster, set()).update(exchange.needed)
    for (placement, _), exchange in zip(placements, exchanges, strict=True):
        needed[placement.cluster] -= exchange.provided
    return needed


def warn_of_deadlocks(
    placements: Sequence[Resolved], exchanges: Sequence[Exchange], problems: Problems
) -> None:
    """Find a Project that cannot get ready without something from one that waits for it."""
    waiting: dict[tuple[str, Need], list[Placement]] = {}
    for (placement, _), exchange in zip(placements, exchanges, strict=True):
        for need in exchange.awaited:
            waiting.setdefault((placement.cluster, need), []).append(placement)
    earlier = {
        (placement.cluster, placement.key): [
            (other.cluster, other.key) for other in relations.after.values()
        ]
        for placement, relations in placements
    }
    for (provider, _), exchange in zip(placements, exchanges, strict=True):
        start = (provider.cluster, provider.key)
        for need in exchange.provided:
            for user in waiting.get((provider.cluster, need), ()):
                if (user.cluster, user.key) in reachable([start], earlier.__getitem__):
                    _warn_of_deadlock(user, need, provider, problems)


def _warn_of_deadlock(user: Placement, need: Need, provider: Placement, problems: Problems) -> None:
    first, second = user.project.name, provider.project.name
    cause = (
        f"on a new cluster, neither '{first}' nor '{second}' would start: '{second}' waits until "
        f"'{first}' is ready, which needs {need.thing} ({need.heading}) from '{second}'"
    )
    fix = f"drop the dependsOn or the copied Secret that makes it wait, or move that to '{first}'"
    problems.warn(provider.at("dependsOn"), Code.CYCLE, cause, fix)


def _need_for(name: ObjectId) -> Need:
    if heading := _HEADINGS.get(name.group_kind):
        return Need(heading, f"{name.namespace}/{name.name}".removeprefix("/"))
    return Need(_HEADINGS_OF_GROUPS.get(name.group, "other objects"), str(name))


def _definition_of(kind: GroupKind) -> Need:
    return Need("CRDs", f"{kind[1]}.{kind[0]}")


def _provided(placement: Placement, items: Sequence[Item]) -> Iterator[Need]:
    for item in items:
        kind = item.kind
        if kind in _HEADINGS or kind[0] not in kinds.BUILT_IN_GROUPS:
            yield from map(_need_for, [item.id, *products(item.body)])
        elif kind == kinds.CRD:
            yield _definition_of(defined_kind(item.body))
        if kind == kinds.HELM_RELEASE and dig(item.body, "spec", "install", "createNamespace"):
            yield Need("namespaces", str(dig(item.body, "spec", "targetNamespace")))
    for claim in placement.project.claims.values():
        if claim.release:
            yield Need("claims", f"{placement.namespace}/{claim.name}")


def _needs_to_be_applied(item: Item) -> Iterator[Need]:
    group, kind, namespace, _ = item.id
    if group not in kinds.BUILT_IN_GROUPS:
        yield _definition_of((group, kind))
    if namespace:
        yield Need("namespaces", namespace)


def _may_name_others(item: Item, placement: Placement) -> bool:
    """Spare most objects the search for references, which would double the time of a build."""
    kind = item.kind
    if item.authors or kind in _NAMING_OTHERS or kind == _HTTP_ROUTE:
        return True
    project = placement.project
    workload = project.workloads.get(item.key or "")
    if workload is None or not pod_spec(item.body):
        return False
    uses_existing = any(isinstance(each.source, Existing) for each in project.secrets.values())
    return uses_existing or bool(workload.existing_claims) or _has_free_form(workload)


def _has_free_form(workload: Workload) -> bool:
    return bool(workload.pod) or any(container.rest for container in workload.containers)


def _named_objects(item: Item) -> Iterator[ObjectId]:
    body, kind, namespace = item.body, item.kind, item.id.namespace
    if kind == kinds.HELM_RELEASE:  # a name in the values is most often one that the chart makes
        body = body | {"spec": {**(dig(body, "spec") or {}), "values": None}}
    for target, field in references(body):
        is_automatic = target.namespace and target.name in ("default", "kube-root-ca.crt")
        may_be_value = field.lower().endswith("secret") and not pod_spec(body)
        if target.kind and not is_automatic and not may_be_value and field != "dataSourceRef":
            yield target
    yield from _objects_beyond_references(kind, body, namespace)


def _objects_beyond_references(kind: GroupKind, body: Body, namespace: str) -> Iterator[ObjectId]:
    def named(reference: Body, group: object, kind: object) -> ObjectId:
        kind_and_group = (str(group or ""), str(kind))
        is_global = kind_and_group in kinds.CLUSTER_SCOPED
        where = "" if is_global else str(reference.get("namespace") or namespace)
        return ObjectId(*kind_and_group, where, str(reference.get("name")))

    if kind == _HTTP_ROUTE:
        for parent in list_at(body, "spec", "parentRefs"):
            if isinstance(parent, dict) and parent.get("kind", "Gateway") == "Gateway":
                yield named(parent, *_GATEWAY)
    elif kind == kinds.CLAIM:
        source = dig(body, "spec", "dataSourceRef")
        if isinstance(source, dict):
            yield named(source, source.get("apiGroup"), source.get("kind"))
    elif kind == kinds.EXTERNAL_SECRET:
        for entry in list_at(body, "spec", "dataFrom"):
            generator = dig(entry, "sourceRef", "generatorRef")
            if isinstance(generator, dict):
                yield named(generator, _GENERATORS, generator.get("kind"))
    elif kind == kinds.HELM_RELEASE:
        for field in ("targetNamespace", "storageNamespace"):
            if name := dig(body, "spec", field):
                yield ObjectId(*kinds.NAMESPACE, "", str(name))


def _needs_of_features(item: Item) -> Iterator[Need]:
    """List the controllers and the feature gates without which an object does nothing."""
    kind, spec = item.kind, item.body.get("spec")
    if item.secret_source == "copy":
        yield Need("controllers", "kubernetes-replicator")
    elif item.secret_source == "filled":
        yield Need("Secrets to fill", f"{item.id.namespace}/{item.id.name}")
    elif kind == kinds.AUTOSCALER:
        yield Need("controllers", "metrics-server")
    elif kind == kinds.JOB and dig(spec, "suspend"):
        yield Need("controllers", "Flux 2.9 or later (2.7 waits for a paused Job)")
    elif kind == kinds.KUSTOMIZATION and dig(spec, "decryption", "serviceAccountName"):
        yield Need("feature gates", "ObjectLevelWorkloadIdentity (kustomize-controller)")
    elif kind == kinds.CLAIM:
        if dig(spec, "storageClassName") is None and not item.create_only:
            yield Need("storage classes", "a default one")
        if dig(spec, "dataSourceRef", "namespace"):
            yield Need("feature gates", "CrossNamespaceVolumeDataSource (Kubernetes)")


def _declared_needs(resolved: Resolved) -> Iterator[Need]:
    """List what the spec says, and no object shows."""
    placement, relations = resolved
    project, namespace = placement.project, placement.namespace
    for copy in relations.copies.values():
        if not copy.owner and copy.is_rendered:
            yield Need("Secrets that allow replication", f"{copy.source} (to {namespace})")
    for key, secret in project.secrets.items():
        if isinstance(secret.source, Existing):
            yield Need("Secrets", f"{namespace}/{key}")
        # None of these is ever updated, so a later consumer must be allowed by hand.
        is_generated = isinstance(secret.source, External) and secret.source.passwords
        is_unmanaged = isinstance(secret.source, Existing | Filled | Copied)
        if key in relations.readers and (is_generated or is_unmanaged):
            readers = ", ".join(sorted(set(relations.readers[key])))
            yield Need("Secrets that allow replication", f"{namespace}/{key} (to {readers})")
    for name in project.depends_on:
        if "/" in name:
            yield Need("Kustomizations", name)
    for route in project.routes.values():
        if route.tls and route.gateways(placement.platform.gateway):
            for host in route.hosts:
                yield Need("certificates on the Gateway", host)
