"""The two merges that hand imported Kustomizations over to their Projects."""

import shlex
from collections.abc import Iterator, Sequence

from render.files.paths import folders_above, is_within, join
from render.flux.markers import IF_NOT_PRESENT, PRUNE_DISABLED, is_spared
from render.importer.originals import Original
from render.importer.plan import Imported
from render.importer.platform import rendered_for
from render.kube import kinds
from render.kube.objects import ObjectId
from render.layout import RENDERED_CLUSTERS
from render.predict.build.outcome import Manifest
from render.yaml.writer import dump_for_people


def handover_steps(
    imported: Sequence[Imported], everything: Sequence[Original], folder: str, flags: str
) -> Iterator[str]:
    """Lines of text. `folder` is the estate's in the repository; `flags` are for audit and diff."""
    yield "Merge 1 protects what is live. Leave the new specs out of it."
    yield f"    render audit --fix{flags}"
    if unmarked := sorted({_place(found) for found in _to_mark(imported)}):
        yield f"  Add the annotation '{PRUNE_DISABLED}' to:"
        yield from (f"    {place}" for place in unmarked)
    if skipped := sorted({name for each in imported for name in _skipped(each)}):
        yield "  Flux skips these. Mark them by hand, and accept mark-never-lands in merge 2:"
        yield from (f"    {_annotating(name)}" for name in skipped)
    yield "  Merge, and wait until Flux has applied it: `render audit --live CONTEXT` tells."
    yield ""
    yield "Merge 2 hands over. First answer the questions in the specs' comments."
    moving = {each.subject.original for each in imported}
    staying = [each for each in everything if each not in moving]
    parents = {(each.cluster, each.id) for each in staying}
    if left := sorted({_place(e.manifest) for e in moving if (e.cluster, e.parent) in parents}):
        yield "  Remove, with any line of a kustomization.yaml that lists a deleted file:"
        yield from (f"    {place}" for place in left)
    if unused := _unused_folders(moving, staying, folder):
        unless = ", unless a cluster that was not read does" if "--entry" in flags else ""
        yield f"  Delete the folders that no other Kustomization reads{unless}:"
        yield from (f"    git rm -r {shlex.quote(path)}" for path in unused)
    served = {(e.cluster, rendered_for(e.spec.path)) for e in everything}
    for (cluster, name), one in {
        (e.subject.original.cluster, e.cluster): e for e in imported
    }.items():
        if (cluster, name) not in served:
            entry = next(e for e in everything if e.cluster == cluster and not e.parent)
            path = join(entry.folder, "estate.yaml")
            yield f"  Add {path}, and list it if that folder has a kustomization.yaml:"
            yield from (f"    {line}" for line in dump_for_people(_entry(one), {}).splitlines())
    yield "  Then:"
    yield f"    render build{f' {shlex.quote(folder)}' if folder else ''} && render diff{flags}"
    yield from _cautions(imported, folder)


def _place(found: Manifest) -> str:
    return f"{found.id} in {found.at.file}" if found.at else str(found.id)


def _to_mark(imported: Sequence[Imported]) -> Iterator[Manifest]:
    """What the old owner may prune before the new one applies it, and what Flux will soon skip."""
    for subject, _, rendered in imported:
        original = subject.original
        moved = (found for name, found in original.objects.items() if name not in rendered)
        frozen = (
            original.objects[name]
            for name, was in subject.objects.items()
            if is_spared(rendered[name])
            and IF_NOT_PRESENT.on(rendered[name])
            and not IF_NOT_PRESENT.on(was)
        )
        yield from (f for f in (original.manifest, *moved, *frozen) if not is_spared(f.body))


def _skipped(imported: Imported) -> Iterator[ObjectId]:
    for name, was in imported.subject.objects.items():
        if IF_NOT_PRESENT.on(was) and not is_spared(was) and is_spared(imported.rendered[name]):
            yield name


def _annotating(name: ObjectId) -> str:
    kind = ".".join(filter(None, (name.kind.lower(), name.group)))
    where = ["--namespace", name.namespace] if name.namespace else []
    return shlex.join(["kubectl", "annotate", *where, kind, name.name, "=".join(PRUNE_DISABLED)])


def _unused_folders(moving: set[Original], staying: Sequence[Original], estate: str) -> list[str]:
    needed = {estate, *(path for each in staying for path in each.files)}
    needed -= {each.manifest.at.file for each in moving if each.manifest.at} - {
        found.at.file
        for each in staying
        for name, found in each.objects.items()
        if found.at and not any((each.cluster, name) == (e.cluster, e.id) for e in moving)
    }
    # What is not imported is read from where it is, even if its build cannot be seen here.
    needed |= {each.folder for each in staying if each.parent and each.files}
    holding = needed.union(*map(folders_above, needed))
    own = (e.folder for e in moving if any(is_within(path, e.folder) for path in e.files))
    folders = {folder for folder in own if folder and folder not in holding}
    return sorted(f for f in folders if folders.isdisjoint(folders_above(f)))


def _entry(imported: Imported) -> dict[str, object]:
    flux = imported.subject.platform.flux
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "estate", "namespace": flux.namespace},
        "spec": {
            "interval": flux.interval,
            "path": f"./{flux.path}{RENDERED_CLUSTERS}/{imported.cluster}",
            "prune": True,
            "sourceRef": dict(flux.source),
        },
    }


def _cautions(imported: Sequence[Imported], folder: str) -> Iterator[str]:
    roots = {each.subject.original.root for each in imported}
    if not any(is_within(folder, root) for root in roots):
        yield ""
        yield f"Flux's source holds only {min(roots)}/. Move the estate into it, and set flux.path."
    made = {
        name.name for e in imported for name in e.rendered if name.group_kind == kinds.NAMESPACE
    }
    if needed := sorted(made & {each.subject.original.id.namespace for each in imported}):
        yield ""
        yield "Projects make these namespaces, and Projects' Kustomizations live in them. On a new"
        yield f"cluster, create them before Flux starts: {', '.join(needed)}"
