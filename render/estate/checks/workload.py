"""Check a workload."""

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.checks.container import check_container, check_root
from render.estate.checks.mount import check_mounts
from render.estate.checks.passthrough import Reserved, check_passthrough
from render.estate.checks.pod_security import check_pod_security
from render.estate.checks.replicas import check_replicas
from render.estate.checks.service import check_network
from render.estate.model.schedules import check_schedule
from render.estate.model.workload import ServiceAccount, Workload, WorkloadKind
from render.kube import kinds
from render.yaml.reader import YamlPath

# Past this, the label with a Pod's revision hash is too long, and no Pod is created.
_LONGEST_STATEFUL_SET = 52
_RESERVED: Reserved = {
    ("template",): "pod, container, labels and annotations",
    ("jobTemplate", "spec", "template"): "pod, container, labels and annotations",
    ("selector",): "the workload's selector",
    ("replicas",): "the workload's replicas",
    ("schedule",): "the workload's schedule",
    ("suspend",): "the workload's paused",
    ("volumeClaimTemplates",): "claimTemplates, which give each claim a durability",
}


def check_workload(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    _check_containers(check, field, workload)
    _check_fields_of_kind(check, field, workload)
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
    for container in workload.containers:
        if container.env_from or any(mount.is_of_project for mount in container.mounts):
            return True
        if any(variable.config or variable.secret for variable in container.env):
            return True
    has_token = workload.metrics and workload.metrics.bearer_token
    return bool(has_token or workload.pull_secrets or workload.claim_templates)


def _check_containers(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    names = set()
    for container in workload.containers:
        here = (*field, *container.field)
        check_container(check, here, container)
        check_mounts(check, here, container, workload)
        name = str(container.rest.get("name", container.name))
        if name in names:
            cause = f"the Pod has two containers named '{name}'"
            check.report(here, Code.DUPLICATE, cause, "rename this one", key=True)
        names.add(name)
    for container in workload.init:
        if container.probes and container.rest.get("restartPolicy") != "Always":
            cause = "an init container runs to completion, so it has no probes"
            fix = "remove health, or move the container to sidecars"
            check.report((*field, *container.field, "health"), Code.CONFLICT, cause, fix)


def _check_fields_of_kind(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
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
        is_given = name in written if name == "replicas" else written.get(name)
        if is_given and not is_allowed:
            cause = f"'{workload.name}' is a {kind}, which has no {name}"
            other = "schedule" if workload.schedule and "kind" not in written else "change its kind"
            check.report((*field, name), Code.CONFLICT, cause, f"remove {name} or {other}")


def _check_kind(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    kind = workload.kind
    if kind is WorkloadKind.STATEFUL_SET:
        check.fits(field, kind, workload.name, _LONGEST_STATEFUL_SET)
    elif kind is WorkloadKind.CRON_JOB:
        check.fits(field, kind, workload.name, kinds.NAME_LIMITS[kinds.CRON_JOB])
        _check_schedule(check, field, workload.schedule)
    elif kind is WorkloadKind.JOB and workload.rest.get("ttlSecondsAfterFinished") is not None:
        cause = "Flux creates a Job again once it is deleted, so this one would run again and again"
        fix = "remove ttlSecondsAfterFinished; Flux deletes the Job when the next replaces it"
        check.warn((*field, "spec", "ttlSecondsAfterFinished"), Code.CONFLICT, cause, fix)


def _check_schedule(check: SpecChecker, field: YamlPath, schedule: str | None) -> None:
    if schedule:
        if fault := check_schedule(schedule):
            check.report((*field, "schedule"), *fault)
    elif not check.placement.damaged:
        cause, fix = "a CronJob needs a schedule", 'add one, such as schedule: "0 3 * * *"'
        check.report((*field, "kind"), Code.MISSING_FIELD, cause, fix)


def _check_rules(check: SpecChecker, field: YamlPath, account: ServiceAccount) -> None:
    missing = {"apiGroups": 'add apiGroups; the core group is [""]', "resources": "add resources"}
    for section, rules in (("rules", account.rules), ("clusterRules", account.cluster_rules)):
        for number, rule in enumerate(rules):
            here = (*field, section, number)
            if "nonResourceURLs" not in rule:
                for name in missing.keys() - rule.keys():
                    cause = f"the rule has no {name}"
                    check.report(here, Code.MISSING_FIELD, cause, missing[name])
            elif section == "rules" or len(rule) > 2:
                cause = "nonResourceURLs have no namespace, and go with verbs alone"
                fix = "give them a rule of their own, under clusterRules"
                check.report((*here, "nonResourceURLs"), Code.CONFLICT, cause, fix)
