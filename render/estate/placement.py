"""A Placement: one Project in one environment, with that environment's overrides applied."""

from typing import NamedTuple

from render.estate.bundle import DEFAULT_TIER, Bundle, locate
from render.estate.platform import BackupTerms, Environment, Platform
from render.estate.project import Claim, Fields, Project, build_project
from render.estate.source import Layers
from render.estate.specs import hold_to_schema
from render.kube.diagnostics import Position, Problems
from render.kube.merging import merge

_CLAIM_HEADER = ("apiVersion", "kind", "name", "project")


class Placement(NamedTuple):
    project: Project
    environment: Environment
    cluster: str
    namespace: str
    kustomization: str
    tier_name: str | None
    """As the Project names it; None where it falls to the default tier."""
    tier: Fields
    platform: Platform
    bundle: Bundle
    layers: Layers
    damaged: frozenset[str]

    @property
    def key(self) -> tuple[str, str]:
        return self.environment.name, self.project.name

    @property
    def owns_namespace(self) -> bool:
        return bool(self.project.namespace.get("create", True))

    def __str__(self) -> str:
        return f"Project '{self.project.name}' in '{self.environment.name}'"

    def at(self, *field: str | int, key: bool = False) -> Position:
        return self.layers.at(*field, key=key)

    def path_of(self, written: str) -> str:
        """The place in the estate of a file that the spec names."""
        return locate(self.layers.project, written) or ""

    def backup_terms(self, claim: Claim) -> BackupTerms | None:
        """None if the claim has no backup claim here."""
        if not claim.wants_backup or self.environment.ephemeral:
            return None
        return self.platform.backup_terms[claim.durability]

    def offsite_repository(self, claim: Claim) -> str | None:
        terms = self.backup_terms(claim)
        if not terms or not terms.repository:
            return None
        root = terms.repository.rstrip("/")
        # These backends separate the bucket from the path by a colon.
        bare_bucket = root.startswith(("b2:", "azure:", "gs:", "swift:")) and root.count(":") == 1
        return f"{root}{':' if bare_bucket else ''}/{self.cluster}/{self.namespace}/{claim.name}"


def place(
    bundle: Bundle, environment: Environment, platform: Platform, problems: Problems
) -> Placement | None:
    """None if the Project is not enabled there, or its override is beyond repair."""
    spec = bundle.project
    sources = {name: claim.source for name, claim in bundle.claims.items()}
    layers = Layers(spec.source, environment.name, sources)
    data = {key: value for key, value in spec.data.items() if key != "environments"}
    damaged = spec.damaged.union(*(claim.damaged for claim in bundle.claims.values()))
    if bundle.claims:
        documents = {name: _claim_fields(claim.data) for name, claim in bundle.claims.items()}
        data["claims"] = data.get("claims", {}) | documents
    if override := spec.data.get("environments", {}).get(environment.name):
        overridden = merge(data, override, by_name=False)
        merged, cut = hold_to_schema("Project", overridden, layers.at, problems)
        if merged is None:
            return None
        data, damaged = merged, damaged | cut
    if not data.get("enabled", True):
        return None
    project = build_project(data)
    return Placement(
        project=project,
        environment=environment,
        cluster=data.get("cluster", environment.cluster),
        namespace=project.namespace.get("name", project.name) + environment.suffix,
        kustomization=data.get("flux", {}).get("name", f"{environment.name}-{project.name}"),
        tier_name=data.get("tier"),
        tier=bundle.tiers.get(data.get("tier", DEFAULT_TIER), {}),
        platform=platform,
        bundle=bundle,
        layers=layers,
        damaged=damaged,
    )


def _claim_fields(document: Fields) -> Fields:
    return {
        key: value
        for key, value in document.items()
        if key not in _CLAIM_HEADER and not key.startswith("x-")
    }
