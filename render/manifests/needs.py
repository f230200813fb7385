"""What a cluster must already provide: all that the objects name, less what the tree has."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from render.diagnostics import Code, Problems
from render.estate.model.project import Project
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
_WITH_FEATURES = {kinds.AUTOSCALER, kinds.CLAIM, kinds.JOB, kinds.KUSTOMIZATION, kinds.SECRET}
_NAMING_OTHERS = {
    *("storageClassName", "volumeName", "dataSourceRef", "ingressClassName", "parentRefs"),
    *("secretStoreRef", "dataFrom", "sourceRef", "decryption", "postBuild"),
}
"""The fields of a generated object's spec that can name someone else's object, Pods aside."""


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
    project = resolved.placement.project
    names = [item.id for item in items]
    needed = set(_declared_needs(resolved))
    awaited = _needs_to_be_applied(names)
    provided = _claims_of_charts(resolved.placement)
    for name, item in zip(names, items, strict=True):
        kind = name.group_kind
        if kind in _HEADINGS or name.group not in kinds.BUILT_IN_GROUPS or kind == kinds.CRD:
            provided.update(_provided(name, item.body))
        if kind in _WITH_FEATURES:
            needed.update(_needs_of_features(name, item))
        if body := _part_that_may_name_others(item, project):
            named = map(_need_for, _named_objects(name, body))
            (awaited if kind in AWAITED else needed).update(named)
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


def _provided(name: ObjectId, body: Body) -> Iterator[Need]:
    if name.group_kind == kinds.CRD:
        yield _definition_of(defined_kind(body))
        return
    yield _need_for(name)
    if name.group:
        yield from map(_need_for, products(body))
    if name.group_kind == kinds.HELM_RELEASE and dig(body, "spec", "install", "createNamespace"):
        yield Need("namespaces", str(dig(body, "spec", "targetNamespace")))


def _claims_of_charts(placement: Placement) -> set[Need]:
    made = (claim.name for claim in placement.project.claims.values() if claim.release)
    return {Need("claims", f"{placement.namespace}/{name}") for name in made}


def _needs_to_be_applied(names: Sequence[ObjectId]) -> set[Need]:
    custom = {name.group_kind for name in names if name.group not in kinds.BUILT_IN_GROUPS}
    namespaces = {name.namespace for name in names} - {""}
    return {*map(_definition_of, custom), *(Need("namespaces", each) for each in namespaces)}


def _part_that_may_name_others(item: Item, project: Project) -> Body | None:
    """Spare most of a generated object the search for references, which is slow."""
    if item.authors:
        return item.body
    spec = item.body.get("spec", {})
    if item.key and item.field[0] == "workloads":
        workload = project.workloads[item.key]
        uses_existing = any(isinstance(each.source, Existing) for each in project.secrets.values())
        may_name = uses_existing or workload.existing_claims or _has_free_form(workload)
        return item.body if may_name else None
    naming = {field: spec[field] for field in _NAMING_OTHERS.intersection(spec)}
    return item.body | {"spec": naming} if naming else None


def _has_free_form(workload: Workload) -> bool:
    return bool(workload.pod) or any(container.rest for container in workload.containers)


def _named_objects(name: ObjectId, body: Body) -> Iterator[ObjectId]:
    kind, namespace = name.group_kind, name.namespace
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


def _needs_of_features(name: ObjectId, item: Item) -> Iterator[Need]:
    """List the controllers and the feature gates without which an object does nothing."""
    kind, spec = name.group_kind, item.body.get("spec")
    if item.secret_source == "copy":
        yield Need("controllers", "kubernetes-replicator")
    elif item.secret_source == "filled":
        yield Need("Secrets to fill", f"{name.namespace}/{name.name}")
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
