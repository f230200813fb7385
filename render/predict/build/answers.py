"""Tell a program's refusal of its input, which is a result, from a failure, which ends the run."""

import re
from collections.abc import Callable

from render.files.programs import Finished, ProgramError
from render.text import printable

_OWN_ERROR = re.compile(r"(?im)^error: ")
_GO_CRASHED = 2
_LONGEST_QUOTE = 200


def answer_of(program: str, run: Callable[[], Finished], probe: Callable[[], Finished]) -> Finished:
    """Run helm or kustomize until it has given its output, or has surely refused its input.

    A version manager's shim, or a machine short of memory, fails in words much like the program's
    own. So a refusal counts only if it is repeated, and if the program still builds `probe`, an
    input that is sound and whose output has that word in it. Raises ProgramError.
    """
    finished = run()
    if _is_refusal(finished) or _is_silent(finished):
        finished = run()
    if finished.status == 0 and not _is_silent(finished):
        return finished
    probed = probe()
    if probed.status or b"probe" not in probed.output:
        raise ProgramError(program, how_it_ended(probed))
    if finished.status == 0 or _is_refusal(finished):
        return finished
    # Its message is not shown, since it may quote a Secret.
    if finished.status == _GO_CRASHED:
        raise ProgramError(program, "crashed, as it does when it runs out of memory")
    raise ProgramError(program, f"exited with {finished.status}")


def how_it_ended(finished: Finished) -> str:
    """Describe a failed run that was given nothing of the repository's."""
    said = printable(" ".join(finished.errors.split()))[:_LONGEST_QUOTE]
    return f"exited with {finished.status}: {said or 'it gave no reason'}"


def _is_refusal(finished: Finished) -> bool:
    return finished.status == 1 and bool(_OWN_ERROR.search(finished.errors))


def _is_silent(finished: Finished) -> bool:
    return finished.status == 0 and not finished.output.strip()
