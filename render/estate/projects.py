"""Find the specs under projects/, and gather each Project with its Claims and its files."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, Position, Problems, refusal, suggest
from render.estate.bundle import Bundle, ReadFile, gather, project_references
from render.estate.documents.source import Spec
from render.estate.documents.specs import read_specs
from render.estate.files import is_litter
from render.files.snapshot import YAML_SUFFIXES
from render.parallel import parallel_map


class SpecFile(NamedTuple):
    path: str
    specs: list[Spec]
    faults: list[Diagnostic]


def read_spec_files(paths: Iterable[str], read: ReadFile, pin: str = "") -> list[SpecFile]:
    """Read the YAML files that no Project refers to."""

    def reading(path: str) -> SpecFile:
        problems, specs = Problems(), []
        with problems:
            data = read(path)
            if data is None:
                cause = "a spec is a broken link, or not a regular file"
                raise refusal(
                    Position(pin + path), Code.MISSING_FILE, cause, "restore or remove it"
                )
            specs = read_specs(data, path, ("Project", "Claim"), problems, pin)
        return SpecFile(path, specs, problems.found)

    found = parallel_map(reading, [path for path in paths if _may_be_spec(path)])
    return _without_projects_files(found, read)


def gather_projects(
    specs: Sequence[Spec], platform: Spec, read: ReadFile, complete: bool, problems: Problems
) -> dict[str, Bundle]:
    """Gather each Project, by name. Unless the specs are `complete`, one may only seem unknown."""
    projects = _projects(specs, problems)
    claims: dict[str, dict[str, Spec]] = {name: {} for name in projects}
    for spec in specs:
        if spec.data["kind"] != "Claim":
            continue
        project = spec.data["project"]
        if project in projects:
            _add_claim(spec, projects[project], claims[project], problems)
        elif complete:
            cause, fix = f"there is no Project '{project}'", suggest(project, projects)
            problems.add(spec.source.at("project"), Code.UNKNOWN_REFERENCE, cause, fix)
    return {
        name: gather(projects[name], claims[name], platform, read, problems)
        for name in sorted(projects)
    }


def _may_be_spec(path: str) -> bool:
    is_yaml = path.lower().endswith(YAML_SUFFIXES)
    return is_yaml and not is_litter(path) and posixpath.basename(path) != ".sops.yaml"


def _without_projects_files(found: Sequence[SpecFile], read: ReadFile) -> list[SpecFile]:
    references = {
        reference.path: reference
        for file in found
        for spec in file.specs
        for reference in project_references(spec)
    }
    lacks_a_spec = any(file.faults and not file.specs and _holds_spec(file, read) for file in found)
    kept = []
    for file in found:
        reference = references.get(file.path)
        if reference is None:
            # Other files may belong to a Project that could not be read.
            if file.specs or not lacks_a_spec or _holds_spec(file, read):
                kept.append(file)
        elif file.specs:  # leaving it out in silence would prune its Project
            cause = f"{file.path} is a spec, so it cannot also be a Project's file"
            at = reference.source.at(*reference.field)
            fault = Diagnostic(at, Code.CONFLICT, cause, "refer to a copy outside projects/")
            kept.append(file._replace(faults=[*file.faults, fault]))
    return kept


def _holds_spec(file: SpecFile, read: ReadFile) -> bool:
    """Say whether a file that did not parse was at least meant as a spec."""
    with Problems():
        return b"render/v" in (read(file.path) or b"render/v").replace(b"\0", b"")
    return True


def _projects(specs: Sequence[Spec], problems: Problems) -> dict[str, Spec]:
    projects: dict[str, Spec] = {}
    for spec in specs:
        if spec.data["kind"] != "Project":
            continue
        first = projects.setdefault(spec.data["name"], spec)
        if first is not spec:
            cause = f"Project '{spec.data['name']}' is also defined at {first.source.at('name')}"
            problems.add(spec.source.at("name"), Code.DUPLICATE, cause, "rename or remove one")
    return projects


def _add_claim(claim: Spec, project: Spec, claims: dict[str, Spec], problems: Problems) -> None:
    name = claim.data["name"]
    if name in project.data.get("claims", ()):
        other = project.source.at("claims", name, key=True)
    elif name in claims:
        other = claims[name].source.at("name")
    else:
        claims[name] = claim
        return
    cause = f"claim '{name}' of '{project.data['name']}' is also defined at {other}"
    problems.add(claim.source.at("name"), Code.DUPLICATE, cause, "rename or remove one")
