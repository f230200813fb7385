"""`render audit`: the data in one tree, and how it could be lost today."""

from dataclasses import replace
from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED, say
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
from render.predict.report.spelling import one_line
from render.text import plural
from render.workspace.audit import audit_report
from render.workspace.marks.plan import PlannedMarks
from render.workspace.options import ReadingFlags


def command(
    folder: Annotated[
        str, typer.Argument(metavar="DIR", help="A Flux repository or an estate.")
    ] = ".",
    format: FormatOption = Format.TEXT,
    save: SaveOption = None,
    entry: EntryOption = None,
    source: SourceOption = None,
    charts: ChartsOption = None,
    fetch: FetchOption = False,
    live: LiveOption = None,
    strict: StrictOption = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="First add the missing prune marks to your files.")
    ] = False,
) -> None:
    """List a tree's data, and how each piece could be lost today.

    Exits with 1 if a single removal or edit would destroy data.

    \b
    Examples:
      render audit
      render audit --fix
      render audit --live admin@prod
      render audit ../fleet --entry clusters/production --format markdown
    """
    copies = copies_to_save(save)
    flags = ReadingFlags(entry or (), source or (), charts, fetch, live or ())
    report, marks = audit_report(folder, flags, fix=fix)
    report = replace(report, strict=strict)
    deliver(report, format, copies)
    if marks:
        _tell_marks(marks)
    if report.fails:
        raise typer.Exit(CHECK_FAILED)


def _tell_marks(marks: PlannedMarks) -> None:
    if marks.files:
        say(f"\nMarked {plural(marks.marked, 'object')} in {plural(len(marks.files), 'file')}:")
        for path in marks.files:
            say(f"  {one_line(path)}")
        say("Merge this in a pull request of its own: a mark protects once Flux has applied it.")
    else:
        say("\nNo file was changed.")
    if marks.left:
        say(
            f"Could not mark {plural(marks.left, 'object')}. The report says why, and what to edit."
        )
