"""A Project with everything that it refers to: what renders, and what a pin copies."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from render.diagnostics import Code, Problems, suggest
from render.estate.documents.source import Override, Source, Spec
from render.estate.expansion import has_placeholder_in_own_text
from render.estate.files import canonical, join_inside
from render.estate.model.config import parse_config_file
from render.kube.objects import Body, dig, list_at, mapping_at
from render.layout import WRITTEN
from render.yaml.reader import YamlPath

DEFAULT_TIER = "default"
REPLACES_PLACEHOLDERS = "x-replacesPlaceholders"
"""In a pin's Platform, where that matters: the pin was made by 0.3 or later."""

ReadFile = Callable[[str], bytes | None]
"""Gives a file by its path in the estate; None if there is none."""
Tiers = Mapping[str, Body]


class Bundle(NamedTuple):
    project: Spec
    claims: Mapping[str, Spec]
    """Its Claim documents."""
    tiers: Tiers
    """Those that it has in some environment, as the Platform writes them."""
    platform: Source
    """Where those tiers are written."""
    files: Mapping[str, bytes]
    """By path in the estate."""
    is_whole: bool
    """False if a file is missing, which has been reported."""
    former_environment: str | None = None
    """In a pin of a renamed environment: the name under which the Project has its override."""
    set_by_hand: Sequence[Override] = ()
    """In a pin: what `render promote --set` has changed."""
    keeps_braces: bool = False
    """In a pin from before 0.3: its stage goes on running the text that was promoted to it."""

    @property
    def name(self) -> str:
        return str(self.project.data["name"])

    @property
    def has_placeholder_in_own_text(self) -> bool:
        """Say whether it has one, in any environment, that releases before 0.3 left as text."""
        if "expandVars" in self.project.data:
            return False
        parts = [layer.fields for layer in _layers(self.project)]
        parts += ({"claims": {name: claim.data}} for name, claim in self.claims.items())
        for tier in self.tiers.values():
            parts.append({"workloads": {"defaults": mapping_at(tier, "defaults", "workloads")}})
        return any("{{" in repr(part) and has_placeholder_in_own_text(part) for part in parts)


class FileOverride(NamedTuple):
    """An Environment file's override of one Project, with all that it refers to."""

    override: Override
    tiers: Tiers
    files: Mapping[str, bytes]
    is_whole: bool


class FileReference(NamedTuple):
    """A file that a spec names."""

    source: Source
    field: YamlPath
    written: str

    @property
    def path(self) -> str | None:
        return locate(self.source, self.written)


def locate(source: Source, written: str) -> str | None:
    return join_inside(posixpath.dirname(source.path), written)


def project_references(project: Spec) -> Iterator[FileReference]:
    """List the files that it names in any environment, so that one pin can serve them all."""
    return _references(_layers(project))


def tier_references(platform: Spec, tier: str) -> Iterator[FileReference]:
    for number, written in enumerate(platform.data["tiers"][tier].get("templates", ())):
        yield FileReference(platform.source, ("tiers", tier, "templates", number), written)


def gather(
    project: Spec, claims: Mapping[str, Spec], platform: Spec, read: ReadFile, problems: Problems
) -> Bundle:
    layers = _layers(project)
    tiers = _tiers(layers, platform, problems)
    files, is_whole = _read_files(layers, tiers, platform, read, problems)
    return Bundle(project, claims, tiers, platform.source, files, is_whole)


def gather_override(
    override: Override, platform: Spec, read: ReadFile, problems: Problems
) -> FileOverride:
    tiers = _tiers([override], platform, problems)
    files, is_whole = _read_files([override], tiers, platform, read, problems)
    return FileOverride(override, tiers, files, is_whole)


def _tiers(layers: Sequence[Override], platform: Spec, problems: Problems) -> Tiers:
    defined = platform.data.get("tiers", {})
    tiers = {}
    for fields, source, path in layers:
        if path and "tier" not in fields:
            continue
        name = str(fields.get("tier") or DEFAULT_TIER)
        if name in defined:
            tiers[name] = defined[name]
        elif name != DEFAULT_TIER and name not in platform.damaged:
            cause = f"there is no tier '{name}'"
            fix = suggest(name, defined, "define it under tiers in platform.yaml")
            problems.add(source.at(*path, "tier"), Code.UNKNOWN_REFERENCE, cause, fix)
    return tiers


def _read_files(
    layers: Sequence[Override], tiers: Tiers, platform: Spec, read: ReadFile, problems: Problems
) -> tuple[dict[str, bytes], bool]:
    """Read all that some fields and their tiers name, and say whether nothing is missing."""
    references = list(_references(layers))
    for tier in tiers:
        references += tier_references(platform, tier)
    files, reported = {}, len(problems.found)
    for reference in references:
        with problems:
            files.update(read_reference(reference, read, problems))
    return files, len(problems.found) == reported


def _references(layers: Sequence[Override]) -> Iterator[FileReference]:
    for fields, source, path in layers:
        for field, written in named_files(fields):
            if isinstance(written, str):
                yield FileReference(source, (*path, *field), written)


def read_reference(
    reference: FileReference, read: ReadFile, problems: Problems
) -> dict[str, bytes]:
    path = reference.path
    if path is None or path.split("/")[0] in WRITTEN:
        code, cause = Code.OUTSIDE_ESTATE, f"'{reference.written}' is outside the estate's sources"
        fix = "move the file into the estate, and give its path relative to this file"
    elif (data := read(path)) is None:
        code, cause = Code.MISSING_FILE, f"there is no file {path}"
        fix = "create it, or correct the path, which is relative to this file"
    else:
        return {path: canonical(data)}
    problems.add(reference.source.at(*reference.field), code, cause, fix)
    return {}


def _layers(project: Spec) -> list[Override]:
    """List a Project's own fields, and then its override for each environment."""
    layers = [Override(project.data, project.source, ())]
    for name, fields in project.data.get("environments", {}).items():
        layers.append(Override(fields, project.source, ("environments", name)))
    return layers


def named_files(layer: Body) -> Iterator[tuple[YamlPath, Any]]:
    """List the fields that name files. An override is not checked yet, so no type is trusted."""
    for name, config in mapping_at(layer, "configs").items():
        for number, entry in enumerate(list_at(config, "files")):
            if isinstance(entry, str):
                yield ("configs", name, "files", number), parse_config_file(entry).path
    for name, secret in mapping_at(layer, "secrets").items():
        yield ("secrets", name, "sops"), dig(secret, "sops")
    for section in ("manifests", "patches"):
        for number, entry in enumerate(list_at(layer, section)):
            yield (section, number), entry
