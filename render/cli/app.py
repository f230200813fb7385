"""The command line. Each command's module declares its options in a function `command`."""

from importlib import import_module
from keyword import iskeyword
from typing import Annotated, Any

import typer
from typer._coercion import PassThroughRuntimeParam
from typer.core import TyperCommand, TyperGroup

from render import __version__

COMMANDS = ("init", "build", "diff", "audit", "import", "explain", "promote", "status", "restore")


def _take_as_given(command: Any, ctx: Any) -> None:
    """Spare plain text and flags typer's conversion. Loading it is a fifth of a hook's run."""
    for parameter in command.get_params(ctx):
        described = parameter.type_descriptor
        if described.validation_annotation in (str, bool):
            parameter._runtime_param = PassThroughRuntimeParam(
                described.parameter_info, described.validation_annotation
            )


class _HookCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _take_as_given(self, ctx)
        return super().parse_args(ctx, args)


class _LazyGroup(TyperGroup):
    """Imports a command when typer asks for it, so that `build` does not load the prediction."""

    def __init__(self, **options: Any) -> None:
        options["commands"] = dict.fromkeys(COMMANDS)
        super().__init__(**options)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _take_as_given(self, ctx)
        return super().parse_args(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        one = typer.Typer(add_completion=False, rich_markup_mode=None)
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        kind = _HookCommand if cmd_name == "build" else None
        one.command(cmd_name, cls=kind)(import_module(f"render.cli.{module}").command)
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
