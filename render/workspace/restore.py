"""What `render restore` does: check a request against the estate, and make its Job."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, InputError, Problems, refusal, suggest
from render.estate.model.backup import BackupTerms
from render.estate.model.claim import Claim, parse_claim
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube import kinds
from render.kube.mounts import mounts_of
from render.kube.objects import Body, pod_spec
from render.manifests.backups.access import unseen_users
from render.manifests.backups.cron_job import cron_job
from render.manifests.backups.restore import Restore, restore_job, snapshots_job
from render.manifests.backups.store import backup_name
from render.manifests.draft import bodies_in, draft, items_of_others
from render.manifests.item import Item
from render.workspace.estates import open_folder, rendered


class Request(NamedTuple):
    target: str
    environment: str | None
    cluster: str | None
    snapshot: str
    into: str | None
    offsite: bool
    repository: str | None
    overwrite: bool
    stopped: bool
    lists: bool
    releases: bool


class Prepared(NamedTuple):
    job: Body
    notes: list[str]


def prepare_restore(directory: str, request: Request) -> Prepared:
    """Make the Job that the request asks for. Raises InputError."""
    _check_options(request)
    project, _, name = request.target.partition("/")
    resolved = _choose(rendered(open_folder(directory)).placements, project, request)
    placement = resolved.placement
    claim, terms = _backed_up_claim(placement, name)
    source = _repository(placement, claim, request)

    own = draft(resolved, Problems())
    # Any Project in the namespace can declare the target, or mount it.
    residents = [(placement, own.items), *items_of_others(resolved)]
    bodies = bodies_in(placement.namespace, (item for _, items in residents for item in items))
    cron_jobs = {item.id.name: item.body for item in own.backups if item.kind == kinds.CRON_JOB}
    # A retired claim that nothing mounts has no CronJob any more.
    backup = cron_jobs.get(backup_name(claim)) or cron_job(
        placement, claim, terms, own.names, bodies
    )
    if request.lists or request.releases:
        return _about_snapshots(placement, claim, backup, source, request)

    into, notes = _target(request.into or name, [resident for resident, _ in residents])
    if claim.dump:
        notes.append(f"The Job puts the dump in claim '{into.name}' as the file 'dump'.")
    elif in_use := [*_in_use(into, residents, bodies, request.stopped)]:
        if request.overwrite:
            raise InputError(*in_use)
        notes += (f"Note: {fault.cause}; {fault.fix}." for fault in in_use)
    is_stopped = request.stopped or bool(placement.project.retire or placement.recovery)
    restore = Restore(claim, into, request.snapshot, source, request.overwrite, is_stopped)
    return Prepared(restore_job(placement, restore, backup, bodies), notes)


def _check_options(request: Request) -> None:
    project, _, name = request.target.partition("/")
    if not name:
        fix = f"write {project}/CLAIM"
        raise refusal(None, Code.USAGE, f"'{request.target}' names no claim", fix)
    if not re.fullmatch("latest|[0-9a-f]{4,64}", request.snapshot):
        cause = f"'{request.snapshot}' is not a snapshot"
        raise refusal(None, Code.USAGE, cause, "give its id, or latest")
    restores = bool(request.into or request.overwrite)
    if request.lists + request.releases + restores > 1:
        cause = "--list and --release restore nothing, and exclude each other"
        raise refusal(None, Code.USAGE, cause, "give one of them, without --into and --overwrite")


def _backed_up_claim(placement: Placement, name: str) -> tuple[Claim, BackupTerms]:
    claims = placement.project.claims
    if name not in claims:
        fix = suggest(name, claims) if claims else "name a Project that has claims"
        raise refusal(None, Code.UNKNOWN_REFERENCE, f"{placement} has no claim '{name}'", fix)
    terms = placement.backup_terms(claims[name])
    if not terms:
        cause = f"claim '{name}' of {placement} has no backup"
        fix = "only kept claims outside ephemeral environments have one, unless 'backup: false'"
    elif terms.template:
        cause = f"claim '{name}' of {placement} is saved by the template {terms.template}"
        fix = "restore it with the operator that the template uses"
    else:
        return claims[name], terms
    raise refusal(placement.at("claims", name, key=True), Code.BACKUP, cause, fix)


def _about_snapshots(
    placement: Placement, claim: Claim, backup: Body, source: str | None, request: Request
) -> Prepared:
    """Ask both repositories, unless the request names one. An id belongs to one alone."""
    repositories = [source]
    offsite = _offsite(placement, claim)
    if offsite and not source and request.snapshot == "latest":
        repositories.append(offsite)
    action = "list" if request.lists else "release"
    job = snapshots_job(placement, claim, backup, action, request.snapshot, repositories)
    name = f"job/{job['metadata']['name']} -n {placement.namespace}"
    return Prepared(job, [f"Read its answer with: kubectl logs -f --all-containers {name}"])


def _offsite(placement: Placement, claim: Claim) -> str | None:
    """During a recovery, the backups that matter are the former cluster's."""
    return placement.recovery_repository(claim) or placement.offsite_repository(claim)


def _choose(placements: Sequence[Resolved], project: str, request: Request) -> Resolved:
    found = [resolved for resolved in placements if resolved.placement.project.name == project]
    if not found:
        fix = suggest(project, {resolved.placement.project.name for resolved in placements})
        raise refusal(None, Code.UNKNOWN_REFERENCE, f"no Project '{project}' is rendered", fix)
    asked = (
        ("environment", "--env", request.environment),
        ("cluster", "--cluster", request.cluster),
    )
    for noun, flag, wanted in asked:
        choices = dict.fromkeys(resolved.placement.context[noun] for resolved in found)
        if wanted is None and len(choices) > 1:
            fix = f"add {flag} with one of: " + ", ".join(choices)
            raise refusal(None, Code.USAGE, f"'{project}' is in several {noun}s", fix)
        if wanted is not None and wanted not in choices:
            cause = f"'{project}' is not in the {noun} '{wanted}'"
            raise refusal(None, Code.UNKNOWN_REFERENCE, cause, suggest(wanted, choices))
        found = [each for each in found if wanted in (None, each.placement.context[noun])]
    return found[0]


def _repository(placement: Placement, claim: Claim, request: Request) -> str | None:
    if not (request.offsite or request.repository):
        return None
    if not (own := _offsite(placement, claim)):
        cause = f"claim '{claim.name}' has no repository off the cluster, nor credentials for one"
        raise refusal(None, Code.BACKUP, cause, "make it irreplaceable, or drop the option")
    return request.repository or own


def _target(name: str, residents: Sequence[Placement]) -> tuple[Claim, list[str]]:
    claims = [claim for resident in residents for claim in resident.project.claims.values()]
    stores = {backup_name(claim) for claim in claims if claim.wants_backup}
    if name in stores or not re.fullmatch(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?", name):
        cause = f"cannot restore into '{name}'"
        raise refusal(None, Code.USAGE, cause, "name a claim that holds no backups")
    if declared := next((claim for claim in claims if claim.name == name), None):
        return declared, []
    note = f"The spec has no claim '{name}'. It must exist in namespace {residents[0].namespace}."
    return parse_claim(name, {"size": "0", "durability": "reconstructible"}), [note]


def _how_to_pause(placement: Placement, workload: str) -> str:
    if not placement.environment.promote_from:
        return "set 'paused: true' on it and merge that first"
    promote = f"render promote {placement.project.name} --to {placement.environment.name}"
    options = f"--set workloads.{workload}.paused=true --reason restore"
    return f"first run '{promote} {options}' and merge that"


def _in_use(
    into: Claim,
    residents: Sequence[tuple[Placement, list[Item]]],
    bodies: Sequence[Body],
    stopped: bool,
) -> Iterator[Diagnostic]:
    """Find each object whose Pods may be using the claim."""
    users = [mount.owner for mount in mounts_of(into.name, bodies) if not mount.is_stopped]
    users += unseen_users(into, bodies)
    if into.backup.pod_labels and not users and not stopped:
        cause = f"claim '{into.name}' is in use by the Pod that backup.podLabels names"
        yield Diagnostic(None, Code.CONFLICT, cause, "stop it and pass --stopped")
    for placement, items in residents:
        for item in (item for item in items if item.body in users):
            workload = pod_spec(item.body) and placement.project.workloads.get(item.id.name)
            if workload and workload.kind != "DaemonSet":  # which cannot be paused
                is_stopped, how = workload.paused, _how_to_pause(placement, workload.name)
            else:
                is_stopped, how = stopped, "stop its Pods and pass --stopped"
            # A recovery stops all but a chart's Pods, which may be running already.
            is_held = placement.recovery and pod_spec(item.body) and into.durability.is_kept
            if not (is_stopped or is_held):
                cause = f"claim '{into.name}' is in use by {item.id.kind}/{item.id.name}"
                fix = f"{how}, or restore --into another claim"
                yield Diagnostic(item.origin(), Code.CONFLICT, cause, fix)
