"""`render build`: write rendered/ from the specs."""

import posixpath
import shlex
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED, say
from render.cli.options import DirectoryArgument
from render.diagnostics import Code, Diagnostic, refusal
from render.layout import RENDERED
from render.manifests.needs import Need
from render.manifests.tree import Tree
from render.text import plural, printable
from render.workspace.build import BuildOutcome, build_estate, check_estate, new_needs
from render.workspace.estates import open_folder, rendered
from render.workspace.tracking import Tracking

_SHOWN = 12


def command(
    directory: DirectoryArgument = ".",
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Write nothing. List each `missing`, `changed` or `surplus` file, "
            "and exit with 1 if there is one.",
        ),
    ] = False,
    stdout: Annotated[
        bool, typer.Option("--stdout", help="Write nothing. Print the objects.")
    ] = False,
    exit_code: Annotated[
        bool,
        typer.Option(
            "--exit-code",
            help="For hooks. Exit with 1 if a file changed, or if Git has only one of a Project's "
            "spec and its rendered files. List only what is new for the clusters to provide.",
        ),
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="List all that the clusters must provide.")
    ] = False,
) -> None:
    """Write rendered/ from the specs, and list what each cluster must provide.

    It changes all its files or none. After a kill, the next run undoes what was half done, and
    `--check` fails until then.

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
    _warn([*done.tree.warnings, *done.tracking.ignored])
    if check:
        _tell_staleness(done, directory)
    else:
        _tell_writes(done, directory)
        if verbose or not exit_code:
            _tell_needs(done.tree.needs, "must provide", verbose)
        elif done.stale:
            _tell_needs(new_needs(directory, done.tree), "must provide, from now on", verbose)
    complaints = _hook_complaints(done, directory, wrote=not check) if exit_code else []
    for complaint in complaints:
        say(f"\n{complaint}")
    if complaints or (check and done.stale):
        raise typer.Exit(CHECK_FAILED)


def _warn(warnings: list[Diagnostic]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def _print_objects(tree: Tree) -> None:
    _warn(tree.warnings)
    files = (data for path, data in tree.files.items() if not path.endswith("/kustomization.yaml"))
    print(b"---\n".join(files).decode(), end="")


def _tell_staleness(done: BuildOutcome, directory: str) -> None:
    lines = done.stale.lines()
    if not lines:
        say("rendered/ is up to date.")
        return
    print(printable("\n".join(lines)), flush=True)
    build = "render build" if directory == "." else f"render build {shlex.quote(directory)}"
    if done.stale.conflicted:
        count = plural(len(done.stale.conflicted), "file")
        say(f"rendered/ has a merge conflict in {count}. Do not edit it.")
        say(f"Run: {build} && git add {_for_shell(directory, [RENDERED])}")
    else:
        say(f"rendered/ is stale in {plural(len(lines), 'file')}. Run: {build}")


def _tell_writes(done: BuildOutcome, directory: str) -> None:
    if done.undid_a_run:
        say("Undid the changes of an interrupted run. If it was a promotion, run it again.")
    keys = [resolved.placement.key for resolved in done.tree.placements]
    environments = {environment for environment, _ in keys}
    projects = {project for _, project in keys}
    written = len(done.stale.missing) + len(done.stale.changed)
    say(
        f"Rendered {plural(len(projects), 'Project')} "
        f"in {plural(len(environments), 'environment')}: "
        f"{plural(written, 'file')} written, {len(done.stale.surplus):,} removed, "
        f"{len(done.tree.files) - written:,} unchanged."
    )
    if done.stale.conflicted:
        count = plural(len(done.stale.conflicted), "file")
        add = f"git add {_for_shell(directory, [RENDERED])}"
        say(f"That resolved the merge conflict in {count}. Tell Git: {add}")


def _tell_needs(needs: Mapping[str, Collection[Need]], verb: str, verbose: bool) -> None:
    for cluster, needed in sorted(needs.items()):
        if needed:
            say(f"\nCluster {cluster} {verb}:")
        for heading in sorted({heading for heading, _ in needed}, key=str.lower):
            things = sorted(what for under, what in needed if under == heading)
            if len(things) > _SHOWN and not verbose:
                things[_SHOWN:] = [f"and {len(things) - _SHOWN:,} more (--verbose lists them)"]
            say(f"  {heading}: {', '.join(things)}")


def _hook_complaints(done: BuildOutcome, directory: str, *, wrote: bool) -> list[str]:
    """Say why the commit would not hold what the specs give."""
    complaints = []
    add = f"git add {_for_shell(directory, [RENDERED])}"
    missing = sorted(done.tracking.missing_outputs)
    if wrote and done.stale:
        complaints.append(f"rendered/ has changed. Review it, and add it to the commit: {add}")
    elif missing:
        complaints.append(
            f"Git does not track {plural(len(missing), 'rendered file')}, such as {missing[0]}.\n"
            f"The commit would be stale. Add them to it: {add}"
        )
    if done.tracking.missing_inputs:
        complaints.append(_inputs_complaint(done.tracking, directory))
    return complaints


def _inputs_complaint(tracking: Tracking, directory: str) -> str:
    lines = [
        "Git has rendered files, but not all that they are made from. Flux would apply them.",
        f"Add that to the commit: git add {_for_shell(directory, tracking.missing_inputs)}",
    ]
    if tracking.drafts_in_git:
        paths = _for_shell(directory, tracking.drafts_in_git)
        lines.append(f"Or leave the unfinished Project out: git rm -r --cached {paths}")
    return "\n".join(lines)


def _for_shell(directory: str, paths: Iterable[str]) -> str:
    return shlex.join(posixpath.normpath(posixpath.join(directory, path)) for path in paths)
