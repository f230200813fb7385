"""What the two sides of every cluster build, and what Flux may build between the two."""

from collections.abc import Iterator
from dataclasses import replace

from render.kube.kinds import HELM_RELEASE
from render.predict.build.outcome import Failed, Opaque, with_gap
from render.predict.load.clusters import Walks
from render.predict.load.interim import interim_appliers
from render.predict.load.tree import Applier, Appliers, Key, Transition
from render.predict.load.walk import Walk
from render.predict.unread import Obstacle, Unread
from render.predict.verdict import CoveredEntry


def transition_between(cluster: str, walks: Walks, running: Appliers) -> Transition:
    """Join the two sides. `running` are the appliers that will meet the head's files first."""
    base, head = walks
    after = {
        key: _unless_it_changes_unseen(base.appliers.get(key), new)
        for key, new in head.appliers.items()
    }
    after.update(_repointed(base, head))
    return Transition(
        cluster,
        base.appliers,
        after,
        _covered(base, head),
        head.resolver.root,
        head.shared.secrecy,
        interim=interim_appliers(head, running),
    )


def transition_from_nothing(cluster: str, walk: Walk) -> Transition:
    """Take one side as the head of a change to an empty cluster."""
    return Transition(
        cluster, {}, walk.appliers, _covered(walk), walk.resolver.root, walk.shared.secrecy
    )


def _covered(*walks: Walk) -> list[CoveredEntry]:
    by_folder = {entry.folder: entry for walk in walks for entry in walk.entries}
    return [CoveredEntry(folder, entry.found_by) for folder, entry in by_folder.items()]


def _unless_it_changes_unseen(old: Applier | None, new: Applier) -> Applier:
    """Fail a build whose files change and cannot be built here."""
    if new.key.id.group_kind == HELM_RELEASE:
        return new  # a chart that is not at hand is no fault of the change
    if isinstance(new.build, Opaque) and new.inputs and old and old.inputs != new.inputs:
        cause = f"it changes, and cannot be built here: {new.build.reason}"
        return replace(new, build=Failed(cause, new.manifest.at))
    return new


def _repointed(base: Walk, head: Walk) -> Iterator[tuple[Key, Applier]]:
    """Add a gap to each implied entry whose source now follows another branch.

    An operator makes this source, so its change is no object's that the model could see.
    """
    for key in (Key(entry.kustomization.id) for entry in head.entries if entry.implied):
        was, now = _followed(base, key), _followed(head, key)
        if was and now and was != now:
            reason = f"its source now follows {now}, which is assumed to hold the same files"
            gap = Unread(Obstacle.SOURCE_MOVES, reason, hides_objects=True)
            new = head.appliers[key]
            yield key, replace(new, build=with_gap(new.build, gap))


def _followed(walk: Walk, key: Key) -> str | None:
    source = walk.appliers[key].spec.source if key in walk.appliers else None
    repository = walk.resolver.repository(source) if source else None
    if not (repository and repository.address):
        return None
    return f"{repository.follows or 'the default branch'} of {repository.address}"
