"""Where the cluster is behind the base or ahead of it, and where the two differ."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from render.files.commits import CommitSnapshot
from render.files.snapshot import Snapshot
from render.flux.status import applied_commit, why_not_ready
from render.kube.objects import Body, dig, is_same
from render.predict.build.outcome import Manifest
from render.predict.load.tree import Applier, Appliers, Drift, Key
from render.predict.start.live.bodies import bare_manifest, without_live_text
from render.predict.start.live.cluster import LiveCluster

ByObject = Mapping[Key, Manifest]


class Progress:
    """How far each applier has come, next to the two commits of a change."""

    def __init__(self, live: LiveCluster, base: Snapshot, head: Snapshot) -> None:
        self._live, self._base, self._head = live, base, head
        self._is_ahead = cache(self._comes_after_the_base)

    def why_behind(self, applier: Applier) -> str | None:
        """Tell why it has not applied what its source serves."""
        body, source = self._live.find(applier.key.id), applier.spec.source
        if body is None or applier.key.remote:
            return None
        if applier.spec.suspend:
            return "it is suspended"
        served = dig(source and self._live.find(source), "status", "artifact", "revision")
        applied = dig(body, "status", "lastAppliedRevision")
        lags = served and applied and served != applied
        return why_not_ready(body) or (f"it is at {applied}, not at {served}" if lags else None)

    def later_commit(self, applier: Key) -> str | None:
        """Name the commit that it has applied, if that is after the base and not in the head."""
        commit = self._commit_of(applier)
        return commit if commit and self._is_ahead(commit) else None

    def is_at_the_base(self, appliers: Appliers) -> bool:
        """Tell whether all have caught up, and with the base's own commit."""
        if any(map(self.why_behind, appliers.values())):
            return False
        entries = [key for key, applier in appliers.items() if applier.parent is None]
        commits = set(map(self._commit_of, entries))
        return self._base_commit is not None and commits == {self._base_commit}

    def _commit_of(self, applier: Key) -> str | None:
        return applied_commit(self._live.find(applier.id) or {})

    @cached_property
    def _base_commit(self) -> str | None:
        base = self._base
        if isinstance(base, CommitSnapshot):
            return base.commit
        # Of two folders in one working tree, neither is a commit.
        return base.repository.commit("HEAD") if base.repository and base is self._head else None

    def _comes_after_the_base(self, commit: str) -> bool:
        repository, start = self._base.repository, self._base_commit
        if not (repository and start) or commit == start:
            return False
        tip = self._head.commit if isinstance(self._head, CommitSnapshot) else "HEAD"

        def is_ancestor(older: str, newer: str) -> bool:
            return repository.ask("merge-base", "--is-ancestor", older, newer) is not None

        return is_ancestor(start, commit) and not is_ancestor(commit, str(tip))


def by_object(appliers: Appliers) -> dict[Key, Manifest]:
    """Index the objects of one side. Of several owners, the first counts."""
    return {
        Key(name, applier.target): found
        for applier in reversed(list(appliers.values()))
        for name, found in applier.objects.items()
    }


def body_in(side: ByObject, key: Key) -> Body | None:
    return side[key].body if key in side else None


def edited_appliers(base: Appliers, head: Appliers) -> set[Key]:
    """Find the appliers whose spec or files the change itself touches."""
    edited = base.keys() ^ head.keys()
    for key in base.keys() & head.keys():
        old, new = base[key], head[key]
        if old.inputs != new.inputs or not is_same(old.manifest.body, new.manifest.body):
            edited.add(key)
    return edited


def drift(before: ByObject, after: ByObject, actual: ByObject) -> Iterator[tuple[Key, Drift]]:
    """List the objects on which the cluster differs from the base."""
    for key in before.keys() | actual.keys():
        old, new, live = (body_in(side, key) for side in (before, after, actual))
        if not is_same(old, live):
            printable = _printable(key, live, old, new) if live else None
            yield key, Drift(old, printable, is_edited=not is_same(old, new))


def _printable(key: Key, live: Body, old: Body | None, new: Body | None) -> Body:
    if old or new:
        hidden: Body = without_live_text(live, old, new)
        return hidden
    return bare_manifest(key.id, live["apiVersion"]).body
