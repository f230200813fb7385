"""Find and run other programs. No other module starts a process.

A program that does not start, is killed or runs out of time raises ProgramError, which ends the
run with no verdict. Only the caller knows which exit statuses are the program's own answer.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from render.diagnostics import Code, Diagnostic, InputError

_WATCH_SECONDS = 0.2


class Finished(NamedTuple):
    """A program that ended by itself."""

    status: int
    output: bytes
    errors: str


class ProgramError(InputError):
    """A program gave no answer. `how` reads on from its name, as in "was killed by signal 9"."""

    def __init__(self, program: str, how: str, task: str = "") -> None:
        self.program = program
        self.how = how
        cause = f"{os.path.basename(program)} {how}"
        if task:
            cause = f"{task} was not built, since {cause}"
        fix = f"check that `{program} version` works and that it has enough memory, then run again"
        super().__init__(Diagnostic(None, Code.PROGRAM_FAILED, cause, fix))

    def during(self, task: str) -> "ProgramError":
        """Name what the program was to build."""
        return ProgramError(self.program, self.how, task)


def find_program(name: str) -> str | None:
    """Look on PATH, and never in the current folder, which a pull request fills."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, f"{name}.exe" if os.name == "nt" else name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def confined_environment(program: str, names: tuple[str, ...], home: str) -> dict[str, str]:
    """Give no PATH and no credentials, unless the program is not really one of `names`.

    A version manager's shim needs the user's environment to find the real program.
    """
    with open(program, "rb") as file:
        is_script = file.read(2) == b"#!"
    if is_script or not os.path.basename(os.path.realpath(program)).startswith(names):
        return dict(os.environ)
    inherited = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
    return {"PATH": "", "HOME": home, "GOMAXPROCS": "1", "GOGC": "400", **inherited}


def run_program(
    command: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
    stdin: bytes | None = b"",
    seconds: float | None = None,
    memory_bytes: int | None = None,
    watch: Callable[[], None] | None = None,
    detached: bool = False,
) -> Finished:
    """Run a program to its end. Raises ProgramError.

    With `stdin=None` it reads the user's terminal, as a sign-in may need. A `detached` one has no
    terminal at all, and its children end with it. `memory_bytes` holds from before it gets its
    input. `watch` is called a few times a second, and stops the program by raising.
    """
    source = None if stdin is None else subprocess.PIPE
    with _started(command, environment, folder, source, subprocess.PIPE, detached) as process:
        if memory_bytes:
            _cap_memory(process.pid, memory_bytes)
        try:
            output, errors = _communicate(process, stdin, seconds, watch)
        except subprocess.TimeoutExpired:
            raise ProgramError(command[0], f"did not finish in {seconds} seconds") from None
    if process.returncode < 0:
        raise ProgramError(command[0], f"was killed by signal {-process.returncode}")
    return Finished(process.returncode, output, errors.decode(errors="replace"))


@contextmanager
def program_output(
    command: Sequence[str], *, environment: Mapping[str, str], folder: Path, stdin: bytes
) -> Iterator[IO[bytes]]:
    """Read an output that is too large to hold. The caller must notice if it is cut short."""
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        with _started(command, environment, folder, source, subprocess.DEVNULL, False) as process:
            assert process.stdout
            yield process.stdout


@contextmanager
def _started(
    command: Sequence[str],
    environment: Mapping[str, str] | None,
    folder: Path | None,
    stdin: int | IO[bytes] | None,
    stderr: int,
    detached: bool,
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, and end it if it outlasts the block."""
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=detached,
        )
    except OSError as error:
        raise ProgramError(command[0], f"does not start: {error.strerror}") from None
    with process:
        try:
            yield process
        finally:
            if process.poll() is None and detached and os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()


def _communicate(
    process: subprocess.Popen[bytes],
    stdin: bytes | None,
    seconds: float | None,
    watch: Callable[[], None] | None,
) -> tuple[bytes, bytes]:
    if watch is None:
        return process.communicate(stdin, seconds)
    start = time.monotonic()
    while True:
        try:
            return process.communicate(stdin, _WATCH_SECONDS)
        except subprocess.TimeoutExpired:
            if seconds is not None and time.monotonic() - start > seconds:
                raise
        stdin = None  # it may be given only once
        watch()


def _cap_memory(process: int, size: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended, or has a lower cap already
            resource.prlimit(process, resource.RLIMIT_DATA, (size, size))
