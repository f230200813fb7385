"""A container's short fields. What they leave out is found by a trial, and goes to `container`."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from render.estate.model.mount import MOUNT_SOURCES, UNLIMITED, parse_mount
from render.importer.carried import but
from render.importer.compare import PROBE_DEFAULTS
from render.importer.draft import Draft
from render.kube import kinds
from render.kube.objects import Body, dig, list_at, mapping_at
from render.manifests.generate.containers import DEFAULT_REQUESTS
from render.manifests.generate.volumes import default_volume_name
from render.manifests.item import present
from render.yaml.reader import YamlPath

_TIMINGS = but(PROBE_DEFAULTS, "successThreshold")


class Pod(NamedTuple):
    """What a container's fields depend on."""

    draft: Draft
    spec: Body
    is_home: bool
    """Whether it is in the Project's namespace, and so can name the Project's objects."""
    ends: bool
    has_defaults: bool
    claim_templates: Collection[str]

    def key(self, kind: tuple[str, str], name: object) -> str | None:
        if not (self.is_home and isinstance(name, str) and re.fullmatch("[-.a-z0-9]+", name)):
            return None
        if kind == kinds.SECRET:
            return self.draft.secret(name)
        return self.draft.keys.get(kind, {}).get(name)


def container_fields(pod: Pod, field: YamlPath, container: Body) -> Body:
    requests = mapping_at(container, "resources", "requests")
    usual = DEFAULT_REQUESTS if pod.has_defaults else {}
    fields: Body = {"image": container.get("image")}

    def add(**guesses: Any) -> None:
        fields.update({k: v for k, v in present(**guesses).items() if pod.draft.takes((*field, k))})

    add(
        command=container.get("command"),
        args=container.get("args"),
        readOnlyRoot=dig(container, "securityContext", "readOnlyRootFilesystem"),
        ports=not pod.ends and _ports(container),
        env=_env(pod, container),
        envFrom=_env_from(pod, container),
        mounts=_mounts(pod, container),
        resources={name: amount for name, amount in requests.items() if usual.get(name) != amount},
        limits=dig(container, "resources", "limits"),
    )
    add(health=not pod.ends and _health(container, fields.get("ports", ())))
    return fields


def _ports(container: Body) -> Body:
    """Give all ports or none: a port that gains a name would restart the Pods."""
    ports = list_at(container, "ports")
    if not all(dig(port, "name") for port in ports):
        return {}
    return {
        str(port["name"]): present(port=port.get("containerPort"), protocol=port.get("protocol"))
        for port in ports
    }


def _env(pod: Pod, container: Body) -> Body:
    """Give the variables up to the first with no short form: `$(NAME)` makes the order matter."""
    env: Body = {}
    for variable in list_at(container, "env"):
        value = _variable(pod, variable) if isinstance(variable, dict) else None
        if value is None or str(variable.get("name")) in env:
            break
        env[str(variable.get("name"))] = value
    return env


def _variable(pod: Pod, variable: Body) -> object:
    source, value = mapping_at(variable, "valueFrom"), variable.get("value", "")
    if not source:
        return value if isinstance(value, str) else None
    if dig(source, "fieldRef", "fieldPath"):
        return {"field": source["fieldRef"]["fieldPath"]}
    for noun, kind, field in (
        ("secret", kinds.SECRET, "secretKeyRef"),
        ("config", kinds.CONFIG_MAP, "configMapKeyRef"),
    ):
        if key := pod.key(kind, dig(source, field, "name")):
            return {noun: key, **but(source[field], "name")}
    return None


def _env_from(pod: Pod, container: Body) -> list[Body]:
    """Give all sources or none, since the list has no names to merge by."""
    sources = []
    for source in list_at(container, "envFrom"):
        reference = mapping_at(source, "secretRef") or mapping_at(source, "configMapRef")
        is_secret = bool(dig(source, "secretRef"))
        key = pod.key(kinds.SECRET if is_secret else kinds.CONFIG_MAP, reference.get("name"))
        if not key or len(reference) > 1:
            return []
        sources.append(
            {"secret" if is_secret else "config": key} | present(prefix=source.get("prefix"))
        )
    return sources


def _mounts(pod: Pod, container: Body) -> Body:
    volumes = {str(dig(volume, "name")): volume for volume in list_at(pod.spec, "volumes")}
    mounts = {}
    for mount in list_at(container, "volumeMounts"):
        name, path = str(dig(mount, "name")), str(dig(mount, "mountPath"))
        if name in pod.claim_templates:
            fields: Body = {"claim": name}
        elif fields := _source(pod, volumes.get(name)):
            fields |= present(
                volume=name != default_volume_name(parse_mount(path, fields)) and name
            )
        else:
            fields = {"volume": name}
        fields |= present(subPath=dig(mount, "subPath"))
        is_read_only = bool(dig(mount, "readOnly"))
        if is_read_only != (
            pod.has_defaults and not fields.keys().isdisjoint(("config", "secret"))
        ):
            fields["readOnly"] = is_read_only
        mounts[path] = fields
    return mounts


def _source(pod: Pod, volume: object) -> Body:
    claim = dig(volume, "persistentVolumeClaim", "claimName")
    empty, nfs = dig(volume, "emptyDir"), mapping_at(volume, "nfs")
    if claim:
        return {"claim" if pod.key(kinds.CLAIM, claim) else "existingClaim": claim}
    if isinstance(empty, dict):
        size = str(empty.get("sizeLimit", UNLIMITED))
        return present(scratch=size, memory=empty.get("medium") == "Memory")
    if nfs:
        return {"nfs": f"{nfs.get('server')}:{nfs.get('path')}"}
    return present(
        hostPath=dig(volume, "hostPath", "path"),
        config=pod.key(kinds.CONFIG_MAP, dig(volume, "configMap", "name")),
        secret=pod.key(kinds.SECRET, dig(volume, "secret", "secretName")),
    )


def sourceless_volumes(pod: Body, containers: Collection[Body]) -> list[Any]:
    """List the volumes that mounts only name. A spec is not valid without them."""
    mounts = [mount for each in containers for mount in each.get("mounts", {}).values()]
    names = [mount["volume"] for mount in mounts if mount.keys().isdisjoint(MOUNT_SOURCES)]
    return [volume for volume in list_at(pod, "volumes") if dig(volume, "name") in names]


def _health(container: Body, ports: Collection[str]) -> Body:
    probes = {
        name: probe
        for name in ("readiness", "liveness", "startup")
        if (probe := _probe(mapping_at(container, f"{name}Probe"), ports))
    }
    if not probes:
        return {}
    shared = next(iter(probes.values()))
    health = dict(shared) | ({} if "readiness" in probes else {"readiness": False})
    for name, probe in but(probes, "readiness").items():
        if "path" in shared and probe.keys().isdisjoint(("path", "command")):
            continue  # it would inherit the path
        whole = {key: value for key, value in _TIMINGS.items() if key in shared} | probe
        health[name] = {
            key: value for key, value in whole.items() if shared.get(key) != value
        } or True
    return health


def _probe(probe: Body, ports: Collection[str]) -> Body:
    port = dig(probe, "httpGet", "port") or dig(probe, "tcpSocket", "port")
    if command := dig(probe, "exec", "command"):
        check = {"command": command}
    elif (isinstance(port, int) or str(port) in ports) and dig(probe, "httpGet", "path"):
        check = {"port": port, "path": probe["httpGet"]["path"]}
    elif (isinstance(port, int) or str(port) in ports) and "tcpSocket" in probe:
        check = {"port": port}
    else:
        return {}
    return check | {key: probe[key] for key in _TIMINGS if key in probe}
