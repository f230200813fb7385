"""The last place for a published chart: the cache, and with `--fetch` its repository."""

from render import limits
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.request import OCI_REPOSITORY, ChartRequest
from render.predict.sources.fetching.cache import Fetched
from render.predict.sources.fetching.fetcher import Fetcher
from render.predict.sources.fetching.references import (
    IndexedChart,
    OciArtifact,
    RemoteReference,
    url_of,
)


def fetched_chart(fetcher: Fetcher, request: ChartRequest) -> Chart | None:
    if not request.source_spec.get("url"):
        return None
    return fetcher.get(_reference(request), _open, limits.CHART_BYTES)


def _reference(request: ChartRequest) -> RemoteReference:
    spec, version = request.source_spec, request.version or "*"
    if request.source.kind == OCI_REPOSITORY:
        return OciArtifact.of_source(spec)
    if spec.get("type") == "oci":
        return OciArtifact.of_chart(spec, request.chart, version)
    return IndexedChart(url_of(spec), request.chart, version)


def _open(fetched: Fetched, place: str) -> Chart:
    return Chart.from_archive(fetched.content, place)
