"""`not-analysed`: silence must mean safe, so what could not be seen is said."""

from collections.abc import Iterator

from render.kube.data import data_kind
from render.kube.kinds import HELM_RELEASE, is_known
from render.kube.objects import dig, mapping_at
from render.predict.builds import Built, Opaque, gaps_of, unseen_objects
from render.predict.findings.wording import finding, listed, why_disposable
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.sources.fetched import is_fetched
from render.predict.verdict import Action, Finding, FindingCode, Severity

_LOOK = "Check on the cluster what it holds, for example with `flux tree kustomization`."
_FETCH = "Pass `--fetch`, or say where the source's files are with `--source NAME=PATH`."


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
                yield _unseen(result, key, message, "Check with `helm get manifest` what it holds.")
            continue  # release_hints.py tells of the rest
        old_gaps = gaps_of(before.build) if before else ()
        hidden = unseen_objects(before.build) if before else []
        if before and not is_listed and (reason := before.failure or next(iter(hidden), None)):
            is_dropped = (
                after and not after.failure and len(unseen_objects(after.build)) < len(hidden)
            )
            if key in result.risks or (is_dropped and not before.failure):
                message = f"may delete objects that could not be seen: {reason}."
                yield _unseen(result, key, message, _LOOK, removal=True)
        if not after:
            continue
        if isinstance(after.build, Opaque):
            goes_dark = bool(before and before.objects and not isinstance(before.build, Opaque))
            message = f"is not analysed: {after.build.reason}."
            message += " It may prune anything that it applies today." if goes_dark else ""
            source = after.spec.source
            is_foreign = source and not after.applier.inputs and str(source) in after.build.reason
            yield _unseen(result, key, message, _FETCH if is_foreign else _LOOK, removal=goes_dark)
        for gap in (gap for gap in gaps_of(after.build) if not gap.variable):
            message = f"is analysed only in part: {gap.reason}."
            if before and gap.hides_objects and old_gaps and gap not in old_gaps:
                message += " That part changes, so it may prune what it gave before."
            subject = Key(gap.subject, after.target) if gap.subject else key
            yield _unseen(result, subject, message, "Check that part by hand.")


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
                yield _unseen(result, subject, message, "Check the variable's value.", removal=True)
            elif is_new or (owns_data and subject in result.objects):
                gaps.append(gap)
        if gaps:
            others = sorted({gap.variable for gap in gaps} - {gaps[0].variable})
            message = f"is analysed only in part: {gaps[0].reason}."
            message += f" Not known either: {listed(others, 3)}." if others else ""
            objects = dict.fromkeys(gap.subject for gap in gaps if gap.subject)
            yield _unseen(result, key, message, f"Check {listed(objects, 3) or 'that'} by hand.")


def never_settles(result: ClusterResult) -> Iterator[Finding]:
    for key in result.restless:
        message = "is analysed only in part: it and others keep undoing each other's work."
        fix = "Check which Kustomizations apply or delete the same objects."
        yield _unseen(result, key, message, fix, removal=True)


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
                yield _unseen(
                    result, changed.key, message, "Check `spec.kubeConfig`.", removal=True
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
            yield _unseen(result, changed.key, f"{verb}, and {what}.", fix, removal=removal)


def source_changed(result: ClusterResult) -> Iterator[Finding]:
    """The head's files say nothing about another branch or repository, unless it was fetched."""
    sources = {
        version.spec.source
        for key, version in result.head.appliers.items()
        if not isinstance(version.build, Opaque)
        and key.id.group_kind != HELM_RELEASE
        and not (version.applier.inputs and any(map(is_fetched, version.applier.inputs.origins)))
    }
    for changed in result.objects.values():
        if not (changed.before and changed.after and changed.key.id in sources):
            continue
        old, new = (mapping_at(copy.body, "spec") for copy in (changed.before, changed.after))
        if moved := [field for field in ("url", "ref") if old.get(field) != new.get(field)]:
            message = (
                f"gets a new {' and '.join(moved)}. Flux will apply, and prune by, whatever is "
                "there, which need not be this tree."
            )
            fix = "Run `render diff` against a checkout of the new source."
            yield _unseen(result, changed.key, message, fix, removal=True)


def _unseen(
    result: ClusterResult, key: Key, message: str, fix: str, removal: bool = False
) -> Finding:
    severity = Severity.WARNING if removal else Severity.NOTE
    return finding(result, key, FindingCode.NOT_ANALYSED, severity, message, fix)
