"""What `render import` tells of a plan."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from render.files.paths import is_within
from render.importer.differences import described_differences, restarts
from render.importer.plan import Imported, ImportPlan
from render.importer.spec_files import spec_path
from render.kube import kinds
from render.layout import PLATFORM_FILES
from render.text import plural


def project_lines(plan: ImportPlan, directory: str, verb: str) -> Iterator[str]:
    """Tell for each Project what will differ on the cluster. `verb` is what befell its spec."""
    has_clusters = len({each.place.cluster for each in plan.imported}) > 1
    for each in plan.imported:
        where = f" on {each.place.cluster}" if has_clusters else ""
        yield f"{each.original}{where}: {verb} {_shown(spec_path(each.place.project), directory)}"
        yield from (f"  {line}" for line in _split_lines(each, plan))
        yield from (f"  {name}: {words}" for name, words in described_differences(each))
        yield f"  {_pods(each)}"
        yield ""
    for original, (cause, fix) in plan.obstacles.items():
        yield from (f"{original} is not imported: {cause}", f"  fix: {fix}", "")


def summary_lines(plan: ImportPlan, directory: str) -> Iterator[str]:
    yield from (
        f"Wrote {_shown(name, directory)}." for name in PLATFORM_FILES if name in plan.files
    )
    counts = {"had a Project already": plan.present, "could not be imported": plan.obstacles}
    others = "".join(f"; {len(found)} {words}" for words, found in counts.items() if found)
    yield f"Imported {plural(len(plan.imported), 'Kustomization')}{others}."
    if plan.imported:
        yield "Each object also gains two labels, and Flux waits for each workload and release."


def kept_lines(kept: Mapping[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(kept.values()):
        yield ""
        yield f"Kept, since {reason}:"
        yield from (f"  {path}" for path in kept if kept[path] == reason)


def caution_lines(imported: Sequence[Imported], folder: str) -> Iterator[str]:
    roots = {each.original.root for each in imported}
    if not any(is_within(folder, root) for root in roots):
        yield ""
        yield f"Flux's source holds only {min(roots)}/. Move the estate into it, and set flux.path."
    made = {n.name for each in imported for n in each.rendered if n.group_kind == kinds.NAMESPACE}
    needed = sorted(made & {each.original.id.namespace for each in imported})
    if needed:
        yield ""
        yield "Projects make these namespaces, and Projects' Kustomizations live in them. On a new"
        yield f"cluster, create them before Flux starts: {', '.join(needed)}"


def _shown(path: str, directory: str) -> str:
    return posixpath.normpath(posixpath.join(directory, path))


def _split_lines(imported: Imported, plan: ImportPlan) -> Iterator[str]:
    split = plan.splits.get(imported.original)
    if split and split.why_not:
        yield f"This is one huge spec for the apps of {split.apps} namespaces."
        yield f"It cannot be split by namespace, since {split.why_not}."
    elif split:
        parts = [each for each in plan.imported if each.original in split.parts]
        yield f"It is split by namespace: {plural(len(parts), 'new Project')}."


def _pods(imported: Imported) -> str:
    restarted = restarts(imported)
    if restarted:
        return "Pods restart: " + ", ".join(map(str, restarted))
    has_release = any(name.group_kind == kinds.HELM_RELEASE for name in imported.rendered)
    return "No Pod restarts" + (": charts and values stay the same." if has_release else ".")
