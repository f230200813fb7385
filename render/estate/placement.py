"""A Placement: one Project in one environment on one cluster, with all that differs there."""

from typing import Any, NamedTuple

from render.diagnostics import Position, Problems
from render.estate.backup_settings import BackupSettings
from render.estate.bundle import DEFAULT_TIER, Bundle, locate, named_files
from render.estate.defaults import with_defaults
from render.estate.documents.schema import hold_to_schema
from render.estate.documents.source import Layers, Override
from render.estate.environments import Environment
from render.estate.model.backup import BackupTerms
from render.estate.model.checker import Fields
from render.estate.model.claim import Claim
from render.estate.model.project import Project, build_project
from render.estate.platform import Platform
from render.estate.platform_vars import PlatformVars
from render.estate.variables import Expansion
from render.kube.merging import merge
from render.kube.objects import mapping_at
from render.layout import RENDERED_CLUSTERS, RENDERED_PROJECTS

_CLAIM_HEADER = ("apiVersion", "kind", "name", "project")


class Recovery(NamedTuple):
    """Where the backups come from, while a Placement is being recovered."""

    cluster: str
    backup: BackupSettings
    """As they were on that cluster."""


class Placement(NamedTuple):
    project: Project
    environment: Environment
    cluster: str
    namespace: str
    kustomization: str
    tier_name: str | None
    """As the Project names it; None where it falls to the default tier."""
    tier: Fields
    context: Fields
    """What its placeholders and templates can name."""
    platform: Platform
    bundle: Bundle
    layers: Layers
    damaged: frozenset[str]
    recovery: Recovery | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.environment.name, self.project.name

    @property
    def folder(self) -> str:
        """Where its objects are written. No folder ever passes from one cluster to another."""
        environment = self.environment
        stage = environment.name + (f".{self.cluster}" if environment.lists_clusters else "")
        return f"{RENDERED_PROJECTS}/{stage}/{self.project.name}"

    @property
    def kustomization_file(self) -> str:
        return f"{RENDERED_CLUSTERS}/{self.cluster}/{'-'.join(self.key)}.yaml"

    @property
    def owns_namespace(self) -> bool:
        return bool(self.project.namespace.get("create", True))

    @property
    def flux_namespace(self) -> str:
        """Its Kustomization's."""
        return str(self.project.flux.get("namespace", self.platform.flux.namespace))

    @property
    def decryption(self) -> Fields | None:
        own = self.project.flux.get("decryption", True)
        if isinstance(own, bool):
            return self.platform.flux.decryption if own else None
        return {"provider": "sops", **own}

    def __str__(self) -> str:
        return f"Project '{self.project.name}' in '{self.environment.name}'"

    def at(self, *field: str | int, key: bool = False) -> Position:
        return self.layers.at(*field, key=key)

    def path_of(self, written: str) -> str:
        """The place in the estate of a file that the spec names."""
        return locate(self.layers.project, written) or ""

    def backup_terms(self, claim: Claim) -> BackupTerms | None:
        """None if the claim has no backup here."""
        if not claim.wants_backup or self.environment.ephemeral:
            return None
        return self.platform.backup.terms[claim.durability].for_claim(claim.size, claim.backup)

    def offsite_repository(self, claim: Claim) -> str | None:
        terms = self.backup_terms(claim)
        return terms.address(self.cluster, self.namespace, claim.name) if terms else None

    def recovery_repository(self, claim: Claim) -> str | None:
        """Name the repository that the claim comes back from, while there is a recovery."""
        if not self.recovery or not self.backup_terms(claim):
            return None
        terms = self.recovery.backup.terms[claim.durability]
        return terms.address(self.recovery.cluster, self.namespace, claim.name)


def place(
    bundle: Bundle, environment: Environment, platform: Platform, problems: Problems
) -> list[Placement]:
    """One for each cluster; none if the Project is not enabled there, or is beyond repair."""
    spec = bundle.project
    sources = {name: claim.source for name, claim in bundle.claims.items()}
    layers = Layers(spec.source, overrides_of(bundle, environment), sources)
    data = overridden(bundle, environment)
    damaged = spec.damaged.union(*(claim.damaged for claim in bundle.claims.values()))
    if layers.overrides:
        merged, cut = hold_to_schema("Project", data, layers.at, problems)
        if merged is None:
            return []
        data, damaged = merged, damaged | cut
    if not data.get("enabled", True):
        return []
    tier_name = data.get("tier", DEFAULT_TIER)
    tier = bundle.tiers.get(tier_name, {})
    if defaults := mapping_at(tier, "defaults", "workloads"):
        workloads = data.get("workloads", {}).items()
        data["workloads"] = {name: with_defaults(own, defaults) for name, own in workloads}
        there = ("tiers", tier_name, "defaults", "workloads")
        layers = layers._replace(defaults=(bundle.platform, there))
    placements = []
    for cluster in [data["cluster"]] if "cluster" in data else environment.clusters:
        context = _context(data, tier, environment, cluster)
        own, cut = _expanded(data, context, layers, problems)
        if own is None:
            continue
        if reason := environment.on(cluster).retire:
            own = {"retire": reason, **own}
        project = build_project(own)
        templates = {name: replica.field for name, replica in project.replica_claims.items()}
        for name, claim in project.claims.items():
            if claim.release:
                templates[name] = ("releases", claim.release, "claims", name)
        own_platform = _with_vars(platform, project, environment, context, problems)
        recovery = None
        if former := environment.on(cluster).recover_from:
            as_before = _context(data, tier, environment, former)
            if former not in environment.clusters:
                as_before["vars"] = context["vars"]
            settings = PlatformVars(platform, project, as_before, problems).backup_settings()
            recovery = Recovery(former, settings)
        placement = Placement(
            project=project,
            environment=environment,
            cluster=cluster,
            namespace=context["namespace"],
            kustomization=project.flux.get("name", f"{environment.name}-{project.name}"),
            tier_name=data.get("tier"),
            tier=tier,
            context=context,
            platform=own_platform,
            bundle=bundle,
            layers=layers._replace(templates=templates),
            damaged=damaged | cut,
            recovery=recovery,
        )
        placements.append(placement)
    return placements


def _with_vars(
    platform: Platform,
    project: Project,
    environment: Environment,
    context: Fields,
    problems: Problems,
) -> Platform:
    expansion = PlatformVars(platform, project, context, problems)
    backup = platform.backup if environment.ephemeral else expansion.backup_settings()
    return platform._replace(storage_class=expansion.storage_class(), backup=backup)


def overrides_of(bundle: Bundle, environment: Environment) -> list[Override]:
    """List what is merged over the Project there, in order."""
    overrides = []
    name = bundle.former_environment or environment.name
    own = bundle.project.data.get("environments", {}).get(name)
    if own:
        overrides.append(Override(own, bundle.project.source, ("environments", name)))
    return [*overrides, *bundle.set_by_hand]


def overridden(bundle: Bundle, environment: Environment) -> dict[str, Any]:
    """Join the Project's fields, its Claim documents and its overrides. Nothing is checked."""
    data = {key: value for key, value in bundle.project.data.items() if key != "environments"}
    if bundle.claims:
        documents = {name: _claim_fields(claim.data) for name, claim in bundle.claims.items()}
        data["claims"] = data.get("claims", {}) | documents
    for override in overrides_of(bundle, environment):
        data = merge(data, override.fields, by_name=False)
    return data


def namespace_of(bundle: Bundle, environment: Environment) -> str | None:
    """The namespace that the Project creates there, if it does, without placing it."""
    namespace = mapping_at(overridden(bundle, environment), "namespace")
    name = f"{namespace.get('name', bundle.name)}{environment.suffix}"
    return name if namespace.get("create", True) else None


def _context(data: Fields, tier: Fields, environment: Environment, cluster: str) -> dict[str, Any]:
    owner = {"owner": data["owner"]} if "owner" in data else {}
    there = environment.on(cluster)
    return {
        "project": {"name": data["name"], "tier": data.get("tier", DEFAULT_TIER), **owner},
        "namespace": data.get("namespace", {}).get("name", data["name"]) + environment.suffix,
        "environment": environment.name,
        "cluster": cluster,
        "vars": {**tier.get("vars", {}), **environment.vars, **there.vars},
    }


def _expanded(
    data: dict[str, Any], context: Fields, layers: Layers, problems: Problems
) -> tuple[dict[str, Any] | None, frozenset[str]]:
    """As `hold_to_schema` gives it, with the placeholders replaced."""
    if not layers.defaults and "{{" not in repr(data):
        return data, frozenset()
    reported, files = len(problems.found), {field for field, _ in named_files(data)}
    fields = {key: value for key, value in data.items() if not key.startswith("x-")}
    is_pinned = bool(layers.project.pin)
    expansion = Expansion(context, data.get("expandVars"), files, layers.at, problems, is_pinned)
    expanded = expansion.of(fields)
    if len(problems.found) > reported:
        return None, frozenset()
    return hold_to_schema("Project", expanded, layers.at, problems, is_expanded=True)


def _claim_fields(document: Fields) -> Fields:
    return {
        key: value
        for key, value in document.items()
        if key not in _CLAIM_HEADER and not key.startswith("x-")
    }
