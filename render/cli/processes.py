"""Share independent work among the machine's cores."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import BinaryIO

from render.kube.spread import Item, Result

_ITEMS_WORTH_A_PROCESS = 24
_ITEMS_WORTH_A_PROGRESS_LINE = 2000


def on_every_core(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """A Spread by forking, so that nothing is copied to the workers but their results are back.

    A worker that fails has its share done again here, where its error can be reported.
    """
    count = min(_cores(), len(items) // _ITEMS_WORTH_A_PROCESS)
    if count < 2 or not hasattr(os, "fork"):
        return _with_progress(work, items, len(items))
    import pickle

    outcomes = [work(items[0])]  # before forking, so that every worker inherits its imports
    size = -(-(len(items) - 1) // count)
    own, *others = (items[start : start + size] for start in range(1, len(items), size))
    workers = [_start(work, share) for share in others]
    try:
        outcomes += _with_progress(work, own, len(items))
        for worker, share in zip(workers, others, strict=True):
            try:
                outcomes += pickle.load(worker[1]) if worker else [work(item) for item in share]
            except (EOFError, pickle.UnpicklingError):
                outcomes += [work(item) for item in share]
    finally:
        for process, results in filter(None, workers):
            results.close()
            os.kill(process, 9)
            os.waitpid(process, 0)
    return outcomes


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(work: Callable[[Item], Result], share: Sequence[Item]) -> tuple[int, BinaryIO] | None:
    import pickle

    reading, writing = os.pipe()
    try:
        process = os.fork()
    except OSError:
        os.close(reading)
        os.close(writing)
        return None
    if process:
        os.close(writing)
        return process, os.fdopen(reading, "rb")
    try:
        os.close(reading)
        with os.fdopen(writing, "wb") as results:
            results.write(pickle.dumps([work(item) for item in share], pickle.HIGHEST_PROTOCOL))
    finally:
        os._exit(0)


def _with_progress(
    work: Callable[[Item], Result], items: Sequence[Item], total: int
) -> list[Result]:
    if total < _ITEMS_WORTH_A_PROGRESS_LINE or not sys.stderr.isatty():
        return [work(item) for item in items]
    label = work.__name__.replace("_", " ").strip()
    outcomes = []
    for done, item in enumerate(items):
        if done % 100 == 0:
            print(f"\r{label}: {100 * done // len(items)}%", end="", file=sys.stderr, flush=True)
        outcomes.append(work(item))
    print("\r" + " " * (len(label) + 6), end="\r", file=sys.stderr, flush=True)
    return outcomes
