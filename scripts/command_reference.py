"""Write the commands' sections of docs/commands.md from the command line's own help."""

import inspect
import textwrap
from pathlib import Path

import typer

from render.cli.app import COMMANDS, app

PAGE = Path(__file__).parents[1] / "docs/commands.md"
START = "<!-- From here on, run: python -m scripts.command_reference -->\n"
END = "<!-- End of what is generated. -->\n"


def section(name):
    command = typer.main.get_command(app).get_command(None, name)
    description, _, examples = inspect.cleandoc(command.help).partition("\b\nExamples:\n")
    lines = [f"## `render {name}`", "", description.strip(), ""]
    if examples:
        lines += ["```text", textwrap.dedent(examples), "```", ""]
    lines += ["| Argument or option | Meaning |", "|---|---|"]
    arguments_first = sorted(command.params, key=lambda each: each.param_type_name)
    lines += [row(parameter, typer.Context(command)) for parameter in arguments_first]
    return "\n".join(lines) + "\n"


def row(parameter, context):
    if parameter.param_type_name == "argument":
        spelling = parameter.metavar
    else:
        spelling = parameter.get_help_record(context)[0]
    meaning = parameter.help
    if parameter.required:
        meaning += " Required."
    elif parameter.default:
        meaning += f" Default: `{parameter.default}`"
    cells = (cell.replace("|", r"\|") for cell in (f"`{spelling}`", meaning))
    return f"| {' | '.join(cells)} |"


def page():
    """Give the page with fresh sections. What stands before and after them is written by hand."""
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(START)
    after = rest.partition(END)[2]
    return "\n".join([before + START, *map(section, COMMANDS), END + after])


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
