"""How many Pods a workload has, and the claims that a StatefulSet has for each of them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from render.diagnostics import Code
from render.estate.model.checker import Field, Fields, SpecChecker
from render.kube.marks import Durability
from render.kube.objects import dig

if TYPE_CHECKING:
    from render.estate.model.workload import Workload

RETENTION = "persistentVolumeClaimRetentionPolicy"

_DEFAULT_TARGETS = {"cpu": 80}
_MOST_WITH_CLAIMS = 100


class Autoscaling(NamedTuple):
    fewest: int
    most: int
    targets: Mapping[str, int]
    """The mean use of `cpu` and `memory` to aim at, in percent of the request."""


class ReplicaClaim(NamedTuple):
    workload: str
    template: str
    pod: str

    @property
    def field(self) -> Field:
        return "workloads", self.workload, "claimTemplates", self.template


def parse_autoscaling(replicas: object) -> Autoscaling | None:
    if not isinstance(replicas, dict):
        return None
    targets = {name: int(replicas[name]) for name in ("cpu", "memory") if name in replicas}
    fewest, most = int(replicas.get("min", 1)), int(replicas["max"])
    return Autoscaling(fewest, most, targets or _DEFAULT_TARGETS)


def replica_claims(workload: "Workload") -> dict[str, ReplicaClaim]:
    """By the names that the StatefulSet controller looks for. The first stays at zero replicas."""
    if not workload.claim_templates:
        return {}
    start = dig(workload.rest, "ordinals", "start")
    first = start if isinstance(start, int) else 0
    count = min(workload.replicas or 1, _MOST_WITH_CLAIMS)
    pods = [f"{workload.name}-{first + number}" for number in range(count)]
    return {
        f"{template}-{pod}": ReplicaClaim(workload.name, template, pod)
        for template in workload.claim_templates
        for pod in pods
    }


def check_replicas(check: SpecChecker, field: Field, workload: "Workload") -> None:
    scaling = workload.autoscaling
    if scaling and scaling.fewest > scaling.most:
        check.report((*field, "replicas", "max"), Code.CONFLICT, "max is below min", "raise max")
    most = scaling.most if scaling else workload.replicas or 1
    on_every_node = workload.kind == "DaemonSet"
    for name in workload.claims if most > 1 or on_every_node else ():
        if check.project.claims[name].binds_to_node:
            pods = "the Pods of a DaemonSet" if on_every_node else f"{most} replicas"
            cause = f"{pods} cannot share the ReadWriteOnce claim '{name}'"
            fix = "run one, give the claim 'accessModes: [ReadWriteMany]', or use claimTemplates"
            here = (*field, "kind" if on_every_node else "replicas")
            check.report(here, Code.CONFLICT, cause, fix)
    if workload.disruption_budget:
        here = (*field, "disruptionBudget")
        check.one_of(here, workload.disruption_budget, ("maxUnavailable", "minAvailable"))
    for name, template in workload.claim_templates.items():
        _check_template(check, field, name, template, workload)


def _check_template(
    check: SpecChecker, field: Field, name: str, template: Fields, workload: "Workload"
) -> None:
    here = (*field, "claimTemplates", name)
    check.quantity((*here, "size"), template["size"], "storage")
    if name in check.project.claims:
        cause = f"'{name}' is both a claim and a claim template, so a mount could mean either"
        check.report(here, Code.DUPLICATE, cause, "rename one", key=True)
    if "volumeName" in template:
        cause = "one volume cannot be bound to a claim of each replica"
        fix = f"declare the claim {name}-{workload.name}-0 under claims, with its volumeName"
        check.report((*here, "volumeName"), Code.CONFLICT, cause, fix)
    if (workload.replicas or 1) > _MOST_WITH_CLAIMS:
        cause = f"more than {_MOST_WITH_CLAIMS} replicas have claims of their own"
        check.report((*field, "replicas"), Code.TOO_LARGE, cause, "split the workload")
    if workload.autoscaling and Durability(template["durability"]).is_kept:
        cause = f"an autoscaler would add claims of '{name}' that have no mark and no backup"
        fix = "give replicas a number, or the template 'durability: reconstructible'"
        check.report((*field, "replicas"), Code.CONFLICT, cause, fix)
