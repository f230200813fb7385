"""The files that a Flux source hands to kustomize-controller."""

import posixpath
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property

from render.predict.load.sides import Side
from render.predict.load.sourceignore import kept_paths


def clean(path: object) -> str:
    """A `spec.path` as SecureJoin reads it: it cannot climb above the root, which is ''."""
    return posixpath.normpath(f"/{path or ''}").lstrip("/")


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


class Artifact:
    def __init__(
        self, side: Side, files: Mapping[str, str], unseen: Mapping[str, str], root: str = ""
    ) -> None:
        self.side = side
        self.files = files
        """From a path in the artifact to that file's path in the repository."""
        self.unseen = unseen
        """Paths whose content comes from elsewhere, each with where from."""
        self.root = root

    def read(self, path: str) -> bytes:
        return self.side.read(self.files[path])

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.files)

    @cached_property
    def _sorted_in_side(self) -> list[str]:
        return sorted(self.side.paths)

    @cached_property
    def _sorted_in_lower_case(self) -> list[str]:
        """With a final slash, so that a file is found as a folder is."""
        return sorted(f"{path.lower()}/" for path in self.files)

    def under(self, folder: str) -> list[str]:
        return _under(self._sorted, folder)

    def origin_of_unseen(self, path: str) -> str | None:
        return next((why for place, why in self.unseen.items() if is_within(path, place)), None)

    def why_missing(self, path: str) -> str:
        """The end of a sentence that starts with the path."""
        real = join(self.root, path)
        if any(is_within(real, link) for link in self.side.links):
            return "is a symbolic link, which Flux drops from its source"
        if any(is_within(real, submodule) for submodule in self.side.submodules):
            return "is in a Git submodule, and the source does not set recurseSubmodules"
        if real in self.side.paths or _under(self._sorted_in_side, real):
            return "is left out of Flux's source (by .sourceignore, spec.ignore or Flux's defaults)"
        if _under(self._sorted_in_lower_case, path.lower()):
            return "does not exist: a name that differs only in case does"
        return "does not exist"


def _under(paths: list[str], folder: str) -> list[str]:
    if not folder:
        return paths
    start = bisect_left(paths, f"{folder}/")
    return paths[start : bisect_left(paths, f"{folder}0", start)]  # "0" follows "/"


def checkout(
    side: Side,
    root: str,
    ignore: str = "",
    sparse: Sequence[str] = (),
    elsewhere: Sequence[tuple[str, str]] = (),
) -> Artifact:
    """What a GitRepository makes of the files under `root`."""
    prefix = f"{root}/" if root else ""
    paths = list(side.paths)
    if prefix:
        paths = [path[len(prefix) :] for path in paths if path.startswith(prefix)]
    if sparse:
        paths = [path for path in paths if any(is_within(path, folder) for folder in sparse)]
    kept = kept_paths(paths, lambda path: side.read(prefix + path), ignore)
    return Artifact(side, {path: prefix + path for path in kept}, dict(elsewhere), root)
