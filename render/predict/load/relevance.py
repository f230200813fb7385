"""The shortcut: which of the deferred builds the prediction has to see after all.

One stays deferred only if it is the same on both sides, nothing can delete it, nothing that
changes waits for it, and its Mentions show that it shares no namespace or name with what changes.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from render.flux.helm_release import HelmRelease
from render.graph import reachable
from render.kube.data import holds_data
from render.kube.fillers import VALUE_KINDS, fills
from render.kube.kinds import CRD, HELM_RELEASE, NAMESPACE
from render.kube.objects import ObjectId, dig, is_same
from render.kube.stateful_sets import scaled_set
from render.predict.build.outcome import Deferred, Manifest, Touched, known_objects
from render.predict.load.tree import Applier, Appliers, Key

_MAX_SEARCHES = 200_000
"""Past this, searching costs about as much as building."""


def needed_builds(base: Appliers, head: Appliers, interim: Sequence[Applier]) -> set[Key]:
    """The deferred builds that what is built so far has ties to. Ask again until there are none."""
    deferred = {
        key: applier.build.mentions
        for side in (base, head)
        for key, applier in side.items()
        if isinstance(applier.build, Deferred)
    }
    pairs = {key: (base.get(key), head.get(key)) for key in base.keys() | head.keys()}
    edited = {key for key, (old, new) in pairs.items() if old and new and old.inputs != new.inputs}
    edited |= {key for key, old in base.items() if old.corrected is not None}
    edited |= {applier.key for applier in interim} & pairs.keys()
    unsettled = {key for key, (old, new) in pairs.items() if not _is_settled(old, new)}
    halves = {key for key, pair in pairs.items() if not all(map(_is_deferred, pair))}
    if first := deferred.keys() & (edited | unsettled | halves):
        return first
    passing = [found for applier in interim for found in known_objects(applier.build).values()]
    while True:
        changed = passing + [
            found for key in edited | unsettled for found in _changed(*pairs[key], key in unsettled)
        ]
        if not (more := _may_be_deleted(head, changed, unsettled) - unsettled):
            break
        unsettled |= more
    touched = _touched(changed, base, head)
    searches = (len(touched.namespaces) + len(touched.names)) * len(deferred)
    if searches > _MAX_SEARCHES or _unknown_dependencies(head) - _unknown_dependencies(base):
        return set(deferred)
    awaited = set(
        reachable(
            edited | unsettled,
            lambda key: [on for one in pairs.get(key, ()) if one for on in one.dependencies],
        )
    )
    return {key for key, text in deferred.items() if key in awaited or text.may_bear_on(touched)}


def _touched(changed: list[Manifest], base: Appliers, head: Appliers) -> Touched:
    namespaces = {namespace for found in changed for namespace in _namespaces(found)}
    names = {name for found in changed for name in _names(found)}
    before, after = (
        {name: found.body for applier in side.values() for name, found in applier.objects.items()}
        for side in (base, head)
    )
    filled = fills([*before.values(), *after.values()])
    for name in reachable((found.id for found in changed), lambda name: filled.get(name, ())):
        if name.group_kind in VALUE_KINDS:
            names.add(name)
            namespaces.update(filter(None, [name.namespace]))
    data = (found.id if holds_data(found.body) else scaled_set(found.body) for found in changed)
    moving = {n for n in data if n and n.namespace and not (n in before and n in after)}
    return Touched(namespaces, names.union(_other_owners(moving, base, head) if moving else ()))


def _other_owners(data: set[ObjectId], base: Appliers, head: Appliers) -> Iterator[ObjectId]:
    """Name the releases whose charts may have that data too, or their whole Namespace.

    An upgrade must stay quick, so its data is only looked for in a release that it is named after.
    """
    staying = {key: new.spec for key, new in head.items() if key in base}
    releases = {key: spec for key, spec in staying.items() if isinstance(spec, HelmRelease)}
    upgraded = data & {
        name for key in releases for side in (base, head) for name in side[key].objects
    }
    yield from (ObjectId(*NAMESPACE, "", name.namespace) for name in data - upgraded)
    for key, release in releases.items():
        named, namespace, _ = release.target
        if any(name.namespace == namespace and named in name.name for name in upgraded):
            yield key.id


def _is_settled(old: Applier | None, new: Applier | None) -> bool:
    if old is None or new is None:
        return False
    return old.parent == new.parent and is_same(old.manifest.body, new.manifest.body)


def _is_deferred(applier: Applier | None) -> bool:
    return applier is not None and isinstance(applier.build, Deferred)


def _changed(old: Applier | None, new: Applier | None, all_of_it: bool) -> Iterator[Manifest]:
    before, after = (applier.objects if applier else {} for applier in (old, new))
    # Helm can delete what both sides have, as when it reinstalls.
    all_of_it = all_of_it or (old is not None and old.key.id.group_kind == HELM_RELEASE)
    for ours, theirs in ((before, after), (after, before)):
        for name, found in ours.items():
            other = theirs.get(name)
            if all_of_it or other is None or not is_same(other.body, found.body):
                yield found


def _may_be_deleted(appliers: Appliers, changed: list[Manifest], unsettled: set[Key]) -> set[Key]:
    """Appliers that may be deleted, or lose their source, although they stay as they are."""
    ids = {found.id for found in changed}
    if any(found.group_kind == CRD and "fluxcd" in found.name for found in ids):
        return set(appliers)
    namespaces = {found.name for found in ids if found.group_kind == NAMESPACE}
    return {
        key
        for key, applier in appliers.items()
        if key.id in ids
        or key.id.namespace in namespaces
        or applier.parent in unsettled
        or applier.spec.source in ids
    }


def _unknown_dependencies(side: Appliers) -> set[Key]:
    """Whether a new one can exist depends on what any build at all may hide."""
    return {key for applier in side.values() for key in applier.dependencies} - side.keys()


def _namespaces(found: Manifest) -> Iterator[str]:
    """Where the objects are that it can affect, or can refer to."""
    if found.id.group_kind == NAMESPACE:
        yield found.id.name
    elif found.id.group_kind != CRD:
        yield from filter(None, [found.id.namespace])
        yield from _namespaces_in(found.body)


def _names(found: Manifest) -> Iterator[ObjectId]:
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
            if (
                key in ("namespace", "targetNamespace", "storageNamespace")
                and item
                and isinstance(item, str)
            ):
                yield item
            else:
                yield from _namespaces_in(item)
