"""A Placement: one Project in one environment on one cluster, with all that differs there."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Position
from render.estate.backup_settings import BackupSettings
from render.estate.bundle import Bundle, locate
from render.estate.documents.source import Layers
from render.estate.environments import Environment
from render.estate.model.backup import BackupTerms
from render.estate.model.claim import Claim
from render.estate.model.project import Project
from render.estate.platform import Platform
from render.kube.objects import Body
from render.layout import RENDERED_CLUSTERS, RENDERED_PROJECTS
from render.yaml.reader import YamlPath

PlacementKey = tuple[str, str]
"""The environment and the Project, which name a Placement on its cluster."""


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
    tier: Body
    context: Body
    """What its placeholders and templates can name."""
    platform: Platform
    bundle: Bundle
    layers: Layers
    damaged: frozenset[str]
    named_projects: Mapping[str, YamlPath]
    """Those whose namespace it names, each with a field that does."""
    overridden_fields: Sequence[Body]
    """What each override has set, with the placeholders replaced."""
    recovery: Recovery | None

    @property
    def key(self) -> PlacementKey:
        return self.environment.name, self.project.name

    @property
    def folder(self) -> str:
        """Name the folder of its objects. None ever passes from one cluster to another."""
        environment = self.environment
        stage = environment.name + (f".{self.cluster}" if environment.lists_clusters else "")
        return f"{RENDERED_PROJECTS}/{stage}/{self.project.name}"

    @property
    def kustomization_file(self) -> str:
        return f"{RENDERED_CLUSTERS}/{self.cluster}/{'-'.join(self.key)}.yaml"

    @property
    def is_pinned(self) -> bool:
        """Say whether it comes from a pin.

        A rule that is newer than pins only warns of one: a pin cannot be edited, and while one
        stage's is refused, no promotion can replace another's.
        """
        return bool(self.layers.project.pin)

    @property
    def owns_namespace(self) -> bool:
        return self.project.namespace.create

    @property
    def flux_namespace(self) -> str:
        """Name its Kustomization's namespace."""
        return self.project.flux.namespace or self.platform.flux.namespace

    @property
    def decryption(self) -> Body | None:
        own = self.project.flux.decryption
        if isinstance(own, bool):
            return self.platform.flux.decryption if own else None
        return {"provider": "sops", **own}

    def __str__(self) -> str:
        return f"Project '{self.project.name}' in '{self.environment.name}'"

    def at(self, *field: str | int, key: bool = False) -> Position:
        return self.layers.at(*field, key=key)

    def path_of(self, written: str) -> str:
        """Find the place in the estate of a file that the spec names."""
        return locate(self.layers.project, written) or ""

    def backup_terms(self, claim: Claim) -> BackupTerms | None:
        """Give the terms of a claim's backup; None if it has none here."""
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
