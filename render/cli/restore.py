"""`render restore`: print the Job that restores a claim."""

from typing import Annotated

import typer

from render.cli.boundary import say
from render.cli.options import DirectoryOption
from render.workspace.restore import Request, prepare_restore
from render.yaml.writer import dump


def command(
    target: Annotated[str, typer.Argument(metavar="PROJECT/CLAIM", help="What to restore.")],
    env: Annotated[
        str | None, typer.Option(help="The environment, if the Project is in several.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(help="The cluster, if the environment has several.")
    ] = None,
    snapshot: Annotated[
        str, typer.Option(help="An id, or the latest complete one if none is held.")
    ] = "latest",
    into: Annotated[
        str | None, typer.Option(metavar="CLAIM", help="Another claim in the same namespace.")
    ] = None,
    offsite: Annotated[
        bool, typer.Option("--offsite", help="Read the off-site repository.")
    ] = False,
    repository: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Read this repository, such as a former cluster's."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace what the claim holds with the snapshot.")
    ] = False,
    stopped: Annotated[
        bool,
        typer.Option("--stopped", help="You have stopped the chart's or manifest's Pods yourself."),
    ] = False,
    list_: Annotated[
        bool, typer.Option("--list", help="Restore nothing: list the claim's snapshots.")
    ] = False,
    release: Annotated[
        bool,
        typer.Option("--release", help="Restore nothing: let the held snapshots, or one, age out."),
    ] = False,
    directory: DirectoryOption = ".",
) -> None:
    """Print the Job that restores a claim. The Job stops if the claim is not empty.

    \b
    Examples:
      render restore notes/uploads --env production | kubectl create -f -
      render restore notes/uploads --snapshot 4f2a9c1e --into drill
      render restore notes/uploads --list | kubectl replace --force -f -
    """
    request = Request(
        target,
        env,
        cluster,
        snapshot,
        into,
        offsite,
        repository,
        overwrite,
        stopped,
        list_,
        release,
    )
    job, notes = prepare_restore(directory, request)
    for note in notes:
        say(note)
    print(dump(job), end="")
