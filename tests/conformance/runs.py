"""Play many scenarios at a time, and have `render diff` judge each."""

import contextlib
import multiprocessing
import os
import queue
import signal
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tests.conformance.compare import disagreements
from tests.conformance.lab.cluster import Cluster
from tests.conformance.lab.objects import Body
from tests.conformance.play import Played, play
from tests.support.commands import render
from tests.support.scenarios import Scenario


@dataclass
class Outcome:
    scenario: Scenario
    plays: list[Played] = field(default_factory=list)
    git_report: Body = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def diff_here(repository: Path, arguments: list[str], kubeconfig: Path | None = None) -> Body:
    """Run `render diff` in this process. Where it gives no verdict, the report has an `error`."""
    if kubeconfig:
        os.environ["KUBECONFIG"] = str(kubeconfig)
        os.environ["KUBECACHEDIR"] = str(kubeconfig.with_name("cache"))
    result = render("diff", *arguments, "--format=json", cwd=repository)
    return result.json if result.status in (0, 1) else {"error": result.err.strip()}


class Runner:
    """Runs `render` in processes of its own, since it would hold the stand-ins up."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._renders = ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))

    def close(self) -> None:
        self._renders.shutdown(cancel_futures=True)

    def in_turn(self, clusters: list[Cluster], scenarios: Iterable[Scenario]) -> Iterator[Outcome]:
        """Give each scenario a whole cluster, since they all use the same names."""
        idle: queue.Queue[Cluster] = queue.Queue()
        for cluster in clusters:
            idle.put(cluster)

        def run(scenario: Scenario) -> Outcome:
            cluster = idle.get()
            try:
                return self._run(cluster, scenario, tag="")
            finally:
                idle.put(cluster)

        return _in_threads(run, scenarios, len(clusters))

    def together(
        self, cluster: Cluster, scenarios: Iterable[Scenario], at_once: int
    ) -> Iterator[Outcome]:
        """Share one cluster among scenarios that have their own name in every namespace's."""
        return _in_threads(lambda one: self._run(cluster, one, one.name), scenarios, at_once)

    def _run(self, cluster: Cluster, scenario: Scenario, tag: str) -> Outcome:
        folder = Path(tempfile.mkdtemp(prefix=f"{scenario.name}-", dir=self._folder))
        try:
            plays = play(cluster, scenario, folder, self._diff, tag)
        except (TimeoutError, ValueError, AssertionError) as error:
            return Outcome(scenario, faults=[f"not played: {error}"])
        if not plays:
            return Outcome(scenario, faults=["not played: it has no gotk-sync.yaml"])
        report = self._diff(plays[0].repository, plays[0].arguments, None)
        faults = [fault for played in plays for fault in disagreements(played, report)]
        return Outcome(scenario, plays, report, faults)

    def _diff(self, repository: Path, arguments: list[str], kubeconfig: Path | None) -> Body:
        return self._renders.submit(diff_here, repository, arguments, kubeconfig).result()


def _in_threads(run, scenarios: Iterable[Scenario], count: int) -> Iterator[Outcome]:
    pool = ThreadPoolExecutor(count)
    try:
        yield from pool.map(run, scenarios)
    finally:
        # A play that is under way ends when its cluster is stopped.
        pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """Unwind as on Ctrl-C, so that no server outlives the run."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
