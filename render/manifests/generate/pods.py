"""A workload's Pod: its containers, its volumes, and where it runs."""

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
from render.manifests.security import security_of_container, security_of_pod
from render.yaml.reader import YamlPath

_NAMING_CONFIGS = ("configMap", "configMapRef", "configMapKeyRef")
_NAMING_SECRETS = (
    "secret",
    "secretRef",
    "secretKeyRef",
    "nodePublishSecretRef",
    "imagePullSecrets",
)


def workload_pod(placement: Placement, workload: Workload, names: Names) -> Body:
    """Make a workload's Pod spec. Raises InputError."""
    builder = _PodBuilder(placement, workload, names)
    spec = builder.pod()
    builder.problems.raise_any()
    return spec if workload.has_defaults else _with_volumes_as_written(spec, workload)


class _PodBuilder:
    def __init__(self, placement: Placement, workload: Workload, names: Names) -> None:
        self.problems = Problems()
        self._placement = placement
        self._workload = workload
        self._names = names
        self._field = ("workloads", workload.name)
        self._volumes = PodVolumes(names, workload.claim_templates, workload.has_defaults)

    def pod(self) -> Body:
        workload = self._workload
        init, containers = self._containers()
        spec: Body = {}
        if workload.kind.ends:
            spec["restartPolicy"] = "Never"
        if workload.has_defaults:
            # Else a Service named like the app sets APP_PORT=tcp://..., which many apps misread.
            spec["enableServiceLinks"] = False
        spec |= present(
            serviceAccountName=workload.service_account and workload.service_account.name,
            affinity=workload.has_defaults and _beside_holder(self._placement.project, workload),
            imagePullSecrets=[{"name": self._names.secrets[key]} for key in workload.pull_secrets],
            securityContext=security_of_pod(workload),
            initContainers=init,
            containers=containers,
            volumes=self._volumes.listed(),
        )
        for name in self._volumes.clashes:
            at = self._placement.at(*self._field, "mounts")
            cause = f"mounts give the volume '{name}' two sources"
            self.problems.add(at, Code.CONFLICT, cause, "rename one")
        return self._merged(spec, workload.pod, "PodSpec", (*self._field, "pod"))

    def _containers(self) -> tuple[list[Body], list[Body]]:
        """Make the init containers and the others."""
        workload = self._workload
        containers = [self._container(workload.container)]
        init = [self._container(container) for container in workload.init]
        for sidecar in workload.sidecars:
            if workload.kind.ends and workload.has_defaults:  # a plain one keeps a Job from ending
                init.append(self._container(sidecar, restartPolicy="Always"))
            else:
                containers.append(self._container(sidecar))
        return init, containers

    def _container(self, container: Container, **more: str) -> Body:
        security = security_of_container(container, self._workload)
        body = container_body(container, security, self._volumes, self._names) | more
        field = (*self._field, *container.field, "container")
        return self._merged(body, container.rest, "Container", field)

    def _merged(self, body: Body, rest: Body, type_name: str, field: YamlPath) -> Body:
        """Merge in what is written in Kubernetes' own form, and report what the result lacks."""
        if not rest:
            return body
        from render.kube.schemas import Flaw, type_faults  # slow to import

        merged: Body = merge(body, _with_real_names(rest, self._names), by_name=True)
        for fault in type_faults(merged, f"io.k8s.api.core.v1.{type_name}"):
            if fault.flaw is Flaw.MISSING_FIELD:
                cause = f"in {dotted(field)}, with the short fields merged in, {fault}"
                at = self._placement.at(*field, fault.path[0], key=True)
                self.problems.add(at, Code.MISSING_FIELD, cause, f"add {fault.path[-1]}")
        return merged


def _with_volumes_as_written(spec: Body, workload: Workload) -> Body:
    """Give the volumes the order of `pod.volumes`, as the live Pods have it, if all are there."""
    order = [dig(volume, "name") for volume in list_at(workload.pod, "volumes")]
    by_name = {dig(volume, "name"): volume for volume in list_at(spec, "volumes")}
    if not order or by_name.keys() != set(order):
        return spec
    return spec | {"volumes": [by_name[name] for name in dict.fromkeys(order)]}


def _beside_holder(project: Project, workload: Workload) -> Body | None:
    """Give the affinity for the node of another workload that holds one of its claims."""
    for name in workload.claims:
        if not project.claims[name].binds_to_node:
            continue
        holder = project.users_of(name)[0]
        if holder.is_running and holder.name != workload.name:
            labels = dict(holder.selector)
            if replica := project.replica_claims.get(name):
                labels[POD_NAME] = replica.pod
            return on_node_of({"matchLabels": labels})
    return None


def _with_real_names(value: Any, names: Names, under: str = "") -> Any:
    """Put the hashed name wherever a Pod names one of the Project's configs or Secrets."""
    if isinstance(value, list):
        return [_with_real_names(item, names, under) for item in value]
    if not isinstance(value, dict):
        return value
    named = {key: _with_real_names(item, names, key) for key, item in value.items()}
    if under in _NAMING_CONFIGS or under in _NAMING_SECRETS:
        known = names.configs if under in _NAMING_CONFIGS else names.secrets
        for key in ("name", "secretName"):
            if named.get(key) in known:
                named[key] = known[named[key]]
    return named
