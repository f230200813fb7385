"""A container of a Pod, from its short fields."""

from render.estate.model.container import Container
from render.estate.model.env import EnvSource, Variable
from render.estate.model.probe import Probe
from render.kube.objects import Body
from render.kube.quantities import within_limits
from render.manifests.generate.volumes import PodVolumes
from render.manifests.item import Names, present

DEFAULT_REQUESTS = {"cpu": "10m", "memory": "64Mi"}


def container_body(container: Container, security: Body, volumes: PodVolumes, names: Names) -> Body:
    body = present(
        name=container.name,
        image=container.image,
        command=list(container.command),
        args=list(container.args),
        envFrom=[_env_source(source, names) for source in container.env_from],
        env=[_variable(variable, names) for variable in container.env],
        resources=_resources(container),
        securityContext=security,
        volumeMounts=[volumes.mount(mount) for mount in container.mounts],
        ports=[
            {"name": name, "containerPort": port.number, "protocol": port.protocol}
            for name, port in container.ports.items()
        ],
    )
    for probe in container.probes:
        body[f"{probe.kind}Probe"] = {**_action(probe), **probe.timings}
    return body


def _action(probe: Probe) -> Body:
    if probe.port is None:
        return {"exec": {"command": probe.command}}
    port = int(probe.port) if probe.port.isdigit() else probe.port
    if probe.path:
        return {"httpGet": {"path": probe.path, "port": port}}
    return {"tcpSocket": {"port": port}}


def _env_source(source: EnvSource, names: Names) -> Body:
    return present(
        prefix=source.prefix,
        configMapRef=source.config and {"name": names.configs[source.config]},
        secretRef=source.secret and {"name": names.secrets[source.secret]},
    )


def _variable(variable: Variable, names: Names) -> Body:
    if variable.text is not None:
        return {"name": variable.name, "value": variable.text}
    key = present(key=variable.key, optional=variable.is_optional)
    if variable.config:
        source = {"configMapKeyRef": {"name": names.configs[variable.config], **key}}
    elif variable.secret:
        source = {"secretKeyRef": {"name": names.secrets[variable.secret], **key}}
    else:
        source = {"fieldRef": {"fieldPath": variable.pod_field}}
    return {"name": variable.name, "valueFrom": source}


def _resources(container: Container) -> Body:
    requests, limits = container.requests, container.limits
    if not container.has_defaults:
        return present(requests=dict(requests), limits=dict(limits))
    if not limits:
        return {"requests": {**DEFAULT_REQUESTS, **requests}}
    defaults = within_limits(DEFAULT_REQUESTS, limits)
    return {"requests": {**defaults, **requests}, "limits": dict(limits)}
