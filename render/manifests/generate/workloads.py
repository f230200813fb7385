"""Deployments, CronJobs and Services."""

from collections.abc import Iterator

from render.estate.placement import Placement
from render.estate.project import Fields, Workload
from render.estate.resolve import Resolved
from render.kube.marks import PROJECT, WORKLOAD
from render.manifests.generate import pods
from render.manifests.item import Data, Item, Names, generated, new_object, present

# Spelled out, because a server-defaulted rollingUpdate makes a later switch to Recreate invalid.
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}


def workloads(resolved: Resolved, names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for name, workload in placement.project.workloads.items():
        controller = _cron_job if workload.schedule else _deployment
        bodies = [controller(placement, workload, names)]
        if workload.ports:
            bodies.append(_service(placement, workload))
        for body in bodies:
            yield generated(placement, body, f"workload-{name}.yaml", "workloads", name)


def _deployment(placement: Placement, workload: Workload, names: Names) -> Data:
    claims = placement.project.claims
    # A second Pod could not get the volume, so a rolling update would wait for ever.
    exclusive = any(claims[name].binds_to_node for name in workload.claims)
    replicas = 1 if workload.replicas is None else workload.replicas
    spec = {
        "replicas": 0 if workload.paused else replicas,
        "strategy": {"type": "Recreate"} if exclusive else _ROLLING,
        "selector": {"matchLabels": dict(workload.selector)},
        "template": _template(placement, workload, names),
    }
    name, annotations = workload.name, workload.annotations
    return new_object(placement, "apps/v1", "Deployment", name, annotations, spec=spec)


def _cron_job(placement: Placement, workload: Workload, names: Names) -> Data:
    spec = {
        "schedule": workload.schedule,
        **present(suspend=workload.paused),
        "concurrencyPolicy": "Forbid",
        "jobTemplate": {"spec": {"template": _template(placement, workload, names)}},
    }
    name, annotations = workload.name, workload.annotations
    return new_object(placement, "batch/v1", "CronJob", name, annotations, spec=spec)


def _template(placement: Placement, workload: Workload, names: Names) -> Data:
    container, volumes = pods.container(workload, names)
    ports = [
        {"name": name, "containerPort": port.number, "protocol": port.protocol}
        for name, port in workload.ports.items()
    ]
    container |= present(ports=ports, readinessProbe=_probe(workload.health))
    labels = {PROJECT: placement.project.name, WORKLOAD: workload.name, **workload.selector}
    spec = {
        **({"restartPolicy": "Never"} if workload.schedule else {}),
        # Else a Service named like the app sets APP_PORT=tcp://..., which many apps misread.
        "enableServiceLinks": False,
        **present(
            affinity=pods.beside_holder(placement.project, workload.claims, but=workload.name),
            imagePullSecrets=pods.pull_secrets(workload, names),
            securityContext=pods.pod_security(workload.user),
            containers=[container],
            volumes=volumes,
        ),
    }
    metadata = present(labels=labels, annotations=dict(workload.annotations))
    return {"metadata": metadata, "spec": spec}


def _probe(health: Fields) -> Data | None:
    if "command" in health:
        return {"exec": {"command": health["command"]}}
    if not health:
        return None
    port = int(health["port"]) if health["port"].isdigit() else health["port"]
    if "path" in health:
        return {"httpGet": {"path": health["path"], "port": port}}
    return {"tcpSocket": {"port": port}}


def _service(placement: Placement, workload: Workload) -> Data:
    ports = [
        {"name": name, "port": port.number, "targetPort": name, "protocol": port.protocol}
        for name, port in workload.ports.items()
    ]
    spec = {"selector": dict(workload.selector), "ports": ports}
    return new_object(placement, "v1", "Service", workload.name, spec=spec)
