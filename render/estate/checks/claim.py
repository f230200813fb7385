"""Check a claim, and whether its backups can work."""

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.model.backup import BackupTerms, Dump, term_faults
from render.estate.model.claim import Claim
from render.kube import kinds
from render.kube.marks import BACKUP_SUFFIX, Durability
from render.yaml.reader import YamlPath


def check_claim(check: SpecChecker, field: YamlPath, claim: Claim) -> None:
    check.quantity((*field, "size"), claim.size, "storage")
    if claim.binds_to_pod and len(claim.access_modes) > 1:
        cause = "ReadWriteOncePod excludes other access modes"
        check.report((*field, "accessModes"), Code.CONFLICT, cause, "keep one")
    if claim.dump:
        _check_dump(check, (*field, "dump"), claim, claim.dump)
    if not claim.backup.is_empty and not claim.wants_backup:
        cause = f"claim '{claim.name}' is {claim.durability}, so it has no backup"
        fix = "remove backup, or make the claim recoverable; in an override, set backup to null"
        check.report((*field, "backup"), Code.CONFLICT, cause, fix)
    for name, fault in term_faults(claim.backup.schedule, claim.backup.size):
        check.report((*field, "backup", name), *fault)
    terms = check.placement.backup_terms(claim)
    if terms and not terms.template:
        _check_own_backup(check, field, claim, terms)
    elif terms and claim.dump:
        cause = f"{claim.durability} claims are saved by a template, which runs no dump"
        fix = "remove dump, or give the claim a durability whose class has no template"
        check.report((*field, "dump"), Code.CONFLICT, cause, fix, key=True)


def _check_dump(check: SpecChecker, field: YamlPath, claim: Claim, dump: Dump) -> None:
    workloads = check.project.workloads
    if check.refers((*field, "workload"), dump.workload, "workload", workloads):
        namespace = workloads[dump.workload].namespace
        if namespace and namespace != check.placement.namespace:
            cause = f"'{dump.workload}' runs in the namespace '{namespace}', away from this claim"
            fix = "name a workload in the Project's namespace"
            check.report((*field, "workload"), Code.CONFLICT, cause, fix)
    if not claim.wants_backup:
        cause = f"claim '{claim.name}' is not backed up, so its dump would never run"
        check.report(field, Code.CONFLICT, cause, "remove dump, or back it up")


def _check_own_backup(
    check: SpecChecker, field: YamlPath, claim: Claim, terms: BackupTerms
) -> None:
    longest = kinds.NAME_LIMITS[kinds.CRON_JOB]
    check.fits(field, "backup CronJob", claim.name + BACKUP_SUFFIX, longest)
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
