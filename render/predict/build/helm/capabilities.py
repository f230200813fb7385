"""What `.Capabilities.APIVersions` holds. By itself `helm template` knows no kinds and no CRDs."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from render.kube.kinds import BUILT_IN_GROUPS, CLUSTER_SCOPED, CRD, NAMESPACED
from render.kube.objects import Body, defined_kind, dig, group_kind, list_at
from render.predict.build.helm.chart import DEFAULTS, Chart
from render.predict.build.helm.post_render import read_output
from render.predict.build.helm.rewriting import rewritten
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_CRDS_FILE = re.compile(r"(charts/[^/]+/)*crds/.*\.(yaml|yml|json)")
_QUESTION = re.compile(rb'APIVersions\.Has\s+"([\w./-]+)"')
_BUILT_IN = frozenset(
    f"{group}/{'v2' if group == 'autoscaling' else 'v1'}/{kind}".lstrip("/")
    for group, kind in CLUSTER_SCOPED | NAMESPACED
    if group in BUILT_IN_GROUPS
)


def api_versions_of(body: Body) -> Iterator[str]:
    """List each `GROUP/VERSION/KIND` that a cluster with this object must serve."""
    if group_kind(body) == CRD:
        group, kind = defined_kind(body)
        versions = (v for v in list_at(body, "spec", "versions") if dig(v, "served") is not False)
        yield from (f"{group}/{dig(version, 'name')}/{kind}" for version in versions)
    elif group_kind(body)[0] not in BUILT_IN_GROUPS:
        yield f"{body['apiVersion']}/{body['kind']}"


def api_versions_for(chart: Chart, values: bytes, served: Collection[str]) -> frozenset[str]:
    """List the built-in kinds, and those served in a group that the chart or its values name."""
    groups = {kind.partition("/")[0] for kind in served}
    named = {group for group in groups if group.encode() in values or _names(chart, group)}
    return _BUILT_IN | _with_groups(kind for kind in served if kind.partition("/")[0] in named)


@lru_cache(maxsize=16384)
def _names(chart: Chart, group: str) -> bool:
    return any(
        group.encode() in text for text in (*chart.templates, chart.files.get(DEFAULTS, b""))
    )


def asked_for(chart: Chart) -> set[str]:
    """List the APIs that the chart's templates test for by name."""
    return {name.decode() for text in chart.templates for name in _QUESTION.findall(text)}


def missing_apis(chart: Chart, served: Collection[str]) -> set[str]:
    """List the APIs that the chart tests for, and that neither `served` nor helm itself has."""
    asked = (api for api in asked_for(chart) if "/" in api and api not in served)
    return {api for api in asked if api.count("/") > 1 or api.split("/")[0] not in BUILT_IN_GROUPS}


def without_retired_apis(chart: Chart) -> Chart:
    """Have the chart find no alpha or beta version of a built-in group, as on a cluster of today.

    `helm template` claims every version that Kubernetes has ever had.
    """

    def unserved(question: re.Match[bytes]) -> bytes:
        group, _, rest = question[1].decode().partition("/")
        is_retired = group in BUILT_IN_GROUPS and re.match(r"v\d+(alpha|beta)", rest)
        return b'APIVersions.Has ""' if is_retired else question[0]

    return rewritten(chart, b"APIVersions", lambda action: _QUESTION.sub(unserved, action))


def own_api_versions(chart: Chart) -> set[str]:
    """List the APIs of `crds/`, which helm-controller applies before it asks the server."""
    files = (data.strip() for path, data in chart.files.items() if _CRDS_FILE.fullmatch(path))
    definitions = (body for file in files for body in read_crds(file)) if asked_for(chart) else ()
    return _with_groups(kind for body in definitions for kind in api_versions_of(body))


@lru_cache(maxsize=256)
def read_crds(file: bytes) -> list[Body]:
    """Parse a file of `crds/` once. They are large, and mostly the same in two versions."""
    try:
        return [body for body in read_output(file) if group_kind(body) == CRD]
    except BuildError as error:  # Flux applies these without kustomize, so it may well take them
        raise OpaqueError(Obstacle.CHART_FAILS, f"a file in crds/ is not read: {error}") from None


def _with_groups(kinds: Iterable[str]) -> set[str]:
    return {name for kind in kinds for name in (kind, kind.rpartition("/")[0])}
