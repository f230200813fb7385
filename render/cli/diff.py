"""`render diff`: what Flux will do with a change."""

from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED
from render.cli.reporting import (
    EntryOption,
    Format,
    FormatOption,
    SaveOption,
    copies_to_save,
    deliver,
)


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
    """Tell what Flux will do with a change, above all what it will destroy.

    Exits with 1 if a finding blocks the change.

    \b
    Examples:
      render diff
      render diff main my-branch --format markdown
      render diff --accept data-loss:PersistentVolumeClaim/data/scratch
    """
    from render.cli.freshness import require_fresh
    from render.predict import acceptance, settings
    from render.predict.judge import predict
    from render.predict.load import load_transitions, open_sides
    from render.predict.report.content import Report

    copies = copies_to_save(save)
    acceptances = acceptance.from_flags(accept or ())
    with open_sides(base, head) as (before, after):
        acceptances += acceptance.from_files(before, after)
        data_kinds, on_settings = settings.data_kinds_across(before, after)
        links = {link: after.link_target(link) for link in after.links}
        require_fresh(after.paths, after.read, after.focus, links)
        transitions = load_transitions(before, after, entry or ())
    verdict, on_acceptances = acceptance.accept(predict(transitions, data_kinds), acceptances)
    report = Report(verdict, (before.label, after.label), (*on_settings, *on_acceptances))
    deliver(report, format, copies)
    if verdict.blocked or (exit_code and verdict.changes):
        raise typer.Exit(CHECK_FAILED)
