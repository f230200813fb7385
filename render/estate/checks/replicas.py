"""Check a workload's replicas against its claims."""

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.model.claim import Claim
from render.estate.model.replicas import MOST_REPLICAS_WITH_CLAIMS
from render.estate.model.workload import Workload, WorkloadKind
from render.yaml.reader import YamlPath


def check_replicas(check: SpecChecker, field: YamlPath, workload: Workload) -> None:
    scaling = workload.autoscaling
    if scaling and scaling.fewest > scaling.most:
        check.report((*field, "replicas", "max"), Code.CONFLICT, "max is below min", "raise max")
    most = scaling.most if scaling else workload.replicas or 1
    if workload.kind is WorkloadKind.DAEMON_SET:
        _check_sharing(check, (*field, "kind"), workload, "the Pods of a DaemonSet")
    elif most > 1:
        _check_sharing(check, (*field, "replicas"), workload, f"{most} replicas")
    if workload.disruption_budget:
        here = (*field, "disruptionBudget")
        check.one_of(here, workload.disruption_budget, ("maxUnavailable", "minAvailable"))
    for template in workload.claim_templates.values():
        _check_template(check, field, template, workload)


def _check_sharing(check: SpecChecker, field: YamlPath, workload: Workload, pods: str) -> None:
    for name in workload.claims:
        if check.project.claims[name].binds_to_node:
            cause = f"{pods} cannot share the ReadWriteOnce claim '{name}'"
            fix = "run one, give the claim 'accessModes: [ReadWriteMany]', or use claimTemplates"
            check.report(field, Code.CONFLICT, cause, fix)


def _check_template(
    check: SpecChecker, field: YamlPath, template: Claim, workload: Workload
) -> None:
    name = template.name
    here = (*field, "claimTemplates", name)
    check.quantity((*here, "size"), template.size, "storage")
    if name in check.project.claims:
        cause = f"'{name}' is both a claim and a claim template, so a mount could mean either"
        check.report(here, Code.DUPLICATE, cause, "rename one", key=True)
    if "volumeName" in template.binding:
        cause = "one volume cannot be bound to a claim of each replica"
        fix = f"declare the claim {name}-{workload.name}-0 under claims, with its volumeName"
        check.report((*here, "volumeName"), Code.CONFLICT, cause, fix)
    if (workload.replicas or 1) > MOST_REPLICAS_WITH_CLAIMS:
        cause = f"more than {MOST_REPLICAS_WITH_CLAIMS} replicas have claims of their own"
        check.report((*field, "replicas"), Code.TOO_LARGE, cause, "split the workload")
    if workload.autoscaling and template.durability.is_kept:
        cause = f"an autoscaler would add claims of '{name}' that have no mark and no backup"
        fix = "give replicas a number, or the template 'durability: reconstructible'"
        check.report((*field, "replicas"), Code.CONFLICT, cause, fix)
