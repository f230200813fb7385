"""`render promote`: move Projects one stage on, or change what a stage runs."""

from typing import Annotated

import typer

from render.cli.boundary import say
from render.cli.options import DirectoryOption
from render.diagnostics import Code, refusal
from render.estate.pins.set_fields import parse_assignment
from render.estate.promotion.plan import Take
from render.workspace.promote import PromotionRequest, promote_projects


def command(
    to: Annotated[list[str], typer.Option(metavar="ENV", help="The stage to promote to.")],
    projects: Annotated[
        list[str] | None, typer.Argument(metavar="PROJECT", help="The Projects' names.")
    ] = None,
    everything: Annotated[
        bool,
        typer.Option(
            "--all",
            help="Every Project that differs from the stage before. It leaves a pause alone, and "
            "a rollback or a hotfix until that stage has moved on.",
        ),
    ] = False,
    approved_by: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who approved it. Required by `approval: manual`."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="PATH=VALUE",
            help="Change this field of what the stage runs, and nothing else. "
            "The value is YAML. Repeatable.",
        ),
    ] = None,
    revision: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="REV", help="Pin a Git revision, and skip the earlier stages."
        ),
    ] = None,
    reason: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Why. Required with `--set` and with `--from`."),
    ] = None,
    take: Annotated[
        Take | None,
        typer.Option(help="With `--from`, where both differ: the revision's specs, or its pin."),
    ] = None,
    directory: DirectoryOption = ".",
) -> None:
    """Pin Projects in the next stage, and bring rendered/ up to date. It never commits.

    \b
    Examples:
      render promote notes cache --to staging
      render promote --all --to production --approved-by release-team
      render promote notes --to staging --set workloads.web.paused=true --reason restore
      render promote notes --to staging --from HEAD~3 --reason "roll back 1.5"
    """
    if len(set(to)) > 1:
        cause = "--to is given more than once, and a promotion has one stage"
        raise refusal(None, Code.USAGE, cause, "run render promote once for each, in order")
    if everything == bool(projects):
        raise refusal(None, Code.USAGE, "promote needs a Project or --all", "give one of the two")
    request = PromotionRequest(
        projects=projects or (),
        to=to[0],
        approver=(approved_by or "").strip() or None,
        reason=(reason or "").strip() or None,
        revision=revision,
        take=take,
        assignments=[parse_assignment(flag) for flag in assignments or ()],
    )
    _check_usage(request)
    say("\n".join(promote_projects(directory, request)))


def _check_usage(request: PromotionRequest) -> None:
    if request.assignments and not request.projects:
        cause = "--set changes the Projects that you name, and --all names none"
        raise refusal(None, Code.USAGE, cause, "name them in place of --all")
    if not request.reason and (request.assignments or request.revision is not None):
        flag = "--set" if request.assignments else "--from"
        cause = f"{flag} bypasses the earlier stages, so the pin must say why"
        raise refusal(None, Code.USAGE, cause, "add --reason TEXT")
    if request.take and request.revision is None:
        raise refusal(None, Code.USAGE, "--take chooses within a revision", "add --from REV")
