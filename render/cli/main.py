"""The entry point."""

import gc
import io
import os
import sys

from render.cli.boundary import guarded


def main() -> None:
    # A run is short and makes few cycles; looking for them among all its objects is wasted time.
    gc.set_threshold(5_000_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes in every locale, on Windows too
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = run(sys.argv[1:])
    gc.freeze()  # spares the collection at exit
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command line and give its exit code."""
    return guarded(lambda: _dispatch(arguments))


def _dispatch(arguments: list[str]) -> int:
    """A hook's plain `build` goes around typer, whose import takes longer than a small build."""
    flags = [word for word in arguments if word.startswith("-")]
    words = [word for word in arguments if not word.startswith("-")]
    is_plain = flags in ([], ["--check"], ["--exit-code"]) and len(words) <= 2
    if arguments[:1] == ["build"] and is_plain and "_RENDER_COMPLETE" not in os.environ:
        from render.cli.building import build, check

        directory = (words[1:] or ["."])[0]
        return check(directory) if "--check" in flags else build(directory, bool(flags))
    from render.cli.app import dispatch

    return dispatch(arguments)
