"""Where there may be data that an audit cannot see."""

from collections.abc import Iterator

from render import settings
from render.flux.controllers import is_release
from render.flux.markers import PRUNE_DISABLED
from render.kube.data import data_kind
from render.kube.kinds import CRD, NAMESPACE, is_known
from render.kube.objects import defined_kind
from render.predict.build.outcome import Built, Opaque, gaps_of
from render.predict.errors import no_download
from render.predict.findings.audit.risks import BY_FIX, container_code
from render.predict.findings.audit.survey import Survey
from render.predict.findings.wording import (
    finding,
    its_contents,
    listed,
    not_analysed,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.unread import Obstacle
from render.predict.verdict import Finding, Severity

_LOOK = "Look on the cluster, for example with `flux tree kustomization`."
_MOST_NAMES = 12


def is_read_whole(survey: Survey) -> bool:
    """Tell whether every object is known. Of what kind its data is, the user can tell."""
    builds = (one.build for one in survey.tree.appliers.values())
    return all(isinstance(build, Built) for build in builds) and not any(unread_builds(survey))


def unread_builds(survey: Survey) -> Iterator[Finding]:
    for key, version in survey.tree.appliers.items():
        build = version.build
        if isinstance(build, Opaque):
            if build.unread.obstacle is Obstacle.FETCH_FAILED:
                raise no_download(build.unread, survey.result.position(key))
            # A chart that nobody tried to fetch is left to `unseen_data`.
            if not is_release(key.id) or build.unread.obstacle is Obstacle.FETCH_REFUSED:
                yield not_analysed(survey.result, key, f"is not analysed: {build.reason}.", _LOOK)
        for gap in gaps_of(build):
            subject = Key(gap.subject, version.target) if gap.subject else key
            if gap.hides_objects or subject in survey.data:
                yield not_analysed(
                    survey.result, subject, f"is analysed only in part: {gap.reason}.", _LOOK
                )


def unseen_data(survey: Survey) -> Iterator[Finding]:
    """Make one note for all charts and one for all unknown kinds, or they would drown the rest."""
    unseen = [key for key in sorted(survey.tree.owners) if _may_hold_data(survey, key)]
    releases = [key.id.name for key in unseen if is_release(key.id)]
    kinds = {f"{k.id.kind}.{k.id.group}" for k in unseen if not is_release(k.id)}
    for entry in survey.tree.entries[:1]:
        if releases:
            yield not_analysed(
                survey.result,
                entry,
                "applies releases whose values show no storage, although their charts' "
                f"defaults may: {listed(releases, _MOST_NAMES)}.",
                "To open the charts, have helm on PATH and pass `--fetch` or `--charts DIR`.",
            )
        if kinds:
            yield not_analysed(
                survey.result,
                entry,
                f"applies custom resources that render does not know: "
                f"{listed(sorted(kinds), _MOST_NAMES)}.",
                f"List those that hold data under `dataKinds` in `{settings.FILE}`.",
            )


def prunable_containers(survey: Survey) -> Iterator[Finding]:
    """Note the containers with no data that we know of, but with something that may make some."""
    known = {key for key, _ in survey.data_and_containers()}
    for key in survey.tree.owners:
        if key.id.group_kind not in (NAMESPACE, CRD) or key in known:
            continue
        if why_disposable(survey.tree.body(key)):
            continue
        is_used = any(_may_hold_data(survey, inner) for inner in survey.result.contents(key))
        matters = is_used
        if key.id.group_kind == CRD:
            # An operator's chart has dozens, so one of those counts only while it is used.
            matters = _may_define_data(survey, key) and (is_used or survey.in_git(key) == key)
        if matters and (remover := survey.remover(key)):
            yield _prunable_container(survey, key, remover, is_used)


def _may_define_data(survey: Survey, definition: Key) -> bool:
    group, kind = defined_kind(survey.tree.body(definition))
    is_data = survey.result.owns_data({"apiVersion": f"{group}/v1", "kind": kind})
    return not group.endswith("fluxcd.io") and (is_data or not is_known((group, kind)))


def _prunable_container(survey: Survey, key: Key, remover: Key, is_used: bool) -> Finding:
    markable = survey.in_git(key)
    what = its_contents(key) if markable == key else f"{key} with {its_contents(key)}"
    mark, is_warning = survey.mark(markable), key.id.group_kind == CRD and is_used
    by_fix = f" {BY_FIX}" if is_warning and mark == PRUNE_DISABLED else ""
    return finding(
        survey.result,
        markable,
        container_code(key),
        Severity.WARNING if is_warning else Severity.NOTE,
        f"has no prune mark. Removing it from Git deletes {what}, with any data that a chart or "
        "an operator keeps there.",
        f"Annotate it with `{mark}`.{by_fix}",
        chain=(remover, markable),
    )


def _may_hold_data(survey: Survey, key: Key) -> bool:
    kind = key.id.group_kind
    if survey.is_opened(key):
        return False
    is_unknown = is_release(key.id) or not (is_known(kind) or data_kind(survey.tree.body(key)))
    return is_unknown and key not in survey.data and not why_disposable(survey.tree.body(key))
