"""The files that a Flux source hands to a controller."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from render.files.paths import is_within


class ArtifactFile(NamedTuple):
    origin: str
    """What a report calls it: for a file of this repository, its path there."""
    read: Callable[[], bytes]


class Artifact:
    def __init__(
        self,
        files: Mapping[str, ArtifactFile],
        unseen: Mapping[str, str] | None = None,
        dropped: Mapping[str, str] | None = None,
    ) -> None:
        self.files = files
        self.unseen = unseen or {}
        """Paths whose content comes from elsewhere, each with where from."""
        self._dropped = dropped or {}
        """Paths that the source has and leaves out, each with the reason."""

    def read(self, path: str) -> bytes:
        return self.files[path].read()

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.files)

    def under(self, folder: str) -> list[str]:
        """List the files below a folder, sorted."""
        if not folder:
            return self._sorted
        start = bisect_left(self._sorted, f"{folder}/")
        return self._sorted[start : bisect_left(self._sorted, f"{folder}0")]  # "0" follows "/"

    def origin_of_unseen(self, path: str) -> str | None:
        return next((why for place, why in self.unseen.items() if is_within(path, place)), None)

    def why_missing(self, path: str) -> str:
        """Say why it has no such file, as the end of a sentence that starts with the path."""
        for place, why in self._dropped.items():
            if is_within(path, place) or is_within(place, path):
                return why
        if f"\n{path.lower()}/" in self._listing_in_lower_case:
            return "does not exist: a name that differs only in case does"
        return "does not exist"

    @cached_property
    def _listing_in_lower_case(self) -> str:
        return "".join(f"\n{path}/" for path in self.files).lower()
