"""Claims and backup Pods that a ResourceQuota in the namespace would refuse."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Problems
from render.estate.placement import Placement
from render.kube import kinds
from render.kube.marks import BACKUP_OF
from render.kube.objects import Body, annotations, dig, list_at, mapping_at, pod_spec
from render.kube.quantities import ONE, parse_quantity
from render.manifests.claim_objects import claim_spec
from render.manifests.item import Item

_QUOTA = ("", "ResourceQuota")
_PER_CLASS = ".storageclass.storage.k8s.io/"
_COUNTS = ("persistentvolumeclaims", "count/persistentvolumeclaims")


class Request(NamedTuple):
    """What one claim asks for."""

    size: int
    class_name: str | None
    is_backup: bool


def storage_quotas(placement: Placement, items: Sequence[Item]) -> list[Item]:
    """Find the quotas that limit the claims in the Project's namespace."""
    quotas = [
        item for item in items if item.kind == _QUOTA and item.id.namespace == placement.namespace
    ]
    return [
        quota
        for quota in quotas
        if any(map(_limits_claims, mapping_at(quota.body, "spec", "hard")))
    ]


def _limits_claims(key: str) -> bool:
    return key.rpartition(_PER_CLASS)[2] in ("requests.storage", *_COUNTS)


def storage_requests(placement: Placement, items: Sequence[Item]) -> Iterator[Request]:
    """List what a Project's claims ask for, those of its charts included."""
    for item in items:
        if item.kind == kinds.CLAIM and item.id.namespace == placement.namespace:
            yield _request(mapping_at(item.body, "spec"), BACKUP_OF in annotations(item.body))
    for claim in placement.project.claims.values():
        if claim.release:
            yield _request(claim_spec(placement, claim), is_backup=False)


def warn_of_storage(quota: Item, requests: Sequence[Request], problems: Problems) -> None:
    """Warn of each limit on claims that the requests exceed together."""
    for key, written in mapping_at(quota.body, "spec", "hard").items():
        class_name, _, resource = key.rpartition(_PER_CLASS)
        counted = [each for each in requests if not class_name or each.class_name == class_name]
        if resource == "requests.storage":
            total = sum(each.size for each in counted)
            asked = f"{total / ONE / 2**30:.10g}Gi"
        elif resource in _COUNTS:
            total = len(counted) * ONE
            asked = str(len(counted))
        else:
            continue
        limit = parse_quantity(written)
        if limit is None or total <= limit:
            continue
        cause = (
            f"ResourceQuota/{quota.id.name} allows {key}: {written}, and the claims need {asked}"
        )
        fix = "raise the quota, or the API server will refuse a claim"
        if any(each.is_backup for each in counted):
            cause += " with their backup claims"
            fix += "; a claim's backup.size and backup.className set what its backup claim asks for"
        problems.warn(quota.origin(), Code.BACKUP, cause, fix)


def missing_limits(cron_job: Body, bodies: Sequence[Body]) -> Iterator[tuple[str, str]]:
    """Find each quota that demands a limit which the backup Pod lacks, with the fix."""
    defaulted = set()
    for limit_range in (body for body in bodies if body["kind"] == "LimitRange"):
        for limit in list_at(limit_range, "spec", "limits"):
            if dig(limit, "type") == "Container":
                defaulted |= {*mapping_at(limit, "default"), *mapping_at(limit, "max")}
    containers = list_at(pod_spec(cron_job), "containers")
    for quota in (body for body in bodies if body["kind"] == "ResourceQuota"):
        for resource in sorted({"cpu", "memory"} - defaulted):
            is_limited = all(dig(each, "resources", "limits", resource) for each in containers)
            if f"limits.{resource}" in mapping_at(quota, "spec", "hard") and not is_limited:
                name = f"ResourceQuota/{quota['metadata']['name']}"
                cause = f"{name} refuses the backup Pod, which has no {resource} limit"
                yield cause, f"set backup.limits.{resource} in platform.yaml"


def _request(spec: Body, is_backup: bool) -> Request:
    size = parse_quantity(dig(spec, "resources", "requests", "storage")) or 0
    return Request(size, spec.get("storageClassName"), is_backup)
