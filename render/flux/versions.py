"""The versions of images and charts that an object names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import Any

from render.kube.kinds import CRD, HELM_RELEASE, SOURCE_GROUP
from render.kube.objects import Body, dig, group_kind

_IMAGE_FIELDS = ("image", "imageName")
_IMAGE = re.compile(r"(?P<name>[^\s@]+?)[:@](?P<version>[^\s/:@]+(?:@\w+)?(?::[0-9a-f]{32,})?)")


class Versioned(StrEnum):
    CHART = "chart"
    ARTIFACT = "artifact"
    IMAGE = "image"


Versions = dict[tuple[Versioned, str], set[str]]
"""By kind and name."""


def versions_in(body: Body | None, is_opened: bool = False) -> Versions:
    found: Versions = defaultdict(set)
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
