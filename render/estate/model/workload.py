"""A workload: a Pod, and what runs it."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from render.estate.model.claim import Claim, parse_claim
from render.estate.model.container import (
    Container,
    Port,
    entries,
    parse_container,
    parse_further_container,
)
from render.estate.model.mount import MountSource
from render.estate.model.replicas import (
    MOST_REPLICAS_WITH_CLAIMS,
    Autoscaling,
    ReplicaClaim,
    parse_disruption_budget,
    parse_replicas,
)
from render.estate.model.service import Metrics, Service, parse_metrics, parse_service
from render.kube.marks import WORKLOAD
from render.kube.objects import Body, dig, list_at


class WorkloadKind(StrEnum):
    DEPLOYMENT = "Deployment"
    STATEFUL_SET = "StatefulSet"
    DAEMON_SET = "DaemonSet"
    JOB = "Job"
    CRON_JOB = "CronJob"

    @property
    def ends(self) -> bool:
        return self in ("Job", "CronJob")

    @property
    def has_replicas(self) -> bool:
        return self in ("Deployment", "StatefulSet")


class ServiceAccount(NamedTuple):
    name: str
    annotations: Mapping[str, str]
    rules: Sequence[Body]
    cluster_rules: Sequence[Body]


class Workload(NamedTuple):
    name: str
    namespace: str | None
    """None for the Project's."""
    kind: WorkloadKind
    container: Container
    init: Sequence[Container]
    sidecars: Sequence[Container]
    ports: Mapping[str, Port]
    """Of all its containers."""
    claims: Sequence[str]
    """The Project's claims that all its Pods mount."""
    existing_claims: Sequence[str]
    """Those of others."""
    claim_templates: Mapping[str, Claim]
    replicas: int | None
    """None if not given; with an autoscaler, the fewest."""
    autoscaling: Autoscaling | None
    disruption_budget: Body | None
    schedule: str | None
    paused: bool
    service: Service | None
    metrics: Metrics | None
    allow_from: Sequence[str] | None
    service_account: ServiceAccount | None
    """The one that is rendered for it."""
    pull_secrets: Sequence[str]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    metadata: Body
    pod_metadata: Body
    """Like `metadata`, the labels and annotations that only one of the two has."""
    selector: Mapping[str, str]
    pod: Body
    rest: Body
    """Its `spec`. Like `pod`, in Kubernetes' own form."""

    @property
    def containers(self) -> list[Container]:
        return [self.container, *self.sidecars, *self.init]

    @property
    def has_defaults(self) -> bool:
        return self.container.has_defaults

    @property
    def is_running(self) -> bool:
        """Say whether it always has a Pod."""
        return not self.kind.ends and not self.paused and self.replicas != 0

    @property
    def object_names(self) -> set[str]:
        return {self.name, *(each.name for each in (self.service, self.service_account) if each)}

    def may_be_root(self, container: Container) -> bool:
        if container.user is not None:
            return container.user == 0
        is_refused = dig(container.rest, "securityContext", "runAsNonRoot")
        if is_refused is None:
            is_refused = dig(self.pod, "securityContext", "runAsNonRoot")
        return not is_refused

    def replica_claims(self) -> dict[str, ReplicaClaim]:
        """Name the claims that the StatefulSet controller looks for. One stays at zero replicas."""
        if not self.claim_templates:
            return {}
        start = dig(self.rest, "ordinals", "start")
        first = start if isinstance(start, int) else 0
        count = min(self.replicas or 1, MOST_REPLICAS_WITH_CLAIMS)
        pods = [f"{self.name}-{ordinal}" for ordinal in range(first, first + count)]
        return {
            f"{template}-{pod}": ReplicaClaim(self.name, template, pod)
            for template in self.claim_templates
            for pod in pods
        }

    def owning(self, project_claims: Collection[str]) -> "Workload":
        """Set the Project's claims apart from those of others, among all that it mounts."""
        if self.namespace or not self.existing_claims:
            return self
        return self._replace(
            claims=[name for name in self.existing_claims if name in project_claims],
            existing_claims=[name for name in self.existing_claims if name not in project_claims],
        )


def kind_of(fields: Body) -> str:
    return str(fields.get("kind", "CronJob" if "schedule" in fields else "Deployment"))


def parse_workload(name: str, fields: Body) -> Workload:
    """Read a workload. All its claims count as others' until `Workload.owning` is asked."""
    kind = WorkloadKind(kind_of(fields))
    container = parse_container(name, fields)
    init = [parse_further_container("init", key, fields) for key in fields.get("init", ())]
    sidecars = [
        parse_further_container("sidecars", key, fields) for key, _ in entries(fields, "sidecars")
    ]
    containers = [container, *sidecars, *init]
    ports = {key: port for each in containers for key, port in each.ports.items()}
    templates = {key: parse_claim(key, each) for key, each in entries(fields, "claimTemplates")}
    replicas, autoscaling = parse_replicas(fields.get("replicas"))
    budget = fields.get("disruptionBudget", autoscaling is not None)
    selector = fields.get("selector", {WORKLOAD: name})
    pod = fields.get("pod", {})
    return Workload(
        name=name,
        namespace=fields.get("namespace"),
        kind=kind,
        container=container,
        init=init,
        sidecars=sidecars,
        ports=ports,
        claims=[],
        existing_claims=_mounted_claims(containers, pod, templates),
        claim_templates=templates,
        replicas=replicas,
        autoscaling=autoscaling,
        disruption_budget=parse_disruption_budget(budget),
        schedule=fields.get("schedule"),
        paused=fields.get("paused", False),
        service=None if kind.ends else parse_service(name, fields.get("service", True), ports),
        metrics=parse_metrics(fields["metrics"]) if "metrics" in fields else None,
        allow_from=fields.get("allowFrom"),
        service_account=_service_account(name, fields.get("serviceAccount")),
        pull_secrets=fields.get("pullSecrets", ()),
        labels=fields.get("labels", {}),
        annotations=fields.get("annotations", {}),
        metadata=fields.get("metadata", {}),
        pod_metadata=fields.get("podMetadata", {}),
        selector=selector.get("matchLabels", selector),
        pod=pod,
        rest=fields.get("spec", {}),
    )


def _service_account(workload: str, fields: Body | None) -> ServiceAccount | None:
    if fields is None:
        return None
    return ServiceAccount(
        name=fields.get("name", workload),
        annotations=fields.get("annotations", {}),
        rules=fields.get("rules", ()),
        cluster_rules=fields.get("clusterRules", ()),
    )


def _mounted_claims(
    containers: Sequence[Container], pod: Body, templates: Collection[str]
) -> list[str]:
    names = []
    for container in containers:
        for mount in container.mounts:
            is_template = mount.source is MountSource.CLAIM and mount.value in templates
            if not is_template:
                names.append(mount.claim)
    for volume in list_at(pod, "volumes"):
        names.append(dig(volume, "persistentVolumeClaim", "claimName"))
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))
