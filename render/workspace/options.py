"""From flags and settings to the options of a prediction."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Position, refusal
from render.files.folders import FolderSnapshot
from render.files.paths import clean
from render.files.snapshot import Snapshot
from render.predict.load.entries.find import has_folder
from render.predict.load.entries.pairing import locate_folder
from render.predict.options import LiveContext, Options
from render.predict.report.content import Report
from render.predict.sources.fetching.cache import Cache, cache_folder
from render.predict.sources.fetching.fetcher import Fetcher
from render.predict.sources.fetching.hosts import TrustedHosts
from render.predict.sources.resolver import SourcePlaces
from render.predict.verdict import FoundBy
from render.settings import FILE, Settings, base_settings, read_settings, respelt, settings_across


class ReadingFlags(NamedTuple):
    """Those of `diff`, `audit` and `import` that say how a repository is read."""

    entries: Sequence[str] = ()
    sources: Sequence[str] = ()
    charts: Path | None = None
    fetch: bool = False
    live: Sequence[str] = ()


def tree_options(flags: ReadingFlags, tree: Snapshot) -> tuple[Options, list[str]]:
    """Make the options for one tree, and remark on its settings."""
    settings, remarks = respelt(read_settings(tree), tree)
    return _options(flags, (tree,), settings, settings, settings), remarks


def change_options(
    flags: ReadingFlags, base: Snapshot, head: Snapshot
) -> tuple[Options, list[str]]:
    """Use the settings of both sides, so that no change can point the check away from itself."""
    both, remarks = settings_across(base, head)
    return _options(flags, (base, head), base_settings(base), read_settings(head), both), remarks


def with_fetched(report: Report, options: Options) -> Report:
    """Add what the run has resolved."""
    fetcher = options.fetcher
    if not fetcher:
        return report
    remarks = (*report.remarks, *sorted(fetcher.remarks))
    return replace(report, remarks=remarks, resolved=tuple(fetcher.resolved))


def _options(
    flags: ReadingFlags, sides: Sequence[Snapshot], old: Settings, new: Settings, both: Settings
) -> Options:
    # An entry that is gone must not stop the change that takes it out of the settings.
    still_there = [entry for entry in old.entries if has_folder(sides[0], clean(entry))]
    named = dict.fromkeys((*still_there, *new.entries), FoundBy.SETTINGS)
    hosts = TrustedHosts(sides[0], old.fetch_hosts) if flags.fetch else None
    return Options(
        entries=dict.fromkeys(flags.entries, FoundBy.FLAG) or named,
        searches=not flags.entries and not (still_there and new.entries),
        sources={
            **dict(_sources_in(old, sides, is_trusted=True)),
            **_sources_by_flag(flags.sources, sides),
        },
        proposed_sources=dict(_sources_in(new, sides, is_trusted=False)),
        data_kinds=both.data_kinds,
        charts=flags.charts,
        build_cache=cache_folder() / "builds",
        fetcher=Fetcher(Cache(cache_folder()), hosts),
        live=tuple(map(_live_context, flags.live)),
    )


def _live_context(flag: str) -> LiveContext:
    """Read a `--live`. An empty context would be kubectl's current one: any cluster at all."""
    cluster, is_named, context = flag.partition("=")
    if not cluster or (is_named and not context):
        cause = f"--live '{flag}' is not [CLUSTER=]CONTEXT"
        raise refusal(None, Code.USAGE, cause, "write it like --live production=admin@prod")
    return LiveContext(cluster, context) if is_named else LiveContext(None, flag)


def _sources_by_flag(flags: Iterable[str], sides: Sequence[Snapshot]) -> SourcePlaces:
    """Read each `--source`: a folder of the repository, or else another checkout."""
    places: dict[str, str | Snapshot] = {}
    for flag in flags:
        name, _, path = flag.partition("=")
        if not (path and re.fullmatch(r"([-a-z0-9]+/)?[-.a-z0-9]+", name)):
            cause = f"--source '{flag}' is not [NAMESPACE/]NAME=PATH"
            raise refusal(None, Code.USAGE, cause, "write it like --source fleet=deploy")
        places[name] = _place(path, sides, path, "--source")
    return places


def _sources_in(
    settings: Settings, sides: Sequence[Snapshot], *, is_trusted: bool
) -> Iterator[tuple[str, str | Snapshot]]:
    """Locate the settings' sources. Only trusted ones may lie outside the repository."""
    for name, path in settings.sources.items():
        if path.partition("/")[0] in ("..", ""):
            outside = os.path.join(_top(sides[-1]), path)
            if is_trusted and os.path.isdir(outside):
                yield name, FolderSnapshot(path, Path(outside))
        elif any(has_folder(side, clean(path)) for side in sides):
            yield name, clean(path)
        elif not is_trusted:
            yield name, _place(path, sides, None, f"`sources` in {FILE}")


def _top(side: Snapshot) -> str:
    if side.repository:
        return str(side.repository.top)
    return side.place("") if isinstance(side, FolderSnapshot) else "."


def _place(
    path: str, sides: Sequence[Snapshot], on_disk: str | None, option: str
) -> str | Snapshot:
    for side in sides:
        folder = locate_folder(side, path)
        if folder is not None:
            return folder
    if on_disk and os.path.isdir(on_disk):
        return FolderSnapshot(path if os.path.isabs(path) else f"./{path}", Path(on_disk))
    fix = f"give {option} a folder of the repository, or another checkout"
    raise refusal(Position(path), Code.MISSING_FILE, "there is no such folder", fix)
