"""Read an estate: its Platform, its specs, and the pins of its promoted environments."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from render.diagnostics import Code, Position, Problems
from render.estate.backup_settings import template_references
from render.estate.bundle import (
    REPLACES_PLACEHOLDERS,
    Bundle,
    read_reference,
    tier_references,
)
from render.estate.defaults import check_defaults
from render.estate.directory import SharedCopies, find_shared_copies
from render.estate.documents.source import Spec
from render.estate.documents.specs import read_specs
from render.estate.environments import read_environment_files
from render.estate.files import EstateFiles
from render.estate.pins.record import Pin, PinFolder, modified, pin_folders, read_pin
from render.estate.platform import NO_PLATFORM, Platform, build_platform
from render.estate.projects import gather_projects, read_spec_files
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


def read_estate(files: EstateFiles, problems: Problems) -> Estate:
    """Read the specs and the pins. Go on with what is sound, and raise if the Platform is not."""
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
    """Read the Platform and the Projects, and say whether every spec could be read."""
    platform_spec = _platform_spec(files, problems)
    written = platform_spec or NO_PLATFORM
    read = cache(files.read)
    templates = _read_templates(written, read, problems)
    paths = [path for path in files.under(PROJECTS) if path not in templates]
    found = read_spec_files(paths, files.read)
    problems.found += (fault for file in found for fault in file.faults)
    reported = len(problems.found)
    environments = [*read_environment_files(files, problems)]
    check_defaults(written, problems)
    if platform_spec is None or len(problems.found) > reported:
        problems.raise_any()
    platform = build_platform(written, environments, read, problems)
    complete = not any(file.faults for file in found)
    specs = [spec for file in found for spec in file.specs]
    projects = gather_projects(specs, platform.spec, read, complete, problems)
    if not projects and complete:
        problems.add(
            Position(PROJECTS),
            Code.NO_PROJECTS,
            "there is no Project here, and an empty tree would make Flux prune everything",
            "name the estate's folder, or start one with: render init",
        )
    return platform, projects, complete


def _read_templates(
    platform: Spec, read: Callable[[str], bytes | None], problems: Problems
) -> set[str | None]:
    """Check the tiers' files, and list all that the Platform names: those files are no specs."""
    paths = {reference.path for reference in template_references(platform)}
    for tier in platform.data.get("tiers", ()):
        for reference in tier_references(platform, tier):
            paths.add(reference.path)
            with problems:
                read_reference(reference, read, problems)
    return paths


def read_platform(files: EstateFiles) -> Platform:
    """Read the Platform alone, of an estate that may have no Project yet. Raises InputError."""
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
    found = read_spec_files(paths, read, root)
    problems.found += (fault for file in found for fault in file.faults)
    specs = [spec for file in found for spec in file.specs]
    bundles = gather_projects(specs, tiers[0], read, True, problems)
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
