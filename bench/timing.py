"""Time whole processes, and print Markdown tables."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

RENDER = str(Path(sys.executable).with_name("render"))
_GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


class Sample(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of the process and of all that it started."""
    megabytes: float
    """The peak of the largest process. Linux starts it at ours, so the benchmark holds little."""


def timed(command, folder, expected=0):
    """Run a command. Any other exit code than the expected one, or ones, stops the benchmark."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ([expected] if isinstance(expected, int) else expected):
        sys.exit(f"{' '.join(map(str, command))} ended with {process.returncode} in {folder}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Sample(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def commit_all(folder):
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "bench"], ["gc"]):
        timed([*_GIT, *arguments], folder)


def write_files(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|---" + "|---:" * (len(cells) - 1) + "|")
