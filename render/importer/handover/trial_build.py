"""Check a step's edits against a build of the edited repository, before any is written."""

from collections.abc import Collection, Mapping, Sequence

from render.importer.handover.edits import HandOver
from render.importer.originals import STAYS, Obstacle, Original
from render.importer.plan import Imported
from render.importer.sites import rendered_for
from render.kube import kinds
from render.kube.objects import ObjectId, dig


def hand_over_faults(
    hand_over: HandOver,
    imported: Sequence[Imported],
    before: Sequence[Original],
    after: Sequence[Original],
) -> dict[Original, Obstacle]:
    """Find what cannot be handed over, since Flux would not build the result as it should."""
    built = {(each.cluster, each.id): each for each in after}
    moving = [each.original for each in imported]
    for old in (each for each in before if each not in moving):
        leaving = hand_over.leaving.get(old, {})
        new = built.get((old.cluster, old.id))
        if new and not rendered_for(old.spec.path):
            faults = _faults_of_staying(old, new, leaving, moving)
            if faults:
                return faults
    faults = {}
    for original, _, rendered in imported:
        new = built.get((original.cluster, original.id))
        if (
            not new
            or new.obstacle
            or len(new.objects) != len(rendered) - 1
            or _is_old(new, original)
        ):
            cause = new.obstacle.cause if new and new.obstacle else "Flux would not find it"
            fix = "put the estate where Flux's source has it, with --dir"
            faults[original] = Obstacle(f"its Project would not be applied: {cause}", fix)
    return faults


def _is_old(new: Original, original: Original) -> bool:
    return new.spec.path == original.spec.path


def _faults_of_staying(
    old: Original,
    new: Original,
    leaving: Mapping[ObjectId, Original],
    moving: Collection[Original],
) -> dict[Original, Obstacle]:
    """Check that a Kustomization loses what leaves it, and builds all else as before."""
    fix = f"give it a file or a folder of its own that nothing else reads, or {STAYS}"
    faults = {
        owner: Obstacle(f"{name} cannot be taken out of {old}", fix)
        for name, owner in leaving.items()
        if name in new.objects
    }
    cause = _unwanted_change(old, new, leaving)
    if faults or not cause:
        return faults
    sharing = [each for each in moving if _shares_a_file(each, old)]
    suspects = leaving.values() or sharing or moving
    return dict.fromkeys(suspects, Obstacle(f"without its files, {cause}", fix))


def _unwanted_change(old: Original, new: Original, leaving: Collection[ObjectId]) -> str | None:
    if new.obstacle != old.obstacle and new.obstacle:
        return f"{old} would stop, since {new.obstacle.cause}"
    for name in sorted((old.objects.keys() | new.objects.keys()) - {*leaving}):
        was, now = old.objects.get(name), new.objects.get(name)
        path = str(dig(now.body, "spec", "path")) if now else ""
        is_new_entry = not was and name.group_kind == kinds.KUSTOMIZATION and rendered_for(path)
        if not is_new_entry and not (was and now and was.body == now.body):
            return f"{old} would change {name}"
    return None


def _shares_a_file(imported: Original, other: Original) -> bool:
    at = imported.manifest.at
    return bool(at and at.file in other.files) or not imported.files.keys().isdisjoint(other.files)
