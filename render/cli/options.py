"""Options that the commands on an estate share."""

from typing import Annotated

import typer

_HELP = "The estate's folder."

DirectoryArgument = Annotated[str, typer.Argument(metavar="[DIR]", help=_HELP)]
DirectoryOption = Annotated[str, typer.Option("--dir", "-C", metavar="DIR", help=_HELP)]
