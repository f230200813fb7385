"""What a release's values suggest when its chart is not at hand. An opened chart overrules it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

from render.flux.helm_release import RESOURCE_POLICY, HelmRelease, ValuesReference
from render.kube.kinds import CLAIM
from render.kube.objects import Body, dig, mapping_at
from render.predict.build.helm.request import request_of
from render.predict.build.helm.values import Find, Values, values_of
from render.predict.errors import BuildError, OpaqueError

ValuesPath = tuple[str, ...]

_STORAGE_KEY = re.compile(r"persist|storage|pvc|volumeclaim|^(data)?volumes?$", re.IGNORECASE)
_SWITCH_KEY = re.compile(r"(persistence|persistentvolume(claim)?|pvc|datastorage)$", re.IGNORECASE)
_BORROWED_KEY = re.compile(r"existing.*(claim|pvc|volume)|^claimName$", re.IGNORECASE)
_NO_CLAIM_KEY = re.compile(r"^ephemeral|workvolumeclaim|storageclass(es)?$|location", re.IGNORECASE)
_CLAIM_FIELDS = ("size", "storageClass", "storageClassName", "accessMode", "accessModes")
_OTHER_VOLUMES = re.compile(
    r"emptydir|hostpath|nfs|configmap|secret|custom|image|ephemeral|memory|s3|gcs", re.IGNORECASE
)


class Hints(NamedTuple):
    release: HelmRelease
    values: Body
    unseen: tuple[ValuesReference, ...]
    chart: str
    """The name that Chart.yaml most likely has; empty if nothing tells."""
    version: str

    @classmethod
    def of(cls, body: Body, find: Find) -> Self:
        release, place, version = HelmRelease.parse(body), "", ""
        values = Values(release.values)
        with suppress(BuildError):
            values = values_of(release, find)
        with suppress(OpaqueError):
            request = request_of(release, find)
            place, version = request.chart, request.version
        name = place.rstrip("/").rpartition("/")[2]
        is_name = re.fullmatch(r"\w[\w.-]*", name) and not name.endswith(".tgz")
        return cls(release, values.merged, values.unseen, name if is_name else "", version)

    @property
    def storage(self) -> dict[ValuesPath, str]:
        return dict(own_storage(self.values))

    @property
    def full_name(self) -> str:
        """The prefix that a chart gives its objects, by the convention of `helm create`."""
        release = self.release.target.name
        overrides = {**mapping_at(self.values, "global"), **self.values}
        # app-template names everything after the release.
        chart = "" if self.chart == "app-template" else self.chart
        name = str(overrides.get("nameOverride") or chart)
        usual = release if name in release else f"{release}-{name}"
        return str(overrides.get("fullnameOverride") or usual)


def name_overrides(values: Body, path: ValuesPath = ()) -> list[object]:
    blocks = (mapping_at(values, *path), mapping_at(values, *path, "global"))
    return [b.get(name) or None for b in blocks for name in ("nameOverride", "fullnameOverride")]


def templates_definitions(values: Body) -> bool:
    """Tell whether the values have the chart install CRDs that Helm would delete."""
    crds = mapping_at(values, "crds")
    switches = (values.get("installCRDs"), *map(crds.get, ("enabled", "create", "install")))
    return any(switch is True for switch in switches) and crds.get("keep") is not True


def deletes_pods_claims(values: Any) -> bool:
    """Tell whether the values set a StatefulSet's `whenDeleted: Delete` anywhere."""
    return dig(values, "whenDeleted") == "Delete" or any(
        deletes_pods_claims(item) for _, item in _entries(values)
    )


def own_storage(
    values: Any, path: ValuesPath = (), kept_too: bool = False
) -> Iterator[tuple[ValuesPath, str]]:
    """List where the values ask for a claim that Helm would delete, with its size if given.

    Charts share no schema, so this goes by their conventions.
    """
    if dig(values, "enabled") is False or (path and _NO_CLAIM_KEY.search(path[-1])):
        return
    if path == ("cephClusterSpec",):  # Rook's cluster chart: the storage of every other claim
        yield path, ""
        return
    is_about_storage = _is_about_storage(values, path)
    if is_about_storage:
        if _is_no_claim_of_its_own(values) or (_outlives_release(values) and not kept_too):
            return
        size = values.get("size") or dig(values, "resources", "requests", "storage")
        if size or any(values.get(name) for name in _CLAIM_FIELDS):
            yield path, str(size or "")
            return
    inner: list[tuple[ValuesPath, str]] = []
    for step, item in _entries(values):
        inner += own_storage(item, (*path, step), kept_too)
    yield from inner
    if is_about_storage and not inner and _switches_a_claim_on(values, path):
        yield path, ""


def _is_about_storage(values: Any, path: ValuesPath) -> bool:
    if not isinstance(values, dict):
        return False
    return values.get("kind") == CLAIM[1] or any(map(_STORAGE_KEY.search, path[-3:]))


def _switches_a_claim_on(values: Body, path: ValuesPath) -> bool:
    if values.get("type") in ("pvc", "persistentVolumeClaim"):
        return True
    return bool(path and _SWITCH_KEY.search(path[-1])) and values.get("enabled") is True


def claim_settings(values: Any, path: ValuesPath) -> list[object]:
    """List a storage block's values that a claim cannot change, its size aside."""
    for step in path:
        values = dict(_entries(values)).get(step)
    return [dig(values, name) for name in _CLAIM_FIELDS if name != "size"]


def switched_off(values: Any, path: ValuesPath = ()) -> Iterator[ValuesPath]:
    """List where the values turn a chart's persistence off."""
    if path and _SWITCH_KEY.search(path[-1]) and dig(values, "enabled") is False:
        yield path
    elif dig(values, "enabled") is not False:
        for step, item in _entries(values):
            yield from switched_off(item, (*path, step))


def borrowed_claims(values: Any, path: ValuesPath = ()) -> Iterator[tuple[ValuesPath, str]]:
    """List where the values name a claim that exists outside the chart, with its name."""
    if dig(values, "enabled") is not False:
        for step, item in _entries(values):
            if isinstance(item, str) and item and _BORROWED_KEY.search(step):
                yield path, item
            yield from borrowed_claims(item, (*path, step))


def _entries(values: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(values, dict):
        yield from ((str(name), item) for name, item in values.items())
    elif isinstance(values, list):
        for index, item in enumerate(values):
            yield str(dig(item, "name") or dig(item, "metadata", "name") or index), item


def _is_no_claim_of_its_own(block: Body) -> bool:
    borrows = any(value and _BORROWED_KEY.search(name) for name, value in _entries(block))
    return borrows or bool(_OTHER_VOLUMES.fullmatch(str(block.get("type"))))


def _outlives_release(block: Body) -> bool:
    policy = dig(block, "annotations", RESOURCE_POLICY) or block.get("resourcePolicy")
    return policy == "keep" or block.get("retain") is True
