"""Which objects back up a piece of data, and on what terms: our CronJobs, and operators'."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from render.kube import kinds, marks
from render.kube.fields import values_at
from render.kube.objects import (
    Body,
    GroupKind,
    ObjectId,
    annotations,
    dig,
    group_kind,
    labels,
    list_at,
    mapping_at,
    object_id,
    pod_spec,
)
from render.kube.schedules import never_runs


class Backup(NamedTuple):
    """One series of copies that an object makes."""

    saver: ObjectId
    destination: str
    """Tells one place from another. It may hold a password, so it is never printed."""
    schedule: str = ""
    keep: int | None = None
    """How many copies stay; None if there is no such limit, or it is not known."""
    keeps_last_runs: bool = True
    """False where the copies are spread over days or weeks, whatever the schedule."""
    is_suspended: bool = False

    @property
    def runs(self) -> bool:
        return not (self.is_suspended or never_runs(self.schedule))


class Backups:
    """The backups that a cluster's objects make. In doubt, a piece of data has none."""

    def __init__(self, objects: Iterable[Body]) -> None:
        self._by_namespace: dict[str, list[Body]] = {}
        for body in filter(is_saver, objects):
            is_global = group_kind(body) in (_VELERO, _LONGHORN)
            namespace = _EVERY_NAMESPACE if is_global else object_id(body).namespace
            self._by_namespace.setdefault(namespace, []).append(body)

    def of(self, data: Body) -> list[Backup]:
        """List the backups of a claim, or of an object that owns data."""
        savers = self.near(object_id(data).namespace)
        found = [*_built_in(data), *(b for saver in savers for b in _made_by(saver, data))]
        if found or group_kind(data) != kinds.CLAIM:
            return found
        # A class's template may make objects of any kind. Its terms are then all that we know.
        unknown = [saver for saver in savers if group_kind(saver) not in _READERS]
        name = object_id(data).name
        return [_as_annotated(saver) for saver in unknown if claim_named_by(saver) == name]

    def by_operators(self, claim: Body) -> list[ObjectId]:
        """List the operators' objects that back a claim up."""
        running = (backup.saver for backup in self.of(claim) if backup.runs)
        return [saver for saver in running if saver.group_kind != kinds.CRON_JOB]

    def near(self, namespace: str) -> list[Body]:
        """List the objects that may back up something in a namespace."""
        return [
            *self._by_namespace.get(namespace, ()),
            *self._by_namespace.get(_EVERY_NAMESPACE, ()),
        ]


def is_saver(body: Body) -> bool:
    kind = group_kind(body)
    return kind in _READERS or (kind != kinds.CLAIM and marks.BACKUP_OF in annotations(body))


def claim_named_by(saver: Body) -> str | None:
    """Name the claim that `render` made this object for."""
    claim = annotations(saver).get(marks.BACKUP_OF)
    return str(claim) if claim else None


def is_our_cron_job(body: Body) -> bool:
    """Tell whether `render` made it to save a claim. Earlier releases did not annotate those."""
    has_store = any(dig(each, "name") == "snapshots" for each in list_at(pod_spec(body), "volumes"))
    return marks.PROJECT in labels(body) and has_store


def stand_in(namespace: str, name: str) -> Body:
    """Make a body for a claim that is not in Git."""
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata}


def _made_by(saver: Body, data: Body) -> Iterator[Backup]:
    reader = _READERS.get(group_kind(saver))
    if reader and reader.saves == group_kind(data):
        yield from reader.read(saver, data)


def _as_annotated(saver: Body) -> Backup:
    notes, name = annotations(saver), object_id(saver)
    return Backup(
        name,
        destination=f"{name.kind} {notes.get(marks.BACKUP_REPOSITORY)}",
        schedule=str(notes.get(marks.BACKUP_SCHEDULE, "")),
        keep=_count(notes.get(marks.BACKUP_KEEP)),
        is_suspended=_is_suspended(saver),
    )


def _is_suspended(saver: Body) -> bool:
    return dig(saver, "spec", "suspend") is True or dig(saver, "spec", "paused") is True


def _count(value: object) -> int | None:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 20 else None


def _cron_job(job: Body, claim: Body) -> Iterator[Backup]:
    """Read one of our CronJobs as it will run, whatever a patch has made of it."""
    name = object_id(claim).name
    schedule = str(dig(job, "spec", "schedule"))
    if marks.BACKUP_KEEP in annotations(job):  # a template made it
        if claim_named_by(job) == name:
            yield _as_annotated(job)._replace(schedule=schedule)
        return
    if not is_our_cron_job(job) or object_id(job).name != name + marks.BACKUP_SUFFIX:
        return
    run = mapping_at(job, "spec", "jobTemplate", "spec")
    has_no_pods = run.get("suspend") is True or 0 in (
        run.get("parallelism"),
        run.get("completions"),
    )
    pod = pod_spec(job)
    volumes = {str(dig(volume, "name")): volume for volume in list_at(pod, "volumes")}
    has_dump = any(dig(each, "name") == "dump" for each in list_at(pod, "initContainers"))
    if not has_dump and dig(volumes.get("claim"), "persistentVolumeClaim", "claimName") != name:
        return
    for container in list_at(pod, "containers"):
        env = {str(dig(each, "name")): dig(each, "value") for each in list_at(container, "env")}
        if not _saves_whole_claim(container, env):
            continue
        destination = str(env.get("RESTIC_REPOSITORY"))
        if destination.startswith("/"):
            destination += (
                f" on {dig(volumes.get('snapshots'), 'persistentVolumeClaim', 'claimName')}"
            )
        yield Backup(
            object_id(job),
            destination,
            schedule,
            keep=_count(env.get("KEEP")) or 0,
            is_suspended=_is_suspended(job) or has_no_pods,
        )


def _saves_whole_claim(container: object, env: Body) -> bool:
    command = " ".join(map(str, list_at(container, "command")))
    runs_our_script = "restic" in command or "backup.sh" in command
    mounts = [each for each in list_at(container, "volumeMounts") if dig(each, "name") == "claim"]
    return runs_our_script and any(
        mount.get("mountPath") == env.get("FOLDER") and not mount.get("subPath") for mount in mounts
    )


def _volsync(source: Body, claim: Body) -> Iterator[Backup]:
    if dig(source, "spec", "sourcePVC") != object_id(claim).name:
        return
    restic = mapping_at(source, "spec", "restic")
    retain = mapping_at(restic, "retain") or {"last": 1}
    address = annotations(source).get(marks.BACKUP_REPOSITORY)
    has_only_manual_trigger = dig(source, "spec", "trigger", "manual") is not None
    yield Backup(
        object_id(source),
        destination=f"VolSync {restic.get('repository')} {address}",
        schedule=str(dig(source, "spec", "trigger", "schedule")),
        keep=None if "within" in retain else sum(_count(each) or 0 for each in retain.values()),
        keeps_last_runs=retain.keys() == {"last"},
        is_suspended=_is_suspended(source) or has_only_manual_trigger,
    )


def _k8up(schedule: Body, claim: Body) -> Iterator[Backup]:
    terms = mapping_at(schedule, "spec", "backup")
    selectors = list_at(terms, "labelSelectors")
    is_selected = not selectors or any(_selects(selector, claim) for selector in selectors)
    if not terms or not is_selected or annotations(claim).get("k8up.io/backup") == "false":
        return
    retention = mapping_at(schedule, "spec", "prune", "retention")
    backend = mapping_at(terms, "backend") or mapping_at(schedule, "spec", "backend")
    places = [values_at(backend, field) for field in ("s3.endpoint", "s3.bucket", "rest.url")]
    yield Backup(
        object_id(schedule),
        destination=f"K8up {places}",
        schedule=str(terms.get("schedule")),
        keep=sum(_count(each) or 0 for each in retention.values()) or None,
        keeps_last_runs=retention.keys() == {"keepLast"},
    )


def _selects(selector: object, claim: Body) -> bool:
    wanted = mapping_at(selector, "matchLabels")
    return not dig(selector, "matchExpressions") and wanted.items() <= labels(claim).items()


def _velero(schedule: Body, claim: Body) -> Iterator[Backup]:
    terms = mapping_at(schedule, "spec", "template")

    def covers(patterns: list[object]) -> bool:
        return any(fnmatchcase(object_id(claim).namespace, str(each)) for each in patterns)

    is_filtered = any(terms.get(field) for field in _VELERO_FILTERS)
    # A template selects the claim that it is rendered for.
    is_for_claim = claim_named_by(schedule) == object_id(claim).name
    if (
        covers(list_at(terms, "includedNamespaces") or ["*"])
        and not covers(list_at(terms, "excludedNamespaces"))
        and (is_for_claim or not is_filtered)
        and not any("volume" in str(kind).lower() for kind in list_at(terms, "excludedResources"))
        and (terms.get("snapshotVolumes") is not False or terms.get("defaultVolumesToFsBackup"))
        and labels(claim).get("velero.io/exclude-from-backup") != "true"
    ):
        yield _plain(schedule)._replace(destination=f"Velero {terms.get('storageLocation')}")


def _longhorn(job: Body, claim: Body) -> Iterator[Backup]:
    """A volume that names no job or group is in `default`. Another class may name some for it."""
    groups = list_at(job, "spec", "groups")
    own = [f"recurring-job-group.longhorn.io/{group}" for group in groups]
    own.append(f"recurring-job.longhorn.io/{object_id(job).name}")
    enabled = {key for key, value in labels(claim).items() if value == "enabled"}
    if any(key.startswith("recurring-job") for key in labels(claim)):
        is_chosen = "recurring-job.longhorn.io/source" in enabled and not enabled.isdisjoint(own)
    else:
        is_chosen = "default" in groups and dig(claim, "spec", "storageClassName") == "longhorn"
    if is_chosen and str(dig(job, "spec", "task")).startswith("backup"):
        cron, keep = str(dig(job, "spec", "cron")), _count(dig(job, "spec", "retain"))
        yield _plain(job)._replace(schedule=cron, keep=keep)


def _plain(saver: Body) -> Backup:
    name = object_id(saver)
    return Backup(name, destination=name.kind, is_suspended=_is_suspended(saver))


def _naming(field: str, only_with: str = "") -> Callable[[Body, Body], Iterator[Backup]]:
    """Make the reader for a kind that names what it saves in one field."""

    def read(saver: Body, data: Body) -> Iterator[Backup]:
        is_repeated = not only_with or any(values_at(saver, only_with).values())
        if is_repeated and object_id(data).name in values_at(saver, field).values():
            yield _plain(saver)

    return read


def _built_in(data: Body) -> Iterator[Backup]:
    fields = _OWN_SCHEDULES.get(group_kind(data), ())
    is_off = dig(data, "spec", "backup", "enabled") is False
    if not is_off and any(any(values_at(data, field).values()) for field in fields):
        yield Backup(object_id(data), destination="its own")


class _Reader(NamedTuple):
    saves: GroupKind
    read: Callable[[Body, Body], Iterator[Backup]]


_EVERY_NAMESPACE = "*"
_VELERO = ("velero.io", "Schedule")
_LONGHORN = ("longhorn.io", "RecurringJob")
_MARIADB = ("k8s.mariadb.com", "MariaDB")
_VELERO_FILTERS = ("labelSelector", "orLabelSelectors", "includedResources", "resourcePolicy")

_READERS: dict[GroupKind, _Reader] = {
    kinds.CRON_JOB: _Reader(kinds.CLAIM, _cron_job),
    ("volsync.backube", "ReplicationSource"): _Reader(kinds.CLAIM, _volsync),
    ("k8up.io", "Schedule"): _Reader(kinds.CLAIM, _k8up),
    _VELERO: _Reader(kinds.CLAIM, _velero),
    _LONGHORN: _Reader(kinds.CLAIM, _longhorn),
    ("kopiur.home-operations.com", "SnapshotPolicy"): _Reader(
        kinds.CLAIM, _naming("spec.sources.*.pvc.name")
    ),
    ("stash.appscode.com", "BackupConfiguration"): _Reader(
        kinds.CLAIM, _naming("spec.target.ref.name")
    ),
    ("core.kubestash.com", "BackupConfiguration"): _Reader(
        kinds.CLAIM, _naming("spec.target.name")
    ),
    ("postgresql.cnpg.io", "ScheduledBackup"): _Reader(
        ("postgresql.cnpg.io", "Cluster"), _naming("spec.cluster.name")
    ),
    ("k8s.mariadb.com", "Backup"): _Reader(
        _MARIADB, _naming("spec.mariaDbRef.name", "spec.schedule")
    ),
    ("k8s.mariadb.com", "PhysicalBackup"): _Reader(
        _MARIADB, _naming("spec.mariaDbRef.name", "spec.schedule")
    ),
}

# Databases whose own spec schedules their backups.
_OWN_SCHEDULES: dict[GroupKind, tuple[str, ...]] = {
    ("postgres-operator.crunchydata.com", "PostgresCluster"): (
        "spec.backups.pgbackrest.repos.*.schedules",
    ),
    ("pgv2.percona.com", "PerconaPGCluster"): ("spec.backups.pgbackrest.repos.*.schedules",),
    ("pxc.percona.com", "PerconaXtraDBCluster"): ("spec.backup.schedule",),
    ("psmdb.percona.com", "PerconaServerMongoDB"): ("spec.backup.tasks.*.enabled",),
    ("acid.zalan.do", "postgresql"): ("spec.enableLogicalBackup",),
    ("mysql.oracle.com", "InnoDBCluster"): ("spec.backupSchedules.*.enabled",),
}
