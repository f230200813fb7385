"""The entry point."""

import gc
import io
import os
import sys

from render.cli.boundary import guarded


def main() -> None:
    # A run is short and makes few cycles; looking for them among all its objects is wasted time.
    gc.set_threshold(5_000_000)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, as by >&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):  # the same bytes in every locale, on Windows too
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = run(sys.argv[1:])
    gc.freeze()  # spares the collection at exit
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command line and give its exit code."""
    return guarded(lambda: _invoke(arguments))


def _invoke(arguments: list[str]) -> int:
    from render.cli.app import invoke  # inside the boundary: a failed import is no verdict either

    return invoke(arguments)
