"""All that one build reads."""

from typing import NamedTuple

from render.predict.tree import Gap


class File(NamedTuple):
    path: str
    """In the artifact."""
    origin: str
    """In the repository."""
    content: bytes


class Recipe(NamedTuple):
    """Two builds with equal recipes give equal objects."""

    folder: str
    resources: tuple[File, ...]
    kustomizations: tuple[File, ...]
    """Rewritten as JSON, the root's last. Empty for a plain list, which needs no kustomize."""
    support: tuple[File, ...]
    """Patches, generators' files and the like."""
    gaps: tuple[Gap, ...]
