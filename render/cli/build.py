"""`render build`: write rendered/ from the specs."""

from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED, say
from render.cli.options import DirectoryArgument
from render.diagnostics import Code, Diagnostic, refusal
from render.manifests.tree import Tree
from render.text import plural, printable
from render.workspace.build import BuildOutcome, build_estate, check_estate
from render.workspace.estates import open_folder, rendered

_SHOWN = 12


def command(
    directory: DirectoryArgument = ".",
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing. List what is stale, and exit with 1.")
    ] = False,
    stdout: Annotated[
        bool, typer.Option("--stdout", help="Write nothing. Print the objects.")
    ] = False,
    exit_code: Annotated[
        bool,
        typer.Option(
            "--exit-code",
            help="For hooks: exit with 1 if a file changed, or is not in Git.",
        ),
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
    if check and stdout:
        raise refusal(None, Code.USAGE, "--check and --stdout exclude each other", "give one")
    if stdout:
        _print_objects(rendered(open_folder(directory)))
        return
    done = check_estate(directory) if check else build_estate(directory)
    _warn([*done.tree.warnings, *done.untracked.ignored])
    if check:
        _tell_staleness(done)
    else:
        _tell_writes(done)
        _tell_needs(done.tree, verbose)
    if exit_code and done.stale and not check:
        say("\nrendered/ has changed. Review it, and add it to the commit: git add rendered")
    elif exit_code and (paths := done.untracked.paths):
        say(f"\nGit does not track {plural(len(paths), 'rendered file')}, such as {paths[0]}.")
        say("The commit would be stale. Add them to it: git add rendered")
    elif not (check and done.stale):
        return
    raise typer.Exit(CHECK_FAILED)


def _warn(warnings: list[Diagnostic]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def _print_objects(tree: Tree) -> None:
    _warn(tree.warnings)
    files = (data for path, data in tree.files.items() if not path.endswith("/kustomization.yaml"))
    print(b"---\n".join(files).decode(), end="")


def _tell_staleness(done: BuildOutcome) -> None:
    if lines := done.stale.lines():
        print(printable("\n".join(lines)), flush=True)
        say(f"rendered/ is stale in {plural(len(lines), 'file')}. Run: render build")
    else:
        say("rendered/ is up to date.")


def _tell_writes(done: BuildOutcome) -> None:
    if done.undid_a_run:
        say("Undid the changes of an interrupted run. If it was a promotion, run it again.")
    keys = [resolved.placement.key for resolved in done.tree.placements]
    projects, environments = {key[1] for key in keys}, {key[0] for key in keys}
    written = len(done.stale.missing) + len(done.stale.changed)
    say(
        f"Rendered {plural(len(projects), 'Project')} "
        f"in {plural(len(environments), 'environment')}: "
        f"{plural(written, 'file')} written, {len(done.stale.surplus):,} removed, "
        f"{len(done.tree.files) - written:,} unchanged."
    )


def _tell_needs(tree: Tree, verbose: bool) -> None:
    for cluster, needs in sorted(tree.needs.items()):
        if needs:
            say(f"\nCluster {cluster} must provide:")
        for heading in sorted({heading for heading, _ in needs}, key=str.lower):
            things = sorted(what for under, what in needs if under == heading)
            if len(things) > _SHOWN and not verbose:
                things[_SHOWN:] = [f"and {len(things) - _SHOWN:,} more (--verbose lists them)"]
            say(f"  {heading}: {', '.join(things)}")
