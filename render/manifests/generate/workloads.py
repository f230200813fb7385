"""A workload's objects: what runs its Pods, and all that goes with that."""

from collections.abc import Iterator

from render.diagnostics import Problems
from render.estate.model.replicas import RETENTION
from render.estate.model.workload import Workload, WorkloadKind
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube.marks import PROJECT, WORKLOAD
from render.kube.merging import merge
from render.kube.objects import Body, dig
from render.manifests.generate.accounts import account_objects
from render.manifests.generate.claims import claim_spec
from render.manifests.generate.pods import workload_pod
from render.manifests.generate.services import network_objects
from render.manifests.item import Item, Names, elsewhere, generated, new_object, present

# Spelled out, because a server-defaulted rollingUpdate makes a later switch to Recreate invalid.
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}


def workloads(resolved: Resolved, names: Names) -> Iterator[Item]:
    problems = Problems()
    for name, workload in resolved.placement.project.workloads.items():
        placement, known = elsewhere(resolved.placement, names, workload.namespace)
        place = (f"workload-{name}.yaml", "workloads", name)
        with problems:
            yield generated(placement, _controller(placement, workload, known), *place, key=name)
        for body in (
            *network_objects(resolved._replace(placement=placement), workload, known),
            *_scaling(placement, workload),
            *account_objects(placement, workload),
        ):
            yield generated(placement, body, *place)
    problems.raise_any()


def _controller(placement: Placement, workload: Workload, names: Names) -> Body:
    kind, has_defaults = workload.kind, workload.has_defaults
    shared = {"labels": workload.labels, "annotations": workload.annotations}
    own, pods = (
        {field: {**values, **more.get(field, {})} for field, values in shared.items()}
        for more in (workload.metadata, workload.pod_metadata)
    )
    if has_defaults:
        pods["labels"] |= {PROJECT: placement.project.name, WORKLOAD: workload.name}
    if has_defaults or not kind.ends or workload.metrics or workload.allow_from is not None:
        pods["labels"] |= workload.selector
    template = present(metadata=present(**pods), spec=workload_pod(placement, workload, names))
    if kind is WorkloadKind.CRON_JOB:
        spec = present(
            schedule=workload.schedule,
            suspend=workload.paused,
            concurrencyPolicy=has_defaults and "Forbid",
            jobTemplate={"spec": {"template": template}},
        )
    elif kind is WorkloadKind.JOB:
        spec = present(suspend=workload.paused, template=template)
    else:
        spec = {
            **_replicas(workload),
            **(_deployment(placement, workload) if kind is WorkloadKind.DEPLOYMENT else {}),
            **(_stateful_set(placement, workload) if kind is WorkloadKind.STATEFUL_SET else {}),
            "selector": {"matchLabels": dict(workload.selector)},
            "template": template,
        }
    if workload.rest:
        spec = merge(spec, workload.rest, by_name=True)
    api_version = "batch/v1" if kind.ends else "apps/v1"
    metadata = (workload.name, own["annotations"], own["labels"])
    return new_object(placement, api_version, kind.value, *metadata, spec=spec)


def _replicas(workload: Workload) -> Body:
    """None under an autoscaler, whose choice Flux would undo on every run."""
    if workload.paused:
        return {"replicas": 0}
    if workload.autoscaling or not workload.kind.has_replicas:
        return {}
    if workload.replicas is None:
        return {"replicas": 1} if workload.has_defaults else {}
    return {"replicas": workload.replicas}


def _deployment(placement: Placement, workload: Workload) -> Body:
    if not workload.has_defaults:
        return {}
    claims = placement.project.claims
    # A second Pod could not get the volume, so a rolling update would wait for ever. Another's
    # claim may be such a one, unless several replicas share it.
    is_alone = (workload.replicas or 1) == 1 and not workload.autoscaling
    exclusive = any(claims[name].binds_to_node for name in workload.claims) or (
        workload.existing_claims and is_alone
    )
    if chosen := workload.rest.get("strategy"):
        exclusive = dig(chosen, "type") == "Recreate"
    return {"strategy": {"type": "Recreate"} if exclusive else _ROLLING}


def _stateful_set(placement: Placement, workload: Workload) -> Body:
    """A template can never change, so the marks are on the claims, which are rendered as well."""
    templates = [
        {"metadata": {"name": name, **claim.metadata}, "spec": claim_spec(placement, claim)}
        for name, claim in workload.claim_templates.items()
    ]
    retained = {"whenDeleted": "Retain", "whenScaled": "Retain"}
    retention = {RETENTION: retained} if workload.has_defaults else {}
    # Whether or not there is a Service yet: the name cannot change when one comes.
    return {
        "serviceName": workload.name,
        **({**retention, "volumeClaimTemplates": templates} if templates else {}),
    }


def _scaling(placement: Placement, workload: Workload) -> Iterator[Body]:
    name = workload.name
    if (scaling := workload.autoscaling) and not workload.paused:
        spec = {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": workload.kind.value, "name": name},
            "minReplicas": scaling.fewest,
            "maxReplicas": scaling.most,
            "metrics": [_utilization(*target) for target in scaling.targets.items()],
        }
        yield new_object(placement, "autoscaling/v2", "HorizontalPodAutoscaler", name, spec=spec)
    if budget := workload.disruption_budget:
        spec = {**budget, "selector": {"matchLabels": dict(workload.selector)}}
        yield new_object(placement, "policy/v1", "PodDisruptionBudget", name, spec=spec)


def _utilization(resource: str, percent: int) -> Body:
    target = {"type": "Utilization", "averageUtilization": percent}
    return {"type": "Resource", "resource": {"name": resource, "target": target}}
