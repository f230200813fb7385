"""What the model hands to the reports: changes and findings."""

from dataclasses import dataclass, field
from enum import StrEnum

from render.diagnostics import Position
from render.kube.objects import Body, ObjectId
from render.predict.secrecy import Landing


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
    STILL_IN_USE = "still-in-use"
    SECRET_REGENERATED = "secret-regenerated"
    SEALED_ELSEWHERE = "sealed-elsewhere"
    MAJOR_UPGRADE = "major-upgrade"
    ADDRESS_LOST = "address-lost"
    REPLICAS_RESET = "replicas-reset"
    MOVE_RACE = "move-race"
    ORPHANED = "orphaned"
    CHANGE_SKIPPED = "change-skipped"
    NOT_ANALYSED = "not-analysed"
    STAGE_SKIPPED = "stage-skipped"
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
    release: ObjectId | None = None
    """The HelmRelease whose chart has the object."""
    chart: str = ""
    """That chart's name and version; the head's, if the head has the release."""
    at: Position | None = None
    chain: tuple[ObjectId, ...] = ()
    """For a deletion: from the applier that acts, down to the object."""
    holds_data: bool = False
    """Whether data goes with this deletion."""


@dataclass(frozen=True, slots=True)
class Finding:
    cluster: str
    id: ObjectId
    code: FindingCode
    severity: Severity
    message: str
    """What happens, in plain text that reads well after the id."""
    fix: str
    """One action."""
    chain: tuple[ObjectId, ...] = ()
    """From the Kustomization that acts, down to the object."""
    at: Position | None = None
    intended: str | None = None
    """Why an error became a note: retired, reconstructible, ephemeral, accepted, already so."""
    advice: str = ""
    """What holds for every finding of this kind. It names no object: a report says it once."""
    spec: Position | None = None
    """For a rendered object: the line of the spec, the override or the pin that caused this."""


@dataclass(frozen=True, slots=True)
class Promotion:
    """A stage of a Project that the change gives another pin."""

    project: str
    environment: str
    source: str | None
    """The environment or the revision that it was promoted from. None if it was set by hand."""
    approved_by: str | None = None
    reason: str | None = None


class FoundBy(StrEnum):
    """How an entry was found."""

    FLAG = "flag"
    SETTINGS = "settings"
    ESTATE = "estate"
    BOOTSTRAP = "bootstrap"
    """A Kustomization that applies the folder it is in, as `flux bootstrap` writes."""
    FLUX_INSTANCE = "flux-instance"
    UNREFERENCED = "unreferenced"
    """It holds Kustomizations that nothing else applies."""
    LIVE = "live"


@dataclass(frozen=True, slots=True)
class CoveredEntry:
    path: str
    found_by: FoundBy


@dataclass(frozen=True, slots=True)
class ReadCount:
    read: int = 0
    not_read: int = 0


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of one cluster was analysed."""

    cluster: str
    entries: tuple[CoveredEntry, ...] = ()
    kustomizations: ReadCount = ReadCount()
    releases: ReadCount = ReadCount()
    live: bool = False
    """Whether the starting state was read from the cluster, not from Git."""
    standing_notes: int = 0
    """Notes left out of the findings, since the change does not touch their objects."""


@dataclass(frozen=True, slots=True)
class Verdict:
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    complete: bool = True
    """Whether all that the change touches was analysed; in an audit, the whole tree."""
    promotions: tuple[Promotion, ...] = ()
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """The decoded values of every Secret. Changes and findings are unmasked: reports mask them."""
    substituted: frozenset[str] = field(default=frozenset(), repr=False)
    """What each `${...}` that read a Secret's variable expanded to. Masked however ordinary."""
    substituted_in_names: frozenset[str] = field(default=frozenset(), repr=False)
    """Those of them that went into a name, a namespace or a key. For a short one, that name."""
    landings: frozenset[Landing] = field(default=frozenset(), repr=False)
    """The lines that they went into."""
    known_ids: tuple[ObjectId, ...] = field(default=(), repr=False)
    """Every object, the base's first. Those whose masked ids are equal are numbered by this."""

    @property
    def blocked(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)
