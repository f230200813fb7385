"""Whether helm-controller installs or upgrades a release, and with which chart and values."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from render.flux.helm_release import HelmRelease, ReleaseTarget
from render.kube.objects import ObjectId, is_unseen, scalars
from render.predict.build.builder import BuildContext
from render.predict.build.helm.capabilities import api_versions_for
from render.predict.build.helm.chart import DEFAULTS, Chart
from render.predict.build.helm.post_render import PostRender
from render.predict.build.helm.rendering import RenderingJob
from render.predict.build.helm.request import ChartRequest
from render.predict.build.helm.template import HelmRun
from render.predict.build.helm.values import Values, merge_maps
from render.predict.build.helm.version_suffix import version_suffix
from render.predict.build.kustomize.documents import as_json
from render.predict.secrecy import Secrecy

_UPGRADING_FIELDS = ("postRenderers", "commonMetadata")


class ReleaseConfig(NamedTuple):
    """What DetermineReleaseState compares. A release is upgraded when this changes, only then."""

    id: ObjectId
    target: ReleaseTarget
    chart: Chart
    version_suffix: str
    fields: bytes
    """The values, the post-renderers and the common metadata, as JSON."""
    unseen_values: str


@dataclass(frozen=True)
class Templating:
    """One install or upgrade."""

    config: ReleaseConfig
    job: RenderingJob = field(repr=False)
    release: HelmRelease = field(compare=False)
    chart: Chart = field(compare=False)
    """As Helm stores it with the release."""

    @property
    def is_upgrade(self) -> bool:
        return self.job.run.is_upgrade


def templating_of(
    release: HelmRelease,
    request: ChartRequest,
    chart: Chart,
    values: Values,
    old: Templating | None,
    context: BuildContext,
) -> Templating:
    """Give `old` if nothing is upgraded. Mirrors DetermineReleaseState, and Helm's reuseValues."""
    fields = as_json([values.merged, *map(release.fields.get, _UPGRADING_FIELDS)])
    suffix = version_suffix(request, chart, fields)
    config = ReleaseConfig(release.id, release.target, chart, suffix, fields, values.unseen_digest)
    if old and old.config == config:
        return old
    merged, secrets = values.merged, values.secrets | _substituted(values, context.secrecy)
    is_upgrade = bool(old and not release.retargeting(old.release, old.chart.name, chart.name))
    if old and is_upgrade and release.preserves_values:
        chart = chart.with_files({DEFAULTS: old.chart.files.get(DEFAULTS, b"")})
        merged = merge_maps(json.loads(old.job.run.values), merged)
        secrets |= old.job.secrets
    action = release.upgrade if is_upgrade else release.install
    run = HelmRun(
        chart=chart,
        version_suffix=suffix,
        values=as_json(merged),
        name=release.target.name,
        namespace=release.target.namespace,
        is_upgrade=is_upgrade,
        validates_schema=action.validates_schema and _is_worth_validating(values, context),
        api_versions=api_versions_for(chart, fields, context.api_versions()),
    )
    return Templating(config, RenderingJob(run, PostRender.of(release), secrets), release, chart)


def _is_worth_validating(values: Values, context: BuildContext) -> bool:
    """Spare a live release, whose values have passed, and stand-ins for unknown values."""
    is_partial = values.unseen or any(map(is_unseen, scalars(values.merged)))
    return not (context.is_live or is_partial)


def _substituted(values: Values, secrecy: Secrecy) -> set[str]:
    """List the Secrets' values that a Kustomization has put among these."""
    if not secrecy.substituted:
        return set()
    return {secret for text in scalars(values.merged) for secret in secrecy.held_by(text)}
