"""Carry pins over to an environment's new name.

A pin's copies never change, so they keep the override under the old name. The pin says which.
"""

from render.diagnostics import Code, refusal
from render.estate.bundle import Bundle
from render.estate.environments import Environment
from render.estate.pins.record import Pin
from render.estate.promotion.stages import Stages, bundle_of
from render.layout import PINS


def name_at_revision(target: Environment, now: Stages, then: Stages) -> str:
    """Find what the target was called: the one stage that is gone, and was where the target is."""
    if target.name in then.environments:
        return target.name
    gone = [
        environment
        for name, environment in then.environments.items()
        if environment.promote_from and name not in now.environments
    ]
    alike = [
        environment.name
        for environment in gone
        if environment.clusters.keys() == target.clusters.keys()
        and environment.suffix == target.suffix
    ]
    return alike[0] if len(alike) == 1 else target.name


def with_former_name(pin: Pin, stages: Stages, *candidates: str | None) -> Pin:
    """Note which of the `candidates`, if any, is the name of the pin's override."""
    formers = [name for name in candidates if name and name not in stages.environments]
    if not formers:
        _refuse_lost_override(pin, stages)
        return pin
    overrides = _override_names(bundle_of(pin))
    names = [name for name in (pin.environment, *formers) if name in overrides]
    return pin._replace(former_environment=names[0]) if names and names[0] in formers else pin


def _refuse_lost_override(pin: Pin, stages: Stages) -> None:
    """Refuse copies from before a rename, where nothing tells which override is the stage's."""
    today = stages.projects.get(pin.project)
    if not today or pin.environment not in _override_names(today):
        return
    overrides = _override_names(bundle_of(pin))
    unknown = sorted(overrides - stages.environments.keys())
    if pin.environment in overrides or not unknown:
        return
    current = stages.sound_pin(pin.environment, pin.project)
    if not current or pin.environment in _override_names(bundle_of(current)):
        cause = (
            f"this version of '{pin.project}' has an override for '{unknown[0]}', which is no "
            f"environment now, and none for '{pin.environment}'"
        )
        fix = "promote today's spec through the earlier stages first"
        raise refusal(None, Code.PROMOTION_REFUSED, cause, fix)


def _override_names(bundle: Bundle) -> set[str]:
    return set(bundle.project.data.get("environments", ()))


def refuse_half_a_rename(stages: Stages, carried_over: str | None) -> None:
    """Refuse to go on while pins have lost their environment, and a stage has no pins.

    The promotion would delete what ran there, and empty the stage or give it unreleased specs.
    """
    with_pins = {stage for stage, _ in stages.folders}
    orphaned = sorted(with_pins - stages.environments.keys() - {carried_over})
    empty = [name for name in stages.environments if stages.is_pinned(name)]
    empty = [name for name in empty if name not in with_pins]
    if orphaned and empty:
        old, new = f"{PINS}/{orphaned[0]}", f"{PINS}/{empty[0]}"
        cause = f"{old} belongs to no environment, and '{empty[0]}' has no pins"
        fix = f"after a rename, run: git mv {old} {new}. Otherwise: git rm -r {old}"
        raise refusal(None, Code.PROMOTION_REFUSED, cause, fix)
