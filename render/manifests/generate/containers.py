"""A container of a Pod, from its short fields."""

from render.estate.model.checker import Fields
from render.estate.model.container import Container
from render.kube.quantities import within_limits
from render.manifests.generate.volumes import PodVolumes
from render.manifests.item import Data, Names, present

DEFAULT_REQUESTS = {"cpu": "10m", "memory": "64Mi"}


def container_body(container: Container, security: Data, volumes: PodVolumes, names: Names) -> Data:
    body = present(
        name=container.name,
        image=container.image,
        command=list(container.command),
        args=list(container.args),
        envFrom=[_env_source(source, names) for source in container.env_from],
        env=[_variable(name, value, names) for name, value in container.env.items()],
        resources=_resources(container),
        securityContext=security,
        volumeMounts=[volumes.mount(path, mount) for path, mount in container.mounts.items()],
        ports=[
            {"name": name, "containerPort": port.number, "protocol": port.protocol}
            for name, port in container.ports.items()
        ],
    )
    for name, probe in container.probes.items():
        body[f"{name}Probe"] = _probe(probe)
    return body


def _probe(probe: Fields) -> Data:
    timings = {k: int(v) for k, v in sorted(probe.items()) if k not in ("command", "port", "path")}
    if "command" in probe:
        return {"exec": {"command": probe["command"]}, **timings}
    port = int(probe["port"]) if probe["port"].isdigit() else probe["port"]
    if "path" in probe:
        return {"httpGet": {"path": probe["path"], "port": port}, **timings}
    return {"tcpSocket": {"port": port}, **timings}


def _env_source(source: Fields, names: Names) -> Data:
    prefix = present(prefix=source.get("prefix"))
    if "config" in source:
        return {**prefix, "configMapRef": {"name": names.configs[source["config"]]}}
    return {**prefix, "secretRef": {"name": names.secrets[source["secret"]]}}


def _variable(name: str, value: str | Fields, names: Names) -> Data:
    if isinstance(value, str):
        return {"name": name, "value": value}
    if "field" in value:
        return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": value["field"]}}}
    if "config" in value:
        kind, source = "configMapKeyRef", names.configs[value["config"]]
    else:
        kind, source = "secretKeyRef", names.secrets[value["secret"]]
    reference = present(name=source, key=value["key"], optional=value.get("optional"))
    return {"name": name, "valueFrom": {kind: reference}}


def _resources(container: Container) -> Data:
    requests, limits = container.requests, container.limits
    if not container.has_defaults:
        return present(requests=dict(requests), limits=dict(limits))
    if not limits:
        return {"requests": {**DEFAULT_REQUESTS, **requests}}
    defaults = within_limits(DEFAULT_REQUESTS, limits)
    return {"requests": {**defaults, **requests}, "limits": dict(limits)}
