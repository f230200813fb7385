"""Read an estate: its Platform, its specs, and the pins of its promoted environments."""

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, Position, Problems, refusal, suggest
from render.estate.backup_settings import template_references
from render.estate.bundle import (
    REPLACES_PLACEHOLDERS,
    Bundle,
    gather,
    project_references,
    read_reference,
    tier_references,
)
from render.estate.defaults import check_defaults
from render.estate.directory import SharedCopies, find_shared_copies
from render.estate.documents.source import Spec
from render.estate.documents.specs import read_specs
from render.estate.environments import read_environment_files
from render.estate.files import EstateFiles, is_litter
from render.estate.platform import NO_PLATFORM, Platform, build_platform
from render.estate.promotion.pins import Pin, PinFolder, modified, pin_folders, read_pin
from render.files.snapshot import YAML_SUFFIXES
from render.layout import PLATFORM_FILES, PROJECTS
from render.parallel import parallel_map


class Estate(NamedTuple):
    platform: Platform
    projects: Mapping[str, Bundle]
    """By name, sorted."""
    pinned: Mapping[str, Mapping[str, Bundle]]
    """By environment, then by Project."""
    complete: bool
    """False if a spec could not be read, so that a name may only seem unknown."""
    shared: SharedCopies

    def bundles_in(self, environment: str) -> Mapping[str, Bundle]:
        """Give what an environment renders: its pins if it is promoted to, else the specs."""
        return self.pinned.get(environment, self.projects)


class _SpecFile(NamedTuple):
    path: str
    specs: list[Spec]
    faults: list[Diagnostic]


def read_estate(files: EstateFiles, problems: Problems) -> Estate:
    """Reports to `problems` and goes on with what is sound; raises if the Platform is not."""
    platform, projects, complete = read_sources(files, problems)
    pinned: dict[str, dict[str, Bundle]] = {
        stage.name: {} for stage in platform.environments.values() if stage.promote_from
    }

    def reading(folder: PinFolder) -> tuple[Bundle | None, Problems]:
        found = Problems()
        with found:
            return open_pin(read_pin(files, folder, platform.environments), found), found
        return None, found

    folders = [folder for folder in pin_folders(files).values() if folder.environment in pinned]
    for (stage, name, _), (bundle, found) in zip(
        folders, parallel_map(reading, folders), strict=True
    ):
        problems.found += found.found
        if bundle:
            pinned[stage][name] = bundle
        complete = complete and bundle is not None
    bundles = {name: pinned.get(name, projects) for name in platform.environments}
    shared = find_shared_copies(platform.environments, bundles)
    return Estate(platform, projects, pinned, complete, shared)


def read_sources(
    files: EstateFiles, problems: Problems
) -> tuple[Platform, dict[str, Bundle], bool]:
    """What people edit: the Platform and the Projects, and whether every spec could be read."""
    platform_spec = _platform_spec(files, problems)
    read = cache(files.read)
    templates = {reference.path for reference in template_references(platform_spec or NO_PLATFORM)}
    for tier in (platform_spec or NO_PLATFORM).data.get("tiers", ()):
        for reference in tier_references(platform_spec or NO_PLATFORM, tier):
            templates.add(reference.path)
            with problems:
                read_reference(reference, read, problems)
    paths = [path for path in files.under(PROJECTS) if path not in templates]
    found = _spec_files(paths, files.read, "")
    problems.found += (fault for file in found for fault in file.faults)
    reported = len(problems.found)
    environments = [*read_environment_files(files, problems)]
    check_defaults(platform_spec or NO_PLATFORM, problems)
    if platform_spec is None or len(problems.found) > reported:
        problems.raise_any()
    platform = build_platform(platform_spec or NO_PLATFORM, environments, read, problems)
    complete = not any(file.faults for file in found)
    specs = [spec for file in found for spec in file.specs]
    projects = _bundle(specs, platform.spec, read, complete, problems)
    if not projects and complete:
        problems.add(
            Position(PROJECTS),
            Code.NO_PROJECTS,
            "there is no Project here, and an empty tree would make Flux prune everything",
            "name the estate's folder, or start one with: render init",
        )
    return platform, projects, complete


def read_platform(files: EstateFiles) -> Platform:
    """The Platform alone, of an estate that may have no Project yet. Raises InputError."""
    problems = Problems()
    spec, environments = _platform_spec(files, problems), [*read_environment_files(files, problems)]
    platform = build_platform(spec or NO_PLATFORM, environments, files.read, problems)
    problems.raise_any()
    return platform


def _platform_spec(files: EstateFiles, problems: Problems) -> Spec | None:
    present = {name: data for name in PLATFORM_FILES if (data := files.read(name)) is not None}
    if not present:
        return NO_PLATFORM
    specs = [
        spec
        for name, data in present.items()
        for spec in read_specs(data, name, ["Platform"], problems)
    ]
    if len(specs) > 1:
        cause = f"a second Platform; the first is at {specs[0].source.at()}"
        problems.add(specs[1].source.at(), Code.DUPLICATE, cause, "merge the two")
    return specs[0] if len(specs) == 1 and not specs[0].damaged else None


def _spec_files(
    paths: Iterable[str], read: Callable[[str], bytes | None], pin: str
) -> list[_SpecFile]:
    """The YAML files that no Project refers to."""

    def reading(path: str) -> _SpecFile:
        problems, specs = Problems(), []
        with problems:
            if (data := read(path)) is None:
                cause, fix = (
                    "a spec is a broken link, or not a regular file",
                    "restore or remove it",
                )
                raise refusal(Position(pin + path), Code.MISSING_FILE, cause, fix)
            specs = read_specs(data, path, ("Project", "Claim"), problems, pin)
        return _SpecFile(path, specs, problems.found)

    found = parallel_map(reading, [path for path in paths if _may_be_spec(path)])
    referrers = {
        reference.path: reference
        for file in found
        for spec in file.specs
        for reference in project_references(spec)
    }
    unread = any(file.faults and not file.specs and _holds_spec(file, read) for file in found)
    kept = []
    for file in found:
        if reference := referrers.get(file.path):
            if file.specs:  # leaving it out in silence would prune its Project
                cause = f"{file.path} is a spec, so it cannot also be a Project's file"
                at = reference.source.at(*reference.field)
                fault = Diagnostic(at, Code.CONFLICT, cause, "refer to a copy outside projects/")
                kept.append(file._replace(faults=[*file.faults, fault]))
        elif file.specs or not unread or _holds_spec(file, read):
            kept.append(file)  # the rest may belong to a Project that could not be read
    return kept


def _may_be_spec(path: str) -> bool:
    is_yaml = path.lower().endswith(YAML_SUFFIXES)
    return is_yaml and not is_litter(path) and posixpath.basename(path) != ".sops.yaml"


def _holds_spec(file: _SpecFile, read: Callable[[str], bytes | None]) -> bool:
    """Whether a file that did not parse was at least meant as a spec."""
    with Problems():
        return b"render/v" in (read(file.path) or b"render/v").replace(b"\0", b"")
    return True


def _bundle(
    specs: Sequence[Spec],
    platform: Spec,
    read: Callable[[str], bytes | None],
    complete: bool,
    problems: Problems,
) -> dict[str, Bundle]:
    projects: dict[str, Spec] = {}
    for spec in (spec for spec in specs if spec.data["kind"] == "Project"):
        if (first := projects.setdefault(spec.data["name"], spec)) is not spec:
            cause = f"Project '{spec.data['name']}' is also defined at {first.source.at('name')}"
            problems.add(spec.source.at("name"), Code.DUPLICATE, cause, "rename or remove one")
    claims: dict[str, dict[str, Spec]] = {name: {} for name in projects}
    for spec in (spec for spec in specs if spec.data["kind"] == "Claim"):
        name, project = spec.data["name"], spec.data["project"]
        if project not in projects:
            if complete:
                cause, fix = f"there is no Project '{project}'", suggest(project, projects)
                problems.add(spec.source.at("project"), Code.UNKNOWN_REFERENCE, cause, fix)
            continue
        if name in projects[project].data.get("claims", ()):
            other = projects[project].source.at("claims", name, key=True)
        elif (first := claims[project].setdefault(name, spec)) is not spec:
            other = first.source.at("name")
        else:
            continue
        cause = f"claim '{name}' of '{project}' is also defined at {other}"
        problems.add(spec.source.at("name"), Code.DUPLICATE, cause, "rename or remove one")
    return {
        name: gather(projects[name], claims[name], platform, read, problems)
        for name in sorted(projects)
    }


def open_pin(pin: Pin, problems: Problems) -> Bundle:
    """Read a pin as a small estate, with one Project and only its tiers for a Platform."""
    read, root = pin.content.files.get, pin.files_folder
    tiers = read_specs(
        read(PLATFORM_FILES[0]) or b"", PLATFORM_FILES[0], ["Platform"], problems, root
    )
    problems.raise_any()
    check_defaults(tiers[0], problems)
    templates = {
        reference.path
        for tier in tiers[0].data.get("tiers", ())
        for reference in tier_references(tiers[0], tier)
    }
    paths = [
        path
        for path in pin.content.files
        if path.startswith(f"{PROJECTS}/") and path not in templates
    ]
    found = _spec_files(paths, read, root)
    problems.found += (fault for file in found for fault in file.faults)
    specs = [spec for file in found for spec in file.specs]
    bundles = _bundle(specs, tiers[0], read, True, problems)
    problems.raise_any()
    if list(bundles) != [pin.project]:
        how = f"it does not hold exactly the Project '{pin.project}'"
        raise modified(pin.environment, pin.project, how)
    bundle = bundles[pin.project]
    is_older = REPLACES_PLACEHOLDERS not in tiers[0].data
    return bundle._replace(
        former_environment=pin.former_environment,
        set_by_hand=pin.overrides(),
        keeps_braces=is_older and bundle.has_placeholder_in_own_text,
    )
