"""The one place where errors become messages and exit codes."""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable

from render import __version__
from render.diagnostics import Code, Diagnostic, InputError, Position
from render.predict.report.spelling import inert_in_log
from render.text import printable

CHECK_FAILED, BAD_INPUT, INTERNAL_ERROR, INTERRUPTED = 1, 2, 3, 130

_FAILED_CHECKS = frozenset({Code.STALE, Code.PROMOTION_REFUSED})


def say(message: str) -> None:
    """Print a message for people. Data goes to stdout instead."""
    print("\n".join(map(inert_in_log, printable(message).split("\n"))), file=sys.stderr)


def guarded(command: Callable[[], int]) -> int:
    """Run a command and give its exit code."""
    try:
        status = command()
        sys.stdout.flush()
    except InputError as error:
        say(str(error))
        if len(error.diagnostics) > 1:
            say(f"{len(error.diagnostics)} errors")
        only_checks = all(found.code in _FAILED_CHECKS for found in error.diagnostics)
        return CHECK_FAILED if only_checks else BAD_INPUT
    except BrokenPipeError:
        # The reader left, as `head` does. Not success: a verdict may have been cut off.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CHECK_FAILED
    except OSError as error:
        at = Position(str(error.filename)) if error.filename else None
        cause = error.strerror or str(error)
        fix = "check the path, its permissions and the disk"
        say(str(Diagnostic(at, Code.UNREADABLE, cause, fix)))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        say(
            f"This is a bug in render {__version__} ({type(error).__name__}), and not a verdict on "
            f"your files. Please report it. {_save_traceback()}"
        )
        return INTERNAL_ERROR
    return status


def _save_traceback() -> str:
    """Save it in a file. CI publishes stderr, and an exception's message may quote a Secret."""
    try:
        descriptor, path = tempfile.mkstemp(".log", "render-crash-")
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
            traceback.print_exc(file=file)
    except OSError as error:
        return f"The traceback could not be saved: {error.strerror}."
    return f"The traceback is in {path}"
