"""What Flux appends to a chart's version after a `+`. A new suffix makes an upgrade.

Git seldom shows the real suffix. Its stand-in has the same form, and changes when it would.
"""

from render.kube.objects import dig
from render.predict.build.digests import digest_of
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.request import OCI_REPOSITORY, ChartRequest, is_published

_SHORT = 12


def version_suffix(request: ChartRequest, chart: Chart, committed: bytes) -> str:
    """Mirrors mutateChartWithSourceRevision, and source-controller's VersionMetadata.

    Under `reconcileStrategy: Revision` every commit is an upgrade. One that touches neither the
    chart nor `committed`, the release's values, does only what the last one did, and is left out.
    """
    if request.source.kind == OCI_REPOSITORY:
        pinned = str(dig(request.source_spec, "ref", "digest") or "").rpartition(":")[2]
        return digest_of(pinned or chart)[:_SHORT]
    parts = []
    if request.follows_revision and not is_published(request.source):
        parts.append(digest_of((chart, committed))[:_SHORT])
    if request.values_files:  # the HelmChart's generation, which rises with each edit of its spec
        spec = (request.source, request.chart, request.version, request.values_files)
        parts.append(str(int(digest_of(spec)[:4], 16)))
    return ".".join(parts)
