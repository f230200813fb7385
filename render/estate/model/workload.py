"""A workload: a Pod, and what runs it."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from render.diagnostics import Code
from render.estate.model.checker import LONGEST_CRON_JOB, Field, Fields, SpecChecker
from render.estate.model.container import (
    Container,
    Port,
    check_container,
    check_root,
    in_order,
    parse_container,
    parse_further,
)
from render.estate.model.mount import check_mount
from render.estate.model.passthrough import check_passthrough
from render.estate.model.pod_security import check_pod_security
from render.estate.model.replicas import Autoscaling, check_replicas, parse_autoscaling
from render.estate.model.schedules import check_schedule
from render.estate.model.service import Service, check_network, parse_service
from render.kube.marks import WORKLOAD
from render.kube.objects import dig, list_at

# Past this, the label with a Pod's revision hash is too long, and no Pod is created.
_LONGEST_STATEFUL_SET = 52
_RESERVED = {
    ("template",): "pod, container, labels and annotations",
    ("jobTemplate", "spec", "template"): "pod, container, labels and annotations",
    ("selector",): "the workload's selector",
    ("replicas",): "the workload's replicas",
    ("schedule",): "the workload's schedule",
    ("suspend",): "the workload's paused",
    ("volumeClaimTemplates",): "claimTemplates, which give each claim a durability",
}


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
    claim_templates: Mapping[str, Fields]
    replicas: int | None
    """None if not given; with an autoscaler, the fewest."""
    autoscaling: Autoscaling | None
    disruption_budget: Fields | None
    schedule: str | None
    paused: bool
    service: Service | None
    metrics: Fields | None
    allow_from: Sequence[str] | None
    service_account: Fields | None
    pull_secrets: Sequence[str]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    metadata: Fields
    pod_metadata: Fields
    """Like `metadata`, the labels and annotations that only one of the two has."""
    selector: Mapping[str, str]
    pod: Fields
    rest: Fields
    """Its `spec`. Like `pod`, in Kubernetes' own form."""

    @property
    def containers(self) -> list[Container]:
        return [self.container, *self.sidecars, *self.init]

    @property
    def has_defaults(self) -> bool:
        return self.container.has_defaults

    @property
    def is_running(self) -> bool:
        """Whether it always has a Pod."""
        return not self.kind.ends and not self.paused and self.replicas != 0

    @property
    def account_name(self) -> str | None:
        """The name of the ServiceAccount that is rendered for it."""
        account = self.service_account
        return None if account is None else account.get("name", self.name)

    @property
    def object_names(self) -> set[str]:
        names = (self.name, self.service and self.service.name, self.account_name)
        return {name for name in names if name}

    def may_be_root(self, container: Container) -> bool:
        if container.user is not None:
            return container.user == 0
        own = dig(container.rest, "securityContext", "runAsNonRoot")
        return not (dig(self.pod, "securityContext", "runAsNonRoot") if own is None else own)


def kind_of(fields: Fields) -> str:
    return str(fields.get("kind", "CronJob" if "schedule" in fields else "Deployment"))


def parse_workload(name: str, fields: Fields, project_claims: Collection[str]) -> Workload:
    kind = WorkloadKind(kind_of(fields))
    container, init = parse_container(name, fields), parse_further("init", fields)
    sidecars = parse_further("sidecars", {**fields, "sidecars": dict(in_order(fields, "sidecars"))})
    containers, pod = [container, *sidecars, *init], fields.get("pod", {})
    ports = {key: port for each in containers for key, port in each.ports.items()}
    templates = dict(in_order(fields, "claimTemplates"))
    mounted = _mounted_claims(containers, pod, templates)
    replicas, autoscaling = fields.get("replicas"), parse_autoscaling(fields.get("replicas"))
    budget = fields.get("disruptionBudget", bool(autoscaling))
    selector = fields.get("selector", {WORKLOAD: name})
    project_claims = () if "namespace" in fields else project_claims
    return Workload(
        name=name,
        namespace=fields.get("namespace"),
        kind=kind,
        container=container,
        init=init,
        sidecars=sidecars,
        ports=ports,
        claims=[claim for claim in mounted if claim in project_claims],
        existing_claims=[claim for claim in mounted if claim not in project_claims],
        claim_templates=templates,
        replicas=autoscaling.fewest if autoscaling else None if replicas is None else int(replicas),
        autoscaling=autoscaling,
        disruption_budget={"maxUnavailable": 1} if budget in (True, {}) else budget or None,
        schedule=fields.get("schedule"),
        paused=fields.get("paused", False),
        service=None if kind.ends else parse_service(name, fields.get("service", True), ports),
        metrics=fields.get("metrics"),
        allow_from=fields.get("allowFrom"),
        service_account=fields.get("serviceAccount"),
        pull_secrets=fields.get("pullSecrets", ()),
        labels=fields.get("labels", {}),
        annotations=fields.get("annotations", {}),
        metadata=fields.get("metadata", {}),
        pod_metadata=fields.get("podMetadata", {}),
        selector=selector.get("matchLabels", selector),
        pod=pod,
        rest=fields.get("spec", {}),
    )


def _mounted_claims(containers: Sequence[Container], pod: Fields, templates: Fields) -> list[str]:
    names = [
        mount.get("existingClaim") or mount.get("claim")
        for container in containers
        for mount in container.mounts.values()
        if mount.get("claim") not in templates
    ]
    names += (dig(each, "persistentVolumeClaim", "claimName") for each in list_at(pod, "volumes"))
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))


def check_workload(check: SpecChecker, field: Field, workload: Workload) -> None:
    _check_containers(check, field, workload)
    _check_kind(check, field, workload)
    check_replicas(check, field, workload)
    check_network(check, field, workload)
    check_pod_security(check, field, workload)
    for number, name in enumerate(workload.pull_secrets):
        check.refers((*field, "pullSecrets", number), name, "secret", check.project.secrets)
    if workload.namespace and _names_project_object(workload):
        cause = "a Pod in another namespace cannot use the Project's claims, configs and secrets"
        fix = "use existingClaim, pod and container; or give the workload a Project of its own"
        check.report((*field, "namespace"), Code.CONFLICT, cause, fix)
    if workload.service_account:
        _check_rules(check, (*field, "serviceAccount"), workload.service_account)
    if workload.pod:
        check_passthrough(check, (*field, "pod"), workload.pod, "core.v1.PodSpec")
        check_root(check, (*field, "pod"), workload.pod, workload.container)
    if workload.rest:
        type_name = f"{'batch' if workload.kind.ends else 'apps'}.v1.{workload.kind}Spec"
        check_passthrough(check, (*field, "spec"), workload.rest, type_name, _RESERVED)


def _names_project_object(workload: Workload) -> bool:
    uses = [dig(workload.metrics, "bearerToken")]
    for container in workload.containers:
        uses += (*container.env.values(), *container.env_from, *container.mounts.values())
    names = (dig(use, noun) for use in uses for noun in ("claim", "config", "secret"))
    return bool(any(names) or workload.pull_secrets or workload.claim_templates)


def _check_containers(check: SpecChecker, field: Field, workload: Workload) -> None:
    names = set()
    for container in workload.containers:
        here = (*field, *container.field)
        check_container(check, here, container)
        for path, mount in container.written.get("mounts", {}).items():
            check_mount(check, (*here, "mounts", path), mount, workload)
        if (name := str(container.rest.get("name", container.name))) in names:
            cause = f"the Pod has two containers named '{name}'"
            check.report(here, Code.DUPLICATE, cause, "rename this one", key=True)
        names.add(name)
    for container in workload.init:
        if container.probes and container.rest.get("restartPolicy") != "Always":
            cause = "an init container runs to completion, so it has no probes"
            fix = "remove health, or move the container to sidecars"
            check.report((*field, *container.field, "health"), Code.CONFLICT, cause, fix)


def _check_kind(check: SpecChecker, field: Field, workload: Workload) -> None:
    kind, written = workload.kind, workload.container.written
    allowed = {
        "schedule": kind is WorkloadKind.CRON_JOB,
        "replicas": kind.has_replicas,
        "disruptionBudget": kind.has_replicas,
        "claimTemplates": kind is WorkloadKind.STATEFUL_SET,
        "paused": kind is not WorkloadKind.DAEMON_SET,
        "ports": not kind.ends,
        "health": not kind.ends,
    }
    for name, is_allowed in allowed.items():
        if not is_allowed and (written.get(name) or (name == "replicas" and name in written)):
            cause = f"'{workload.name}' is a {kind}, which has no {name}"
            other = "schedule" if workload.schedule and "kind" not in written else "change its kind"
            check.report((*field, name), Code.CONFLICT, cause, f"remove {name} or {other}")
    if kind is WorkloadKind.STATEFUL_SET:
        check.fits(field, kind, workload.name, _LONGEST_STATEFUL_SET)
    elif kind is WorkloadKind.CRON_JOB:
        check.fits(field, kind, workload.name, LONGEST_CRON_JOB)
        if workload.schedule and (fault := check_schedule(workload.schedule)):
            check.report((*field, "schedule"), *fault)
        elif not workload.schedule and not check.placement.damaged:
            cause, fix = "a CronJob needs a schedule", 'add one, such as schedule: "0 3 * * *"'
            check.report((*field, "kind"), Code.MISSING_FIELD, cause, fix)
    elif kind is WorkloadKind.JOB and workload.rest.get("ttlSecondsAfterFinished") is not None:
        cause = "Flux creates a Job again once it is deleted, so this one would run again and again"
        fix = "remove ttlSecondsAfterFinished; Flux deletes the Job when the next replaces it"
        check.warn((*field, "spec", "ttlSecondsAfterFinished"), Code.CONFLICT, cause, fix)


def _check_rules(check: SpecChecker, field: Field, account: Fields) -> None:
    for section in ("rules", "clusterRules"):
        for number, rule in enumerate(account.get(section, ())):
            here = (*field, section, number)
            if "nonResourceURLs" not in rule:
                for name in {"apiGroups", "resources"} - rule.keys():
                    fix = f"add {name}" + ('; the core group is [""]' * (name == "apiGroups"))
                    check.report(here, Code.MISSING_FIELD, f"the rule has no {name}", fix)
            elif section == "rules" or len(rule) > 2:
                cause = "nonResourceURLs have no namespace, and go with verbs alone"
                fix = "give them a rule of their own, under clusterRules"
                check.report((*here, "nonResourceURLs"), Code.CONFLICT, cause, fix)
