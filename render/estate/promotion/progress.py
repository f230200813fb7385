"""How far each stage of each Project is behind the specs."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.members import members
from render.estate.pins.record import Content, Pin
from render.estate.promotion.stages import Stages, differing_files
from render.estate.read import Estate


class StageState(StrEnum):
    CURRENT = "current"
    BEHIND = "behind"
    NOT_PROMOTED = "not-promoted"
    REMOVAL_PENDING = "removal-pending"
    ABSENT = "absent"


class Progress(NamedTuple):
    project: str
    environment: str
    state: StageState
    clusters: list[str]
    """Where it is rendered, or would be once promoted. Empty if it is not enabled."""
    hash: str | None
    files: list[str]
    """Those in which the stage differs from the specs."""
    promotable: bool
    """Whether the stage before offers something else."""
    pin: Pin | None


def progress(stages: Stages, estate: Estate) -> Iterator[Progress]:
    """Compare each stage with the specs: by Project, then by stage."""
    placed = {}
    for stage, environment in stages.environments.items():
        bundles = {**estate.projects, **estate.pinned.get(stage, {})}
        placed[stage] = members(estate, environment, bundles, Problems()).placements
    for name in stages.names():
        latest = stages.specs(name)
        for stage, environment in stages.environments.items():
            held = stages.held(stage, name)
            offered = stages.offered(environment, name)
            yield Progress(
                project=name,
                environment=stage,
                state=_state(held, latest),
                clusters=[placement.cluster for placement in placed[stage].get(name, ())],
                hash=held.hash if held else None,
                files=differing_files(held, latest) if held and latest else [],
                promotable=offered != held and (offered is not None or latest is None),
                pin=stages.pin(stage, name) if environment.promote_from else None,
            )


def _state(held: Content | None, latest: Content | None) -> StageState:
    if latest is None:
        return StageState.REMOVAL_PENDING if held else StageState.ABSENT
    if held is None:
        return StageState.NOT_PROMOTED
    return StageState.CURRENT if held == latest else StageState.BEHIND
