"""What depends on a generated object's final form, and so waits for the patches."""

import json

from render.diagnostics import Code, Problems
from render.digest import hashed_name
from render.estate.model.release import remediations, uninstalling_actions
from render.estate.model.replicas import RETENTION
from render.estate.placement import Placement
from render.kube import kinds
from render.kube.marks import Durability
from render.kube.objects import Body, mapping_at
from render.kube.stateful_sets import claim_templates, replica_of
from render.manifests.item import Item

# All else in a Job's spec is refused as an update. Stored trees hold the names, so this is fixed.
_MUTABLE_IN_JOB = (
    *("activeDeadlineSeconds", "backoffLimit", "maxFailedIndexes", "parallelism"),
    *("podReplacementPolicy", "suspend", "ttlSecondsAfterFinished"),
)
_VALUES = ("valuesFrom", "values")


def finish(item: Item, placement: Placement, problems: Problems) -> Item:
    """Finish a generated object. Those from manifests stay as they are written."""
    kind = item.key and item.kind
    if kind == kinds.JOB and placement.project.workloads[str(item.key)].has_defaults:
        return item._replace(body=_named_by_content(item.body))
    if kind == kinds.HELM_RELEASE:
        _refuse_uninstall(item, placement, problems)
        return item._replace(body=retrying(item.body))
    if kind == kinds.STATEFUL_SET:
        return _with_vetted_retention(item, placement, problems)
    return item


def _named_by_content(job: Body) -> Body:
    fixed = {k: v for k, v in mapping_at(job, "spec").items() if k not in _MUTABLE_IN_JOB}
    name = hashed_name(job["metadata"]["name"], json.dumps(fixed, sort_keys=True), 63)
    return job | {"metadata": job["metadata"] | {"name": name}}


def retrying(release: Body) -> Body:
    """Try each action again after a failure, unless the user has said what is to follow one."""
    spec = mapping_at(release, "spec")
    settings = {key: value for key, value in spec.items() if key not in _VALUES}
    remediating = remediations(spec)
    for action in ("install", "upgrade"):
        if action not in remediating:
            settings[action] = {"strategy": {"name": "RetryOnFailure"}, **mapping_at(spec, action)}
    return release | {"spec": settings | {key: spec[key] for key in _VALUES if key in spec}}


def _refuse_uninstall(release: Item, placement: Placement, problems: Problems) -> None:
    """Refuse what the patches have asked for. What the spec itself says never gets this far."""
    if release.durability and release.durability.is_kept:
        for _, cause, fix in uninstalling_actions(mapping_at(release.body, "spec")):
            report = problems.warn if placement.is_pinned else problems.add
            report(release.authors[-1](), Code.MARKER_AGAINST_RULE, cause, fix)


def _with_vetted_retention(item: Item, placement: Placement, problems: Problems) -> Item:
    """Refuse `Delete` over a kept claim: the set would take it along, whatever its marks."""
    policy, name = mapping_at(item.body, "spec", RETENTION), item.id.name
    when = next((event for event, action in policy.items() if action == "Delete"), None)
    if not when:
        return item
    for claim in placement.project.claims.values():
        if claim.durability.is_kept and replica_of(item.body, claim.name):
            field = ("workloads", name, "spec", RETENTION, when)
            problems.add(
                item.authors[-1]() if item.authors else placement.at(*field),
                Code.MARKER_AGAINST_RULE,
                f"'{when}: Delete' would have Kubernetes delete the kept claim '{claim.name}'",
                "remove it, or declare the claim 'durability: reconstructible'",
            )
            break
    declared = placement.project.workloads[name].claim_templates
    is_declared = all(template in declared for template in claim_templates(item.body))
    return item._replace(durability=Durability.RECONSTRUCTIBLE) if is_declared else item
