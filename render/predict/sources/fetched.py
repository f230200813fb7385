"""The files of a source that is another Git repository, or an OCI artifact."""

from render import limits
from render.flux.sources import GitRepository
from render.kube.objects import ObjectId, dig
from render.predict.sources.artifact import Artifact
from render.predict.sources.checkout import Checkouts
from render.predict.sources.fetching.archives import ArchiveSnapshot
from render.predict.sources.fetching.cache import Fetched
from render.predict.sources.fetching.references import GitRevision, OciArtifact
from render.predict.sources.resolver import Resolver

_KEEP_ALL = {"ignore": "!*"}


def fetched_artifact(source: ObjectId, resolver: Resolver) -> Artifact | None:
    fetcher, spec = resolver.fetcher, resolver.spec(source)
    if not (fetcher and spec and source.kind in ("GitRepository", "OCIRepository")):
        return None
    kind = GitRevision if source.kind == "GitRepository" else OciArtifact
    files = fetcher.get(kind.of_source(spec), _open, limits.SOURCE_BYTES)
    is_copied = dig(spec, "layerSelector", "operation") == "copy"
    rules = GitRepository.parse(_KEEP_ALL if is_copied else spec)
    return files.artifact("", rules) if files else None


def is_fetched(origin: str) -> bool:
    """Tell whether a file was downloaded. No path in a repository has two slashes in a row."""
    return "://" in origin


def _open(fetched: Fetched, place: str) -> Checkouts:
    root = f"{place}@{fetched.revision.rpartition('@')[2]}"
    return Checkouts(ArchiveSnapshot(root, fetched.content), f"{root}/")
