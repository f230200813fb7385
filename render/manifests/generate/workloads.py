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
from render.manifests.claim_objects import claim_spec
from render.manifests.generate.accounts import account_objects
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
    template = present(
        metadata=_pod_metadata(placement, workload), spec=workload_pod(placement, workload, names)
    )
    spec = _spec_around(template, placement, workload)
    if workload.rest:
        spec = merge(spec, workload.rest, by_name=True)
    return new_object(
        placement,
        "batch/v1" if workload.kind.ends else "apps/v1",
        workload.kind.value,
        workload.name,
        {**workload.annotations, **workload.metadata.get("annotations", {})},
        {**workload.labels, **workload.metadata.get("labels", {})},
        spec=spec,
    )


def _pod_metadata(placement: Placement, workload: Workload) -> Body:
    labels = {**workload.labels, **workload.pod_metadata.get("labels", {})}
    if workload.has_defaults:
        labels |= {PROJECT: placement.project.name, WORKLOAD: workload.name}
    is_selected = not workload.kind.ends or workload.metrics or workload.allow_from is not None
    if workload.has_defaults or is_selected:
        labels |= workload.selector
    annotations = {**workload.annotations, **workload.pod_metadata.get("annotations", {})}
    return present(labels=labels, annotations=annotations)


def _spec_around(template: Body, placement: Placement, workload: Workload) -> Body:
    if workload.kind is WorkloadKind.CRON_JOB:
        return present(
            schedule=workload.schedule,
            suspend=workload.paused,
            concurrencyPolicy=workload.has_defaults and "Forbid",
            jobTemplate={"spec": {"template": template}},
        )
    if workload.kind is WorkloadKind.JOB:
        return present(suspend=workload.paused, template=template)
    spec = _replicas(workload)
    if workload.kind is WorkloadKind.DEPLOYMENT:
        spec |= _deployment(placement, workload)
    elif workload.kind is WorkloadKind.STATEFUL_SET:
        spec |= _stateful_set(placement, workload)
    return spec | {"selector": {"matchLabels": dict(workload.selector)}, "template": template}


def _replicas(workload: Workload) -> Body:
    """Give the count; none under an autoscaler, whose choice Flux would undo on every run."""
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
    if chosen := workload.rest.get("strategy"):
        is_recreated = dig(chosen, "type") == "Recreate"
    else:
        is_recreated = _holds_volume_alone(placement, workload)
    return {"strategy": {"type": "Recreate"} if is_recreated else _ROLLING}


def _holds_volume_alone(placement: Placement, workload: Workload) -> bool:
    """Say whether a second Pod may not get a volume, so that a rolling update would never end."""
    if any(placement.project.claims[name].binds_to_node for name in workload.claims):
        return True
    # Someone else's claim may be such a one, unless several replicas share it.
    has_one_pod = (workload.replicas or 1) == 1 and not workload.autoscaling
    return bool(workload.existing_claims) and has_one_pod


def _stateful_set(placement: Placement, workload: Workload) -> Body:
    """Give the templates no marks: they never change. The claims are rendered too, with marks."""
    # Whether or not there is a Service yet: the name cannot change when one comes.
    spec: Body = {"serviceName": workload.name}
    if not workload.claim_templates:
        return spec
    if workload.has_defaults:
        spec[RETENTION] = {"whenDeleted": "Retain", "whenScaled": "Retain"}
    spec["volumeClaimTemplates"] = [
        {"metadata": {"name": name, **claim.metadata}, "spec": claim_spec(placement, claim)}
        for name, claim in workload.claim_templates.items()
    ]
    return spec


def _scaling(placement: Placement, workload: Workload) -> Iterator[Body]:
    name = workload.name
    scaling = workload.autoscaling
    if scaling and not workload.paused:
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
