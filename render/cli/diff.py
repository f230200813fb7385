"""`render diff`: what Flux will do with a change."""

import sys
from typing import Annotated

import typer

from render.cli.boundary import CHECK_FAILED, say
from render.cli.freshness import require_fresh
from render.predict import acceptance, settings
from render.predict.report import as_json


def command(
    base: Annotated[str | None, typer.Argument()] = None,
    head: Annotated[str | None, typer.Argument()] = None,
    format: Annotated[str, typer.Option()] = "json",
    entry: Annotated[list[str] | None, typer.Option(metavar="PATH")] = None,
    accept: Annotated[list[str] | None, typer.Option(metavar="CODE:ID")] = None,
    exit_code: Annotated[bool, typer.Option("--exit-code")] = False,
) -> None:
    """Tell what Flux will do with a change, above all what it will destroy."""
    from render.predict.judge import predict
    from render.predict.load import load_transitions, open_sides

    acceptances = acceptance.from_flags(accept or ())
    with open_sides(base, head) as (before, after):
        acceptances += acceptance.from_files(before, after)
        data_kinds, remarks = settings.data_kinds_across(before, after)
        require_fresh(after.paths, after.read)
        transitions = load_transitions(before, after, entry or ())
    verdict, more = acceptance.accept(predict(transitions, data_kinds), acceptances)
    sys.stdout.write(as_json.write(verdict))
    for remark in remarks + more:
        say(remark)
    if verdict.blocked or (exit_code and verdict.changes):
        raise typer.Exit(CHECK_FAILED)
