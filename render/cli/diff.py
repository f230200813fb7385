"""`render diff`: what Flux will do with a change."""

from dataclasses import replace
from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED
from render.cli.options import (
    ChartsOption,
    EntryOption,
    FetchOption,
    Format,
    FormatOption,
    LiveOption,
    SaveOption,
    SourceOption,
    StrictOption,
)
from render.cli.reporting import copies_to_save, deliver
from render.workspace.diff import diff_report
from render.workspace.options import ReadingFlags


def command(
    base: Annotated[
        str | None,
        typer.Argument(
            metavar="BASE",
            help="A folder or a Git revision that describes the live clusters. "
            "By default, the merge base with the default branch.",
        ),
    ] = None,
    head: Annotated[
        str | None,
        typer.Argument(
            metavar="HEAD", help="A folder or a Git revision. By default, the working tree."
        ),
    ] = None,
    format: FormatOption = Format.TEXT,
    save: SaveOption = None,
    entry: EntryOption = None,
    source: SourceOption = None,
    charts: ChartsOption = None,
    fetch: FetchOption = False,
    live: LiveOption = None,
    strict: StrictOption = False,
    accept: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODE:ID",
            help="Let a finding pass: on every cluster, or as CODE:CLUSTER:ID on one. Repeatable.",
        ),
    ] = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Also exit with 1 if any object changes.")
    ] = False,
) -> None:
    """Tell what Flux will do with a change, and what it will destroy.

    Exits with 1 if a finding blocks the change.

    \b
    Examples:
      render diff
      render diff main my-branch --format markdown
      render diff --live production=admin@prod
      render diff --accept data-loss:PersistentVolumeClaim/data/scratch
    """
    copies = copies_to_save(save)
    flags = ReadingFlags(entry or (), source or (), charts, fetch, live or ())
    report = replace(diff_report(base, head, flags, accept or ()), strict=strict)
    deliver(report, format, copies)
    if report.fails or (exit_code and report.verdict.changes):
        raise typer.Exit(CHECK_FAILED)
