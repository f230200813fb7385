"""A Project in one environment, as typed values with their defaults filled in."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from render.kube.marks import WORKLOAD, Standing

Fields = Mapping[str, Any]

DEFAULT_USER = 65532
SECRET_SOURCES = ("copy", "filled", "external", "sops", "existing")


class Claim(NamedTuple):
    name: str
    size: str
    durability: Standing
    class_name: str | None
    access_modes: Sequence[str]
    binding: Fields
    """`volumeName` and `dataSourceRef`, as Kubernetes takes them."""
    create_only: bool
    dump: Fields | None
    wants_backup: bool
    retire: str | None

    @property
    def binds_to_node(self) -> bool:
        return not any(mode.endswith("Many") for mode in self.access_modes)

    @property
    def binds_to_pod(self) -> bool:
        return "ReadWriteOncePod" in self.access_modes


class Port(NamedTuple):
    number: int
    protocol: str


class Workload(NamedTuple):
    name: str
    image: str
    command: Sequence[str]
    args: Sequence[str]
    env: Mapping[str, str | Fields]
    env_from: Sequence[Fields]
    ports: Mapping[str, Port]
    mounts: Mapping[str, Fields]
    claims: Sequence[str]
    """Those that it mounts."""
    requests: Mapping[str, str]
    limits: Mapping[str, str]
    health: Fields
    replicas: int | None
    schedule: str | None
    paused: bool
    user: int
    pull_secrets: Sequence[str]
    annotations: Mapping[str, str]
    selector: Mapping[str, str]

    @property
    def is_running(self) -> bool:
        """Whether it always has a Pod."""
        return not self.schedule and not self.paused and self.replicas != 0


class Project(NamedTuple):
    name: str
    owner: str | None
    depends_on: Sequence[str]
    namespace: Fields
    claims: Mapping[str, Claim]
    workloads: Mapping[str, Workload]
    secrets: Mapping[str, Fields]
    configs: Mapping[str, Fields]
    routes: Mapping[str, Fields]
    releases: Mapping[str, Fields]
    manifests: Sequence[str]
    patches: Sequence[str | Fields]
    retire: str | None

    def users_of(self, claim: str) -> list[Workload]:
        """The workloads that mount a claim, those that hold it all the time first."""
        users = [workload for workload in self.workloads.values() if claim in workload.claims]
        return sorted(users, key=lambda workload: not workload.is_running)


def build_project(data: Fields) -> Project:
    """From fields that satisfy the schema. Named things are sorted, so their order is no input."""

    def section(name: str) -> dict[str, Fields]:
        return dict(sorted(data.get(name, {}).items()))

    return Project(
        name=data["name"],
        owner=data.get("owner"),
        depends_on=data.get("dependsOn", ()),
        namespace=data.get("namespace", {}),
        claims={name: _claim(name, fields) for name, fields in section("claims").items()},
        workloads={name: _workload(name, fields) for name, fields in section("workloads").items()},
        secrets=section("secrets"),
        configs=section("configs"),
        routes=section("routes"),
        releases=section("releases"),
        manifests=data.get("manifests", ()),
        patches=data.get("patches", ()),
        retire=data.get("retire"),
    )


def _claim(name: str, fields: Fields) -> Claim:
    durability = Standing(fields["durability"])
    return Claim(
        name=name,
        size=fields["size"],
        durability=durability,
        class_name=fields.get("className"),
        access_modes=fields.get("accessModes", ("ReadWriteOnce",)),
        binding={key: fields[key] for key in ("volumeName", "dataSourceRef") if key in fields},
        create_only=fields.get("createOnly", False),
        dump=fields.get("dump"),
        wants_backup=durability.is_kept and fields.get("backup", True),
        retire=fields.get("retire"),
    )


def _workload(name: str, fields: Fields) -> Workload:
    mounts = dict(sorted(fields.get("mounts", {}).items()))
    selector = fields.get("selector", {WORKLOAD: name})
    return Workload(
        name=name,
        image=fields["image"],
        command=fields.get("command", ()),
        args=fields.get("args", ()),
        env=fields.get("env", {}),
        env_from=fields.get("envFrom", ()),
        ports={name: _port(port) for name, port in sorted(fields.get("ports", {}).items())},
        mounts=mounts,
        claims=[mount["claim"] for mount in mounts.values() if "claim" in mount],
        requests=fields.get("resources", {}),
        limits=fields.get("limits", {}),
        health=fields.get("health", {}),
        replicas=int(fields["replicas"]) if "replicas" in fields else None,
        schedule=fields.get("schedule"),
        paused=fields.get("paused", False),
        user=int(fields.get("user", DEFAULT_USER)),
        pull_secrets=fields.get("pullSecrets", ()),
        annotations=fields.get("annotations", {}),
        selector=selector.get("matchLabels", selector),
    )


def _port(written: int | Fields) -> Port:
    if isinstance(written, Mapping):
        return Port(int(written["port"]), written.get("protocol", "TCP"))
    return Port(int(written), "TCP")
