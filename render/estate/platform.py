"""The Platform: what all Projects share."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Problems
from render.estate.backup_settings import BackupSettings, parse_backup_settings
from render.estate.documents.source import Source, Spec
from render.estate.environments import Environment, parse_environments
from render.estate.files import join_inside
from render.kube.objects import Body

_TAKING_VARS = ("storage", "backup", "durability")


class Flux(NamedTuple):
    source: Mapping[str, str]
    namespace: str
    interval: str
    retry_interval: str
    decryption: Body | None
    path: str
    """The estate's folder in its repository, with its final slash; empty at the root."""


class Platform(NamedTuple):
    flux: Flux
    environments: Mapping[str, Environment]
    """Each after the one that it is promoted from."""
    storage_class: str | None
    backup: BackupSettings
    default_source: str | None
    ingress_class: str | None
    gateway: Mapping[str, str] | None
    monitoring: Mapping[str, str] | None
    """The labels of monitors and alert rules; None without the Prometheus Operator."""
    guard: bool
    has_placeholders: bool
    """In its defaults for claims, which then differ from Placement to Placement."""
    spec: Spec


NO_PLATFORM = Spec({}, Source("platform.yaml", "kind: Platform", 0))


def build_platform(
    spec: Spec,
    environments: Sequence[Spec],
    read: Callable[[str], bytes | None],
    problems: Problems,
) -> Platform:
    """Read the Platform, with the `environments` that are files of their own."""
    data = spec.data
    ingress = data.get("ingress", {})
    if len(ingress) > 1:
        cause, fix = "ingress has both className and gateway", "keep one of the two"
        problems.add(spec.source.at("ingress"), Code.CONFLICT, cause, fix)
    return Platform(
        flux=_flux(spec, problems),
        environments=parse_environments(spec, environments, read, problems),
        storage_class=data.get("storage", {}).get("className"),
        backup=parse_backup_settings(spec, read, problems),
        default_source=data.get("secrets", {}).get("defaultSource"),
        ingress_class=ingress.get("className"),
        gateway=_gateway(ingress.get("gateway")),
        monitoring=data["monitoring"].get("labels", {}) if "monitoring" in data else None,
        guard=data.get("guard", False),
        has_placeholders="{{" in repr([data.get(name) for name in _TAKING_VARS]),
        spec=spec,
    )


def _flux(spec: Spec, problems: Problems) -> Flux:
    flux = spec.data.get("flux", {})
    path = join_inside("", flux.get("path", "").lstrip("/"))
    if path is None:
        cause, fix = "flux.path leads out of the repository", "give it from the repository's root"
        problems.add(spec.source.at("flux", "path"), Code.OUTSIDE_ESTATE, cause, fix)
    return Flux(
        source={"kind": "GitRepository", "name": "flux-system", **flux.get("sourceRef", {})},
        namespace=flux.get("namespace", "flux-system"),
        interval=flux.get("interval", "10m"),
        retry_interval=flux.get("retryInterval", "1m"),
        decryption={"provider": "sops", **flux["decryption"]} if "decryption" in flux else None,
        path="" if path in (None, ".") else f"{path}/",
    )


def _gateway(written: str | Mapping[str, str] | None) -> Mapping[str, str] | None:
    if not isinstance(written, str):
        return written
    namespace, _, name = written.rpartition("/")
    return {"name": name, "namespace": namespace} if namespace else {"name": name}
