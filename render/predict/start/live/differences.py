"""Where the cluster is behind the base or ahead of it."""

from render.files.commits import CommitSnapshot
from render.files.snapshot import Snapshot
from render.flux.status import why_not_ready
from render.kube.objects import dig
from render.predict.load.tree import Applier
from render.predict.start.live.cluster import LiveCluster


def why_behind(live: LiveCluster, applier: Applier) -> str | None:
    """Tell why it has not applied what its source serves."""
    body, source = live.find(applier.key.id), applier.spec.source
    if body is None or applier.key.remote:
        return None
    if applier.spec.suspend:
        return "it is suspended"
    served = dig(source and live.find(source), "status", "artifact", "revision")
    applied = dig(body, "status", "lastAppliedRevision")
    lags = served and applied and served != applied
    return why_not_ready(body) or (f"it is at {applied}, not at {served}" if lags else None)


def is_ahead(base: Snapshot, head: Snapshot, commit: str) -> bool:
    """Whether a commit came after the base, and the head lacks it, as far as the clone shows."""
    start, tip = (s.commit if isinstance(s, CommitSnapshot) else "HEAD" for s in (base, head))
    # Of two folders in one working tree, neither is a commit.
    if not (base.repository and start and (isinstance(base, CommitSnapshot) or base is head)):
        return False
    follows_base, is_in_head = (
        base.repository.ask("merge-base", "--is-ancestor", *pair) is not None
        for pair in ((start, commit), (commit, str(tip)))
    )
    return follows_base and not is_in_head and commit != base.repository.commit(start)
