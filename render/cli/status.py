"""`render status`: every Project by stage."""

import json
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from render.cli.options import DirectoryArgument
from render.kube.text import printable

if TYPE_CHECKING:
    from render.estate.stages import Progress


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def command(
    directory: DirectoryArgument = ".",
    format: Annotated[Format, typer.Option(help="A table, or JSON.")] = Format.TEXT,
) -> None:
    """Show which stages are behind the specs, and in which files."""
    from render.cli.estates import open_folder
    from render.cli.processes import on_every_core
    from render.estate.read import read_estate
    from render.estate.stages import Stages, progress
    from render.kube.diagnostics import Problems

    folder, problems = open_folder(directory), Problems()
    estate = read_estate(folder, problems, on_every_core)
    problems.raise_any()
    by_project: dict[str, list[Progress]] = {}
    for stage in progress(Stages(folder, estate.platform, estate.projects), estate.pinned):
        by_project.setdefault(stage.project, []).append(stage)
    if format is Format.JSON:
        projects = [
            {"name": name, "stages": list(map(_as_json, stages))}
            for name, stages in by_project.items()
        ]
        print(json.dumps({"projects": projects}, indent=2))
    else:
        print(printable("\n".join(_as_text(list(estate.platform.environments), by_project))))


def _as_json(stage: "Progress") -> dict[str, Any]:
    return {
        "environment": stage.environment.name,
        "state": stage.state,
        "enabled": stage.enabled,
        "hash": stage.hash,
        "files": stage.files,
        "promotable": stage.promotable,
        **stage.history,
    }


def _as_text(environments: list[str], by_project: "dict[str, list[Progress]]") -> list[str]:
    rows = [["PROJECT", *environments]]
    rows += ([name, *map(_cell, stages)] for name, stages in by_project.items())
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    notes = [note for stages in by_project.values() for stage in stages for note in _notes(stage)]
    return [*table, "", *notes] if notes else table


def _cell(stage: "Progress") -> str:
    if stage.state == "absent":
        return "-"
    if not stage.enabled and stage.state == "current":
        return "disabled"
    return stage.state.replace("-", " ") + (f" {stage.hash[:8]}" if stage.hash else "")


def _notes(stage: "Progress") -> list[str]:
    where, notes = f"{stage.project} in {stage.environment.name}", []
    if stage.files:
        notes.append(f"{where} differs from the specs in: {', '.join(stage.files)}")
    if revision := stage.history.get("revision"):
        notes.append(f"{where} was pinned from {revision[:8]}: {stage.history.get('reason')}")
    return notes
