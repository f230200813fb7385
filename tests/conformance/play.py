"""Play a scenario on the running controllers, with each revision as a real commit."""

import re
import shlex
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.conformance.lab.artifacts import Files
from tests.conformance.lab.cluster import Cluster
from tests.conformance.lab.kubelet import BROKEN
from tests.conformance.lab.objects import Body
from tests.conformance.lab.provisioner import storage_class
from tests.conformance.lab.sync import State, Sync, syncing
from tests.support.commands import git, write_files
from tests.support.scenarios import Scenario

Diff = Callable[[Path, list[str], Path | None], Body]
"""Runs `render diff` in a folder, with arguments and a kubeconfig, and gives its report."""

_SUSPENDED = "suspend: true"
_BOOTSTRAP = "/flux-system/gotk-sync.yaml"


@dataclass(frozen=True)
class Played:
    """What happened on one cluster of a scenario."""

    scenario: Scenario
    cluster: str
    repository: Path
    arguments: list[str]
    """Those of the `render diff` that judges the change."""
    live_report: Body
    start: State
    end: State


def play(
    cluster: Cluster, scenario: Scenario, folder: Path, diff: Diff, tag: str = ""
) -> list[Played]:
    """Play it once for each cluster that it has. With a tag, it leaves other objects alone."""
    trees = revisions(scenario)
    repository = folder / "repository"
    commits = _commit_all(repository, trees)
    arguments = [commits["before"], commits["after"], *scenario.flags]
    if scenario.charts:
        arguments += ["--charts", str(write_files(folder / "charts", scenario.charts))]
    played = []
    for path in sorted(path for path in scenario.before if path.endswith(_BOOTSTRAP)):
        name = path.removesuffix(_BOOTSTRAP).rpartition("/")[2]
        live = [*arguments, "--live", f"{name}=test"]
        with syncing(cluster, scenario.charts, tag) as sync:
            sync.provide(*_storage_classes(scenario))
            sync.bootstrap(next(tree[path] for tree in trees.values() if path in tree))
            player = _Player(cluster, sync, trees, commits)
            ahead, from_change = _around_the_change(steps(scenario))
            player.play(ahead)
            report = diff(repository, live, cluster.api.plane.kubeconfig)
            player.play(from_change)
            if player.recorded is None:
                raise ValueError("the steps never say `record`")
            states = player.recorded, sync.state()
        played.append(Played(scenario, name, repository, arguments, report, *states))
    return played


@dataclass
class _Player:
    cluster: Cluster
    sync: Sync
    trees: dict[str, Files]
    commits: dict[str, str]
    recorded: State | None = None

    def play(self, steps: list[str]) -> None:
        for step in steps:
            self._step(shlex.split(step))

    def _step(self, words: list[str]) -> None:
        match words:
            case ["publish", side] if side == next(iter(self.trees)):
                self.sync.start(self.trees[side], self.commits[side])
            case ["publish", side] if side in self.trees:
                self.sync.push(self.trees[side], self.commits[side])
                self.sync.settle()
            case ["push", side] if side in self.trees:
                self.sync.push(self.trees[side], self.commits[side])
            case ["settle"]:
                self.sync.settle()
            case ["record"]:
                self.recorded = self.sync.state()
            case ["kubectl", *arguments]:
                self.cluster.api.plane.kubectl(*arguments)
            case ["sleep", seconds]:
                time.sleep(float(seconds))
            case _:
                raise ValueError(f"not a step: {shlex.join(words)}")


def _around_the_change(steps: list[str]) -> tuple[list[str], list[str]]:
    for index, step in enumerate(steps):
        if step in ("push after", "publish after"):
            return steps[:index], steps[index:]
    raise ValueError("the steps never say `publish after`")


def revisions(scenario: Scenario) -> dict[str, Files]:
    """Give the trees by side, oldest first. What is suspended in the base has run before that."""
    past = scenario.past
    if not past and not scenario.steps:
        running = {
            path: text.replace(_SUSPENDED, "suspend: false")
            for path, text in scenario.before.items()
        }
        past = {} if running == scenario.before else {"earlier": running}
    return past | {"before": scenario.before, "after": scenario.after}


def steps(scenario: Scenario) -> list[str]:
    *ahead, last = (f"publish {side}" for side in revisions(scenario))
    return scenario.steps or [*ahead, "record", last]


def is_shown_by_git(scenario: Scenario) -> bool:
    """Tell whether Git alone explains the cluster that the change meets."""
    ahead, _ = _around_the_change(steps(scenario))
    is_by_hand = any(re.match("push|kubectl (?!.*\\b(get|wait) )", step) for step in ahead)
    has_landed = all(f"publish {side}" in ahead for side in [*scenario.past, "before"])
    is_healthy = not any(f":{BROKEN}" in text for text in scenario.before.values())
    return has_landed and is_healthy and not is_by_hand


def _storage_classes(scenario: Scenario) -> list[Body]:
    """Give the usual two, but for one that the scenario has itself."""
    texts = "\n".join([*scenario.before.values(), *scenario.after.values()])
    declared = re.findall(r"kind: StorageClass\W+metadata\W+name: ([\w-]+)", texts)
    usual = [storage_class("standard", is_default=True), storage_class("fast")]
    return [body for body in usual if body["metadata"]["name"] not in declared]


def _commit_all(repository: Path, trees: dict[str, Files]) -> dict[str, str]:
    """Make one commit of each tree, and give the commits by side."""
    stream = bytearray()
    for number, (side, files) in enumerate(trees.items()):
        header = f"commit refs/heads/main\ncommitter lab <lab@example.com> {number + 1} +0000\n"
        stream += header.encode() + _data(side) + b"deleteall\n"
        for path, text in files.items():
            stream += f"M 644 inline {path}\n".encode() + _data(text)
    repository.mkdir(parents=True)
    git(repository, "init", "--quiet", "--initial-branch=main", "--template=")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repository, input=stream, check=True)
    git(repository, "reset", "--quiet", "--hard")
    return dict(zip(trees, git(repository, "rev-list", "--reverse", "main").split(), strict=True))


def _data(text: str) -> bytes:
    content = text.encode()
    return b"data %d\n%b\n" % (len(content), content)
