"""A container: a workload's own, an init container or a sidecar."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from render.diagnostics import Code, suggest
from render.estate.model.checker import Field, Fields, SpecChecker
from render.estate.model.config import config_keys
from render.estate.model.passthrough import check_passthrough
from render.estate.model.values import is_port_number
from render.kube.objects import dig
from render.kube.quantities import parse_quantity

DEFAULT_USER = 65532

_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_PROBES = ("readiness", "liveness", "startup")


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
    env: Mapping[str, str | Fields]
    env_from: Sequence[Fields]
    ports: Mapping[str, Port]
    mounts: Mapping[str, Fields]
    requests: Mapping[str, str]
    limits: Mapping[str, str]
    probes: Mapping[str, Fields]
    """By `readiness`, `liveness` and `startup`."""
    user: int | None
    """None for the image's own."""
    group: int | None
    """None if it is not given."""
    read_only_root: bool
    has_defaults: bool
    rest: Fields
    """In Kubernetes' own form."""
    written: Fields
    """Without what it takes from the workload, so that each mistake is reported once."""
    field: Field
    """Below the workload."""


def in_order(fields: Fields, section: str) -> list[tuple[str, Any]]:
    """Sorted; or without `defaults` as written, since another order would restart live Pods."""
    items = list(fields.get(section, {}).items())
    return sorted(items) if fields.get("defaults", True) else items


def parse_container(name: str, fields: Fields) -> Container:
    has_defaults = fields.get("defaults", True)
    user = fields.get("user", DEFAULT_USER if has_defaults else "image")
    return Container(
        name=name,
        image=fields["image"],
        command=fields.get("command", ()),
        args=fields.get("args", ()),
        env=fields.get("env", {}),
        env_from=fields.get("envFrom", ()),
        ports={name: _port(port) for name, port in in_order(fields, "ports")},
        mounts=dict(in_order(fields, "mounts")),
        requests=fields.get("resources", {}),
        limits=fields.get("limits", {}),
        probes=_probes(fields.get("health")),
        user=None if user == "image" else int(user),
        group=int(fields["group"]) if "group" in fields else None,
        read_only_root=fields.get("readOnlyRoot", False),
        has_defaults=has_defaults,
        rest=fields.get("container", {}),
        written=fields,
        field=(),
    )


def parse_further(section: str, workload: Fields) -> list[Container]:
    """The `init` containers or the `sidecars`, with what they take from their workload."""
    containers = []
    for name, fields in workload.get(section, {}).items():
        taken = {key: workload[key] for key in ("user", "group", "readOnlyRoot") if key in workload}
        # Not a GPU, which each container would get one of.
        taken["limits"] = {k: v for k, v in workload.get("limits", {}).items() if k in _RESOURCES}
        if not workload.get("defaults", True):
            taken = {"defaults": False}
        whole = {"image": workload["image"], **taken, **fields}
        if "image" not in fields:
            whole["envFrom"] = [*workload.get("envFrom", ()), *fields.get("envFrom", ())]
            whole |= {k: {**workload.get(k, {}), **fields.get(k, {})} for k in ("env", "mounts")}
        container = parse_container(name, whole)
        containers.append(container._replace(written=fields, field=(section, name)))
    return containers


def _port(written: int | Fields) -> Port:
    if not isinstance(written, Mapping):
        return Port(int(written), "TCP", int(written), None)
    number, on_service = int(written["port"]), written.get("service", True)
    return Port(
        number,
        written.get("protocol", "TCP"),
        number if on_service is True else int(on_service) or None,
        int(written.get("nodePort", 0)) or None,
    )


def _probes(health: Fields | None) -> dict[str, Fields]:
    if not health:
        return {}
    shared = {key: value for key, value in health.items() if key not in _PROBES}
    probes: dict[str, Fields] = {"readiness": shared} if health.get("readiness", True) else {}
    for name in ("liveness", "startup"):
        if (own := health.get(name, False)) is not False:
            own = {} if own is True else own
            unfit = {"successThreshold"}  # Kubernetes allows only 1 on these two
            if "command" in own:
                unfit |= {"port", "path"}
            elif own.keys() & {"port", "path"}:
                unfit.add("command")
            probes[name] = {**{k: v for k, v in shared.items() if k not in unfit}, **own}
    return probes


def check_container(check: SpecChecker, field: Field, container: Container) -> None:
    written = container.written
    for name, value in written.get("env", {}).items():
        if not isinstance(value, str):
            _check_variable(check, (*field, "env", name), value)
    for number, source in enumerate(written.get("envFrom", ())):
        check.one_of((*field, "envFrom", number), source, ("config", "secret"))
        check.sources((*field, "envFrom", number), source)
    _check_resources(check, field, container)
    _check_probes(check, (*field, "health"), container)
    if container.rest:
        check_passthrough(check, (*field, "container"), container.rest, "core.v1.Container")
        check_root(check, (*field, "container"), container.rest, container)


def check_root(check: SpecChecker, field: Field, rest: Fields, container: Container) -> None:
    """With `runAsNonRoot`, which any other `user` sets, the kubelet would not start it."""
    security = dig(rest, "securityContext")
    if container.user and dig(security, "runAsUser") == 0 and dig(security, "runAsNonRoot") is None:
        cause, fix = (
            "this runs it as root, which contradicts its user",
            "write 'user: 0' in its place",
        )
        check.report((*field, "securityContext", "runAsUser"), Code.CONFLICT, cause, fix)


def _check_variable(check: SpecChecker, field: Field, value: Fields) -> None:
    check.one_of(field, value, ("secret", "config", "field"))
    check.sources(field, value)
    if "key" not in value and ("secret" in value or "config" in value):
        check.report(field, Code.MISSING_FIELD, "the variable names no key", "add key")
    elif (config := check.project.configs.get(value.get("config", ""))) is not None:
        keys = config_keys(config)
        if value["key"] not in keys and not value.get("optional"):
            cause = f"config '{value['config']}' has no key '{value['key']}'"
            fix = suggest(value["key"], keys)
            check.report((*field, "key"), Code.UNKNOWN_REFERENCE, cause, fix)


def _check_resources(check: SpecChecker, field: Field, container: Container) -> None:
    for section in ("resources", "limits"):
        for name, amount in container.written.get(section, {}).items():
            if name in _RESOURCES or "/" in name or name.startswith("hugepages-"):
                check.quantity((*field, section, name), amount, name)
            else:
                cause, fix = f"'{name}' is not a resource", suggest(name, _RESOURCES)
                check.report((*field, section, name), Code.UNKNOWN_FIELD, cause, fix, key=True)
    for name, limit in container.limits.items():
        request, most = parse_quantity(container.requests.get(name)), parse_quantity(limit)
        if request and most is not None and request > most:
            cause = f"the {name} limit is below the request, {container.requests[name]}"
            check.report((*field, "limits", name), Code.CONFLICT, cause, "raise the limit")


def _check_probes(check: SpecChecker, field: Field, container: Container) -> None:
    for name, probe in container.probes.items():
        own = container.written["health"].get(name)
        differs = isinstance(own, Mapping) and not own.keys().isdisjoint(
            ("port", "path", "command")
        )
        here = (*field, name) if differs else field
        check.one_of(here, probe, ("port", "command"))
        if "port" in probe:
            _check_port(check, (*here, "port"), probe["port"], container.ports)


def _check_port(check: SpecChecker, field: Field, port: str, known: Collection[str]) -> None:
    if not is_port_number(port):
        check.refers(field, port, "port", known)
