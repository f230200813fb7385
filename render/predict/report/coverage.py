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
    kustomizations = _total([one.kustomizations for one in clusters])
    releases = _total([one.releases for one in clusters])
    read = _share(kustomizations, "Kustomization")
    if releases.read or releases.not_read:
        read += f" and {_share(releases, 'release')}"
    live = [one.cluster for one in clusters if one.live]
    yield f"Read {read} from Git."
    if live:
        yield f"Judged from the live cluster: {some(live)} (Secrets are not read)."
        if others := [one.cluster for one in clusters if not one.live]:
            yield f"Judged from Git: {some(others)}."

    paths: dict[FoundBy, dict[str, None]] = {}
    for entry in (entry for one in clusters for entry in one.entries):
        paths.setdefault(entry.found_by, {})[entry.path or "."] = None
    if paths:
        ways = (f"{some(list(found))} ({_FOUND_BY.get(by, by)})" for by, found in paths.items())
        noun = "Entry" if sum(map(len, paths.values())) == 1 else "Entries"
        yield f"{noun}: {'; '.join(ways)}."
    if notes := sum(one.standing_notes for one in clusters):
        yield f"{plural(notes, 'note')} on untouched objects: see `render audit`."


def _total(counts: Sequence[ReadCount]) -> ReadCount:
    return ReadCount(
        sum(count.read for count in counts),
        sum(count.not_read for count in counts),
    )


def _share(count: ReadCount, noun: str) -> str:
    whole = plural(count.read + count.not_read, noun)
    return f"{count.read:,} of {whole}" if count.not_read else whole
