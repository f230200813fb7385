"""The artifacts that source-controller makes of one snapshot, each made once."""

from collections.abc import Iterable
from functools import cached_property, partial

from render.files.paths import is_within
from render.files.snapshot import Snapshot
from render.flux.sources import GitRepository
from render.kube.objects import Body, ObjectId, dig, mapping_at, object_id
from render.predict.sources.artifact import Artifact, ArtifactFile
from render.predict.sources.sourceignore import kept_paths
from render.yaml.search import read_loosely

_LINK = "is a symbolic link, which Flux drops from its source"
_SUBMODULE = "is in a Git submodule, and the source does not set recurseSubmodules"
_IGNORED = "is left out of Flux's source (by .sourceignore, spec.ignore or Flux's defaults)"
_ANY_SOURCE = GitRepository.parse({"recurseSubmodules": True})


class Checkouts:
    def __init__(self, snapshot: Snapshot, place: str = "") -> None:
        """For another repository, `place` is put before the paths that a report shows."""
        self.snapshot = snapshot
        self._place = place
        self._artifacts: dict[tuple[str, GitRepository], Artifact] = {}

    def artifact(self, root: str, source: GitRepository | None = None) -> Artifact:
        """Give what a source makes of the files under `root`. `source` is None if unknown."""
        source = source._replace(address="", follows="") if source else _ANY_SOURCE
        if (root, source) not in self._artifacts:
            self._artifacts[root, source] = _checkout(self.snapshot, root, source, self._place)
        return self._artifacts[root, source]

    def declared(self, source: ObjectId) -> Body | None:
        """Find the spec of a GitRepository that only `kubectl apply` has put on the cluster."""
        specs = [
            mapping_at(body, "spec")
            for found, body in self._git_repositories
            if found in (source, source._replace(namespace=""))
        ]
        return specs[0] if specs and all(spec == specs[0] for spec in specs) else None

    @cached_property
    def _git_repositories(self) -> list[tuple[ObjectId, Body]]:
        return [
            (object_id(body), body)
            for path, data in self.snapshot.yaml_files.items()
            if b"source.toolkit.fluxcd.io/v" in data and b"GitRepository" in data
            for body, _ in read_loosely(data, path)
            if dig(body, "kind") == "GitRepository"
        ]


def _checkout(snapshot: Snapshot, root: str, source: GitRepository, place: str) -> Artifact:
    prefix = f"{root}/" if root else ""

    def below_root(paths: Iterable[str]) -> list[str]:
        return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]

    paths, submodules = below_root(snapshot.paths), below_root(sorted(snapshot.submodules))
    wanted = paths
    if folders := source.sparse_checkout:
        wanted = [path for path in paths if any(is_within(path, folder) for folder in folders)]
    files = {
        path: ArtifactFile(place + prefix + path, partial(snapshot.read, prefix + path))
        for path in kept_paths(wanted, lambda path: snapshot.read(prefix + path), source.ignore)
    }

    unseen = {path: f"the included GitRepository {name}" for path, name in source.includes}
    if source.recurse_submodules:
        unseen |= dict.fromkeys(submodules, "a Git submodule")

    dropped = dict.fromkeys(below_root(sorted(snapshot.links)), _LINK)
    dropped |= dict.fromkeys(submodules, _SUBMODULE)
    dropped |= {path: _IGNORED for path in paths if path not in files}
    return Artifact(files, unseen, dropped)
