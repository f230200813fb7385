"""A container: a workload's own, an init container or a sidecar."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from render.estate.model.env import EnvSource, Variable, parse_env_source, parse_variable
from render.estate.model.mount import Mount, parse_mount
from render.estate.model.probe import Probe, parse_probes
from render.kube.objects import Body
from render.yaml.reader import YamlPath

DEFAULT_USER = 65532
BASIC_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_INHERITED = ("user", "group", "readOnlyRoot")


class Port(NamedTuple):
    number: int
    protocol: str
    on_service: int | None
    """Its number on the Service; None if it is left out."""
    on_node: int | None


class Container(NamedTuple):
    name: str
    image: str
    command: Sequence[str]
    args: Sequence[str]
    env: Sequence[Variable]
    env_from: Sequence[EnvSource]
    ports: Mapping[str, Port]
    mounts: Sequence[Mount]
    requests: Mapping[str, str]
    limits: Mapping[str, str]
    probes: Sequence[Probe]
    user: int | None
    """None for the image's own."""
    group: int | None
    """None if it is not given."""
    read_only_root: bool
    has_defaults: bool
    rest: Body
    """In Kubernetes' own form."""
    written: Body
    """Without what it takes from the workload, so that each mistake is reported once."""
    field: YamlPath
    """Below the workload."""


def entries(fields: Body, section: str) -> list[tuple[str, Any]]:
    """Sort a section's entries. With `defaults: false` another order would restart live Pods."""
    items = list(fields.get(section, {}).items())
    return sorted(items) if fields.get("defaults", True) else items


def parse_container(name: str, fields: Body) -> Container:
    has_defaults = fields.get("defaults", True)
    user = fields.get("user", DEFAULT_USER if has_defaults else "image")
    return Container(
        name=name,
        image=fields["image"],
        command=fields.get("command", ()),
        args=fields.get("args", ()),
        env=[parse_variable(*entry) for entry in fields.get("env", {}).items()],
        env_from=[parse_env_source(source) for source in fields.get("envFrom", ())],
        ports={name: _port(port) for name, port in entries(fields, "ports")},
        mounts=[parse_mount(*entry) for entry in entries(fields, "mounts")],
        requests=fields.get("resources", {}),
        limits=fields.get("limits", {}),
        probes=parse_probes(fields.get("health")),
        user=None if user == "image" else int(user),
        group=int(fields["group"]) if "group" in fields else None,
        read_only_root=fields.get("readOnlyRoot", False),
        has_defaults=has_defaults,
        rest=fields.get("container", {}),
        written=fields,
        field=(),
    )


def parse_further_container(section: str, name: str, workload: Body) -> Container:
    """Read one of `init` or `sidecars`, with what it takes from its workload."""
    own = workload[section][name]
    fields = {"image": workload["image"], **_inherited(workload), **own}
    if "image" not in own:
        fields["envFrom"] = [*workload.get("envFrom", ()), *own.get("envFrom", ())]
        fields["env"] = {**workload.get("env", {}), **own.get("env", {})}
        fields["mounts"] = {**workload.get("mounts", {}), **own.get("mounts", {})}
    return parse_container(name, fields)._replace(written=own, field=(section, name))


def _inherited(workload: Body) -> Body:
    if not workload.get("defaults", True):
        return {"defaults": False}
    inherited: Body = {key: workload[key] for key in _INHERITED if key in workload}
    limits = workload.get("limits", {})
    # Not a GPU, which each container would get one of.
    inherited["limits"] = {name: limits[name] for name in limits if name in BASIC_RESOURCES}
    return inherited


def _port(written: int | Body) -> Port:
    if not isinstance(written, dict):
        written = {"port": written}
    number = int(written["port"])
    on_service = written.get("service", True)
    return Port(
        number=number,
        protocol=written.get("protocol", "TCP"),
        on_service=number if on_service is True else int(on_service) or None,
        on_node=int(written.get("nodePort", 0)) or None,
    )
