"""A pytest plugin that runs the tests against one mutant after another."""

import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from scripts.mutate.importer import Importer
from scripts.mutate.switches import TOP, Mutant

HANG_SECONDS = 5
"""Of CPU time in one test, past twice its usual time. A mutant that hangs counts as noticed."""
_LOADED_BEFORE_THEM = (
    "render/predict/model/",
    "render/predict/findings/",
    "render/predict/report/",
)
"""A mutant in these cannot change what is loaded, so each test's trees are loaded only once."""


class Runner:
    def __init__(self, importer: Importer, wanted: Callable[[Mutant], bool], seconds: float):
        self._importer, self._switches = importer, importer.switches
        self._wanted, self._seconds = wanted, seconds
        self._tests: dict[int, set[pytest.Item]] = defaultdict(set)
        """By mutant, the tests that it could change."""
        self._cost: dict[tuple[pytest.Item, bool], float] = {}
        """A test's seconds, by whether what it loads is replayed."""
        self._killers: set[tuple[str, pytest.Item]] = set()
        """Each file, with the tests that have noticed one of its mutants."""
        self._loaded: dict[pytest.Item, list[Any]] = defaultdict(list)
        self._to_replay: list[Any] = []
        self._item: pytest.Item | None = None
        self.tried: list[Mutant] = []
        self.survivors: list[Mutant] = []

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            pytest.exit("some tests cannot be collected")
        self._remember_what_is_loaded()
        signal.signal(signal.SIGPROF, _hung)
        for item in session.items:
            self._survey(item)
        for number, mutant in enumerate(self._switches.mutants):
            if self._wanted(mutant):
                self.tried.append(mutant)
                if not self._is_noticed(number, mutant):
                    self.survivors.append(mutant)
        return True

    def _survey(self, item: pytest.Item) -> None:
        """Find the mutants that a test could notice, and what it costs."""
        self._switches.affected.clear()
        if not self._passes_timed(item, replays=False):
            pytest.exit(f"{item.nodeid} fails as it is")
        for number in self._switches.affected:
            self._tests[number].add(item)
        if not self._passes_timed(item, replays=True):  # it looks at what the loading does
            self._loaded[item].clear()

    def _passes_timed(self, item: pytest.Item, replays: bool) -> bool:
        start = time.perf_counter()
        passes = self._passes(item, replays)
        self._cost[item, replays] = time.perf_counter() - start
        return passes

    def _is_noticed(self, number: int, mutant: Mutant) -> bool:
        replays = mutant.file.startswith(_LOADED_BEFORE_THEM)
        deadline = time.perf_counter() + self._seconds
        for item in self._likeliest_first(number, mutant, replays):
            if self._notices(number, item, replays):
                self._killers.add((mutant.file, item))
                return True
            if time.perf_counter() > deadline:
                break
        return False

    def _likeliest_first(self, number: int, mutant: Mutant, replays: bool) -> list[pytest.Item]:
        tests = self._tests[number]
        if mutant.function == TOP:  # a table is made before any test runs
            mutants = enumerate(self._switches.mutants)
            tests = {x for n, one in mutants if one.file == mutant.file for x in self._tests[n]}
        own_file = f"test_{Path(mutant.file).name}"

        def rank(item: pytest.Item) -> tuple[bool, float]:
            is_likely = item.path.name == own_file or (mutant.file, item) in self._killers
            return not is_likely, self._cost[item, replays]

        return sorted(tests, key=rank)

    def _notices(self, number: int, item: pytest.Item, replays: bool) -> bool:
        """A test that fails only once, or without the mutant too, has noticed something else."""
        return (
            self._fails_under(number, item, replays)
            and self._passes(item, replays)
            and self._fails_under(number, item, replays)
        )

    def _fails_under(self, number: int, item: pytest.Item, replays: bool) -> bool:
        try:
            self._importer.activate(number)
            signal.setitimer(signal.ITIMER_PROF, 2 * self._cost[item, False] + HANG_SECONDS, 1)
            return not self._passes(item, replays)
        except Exception:  # the module could not even have been imported
            return True
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._importer.activate(None)

    def _passes(self, item: pytest.Item, replays: bool) -> bool:
        self._item = item
        self._to_replay = list(self._loaded[item]) if replays else []
        # With the session as the next item, the fixtures of the whole session stay.
        reports = runtestprotocol(item, log=False, nextitem=item.session)  # type: ignore[arg-type]
        return not any(report.failed for report in reports)

    def _remember_what_is_loaded(self) -> None:
        judge: Any = sys.modules.get("render.predict.judge")
        if judge is None:
            return
        load = judge.load_transitions

        def load_once(*arguments: Any) -> Any:
            if self._to_replay:
                return self._to_replay.pop(0)
            transitions = load(*arguments)
            if self._item and (self._item, False) not in self._cost:
                self._loaded[self._item].append(transitions)
            return transitions

        judge.load_transitions = load_once


def _hung(number: int, frame: FrameType | None) -> None:
    pytest.fail("it hangs")
