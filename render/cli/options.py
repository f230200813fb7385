"""Options that several commands share."""

from typing import Annotated

import typer

from render.cli.reporting import Format

_HELP = "The estate's folder."

DirectoryArgument = Annotated[str, typer.Argument(metavar="[DIR]", help=_HELP)]
DirectoryOption = Annotated[str, typer.Option("--dir", "-C", metavar="DIR", help=_HELP)]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the report.")
]
SaveOption = Annotated[
    list[str] | None,
    typer.Option(
        "--save", metavar="FORMAT:FILE", help="Also write the report to a file. Repeatable."
    ),
]
EntryOption = Annotated[
    list[str] | None,
    typer.Option(
        "--entry",
        metavar="PATH",
        help="A folder that Flux applies to a cluster, if it is not found by itself. Repeatable.",
    ),
]
