"""The claims that a repository backs up by its own means."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from render.kube.fields import values_at
from render.kube.objects import (
    Body,
    GroupKind,
    ObjectId,
    dig,
    group_kind,
    labels,
    list_at,
    object_id,
)

_NAMING_CLAIMS: dict[GroupKind, str] = {
    ("volsync.backube", "ReplicationSource"): "spec.sourcePVC",
    ("kopiur.home-operations.com", "SnapshotPolicy"): "spec.sources.*.pvc.name",
    ("stash.appscode.com", "BackupConfiguration"): "spec.target.ref.name",
    ("core.kubestash.com", "BackupConfiguration"): "spec.target.name",
}
_K8UP, _VELERO = ("k8up.io", "Schedule"), ("velero.io", "Schedule")
_LONGHORN = ("longhorn.io", "RecurringJob")
_SAVERS = {*_NAMING_CLAIMS, _K8UP, _VELERO, _LONGHORN}
_VELERO_FILTERS = ("labelSelector", "orLabelSelectors", "includedResources", "resourcePolicy")


class Backups:
    """In doubt, a claim has none: a second backup costs less than no backup."""

    def __init__(self, objects: Iterable[Body]) -> None:
        self._savers = [body for body in objects if group_kind(body) in _SAVERS]

    def savers(self, claim: Body) -> Iterator[ObjectId]:
        for saver in self._savers:
            if not dig(saver, "spec", "paused") and _saves(saver, claim):
                yield object_id(saver)


def _saves(saver: Body, claim: Body) -> bool:
    kind, name = group_kind(saver), object_id(claim)
    if kind == _VELERO:
        return _velero_saves(dig(saver, "spec", "template"), claim)
    if kind == _LONGHORN:
        return _longhorn_saves(saver, claim)
    if object_id(saver).namespace != name.namespace:
        return False
    if kind == _K8UP:
        opts_out = dig(claim, "metadata", "annotations", "k8up.io/backup") == "false"
        terms = dig(saver, "spec", "backup")
        return bool(terms) and not dig(terms, "labelSelectors") and not opts_out
    return name.name in values_at(saver, _NAMING_CLAIMS[kind]).values()


def _longhorn_saves(job: Body, claim: Body) -> bool:
    """A volume that names no job or group is in `default`. Another class may name some for it."""
    groups = list_at(job, "spec", "groups")
    chosen = [key for key in labels(claim) if key.startswith("recurring-job")]
    own = [f"recurring-job-group.longhorn.io/{group}" for group in groups]
    own.append(f"recurring-job.longhorn.io/{object_id(job).name}")
    is_default = "default" in groups and dig(claim, "spec", "storageClassName") == "longhorn"
    is_named = all(
        any(labels(claim).get(key) == "enabled" for key in keys)
        for keys in (own, ["recurring-job.longhorn.io/source"])
    )
    return str(dig(job, "spec", "task")).startswith("backup") and (
        is_named if chosen else is_default
    )


def _velero_saves(terms: object, claim: Body) -> bool:
    def covers(patterns: list[object]) -> bool:
        return any(fnmatchcase(object_id(claim).namespace, str(each)) for each in patterns)

    return bool(
        covers(list_at(terms, "includedNamespaces") or ["*"])
        and not covers(list_at(terms, "excludedNamespaces"))
        and not any(dig(terms, field) for field in _VELERO_FILTERS)
        and not any("volume" in str(kind).lower() for kind in list_at(terms, "excludedResources"))
        and (dig(terms, "snapshotVolumes") is not False or dig(terms, "defaultVolumesToFsBackup"))
        and dig(claim, "metadata", "labels", "velero.io/exclude-from-backup") != "true"
    )
