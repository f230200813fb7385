"""`recover`: hold back what uses a kept claim, and fill each claim from its repository."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Problems
from render.digest import hashed_name
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.estate.resolve import Residents, Resolved
from render.kube import kinds, marks
from render.kube.mounts import ClaimUsers, mounts_of
from render.kube.objects import Body, annotations, dig, mapping_at, object_id
from render.manifests.backups import restic
from render.manifests.backups.access import ANY_TAINT, unseen_users
from render.manifests.backups.holding_back import SCALED_OBJECT, can_be_held, held_back
from render.manifests.backups.objects import backup_item
from render.manifests.backups.restore import (
    LONGEST_JOB,
    Restore,
    restoring_container,
    restoring_pod,
)
from render.manifests.backups.script import Script
from render.manifests.backups.store import backup_name, recorded_terms
from render.manifests.claim_objects import claim_item
from render.manifests.item import Item, new_object, with_metadata

_FILE = "recovery.yaml"
# With Kubernetes' backoff, that is an hour in which the store's Secret can arrive.
_ATTEMPTS = 15


class Recovering(NamedTuple):
    """A Project's objects during a recovery."""

    items: list[Item]
    is_disturbed: bool
    """Whether something that it runs, or needs, is held back."""


def recover(
    resolved: Resolved, items: Sequence[Item], bodies: Sequence[Body], problems: Problems
) -> Recovering:
    """Hold objects back, and add the Jobs. `bodies` are those that the backups were made from."""
    placement = resolved.placement
    users = _users_of_kept_claims(resolved, items, bodies)
    is_disturbed = bool(users) or any(map(_may_be_held, resolved.relations.after.values()))
    held = {object_id(body) for body in users if can_be_held(body)}
    kept = []
    for item in items:
        body: Body | None = item.body
        # A Job that fails for want of its database is never run again.
        if item.id in held or _follows(item, users) or (is_disturbed and item.kind == kinds.JOB):
            body = held_back(item.body)
        elif item.body in users:
            cause = f"{item.id.kind}/{item.id.name} uses a kept claim, and cannot be held back"
            fix = "stop it by its own fields until the claim is filled"
            problems.warn(item.origin(), Code.BACKUP, cause, fix)
        if body:
            kept.append(item._replace(body=body))
    added = [*_claims_of_charts(placement, items), *_jobs(placement, items, bodies)]
    return Recovering([*kept, *added], is_disturbed or bool(added))


def waiting_only_for_claims(kustomization: Item, items: Sequence[Item]) -> Item:
    """Make Flux wait for the recovery Jobs alone.

    Whatever needs a held workload is unhealthy, and would keep the next Projects from being filled.
    """
    checks = [
        {"apiVersion": "batch/v1", "kind": "Job", "name": job.name, "namespace": job.namespace}
        for job in (item.id for item in items if item.file == _FILE and item.kind == kinds.JOB)
    ]
    waiting = ("wait", "healthChecks", "healthCheckExprs")
    spec = {key: value for key, value in kustomization.body["spec"].items() if key not in waiting}
    if checks:
        spec["healthChecks"] = checks
    return kustomization._replace(body=kustomization.body | {"spec": spec})


def _users_of_kept_claims(
    resolved: Resolved, items: Sequence[Item], bodies: Sequence[Body]
) -> list[Body]:
    """Find the objects that may write to a kept claim in the namespace, or save it."""
    placement = resolved.placement
    own = [item.body for item in items if item.id.namespace == placement.namespace]
    everywhere = [item.body for item in items]  # Velero's objects are in its own namespace
    users = []
    for claim in filter(_is_kept, placement.project.claims.values()):
        users += [mount.owner for mount in mounts_of(claim.name, own)]
        users += [body for body in everywhere if _saves(body, claim)]
        unseen = {object_id(body) for body in unseen_users(claim, bodies)}
        users += [body for body in own if object_id(body) in unseen]
    of_others = [
        name
        for project, name in resolved.relations.residents.once(_kept_claims)
        if project is not placement
    ]
    users += [body for _, body in ClaimUsers((placement, body) for body in own).of(of_others)]
    return users


def _kept_claims(residents: Residents) -> list[tuple[Placement, str]]:
    return [
        (placement, claim.name)
        for placement, _ in residents.all
        for claim in filter(_is_kept, placement.project.claims.values())
    ]


def _is_kept(claim: Claim) -> bool:
    return claim.durability.is_kept


def _saves(body: Body, claim: Claim) -> bool:
    names = (annotations(body).get(marks.BACKUP_OF), dig(body, "spec", "sourcePVC"))
    return claim.name in names and can_be_held(body)


def _may_be_held(dependency: Placement) -> bool:
    """Tell whether a Project has kept claims, or depends on another that may."""
    project = dependency.project
    return any(map(_is_kept, project.claims.values())) or bool(project.depends_on)


def _follows(item: Item, users: Sequence[Body]) -> bool:
    """Tell whether the item would scale one of `users` up again."""
    target = dig(item.body, "spec", "scaleTargetRef", "name")
    return item.kind == SCALED_OBJECT and any(object_id(user).name == target for user in users)


def _claims_of_charts(placement: Placement, items: Sequence[Item]) -> Iterator[Item]:
    """Make the claims that suspended releases cannot, in a form that Helm adopts afterwards."""
    for claim in placement.project.claims.values():
        if not (claim.release and placement.backup_terms(claim)):
            continue
        [release, *_] = unseen_users(claim, [item.body for item in items])
        spec = mapping_at(release, "spec")
        usual_name = "-".join(filter(None, (spec.get("targetNamespace"), claim.release)))
        adoption = {
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {
                "meta.helm.sh/release-name": spec.get("releaseName", usual_name),
                "meta.helm.sh/release-namespace": placement.namespace,
            },
        }
        lent = claim._replace(create_only=True)
        item = claim_item(placement, claim, lent, recorded_terms(placement, claim))
        # With no durability, its leaving Git counts as what it is: Helm takes it over.
        yield item._replace(body=with_metadata(item.body, adoption), file=_FILE, durability=None)


def _jobs(placement: Placement, items: Sequence[Item], bodies: Sequence[Body]) -> Iterator[Item]:
    cron_jobs = {item.id.name: item.body for item in items if item.kind == kinds.CRON_JOB}
    for claim in placement.project.claims.values():
        repository = placement.recovery_repository(claim)
        terms = placement.backup_terms(claim)
        backup = cron_jobs.get(backup_name(claim))
        if repository and backup and terms and not terms.template:
            restore = Restore(claim, claim, "latest", repository, overwrite=False, is_stopped=True)
            yield backup_item(placement, _job(placement, restore, backup, bodies), _FILE, claim)


def _job(placement: Placement, restore: Restore, backup: Body, bodies: Sequence[Body]) -> Body:
    container = restoring_container(restore, backup)
    container["command"] = ["sh", Script.RESTORE.path, "recover"]
    pod = restoring_pod(restore, backup, container, bodies)
    if pod.get("tolerations") == ANY_TAINT:  # the new volume must be where the chart's Pod can run
        del pod["tolerations"]
    # Not mounted. Volumes are made where their first Pod runs, and these must end up together.
    for number, sibling in enumerate(_siblings(placement, restore.claim, bodies)):
        pod["volumes"].append(restic.claim_volume(f"sibling-{number}", sibling.name))
    metadata = dig(backup, "spec", "jobTemplate", "spec", "template", "metadata")
    spec = {
        "backoffLimit": _ATTEMPTS,
        "podFailurePolicy": restic.NO_RETRY,
        "template": {"metadata": metadata, "spec": pod},
    }
    # A Job cannot be updated, so a corrected one is another Job.
    content = json.dumps(spec, sort_keys=True)
    name = hashed_name(f"{restore.claim.name}-recover", content, LONGEST_JOB)
    return new_object(placement, "batch/v1", "Job", name, spec=spec)


def _siblings(placement: Placement, claim: Claim, bodies: Sequence[Body]) -> Iterator[Claim]:
    """Find the other claims that are bound to a node, and that a Pod mounts along with this one."""

    def pods_of(each: Claim) -> set[object]:
        pods: set[object] = {(object_id(m.owner), m.pod_name) for m in mounts_of(each.name, bodies)}
        if each.backup.pod_labels and placement.backup_terms(each):
            pods.add(tuple(sorted(each.backup.pod_labels.items())))
        return pods

    own_pods = pods_of(claim)
    for other in placement.project.claims.values():
        is_candidate = other.name != claim.name and other.binds_to_node and not other.binds_to_pod
        if is_candidate and own_pods & pods_of(other):
            yield other
