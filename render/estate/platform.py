"""The Platform: what all Projects share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from render.estate.files import join_inside
from render.estate.source import Source, Spec
from render.estate.values import check_schedule
from render.kube.diagnostics import Code, Problems, suggest
from render.kube.marks import Standing

_BACKUP_IMAGE = "docker.io/restic/restic:0.18.1"
_BACKUP_TERMS = {Standing.RECOVERABLE: ("0 3 * * *", 14), Standing.IRREPLACEABLE: ("0 2 * * *", 90)}


class Environment(NamedTuple):
    name: str
    cluster: str
    suffix: str
    vars: Mapping[str, Any]
    promote_from: str | None
    needs_approval: bool
    ephemeral: bool


class BackupTerms(NamedTuple):
    schedule: str
    keep: int
    repository: str | None


class Flux(NamedTuple):
    source: Mapping[str, str]
    namespace: str
    interval: str
    decryption: Mapping[str, Any] | None
    path: str
    """The estate's folder in its repository, with its final slash; empty at the root."""


class Platform(NamedTuple):
    flux: Flux
    environments: Mapping[str, Environment]
    """Each after the one that it is promoted from."""
    storage_class: str | None
    backup_terms: Mapping[Standing, BackupTerms]
    backup_image: str
    backup_secret: str | None
    default_source: str | None
    ingress_class: str | None
    gateway: Mapping[str, str] | None
    guard: bool
    spec: Spec


NO_PLATFORM = Spec({}, Source("platform.yaml", "kind: Platform", 0))


def build_platform(spec: Spec, problems: Problems) -> Platform:
    data = spec.data
    backup, ingress = data.get("backup", {}), data.get("ingress", {})
    if len(ingress) > 1:
        cause, fix = "ingress has both className and gateway", "keep one of the two"
        problems.add(spec.source.at("ingress"), Code.CONFLICT, cause, fix)
    return Platform(
        flux=_flux(spec, problems),
        environments=_environments(spec, problems),
        storage_class=data.get("storage", {}).get("className"),
        backup_terms={standing: _terms(standing, spec, problems) for standing in _BACKUP_TERMS},
        backup_image=backup.get("image", _BACKUP_IMAGE),
        backup_secret=backup.get("secret"),
        default_source=data.get("secrets", {}).get("defaultSource"),
        ingress_class=ingress.get("className"),
        gateway=_gateway(ingress.get("gateway")),
        guard=data.get("guard", False),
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
        decryption={"provider": "sops", **flux["decryption"]} if "decryption" in flux else None,
        path="" if path in (None, ".") else f"{path}/",
    )


def _gateway(written: str | Mapping[str, str] | None) -> Mapping[str, str] | None:
    if not isinstance(written, str):
        return written
    namespace, _, name = written.rpartition("/")
    return {"name": name, "namespace": namespace} if namespace else {"name": name}


def _terms(standing: Standing, spec: Spec, problems: Problems) -> BackupTerms:
    written = spec.data.get("durability", {}).get(standing, {})
    schedule, keep = _BACKUP_TERMS[standing]
    if "schedule" in written and (fault := check_schedule(written["schedule"])):
        problems.add(spec.source.at("durability", standing, "schedule"), *fault)
    repository = written.get("repository")
    if repository and ":" in repository.partition("//")[2].partition("/")[0].rpartition("@")[0]:
        problems.add(
            spec.source.at("durability", standing, "repository"),
            Code.PLAINTEXT_SECRET,
            "the repository's address holds a password",
            "put it in backup.secret, as RESTIC_REST_USERNAME and RESTIC_REST_PASSWORD",
        )
    return BackupTerms(
        written.get("schedule", schedule), int(written.get("keep", keep)), repository
    )


def _environments(spec: Spec, problems: Problems) -> dict[str, Environment]:
    written = spec.data.get("environments") or {"default": {}}
    depths = {name: _stages_before(name, written, spec, problems) for name in written}
    return {
        name: Environment(
            name=name,
            cluster=fields.get("cluster", "main"),
            suffix=fields.get("namespaceSuffix", ""),
            vars=fields.get("vars", {}),
            promote_from=fields.get("promoteFrom"),
            needs_approval=fields.get("approval") == "manual",
            ephemeral=fields.get("ephemeral", False),
        )
        for name, fields in sorted(written.items(), key=lambda item: depths[item[0]])
    }


def _stages_before(name: str, written: Mapping[str, Any], spec: Spec, problems: Problems) -> int:
    if written[name].get("approval") == "manual" and "promoteFrom" not in written[name]:
        cause = f"'{name}' renders the specs directly, so nothing there waits for approval"
        at = spec.source.at("environments", name, "approval")
        problems.add(at, Code.CONFLICT, cause, "add promoteFrom, or remove approval")
    chain = [name]
    while earlier := written[chain[-1]].get("promoteFrom"):
        if earlier in written and earlier not in chain:
            chain.append(earlier)
            continue
        at = spec.source.at("environments", chain[-1], "promoteFrom")
        if earlier not in written:
            cause = f"there is no environment '{earlier}'"
            problems.add(at, Code.UNKNOWN_REFERENCE, cause, suggest(earlier, written))
        elif earlier == name == min(chain):
            cause = "promotion runs in a circle: " + " <- ".join([*chain, earlier])
            problems.add(at, Code.CYCLE, cause, "remove promoteFrom from the first stage")
        break
    return len(chain)
