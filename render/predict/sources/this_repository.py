"""Which of a cluster's sources are this repository, and the artifact of each."""

from collections import defaultdict
from collections.abc import Iterable

from render.flux.kustomization import Kustomization
from render.flux.sources import FLUX_SYSTEM, GitRepository
from render.kube.kinds import SOURCE_GROUP
from render.kube.objects import ObjectId
from render.predict.errors import OpaqueError
from render.predict.sources.artifact import Artifact
from render.predict.sources.resolver import Resolver
from render.predict.unread import Obstacle

ENTRY_SOURCE = ObjectId(SOURCE_GROUP, "GitRepository", FLUX_SYSTEM, "(this repository)")
"""The source of an entry that no manifest declares."""
_USUAL_BRANCHES = {"", "branch main", "branch master"}


def own_artifact(source: ObjectId, resolver: Resolver) -> Artifact | None:
    """Git's remotes are no evidence: a fork or a mirror must get the same verdict."""
    if source == ENTRY_SOURCE:
        return resolver.checkouts.artifact(resolver.root)
    repository = resolver.repository(source)
    if source not in resolver.own.ids and not _is_alias(source, repository, resolver):
        return None
    return resolver.checkouts.artifact(resolver.root, resolver.selection(source))


def adopt(source: ObjectId, resolver: Resolver) -> None:
    """Take a source to be this repository, as an entry's is."""
    resolver.own.ids.add(source)
    repository = resolver.repository(source) if source.kind == "GitRepository" else None
    if repository and repository.address:
        resolver.own.follows.setdefault(repository.address, set()).add(repository.follows)


def adopt_by_paths(children: Iterable[Kustomization], resolver: Resolver) -> None:
    """While this repository's address is unknown, find its source by the paths that exist here."""
    if resolver.own.follows:
        return
    whole, exist = resolver.checkouts.artifact(resolver.root), defaultdict(list)
    for child in children:
        if child.source.kind != "ExternalArtifact":
            exist[child.source].append(bool(child.path and whole.under(child.path)))
    if resolver.own.ids:  # such as an artifact of it; a second source must fit throughout
        exist = defaultdict(
            list,
            {
                source: found
                for source, found in exist.items()
                if source.kind == "GitRepository" and all(found) and resolver.repository(source)
            },
        )

    def evidence(source: ObjectId) -> tuple[bool, bool, int]:
        votes = sum(exist[source])
        return source.name == FLUX_SYSTEM, source.kind == "GitRepository" and votes > 0, votes

    best = max(sorted(exist), key=evidence, default=None)
    if best and any(evidence(best)):
        adopt(best, resolver)


def _is_alias(source: ObjectId, repository: GitRepository | None, resolver: Resolver) -> bool:
    if repository is None:
        own = [(known.kind, known.name) for known in resolver.own.ids]
        if (source.kind, source.name) not in (*own, ("GitRepository", FLUX_SYSTEM)):
            raise OpaqueError(
                Obstacle.SOURCE_NOT_AT_HAND,
                f"its source {source} is not defined in this repository",
            )
        return True
    known = resolver.own.follows.get(repository.address)
    if source.kind != "GitRepository" or known is None:
        return False
    # A source that names no branch follows the default one, whose name Git does not show.
    pairs = ({repository.follows, own} for own in known)
    if not any(len(pair) == 1 or ("" in pair and pair <= _USUAL_BRANCHES) for pair in pairs):
        follows = repository.follows or "the default branch"
        raise OpaqueError(
            Obstacle.SOURCE_NOT_AT_HAND, f"its source {source} follows {follows} of this repository"
        )
    return True
