"""Changes as a reader thinks of them: a new hash in a ConfigMap's name is an edit of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from render.kube import marks
from render.kube.kinds import CONFIG_MAP, SECRET
from render.kube.objects import ObjectId, annotations
from render.predict.verdict import Action, Change

# kustomize's hasher.encode: ten hex digits, with 0, 1, 3, a and e respelt to avoid words.
_GENERATOR_SUFFIX = r"-[2456789bcdfghkmt]{10}\Z"
_ORDER = (
    Action.DELETED,
    Action.RECREATED,
    Action.REJECTED,
    Action.ORPHANED,
    Action.SKIPPED,
    Action.CONFIGURED,
    Action.CREATED,
)


@dataclass(frozen=True, slots=True)
class Edit:
    change: Change
    renamed: tuple[str, str] | None = None
    """The old and the new hashed name, where the change stands for a deletion and a creation."""

    @property
    def verb(self) -> str:
        action = self.change.action
        return action.value if self.change.certain else f"may be {action.value}"


def edits_of(changes: Sequence[Change]) -> list[Edit]:
    """The gravest first, and a chart's objects together under their release."""
    by_stem: dict[tuple[str, ObjectId], list[Change]] = {}
    edits = []
    for change in changes:
        may_pair = change.action in (Action.CREATED, Action.DELETED) and change.certain
        if may_pair and change.id.group_kind in (CONFIG_MAP, SECRET):
            by_stem.setdefault((change.cluster, _stem(change)), []).append(change)
        else:
            edits.append(Edit(change))
    for (_, stem), alike in by_stem.items():
        if sorted(change.action for change in alike) == [Action.CREATED, Action.DELETED]:
            edits.append(_as_one(stem, *sorted(alike, key=lambda change: change.action)))
        else:
            edits += map(Edit, alike)
    edits.sort(key=lambda e: (_ORDER.index(e.change.action), str(e.change.id), e.change.cluster))
    together: dict[ObjectId | int, list[Edit]] = {}
    releases = {edit.change.release for edit in edits}
    for number, edit in enumerate(edits):
        own = edit.change.id if edit.change.id in releases else number
        together.setdefault(edit.change.release or own, []).append(edit)
    return [
        edit
        for group in together.values()
        for edit in sorted(group, key=lambda edit: edit.change.release is not None)
    ]


def _stem(change: Change) -> ObjectId:
    declared = annotations(change.after or change.before or {}).get(marks.CONFIG)
    name = str(declared) if declared else re.sub(_GENERATOR_SUFFIX, "", change.id.name)
    return change.id._replace(name=name)


def _as_one(stem: ObjectId, new: Change, old: Change) -> Edit:
    change = replace(new, id=stem, action=Action.CONFIGURED, before=old.before)
    return Edit(change, (old.id.name, new.id.name))
