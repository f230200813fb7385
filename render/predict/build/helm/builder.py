"""Build HelmReleases. Mirrors helm-controller's getSource, and what it hands to Helm."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from render.flux.helm_release import HelmRelease
from render.kube.data import holds_data
from render.kube.kinds import NAMESPACE
from render.kube.objects import Body, ObjectId, dig, is_ciphertext, scalars
from render.predict.build.builder import Absent, BuildContext
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.hooks import Hook
from render.predict.build.helm.places import Charts, chart_places
from render.predict.build.helm.real_upgrade import as_in_real_upgrade
from render.predict.build.helm.rendering import Objects, Rendering, RenderingJob
from render.predict.build.helm.repeated import looks_up
from render.predict.build.helm.request import ChartRequest, is_published, request_of
from render.predict.build.helm.templating import Templating, templating_of
from render.predict.build.helm.values import UNSEEN_VALUE, Values, values_of
from render.predict.build.jobs import Jobs
from render.predict.build.kustomize.documents import as_json
from render.predict.build.outcome import Built, Manifest, Opaque
from render.predict.errors import BuildError, OpaqueError
from render.predict.options import Options
from render.predict.unread import Obstacle, Unread


@dataclass(frozen=True)
class ReleaseInputs:
    release: HelmRelease = field(compare=False)
    spec: bytes
    own_files: tuple[tuple[str, bytes], ...] = ()
    """The files of a chart in Git, each by its origin."""
    request: ChartRequest | None = field(default=None, compare=False)
    values: Values | None = field(default=None, compare=False)
    fault: BuildError | OpaqueError | None = field(default=None, compare=False)
    """Why there is no `templating`."""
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

    def __init__(self, jobs: Jobs, options: Options) -> None:
        self._jobs = jobs
        self._data_kinds = options.data_kinds
        self._charts = Charts(chart_places(options))

    def inputs(self, release: HelmRelease, context: BuildContext) -> ReleaseInputs:
        """Keep a fault among the inputs, so that a change shows although the chart is missing."""

        def find(name: ObjectId) -> Body | None:
            found = context.find(name)
            return found.body if isinstance(found, Manifest) else None

        faults: list[BuildError | OpaqueError] = []
        values, request, chart = None, None, None
        files: Mapping[str, bytes] = {}
        try:
            values = values_of(release, find, lambda name: context.find(name) is Absent.OBJECT)
        except BuildError as fault:
            faults.append(fault)
        try:
            request = request_of(release, find)
            files = self._charts.own_files(request, context.artifact)
            chart = self._charts.find(request, context.artifact)
        except (BuildError, OpaqueError) as fault:
            faults.append(fault)
        inputs = ReleaseInputs(
            release=release,
            spec=as_json(release.fields),
            own_files=tuple(files.items()),
            request=request,
            values=values,
            fault=faults[0] if faults else None,
            asked=_asked(request, values),
        )
        return _with_templating(inputs, chart, values, context) if chart and values else inputs

    def start(self, inputs: ReleaseInputs) -> None:
        for templating in (inputs.templating, inputs.with_old_chart):
            if templating:
                self._jobs.start(templating.job)

    def build(self, inputs: ReleaseInputs, context: BuildContext) -> BuiltRelease:
        before = context.previous.build if context.previous else None
        unread = before.unread if isinstance(before, Opaque) else None
        try:
            if inputs.fault:
                raise inputs.fault
            if unread:  # with one side missing, every object would look new
                raise OpaqueError(unread.obstacle, f"in the base, {unread.reason}")
            rendering = self._rendering(inputs, context)
        except BuildError as error:
            # A release that runs had what it needed, if only when it was installed.
            if context.is_live or (unread and error.cause == unread.reason):
                raise OpaqueError(Obstacle.CHART_FAILS, error.cause) from None
            raise
        context.secrecy.update(rendering.secrecy)
        return self._built(inputs, rendering, context)

    def _rendering(self, inputs: ReleaseInputs, context: BuildContext) -> Rendering:
        assert inputs.templating
        assert inputs.values
        try:
            return self._jobs.result(inputs.templating.job, context.secrecy)
        except BuildError as error:
            if inputs.values.unseen or b"${" in inputs.asked or looks_up(inputs.templating.chart):
                reason = f"{error.cause} (perhaps because of values that Git does not show)"
                raise OpaqueError(Obstacle.CHART_FAILS, reason) from None
            raise

    def _built(
        self, inputs: ReleaseInputs, rendering: Rendering, context: BuildContext
    ) -> BuiltRelease:
        templating, halfway = inputs.templating, inputs.with_old_chart
        assert templating
        holding = self._holding(rendering.hooks, rendering)
        hooks = {name: Hook.of(body) for name, body in holding.items()}
        lasting = {name: rendering.hooks[name] for name in hooks if hooks[name].lasts}
        objects = {**rendering.crds, **lasting, **rendering.manifest}
        data = (body for body in objects.values() if self._is_or_makes_data(body))
        names_data = bool(inputs.values and inputs.values.unseen) and UNSEEN_VALUE in str([*data])
        gaps = _gaps(inputs, _previous_inputs(context), names_data)
        return BuiltRelease(
            {name: Manifest(name, body) for name, body in objects.items()},
            (*gaps, *self._conditional_data(rendering)),
            templating=templating,
            rendering=rendering,
            with_old_chart=self._unless_refused(halfway.job, context) if halfway else None,
            dropped_on_cluster=self._dropped_on_cluster(templating, context),
            hooks=hooks,
        )

    def _conditional_data(self, rendering: Rendering) -> Iterator[Unread]:
        for name in self._holding(rendering.conditional, rendering):
            reason = f"its chart makes {name} if the cluster has an API that nothing here defines"
            yield Unread(Obstacle.UNKNOWN_API, reason, hides_objects=True, conditional=name)

    def _dropped_on_cluster(
        self, templating: Templating, context: BuildContext
    ) -> frozenset[ObjectId]:
        before = context.previous.build if context.previous else None
        if not (templating.is_upgrade and isinstance(before, BuiltRelease)):
            return frozenset()
        live = self._holding(before.rendering.manifest, before.rendering)
        chart = as_in_real_upgrade(templating.chart, live, templating.release.target)
        if not (live and chart):
            return frozenset()
        # The rewritten chart holds the base's objects, with any Secret's value that is in them.
        job = templating.job.with_run(chart=chart)
        job = job._replace(secrets=job.secrets | before.templating.job.secrets)
        real = self._unless_refused(job, context)
        return frozenset(live.keys() - real.manifest.keys()) if real else frozenset()

    def _unless_refused(self, job: RenderingJob, context: BuildContext) -> Rendering | None:
        """Render an upgrade that may happen. One that helm refuses deletes nothing."""
        try:
            return self._jobs.result(job, context.secrecy)
        except BuildError:
            return None

    def _is_or_makes_data(self, body: Body) -> bool:
        return holds_data(body, self._data_kinds) or bool(dig(body, "spec", "volumeClaimTemplates"))

    def _holding(self, objects: Objects, rendering: Rendering) -> Objects:
        """Pick the data, the Namespaces and the generated passwords."""
        return {
            name: body
            for name, body in objects.items()
            if holds_data(body, self._data_kinds)
            or name.group_kind == NAMESPACE
            or name in rendering.generated
        }


def _previous_inputs(context: BuildContext) -> ReleaseInputs | None:
    before = context.previous.inputs if context.previous else None
    return before if isinstance(before, ReleaseInputs) else None


def _asked(request: ChartRequest | None, values: Values | None) -> bytes:
    chart = (str(request), request.values_files, request.where) if request else None
    return as_json([chart, (values.merged, values.unseen_digest) if values else None])


def _with_templating(
    inputs: ReleaseInputs, chart: Chart, values: Values, context: BuildContext
) -> ReleaseInputs:
    release, before = inputs.release, _previous_inputs(context)
    old = before.templating if before else None
    assert inputs.request
    new = templating_of(release, inputs.request, chart, values, old, context)
    inputs = replace(inputs, templating=new)
    if not (old and before and before.request) or old.config.chart == chart:
        return inputs
    # Unless the HelmRelease itself names the new chart, the two arrive one by one.
    if (old.release.source, old.release.chart) != (release.source, release.chart):
        return inputs
    halfway = templating_of(release, before.request, old.config.chart, values, old, context)
    return inputs if halfway is old else replace(inputs, with_old_chart=halfway)


def _gaps(
    inputs: ReleaseInputs, before: ReleaseInputs | None, names_data: bool
) -> Iterator[Unread]:
    """`names_data` says whether a single value that Git does not show ends up in data."""
    assert inputs.values
    for item in inputs.values.unseen:
        reason = f"Git does not show its values from {item.object}"
        if item.target_path and not names_data:
            yield Unread(Obstacle.ONLY_ON_CLUSTER, reason, fingerprint=inputs.values.unseen_digest)
        else:
            yield Unread(Obstacle.ONLY_ON_CLUSTER, reason, hides_objects=not item.target_path)
    if before and _ciphertexts(inputs) - _ciphertexts(before):
        reason = "a value that SOPS has encrypted changes"
        yield Unread(Obstacle.ENCRYPTED, reason, hides_objects=True)
    if before and (origin := _chart_for_both_sources(before, inputs)):
        reason = f"its source changes, and {origin} is used for both sides"
        yield Unread(Obstacle.SOURCE_MOVES, reason, hides_objects=True)


def _ciphertexts(inputs: ReleaseInputs) -> set[str]:
    return set(filter(is_ciphertext, scalars(inputs.release.values)))


def _chart_for_both_sources(old: ReleaseInputs, new: ReleaseInputs) -> str | None:
    """Name the archive that stands for two sources. `--charts` is read by name alone."""
    if not (old.request and new.request and old.templating and new.templating):
        return None
    moves = is_published(new.request.source) and old.request.where != new.request.where
    origin = new.templating.chart.origin
    return origin if moves and origin == old.templating.chart.origin else None
