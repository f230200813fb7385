"""What `render status` does."""

import json
from typing import Any, NamedTuple

from render.diagnostics import Problems
from render.estate.promotion.stages import Progress, Stages, progress
from render.estate.read import read_estate
from render.workspace.estates import open_folder


class EstateStatus(NamedTuple):
    environments: list[str]
    projects: dict[str, list[Progress]]

    def as_json(self) -> str:
        projects = [
            {"name": name, "stages": list(map(_fields, stages))}
            for name, stages in self.projects.items()
        ]
        return json.dumps({"projects": projects}, indent=2)

    def as_text(self) -> str:
        rows = [["PROJECT", *self.environments]]
        rows += ([name, *map(_cell, stages)] for name, stages in self.projects.items())
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        notes = [note for stages in self.projects.values() for s in stages for note in _notes(s)]
        return "\n".join([*table, "", *notes] if notes else table)


def estate_status(directory: str) -> EstateStatus:
    files, problems = open_folder(directory), Problems()
    estate = read_estate(files, problems)
    problems.raise_any()
    projects: dict[str, list[Progress]] = {}
    for stage in progress(Stages(files, estate.platform, estate.projects), estate):
        projects.setdefault(stage.project, []).append(stage)
    return EstateStatus(list(estate.platform.environments), projects)


def _fields(stage: Progress) -> dict[str, Any]:
    return {
        "environment": stage.environment.name,
        "state": stage.state,
        "enabled": bool(stage.clusters),
        "clusters": stage.clusters,
        "hash": stage.hash,
        "files": stage.files,
        "promotable": stage.promotable,
        **stage.history,
    }


def _cell(stage: Progress) -> str:
    if stage.state == "absent":
        return "-"
    if not stage.clusters and stage.state == "current":
        return "disabled"
    return stage.state.replace("-", " ") + (f" {stage.hash[:8]}" if stage.hash else "")


def _notes(stage: Progress) -> list[str]:
    where, notes = f"{stage.project} in {stage.environment.name}", []
    if stage.files:
        notes.append(f"{where} differs from the specs in: {', '.join(stage.files)}")
    if revision := stage.history.get("revision"):
        notes.append(f"{where} was pinned from {revision[:8]}: {stage.history.get('reason')}")
    return notes
