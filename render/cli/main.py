"""The entry point."""

import gc
import io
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
    """The commonest calls go around typer, whose import takes longer than a small build."""
    match arguments:
        case ["build", *rest] if _is_plain(rest, 1, "--check"):
            from render.cli.building import build, check

            folder = next((word for word in rest if word != "--check"), ".")
            return check(folder) if "--check" in rest else build(folder)
        case ["build", "--exit-code", *folders] if _is_plain(folders, 1):
            from render.cli.building import build

            return build(folders[0] if folders else ".", exit_code=True)
        case ["diff", *sides, "--format", "json"] if _is_plain(sides, 2):
            from render.cli.diffing import diff
            from render.cli.reporting import Format

            return diff(*sides, format=Format.JSON)
        case ["diff", *sides] if _is_plain(sides, 2):
            from render.cli.diffing import diff

            return diff(*sides)
    from render.cli.app import dispatch

    return dispatch(arguments)


def _is_plain(arguments: list[str], most: int, switch: str | None = None) -> bool:
    """Whether they are only so many positional arguments, and perhaps that switch."""
    words = [word for word in arguments if word != switch]
    return len(words) <= most and not any(word.startswith("-") for word in words)
