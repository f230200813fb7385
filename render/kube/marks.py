"""The labels and annotations that kustomize, the replicator and `render` itself read."""

from enum import StrEnum

from render.kube.objects import Body, annotations

LOCAL_CONFIG = "config.kubernetes.io/local-config"
"""Annotation: kustomize leaves the object out, unless the value is `false`."""

REPLICATOR = "replicator.v1.mittwald.de/"
REPLICATE_FROM = REPLICATOR + "replicate-from"
REPLICATION_ALLOWED = REPLICATOR + "replication-allowed"
REPLICATION_ALLOWED_NAMESPACES = REPLICATOR + "replication-allowed-namespaces"

OURS = "gitops-render/"
PROJECT = OURS + "project"
"""Label: the Project that an object belongs to."""
ENVIRONMENT = OURS + "environment"
"""Label: its environment."""
WORKLOAD = OURS + "workload"
"""Label: what a workload's selector matches."""
OWNER = OURS + "owner"
DURABILITY = OURS + "durability"
"""Annotation on every Namespace, data owner and release: a Durability."""
CREATE_ONLY = OURS + "create-only"
"""Annotation that users write: `true` does for any object what `createOnly` does for a claim."""
RETIRED = OURS + "retired"
"""Annotation: the reason why the object is meant to go."""
BACKUP_SCHEDULE = OURS + "backup-schedule"
BACKUP_KEEP = OURS + "backup-keep"
BACKUP_REPOSITORY = OURS + "backup-repository"
"""Annotations: a kept claim's backup terms. Absent where there is no such backup."""
BACKUP_SUFFIX = "-backup"
"""After a claim's name, it names its backup CronJob and its backup claim."""
BACKUP_OF = OURS + "backup-of"
"""Annotation on a backup claim, and on what makes the backups: the claim that they are of."""
BACKUP_RELEASE = OURS + "backup-of-release"
"""Annotation beside it: the release whose chart makes that claim."""
BACKUP_PAUSED = OURS + "backup-paused"
"""Annotation on a claim: why the specs suspend its backups for now, `recovery` or `paused`."""
CLAIM = OURS + "claim"
"""Label on a claim that a class's template saves: its name, for the operator to select."""
CONFIG = OURS + "config"
"""Annotation on a hashed ConfigMap: its name without the hash."""
FOREIGN_DEPENDENCIES = OURS + "foreign-dependencies"
"""Annotation on a Kustomization: those of its `dependsOn` that are someone else's."""
SECRET_SOURCE = OURS + "secret-source"
"""Annotation on a Secret whose data someone else writes: `copy` or `filled`."""


class Durability(StrEnum):
    """How much an object's data matters. A Namespace is `kept` or `ephemeral`."""

    EPHEMERAL = "ephemeral"
    RECONSTRUCTIBLE = "reconstructible"
    KEPT = "kept"
    """Worth keeping, with no class declared: a Namespace, a raw data owner, a release."""
    RECOVERABLE = "recoverable"
    IRREPLACEABLE = "irreplaceable"

    @property
    def is_kept(self) -> bool:
        return self not in (Durability.EPHEMERAL, Durability.RECONSTRUCTIBLE)

    @property
    def has_backups(self) -> bool:
        return self in (Durability.RECOVERABLE, Durability.IRREPLACEABLE)


_DURABILITIES = {durability.value: durability for durability in Durability}


def durability_of(body: Body) -> Durability | None:
    return _DURABILITIES.get(str(annotations(body).get(DURABILITY)))


def is_retired(body: Body) -> bool:
    return bool(annotations(body).get(RETIRED))
