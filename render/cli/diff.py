"""`render diff`: what Flux will do with a change."""

from typing import Annotated

import typer

from render.cli.options import EntryOption, FormatOption, SaveOption
from render.cli.reporting import Format


def command(
    base: Annotated[
        str | None,
        typer.Argument(
            metavar="BASE",
            help="A folder or a Git revision that stands for the live clusters. "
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
      render diff --accept data-loss:PersistentVolumeClaim/data/scratch
    """
    from render.cli.diffing import diff

    lists = {"save": save or (), "entries": entry or (), "accept": accept or ()}
    raise typer.Exit(diff(base, head, format=format, exit_code=exit_code, **lists))
