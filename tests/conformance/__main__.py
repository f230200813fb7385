"""Play scenario files or random changes on Flux's controllers, and compare with `render diff`."""

import argparse
import contextlib
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.conformance.compare import lost, unseen_by_git
from tests.conformance.lab.cluster import running_cluster
from tests.conformance.play import Played, is_shown_by_git
from tests.conformance.random_changes.scenario import random_scenario, scenario_text
from tests.conformance.runs import Outcome, Runner, stopping_on_sigterm
from tests.support.scenarios import LOST, read_scenario


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="a scenario, or a folder of them")
    add("--seeds", metavar="FROM:TO", help="play these random changes, on one cluster")
    add("--at-once", type=int, metavar="N", help="random changes (10), or clusters for files (1)")
    add("--keep", type=Path, metavar="FOLDER", help="for logs, commits and seeds that disagree")
    add("-v", "--verbose", action="store_true", help="tell more; the default for one file")
    arguments = parser.parse_args()
    if bool(arguments.files) == bool(arguments.seeds):
        parser.error("give either files or --seeds")
    for path in arguments.files:
        if not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def outcomes(arguments: argparse.Namespace, running: contextlib.ExitStack) -> Iterator[Outcome]:
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=arguments.keep.resolve()))
    else:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
    runner = running.enter_context(contextlib.closing(Runner(folder)))
    if arguments.seeds:
        seeds = range(*map(int, arguments.seeds.split(":")))
        cluster = running.enter_context(running_cluster(folder / "cluster"))
        return runner.together(cluster, map(random_scenario, seeds), arguments.at_once or 10)
    files = [file for path in arguments.files for file in sorted(path.rglob("*.txt")) or [path]]
    scenarios = [read_scenario(file) for file in files]
    clusters = [
        running.enter_context(running_cluster(folder / f"cluster-{number}"))
        for number in range(arguments.at_once or 1)
    ]
    return runner.in_turn(clusters, scenarios)


def show(outcome: Outcome, is_verbose: bool) -> None:
    print(f"{outcome.scenario.name}: {'DISAGREES' if outcome.faults else 'agrees'}")
    for played in outcome.plays if is_verbose else []:
        _show_play(played, outcome)
    for fault in outcome.faults:
        print(f"  ! {fault}")
    for played in outcome.plays:
        for fault in unseen_by_git(played, outcome.git_report):
            print(f"  ~ Flux was stuck at the start. Without --live: {fault}")
    sys.stdout.flush()


def _show_play(played: Played, outcome: Outcome) -> None:
    print(f"  Flux on {played.cluster} lost: {', '.join(sorted(lost(played))) or 'nothing'}")
    for when, state in (("before", played.start), ("after", played.end)):
        for name, message in state.not_ready.items():
            print(f"    not ready {when}: {name}: {message[:300]}")
    for command, report in (("diff", outcome.git_report), ("diff --live", played.live_report)):
        predicted = [
            change["id"] + ("" if change["certain"] else " (uncertain)")
            for change in report.get("changes", [])
            if change["action"] in LOST and change["cluster"] == played.cluster
        ]
        print(f"  render {command} loses: {', '.join(predicted) or 'nothing'}")
        for finding in report.get("findings", []):
            print(f"    {finding['severity']}[{finding['code']}] {finding['id']}")
    if not is_shown_by_git(played.scenario):
        print("  Git does not show this cluster's state, so only --live is judged.")


def tally(outcome: Outcome) -> Counter[str]:
    counts = Counter({"scenarios": 1, "disagree": int(bool(outcome.faults))})
    for played in outcome.plays:
        counts["objects lost"] += len(lost(played))
        counts["claims lost"] += sum(
            name.startswith("PersistentVolumeClaim/") for name in lost(played)
        )
        counts["start not ready"] += bool(played.start.not_ready)
        counts["of those guessed wrongly from Git"] += bool(
            unseen_by_git(played, outcome.git_report)
        )
        counts["end not ready"] += bool(played.end.not_ready)
    return counts


def main() -> int:
    arguments, counts = parse_arguments(), Counter[str]()
    is_one_file = len(arguments.files) == 1 and arguments.files[0].is_file()
    with stopping_on_sigterm(), contextlib.ExitStack() as running:
        for outcome in outcomes(arguments, running):
            show(outcome, arguments.verbose or is_one_file)
            counts.update(tally(outcome))
            if outcome.faults and arguments.seeds and arguments.keep:
                name = outcome.scenario.name
                (arguments.keep / f"{name}.txt").write_text(scenario_text(int(name[1:])))
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return 1 if counts["disagree"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (pytest.skip.Exception, pytest.fail.Exception) as missing:
        sys.exit(f"{missing.msg}\nRun this as `make play ARGS=...`, after `make tools`.")
    except KeyboardInterrupt:
        sys.exit(130)
