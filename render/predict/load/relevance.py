"""Choose which of the Kustomizations that a walk left unbuilt the prediction has to see.

One stays unbuilt only if it is the same on both sides, nothing can delete it, nothing that
changes waits for it, and its text shows that it shares no namespace or name with what changes.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from render.kube.kinds import CRD, KUSTOMIZATION, NAMESPACE, SOURCE_GROUP
from render.kube.objects import ObjectId, dig, list_at
from render.predict.load.sources import source_of
from render.predict.load.walk import Walk
from render.predict.tree import Build, Manifest, Unit

_MAX_SEARCHES = 200_000
"""Past this, searching costs about as much as building."""


def build_what_matters(base: Walk, head: Walk, interim: Iterable[Build]) -> None:
    def wake(names: Iterable[ObjectId]) -> None:
        wanted = list(names)
        base.wake(wanted)
        head.wake(wanted)

    everything = base.units.keys() | head.units.keys()
    edited = {name for name in everything if base.jobs.get(name) != head.jobs.get(name)}
    unsettled = {
        name for name in everything if not _is_same(base.units.get(name), head.units.get(name))
    }
    passing = [found for build in interim for found in build.objects.values()]
    while True:
        wake(edited | unsettled)
        changed = passing + [
            found
            for name in edited | unsettled
            for found in _differences(base.units.get(name), head.units.get(name), name in unsettled)
        ]
        if not (more := _shaken(head.units, changed, unsettled) - unsettled):
            break
        unsettled |= more
    wake(_awaited(edited | unsettled, base.units, head.units))
    namespaces = {namespace for found in changed for namespace in _namespaces(found)}
    targets = {target for found in changed for target in _targets(found)}
    if (len(namespaces) + len(targets)) * len(head.unbuilt) > _MAX_SEARCHES:
        wake(everything)
    wake(
        name
        for name, text in head.unbuilt.items()
        if any(map(text.may_apply_to, namespaces)) or any(map(text.may_refer_to, targets))
    )
    wake(base.unbuilt.keys() ^ head.unbuilt.keys())


def drop_bystanders(base: Walk, head: Walk) -> None:
    """Leave out the unbuilt Kustomizations that no chain of `dependsOn` ties to any other."""
    neighbours: dict[ObjectId, list[ObjectId]] = {}
    for name, unit in (*head.units.items(), *base.units.items()):
        is_repeat = name in head.unbuilt and unit is base.units.get(name)
        for dependency in () if is_repeat else _dependencies(unit):
            neighbours.setdefault(name, []).append(dependency)
            neighbours.setdefault(dependency, []).append(name)
    bystanders = set(head.unbuilt)
    for walk in (base, head):
        for name, unit in walk.units.items():  # one that has a second owner stays too
            children = bystanders.intersection(unit.build.objects)
            bystanders -= {child for child in children if walk.units[child].parent != name}
    pending = [name for name in neighbours if name not in bystanders]
    for name in pending:
        tied = bystanders.intersection(neighbours[name])
        bystanders -= tied
        pending += tied
    for walk in (base, head):
        walk.units = {
            name: _without(unit, bystanders)
            for name, unit in walk.units.items()
            if name not in bystanders
        }


def _without(unit: Unit, names: set[ObjectId]) -> Unit:
    if names.isdisjoint(unit.build.objects):
        return unit
    objects = {name: found for name, found in unit.build.objects.items() if name not in names}
    return replace(unit, build=replace(unit.build, objects=objects))


def _dependencies(unit: Unit) -> Iterator[ObjectId]:
    for item in list_at(unit.kustomization.body, "spec", "dependsOn"):
        namespace = str(dig(item, "namespace") or unit.kustomization.id.namespace)
        yield ObjectId(*KUSTOMIZATION, namespace, str(dig(item, "name")))


def _is_same(old: Unit | None, new: Unit | None) -> bool:
    if old is None or new is None or old.parent != new.parent:
        return False
    return (
        old.kustomization is new.kustomization or old.kustomization.body == new.kustomization.body
    )


def _differences(old: Unit | None, new: Unit | None, all_of_it: bool) -> Iterator[Manifest]:
    before, after = (unit.build.objects if unit else {} for unit in (old, new))
    for ours, theirs in ((before, after), (after, before)):
        for name, found in ours.items():
            other = theirs.get(name)
            if (
                all_of_it
                or other is None
                or (other.body is not found.body and other.body != found.body)
            ):
                yield found


def _shaken(
    units: Mapping[ObjectId, Unit], changed: list[Manifest], unsettled: set[ObjectId]
) -> set[ObjectId]:
    """Kustomizations that may be deleted, or lose their source, although they stay as they are."""
    ids = {found.id for found in changed}
    if any(found.group_kind == CRD and "fluxcd" in found.name for found in ids):
        return set(units)
    namespaces = {found.name for found in ids if found.group_kind == NAMESPACE}
    has_sources = any(found.group == SOURCE_GROUP for found in ids)
    return {
        name
        for name, unit in units.items()
        if name in ids
        or name.namespace in namespaces
        or unit.parent in unsettled
        or (has_sources and source_of(unit.kustomization) in ids)
    }


def _awaited(waiting: set[ObjectId], *sides: Mapping[ObjectId, Unit]) -> set[ObjectId]:
    found, pending = set(waiting), list(waiting)
    for name in pending:
        for unit in filter(None, (units.get(name) for units in sides)):
            for dependency in _dependencies(unit):
                if dependency not in found:
                    found.add(dependency)
                    pending.append(dependency)
    return found


def _namespaces(found: Manifest) -> Iterator[str]:
    """Where the objects are that it can affect, or can refer to."""
    if found.id.group_kind == NAMESPACE:
        yield found.id.name
    elif found.id.group_kind != CRD:
        yield from filter(None, [found.id.namespace])
        yield from _namespaces_in(found.body)


def _targets(found: Manifest) -> Iterator[ObjectId]:
    """What another owner, or a user in another namespace, has to name."""
    yield found.id
    if found.id.group_kind == CRD:
        yield found.id._replace(name=str(dig(found.body, "spec", "group")))
    elif "." in found.id.group:  # its CRD may show that it has no namespace
        yield found.id._replace(namespace="")


def _namespaces_in(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _namespaces_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("namespace", "targetNamespace") and item and isinstance(item, str):
                yield item
            else:
                yield from _namespaces_in(item)
