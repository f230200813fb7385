"""An object as a Project may hold it: no marks, which the rules give, and no Secret's value."""

from collections.abc import Collection
from typing import Any

from render.flux.markers import FLUX, FORCE_ENABLED, IF_NOT_PRESENT, PRUNE_DISABLED, is_excluded
from render.kube import kinds, marks
from render.kube.data import holds_data
from render.kube.marks import Durability, durability_of
from render.kube.objects import (
    Body,
    GroupKind,
    annotations,
    group_kind,
    is_sops_encrypted,
    labels,
    mapping_at,
)
from render.manifests.item import present

OUR_RECORDS = frozenset(
    {marks.PROJECT, marks.ENVIRONMENT, marks.DURABILITY, marks.SECRET_SOURCE, marks.RETIRED}
    | {marks.FOREIGN_DEPENDENCIES}
)
"""What `render` writes on an object for its own later use."""

_MARKS = {FLUX + name for name in ("prune", "ssa", "reconcile")}
_RULED = OUR_RECORDS | _MARKS | {marks.CREATE_ONLY}
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def without(body: Body, keys: Collection[str]) -> Body:
    """Give the object without these labels and annotations."""
    metadata = dict(mapping_at(body, "metadata"))
    for field in ("labels", "annotations"):
        given = metadata.pop(field, None)
        if isinstance(given, dict) and given.keys() - keys:
            metadata[field] = {key: value for key, value in given.items() if key not in keys}
    return {**body, "metadata": metadata}


def unmarked(body: Body) -> Body:
    return without(body, _RULED)


def is_rendered(body: Body) -> bool:
    return marks.PROJECT in labels(body)


def is_placeholder(body: Body) -> bool:
    """Whether a Project holds the Secret without its values."""
    is_token = body.get("type") == "kubernetes.io/service-account-token"
    return group_kind(body) == kinds.SECRET and not is_sops_encrypted(body) and not is_token


def needs_create_only(body: Body) -> bool:
    return (IF_NOT_PRESENT.on(body) or is_excluded(body)) and not is_placeholder(body)


def carried(body: Body, data_kinds: Collection[GroupKind]) -> Body:
    """Give the object with the annotations for which the rules give it the marks that it has."""
    kind = group_kind(body)
    is_kept = kind in (kinds.NAMESPACE, kinds.HELM_RELEASE) or holds_data(body, data_kinds)
    is_marked_by_rule = is_kept or is_placeholder(body)
    notes = _notes_for_marks(body, is_marked_by_rule)
    result = unmarked(body)
    is_guarded = is_marked_by_rule or marks.DURABILITY in notes
    if FORCE_ENABLED.on(body) and (is_guarded or kind in (kinds.VOLUME, kinds.KUSTOMIZATION)):
        result = without(result, {FORCE_ENABLED.key})
    if kind == kinds.KUSTOMIZATION:
        result["spec"] = but(mapping_at(body, "spec"), "force")
    if kind == kinds.SECRET and not is_sops_encrypted(body):
        blanks = dict(kinds.PLACEHOLDERS.get(str(body.get("type")), {}))
        result = but(without(result, {LAST_APPLIED}), "data", "stringData") | present(data=blanks)
    if notes:
        result["metadata"]["annotations"] = {**annotations(result), **notes}
    return result


def _notes_for_marks(body: Body, is_marked_by_rule: bool) -> dict[str, str]:
    notes = {}
    declared = durability_of(body)
    is_create_only = needs_create_only(body)
    if is_create_only:
        notes[marks.CREATE_ONLY] = "true"
    if declared and declared not in (Durability.KEPT, Durability.EPHEMERAL):
        notes[marks.DURABILITY] = declared.value
    elif not is_marked_by_rule and (declared or (PRUNE_DISABLED.on(body) and not is_create_only)):
        notes[marks.DURABILITY] = Durability.KEPT.value
    return notes


def users_metadata(body: Body) -> Body:
    """Give a spec's `metadata` for the object, if it needs any."""
    ours = [key for key in (*labels(body), *annotations(body)) if key.startswith(marks.OURS)]
    rest = without(body, {*ours, *_MARKS, LAST_APPLIED, FORCE_ENABLED.key})
    return present(metadata=present(labels=labels(rest), annotations=annotations(rest)))


def but(fields: Body, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}
