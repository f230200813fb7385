"""HelmReleases, each with the source of its chart."""

import re
from collections.abc import Iterator

from render.estate.project import Fields
from render.estate.resolve import Resolved
from render.kube.marks import Standing
from render.manifests.item import Data, Item, Names, generated, new_object, present

_CHART_LAYER = {
    "mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    "operation": "copy",
}


def releases(resolved: Resolved, names: Names) -> Iterator[Item]:
    placement = resolved.placement
    for name, release in placement.project.releases.items():
        kind, source, chart = _chart(name, release)
        spec = present(
            interval=placement.platform.flux.interval,
            **chart,
            valuesFrom=[_values_from(entry, names) for entry in release.get("valuesFrom", ())],
            values=release.get("values"),
        )
        place = (f"release-{name}.yaml", "releases", name)
        body = new_object(placement, "source.toolkit.fluxcd.io/v1", kind, name, spec=source)
        yield generated(placement, body, *place)
        body = new_object(placement, "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=spec)
        standing = Standing(release.get("durability", Standing.KEPT))
        item = generated(placement, body, *place, standing=standing, retire=release.get("retire"))
        yield item._replace(authors=(item.origin,))


def _chart(name: str, release: Fields) -> tuple[str, Data, Data]:
    """The source's kind and spec, and the release's reference to it."""
    version = release["version"]
    if "repository" in release:
        reference = {"kind": "HelmRepository", "name": name}
        chart = {"chart": release["chart"], "version": version, "sourceRef": reference}
        source = {"interval": "1h", "url": release["repository"]}
        return "HelmRepository", source, {"chart": {"spec": chart}}
    is_range = re.search(r"[*^~<>=|, ]|\.[xX](\.|$)", version)
    # An OCI tag cannot hold '+', so Helm pushes it as '_'.
    ref = {"semver": version} if is_range else {"tag": version.replace("+", "_")}
    source = {"interval": "1h", "url": release["chart"], "ref": ref, "layerSelector": _CHART_LAYER}
    return "OCIRepository", source, {"chartRef": {"kind": "OCIRepository", "name": name}}


def _values_from(entry: Fields, names: Names) -> Data:
    kind = entry.get("kind") or ("ConfigMap" if "config" in entry else "Secret")
    key = entry.get("name") or entry.get("config") or entry["secret"]
    known = names.configs if kind == "ConfigMap" else names.secrets
    rest = {name: entry[name] for name in ("valuesKey", "targetPath", "optional") if name in entry}
    return {"kind": kind, "name": known.get(key, key), **rest}
