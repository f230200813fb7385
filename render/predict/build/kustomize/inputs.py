"""All that one Kustomization's build reads."""

from collections.abc import Iterator
from typing import NamedTuple

from render.diagnostics import Position
from render.predict.build.kustomize.postbuild.steps import PostBuild
from render.predict.unread import Unread


class InputFile(NamedTuple):
    path: str
    """In the artifact."""
    origin: str
    """In the repository."""
    content: bytes


class BuildInputs(NamedTuple):
    """What kustomize reads."""

    folder: str
    resources: tuple[InputFile, ...]
    kustomizations: tuple[InputFile, ...]
    """Rewritten as JSON, the root's last."""
    is_plain: bool
    """Whether they only list resources, which needs no kustomize."""
    support: tuple[InputFile, ...]
    """Patches, generators' files and the like."""
    gaps: tuple[Unread, ...]
    fault: tuple[str, Position | None] | None
    """The first resource that could not be found or followed. The rest is listed all the same."""

    @property
    def files(self) -> tuple[InputFile, ...]:
        return *self.resources, *self.kustomizations, *self.support


class KustomizationInputs(NamedTuple):
    build: BuildInputs
    post_build: PostBuild

    @property
    def origins(self) -> Iterator[str]:
        return (file.origin for file in self.build.files)
