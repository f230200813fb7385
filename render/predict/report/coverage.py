"""The line under the verdict, which says how much was read."""

from collections.abc import Iterator, Sequence

from render.predict.report.spelling import some
from render.predict.verdict import Coverage, FoundBy, ReadCount
from render.text import plural

_FOUND_BY = {
    FoundBy.FLAG: "given by --entry",
    FoundBy.SETTINGS: "given in the settings",
    FoundBy.ESTATE: "rendered from specs",
    FoundBy.BOOTSTRAP: "found by Flux's own sync",
    FoundBy.FLUX_INSTANCE: "found by its FluxInstance",
    FoundBy.UNREFERENCED: "found because nothing else applies it",
    FoundBy.LIVE: "found on the cluster",
}


def coverage_line(clusters: Sequence[Coverage]) -> str:
    """All clusters in one line. The JSON has each by itself."""
    return " ".join(_sentences(clusters)) if clusters else ""


def _sentences(clusters: Sequence[Coverage]) -> Iterator[str]:
    yield _what_was_read(clusters)
    yield from _what_was_judged_live(clusters)
    yield from _entries(clusters)
    notes = sum(one.standing_notes for one in clusters)
    if notes:
        yield f"{plural(notes, 'note')} on untouched objects: see `render audit`."


def _what_was_read(clusters: Sequence[Coverage]) -> str:
    read = _share(_total([one.kustomizations for one in clusters]), "Kustomization")
    releases = _total([one.releases for one in clusters])
    if releases.read or releases.not_read:
        read += f" and {_share(releases, 'release')}"
    return f"Read {read} from Git."


def _what_was_judged_live(clusters: Sequence[Coverage]) -> Iterator[str]:
    live = [one.cluster for one in clusters if one.live]
    others = [one.cluster for one in clusters if not one.live]
    if live:
        yield f"Judged from the live cluster: {some(live)} (Secrets are not read)."
    if live and others:
        yield f"Judged from Git: {some(others)}."


def _entries(clusters: Sequence[Coverage]) -> Iterator[str]:
    paths: dict[FoundBy, dict[str, None]] = {}
    for cluster in clusters:
        for entry in cluster.entries:
            paths.setdefault(entry.found_by, {})[entry.path or "."] = None
    if paths:
        ways = (f"{some(list(found))} ({_FOUND_BY.get(by, by)})" for by, found in paths.items())
        noun = "Entry" if sum(map(len, paths.values())) == 1 else "Entries"
        yield f"{noun}: {'; '.join(ways)}."


def _total(counts: Sequence[ReadCount]) -> ReadCount:
    return ReadCount(
        sum(count.read for count in counts),
        sum(count.not_read for count in counts),
    )


def _share(count: ReadCount, noun: str) -> str:
    whole = plural(count.read + count.not_read, noun)
    return f"{count.read:,} of {whole}" if count.not_read else whole
