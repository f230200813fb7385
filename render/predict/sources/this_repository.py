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
    """Give this repository's files, if that is what the source serves.

    Git's remotes are no evidence: a fork or a mirror must get the same verdict.
    """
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
    whole = resolver.checkouts.artifact(resolver.root)
    paths_exist: dict[ObjectId, list[bool]] = defaultdict(list)
    for child in children:
        if child.source.kind != "ExternalArtifact":
            paths_exist[child.source].append(bool(child.path and whole.under(child.path)))

    def fits_throughout(source: ObjectId) -> bool:
        is_git = source.kind == "GitRepository"
        return is_git and all(paths_exist[source]) and resolver.repository(source) is not None

    def evidence(source: ObjectId) -> tuple[bool, bool, int]:
        found = sum(paths_exist[source])
        return source.name == FLUX_SYSTEM, source.kind == "GitRepository" and found > 0, found

    candidates = sorted(paths_exist)
    if resolver.own.ids:  # one is known already, such as an OCI artifact of it
        candidates = list(filter(fits_throughout, candidates))
    best = max(candidates, key=evidence, default=None)
    if best and any(evidence(best)):
        adopt(best, resolver)


def _is_alias(source: ObjectId, repository: GitRepository | None, resolver: Resolver) -> bool:
    """Tell whether it is this repository under another name. Raises OpaqueError."""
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
    if not any(_is_same_branch(repository.follows, own) for own in known):
        follows = repository.follows or "the default branch"
        raise OpaqueError(
            Obstacle.SOURCE_NOT_AT_HAND, f"its source {source} follows {follows} of this repository"
        )
    return True


def _is_same_branch(one: str, other: str) -> bool:
    """Compare them. An empty one is the default branch, whose name Git does not show."""
    return one == other or ("" in (one, other) and {one, other} <= _USUAL_BRANCHES)
