"""What a run is told besides its two sides, by flags and by settings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from render.kube.objects import GroupKind
from render.predict.sources.fetching.fetcher import Fetcher
from render.predict.sources.resolver import SourcePlaces
from render.predict.verdict import FoundBy


class LiveContext(NamedTuple):
    """One `--live`."""

    cluster: str | None
    """None for whichever cluster the context turns out to be."""
    context: str


@dataclass(frozen=True, kw_only=True)
class Options:
    entries: Mapping[str, FoundBy] = field(default_factory=dict)
    """Folders that Flux syncs, each with who named it."""
    searches: bool = True
    """Whether to look for more entries."""
    sources: SourcePlaces = field(default_factory=dict)
    proposed_sources: SourcePlaces = field(default_factory=dict)
    """Those that only the head's settings name."""
    data_kinds: Collection[GroupKind] = ()
    """Kinds that own data, besides those that we know."""
    charts: Path | None = None
    """A folder of packaged charts."""
    build_cache: Path | None = None
    """The folder that keeps builds between runs."""
    fetcher: Fetcher | None = None
    """For what is in other repositories."""
    live: Sequence[LiveContext] = ()
