"""What `render status` does."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from render.diagnostics import Problems
from render.estate.pins.set_fields import spelled
from render.estate.promotion.progress import Progress, StageState, progress
from render.estate.promotion.stages import Stages
from render.estate.read import Estate, read_estate
from render.estate.resolve import Resolved, resolve
from render.flux.versions import versions_in
from render.kube.objects import GroupKind
from render.parallel import parallel_map
from render.workspace.estates import data_kinds, open_folder, sound_items

_SHOWN_OF_A_DIGEST = len("sha256:") + 12


class Image(NamedTuple):
    """An image or a chart."""

    name: str
    version: str

    def __str__(self) -> str:
        separator = "@" if self.version.startswith("sha256:") else ":"
        return f"{self.name}{separator}{self.version}"


class StageStatus(NamedTuple):
    progress: Progress
    images: list[Image]


class EstateStatus(NamedTuple):
    environments: list[str]
    projects: dict[str, list[StageStatus]]

    def as_json(self) -> str:
        projects = [
            {"name": name, "stages": [_fields(stage) for stage in stages]}
            for name, stages in self.projects.items()
        ]
        return json.dumps({"projects": projects}, indent=2)

    def as_text(self) -> str:
        rows = [["PROJECT", *self.environments]]
        notes: list[str] = []
        for name, stages in self.projects.items():
            rows += _rows(name, stages)
            for stage in stages:
                notes += _notes(stage.progress)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*table, "", *notes] if notes else table)


def estate_status(directory: str) -> EstateStatus:
    files, problems = open_folder(directory), Problems()
    estate = read_estate(files, problems)
    problems.raise_any()
    images = _images_by_stage(estate, data_kinds(files))
    projects: dict[str, list[StageStatus]] = {}
    for stage in progress(Stages(files, estate.platform, estate.projects), estate):
        running = sorted(images[stage.environment, stage.project])
        projects.setdefault(stage.project, []).append(StageStatus(stage, running))
    return EstateStatus(list(estate.platform.environments), projects)


def _images_by_stage(
    estate: Estate, kinds: Collection[GroupKind]
) -> defaultdict[tuple[str, str], set[Image]]:
    """Read them from the finished objects, since a patch or a manifest may name one too."""

    def rendering(resolved: Resolved) -> list[Image]:
        found: list[Image] = []
        for item in sound_items(resolved, kinds):
            if item.field[:1] != ("claims",):  # a backup's image is not the app's
                for (_, name), versions in versions_in(item.body).items():
                    found += (Image(name, version) for version in versions)
        return found

    placements = resolve(estate, Problems())
    images: defaultdict[tuple[str, str], set[Image]] = defaultdict(set)
    for resolved, found in zip(placements, parallel_map(rendering, placements), strict=True):
        images[resolved.placement.key].update(found)
    return images


def _fields(stage: StageStatus) -> dict[str, Any]:
    found, pin = stage.progress, stage.progress.pin
    fields = {
        "environment": found.environment,
        "state": found.state,
        "enabled": bool(found.clusters),
        "clusters": found.clusters,
        "hash": found.hash,
        "files": found.files,
        "promotable": found.promotable,
        "images": [str(image) for image in stage.images],
    }
    if pin:
        reason = "; ".join(pin.reasons) or pin.history.reason
        fields |= pin.history._replace(reason=reason, holds_back=None).as_fields()
    if pin and pin.content.set_fields:
        fields["set"] = {spelled(each.path): each.value for each in pin.content.set_fields}
    return fields


def _rows(project: str, stages: Sequence[StageStatus]) -> Iterator[list[str]]:
    """Give the Project's row, then one for each image. Each names the Project, for grep."""
    yield [project, *(_state(stage.progress) for stage in stages)]
    for name in sorted({image.name for stage in stages for image in stage.images}):
        yield [f"{project}: {name}", *(_versions(name, stage.images) for stage in stages)]


def _state(stage: Progress) -> str:
    if stage.state is StageState.ABSENT:
        return "-"
    if not stage.clusters and stage.state is StageState.CURRENT:
        return "disabled"
    if stage.state is StageState.BEHIND and stage.pin and stage.pin.is_set_by_hand:
        return "set by hand"
    return stage.state.replace("-", " ") + (f" {stage.hash[:8]}" if stage.hash else "")


def _versions(name: str, images: Sequence[Image]) -> str:
    shown = []
    for image in images:
        if image.name == name:
            tag, separator, digest = image.version.partition("sha256:")
            shown.append(tag + (separator + digest)[:_SHOWN_OF_A_DIGEST])
    return ", ".join(shown) or "-"


def _notes(stage: Progress) -> Iterator[str]:
    where = f"{stage.project} in {stage.environment}"
    if stage.files:
        yield f"{where} differs from the specs in: {', '.join(stage.files)}"
    if not stage.pin:
        return
    history = stage.pin.history
    if history.revision:
        yield f"{where} was pinned from {history.revision[:8]}: {history.reason}"
    for field in stage.pin.content.set_fields:
        yield f"{where} has {field}: {field.reason}"
