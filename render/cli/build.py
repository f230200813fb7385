"""`render build`: write rendered/ from the specs."""

from typing import Annotated

import typer

from render.cli.options import DirectoryArgument
from render.kube.diagnostics import Code, refusal


def command(
    directory: DirectoryArgument = ".",
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing. List what is stale, and exit with 1.")
    ] = False,
    stdout: Annotated[
        bool, typer.Option("--stdout", help="Write nothing. Print the objects.")
    ] = False,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit with 1 after changing a file, for hooks.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="List all that the clusters must provide.")
    ] = False,
) -> None:
    """Write rendered/ from the specs.

    \b
    Examples:
      render build
      render build infra --check
    """
    from render.cli import building

    if check and stdout:
        raise refusal(None, Code.USAGE, "--check and --stdout exclude each other", "give one")
    if stdout:
        raise typer.Exit(building.print_objects(directory))
    if check:
        raise typer.Exit(building.check(directory))
    raise typer.Exit(building.build(directory, exit_code, verbose))
