"""The one place where errors become messages and exit codes."""

import os
import sys
from collections.abc import Callable

from render.kube.diagnostics import Code, Diagnostic, InputError, Position
from render.kube.text import printable

OK, CHECK_FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_FAILED_CHECKS = frozenset({Code.STALE, Code.PROMOTION_REFUSED})


def say(message: str) -> None:
    """A message for people. Data goes to stdout instead."""
    print(printable(message), file=sys.stderr)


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
        say(str(Diagnostic(at, Code.UNREADABLE, cause, "check the path, its rights and the disk")))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return status
