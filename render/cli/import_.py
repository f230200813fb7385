"""`render import`: turn hand-written Kustomizations into Projects."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED, say
from render.cli.options import (
    ChartsOption,
    DirectoryOption,
    EntryOption,
    FetchOption,
    Format,
    SourceOption,
)
from render.cli.reporting import deliver
from render.diagnostics import Code, refusal
from render.flux.markers import PRUNE_DISABLED
from render.importer.report import caution_lines, kept_lines, project_lines, summary_lines
from render.kube.objects import ObjectId
from render.predict.report.spelling import inert_in_log
from render.text import plural, printable
from render.workspace.diff import diff_report
from render.workspace.importing import steps
from render.workspace.importing.steps import Outcome
from render.workspace.options import ReadingFlags


class Step(StrEnum):
    PROTECT = "protect"
    HAND_OVER = "hand-over"


_ACTIONS = {None: steps.write_specs, Step.PROTECT: steps.protect, Step.HAND_OVER: steps.hand_over}


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAMESPACE/]NAME...", help="Flux Kustomizations."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every Kustomization that can be imported.")
    ] = False,
    step: Annotated[
        Step | None,
        typer.Option(help="Make that merge's edits in the working tree. It never commits."),
    ] = None,
    directory: DirectoryOption = ".",
    entry: EntryOption = None,
    source: SourceOption = None,
    charts: ChartsOption = None,
    fetch: FetchOption = False,
) -> None:
    """Turn Flux Kustomizations of the repository that you are in into Projects.

    That takes two merges. --step protect adds the prune marks. --step hand-over writes the specs
    and the rendered tree, removes the files that they replace, and runs the diff. Without --step
    it writes only the specs, and deletes nothing. It never overwrites a spec.

    Exits with 1 if it had to leave something out, or if the diff blocks the hand-over.

    \b
    Examples:
      render import wiki --step protect
      render import wiki --step hand-over
      render import --all --entry clusters/production --dir estate
    """
    if everything == bool(names):
        cause = "name the Kustomizations to import, or give --all"
        cause += ", not both" if everything else ""
        raise refusal(None, Code.USAGE, cause, "for example: render import wiki")
    flags = ReadingFlags(entry or (), source or (), charts, fetch)
    outcome = _ACTIONS[step](names or (), directory, flags)
    again = _command_line(names or ["--all"], directory, flags)
    is_blocked = False
    if step is Step.PROTECT:
        _print(_protect_lines(outcome, directory, again))
    elif step is Step.HAND_OVER:
        _warn(outcome)
        _print(_hand_over_lines(outcome, directory))
        is_blocked = _run_diff(flags)
    else:
        _warn(outcome)
        _print(_specs_lines(outcome, directory, again))
    if is_blocked or outcome.plan.obstacles:
        raise typer.Exit(CHECK_FAILED)


def _run_diff(flags: ReadingFlags) -> bool:
    """Judge the working tree against the commit that has the marks. True if that fails."""
    report = replace(diff_report("HEAD", None, flags, ()), with_diffs=False)
    deliver(report, Format.TEXT, ())
    return report.fails


def _warn(outcome: Outcome) -> None:
    for warning in outcome.plan.warnings:
        say(f"warning: {warning}")


def _print(lines: Iterable[str]) -> None:
    print("\n".join(inert_in_log(printable(line)) for line in lines))


def _command_line(names: Sequence[str], directory: str, flags: ReadingFlags) -> str:
    words = ["render", "import", *names]
    given = {
        "--dir": [directory] if directory != "." else [],
        "--entry": flags.entries,
        "--source": flags.sources,
        "--charts": [str(flags.charts)] if flags.charts else [],
    }
    for flag, values in given.items():
        words += [word for value in values for word in (flag, value)]
    return shlex.join([*words, "--fetch"] if flags.fetch else words)


def _specs_lines(outcome: Outcome, directory: str, again: str) -> Iterator[str]:
    yield from project_lines(outcome.plan, directory, "wrote")
    yield from summary_lines(outcome.plan, directory)
    if not outcome.pending:
        return
    if outcome.folder is None:
        yield ""
        yield "The estate is outside the repository. To hand over, import into it instead."
        return
    yield from kept_lines(outcome.hand_over.kept)
    yield ""
    yield "Merge 1 protects what is live. Leave the new specs out of it."
    yield f"    {again} --step protect"
    yield "Merge 2 hands over. First answer the questions in the specs' comments."
    yield f"    {again} --step hand-over"
    yield from caution_lines(outcome.pending, outcome.folder)


def _protect_lines(outcome: Outcome, directory: str, again: str) -> Iterator[str]:
    protection = outcome.protection
    yield from project_lines(outcome.plan, directory, "will become")
    if not outcome.pending:
        yield "There is nothing to hand over, so no file was changed."
        return
    if protection.files:
        marked = plural(len({(m.applier.cluster, m.found.id) for m in protection.marked}), "object")
        yield f"Marked {marked} in {plural(len(protection.files), 'file')}:"
        yield from (f"  {path}" for path in sorted(protection.files))
    else:
        yield "Every mark is there already, so no file was changed."
    yield from _kubectl_lines(outcome)
    yield ""
    yield "Merge this, and wait until Flux has applied it: `render audit --live` tells. Then:"
    yield f"    {again} --step hand-over"


def _hand_over_lines(outcome: Outcome, directory: str) -> Iterator[str]:
    changes = outcome.hand_over.changes
    yield from project_lines(outcome.plan, directory, "wrote")
    if not outcome.pending:
        yield "There is nothing left to hand over, so no file was changed."
        yield ""
        return
    yield from summary_lines(outcome.plan, directory)
    removed = [path for path in changes if changes[path] is None]
    yield f"Wrote the rendered tree, and removed {plural(len(removed), 'file')} that it replaces."
    yield from (f"Wrote {path}." for path in sorted(changes) if changes[path] is not None)
    yield from kept_lines(outcome.hand_over.kept)
    yield from _kubectl_lines(outcome)
    yield from caution_lines(outcome.pending, outcome.folder or "")
    yield ""
    yield "Answer the questions in the specs' comments, and run `render build` if you edit one."
    yield "Merge this only after Flux has applied the marks. The diff against their commit:"
    yield ""


def _kubectl_lines(outcome: Outcome) -> Iterator[str]:
    skipped = sorted({needed.found.id for needed in outcome.protection.by_kubectl})
    if skipped:
        yield ""
        yield "Flux skips these. Mark them yourself, and accept mark-never-lands in the hand-over:"
        yield from (f"    {_annotating(name)}" for name in skipped)


def _annotating(name: ObjectId) -> str:
    kind = ".".join(filter(None, (name.kind.lower(), name.group)))
    where = ["--namespace", name.namespace] if name.namespace else []
    return shlex.join(["kubectl", "annotate", *where, kind, name.name, "=".join(PRUNE_DISABLED)])
