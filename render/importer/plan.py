"""Work out an import: the files to write, and what they render. Nothing here writes."""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Diagnostic, InputError
from render.estate.files import EstateFiles
from render.estate.read import read_platform
from render.files.paths import is_within
from render.files.snapshot import YAML_SUFFIXES
from render.importer.draft import Subject
from render.importer.originals import Obstacle, Original
from render.importer.platform import (
    Site,
    as_name,
    commonest,
    flux_settings,
    ingress_settings,
    platform_file,
    sites,
    unfit_environment,
)
from render.importer.spec_files import UNLIKE, project_files
from render.importer.subjects import project_names, subjects
from render.kube import kinds
from render.kube.objects import Body, GroupKind, ObjectId, object_id
from render.layout import PLATFORM_FILES, PROJECTS
from render.manifests.tree import Tree, render_tree


class Destination(NamedTuple):
    """The estate to import into."""

    files: EstateFiles
    folder: str | None
    """In the repository; None if it lies outside."""
    data_kinds: Collection[GroupKind]


class Imported(NamedTuple):
    subject: Subject
    cluster: str
    """As the Platform calls it."""
    rendered: Mapping[ObjectId, Body]
    """The Project's objects there, and its Kustomization."""


class ImportPlan(NamedTuple):
    files: Mapping[str, bytes]
    """By path in the estate."""
    imported: Sequence[Imported]
    obstacles: Mapping[Original, Obstacle]
    present: Mapping[Original, str]
    """Those that the estate has a Project for already, with its name."""
    warnings: Sequence[Diagnostic]


def plan_import(
    wanted: Sequence[Original], everything: Sequence[Original], to: Destination
) -> ImportPlan:
    """Raises InputError if the estate does not build as it is."""
    before = render_tree(to.files, to.data_kinds) if _has_projects(to.files) else None
    has_platform = any(to.files.read(name) is not None for name in PLATFORM_FILES)
    known = before.estate.platform if before else read_platform(to.files) if has_platform else None
    places, names = sites(everything, known), project_names([e for e in everything if e.parent])
    existing = {
        (p.cluster, ObjectId(*kinds.KUSTOMIZATION, p.flux_namespace, p.kustomization)): p.key
        for p, _ in (before.placements if before else ())
    }
    present = {e: key[1] for e in wanted if (key := existing.get((places[e].cluster, e.id)))}
    absent = [each for each in wanted if each not in present]
    obstacles = {each: each.obstacle for each in absent if each.obstacle}
    suffixes = {each: [places[each].environment, places[each].cluster] for each in wanted}
    settings = {"flux": _flux(everything, to), "ingress": ingress_settings(everything)}
    # Without a Project that fails, others keep its Kustomization, and wait for it by another name.
    while chosen := {e: (places[e], names[e]) for e in absent if e not in obstacles}:
        files = platform_file(to.files, known, bool(before), chosen, settings)
        platform = read_platform(to.files.with_changes(files))
        ours = {(s.cluster, e.id): (s.environment, name) for e, (s, name) in chosen.items()}
        found = list(subjects(chosen, existing | ours, platform, to.data_kinds))
        failed = dict(_taken({each.name for each in found}, to, before)) or _draft_all(
            found, places, files
        )
        if not failed:
            try:
                tree = render_tree(to.files.with_changes(files), to.data_kinds, with_objects=True)
            except InputError as error:
                failed = _blamed(error, {subject.name for subject in found})
            else:
                imported = _rendered(tree, found, places)
                if not (failed := _incomplete(imported)):
                    new = [w for w in tree.warnings if w.at and w.at.file in files]
                    return ImportPlan(files, imported, obstacles, present, new)
        for each in (each for each in chosen if names[each] in failed):
            if failed[names[each]] == UNLIKE and suffixes[each]:  # then each place gets a Project
                names[each] = as_name(f"{names[each][:40]}-{suffixes[each].pop()}")
            else:
                obstacles[each] = failed[names[each]]
    return ImportPlan({}, [], obstacles, present, [])


def _has_projects(files: EstateFiles) -> bool:
    return any(path.endswith(YAML_SUFFIXES) for path in files.under(PROJECTS))


def _taken(
    names: Collection[str], to: Destination, before: Tree | None
) -> Iterator[tuple[str, Obstacle]]:
    for name in names:
        if to.files.under(f"{PROJECTS}/{name}") or (before and name in before.estate.projects):
            cause = f"the estate has a Project or a folder '{name}'"
            yield name, Obstacle(cause, "rename or remove that, or choose another --dir")


def _flux(everything: Sequence[Original], to: Destination) -> Body:
    """From the Kustomizations whose source holds the estate's folder, if any does."""
    built = [each for each in everything if each.parent and each.files]
    around = [e for e in built if to.folder is not None and is_within(to.folder, e.root)]
    root = commonest(each.root for each in around or built)
    path = posixpath.relpath(f"/{to.folder}", f"/{root}") if around else "."
    return flux_settings([each for each in built if each.root == root], "" if path == "." else path)


def _draft_all(
    found: Sequence[Subject],
    places: Mapping[Original, Site],
    files: dict[str, bytes],
) -> dict[str, Obstacle]:
    """Add each Project's files. Gives what stands in the way of the others, by their names."""
    projects: dict[str, list[tuple[Subject, str]]] = {}
    for subject in found:
        projects.setdefault(subject.name, []).append((subject, places[subject.original].cluster))

    failed = {}
    for name, placed in projects.items():
        unfit = filter(None, (unfit_environment(subject) for subject, _ in placed))
        if isinstance(result := next(unfit, None) or project_files(placed), Obstacle):
            failed[name] = result
        else:
            files |= result
    return failed


def _blamed(error: InputError, names: Collection[str]) -> dict[str, Obstacle]:
    """A clash is reported at either Project, and names the other's file."""
    blamed = {}
    for fault in reversed(error.diagnostics):
        for place in (fault.at.file if fault.at else "", fault.cause):
            if found := [name for name in names if f"{PROJECTS}/{name}/" in place]:
                blamed[min(found)] = Obstacle(f"its spec would not build: {fault.cause}", fault.fix)
                break
    if not blamed:
        raise error
    return blamed


def _rendered(
    tree: Tree, found: Sequence[Subject], places: Mapping[Original, Site]
) -> list[Imported]:
    placed = zip(tree.placements, tree.objects, strict=True)
    objects = {(p.cluster, *p.key): bodies for (p, _), bodies in placed}
    imported = []
    for subject in found:
        environment, cluster = places[subject.original]
        bodies = objects.get((cluster, environment, subject.name), ())
        imported.append(Imported(subject, cluster, {object_id(body): body for body in bodies}))
    return imported


def _incomplete(imported: Sequence[Imported]) -> dict[str, Obstacle]:
    """Flux would prune what a Project lacks."""
    return {
        subject.name: Obstacle(f"its spec would not render {lost[0]}", "write the spec by hand")
        for subject, _, rendered in imported
        if (lost := [n for n in (subject.original.id, *subject.objects) if n not in rendered])
    }
