"""The entry point."""

import io
import sys

from render.cli.boundary import guarded


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes in every locale, on Windows too
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run a command line and give its exit code."""
    from render.cli.app import dispatch

    return guarded(lambda: dispatch(arguments))
