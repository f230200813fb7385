"""The command line. Each command's module declares its options in a function `command`."""

from importlib import import_module
from keyword import iskeyword
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from render import __version__

COMMANDS = ("init", "build", "diff", "audit", "import", "explain", "promote", "status", "restore")


class _LazyGroup(TyperGroup):
    """Imports a command when typer asks for it, so that `build` does not load the prediction."""

    def __init__(self, **options: Any) -> None:
        options["commands"] = dict.fromkeys(COMMANDS)
        super().__init__(**options)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        one = typer.Typer(add_completion=False, rich_markup_mode=None)
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        one.command(cmd_name)(import_module(f"render.cli.{module}").command)
        return typer.main.get_command(one)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # typer would take it for a user's Ctrl-D, and exit with 1
            raise RuntimeError(error) from error


app = typer.Typer(
    cls=_LazyGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"render {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Render specs into Flux-ready trees, and tell a pull request what Flux will destroy."""


def invoke(arguments: list[str]) -> int:
    try:
        app(arguments, prog_name="render")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
