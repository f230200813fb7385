"""A workload's Pod: its containers, who they run as, and where."""

from typing import Any

from render.diagnostics import Code, Problems
from render.estate.model.container import Container
from render.estate.model.project import Project
from render.estate.model.workload import Workload
from render.estate.placement import Placement
from render.kube.fields import dotted
from render.kube.merging import merge
from render.kube.mounts import POD_NAME, on_node_of
from render.kube.objects import Body, dig, list_at
from render.manifests.generate.containers import container_body
from render.manifests.generate.volumes import PodVolumes
from render.manifests.item import Names, present
from render.yaml.reader import YamlPath

_NAMING_CONFIGS = ("configMap", "configMapRef", "configMapKeyRef")
_NAMING_SECRETS = (
    *("secret", "secretRef", "secretKeyRef", "nodePublishSecretRef", "imagePullSecrets"),
)


def workload_pod(placement: Placement, workload: Workload, names: Names) -> Body:
    """Raises InputError."""
    field, problems = ("workloads", workload.name), Problems()
    volumes = PodVolumes(names, workload.claim_templates, workload.has_defaults)
    # A container cannot undo its Pod's runAsUser, so if one needs its image's, each names its own.
    is_shared = all(container.user is not None for container in workload.containers)

    def overlaid(body: Body, rest: Body, type_name: str, at: YamlPath) -> Body:
        if not rest:
            return body
        merged: Body = merge(body, _with_real_names(rest, names), by_name=True)
        _report_missing(merged, type_name, placement, at, problems)
        return merged

    def built(container: Container, **more: str) -> Body:
        security = _security(container, workload, is_shared)
        body = container_body(container, security, volumes, names) | more
        return overlaid(body, container.rest, "Container", (*field, *container.field, "container"))

    containers = [built(workload.container)]
    init = [built(container) for container in workload.init]
    if workload.kind.ends and workload.has_defaults:  # plain ones would keep the Job from ending
        init += (built(sidecar, restartPolicy="Always") for sidecar in workload.sidecars)
    else:
        containers += map(built, workload.sidecars)
    for name in volumes.clashes:
        cause, fix = f"mounts give the volume '{name}' two sources", "rename one"
        problems.add(placement.at(*field, "mounts"), Code.CONFLICT, cause, fix)
    spec = {
        **({"restartPolicy": "Never"} if workload.kind.ends else {}),
        # Else a Service named like the app sets APP_PORT=tcp://..., which many apps misread.
        **({"enableServiceLinks": False} if workload.has_defaults else {}),
        **present(
            serviceAccountName=workload.service_account and workload.service_account.name,
            affinity=workload.has_defaults and _beside_holder(placement.project, workload),
            imagePullSecrets=[{"name": names.secrets[key]} for key in workload.pull_secrets],
            securityContext=_shared_security(workload.container, is_shared),
            initContainers=init,
            containers=containers,
            volumes=volumes.listed(),
        ),
    }
    spec = overlaid(spec, workload.pod, "PodSpec", (*field, "pod"))
    problems.raise_any()
    order = [dig(volume, "name") for volume in list_at(workload.pod, "volumes")]
    named = {dig(volume, "name"): volume for volume in list_at(spec, "volumes")}
    if not workload.has_defaults and order and named.keys() == {*order}:
        spec["volumes"] = [named[name] for name in dict.fromkeys(order)]  # as the live Pods have it
    return spec


def pod_security(user: int) -> Body:
    return _identity(user, None) | _around_identity(user)


def container_security(user: int) -> Body:
    return _privileges(may_be_root=not user)


def _shared_security(container: Container, with_identity: bool) -> Body:
    if not container.has_defaults:
        return _written_identity(container)
    group = container.user if container.group is None else container.group
    identity = _identity(container.user, container.group) if with_identity else {}
    return identity | _around_identity(group)


def _identity(user: int | None, group: int | None) -> Body:
    if user is None:
        return {} if group is None else {"runAsGroup": group}
    group = user if group is None else group
    return {"runAsNonRoot": user != 0, "runAsUser": user, "runAsGroup": group}


def _written_identity(container: Container) -> Body:
    ids = {"runAsUser": container.user, "runAsGroup": container.group}
    return {field: number for field, number in ids.items() if number is not None}


def _around_identity(group: int | None) -> Body:
    # Without the policy, every Pod that mounts a volume changes the mode of every file on it.
    owner = {} if group is None else {"fsGroup": group, "fsGroupChangePolicy": "OnRootMismatch"}
    return {**owner, "seccompProfile": {"type": "RuntimeDefault"}}


def _privileges(may_be_root: bool) -> Body:
    """An image that starts as root does so to use root's capabilities, so it keeps them."""
    dropped = {} if may_be_root else {"capabilities": {"drop": ["ALL"]}}
    return {"allowPrivilegeEscalation": False, **dropped}


def _security(container: Container, workload: Workload, is_shared: bool) -> Body:
    if not container.has_defaults:
        identity = {} if container is workload.container else _written_identity(container)
        return identity | present(readOnlyRootFilesystem=container.read_only_root)
    security, main = _privileges(workload.may_be_root(container)), workload.container
    if not is_shared or (container.user, container.group) != (main.user, main.group):
        security = _identity(container.user, container.group) | security
    if container.read_only_root:
        security["readOnlyRootFilesystem"] = True
    own = container.rest.get("securityContext")
    if dig(own, "privileged") or "CAP_SYS_ADMIN" in list_at(own, "capabilities", "add"):
        del security["allowPrivilegeEscalation"]  # the API server refuses them together
    return security


def _beside_holder(project: Project, workload: Workload) -> Body | None:
    """The affinity for the node of the workload that holds one of its claims, if another does."""
    for name in workload.claims:
        users = project.users_of(name) if project.claims[name].binds_to_node else ()
        if users and users[0].is_running and users[0].name != workload.name:
            replica = project.replica_claims.get(name)
            labels = {**users[0].selector, **({POD_NAME: replica.pod} if replica else {})}
            return on_node_of({"matchLabels": labels})
    return None


def _with_real_names(value: Any, names: Names, under: str = "") -> Any:
    """With the hashed name wherever a Pod names one of the Project's configs or Secrets."""
    if isinstance(value, list):
        return [_with_real_names(item, names, under) for item in value]
    if not isinstance(value, dict):
        return value
    named = {key: _with_real_names(item, names, key) for key, item in value.items()}
    if under in (*_NAMING_CONFIGS, *_NAMING_SECRETS):
        known = names.configs if under in _NAMING_CONFIGS else names.secrets
        named |= {k: known[named[k]] for k in ("name", "secretName") if named.get(k) in known}
    return named


def _report_missing(
    merged: Body, type_name: str, placement: Placement, field: YamlPath, problems: Problems
) -> None:
    from render.kube.schemas import Flaw, type_faults

    for fault in type_faults(merged, f"io.k8s.api.core.v1.{type_name}"):
        if fault.flaw is Flaw.MISSING_FIELD:
            cause = f"in {dotted(field)}, with the short fields merged in, {fault}"
            at = placement.at(*field, fault.path[0], key=True)
            problems.add(at, Code.MISSING_FIELD, cause, f"add {fault.path[-1]}")
