"""`not-analysed`: the one place that words an `Unread`, and says whether it bears on the change.

A report is complete unless such a finding is left. A note on an object that the change does not
touch is only counted.
"""

from collections.abc import Iterable, Iterator

from render.flux.applier import Removal
from render.flux.controllers import CONTROLLERS, is_release
from render.kube.fillers import VALUE_KINDS
from render.kube.kinds import CLAIM, SOURCE_GROUP, is_known
from render.kube.objects import dig, is_unseen
from render.kube.references import references
from render.predict.build.kustomize.inputs import KustomizationInputs
from render.predict.build.outcome import Built, Opaque, gaps_of, unread_of, unseen_objects
from render.predict.errors import no_download
from render.predict.findings.release_values import doubt_about_upgrade
from render.predict.findings.unmodelled import shows_storage
from render.predict.findings.wording import is_precious, listed, not_analysed
from render.predict.load.tree import Key
from render.predict.model.index import BuiltApplier
from render.predict.model.result import ClusterResult
from render.predict.unread import Obstacle, Unread
from render.predict.verdict import Finding

_LOOK = "Check on the cluster what it holds, for example with `flux tree kustomization`."
_COMPARE = "Remove that cause and run again, or compare `helm template` of both sides by hand."
_FIXES = {
    Obstacle.CHART_NOT_AT_HAND: (
        "To open the chart, have helm on PATH and pass `--fetch` or `--charts DIR`."
    ),
    Obstacle.SOURCE_NOT_AT_HAND: (
        "Pass `--fetch`, or say where the source's files are with `--source NAME=PATH`."
    ),
    Obstacle.FETCH_REFUSED: (
        "Remove that cause and run again, or bring the files with `--charts` or `--source`."
    ),
    Obstacle.NO_HELM: "Put Helm 4 on PATH.",
}
_NAMING = ("sourceRef", "path", "targetNamespace", "namePrefix", "nameSuffix")
"""The fields of a Kustomization on which every name in its build depends."""
_APPLYING = ("prune", "force", "suspend", "kubeConfig", "ignore")
"""Those that decide what becomes of the objects that it has built."""


def unread_builds(result: ClusterResult) -> Iterator[Finding]:
    """Raises InputError if the change bears on a download that has failed."""
    for key in result.appliers:
        before, after = result.base.appliers.get(key), result.head.appliers.get(key)
        if is_release(key.id) and not _is_opened(before, after):
            yield from _unopened_release(result, key, before, after)
            continue
        if before:
            yield from _unseen_deletions(result, key, before, after)
        if after:
            yield from _unbuilt(result, key, before, after)
            yield from _gaps(result, key, before, after)
            yield from _unknown_variables(result, key, before, after)


def report(
    result: ClusterResult,
    key: Key,
    message: str,
    causes: Iterable[Unread],
    fix: str,
    *,
    is_risky: bool = False,
) -> Finding:
    """Word a blind spot. `fix` serves unless the first cause has one of its own.

    Where it bears on the change, a refused download is a warning and a failed one ends the run.
    """
    causes = list(causes)
    if is_risky or key in result.touched:
        for cause in causes:
            if cause.obstacle is Obstacle.FETCH_FAILED:
                raise no_download(cause, result.position(key))
            is_risky |= cause.obstacle is Obstacle.FETCH_REFUSED
    if causes:
        fix = _FIXES.get(causes[0].obstacle, fix)
    return not_analysed(result, key, message, fix, is_risky=is_risky)


def causes_of(*versions: BuiltApplier | None) -> list[Unread]:
    return [cause for version in versions if version for cause in unread_of(version.build)]


def _is_opened(*versions: BuiltApplier | None) -> bool:
    return all(isinstance(version.build, Built) for version in versions if version)


def _is_inventoried(result: ClusterResult, key: Key) -> bool:
    """Tell whether `--live` has read what the applier holds."""
    return result.observed is not None and key in result.observed.inventoried


def _unopened_release(
    result: ClusterResult, key: Key, before: BuiltApplier | None, after: BuiltApplier | None
) -> Iterator[Finding]:
    """`helm/unopened.py` adds what the release's values suggest."""
    is_deleted = key in result.risks and not _is_inventoried(result, key)
    if before and isinstance(before.build, Opaque) and is_deleted:
        message = f"is deleted, and its chart is not analysed: {before.build.reason}."
        fix = "Check with `helm get manifest` what it holds."
        yield report(result, key, message, causes_of(before), fix)
    if not (after and isinstance(after.build, Opaque)):
        return
    unread = f"its chart is not analysed: {after.build.reason}."
    if before is None:
        yield report(result, key, f"is new, and {unread}", causes_of(after), _COMPARE)
    elif result.live(key) and after.applier.inputs != before.applier.inputs:
        doubt = doubt_about_upgrade(result, key)
        message = f"changes, and {unread} {doubt}." if doubt else f"changes, and {unread}"
        yield report(result, key, message, causes_of(after, before), _COMPARE, is_risky=bool(doubt))


def _unseen_deletions(
    result: ClusterResult, key: Key, before: BuiltApplier, after: BuiltApplier | None
) -> Iterator[Finding]:
    reasons = [before.failure] if before.failure else unseen_objects(before.build)
    if not reasons or _is_inventoried(result, key):
        return
    if after and (dropped := _dropped_conditionals(before, after)):
        names = listed(gap.conditional for gap in dropped)
        message = f"may delete {names}: in the base, {dropped[0].reason}."
        fix = "Check whether the cluster has it. To tell, open the chart that installs that API."
        yield report(result, key, message, dropped, fix, is_risky=True)
    elif key in result.risks or (after and _drops_unseen(before, after)):
        message = f"may delete objects that could not be seen: {reasons[0]}."
        yield report(result, key, message, causes_of(before), _LOOK, is_risky=True)
    elif after and isinstance(before.build, Opaque) and isinstance(after.build, Built):
        message = f"is not analysed in the base: {before.build.reason}."
        yield report(result, key, message, causes_of(before), _LOOK)


def _dropped_conditionals(before: BuiltApplier, after: BuiltApplier) -> list[Unread]:
    kept = {gap.conditional for gap in gaps_of(after.build)} | {key.id for key in after.objects}
    return [gap for gap in gaps_of(before.build) if gap.conditional and gap.conditional not in kept]


def _drops_unseen(before: BuiltApplier, after: BuiltApplier) -> bool:
    """Tell whether it stops building what could not be seen, or builds it under other names."""
    if before.failure or after.failure:
        return False
    if _count_hidden(after) < _count_hidden(before):
        return True
    old, new = before.spec.fields, after.spec.fields
    is_repointed = isinstance(after.build, Built) or any(old.get(f) != new.get(f) for f in _NAMING)
    prunes = after.spec.deletes({}, Removal.DROPPED)
    return isinstance(before.build, Opaque) and is_repointed and prunes


def _count_hidden(version: BuiltApplier) -> int:
    return sum(cause.hides_objects and not cause.conditional for cause in causes_of(version))


def _unbuilt(
    result: ClusterResult, key: Key, before: BuiltApplier | None, after: BuiltApplier
) -> Iterator[Finding]:
    if not isinstance(after.build, Opaque):
        return
    if after.build.unread.obstacle is Obstacle.FETCH_FAILED and _may_read_change(result, after):
        raise no_download(after.build.unread, result.position(key))
    message = f"is not analysed: {after.build.reason}."
    was_seen = bool(before and before.objects and not isinstance(before.build, Opaque))
    if was_seen:
        message += " It may prune anything that it applies today."
    yield report(result, key, message, causes_of(after, before), _LOOK, is_risky=was_seen)


def _may_read_change(result: ClusterResult, unbuilt: BuiltApplier) -> bool:
    """Tell whether the change edits what a release or a Kustomization inside it is likely to read.

    That is a ConfigMap or a Secret in its namespace, or a source that nothing in sight reads.
    """
    namespaces = unbuilt.applier.key.id.namespace, unbuilt.spec.fields.get("targetNamespace")
    in_sight = set()
    for version in result.base.appliers.values():
        in_sight |= {version.spec.source, *(read.id for read in version.applier.reads)}
    for key, changed in result.objects.items():
        is_settings = key.id.group_kind in VALUE_KINDS and key.id.namespace in namespaces
        is_source = key.id.group == SOURCE_GROUP and key.id not in in_sight
        if changed.before and (is_settings or is_source):
            return True
    return False


def _gaps(
    result: ClusterResult, key: Key, before: BuiltApplier | None, after: BuiltApplier
) -> Iterator[Finding]:
    old_gaps = gaps_of(before.build) if before else ()
    for gap in gaps_of(after.build):
        if gap.variable or (before and _is_out_of_reach(gap, before, after)):
            continue
        message = f"is analysed only in part: {gap.reason}."
        if gap.hides_objects and old_gaps and gap not in old_gaps and not gap.conditional:
            message += " That part changes, so it may prune what it gave before."
        subject = Key(gap.subject, after.target) if gap.subject else key
        yield report(result, subject, message, [gap], "Check that part by hand.")


def _is_out_of_reach(gap: Unread, before: BuiltApplier, after: BuiltApplier) -> bool:
    """Tell whether the unseen part, and all that acts on it, is the same on both sides."""
    if not gap.fingerprint or gap not in gaps_of(before.build):
        return False
    old, new = before.applier.inputs, after.applier.inputs
    if not (isinstance(old, KustomizationInputs) and isinstance(new, KustomizationInputs)):
        return True
    was, now = before.spec.fields, after.spec.fields
    return old.post_build == new.post_build and all(was.get(f) == now.get(f) for f in _APPLYING)


def _unknown_variables(
    result: ClusterResult, key: Key, before: BuiltApplier | None, after: BuiltApplier
) -> Iterator[Finding]:
    """Give one finding an applier. A variable that is as unknown as before matters only to data."""
    old_gaps = set(causes_of(before))
    gaps = []
    for gap in gaps_of(after.build):
        if not gap.variable:
            continue
        subject = Key(gap.subject, after.target) if gap.subject else key
        is_new = gap not in old_gaps
        owns_data = result.owns_data(result.base.body(subject))
        is_changed_data = owns_data and subject in result.objects
        is_relevant = is_new and (gap.subject is None or _bears_on_data(result, subject, after))
        if is_new and owns_data and "${" in str(subject):
            message = f"may get another name, and be deleted: {gap.reason}."
            fix = "Check the variable's value."
            yield report(result, subject, message, [gap], fix, is_risky=True)
        elif is_relevant or is_changed_data:
            gaps.append(gap)
    if before:
        gaps += _no_longer_unknown(result, before, after)
    if gaps:
        yield _analysed_in_part(result, key, gaps)


def _analysed_in_part(result: ClusterResult, key: Key, gaps: list[Unread]) -> Finding:
    message = f"is analysed only in part: {gaps[0].reason}."
    others = sorted({gap.variable for gap in gaps} - {gaps[0].variable})
    if others:
        message += f" Not known either: {listed(others, 3)}."
    objects = dict.fromkeys(gap.subject for gap in gaps if gap.subject)
    return report(result, key, message, gaps, f"Check {listed(objects, 3) or 'that'} by hand.")


def _bears_on_data(result: ClusterResult, key: Key, applier: BuiltApplier) -> bool:
    """Tell whether an unknown value in an object could lose data that is on the cluster."""
    old, new = result.base.body(key), applier.objects[key].body if key in applier.objects else {}
    if not old:
        return "${" in str(key) and bool(result.risks)  # it may be a deleted one, by a new name
    kind = key.id.group_kind
    if is_precious(result, old) or kind in CONTROLLERS or kind[0] == SOURCE_GROUP:
        return True
    if kind in VALUE_KINDS:
        return any(key in reader.applier.reads for reader in result.head.appliers.values())
    if not is_known(kind):
        return shows_storage(old)
    claims = (to.target.name for to in references(new) if to.target.group_kind == CLAIM)
    return bool(dig(old, "spec", "volumeClaimTemplates")) or any(map(is_unseen, claims))


def _no_longer_unknown(
    result: ClusterResult, before: BuiltApplier, after: BuiltApplier
) -> Iterator[Unread]:
    """List the variables that leave data. The cluster has their value, which may differ."""
    still = {(gap.subject, gap.variable) for gap in gaps_of(after.build)}
    for gap in gaps_of(before.build):
        if gap.subject and gap.variable and (gap.subject, gap.variable) not in still:
            subject = Key(gap.subject, before.target)
            if subject in after.objects and is_precious(result, result.base.body(subject)):
                yield gap._replace(reason=f"in the base, {gap.reason}")
