"""Where charts are looked for, and what source-controller does to one that it has found."""

import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from render import limits
from render.files.paths import clean, join
from render.kube.objects import Body, ObjectId, dig, list_at
from render.predict.build.helm.chart import DEFAULTS, METADATA, Chart
from render.predict.build.helm.fetched import fetched_chart
from render.predict.build.helm.request import HELM_REPOSITORY, ChartRequest, is_published
from render.predict.build.helm.values import merge_maps, read_values_file
from render.predict.build.kustomize.documents import as_json
from render.predict.errors import BuildError, OpaqueError
from render.predict.options import Options
from render.predict.sources.artifact import Artifact
from render.predict.sources.versions import highest_match
from render.predict.unread import Obstacle

ChartPlace = Callable[[ChartRequest], Chart | None]
"""Gives a published chart, or None for the next place to try. OpaqueError ends the search."""
ArtifactOf = Callable[[ObjectId], Artifact]
"""Gives the files of any other source. Raises OpaqueError."""
_Wanted = tuple[Artifact | None, str]


class ChartsFolder:
    """The place that `--charts` names: a folder of `NAME-VERSION.tgz`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: dict[str, Chart] = {}

    @cached_property
    def _stems(self) -> list[str]:
        return [file.stem for file in self._folder.glob("*.tgz")]

    def __call__(self, request: ChartRequest) -> Chart | None:
        prefix = f"{posixpath.basename(request.chart)}-"
        versions = (stem.removeprefix(prefix) for stem in self._stems if stem.startswith(prefix))
        version = highest_match(request.version, versions) if request.version else None
        return self._open(f"{prefix}{version}.tgz") if version else None

    def _open(self, name: str) -> Chart:
        """Read an archive once. A bad one says nothing of the chart that Flux would get."""
        if name not in self._opened:
            try:
                with (self._folder / name).open("rb") as file:
                    self._opened[name] = Chart.from_archive(file.read(limits.CHART_BYTES + 1), name)
            except OSError as error:
                raise OpaqueError(
                    Obstacle.CHART_NOT_AT_HAND, f"{name} cannot be read: {error.strerror}"
                ) from None
            except BuildError as error:
                raise OpaqueError(Obstacle.CHART_NOT_AT_HAND, error.cause) from None
        return self._opened[name]


def chart_places(options: Options) -> list[ChartPlace]:
    """List the places for a published chart, in the order in which they are asked."""
    places: list[ChartPlace] = [ChartsFolder(options.charts)] if options.charts else []
    return [*places, partial(fetched_chart, options.fetcher)] if options.fetcher else places


class Charts:
    """Finds each distinct chart once, however many releases and rounds ask for it."""

    def __init__(self, places: Sequence[ChartPlace]) -> None:
        self._places = places
        self._charts: dict[_Wanted, Chart | BuildError | OpaqueError] = {}
        self._files: dict[_Wanted, dict[str, bytes]] = {}

    def find(self, request: ChartRequest, artifact_of: ArtifactOf) -> Chart:
        """Raises BuildError or OpaqueError."""
        wanted = _wanted(request, artifact_of)
        if wanted not in self._charts:
            try:
                self._charts[wanted] = find_chart(request, artifact_of, self._places)
            except (BuildError, OpaqueError) as error:
                self._charts[wanted] = error
        found = self._charts[wanted]
        if isinstance(found, Chart):
            return found
        raise found.with_traceback(None)

    def own_files(self, request: ChartRequest, artifact_of: ArtifactOf) -> dict[str, bytes]:
        """List what a chart in Git is made of, by origin, even if a dependency is missing."""
        if is_published(request.source):
            return {}
        wanted = _wanted(request, artifact_of)
        if wanted not in self._files:
            self._files[wanted] = _own_files(request, artifact_of(request.source))
        return self._files[wanted]


def _wanted(request: ChartRequest, artifact_of: ArtifactOf) -> _Wanted:
    return None if is_published(request.source) else artifact_of(request.source), repr(request)


def _own_files(request: ChartRequest, artifact: Artifact) -> dict[str, bytes]:
    stand_in = Chart({METADATA: b"{name: any, version: 0.0.0}"}, "")
    builder = _LocalBuilder(artifact, request, [lambda _: stand_in])
    with suppress(BuildError, OpaqueError):
        builder.build()
    return builder.files


def find_chart(
    request: ChartRequest, artifact_of: ArtifactOf, places: Sequence[ChartPlace]
) -> Chart:
    """Find the chart as helm-controller gets it. Raises BuildError or OpaqueError."""
    if is_published(request.source):
        chart = _published(request, places)
        return _with_values_files(chart, request, chart.files.get)
    return _LocalBuilder(artifact_of(request.source), request, places).build()


def _published(request: ChartRequest, places: Sequence[ChartPlace]) -> Chart:
    for place in places:
        if chart := place(request):
            return chart
    raise OpaqueError(Obstacle.CHART_NOT_AT_HAND, f"the chart {request} is not available")


@dataclass
class _LocalBuilder:
    """Mirrors source-controller's localChartBuilder and its DependencyManager."""

    artifact: Artifact
    request: ChartRequest
    places: Sequence[ChartPlace]
    files: dict[str, bytes] = field(default_factory=dict)
    """Those that it has read, by origin."""

    def build(self) -> Chart:
        chart = self._load(clean(self.request.chart), ())
        listed = self.artifact.files
        return _with_values_files(
            chart, self.request, lambda p: self._read(p) if p in listed else None
        )

    def _read(self, path: str) -> bytes:
        file = self.artifact.files[path]
        return self.files.setdefault(file.origin, file.read())

    def _load(self, path: str, dependants: tuple[str, ...]) -> Chart:
        artifact, origin = self.artifact, f"./{path}"
        if path in dependants:
            raise BuildError(f"the chart {origin} depends on itself")
        if path in artifact.files:
            return Chart.from_archive(self._read(path), origin)
        if why := artifact.origin_of_unseen(path):
            raise OpaqueError(Obstacle.REMOTE_FILES, f"the chart {origin} comes from {why}")
        if "${" in path:
            raise OpaqueError(
                Obstacle.UNKNOWN_VARIABLE,
                "its chart's path holds a variable whose value is not known",
            )
        if (metadata := join(path, METADATA)) not in artifact.files:
            raise BuildError(f"{metadata} {artifact.why_missing(metadata)}")
        below = [file[len(path) :].lstrip("/") for file in artifact.under(path)]
        chart = Chart.from_folder(below, lambda file: self._read(join(path, file)), origin)
        for wanted in _missing_dependencies(chart):
            found = self._dependency(wanted, (*dependants, path))
            home = f"charts/{posixpath.basename(f'{found.name}-{found.version}')}"
            chart = chart.with_files({f"{home}/{file}": data for file, data in found.files.items()})
        return chart

    def _dependency(self, wanted: Body, dependants: tuple[str, ...]) -> Chart:
        name, repository = str(wanted.get("name")), str(wanted.get("repository") or "")
        if not repository or repository.startswith("file://"):
            folder = repository.removeprefix("file://") or f"charts/{name}"
            return self._load(clean(join(dependants[-1], folder)), dependants)
        source = self.request.source._replace(kind=HELM_REPOSITORY, name=name)
        spec = {"url": repository, "type": "oci" if repository.startswith("oci:") else "default"}
        version = str(wanted.get("version") or "*")
        return _published(ChartRequest(source, spec, name, version), self.places)


def _missing_dependencies(chart: Chart) -> list[Body]:
    """Mirrors collectMissing. A lock file beats the ranges."""
    lists = ("Chart.lock", "requirements.lock", METADATA, "requirements.yaml")
    wanted = next(filter(None, (list_at(chart.read_yaml(f), "dependencies") for f in lists)), [])
    present = [
        chart.read_yaml(path).get("name")
        for path in chart.files
        if path.split("/")[::2] == ["charts", METADATA]
    ]
    if len(present) == len(wanted):
        return []
    return [item for item in wanted if dig(item, "name") and item["name"] not in present]


def _with_values_files(
    chart: Chart, request: ChartRequest, read: Callable[[str], bytes | None]
) -> Chart:
    """Mirrors mergeFileValues and mergeChartValues: the files replace the chart's defaults."""
    paths = [clean(path) for path in request.values_files]
    if paths in ([], [DEFAULTS]):
        return chart
    defaults: Body = {}
    for path in paths:
        if (content := read(path)) is not None:
            defaults = merge_maps(defaults, read_values_file(content, path))
        elif not request.ignore_missing_values_files:
            raise BuildError(f"{path}, which valuesFiles lists, does not exist")
    return chart.with_files({DEFAULTS: as_json(defaults)}) if defaults else chart
