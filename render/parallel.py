"""Share independent work among the machine's cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import typer

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_ITEMS_WORTH_A_PROCESS = 24
_ITEMS_WORTH_A_PROGRESS_BAR = 2000
_job: tuple[Callable[[Any], Any], Sequence[Any]] | None = None
"""Set in the workers of a `parallel_map`, which start none of their own."""


def parallel_map(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Apply `work` to each item, in order. Workers are forked, so only results are pickled."""
    if (workers := _workers(len(items))) < 2:
        return _gather(map(work, items), len(items), work.__name__)
    import multiprocessing  # like the next, slow to import, and a small estate does without
    from concurrent.futures import ProcessPoolExecutor

    first = work(items[0])  # before forking, so that every worker inherits what it loads
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (work, items))
    try:
        # Small chunks, so that no worker waits long for the other's last one.
        chunk = len(items) // (_ITEMS_WORTH_A_PROCESS * workers)
        rest = pool.map(_work_on, range(1, len(items)), chunksize=chunk)
        return _gather(chain([first], rest), len(items), work.__name__)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def beside(check: Callable[[], object], items: int) -> Iterator[None]:
    """Run a check of so many items while the block runs. Its error wins over the block's.

    Only its success comes back from the other process. A check that fails is run again here.
    """
    if _workers(items) < 2:
        check()
        yield
        return
    import multiprocessing

    process = multiprocessing.get_context("fork").Process(target=_check_quietly, args=(check,))
    process.start()

    def conclude() -> None:
        process.join()
        if process.exitcode:
            check()

    try:
        yield
    except Exception:
        conclude()
        raise
    else:
        conclude()
    finally:
        process.kill()  # it is still running only after an interrupt


def _workers(items: int) -> int:
    workers = min(_cores(), items // _ITEMS_WORTH_A_PROCESS)
    if workers < 2 or _job or not hasattr(os, "fork"):
        return 1
    import multiprocessing

    return 1 if multiprocessing.current_process().daemon else workers


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _job
    _job = work, items
    _follow_parent()


def _check_quietly(check: Callable[[], object]) -> None:
    _follow_parent()
    try:
        check()
    except Exception:
        sys.exit(1)


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """The worker of a killed run would wait for ever, and hold the estate's lock."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_on(number: int) -> Any:
    assert _job
    work, items = _job
    return work(items[number])


def _gather(results: Iterable[_Result], count: int, label: str) -> list[_Result]:
    if count < _ITEMS_WORTH_A_PROGRESS_BAR or not sys.stderr.isatty():
        return list(results)
    with typer.progressbar(results, count, label, file=sys.stderr) as bar:
        return list(bar)
