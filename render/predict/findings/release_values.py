"""What a release's values show of its storage, for the findings on charts that are not opened."""

import re

from render.kube.objects import Body
from render.kube.quantities import parse_quantity
from render.predict.build.helm.hints import (
    Hints,
    ValuesPath,
    claim_settings,
)
from render.predict.findings.wording import (
    listed,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.index import Index
from render.predict.model.result import ClusterResult


def hints_of(side: Index, key: Key, body: Body | None = None) -> Hints:
    return Hints.of(body or side.body(key), lambda name: side.body(Key(name, key.remote)) or None)


def doubt_about_upgrade(result: ClusterResult, release: Key) -> str | None:
    """Say why the change to a release that is not opened may cost data, if its values show that."""
    if why_disposable(result.base.body(release)):
        return None
    return _doubt(hints_of(result.base, release), next_hints(result, release))


def next_hints(result: ClusterResult, release: Key) -> Hints:
    """Read the values of the next upgrade, also if a suspension still holds them back."""
    changed, live = result.objects.get(release), result.live(release)
    is_held_up = changed is not None and changed.held_by is not None
    return hints_of(result.head, release, live.body if live and not is_held_up else None)


def _is_major_step(old: Hints, new: Hints) -> bool:
    """Count a minor step below 1.0 too, if the release has storage."""
    was, now = (re.findall(r"\d+", hints.version)[:2] for hints in (old, new))
    if not (was and now) or old.chart != new.chart:
        return False
    return was[0] != now[0] or (was[0] == "0" and was != now and bool(old.storage))


def _may_be_refused(old: Hints, new: Hints, path: ValuesPath) -> bool:
    """A claim can only grow, and a claim template cannot change at all."""
    if claim_settings(old.values, path) != claim_settings(new.values, path):
        return True
    size = parse_quantity(old.storage[path]) or 0
    wanted = parse_quantity(new.storage[path]) or 0
    return wanted != size if is_in_template(path) else 0 < wanted < size


def _doubt(old: Hints, new: Hints) -> str | None:
    if _is_major_step(old, new):
        return f"The major step from {old.version} to {new.version} may rename or drop its PVCs"
    staying = sorted(old.storage.keys() & new.storage.keys())
    for path in staying:
        if _may_be_refused(old, new, path):
            return f"The API server may refuse the new size, class or mode at {'.'.join(path)}"
    added = {path: size for path, size in new.storage.items() if path not in old.storage}
    if any(path[:-1] == other[:-1] for path in added for other in staying):
        return f"Some charts rename a PVC when another is added, as at {storage_places(added)}"
    return None


def is_in_template(path: ValuesPath) -> bool:
    return "volumeclaimtemplate" in ".".join(path).lower()


def storage_places(storage: dict[ValuesPath, str]) -> str:
    return listed(
        ".".join(path) + (f" ({size})" if size else "") for path, size in sorted(storage.items())
    )
