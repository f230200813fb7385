"""Carry pins over to an environment's new name.

A pin's copies never change, so they keep the override under the old name. The pin says which.
"""

from render.diagnostics import Code, refusal
from render.estate.environments import Environment
from render.estate.promotion.pins import Pin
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
    """Note which of the `candidates` names the pin's override. Refuses to lose the override."""
    current = stages.projects.get(pin.project)
    expects_override = current and pin.environment in current.project.data.get("environments", ())
    formers = [name for name in candidates if name and name not in stages.environments]
    if not formers and not expects_override:
        return pin
    overrides = bundle_of(pin).project.data.get("environments", {})
    if pin.environment in overrides:
        return pin
    for name in formers:
        if name in overrides:
            return pin._replace(former_environment=name)
    unknown = sorted(overrides.keys() - stages.environments.keys())
    if unknown and not formers:
        cause = (
            f"this version of '{pin.project}' has an override for '{unknown[0]}', which is no "
            f"environment now, and none for '{pin.environment}'"
        )
        fix = "promote today's spec through the earlier stages first"
        raise refusal(None, Code.PROMOTION_REFUSED, cause, fix)
    return pin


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
