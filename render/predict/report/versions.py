"""The versions of images and charts that a change sets."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from render.kube.kinds import CRD, HELM_RELEASE, SOURCE_GROUP
from render.kube.marks import ENVIRONMENT
from render.kube.objects import Body, ObjectId, dig, group_kind, labels
from render.predict.report.masking import TOKEN, Masker
from render.predict.secret_values import HIDDEN
from render.predict.verdict import Action, Change

_APPLIED = (Action.CREATED, Action.CONFIGURED, Action.RECREATED)
_IMAGE_FIELDS = ("image", "imageName")
_IMAGE = re.compile(r"(?P<name>[^\s@]+?)[:@](?P<version>[^\s/:@]+(?:@\w+)?(?::[0-9a-f]{32,})?)")


class Versioned(StrEnum):
    CHART = "chart"
    ARTIFACT = "artifact"
    IMAGE = "image"


_Versions = dict[tuple[Versioned, str], set[str]]
"""By kind and name."""


@dataclass(frozen=True, slots=True)
class VersionChange:
    cluster: str
    environment: str | None
    kind: Versioned
    name: str
    old: str | None
    new: str
    objects: tuple[ObjectId, ...]


def version_changes(changes: Sequence[Change], masker: Masker) -> list[VersionChange]:
    """List upgrades before what is new, and charts before images."""
    opened = {(change.cluster, change.release) for change in changes if change.release}
    environments = {(change.cluster, change.id): _environment(change) for change in changes}
    replaced: dict[tuple[str, str | None], _Versions] = defaultdict(lambda: defaultdict(set))
    edits = []
    for change in changes:
        environment = environments.get((change.cluster, change.release or change.id))
        where = change.cluster, environment and masker.name(environment)
        before, after = _versions(change, (change.cluster, change.id) in opened, masker)
        if change.action is Action.DELETED:
            for subject, versions in before.items():
                replaced[where][subject] |= versions
        elif change.action in _APPLIED:
            edits.append((where, change.id, before, after))

    objects = defaultdict(list)
    for where, id, before, after in edits:
        for subject, versions in after.items():
            # An object that is renamed has its old version in the one that is deleted.
            had = before.get(subject) or replaced[where][subject]
            old = _shown(", ".join(sorted(had - versions or had))) or None
            for new in sorted(versions - had):
                objects[(*where, *subject, old, _shown(new))].append(id)
    found = [
        VersionChange(cluster, environment, kind, _shown(name), old, new, tuple(ids))
        for (cluster, environment, kind, name, old, new), ids in objects.items()
    ]
    kinds = list(Versioned)
    return sorted(found, key=lambda one: (not one.old, kinds.index(one.kind), one.name))


def _environment(change: Change) -> str | None:
    name = labels(change.after or change.before or {}).get(ENVIRONMENT)
    return str(name) if name else None


def _shown(text: str) -> str:
    return TOKEN.sub(HIDDEN, text)


def _versions(change: Change, is_opened: bool, masker: Masker) -> tuple[_Versions, _Versions]:
    """Read both sides of a change. Masking is slow, so it waits until they are known to differ."""
    sides = change.before, change.after
    before, after = (_versions_in(body, is_opened) for body in sides)
    if before == after:
        return {}, {}
    before, after = (_versions_in(body and masker.mask(body), is_opened) for body in sides)
    return before, after


def _versions_in(body: Body | None, is_opened: bool) -> _Versions:
    found: _Versions = defaultdict(set)
    if not body or group_kind(body) == CRD:
        return found
    for kind, name, version in _named_by_flux(body):
        if isinstance(name, str) and version is not None:
            found[kind, name].add(str(version))
    if not is_opened:  # an opened chart shows the images that it really runs
        for name, version in _images(body.get("spec")):
            found[Versioned.IMAGE, name or str(dig(body, "metadata", "name"))].add(version)
    return found


def _named_by_flux(body: Body) -> Iterator[tuple[Versioned, Any, Any]]:
    spec = body.get("spec")
    if group_kind(body) == HELM_RELEASE:
        chart = dig(spec, "chart", "spec")
        yield Versioned.CHART, dig(chart, "chart"), dig(chart, "version")
    elif group_kind(body) == (SOURCE_GROUP, "HelmChart"):
        yield Versioned.CHART, dig(spec, "chart"), dig(spec, "version")
    elif group_kind(body) == (SOURCE_GROUP, "OCIRepository"):
        is_chart = "helm" in str(dig(spec, "layerSelector", "mediaType"))
        wanted = dig(spec, "ref", "semver") or dig(spec, "ref", "tag")
        version = "@".join(str(part) for part in (wanted, dig(spec, "ref", "digest")) if part)
        kind = Versioned.CHART if is_chart else Versioned.ARTIFACT
        yield kind, str(dig(spec, "url")).removeprefix("oci://"), version or None


def _images(value: Any) -> Iterator[tuple[str, str]]:
    """Find images in any kind of object, written as one text or in parts as charts' values do."""
    if isinstance(value, list):
        for item in value:
            yield from _images(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _IMAGE_FIELDS:
                yield from _image(item)
            yield from _images(item)


def _image(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and (found := _IMAGE.fullmatch(value)):
        yield found["name"], found["version"]
    elif isinstance(value, dict):
        name = "/".join(_scalars(value, "registry", "repository"))
        if version := "@".join(_scalars(value, "tag", "digest")):
            yield name, version


def _scalars(mapping: Body, *keys: str) -> list[str]:
    values = (mapping.get(key) for key in keys)
    return [str(value) for value in values if value and isinstance(value, str | int | float)]
