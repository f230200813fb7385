"""`render init`: start an estate."""

import shlex
from pathlib import Path

from render.cli.boundary import say
from render.cli.options import DirectoryArgument
from render.workspace.init import init_estate


def command(directory: DirectoryArgument = ".") -> None:
    """Write a starter estate, editor schemas and a pre-commit entry.

    In an estate that exists, it only refreshes the schemas. It overwrites nothing of yours.
    """
    written, hook = init_estate(directory)
    for name in written:
        say(f"wrote {Path(directory, name).as_posix()}")
    if hook:
        say("\nTo render on every commit, add this to the repository's .pre-commit-config.yaml:")
        say(f"\n{hook}")
    say("\nNext: render build" + ("" if directory == "." else f" {shlex.quote(directory)}"))
