"""The versions of images and charts that a change sets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from render.flux.versions import Versioned, Versions, versions_in
from render.kube.marks import ENVIRONMENT
from render.kube.objects import ObjectId, labels
from render.predict.report.masking.objects import TOKEN, Masker
from render.predict.report.masking.values import HIDDEN
from render.predict.verdict import Action, Change

_APPLIED = (Action.CREATED, Action.CONFIGURED, Action.RECREATED)


@dataclass(frozen=True, slots=True)
class VersionChange:
    cluster: str
    environment: str | None
    kind: Versioned
    name: str
    old: str | None
    new: str
    objects: tuple[ObjectId, ...]


def version_changes(changes: Sequence[Change], masker: Masker) -> list[VersionChange]:
    """List upgrades before what is new, and charts before images."""
    opened = {(change.cluster, change.release) for change in changes if change.release}
    environments = {(change.cluster, change.id): _environment(change) for change in changes}
    replaced: dict[tuple[str, str | None], Versions] = defaultdict(lambda: defaultdict(set))
    edits = []
    for change in changes:
        environment = environments.get((change.cluster, change.release or change.id))
        where = change.cluster, environment and masker.name(environment)
        before, after = _versions(change, (change.cluster, change.id) in opened, masker)
        if change.action is Action.DELETED:
            for subject, versions in before.items():
                replaced[where][subject] |= versions
        elif change.action in _APPLIED:
            edits.append((where, change.id, before, after))

    objects = defaultdict(list)
    for where, id, before, after in edits:
        for subject, versions in after.items():
            # An object that is renamed has its old version in the one that is deleted.
            had = before.get(subject) or replaced[where][subject]
            old = _shown(", ".join(sorted(had - versions or had))) or None
            for new in sorted(versions - had):
                objects[(*where, *subject, old, _shown(new))].append(id)
    found = [
        VersionChange(cluster, environment, kind, _shown(name), old, new, tuple(ids))
        for (cluster, environment, kind, name, old, new), ids in objects.items()
    ]
    kinds = list(Versioned)
    return sorted(found, key=lambda one: (not one.old, kinds.index(one.kind), one.name))


def _environment(change: Change) -> str | None:
    name = labels(change.after or change.before or {}).get(ENVIRONMENT)
    return str(name) if name else None


def _shown(text: str) -> str:
    return TOKEN.sub(HIDDEN, text)


def _versions(change: Change, is_opened: bool, masker: Masker) -> tuple[Versions, Versions]:
    """Read both sides of a change. Masking is slow, so it waits until they are known to differ."""
    sides = change.before, change.after
    before, after = (versions_in(body, is_opened) for body in sides)
    if before == after:
        return {}, {}
    before, after = (versions_in(body and masker.mask(body), is_opened) for body in sides)
    return before, after
