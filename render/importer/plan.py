"""Work out an import: the files to write, and what they render. Nothing here writes."""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from render.diagnostics import Diagnostic, InputError
from render.estate.files import EstateFiles
from render.estate.platform import Platform
from render.estate.read import read_platform
from render.files.paths import is_within, join
from render.files.snapshot import YAML_SUFFIXES
from render.importer.draft import Draft, Subject
from render.importer.file_layout import FileLayout
from render.importer.obstacles import find_obstacle
from render.importer.originals import STAYS, Obstacle, Original
from render.importer.overlays import family_name, find_families, overlay_sites
from render.importer.parts import Split, split
from render.importer.platform import flux_settings, ingress_settings, platform_file
from render.importer.project import draft_project
from render.importer.sites import Place, as_name, commonest, sites, unfit_environment
from render.importer.spec_files import UNLIKE, spec_path, write_spec
from render.importer.subjects import Sharing, project_names, subjects
from render.kube import kinds
from render.kube.objects import Body, GroupKind, ObjectId, object_id
from render.layout import PLATFORM_FILES, PROJECTS
from render.manifests.tree import Tree, render_tree

_Found = TypeVar("_Found")

Failures = dict[str, Obstacle]
"""By the name of the Project."""


class Destination(NamedTuple):
    """The estate to import into."""

    files: EstateFiles
    folder: str | None
    """In the repository; None if it lies outside."""
    data_kinds: Collection[GroupKind]


class Imported(NamedTuple):
    original: Original
    place: Place
    rendered: Mapping[ObjectId, Body]
    """The Project's objects there, and its Kustomization."""


class ImportPlan(NamedTuple):
    files: Mapping[str, bytes]
    """By path in the estate."""
    imported: Sequence[Imported]
    present: Sequence[Imported]
    """Those that the estate has a Project for already."""
    obstacles: Mapping[Original, Obstacle]
    splits: Mapping[Original, Split]
    tree: Tree | None
    """The estate with the files. None if it has no Project."""
    warnings: Sequence[Diagnostic]


class Planner:
    """Plans an import, and plans it again after some Kustomizations were given up."""

    def __init__(
        self, wanted: Sequence[Original], everything: Sequence[Original], to: Destination
    ) -> None:
        """Raises InputError if the estate does not build as it is."""
        self._to = to
        self._before = self._render({}) if _has_projects(to.files) else None
        self._platform = self._known_platform()
        self._settings = {"flux": _flux(everything, to), "ingress": ingress_settings(everything)}
        self._splits = _where_found(wanted, lambda each: split(each, everything))
        parts = [part for found in self._splits.values() for part in found.parts]
        self._sites = sites([*everything, *parts], self._platform)
        self._names = project_names([each for each in (*everything, *parts) if each.parent])
        self._existing = _existing_projects(self._before)
        self._present = self._with_projects([*wanted, *parts])
        self._absent = [
            each
            for each in (*wanted, *parts)
            if each not in self._present and each.split_from not in self._present
        ]
        self._obstacles = _where_found(self._absent, find_obstacle)
        self._sharing = Sharing(everything, find_families(everything))
        self._apart: set[Original] = set()
        """The overlays that could not be one Project with the others of their base."""
        self._renamed: dict[Original, int] = {}
        self._drafts: dict[object, Draft | Obstacle] = {}

    def give_up(self, obstacles: Mapping[Original, Obstacle]) -> None:
        self._obstacles |= obstacles

    def plan(self) -> ImportPlan:
        """Plan until no Project fails. Others then keep a failed one, and wait for it by name."""
        while chosen := self._places():
            outcome = self._try(chosen)
            if isinstance(outcome, ImportPlan):
                return outcome
            self._step_back(chosen, outcome)
        return self._plan({}, [], self._before)

    def _known_platform(self) -> Platform | None:
        if self._before:
            return self._before.estate.platform
        has_file = any(self._to.files.read(name) is not None for name in PLATFORM_FILES)
        return read_platform(self._to.files) if has_file else None

    def _with_projects(self, originals: Sequence[Original]) -> dict[Original, Place]:
        places = {}
        for each in originals:
            cluster = self._sites[each].cluster
            if (cluster, each.id) in self._existing:
                environment, project = self._existing[cluster, each.id]
                places[each] = Place(environment, cluster, project)
        return places

    def _places(self) -> dict[Original, Place]:
        """Give each Kustomization that is still to import its environment and its Project."""
        left = [each for each in self._absent if each not in self._obstacles]
        names = {each: self._names[each] for each in left}
        families = find_families([each for each in left if each not in self._apart])
        families = [members for members in families if len({names[e] for e in members}) > 1]
        for members in families:
            name = family_name(members)
            is_taken = any(name == own for each, own in names.items() if each not in members)
            names |= dict.fromkeys(members, names[members[0]] if is_taken else name)
        known = self._platform.environments if self._platform else {}
        clusters = {name: environment.clusters for name, environment in known.items()}
        where = self._sites | overlay_sites(families, self._sites, clusters)
        return {each: Place(*where[each], names[each]) for each in left}

    def _step_back(self, chosen: Mapping[Original, Place], failures: Failures) -> None:
        """Part the overlays of a Project that failed, then its places, and then give it up."""
        for project, obstacle in failures.items():
            members = [each for each, place in chosen.items() if place.project == project]
            if len({self._names[each] for each in members}) > 1:
                self._apart.update(members)
                continue
            for each in members:
                suffixes = (chosen[each].cluster, chosen[each].environment)
                count = self._renamed.get(each, 0)
                if obstacle == UNLIKE and count < len(suffixes):
                    self._names[each] = as_name(f"{project[:40]}-{suffixes[count]}")
                    self._renamed[each] = count + 1
                    self._apart.add(each)
                else:
                    self._obstacles[each] = obstacle

    def _try(self, chosen: Mapping[Original, Place]) -> ImportPlan | Failures:
        names = {place.project for place in chosen.values()}
        taken = self._taken(names)
        if taken:
            return taken
        usual = {site.environment for site in self._sites.values()}
        files = platform_file(
            self._to.files, self._platform, bool(self._before), chosen, usual, self._settings
        )
        in_use = self._sharing.files_left_in_use({*chosen, *self._present})
        in_use |= files_named_by_specs(self._before, self._to.folder)
        found = self._subjects(chosen, read_platform(self._to.files.with_changes(files)), in_use)
        users: dict[str, str] = {}
        failures = self._add_projects(found, in_use, files, users)
        if failures:
            return failures
        try:
            tree = self._render(files)
        except InputError as error:
            return _blamed(error, names, users)
        imported = _as_rendered(tree, chosen)
        return _faults(found, imported) or self._plan(files, imported, tree)

    def _taken(self, names: Collection[str]) -> Failures:
        projects = self._before.estate.projects if self._before else {}
        fix = "rename or remove that, or choose another --dir"
        return {
            name: Obstacle(f"the estate has a Project or a folder '{name}'", fix)
            for name in names
            if name in projects or self._to.files.under(f"{PROJECTS}/{name}")
        }

    def _subjects(
        self, chosen: Mapping[Original, Place], platform: Platform, in_use: Collection[str]
    ) -> list[Subject]:
        ours = {(p.cluster, each.id): (p.environment, p.project) for each, p in chosen.items()}
        projects = self._existing | ours
        return [*subjects(chosen, projects, platform, self._sharing, in_use, self._to.data_kinds)]

    def _add_projects(
        self,
        found: Sequence[Subject],
        in_use: Collection[str],
        files: dict[str, bytes],
        users: dict[str, str],
    ) -> Failures:
        """Add the specs and their files to `files`, and each file's Project to `users`."""
        failures: Failures = {}
        drafts: dict[str, list[Draft]] = {}
        namespaces: dict[str, set[str]] = {}
        for subject in found:
            draft = unfit_environment(subject) or self._draft(subject)
            if isinstance(draft, Obstacle):
                failures.setdefault(subject.name, draft)
            else:
                drafts.setdefault(subject.name, []).append(draft)
                namespaces.setdefault(subject.environment.name, set()).add(subject.namespace)
        if failures:
            return failures
        layout = FileLayout([d for own in drafts.values() for d in own], self._to.folder, in_use)
        files |= layout.files
        users |= layout.users
        for name, own in drafts.items():
            spec = write_spec(own, layout, namespaces)
            if isinstance(spec, Obstacle):
                failures[name] = spec
            else:
                files[spec_path(name)] = spec
        return failures

    def _draft(self, subject: Subject) -> Draft | Obstacle:
        """Draft a Project again only if something that it depends on has changed."""
        original = subject.original
        key = (
            *(original, subject.name, subject.environment.name, subject.may_host),
            *(tuple(subject.objects), tuple(subject.depends_on)),
            frozenset(path for path in original.files if path in subject.files_in_use),
        )
        if key not in self._drafts:
            self._drafts[key] = draft_project(subject)
        draft = self._drafts[key]
        if isinstance(draft, Draft):
            draft.subject = subject
        return draft

    def _render(self, files: Mapping[str, bytes]) -> Tree:
        estate = self._to.files.with_changes(files)
        return render_tree(estate, self._to.data_kinds, with_objects=True)

    def _plan(
        self, files: Mapping[str, bytes], imported: Sequence[Imported], tree: Tree | None
    ) -> ImportPlan:
        present = _as_rendered(tree, self._present) if tree else []
        done = {each.original for each in (*imported, *present)}
        # A part that is given up stays with the rest of its Kustomization.
        obstacles = {e: found for e, found in self._obstacles.items() if e.split_from not in done}
        warnings = [w for w in tree.warnings if w.at and w.at.file in files] if tree else []
        return ImportPlan(files, imported, present, obstacles, self._splits, tree, warnings)


def files_named_by_specs(tree: Tree | None, folder: str | None) -> set[str]:
    """List the files that an estate's specs name, by path in the repository."""
    if tree is None or folder is None:
        return set()
    return {join(folder, path) for bundle in tree.estate.projects.values() for path in bundle.files}


def _where_found(
    originals: Sequence[Original], find: Callable[[Original], _Found | None]
) -> dict[Original, _Found]:
    results = ((each, find(each)) for each in originals)
    return {each: found for each, found in results if found is not None}


def _has_projects(files: EstateFiles) -> bool:
    return any(path.endswith(YAML_SUFFIXES) for path in files.under(PROJECTS))


def _existing_projects(tree: Tree | None) -> dict[tuple[str, ObjectId], tuple[str, str]]:
    placements = [resolved.placement for resolved in tree.placements] if tree else []
    return {
        (
            each.cluster,
            ObjectId(*kinds.KUSTOMIZATION, each.flux_namespace, each.kustomization),
        ): each.key
        for each in placements
    }


def _flux(everything: Sequence[Original], to: Destination) -> Body:
    """Take the settings from the Kustomizations whose source holds the estate, if any does."""
    built = [each for each in everything if each.parent and each.files]
    around = [e for e in built if to.folder is not None and is_within(to.folder, e.root)]
    root = commonest(each.root for each in around or built)
    path = posixpath.relpath(f"/{to.folder}", f"/{root}") if around else "."
    return flux_settings([each for each in built if each.root == root], "" if path == "." else path)


def _blamed(error: InputError, names: Collection[str], users: Mapping[str, str]) -> Failures:
    """Find the Projects at fault. A clash is reported at either, and names the other's file."""
    blamed = {}
    for fault in reversed(error.diagnostics):
        obstacle = Obstacle(f"its spec would not build: {fault.cause}", fault.fix)
        for text in (fault.at.file if fault.at else "", fault.cause):
            found = [name for name in names if f"{PROJECTS}/{name}/" in text]
            found += [users[text]] if text in users else []
            if found:
                blamed[min(found)] = obstacle
                break
    if not blamed:
        raise error
    return blamed


def _as_rendered(tree: Tree, places: Mapping[Original, Place]) -> list[Imported]:
    objects = {}
    for resolved, bodies in zip(tree.placements, tree.objects, strict=True):
        environment, project = resolved.placement.key
        objects[Place(environment, resolved.placement.cluster, project)] = bodies
    return [
        Imported(original, place, {object_id(body): body for body in objects.get(place, ())})
        for original, place in places.items()
    ]


def _faults(found: Sequence[Subject], imported: Sequence[Imported]) -> Failures:
    """Find the Projects that lack an object, which Flux would prune, or that Flux would refuse."""
    failures: Failures = {}
    for subject, (original, _, rendered) in zip(found, imported, strict=True):
        before = {**subject.objects, original.id: original.manifest.body}
        for name in (name for name in before if name not in rendered):
            cause = f"its spec would not render {name}"
            failures.setdefault(subject.name, Obstacle(cause, "write the spec by hand"))
        for name, body in rendered.items():
            field = original.surroundings.flux.new_fault(body, before.get(name, {}))
            if field:
                cause = f"this repository's Flux CRDs refuse {field} in {name}"
                failures.setdefault(
                    subject.name, Obstacle(cause, f"upgrade Flux first, or {STAYS}")
                )
    return failures
