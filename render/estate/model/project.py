"""A Project in one environment, as typed values with their defaults filled in."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.estate.model.claim import Claim, parse_claim
from render.estate.model.config import Config, parse_config
from render.estate.model.release import Release, parse_release
from render.estate.model.replicas import ReplicaClaim
from render.estate.model.route import Route, parse_route
from render.estate.model.secret import Secret, parse_secret
from render.estate.model.workload import Workload, parse_workload
from render.kube.objects import Body


class NamespaceSettings(NamedTuple):
    name: str | None
    """Without the environment's suffix; None for the Project's name."""
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    create: bool
    create_only: bool
    is_written: bool


class KustomizationSettings(NamedTuple):
    """What a Project says under `flux`. None stands for what it leaves to the defaults."""

    name: str | None
    namespace: str | None
    interval: str | None
    retry_interval: str | None
    timeout: str | None
    decryption: bool | Body
    """True for the Platform's."""
    substitute_from: Sequence[Body]


class Project(NamedTuple):
    name: str
    owner: str | None
    depends_on: Sequence[str]
    flux: KustomizationSettings
    namespace: NamespaceSettings
    claims: Mapping[str, Claim]
    """With those that its releases' charts make."""
    replica_claims: Mapping[str, ReplicaClaim]
    """Those of `claims` that belong to one replica of a StatefulSet."""
    workloads: Mapping[str, Workload]
    secrets: Mapping[str, Secret]
    configs: Mapping[str, Config]
    routes: Mapping[str, Route]
    releases: Mapping[str, Release]
    manifests: Sequence[str]
    patches: Sequence[str | Body]
    retire: str | None
    shared: bool | None
    """None if the Project does not say."""

    def users_of(self, claim: str) -> list[Workload]:
        """List the workloads that mount a claim, those that hold it all the time first."""
        users = [workload for workload in self.workloads.values() if claim in workload.claims]
        if replica := self.replica_claims.get(claim):
            users.insert(0, self.workloads[replica.workload])
        return sorted(users, key=lambda workload: not workload.is_running)


def parse_project(fields: Body) -> Project:
    """Read fields that satisfy the schema. Named things are sorted, so their order is no input."""

    def section(name: str) -> list[tuple[str, Body]]:
        return sorted(fields[name].items()) if name in fields else []

    workloads = {name: parse_workload(name, each) for name, each in section("workloads")}
    releases = {name: parse_release(name, each) for name, each in section("releases")}
    claims = {name: parse_claim(name, each) for name, each in section("claims")}
    replica_claims: dict[str, ReplicaClaim] = {}
    for workload in workloads.values():
        replica_claims |= workload.replica_claims()
    for name, replica in replica_claims.items():
        # One that is declared by name wins: a template cannot change, so that is how a claim grows.
        template = workloads[replica.workload].claim_templates[replica.template]
        claims.setdefault(name, template._replace(name=name))
    workloads = {name: workload.owning(claims) for name, workload in workloads.items()}
    for release in releases.values():
        claims = {**release.claims, **claims}
    return Project(
        name=fields["name"],
        owner=fields.get("owner"),
        depends_on=fields.get("dependsOn", ()),
        flux=_kustomization_settings(fields.get("flux", {})),
        namespace=_namespace_settings(fields.get("namespace", {})),
        claims=dict(sorted(claims.items())),
        replica_claims=replica_claims,
        workloads=workloads,
        secrets={name: parse_secret(each) for name, each in section("secrets")},
        configs={name: parse_config(each) for name, each in section("configs")},
        routes={name: parse_route(name, each) for name, each in section("routes")},
        releases=releases,
        manifests=fields.get("manifests", ()),
        patches=fields.get("patches", ()),
        retire=fields.get("retire"),
        shared=fields.get("shared"),
    )


def _namespace_settings(fields: Body) -> NamespaceSettings:
    return NamespaceSettings(
        name=fields.get("name"),
        labels=fields.get("labels", {}),
        annotations=fields.get("annotations", {}),
        create=fields.get("create", True),
        create_only=fields.get("createOnly", False),
        is_written=bool(fields),
    )


def _kustomization_settings(fields: Body) -> KustomizationSettings:
    return KustomizationSettings(
        name=fields.get("name"),
        namespace=fields.get("namespace"),
        interval=fields.get("interval"),
        retry_interval=fields.get("retryInterval"),
        timeout=fields.get("timeout"),
        decryption=fields.get("decryption", True),
        substitute_from=fields.get("substituteFrom", ()),
    )
