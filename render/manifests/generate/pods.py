"""The parts of a Pod that workloads, backups and restores share."""

from collections.abc import Iterable, Mapping

from render.estate.project import Fields, Project, Workload
from render.kube.digest import hashed_name
from render.kube.quantities import parse_quantity
from render.manifests.item import Data, Names, present

_DEFAULT_REQUESTS = {"cpu": "10m", "memory": "64Mi"}


def pod_security(user: int) -> Data:
    return {
        "runAsNonRoot": user != 0,
        "runAsUser": user,
        "runAsGroup": user,
        "fsGroup": user,
        # Else every Pod that mounts a volume changes the mode of every file on it.
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }


def container_security(user: int) -> Data:
    """An image that starts as root does so to use root's capabilities, so it keeps them."""
    dropped = {"capabilities": {"drop": ["ALL"]}} if user else {}
    return {"allowPrivilegeEscalation": False, **dropped}


def beside_holder(project: Project, claims: Iterable[str], but: str = "") -> Data | None:
    """The affinity for the node of the workload that holds one of these claims, if one does."""
    for name in claims:
        users = project.users_of(name) if project.claims[name].binds_to_node else ()
        if users and users[0].is_running and users[0].name != but:
            term = {
                "labelSelector": {"matchLabels": dict(users[0].selector)},
                "topologyKey": "kubernetes.io/hostname",
            }
            return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return None


def container(workload: Workload, names: Names) -> tuple[Data, list[Data]]:
    """The workload's container, without ports and probes, and the volumes that it mounts."""
    volumes: dict[str, Data] = {}
    mounts = []
    for path, mount in workload.mounts.items():
        name, source = _volume(path, mount, names)
        if volumes.setdefault(name, source) is not source and "scratch" in mount:
            name = hashed_name(name, path, 63)
            volumes[name] = source
        read_only = mount.get("readOnly", "config" in mount or "secret" in mount)
        mounts.append(
            present(name=name, mountPath=path, subPath=mount.get("subPath"), readOnly=read_only)
        )
    fields = present(
        name=workload.name,
        image=workload.image,
        command=list(workload.command),
        args=list(workload.args),
        envFrom=[_env_source(source, names) for source in workload.env_from],
        env=[_variable(name, value, names) for name, value in workload.env.items()],
        resources=_resources(workload.requests, workload.limits),
        securityContext=container_security(workload.user),
        volumeMounts=mounts,
    )
    return fields, [{"name": name, **source} for name, source in volumes.items()]


def pull_secrets(workload: Workload, names: Names) -> list[Data]:
    return [{"name": names.secrets[key]} for key in workload.pull_secrets]


def _volume(path: str, mount: Fields, names: Names) -> tuple[str, Data]:
    source: Data
    if claim := mount.get("claim"):
        name, source = f"claim-{claim}", {"persistentVolumeClaim": {"claimName": claim}}
    elif config := mount.get("config"):
        name, source = f"config-{config}", {"configMap": {"name": names.configs[config]}}
    elif secret := mount.get("secret"):
        name, source = f"secret-{secret}", {"secret": {"secretName": names.secrets[secret]}}
    else:
        name, source = f"scratch{path}", {"emptyDir": {"sizeLimit": mount["scratch"]}}
        name = name.replace("/", "-")
    if len(name) <= 63 and name[-1] != "-" and all(map(_fits_label, name)):
        return name, source
    return hashed_name("".join(filter(_fits_label, name.lower())), name, 63), source


_fits_label = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-").__contains__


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


def _resources(requests: Mapping[str, str], limits: Mapping[str, str]) -> Data:
    if not limits:
        return {"requests": {**_DEFAULT_REQUESTS, **requests}}
    defaults = {
        name: min(amount, limits.get(name, amount), key=lambda text: parse_quantity(text) or 0)
        for name, amount in _DEFAULT_REQUESTS.items()
    }
    return {"requests": {**defaults, **requests}, "limits": dict(limits)}
