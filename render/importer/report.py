"""What `render import` tells of a plan."""

import posixpath
from collections.abc import Iterator

from render.importer.differences import described_differences, restarts
from render.importer.plan import Imported, ImportPlan
from render.importer.spec_files import spec_path
from render.kube import kinds
from render.layout import PLATFORM_FILES
from render.text import plural


def report_lines(plan: ImportPlan, directory: str) -> Iterator[str]:
    def shown(path: str) -> str:
        return posixpath.normpath(posixpath.join(directory, path))

    has_clusters = len({each.cluster for each in plan.imported}) > 1
    for each in plan.imported:
        where = f" on {each.cluster}" if has_clusters else ""
        yield f"{each.subject.original}{where}: wrote {shown(spec_path(each.subject.name))}"
        yield from (f"  {name}: {words}" for name, words in described_differences(each))
        yield f"  {_pods(each)}"
        yield ""
    for original, (cause, fix) in plan.obstacles.items():
        yield from (f"{original} is not imported: {cause}", f"  fix: {fix}", "")
    yield from (f"Wrote {shown(name)}." for name in PLATFORM_FILES if name in plan.files)
    counts = {"had a Project already": plan.present, "could not be imported": plan.obstacles}
    others = "".join(f"; {len(found)} {words}" for words, found in counts.items() if found)
    yield f"Imported {plural(len(plan.imported), 'Kustomization')}{others}."
    if plan.imported:
        yield "Each object also gains two labels, and each workload and release a health check."


def _pods(imported: Imported) -> str:
    if restarted := restarts(imported):
        return "Pods restart: " + ", ".join(map(str, restarted))
    has_release = any(name.group_kind == kinds.HELM_RELEASE for name in imported.rendered)
    return "No Pod restarts" + (": charts and values stay the same." if has_release else ".")
