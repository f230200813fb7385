"""Which chart a HelmRelease asks for, whichever way it asks."""

import posixpath
from typing import NamedTuple

from render.flux.helm_release import HelmChart, HelmRelease
from render.flux.sources import without_access
from render.kube.objects import Body, ObjectId, dig, mapping_at
from render.predict.build.helm.values import Find
from render.predict.errors import OpaqueError
from render.predict.unread import Obstacle

HELM_REPOSITORY, OCI_REPOSITORY = "HelmRepository", "OCIRepository"


class ChartRequest(NamedTuple):
    source: ObjectId
    source_spec: Body
    """Empty if the tree does not declare the source."""
    chart: str
    """A name if the chart is published, and else a path from the source's root."""
    version: str
    """A version, a range or a tag. Empty for a path, and for an OCI digest alone."""
    values_files: tuple[str, ...] = ()
    ignore_missing_values_files: bool = False
    follows_revision: bool = False

    @property
    def where(self) -> list[object]:
        """What decides which chart is served, besides its name and its version."""
        spec = without_access(self.source_spec)
        if not is_published(self.source):
            return [spec]
        return [spec.get("url"), dig(spec, "ref", "digest"), dig(spec, "ref", "semverFilter")]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.chart or ".", self.version)))


def is_published(source: ObjectId) -> bool:
    """Tell whether the source serves packaged charts, and not files."""
    return source.kind in (HELM_REPOSITORY, OCI_REPOSITORY)


def request_of(release: HelmRelease, find: Find) -> ChartRequest:
    """Mirrors getSource. Raises OpaqueError if the tree lacks what `chartRef` names."""
    chart, source = release.chart, release.source
    if chart is None:
        if source.kind == "ExternalArtifact":
            return ChartRequest(source, {}, "", "")
        spec = mapping_at(find(source), "spec")
        if not spec:
            raise OpaqueError(
                Obstacle.SOURCE_NOT_AT_HAND,
                f"its source {source} is not defined in this repository",
            )
        if source.kind == OCI_REPOSITORY:
            name = posixpath.basename(str(spec.get("url")).rstrip("/"))
            return ChartRequest(source, spec, name, _tag(spec))
        chart = HelmChart.parse(spec, source.namespace)
    return ChartRequest(
        chart.source,
        mapping_at(find(chart.source), "spec"),
        chart.chart,
        chart.version if chart.source.kind == HELM_REPOSITORY else "",
        chart.values_files,
        chart.ignore_missing_values_files,
        chart.follows_revision,
    )


def _tag(spec: Body) -> str:
    """Mirrors getArtifactRef. A digest beats the rest, but a tag beside it tells the version."""
    tag = str(dig(spec, "ref", "tag") or "").partition("@")[0].replace("_", "+")
    return tag if dig(spec, "ref", "digest") else str(dig(spec, "ref", "semver") or tag or "latest")
