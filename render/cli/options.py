"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    GITHUB = "github"


_HELP = "The estate's folder."

DirectoryArgument = Annotated[str, typer.Argument(metavar="DIR", help=_HELP)]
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
SourceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="[NAMESPACE/]NAME=PATH",
        help="Where a Flux source's files are: a folder of the repository, or another checkout. "
        "Repeatable.",
    ),
]
LiveOption = Annotated[
    list[str] | None,
    typer.Option(
        "--live",
        metavar="[CLUSTER=]CONTEXT",
        help="Read that cluster as it is, through a kubeconfig context. Repeatable.",
    ),
]
StrictOption = Annotated[
    bool, typer.Option("--strict", help="Also exit with 1 if the report is not complete.")
]
ChartsOption = Annotated[
    Path | None,
    typer.Option(
        "--charts",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="A folder of packaged Helm charts, each named NAME-VERSION.tgz.",
    ),
]
FetchOption = Annotated[
    bool,
    typer.Option(
        "--fetch",
        help="Download missing charts and sources into the cache, from hosts that the base names.",
    ),
]
