"""What helm-controller does to a release, as far as a HelmRelease and its values show."""

import re
from collections.abc import Iterator
from typing import Any

from render.kube.diagnostics import InputError
from render.kube.kinds import CLAIM, CONFIG_MAP, SOURCE_GROUP
from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at
from render.kube.yaml_reader import read_values
from render.predict.model.normal import derived, shown
from render.predict.model.plan import Side
from render.predict.model.state import Key

Path = tuple[str, ...]

_STORAGE_KEY = re.compile(r"persist|storage|pvc|volumeclaim|^(data)?volumes?$", re.IGNORECASE)
_SWITCH_KEY = re.compile(r"(persistence|persistentvolume(claim)?|pvc|datastorage)$", re.IGNORECASE)
_BORROWED_KEY = re.compile(r"existing.*(claim|pvc|volume)|^claimName$", re.IGNORECASE)
_NO_CLAIM_KEY = re.compile(r"^ephemeral|workvolumeclaim|storageclass(es)?$|location", re.IGNORECASE)
_CLAIM_FIELDS = ("size", "storageClass", "storageClassName", "accessMode", "accessModes")
_OTHER_VOLUMES = re.compile(
    r"emptydir|hostpath|nfs|configmap|secret|custom|image|ephemeral|memory|s3|gcs", re.IGNORECASE
)


def identity(side: Side, key: Key, body: Body) -> dict[str, str | None]:
    """What action.ReleaseTargetChanged compares. A change in any of it uninstalls first."""
    spec = mapping_at(body, "spec")
    target = spec.get("targetNamespace")
    default_name = derived(f"{target}-{key.id.name}", target) if target else key.id.name
    return {
        "release name": derived(spec.get("releaseName") or default_name),
        "target namespace": derived(target or key.id.namespace),
        "storage namespace": derived(spec.get("storageNamespace") or key.id.namespace),
        "chart name": _chart_name(side, key, spec),
    }


def _chart_name(side: Side, key: Key, spec: Body) -> str | None:
    place = dig(spec, "chart", "spec", "chart")
    if ref := mapping_at(spec, "chartRef"):
        namespace = str(ref.get("namespace") or key.id.namespace)
        source = ObjectId(SOURCE_GROUP, str(ref.get("kind")), namespace, str(ref.get("name")))
        fields = mapping_at(side.body(Key(source, key.remote)), "spec")
        place = fields.get("url") or fields.get("chart")
    name = str(place or "").rstrip("/").rpartition("/")[2]
    is_name = re.fullmatch(r"\w[\w.-]*", name) and not name.endswith(".tgz")
    return derived(name, place) if is_name else None


def values_of(side: Side, key: Key, body: Body) -> Body:
    """Mirrors chartutil.ChartValuesFromReferences, for the ConfigMaps that the tree holds."""
    values: Body = {}
    for ref in list_at(body, "spec", "valuesFrom"):
        if dig(ref, "kind") != "ConfigMap" or ref.get("targetPath"):
            continue
        source = Key(ObjectId(*CONFIG_MAP, key.id.namespace, str(ref.get("name"))), key.remote)
        text = dig(side.body(source), "data", str(ref.get("valuesKey") or "values.yaml"))
        try:
            documents = read_values(text, str(source)) if isinstance(text, str) else []
        except InputError:
            continue  # helm-controller fails on it too, and changes nothing
        for document in documents:
            values = _merge(values, mapping_at(document))
    return _merge(values, mapping_at(body, "spec", "values"))


def full_name(side: Side, key: Key, body: Body) -> str:
    """The prefix that a chart gives its objects, by the convention of `helm create`."""
    facts, values = identity(side, key, body), values_of(side, key, body)
    release = facts["release name"] or ""
    overrides = {**mapping_at(values, "global"), **values}
    # app-template names everything after the release.
    chart = None if facts["chart name"] == "app-template" else facts["chart name"]
    name = str(overrides.get("nameOverride") or chart or "")
    usual = release if name in release else f"{release}-{name}"
    return str(overrides.get("fullnameOverride") or usual)


def name_overrides(values: Body, path: Path = ()) -> list[object]:
    blocks = (mapping_at(values, *path), mapping_at(values, *path, "global"))
    return [b.get(name) or None for b in blocks for name in ("nameOverride", "fullnameOverride")]


def templates_definitions(values: Body) -> bool:
    """Whether the values have the chart install CRDs that Helm would delete."""
    crds = mapping_at(values, "crds")
    switches = (values.get("installCRDs"), *map(crds.get, ("enabled", "create", "install")))
    return any(switch is True for switch in switches) and crds.get("keep") is not True


def _merge(under: Body, over: Body) -> Body:
    return {
        **under,
        **{
            name: _merge(mapping_at(under, name), value) if isinstance(value, dict) else value
            for name, value in over.items()
        },
    }


def own_storage(values: Any, path: Path = (), kept_too: bool = False) -> Iterator[tuple[Path, str]]:
    """Where the values ask the chart for a claim that Helm would delete, and its size if given.

    Charts share no schema, so this goes by their conventions.
    """
    if dig(values, "enabled") is False or (path and _NO_CLAIM_KEY.search(path[-1])):
        return
    if path == ("cephClusterSpec",):  # Rook's cluster chart: the storage of every other claim
        yield path, ""
        return
    inner = (
        x for step, item in _entries(values) for x in own_storage(item, (*path, step), kept_too)
    )
    is_about_storage = any(map(_STORAGE_KEY.search, path[-3:]))
    if isinstance(values, dict) and (is_about_storage or values.get("kind") == CLAIM[1]):
        if _is_no_claim_of_its_own(values) or (_outlives_release(values) and not kept_too):
            return
        size = values.get("size") or dig(values, "resources", "requests", "storage")
        if size or any(values.get(name) for name in _CLAIM_FIELDS):
            yield path, shown(size or "")
            return
        is_claim = values.get("type") in ("pvc", "persistentVolumeClaim")
        if is_claim or (path and _SWITCH_KEY.search(path[-1]) and values.get("enabled") is True):
            yield from list(inner) or [(path, "")]
            return
    yield from inner


def switched_off(values: Any, path: Path = ()) -> Iterator[Path]:
    """Where the values turn a chart's persistence off."""
    if path and _SWITCH_KEY.search(path[-1]) and dig(values, "enabled") is False:
        yield path
    elif dig(values, "enabled") is not False:
        for step, item in _entries(values):
            yield from switched_off(item, (*path, step))


def borrowed_claims(values: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Where the values name a claim that exists outside the chart, and its name."""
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
    policy = dig(block, "annotations", "helm.sh/resource-policy") or block.get("resourcePolicy")
    return policy == "keep" or block.get("retain") is True
