"""The terms on which a claim is backed up."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from render.estate.model.schedules import check_schedule
from render.estate.model.values import Fault, check_quantity
from render.kube.objects import Body
from render.kube.quantities import ONE, parse_quantity

_MEBIBYTE = ONE * 2**20


class Dump(NamedTuple):
    """A command whose output is saved in place of a claim's files."""

    workload: str
    command: Sequence[str]


class ClaimBackup(NamedTuple):
    """What a claim says under `backup`. None stands for what it leaves to the Platform."""

    schedule: str | None = None
    keep: int | None = None
    size: str | None = None
    class_name: str | None = None
    user: int | None = None
    group: int | None = None
    pod_labels: Mapping[str, str] | None = None
    """Those of the Pod that mounts the claim, where a chart makes that Pod."""

    @property
    def is_empty(self) -> bool:
        return self == ClaimBackup()


class BackupTerms(NamedTuple):
    """The terms of a durability class, or those of one claim."""

    schedule: str
    keep: int
    size: str
    """Of the backup claim. A class may give it as a percentage of the claim's size."""
    class_name: str | None
    repository: str | None
    is_flat: bool
    template: str | None
    """The path of the template that takes the place of the CronJob and the backup claim."""

    def for_claim(self, claim_size: str, own: ClaimBackup) -> "BackupTerms":
        """Put a claim's own terms on top of its class's, and turn `size` into a quantity."""
        return self._replace(
            schedule=own.schedule or self.schedule,
            keep=own.keep or self.keep,
            size=self._size_for(claim_size, own.size),
            class_name=self.class_name if own.class_name is None else own.class_name,
        )

    def _size_for(self, claim_size: str, own_size: str | None) -> str:
        size = own_size or self.size
        if size == "100%":
            return claim_size
        claim_bytes = parse_quantity(claim_size) or 0
        percent = _percent(size)
        if percent:
            mebibytes = -(-claim_bytes * percent // (100 * _MEBIBYTE))
            return f"{mebibytes}Mi" if mebibytes % 1024 else f"{mebibytes // 1024}Gi"
        if own_size is None and (parse_quantity(size) or 0) < claim_bytes:
            return claim_size  # one default for all claims must not starve the large ones
        return size

    def address(self, cluster: str, namespace: str, claim: str) -> str | None:
        """Name one claim's repository off the cluster. Backups are there, so it never moves."""
        if not self.repository:
            return None
        root = self.repository.rstrip("/")
        # These backends separate the bucket from the path by a colon.
        bare_bucket = root.startswith(("b2:", "azure:", "gs:", "swift:")) and root.count(":") == 1
        folder = ("_" if self.is_flat else "/").join((cluster, namespace, claim))
        return f"{root}{':' if bare_bucket else ''}/{folder}"


def parse_claim_backup(written: Body) -> ClaimBackup:
    def number(field: str) -> int | None:
        return int(written[field]) if field in written else None

    return ClaimBackup(
        schedule=written.get("schedule"),
        keep=number("keep"),
        size=written.get("size"),
        class_name=written.get("className"),
        user=number("user"),
        group=number("group"),
        pod_labels=written.get("podLabels"),
    )


def term_faults(schedule: str | None, size: str | None) -> Iterator[tuple[str, Fault]]:
    """Find each faulty field of backup terms, wherever they are written."""
    if schedule is not None and (fault := check_schedule(schedule)):
        yield "schedule", fault
    if size is not None and not _percent(size) and (fault := check_quantity(size, "storage")):
        yield "size", fault


def _percent(size: str) -> int | None:
    return int(size[:-1]) if re.fullmatch("[1-9][0-9]{0,4}%", size) else None
