"""What the model hands to the reports: changes and findings."""

from dataclasses import dataclass
from enum import StrEnum

from render.kube.diagnostics import Position
from render.kube.objects import Body, ObjectId


class Action(StrEnum):
    CREATED = "created"
    CONFIGURED = "configured"
    DELETED = "deleted"
    RECREATED = "recreated"
    ORPHANED = "orphaned"
    SKIPPED = "skipped"
    REJECTED = "rejected"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class FindingCode(StrEnum):
    DATA_LOSS = "data-loss"
    PROTECTION_DROPPED = "protection-dropped"
    MARK_NEVER_LANDS = "mark-never-lands"
    CLAIM_REPLACED = "claim-replaced"
    DATA_ABANDONED = "data-abandoned"
    BACKUP_REDUCED = "backup-reduced"
    SECRET_OVERWRITTEN = "secret-overwritten"
    TWO_OWNERS = "two-owners"
    APPLY_REJECTED = "apply-rejected"
    BUILD_FAILS = "build-fails"
    NEVER_READY = "never-ready"
    RELEASE_UNINSTALLED = "release-uninstalled"
    MOVE_RACE = "move-race"
    ORPHANED = "orphaned"
    CHANGE_SKIPPED = "change-skipped"
    NOT_ANALYSED = "not-analysed"
    # Only `render audit` raises these.
    UNPROTECTED = "unprotected"
    NAMESPACE_UNPROTECTED = "namespace-unprotected"
    CRD_UNPROTECTED = "crd-unprotected"
    FORCE_OVER_DATA = "force-over-data"


@dataclass(frozen=True, slots=True)
class Change:
    cluster: str
    id: ObjectId
    action: Action
    certain: bool = True
    """False where another order of reconciles is safe."""
    via: ObjectId | None = None
    """The Namespace, CRD or Kustomization whose deletion takes this object with it."""
    before: Body | None = None
    """Unmasked, like `after`: a report must mask Secrets."""
    after: Body | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    cluster: str
    id: ObjectId
    code: FindingCode
    severity: Severity
    message: str
    """What happens, in plain text that reads well after the id. Never holds a Secret's value."""
    fix: str
    chain: tuple[ObjectId, ...] = ()
    """From the Kustomization that acts, down to the object."""
    at: Position | None = None
    intended: str | None = None
    """Why an error became a note: retired, reconstructible, ephemeral, accepted, already so."""


@dataclass(frozen=True, slots=True)
class Verdict:
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def blocked(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)
