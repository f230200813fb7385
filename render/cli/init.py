"""`render init`: start an estate."""

import shlex
from pathlib import Path

from render.cli.boundary import say
from render.cli.options import DirectoryArgument
from render.workspace.init import init_estate


def command(directory: DirectoryArgument = ".") -> None:
    """Write a starter estate, editor schemas, a pre-commit entry and a .gitattributes.

    In an estate that exists, it refreshes the schemas in .render/schemas/, and adds what is
    missing. It overwrites nothing of yours.
    """
    written, hook = init_estate(directory)
    for name in written:
        say(f"wrote {Path(directory, name).as_posix()}")
    if hook:
        say("\nTo render at every commit and merge, add this to .pre-commit-config.yaml,")
        say("at the repository's root, and run: pre-commit install")
        say(f"\n{hook}")
    say("\nNext: render build" + ("" if directory == "." else f" {shlex.quote(directory)}"))
