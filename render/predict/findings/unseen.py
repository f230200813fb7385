"""`not-analysed`: silence must mean safe, so what could not be seen is said."""

from collections.abc import Iterator

from render.flux.applier import Removal
from render.kube.data import data_kind
from render.kube.kinds import HELM_RELEASE, is_known
from render.kube.objects import dig
from render.predict.build.outcome import Built, Opaque, gaps_of, unseen_objects
from render.predict.findings.wording import (
    is_precious,
    listed,
    not_analysed,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.index import Version
from render.predict.model.result import ClusterResult
from render.predict.unread import Unread
from render.predict.verdict import Action, Finding

_LOOK = "Check on the cluster what it holds, for example with `flux tree kustomization`."
_FETCH = "Pass `--fetch`, or say where the source's files are with `--source NAME=PATH`."
_NAMING = ("sourceRef", "path", "targetNamespace", "namePrefix", "nameSuffix")
"""The fields of a Kustomization on which every name in its build depends."""


def unseen_builds(result: ClusterResult) -> Iterator[Finding]:
    for key in result.appliers:
        before, after = result.base.appliers.get(key), result.head.appliers.get(key)
        is_listed = result.observed and key in result.observed.inventoried
        builds = (version.build for version in (before, after) if version)
        if key.id.group_kind == HELM_RELEASE and not all(isinstance(b, Built) for b in builds):
            if (
                before
                and isinstance(before.build, Opaque)
                and key in result.risks
                and not is_listed
            ):
                message = f"is deleted, and its chart is not analysed: {before.build.reason}."
                yield not_analysed(
                    result, key, message, "Check with `helm get manifest` what it holds."
                )
            continue  # release_hints.py tells of the rest
        old_gaps = gaps_of(before.build) if before else ()
        reason = before and (before.failure or next(iter(unseen_objects(before.build)), None))
        if before and reason and not is_listed and (key in result.risks or _drops(before, after)):
            message = f"may delete objects that could not be seen: {reason}."
            yield not_analysed(result, key, message, _LOOK, is_risky=True)
        if not after:
            continue
        if isinstance(after.build, Opaque):
            goes_dark = bool(before and before.objects and not isinstance(before.build, Opaque))
            message = f"is not analysed: {after.build.reason}."
            message += " It may prune anything that it applies today." if goes_dark else ""
            source = after.spec.source
            is_foreign = source and not after.applier.inputs and str(source) in after.build.reason
            yield not_analysed(
                result, key, message, _FETCH if is_foreign else _LOOK, is_risky=goes_dark
            )
        for gap in (gap for gap in gaps_of(after.build) if not gap.variable):
            message = f"is analysed only in part: {gap.reason}."
            if before and gap.hides_objects and old_gaps and gap not in old_gaps:
                message += " That part changes, so it may prune what it gave before."
            subject = Key(gap.subject, after.target) if gap.subject else key
            yield not_analysed(result, subject, message, "Check that part by hand.")


def _drops(before: Version, after: Version | None) -> bool:
    """Whether it stops building what could not be seen, or builds it under other names."""
    if not after or before.failure or after.failure:
        return False
    if len(unseen_objects(after.build)) < len(unseen_objects(before.build)):
        return True
    old, new = before.spec.fields, after.spec.fields
    is_repointed = isinstance(after.build, Built) or any(old.get(f) != new.get(f) for f in _NAMING)
    prunes = after.spec.deletes({}, Removal.DROPPED)
    return isinstance(before.build, Opaque) and is_repointed and prunes


def unseen_variables(result: ClusterResult) -> Iterator[Finding]:
    """One finding an applier. A variable that is as unknown as before matters only to data."""
    for key, after in result.head.appliers.items():
        before = result.base.appliers.get(key)
        old_gaps, gaps = set(gaps_of(before.build) if before else ()), []
        for gap in (gap for gap in gaps_of(after.build) if gap.variable):
            subject = Key(gap.subject, after.target) if gap.subject else key
            is_new, owns_data = gap not in old_gaps, result.owns_data(result.base.body(subject))
            if is_new and owns_data and "${" in str(subject):
                message = f"may get another name, and be deleted: {gap.reason}."
                yield not_analysed(
                    result, subject, message, "Check the variable's value.", is_risky=True
                )
            elif is_new or (owns_data and subject in result.objects):
                gaps.append(gap)
        gaps += _no_longer_unknown(result, before, after) if before else ()
        if gaps:
            others = sorted({gap.variable for gap in gaps} - {gaps[0].variable})
            message = f"is analysed only in part: {gaps[0].reason}."
            message += f" Not known either: {listed(others, 3)}." if others else ""
            objects = dict.fromkeys(gap.subject for gap in gaps if gap.subject)
            yield not_analysed(
                result, key, message, f"Check {listed(objects, 3) or 'that'} by hand."
            )


def _no_longer_unknown(result: ClusterResult, before: Version, after: Version) -> Iterator[Unread]:
    """The cluster's data has the unknown value, which need not be the one that replaces it."""
    still = {(gap.subject, gap.variable) for gap in gaps_of(after.build)}
    for gap in gaps_of(before.build):
        if gap.subject and gap.variable and (gap.subject, gap.variable) not in still:
            subject = Key(gap.subject, before.target)
            if subject in after.objects and is_precious(result, result.base.body(subject)):
                yield gap._replace(reason=f"in the base, {gap.reason}")


def never_settles(result: ClusterResult) -> Iterator[Finding]:
    for key in result.restless:
        message = "is analysed only in part: it and others keep undoing each other's work."
        fix = "Check which Kustomizations apply or delete the same objects."
        yield not_analysed(result, key, message, fix, is_risky=True)


def unseen_effects(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        kind = changed.key.id.group_kind
        is_edit = changed.action is Action.CONFIGURED
        if kind == HELM_RELEASE:
            old, new = (
                dig(s.body(changed.key), "spec", "kubeConfig") for s in (result.base, result.head)
            )
            if is_edit and old != new:
                message = "is pointed at another cluster. Its data does not follow it there."
                yield not_analysed(
                    result, changed.key, message, "Check `spec.kubeConfig`.", is_risky=True
                )
        elif changed.before and (
            data_kind(changed.before.body) or result.owns_data(changed.before.body)
        ):
            continue  # data_edits.py and data_loss.py speak for it
        elif not is_known(kind) and (changed.risk or is_edit):
            what = "what its controller does then is not known"
            fix = "If this kind owns data, add it to the data kinds in the settings."
            verb = "is deleted" if changed.risk else "changes"
            is_meant = changed.before and why_disposable(changed.before.body)
            removal = bool(changed.risk) and not is_meant
            yield not_analysed(result, changed.key, f"{verb}, and {what}.", fix, is_risky=removal)
