"""Make a seed's scenario: a fleet, perhaps an earlier merge that has not landed, and a change."""

import copy
from dataclasses import dataclass, field
from random import Random

from tests.conformance.random_changes import edits
from tests.conformance.random_changes.files import registry_files, repository_files
from tests.conformance.random_changes.fleet import Fleet, random_fleet
from tests.support.scenarios import Scenario, parse_scenario

_SIDES = ("first", "earlier", "before", "after")
_WORTH_HOLDING = [
    *(edits.remove_claim, edits.toggle_mark, edits.toggle_keep, edits.remove_release),
    *(edits.switch_persistence_off, edits.rename_claim_in_chart, edits.toggle_keep_in_chart),
]
_REFUSED = [edits.refuse_upgrade, edits.change_claim]


@dataclass
class _History:
    """The fleet at each commit, and the one that is being edited."""

    dice: Random
    draft: Fleet
    commits: list[Fleet] = field(default_factory=list)
    story: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)

    def edit(self, among: list[edits.Edit] = edits.EDITS) -> None:
        self.draft, name = edits.edited(self.draft, self.dice, among)
        self.story.append(name)

    def commit(self) -> None:
        self.commits.append(copy.deepcopy(self.draft))
        self.story.append("COMMIT")


def random_scenario(seed: int) -> Scenario:
    return parse_scenario(_tag(seed), scenario_text(seed))


def scenario_text(seed: int) -> str:
    dice = Random(seed)
    history = _History(dice, random_fleet(dice, _tag(seed)))
    history.commit()
    if dice.random() < 0.3:
        dice.choice((_suspended_merge, _refused_merge, _skipped_merge))(history)
        count = dice.randint(0, 1) or int(history.draft == history.commits[-1])
    else:
        count = dice.randint(1, 3)
    for _ in range(count):
        history.edit()
    history.commit()
    sections = {"expect": ""} | _files(history.commits)
    if history.steps:
        sections["play/steps"] = "".join(f"{step}\n" for step in history.steps)
    description = f"Seed {seed}: {', '.join(history.story[1:-1])}.\n"
    return description + "".join(f"-- {name} --\n{text}" for name, text in sections.items())


def _tag(seed: int) -> str:
    """Pad it, so that no tag is part of another."""
    return f"s{seed:06}"


def _suspended_merge(history: _History) -> None:
    """Merge an edit while an applier is suspended. The change resumes it."""
    history.edit([edits.toggle_suspension])
    history.commit()
    history.edit(_WORTH_HOLDING)
    history.commit()
    for applier in (*history.draft.releases, *history.draft.folders.values()):
        applier.spec.pop("suspend", None)
    history.story.append("resume")


def _refused_merge(history: _History) -> None:
    """Merge an edit beside one that the API server may refuse. The change reverts that one."""
    history.edit(_WORTH_HOLDING)
    acceptable = history.draft
    history.edit(_REFUSED)
    history.commit()
    history.draft = acceptable
    history.story.append("revert the last edit")


def _skipped_merge(history: _History) -> None:
    """Merge an edit that the source never serves by itself."""
    history.edit(_WORTH_HOLDING)
    history.commit()
    history.story.append("which the source skips")
    history.steps = ["publish earlier", "record", "publish after"]


def _files(commits: list[Fleet]) -> dict[str, str]:
    trees = dict(zip(_SIDES[-len(commits) :], map(repository_files, commits), strict=True))
    sections = {}
    for side, files in trees.items():
        for path, text in files.items():
            is_shared = all(other.get(path) == text for other in trees.values())
            sections[f"{'both' if is_shared else side}/{path}"] = text
    for fleet in commits:
        # A published version never changes.
        sections = {f"registry/{k}": v for k, v in registry_files(fleet).items()} | sections
    return dict(sorted(sections.items()))
