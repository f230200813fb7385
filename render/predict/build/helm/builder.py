"""Build HelmReleases: each distinct one once."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from render.flux.helm_release import HelmRelease
from render.kube.data import holds_data
from render.kube.kinds import NAMESPACE
from render.kube.objects import Body, ObjectId, group_kind, is_ciphertext
from render.predict.build.builder import Absent, BuildContext
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.hooks import Hook
from render.predict.build.helm.places import chart_places, find_chart, own_files
from render.predict.build.helm.real_upgrade import as_in_real_upgrade
from render.predict.build.helm.rendering import Rendering, render_release
from render.predict.build.helm.repeated import looks_up
from render.predict.build.helm.request import ChartRequest, is_published, request_of
from render.predict.build.helm.templating import Templating, templating_of
from render.predict.build.helm.values import Find, Values, scalars, values_of
from render.predict.build.kustomize.documents import as_json
from render.predict.build.outcome import Built, Manifest, Opaque
from render.predict.errors import BuildError, OpaqueError
from render.predict.options import Options
from render.predict.unread import Obstacle, Unread


@dataclass(frozen=True)
class ReleaseInputs:
    release: HelmRelease = field(compare=False)
    spec: bytes
    own_files: tuple[tuple[str, bytes], ...]
    """The files of a chart in Git, each by its origin."""
    request: ChartRequest | None = field(default=None, compare=False)
    values: Values | None = field(default=None, compare=False)
    fault: BuildError | OpaqueError | None = field(default=None, compare=False)
    templating: Templating | None = None
    with_old_chart: Templating | None = None
    asked: bytes = field(default=b"", repr=False)
    """The request and the values, in a form that compares."""

    @property
    def origins(self) -> Iterator[str]:
        return (origin for origin, _ in self.own_files)


@dataclass(frozen=True, slots=True, kw_only=True)
class BuiltRelease(Built):
    """Its objects are the manifest, the CRDs of `crds/`, and the hooks that hold something."""

    templating: Templating
    rendering: Rendering
    with_old_chart: Rendering | None
    """What the new values give while source-controller still serves the old chart."""
    dropped_on_cluster: frozenset[ObjectId]
    """The base's data that a real upgrade does not render, although `helm template` may."""
    hooks: Mapping[ObjectId, Hook]
    """Those that hold something, whether or not they last."""


class HelmReleaseBuilder:
    parse = staticmethod(HelmRelease.parse)

    def __init__(self, pool: Executor, options: Options) -> None:
        self._options = options
        self._places = chart_places(options)
        self._submit = cache(lambda job: pool.submit(render_release, job))

    def _run(self, templating: Templating) -> Future[Rendering]:
        return self._submit(templating.job)

    def inputs(self, release: HelmRelease, context: BuildContext) -> ReleaseInputs:
        """Raises nothing, so that a change shows in the inputs although the chart is missing."""
        find, files, request, values = _bodies(context), {}, None, None
        if not is_published(release.source):
            with suppress(BuildError, OpaqueError):
                request = request_of(release, find)
                if not is_published(request.source):
                    files = own_files(request, context.artifact(request.source))
        inputs = ReleaseInputs(release, as_json(release.fields), tuple(files.items()), request)
        try:
            values = values_of(release, find, lambda name: context.find(name) is Absent.OBJECT)
            request = request_of(release, find)
            chart = find_chart(request, context.artifact, self._places)
            inputs = _with_templating(inputs, chart, values, context)
        except (BuildError, OpaqueError) as fault:
            inputs = replace(inputs, fault=fault)
        seen = values and (values.merged, values.unseen_digest)
        asked = as_json([request and (str(request), request.values_files, request.where), seen])
        return replace(inputs, request=request, values=values, asked=asked)

    def start(self, inputs: ReleaseInputs) -> None:
        for templating in filter(None, (inputs.templating, inputs.with_old_chart)):
            self._run(templating)

    def build(self, inputs: ReleaseInputs, context: BuildContext) -> BuiltRelease:
        templating, values, before = inputs.templating, inputs.values, context.previous
        unknown = before.build.unread if before and isinstance(before.build, Opaque) else None
        try:
            if not (templating and values):
                assert inputs.fault
                raise inputs.fault
            if unknown:
                raise OpaqueError(unknown.obstacle, f"in the base, {unknown.reason}")
            rendering = self._rendering(inputs, templating)
        except BuildError as error:
            # A release that runs had what it needed, if only when it was installed.
            if context.is_live or (unknown and error.cause == unknown.reason):
                raise OpaqueError(Obstacle.CHART_FAILS, error.cause) from None
            raise
        context.secrecy.substituted.update(rendering.secrets)
        hooks = {name: Hook.of(body) for name, body in self._holding_hooks(rendering).items()}
        lasting = {name: rendering.hooks[name] for name in hooks if hooks[name].lasts}
        objects = {**rendering.crds, **lasting, **rendering.manifest}
        return BuiltRelease(
            {name: Manifest(name, body) for name, body in objects.items()},
            tuple(_gaps(inputs, before and before.inputs)),
            templating=templating,
            rendering=rendering,
            with_old_chart=self._tried(inputs.with_old_chart),
            dropped_on_cluster=self._dropped_on_cluster(templating, before and before.build),
            hooks=hooks,
        )

    def _tried(self, templating: Templating | None) -> Rendering | None:
        """An upgrade that helm refuses deletes nothing."""
        try:
            return self._run(templating).result() if templating else None
        except BuildError:
            return None

    def _dropped_on_cluster(self, templating: Templating, before: object) -> frozenset[ObjectId]:
        if not (templating.is_upgrade and isinstance(before, BuiltRelease)):
            return frozenset()
        live = {name: body for name, body in before.rendering.manifest.items() if self._holds(body)}
        chart = live and as_in_real_upgrade(templating.chart, live, templating.release.target)
        if not chart:
            return frozenset()
        real = self._tried(
            replace(
                templating,
                job=templating.job._replace(run=templating.job.run._replace(chart=chart)),
            )
        )
        return frozenset(live.keys() - real.manifest.keys() if real else ())

    def _rendering(self, inputs: ReleaseInputs, templating: Templating) -> Rendering:
        try:
            return self._run(templating).result()
        except BuildError as error:
            is_partial = (inputs.values and inputs.values.unseen) or b"${" in inputs.asked
            if is_partial or looks_up(templating.chart):
                raise OpaqueError(
                    Obstacle.CHART_FAILS,
                    f"{error.cause} (perhaps because of values that Git does not show)",
                ) from None
            raise

    def _holding_hooks(self, rendering: Rendering) -> Mapping[ObjectId, Body]:
        hooks = rendering.hooks.items()
        return {n: body for n, body in hooks if self._holds(body) or n in rendering.generated}

    def _holds(self, body: Body) -> bool:
        return holds_data(body, self._options.data_kinds) or group_kind(body) == NAMESPACE


def _gaps(inputs: ReleaseInputs, before: object) -> Iterator[Unread]:
    for item in inputs.values.unseen if inputs.values else ():
        yield Unread(
            Obstacle.ONLY_ON_CLUSTER,
            f"Git does not show its values from {item.object}",
            hides_objects=not item.target_path,
        )
    if isinstance(before, ReleaseInputs) and _ciphertexts(inputs) - _ciphertexts(before):
        yield Unread(
            Obstacle.ENCRYPTED, "a value that SOPS has encrypted changes", hides_objects=True
        )
    if isinstance(before, ReleaseInputs) and before.request and inputs.request:
        old, new = (side.templating and side.templating.chart for side in (before, inputs))
        moves = is_published(inputs.request.source) and before.request.where != inputs.request.where
        # A folder of charts is read by name, whatever the source's URL and digest are.
        if moves and old and new and old.origin == new.origin:
            yield Unread(
                Obstacle.SOURCE_MOVES,
                f"its source changes, and {new.origin} is used for both sides",
                hides_objects=True,
            )


def _ciphertexts(inputs: ReleaseInputs) -> set[str]:
    return set(filter(is_ciphertext, scalars(inputs.release.values)))


def _bodies(context: BuildContext) -> Find:
    return lambda name: found.body if isinstance(found := context.find(name), Manifest) else None


def _with_templating(
    inputs: ReleaseInputs, chart: Chart, values: Values, context: BuildContext
) -> ReleaseInputs:
    release, before = inputs.release, context.previous and context.previous.inputs
    old = before.templating if isinstance(before, ReleaseInputs) else None
    new = templating_of(release, chart, values, old, context)
    # Unless the HelmRelease itself names the new chart, the two arrive one by one.
    is_apart = old and (old.release.source, old.release.chart) == (release.source, release.chart)
    halfway = (
        templating_of(release, old.chart, values, old, context)
        if old and is_apart and old.chart != chart
        else None
    )
    return replace(inputs, templating=new, with_old_chart=None if halfway is old else halfway)
