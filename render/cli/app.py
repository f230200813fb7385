"""The command line. Each command's module declares its options in a function `command`."""

from importlib import import_module
from typing import Annotated

import typer

from render import __version__

COMMANDS = ("init", "build", "diff", "audit", "explain", "promote", "status", "restore")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"render {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Render specs into Flux-ready trees, and tell a pull request what Flux will destroy."""


def application(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in commands:
        app.command(name)(import_module(f"render.cli.{name}").command)
    return app


def dispatch(arguments: list[str]) -> int:
    named = tuple(name for name in COMMANDS if [name] == arguments[:1])
    try:
        application(named or COMMANDS)(arguments, prog_name="render")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return 0
