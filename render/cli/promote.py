"""`render promote`: move a Project one stage on."""

from enum import StrEnum
from typing import Annotated

import typer

from render.cli.boundary import say
from render.cli.options import DirectoryOption
from render.diagnostics import Code, refusal
from render.workspace.promote import PromotionRequest, promote_projects


class Take(StrEnum):
    SPECS = "specs"
    PIN = "pin"


def command(
    to: Annotated[list[str], typer.Option(metavar="ENV", help="The stage to promote to.")],
    project: Annotated[str | None, typer.Argument(metavar="[PROJECT]", help="Its name.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every Project that differs from the stage before.")
    ] = False,
    approved_by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who approved it. The pin records this.")
    ] = None,
    revision: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="REV", help="Pin a Git revision, and skip the earlier stages."
        ),
    ] = None,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why. Required with --from.")
    ] = None,
    take: Annotated[
        Take | None,
        typer.Option(help="With --from, where both differ: the revision's specs, or its pin."),
    ] = None,
    directory: DirectoryOption = ".",
) -> None:
    """Pin a Project in the next stage, and bring rendered/ up to date. It never commits.

    \b
    Examples:
      render promote notes --to staging
      render promote --all --to production --approved-by release-team
      render promote notes --to staging --from HEAD~3 --reason "roll back 1.5"
    """
    if len(set(to)) > 1:
        cause = "--to is given more than once, and a promotion has one stage"
        raise refusal(None, Code.USAGE, cause, "run render promote once for each, in order")
    if everything == (project is not None):
        raise refusal(None, Code.USAGE, "promote needs a Project or --all", "give one of the two")
    reason, approved_by = (reason or "").strip(), (approved_by or "").strip()
    if revision is not None and not reason:
        cause = "--from bypasses the earlier stages, so the pin must say why"
        raise refusal(None, Code.USAGE, cause, "add --reason TEXT")
    if take and revision is None:
        raise refusal(None, Code.USAGE, "--take chooses within a revision", "add --from REV")
    request = PromotionRequest(project, to[0], approved_by, revision, reason, take)
    say("\n".join(promote_projects(directory, request)))
