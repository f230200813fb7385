"""A claim: storage with a durability."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code
from render.estate.model.backup import ClaimBackup, Dump, parse_claim_backup, term_faults
from render.estate.model.checker import LONGEST_CRON_JOB, Field, Fields, SpecChecker
from render.kube.marks import BACKUP_SUFFIX, Durability


class Claim(NamedTuple):
    name: str
    size: str
    durability: Durability
    class_name: str | None
    access_modes: Sequence[str]
    binding: Fields
    """`volumeName` and `dataSourceRef`, as Kubernetes takes them."""
    create_only: bool
    dump: Dump | None
    wants_backup: bool
    backup: ClaimBackup
    retire: str | None
    metadata: Fields
    release: str | None = None
    """The release whose chart makes it. Such a claim is backed up, but not rendered."""

    @property
    def binds_to_node(self) -> bool:
        return not any(mode.endswith("Many") for mode in self.access_modes)

    @property
    def binds_to_pod(self) -> bool:
        return "ReadWriteOncePod" in self.access_modes


def parse_claim(name: str, fields: Fields) -> Claim:
    durability = Durability(fields["durability"])
    backup = fields.get("backup", True)
    return Claim(
        name=name,
        size=fields["size"],
        durability=durability,
        class_name=fields.get("className"),
        access_modes=fields.get("accessModes", ("ReadWriteOnce",)),
        binding={key: fields[key] for key in ("volumeName", "dataSourceRef") if key in fields},
        create_only=fields.get("createOnly", False),
        dump=Dump(**fields["dump"]) if "dump" in fields else None,
        wants_backup=durability.has_backups and backup is not False,
        backup=parse_claim_backup(backup if isinstance(backup, Mapping) else {}),
        retire=fields.get("retire"),
        metadata=fields.get("metadata", {}),
    )


def check_claim(check: SpecChecker, field: Field, claim: Claim) -> None:
    check.quantity((*field, "size"), claim.size, "storage")
    if claim.binds_to_pod and len(claim.access_modes) > 1:
        cause = "ReadWriteOncePod excludes other access modes"
        check.report((*field, "accessModes"), Code.CONFLICT, cause, "keep one")
    if claim.dump:
        workload = claim.dump.workload
        check.refers((*field, "dump", "workload"), workload, "workload", check.project.workloads)
        namespace = (found := check.project.workloads.get(workload)) and found.namespace
        if namespace and namespace != check.placement.namespace:
            cause = f"'{workload}' runs in the namespace '{namespace}', away from this claim"
            fix = "name a workload in the Project's namespace"
            check.report((*field, "dump", "workload"), Code.CONFLICT, cause, fix)
        if not claim.wants_backup:
            cause = f"claim '{claim.name}' is not backed up, so its dump would never run"
            check.report((*field, "dump"), Code.CONFLICT, cause, "remove dump, or back it up")
    if not claim.backup.is_empty and not claim.wants_backup:
        cause = f"claim '{claim.name}' is {claim.durability}, so it has no backup"
        fix = "remove backup, or make the claim recoverable; in an override, set backup to null"
        check.report((*field, "backup"), Code.CONFLICT, cause, fix)
    for name, fault in term_faults(claim.backup.schedule, claim.backup.size):
        check.report((*field, "backup", name), *fault)
    if not (terms := check.placement.backup_terms(claim)):
        return
    if terms.template:
        if claim.dump:
            cause = f"{claim.durability} claims are saved by a template, which runs no dump"
            fix = "remove dump, or give the claim a durability whose class has no template"
            check.report((*field, "dump"), Code.CONFLICT, cause, fix, key=True)
        return
    check.fits(field, "backup CronJob", claim.name + BACKUP_SUFFIX, LONGEST_CRON_JOB)
    if claim.binds_to_pod and not claim.dump:
        cause = "a backup Pod cannot mount a ReadWriteOncePod claim beside its workload"
        fix = "use ReadWriteOnce, a dump, or 'backup: false'"
        check.report((*field, "accessModes"), Code.BACKUP, cause, fix)
    if claim.durability is Durability.IRREPLACEABLE and not terms.repository:
        cause = f"claim '{claim.name}' is irreplaceable, but has no repository off the cluster"
        fix = "set durability.irreplaceable.repository in platform.yaml, or 'backup: false' here"
        check.report((*field, "durability"), Code.BACKUP, cause, fix)
    elif terms.repository and not check.placement.platform.backup.secret:
        cause = f"the repository for claim '{claim.name}' needs a password"
        fix = "set backup.secret in platform.yaml to a Secret that holds RESTIC_PASSWORD"
        check.report((*field, "durability"), Code.BACKUP, cause, fix)
