"""HelmReleases, each with the source of its chart."""

import re
from collections.abc import Iterator

from render.estate.model.release import Release
from render.estate.resolve import Resolved
from render.flux.sources import CHART_MEDIA_TYPE
from render.kube.objects import Body
from render.manifests.item import (
    Item,
    Names,
    elsewhere,
    generated,
    new_object,
    present,
    with_metadata,
)

SOURCE_INTERVAL = "1h"
RANGE = r"[*^~<>=|, ]|\.[xX](\.|$)"
"""What only a range of versions holds."""

_CHART_LAYER = {"mediaType": CHART_MEDIA_TYPE, "operation": "copy"}


def releases(resolved: Resolved, names: Names) -> Iterator[Item]:
    for name, release in resolved.placement.project.releases.items():
        placement, known = elsewhere(resolved.placement, names, release.namespace)
        kind, source, chart = _chart(release)
        spec = {
            "interval": placement.platform.flux.interval,
            **chart,
            **release.rest,
            **present(
                valuesFrom=[_values_from(entry, known) for entry in release.values_from],
                values=release.values,
            ),
        }
        place = (f"release-{name}.yaml", "releases", name)
        if source:
            body = new_object(placement, "source.toolkit.fluxcd.io/v1", kind, name, spec=source)
            yield generated(placement, body, *place)
        body = new_object(placement, "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=spec)
        facts: Body = {"durability": release.durability, "retire": release.retire, "key": name}
        item = generated(placement, with_metadata(body, release.metadata), *place, **facts)
        yield item._replace(authors=(item.origin,))


def _chart(release: Release) -> tuple[str, Body, Body]:
    """Give the source's kind and spec (empty if it exists), and the reference to it."""
    name, version = release.name, release.version
    if release.chart_ref:
        return "", {}, {"chartRef": dict(release.chart_ref)}
    if release.source_ref:
        chart = {"chart": release.chart, "version": version, "sourceRef": dict(release.source_ref)}
        return "", {}, {"chart": {"spec": chart}}
    if release.repository:
        reference = {"kind": "HelmRepository", "name": name}
        chart = {"chart": release.chart, "version": version, "sourceRef": reference}
        source: Body = {"interval": SOURCE_INTERVAL, "url": release.repository}
        return "HelmRepository", source, {"chart": {"spec": chart}}
    is_range = re.search(RANGE, version)
    # An OCI tag cannot hold '+', so Helm pushes it as '_'.
    ref = {"semver": version} if is_range else {"tag": version.replace("+", "_")}
    source = {
        "interval": SOURCE_INTERVAL,
        "url": release.chart,
        "ref": ref,
        "layerSelector": _CHART_LAYER,
    }
    return "OCIRepository", source, {"chartRef": {"kind": "OCIRepository", "name": name}}


def _values_from(entry: Body, names: Names) -> Body:
    kind = entry.get("kind") or ("ConfigMap" if "config" in entry else "Secret")
    key = entry.get("name") or entry.get("config") or entry["secret"]
    known = names.configs if kind == "ConfigMap" else names.secrets
    settings: tuple[str, ...] = ("valuesKey", "targetPath", "optional")
    rest = {name: entry[name] for name in settings if name in entry}
    return {"kind": kind, "name": known.get(key, key), **rest}
