"""What else an upgrade does to an opened release, or fails to do."""

from collections.abc import Iterator

from render.kube.kinds import CRD
from render.predict.build.helm.repeated import looks_up
from render.predict.findings.helm.causes import changed_releases
from render.predict.findings.wording import ALREADY_SO, finding, intent, is_precious, listed
from render.predict.load.tree import Key
from render.predict.model.helm_controller import Revision
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity

_NEW_VERSION = "Raise `version` in Chart.yaml."
_WHEN_CHARTS_CHANGE = (
    "Flux takes up edits to a chart in Git only when its version changes, unless the HelmRelease "
    "has `reconcileStrategy: Revision`."
)


def password_regenerated(result: ClusterResult) -> Iterator[Finding]:
    """Warn where data outlives a chart's random password, as a database's first one does."""
    for _, old, new in changed_releases(result):
        if not (old and _keeps_data(result, old)):
            continue
        generated = old.build.rendering.generated & new.build.rendering.generated
        for key in {**new.manifest, **new.hooks("pre-upgrade"), **new.hooks("post-upgrade")}:
            if key.id not in generated:
                continue
            if key in result.risks or not looks_up(new.build.templating.chart):
                yield finding(
                    result,
                    key,
                    FindingCode.SECRET_REGENERATED,
                    Severity.WARNING,
                    "gets a new random value from its chart, while the release's data may still "
                    "expect the old one.",
                    "Pass the present value to the chart, from a Secret of your own.",
                )


def _keeps_data(result: ClusterResult, revision: Revision) -> bool:
    for key, copy in revision.manifest.items():
        is_data = result.owns_data(copy.body) or key in result.stateful_sets.claims_of
        if is_data and key not in result.risks and key.id.group_kind != CRD:
            return True
    return False


def chart_edit_waits(result: ClusterResult) -> Iterator[Finding]:
    for key, old, new in changed_releases(result):
        if old and _waits_for_a_version(old, new):
            yield finding(
                result,
                key,
                FindingCode.CHANGE_SKIPPED,
                Severity.NOTE,
                f"gets the edits to {new.build.templating.chart.origin} only once that chart has "
                "a new version. They are judged here, since no later diff shows them.",
                _NEW_VERSION,
                _WHEN_CHARTS_CHANGE,
            )


def keep_never_lands(result: ClusterResult) -> Iterator[Finding]:
    """Report `keep` that is added to a chart which Flux does not package again."""
    for release, old, new in changed_releases(result):
        if not (old and _waits_for_a_version(old, new)):
            continue
        for key, after in new.manifest.items():
            before = old.manifest.get(key)
            if not before or before.marked or not after.marked:
                continue
            if is_precious(result, before.body) and not _is_kept_by_old_chart(new, key):
                yield finding(
                    result,
                    key,
                    FindingCode.MARK_NEVER_LANDS,
                    Severity.ERROR,
                    f"gains `{after.marks.prune}` in the chart of {release}, but the chart has no "
                    "new version. It would look protected, and an uninstall would delete it.",
                    _NEW_VERSION,
                    _WHEN_CHARTS_CHANGE,
                    intended=intent(result, key),
                )


def _is_kept_by_old_chart(new: Revision, key: Key) -> bool:
    """Tell whether new values alone bring `keep`, so that it needs none of the chart's edits."""
    rendering = new.build.with_old_chart
    return rendering is not None and new.spec.marks.prune.on(rendering.manifest.get(key.id, {}))


def _waits_for_a_version(old: Revision, new: Revision) -> bool:
    """Mirrors the local chart builder, which packages a chart only for a new name or version."""
    wanted = new.spec.chart
    if not wanted or wanted != old.spec.chart or wanted.follows_revision:
        return False
    before, after = old.build.templating.chart, new.build.templating.chart
    return before != after and str(before) == str(after) and not new.spec.preserves_values


def release_name_shared(result: ClusterResult) -> Iterator[Finding]:
    for record, releases in result.head.by_record.items():
        if len(releases) < 2:
            continue
        newcomers = [key for key in releases if key not in result.base.by_record.get(record, ())]
        key = newcomers[0] if newcomers else releases[-1]
        yield finding(
            result,
            key,
            FindingCode.TWO_OWNERS,
            Severity.ERROR,
            f"shares the release name {record.id.name} in {record.id.namespace} with "
            f"{listed(other for other in releases if other != key)}. Each upgrades that release "
            "to its own chart, which deletes the other's objects.",
            "Give it another `releaseName`.",
            intended=None if newcomers else ALREADY_SO,
        )
