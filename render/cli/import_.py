"""`render import`: write Projects for hand-written Kustomizations."""

import shlex
from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED, say
from render.cli.options import ChartsOption, DirectoryOption, EntryOption, FetchOption, SourceOption
from render.diagnostics import Code, refusal
from render.importer.handover import handover_steps
from render.importer.report import report_lines
from render.predict.report.spelling import inert_in_log
from render.text import printable
from render.workspace.importing import import_kustomizations
from render.workspace.options import ReadingFlags


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAMESPACE/]NAME...", help="Flux Kustomizations."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every Kustomization that can be imported.")
    ] = False,
    directory: DirectoryOption = ".",
    entry: EntryOption = None,
    source: SourceOption = None,
    charts: ChartsOption = None,
    fetch: FetchOption = False,
) -> None:
    """Write a Project for each Flux Kustomization of the repository that you are in.

    It lists what would change in the cluster, and the two merges that hand the app over. It
    overwrites no spec, and deletes nothing. With --all, it exits with 1 if it had to leave one out.

    \b
    Examples:
      render import wiki
      render import --all --entry clusters/production --dir estate
    """
    if everything == bool(names):
        cause = "name the Kustomizations to import, or give --all" + ", not both" * everything
        raise refusal(None, Code.USAGE, cause, "for example: render import wiki")
    flags = ReadingFlags(entry or (), source or (), charts, fetch)
    plan, originals, folder = import_kustomizations(names or (), directory, flags)
    for warning in plan.warnings:
        say(f"warning: {warning}")
    lines = list(report_lines(plan, directory))
    if plan.imported and folder is None:
        lines += ["", "The estate is outside the repository. To hand over, import into it instead."]
    elif plan.imported:
        given = {"--entry": flags.entries, "--source": flags.sources}
        again = "".join(f" {flag} {shlex.quote(value)}" for flag in given for value in given[flag])
        lines += ["", *handover_steps(plan.imported, originals, folder or "", again)]
    print("\n".join(inert_in_log(printable(line)) for line in lines))
    if plan.obstacles:
        raise typer.Exit(CHECK_FAILED)
