"""What each stage holds of each Project, and how far it is behind the stage before."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.bundle import Bundle
from render.estate.environments import Environment
from render.estate.files import EstateFiles
from render.estate.members import members
from render.estate.platform import Platform
from render.estate.promotion.pins import Pin, content_hash, copy_of, pin_folders, read_pin
from render.estate.read import Estate

Content = Mapping[str, bytes]


class StageState(StrEnum):
    CURRENT = "current"
    BEHIND = "behind"
    NOT_PROMOTED = "not-promoted"
    REMOVAL_PENDING = "removal-pending"
    ABSENT = "absent"


class Progress(NamedTuple):
    project: str
    environment: Environment
    state: StageState
    clusters: list[str]
    """Where it is rendered, or would be once promoted. Empty if it is not enabled."""
    hash: str | None
    files: list[str]
    """Those in which the stage differs from the specs."""
    promotable: bool
    """Whether the stage before holds something else."""
    history: Mapping[str, str]


class Stages:
    """Pins are read, and verified, only when they are asked for."""

    def __init__(
        self, files: EstateFiles, platform: Platform, projects: Mapping[str, Bundle]
    ) -> None:
        self.platform = platform
        self.projects = projects
        self.folders = pin_folders(files)
        self._files = files
        self._pins: dict[tuple[str, str], Pin] = {}
        self._copies: dict[str, Content] = {}

    def names(self) -> list[str]:
        pinned = (name for stage, name in self.folders if self.is_pinned(stage))
        return sorted({*self.projects, *pinned})

    def is_pinned(self, stage: str) -> bool:
        environment = self.platform.environments.get(stage)
        return bool(environment and environment.promote_from)

    def pin(self, stage: str, name: str) -> Pin | None:
        key = stage, name
        if key in self.folders and key not in self._pins:
            self._pins[key] = read_pin(self._files, stage, name, self.folders[key])
        return self._pins.get(key)

    def specs(self, name: str) -> Content | None:
        if name in self.projects and name not in self._copies:
            self._copies[name] = copy_of(self.projects[name])
        return self._copies.get(name)

    def held(self, stage: str, name: str) -> Content | None:
        if not self.is_pinned(stage):
            return self.specs(name)
        return pin.files if (pin := self.pin(stage, name)) else None


def progress(stages: Stages, estate: Estate) -> Iterator[Progress]:
    """By Project, then by stage."""
    placed = {
        stage: members(
            estate, environment, {**estate.projects, **estate.pinned.get(stage, {})}, Problems()
        ).placements
        for stage, environment in stages.platform.environments.items()
    }
    for name in stages.names():
        latest = stages.specs(name)
        for stage, environment in stages.platform.environments.items():
            held = stages.held(stage, name)
            offered = stages.held(environment.promote_from or stage, name)
            pin = stages.pin(stage, name) if environment.promote_from else None
            yield Progress(
                project=name,
                environment=environment,
                state=_state(held, latest),
                clusters=[placement.cluster for placement in placed[stage].get(name, ())],
                hash=content_hash(held) if held else None,
                files=differing(held, latest) if held and latest else [],
                promotable=offered != held and (offered is not None or latest is None),
                history=pin.history if pin else {},
            )


def differing(one: Content, other: Content) -> list[str]:
    return sorted(path for path in {*one, *other} if one.get(path) != other.get(path))


def _state(held: Content | None, latest: Content | None) -> StageState:
    if latest is None:
        return StageState.REMOVAL_PENDING if held else StageState.ABSENT
    if held is None:
        return StageState.NOT_PROMOTED
    return StageState.CURRENT if held == latest else StageState.BEHIND
