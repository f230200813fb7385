"""`render explain`: where an object comes from, or what a file reaches."""

from typing import Annotated

import typer

from render.cli.options import DirectoryOption
from render.text import printable
from render.workspace.explain import explanation


def command(
    subject: Annotated[
        str,
        typer.Argument(metavar="ID|FILE", help="[CLUSTER:]Kind/namespace/name, or a file's path."),
    ],
    directory: DirectoryOption = ".",
) -> None:
    """Show where an object's marks come from, or what a file reaches.

    \b
    Examples:
      render explain PersistentVolumeClaim/notes/uploads
      render explain tiers/quota.yaml.j2
    """
    print(printable(explanation(directory, subject)))
