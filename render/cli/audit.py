"""`render audit`: the data in one tree, and how it could be lost today."""

from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED
from render.cli.options import EntryOption, FormatOption, SaveOption
from render.cli.reporting import Format, copies_to_save, deliver


def command(
    folder: Annotated[
        str, typer.Argument(metavar="DIR", help="A Flux repository or an estate.")
    ] = ".",
    format: FormatOption = Format.TEXT,
    save: SaveOption = None,
    entry: EntryOption = None,
) -> None:
    """List a tree's data, and how each piece could be lost today.

    Exits with 1 if a single removal or edit would destroy data.

    \b
    Examples:
      render audit
      render audit ../fleet --entry clusters/production --format markdown
    """
    from render.predict import settings
    from render.predict.audit import audit
    from render.predict.load import load_clusters, open_side
    from render.predict.report.content import Report

    copies = copies_to_save(save)
    with open_side(folder) as side:
        data_kinds = settings.data_kinds(side)
        clusters = load_clusters(side, entry or ())
    verdict, holdings = audit(clusters, data_kinds)
    deliver(Report(verdict, sides=(side.label,), holdings=holdings), format, copies)
    if verdict.blocked:
        raise typer.Exit(CHECK_FAILED)
