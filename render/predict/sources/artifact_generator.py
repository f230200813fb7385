"""Compose an ExternalArtifact from other sources. Mirrors source-watcher's applyCopyOperation."""

import posixpath
import re
from collections.abc import Iterator

import bracex

from render.files.paths import clean, join
from render.flux.sources import source_id
from render.kube.objects import ObjectId, dig, list_at
from render.predict.errors import BuildError, OpaqueError, no_download
from render.predict.sources.artifact import Artifact, ArtifactFile
from render.predict.sources.globs import matcher
from render.predict.sources.resolver import Applied, Resolver
from render.predict.unread import Obstacle

_GLOB = re.compile(r"[*?\[\]]")


def generated_artifact(source: ObjectId, resolver: Resolver) -> Artifact | None:
    generator = resolver.find(source) if source.kind == "ExternalArtifact" else None
    if generator is None:
        return None
    outputs = list_at(generator.body, "spec", "artifacts")
    output = next(item for item in outputs if str(dig(item, "name")) == source.name)
    composition = _Composition(generator, resolver)
    for operation in list_at(output, "copy"):
        composition.copy(operation)
    return Artifact(composition.files, composition.unseen)


class _Composition:
    """One artifact of an ArtifactGenerator, while its `copy` operations fill it."""

    def __init__(self, generator: Applied, resolver: Resolver) -> None:
        self._generator, self._resolver = generator, resolver
        self._sources = {
            str(dig(item, "alias")): source_id(item, generator.id.namespace)
            for item in list_at(generator.body, "spec", "sources")
        }
        self.files: dict[str, ArtifactFile] = {}
        self.unseen: dict[str, str] = {}

    def copy(self, operation: object) -> None:
        """Raises BuildError if it finds nothing to copy."""
        name, strategy = self._generator.id, dig(operation, "strategy")
        alias, _, pattern = str(dig(operation, "from")).removeprefix("@").partition("/")
        to = str(dig(operation, "to"))
        destination = clean(to.removeprefix("@artifact"))
        artifact = self._artifact(alias)
        if artifact is None:
            self.unseen[destination] = f"@{alias}, a source of {name} outside this repository"
            return
        if strategy == "Extract":
            self.unseen[destination] = f"an archive that {name} unpacks"
            return
        is_filled = any(path.startswith(f"{destination}/") for path in self.files)
        excluded = [str(item) for item in list_at(operation, "exclude")]
        pairs = list(
            _copies(artifact, pattern, destination, to.endswith("/") or is_filled, excluded)
        )
        if not pairs and dig(operation, "optional") is not True:
            raise BuildError(f"{name} finds nothing at @{alias}/{pattern}", self._generator.at)
        for path, target in pairs:
            if target in self.files and strategy == "Merge":
                self.unseen[target] = f"a merge that {name} makes"
            self.files[target] = artifact.files[path]

    def _artifact(self, alias: str) -> Artifact | None:
        source = self._sources.get(alias)
        # An artifact that is generated in turn could lead back to this one.
        if source is None or source.kind == "ExternalArtifact":
            return None
        return _artifact_at_hand(source, self._resolver)


def _artifact_at_hand(source: ObjectId, resolver: Resolver) -> Artifact | None:
    """Give a source's files, if they can be seen.

    After a failed download there is no verdict: any change to the other sources may rest on them.
    """
    try:
        return resolver.artifact(source)
    except OpaqueError as error:
        if error.unread.obstacle is Obstacle.FETCH_FAILED:
            raise no_download(error.unread) from None
        return None


def _copies(
    artifact: Artifact, pattern: str, destination: str, into_folder: bool, excluded: list[str]
) -> Iterator[tuple[str, str]]:
    """List each file that the pattern selects, with the path that it is copied to."""
    parts = clean(pattern).split("/")
    literal = next((depth for depth, part in enumerate(parts) if _GLOB.search(part)), len(parts))
    root = "/".join(parts[:literal])
    if literal == len(parts) and root in artifact.files:
        if not _is_excluded(root, "", excluded):
            yield root, join(destination, parts[-1]) if into_folder else destination
        return
    if literal == len(parts):
        dropped = posixpath.dirname(root)  # as `cp -r`, which keeps the folder's own name
    else:
        dropped = root if parts[literal:] == ["**"] else ""
    globs = [matcher(part) for part in parts[literal:]]
    for path in artifact.under(root):
        names = path.split("/")[literal if root else 0 :]
        selected = len(names) >= len(globs) and all(
            matches(name) for matches, name in zip(globs, names, strict=False)
        )
        if selected and not _is_excluded(path, root, excluded):
            yield path, join(destination, path[len(dropped) + bool(dropped) :])


def _is_excluded(path: str, root: str, patterns: list[str]) -> bool:
    """Match the file and the folders above it, from the source's root and from the copy's."""
    names = path.split("/")
    starts = (0, root.count("/") + bool(root))
    for pattern in patterns:
        for alternative in _alternatives(pattern):
            parts = alternative.strip("/").split("/")
            if len(parts) == 1:
                parts.insert(0, "**")
            if any(_matches_start(parts, names[start:]) for start in starts):
                return True
    return False


def _alternatives(pattern: str) -> list[str]:
    """Expand braces.

    To doublestar `{a}` and `{1..3}` are lists too, so each gains a member that never matches.
    """
    try:
        return bracex.expand(re.sub(r"(?<!\\)}", ",\0}", pattern), keep_escapes=True)
    except bracex.ExpansionLimitException:
        raise OpaqueError(
            Obstacle.UNSUPPORTED, "an ArtifactGenerator's `exclude` has too many alternatives"
        ) from None


def _matches_start(parts: list[str], names: list[str]) -> bool:
    """Tell whether a doublestar pattern matches the first few of a path's names."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and matcher(part)(names[at])}
    return bool(reached)
