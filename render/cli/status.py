"""`render status`: every Project by stage."""

from enum import StrEnum
from typing import Annotated

import typer

from render.cli.options import DirectoryArgument
from render.text import printable
from render.workspace.status import estate_status


class StatusFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def command(
    directory: DirectoryArgument = ".",
    format: Annotated[StatusFormat, typer.Option(help="A table, or JSON.")] = StatusFormat.TEXT,
) -> None:
    """Show the versions that each stage runs, which stages are behind, and why."""
    status = estate_status(directory)
    print(status.as_json() if format is StatusFormat.JSON else printable(status.as_text()))
