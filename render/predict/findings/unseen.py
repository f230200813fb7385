"""`not-analysed`: silence must mean safe, so what could not be seen is said."""

from collections.abc import Iterator

from render.kube.kinds import CLAIM, HELM_RELEASE, RESOURCE_SET, is_known
from render.kube.objects import dig, mapping_at
from render.predict.findings.wording import finding, why_disposable
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.plan import Version
from render.predict.model.spec import source_of
from render.predict.model.state import Key
from render.predict.tree import Gap
from render.predict.verdict import Action, Finding, FindingCode, Severity

_LOOK = "Check on the cluster what it holds, for example with `flux tree kustomization`."


def unseen_builds(outcome: Outcome) -> Iterator[Finding]:
    plan = outcome.plan
    for key in plan.specs:
        before, after = plan.base.versions.get(key), plan.head.versions.get(key)
        old_gaps = before.unit.build.gaps if before else ()
        if before and (reason := _blindness(before)):
            is_dropped = after and len(_hidden(after)) < len(_hidden(before)) and not after.failure
            if key in outcome.risks or (is_dropped and not before.failure):
                message = f"may delete objects that could not be seen: {reason}."
                yield _unseen(outcome, key, message, _LOOK, removal=True)
            elif before.failure and after and not after.failure:
                message = f"may prune what it applied before its build broke: {reason}."
                yield _unseen(outcome, key, message, _LOOK, removal=True)
        if not after:
            continue
        if after.unit.build.opaque:
            goes_dark = bool(before and before.objects and not before.unit.build.opaque)
            message = f"is not analysed: {after.unit.build.opaque}."
            message += " It may prune anything that it applies today." if goes_dark else ""
            yield _unseen(outcome, key, message, _LOOK, removal=goes_dark)
        for gap in after.unit.build.gaps:
            subject = Key(gap.subject, after.target) if gap.subject else key
            is_at_issue = subject in outcome.fates or (
                gap.subject is None and key in outcome.touched
            )
            if gap.hides_objects or gap not in old_gaps or is_at_issue:
                message = f"is analysed only in part: {gap.reason}."
                is_new = before is not None and gap not in old_gaps
                if is_new and gap.hides_objects and old_gaps:
                    message += " That part changes, so it may prune what it gave before."
                may_rename = (
                    is_new and "${" in str(subject) and outcome.owns_data(plan.base.body(subject))
                )
                yield _unseen(outcome, subject, message, "Check that part by hand.", may_rename)
        was_suspended = before and before.fields.get("suspend") is True
        if was_suspended and after.fields.get("suspend") is not True:
            message = "is resumed, and also carries out whatever was merged while it was suspended."
            fix = "Run `render diff` from the revision that it last applied."
            yield _unseen(outcome, key, message, fix)


def _hidden(version: Version) -> list[Gap | str]:
    build = version.unit.build
    # What an object hides, as a ResourceSet does, is told of when that object goes.
    hiding = (gap for gap in build.gaps if gap.hides_objects)
    gaps = [g for g in hiding if not (g.subject and g.subject.group_kind == RESOURCE_SET)]
    return [build.opaque] if build.opaque else [*gaps]


def _blindness(version: Version) -> str | None:
    reasons = (x if isinstance(x, str) else x.reason for x in _hidden(version))
    return version.failure or next(reasons, None)


def unseen_effects(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        kind = fate.key.id.group_kind
        is_edit = fate.action is Action.CONFIGURED
        if kind == HELM_RELEASE:
            old, new = (
                dig(s.body(fate.key), "spec", "kubeConfig")
                for s in (outcome.plan.base, outcome.plan.head)
            )
            if is_edit and old != new:
                message = "is pointed at another cluster. Its data does not follow it there."
                yield _unseen(outcome, fate.key, message, "Check `spec.kubeConfig`.", removal=True)
            elif is_edit:
                message = "changes, and its chart's contents are not analysed."
                yield _unseen(outcome, fate.key, message, "Compare `helm template` of both sides.")
        elif fate.before and outcome.owns_data(fate.before.body):
            if is_edit:
                yield from _edited_data_owner(outcome, fate)
        elif not is_known(kind) and (fate.risk or (is_edit and kind != RESOURCE_SET)):
            if kind == RESOURCE_SET:
                what, fix = "what a ResourceSet generates is not analysed", _LOOK
            else:
                what = "what its controller does then is not known"
                fix = "If this kind owns data, add it to the data kinds in the settings."
            verb = "is deleted" if fate.risk else "changes"
            is_meant = fate.before and why_disposable(fate.before.body)
            removal = bool(fate.risk) and not is_meant
            yield _unseen(outcome, fate.key, f"{verb}, and {what}.", fix, removal=removal)


def source_changed(outcome: Outcome) -> Iterator[Finding]:
    """The head's files say nothing about another branch or repository."""
    sources = {
        source_of(key, version.copy.body)
        for key, version in outcome.plan.head.versions.items()
        if not version.unit.build.opaque
    }
    for fate in outcome.fates.values():
        name = fate.key.id
        if not (fate.before and fate.after and (name.kind, name.namespace, name.name) in sources):
            continue
        old, new = (mapping_at(copy.body, "spec") for copy in (fate.before, fate.after))
        if changed := [field for field in ("url", "ref") if old.get(field) != new.get(field)]:
            message = (
                f"gets a new {' and '.join(changed)}. Flux will apply, and prune by, whatever is "
                "there, which need not be this tree."
            )
            fix = "Run `render diff` against a checkout of the new source."
            yield _unseen(outcome, fate.key, message, fix, removal=True)


def _edited_data_owner(outcome: Outcome, fate: Fate) -> Iterator[Finding]:
    before, after, key = fate.before, fate.after, fate.key
    if not (before and after):
        return
    specs = (outcome.spec(holder) for holder in outcome.plan.head.holders[key])
    is_forced = before.forced or after.forced or any(spec and spec.force for spec in specs)
    is_released = before.if_not_present and not after.if_not_present
    is_custom = not key.id.group.endswith("k8s.io") and "." in key.id.group
    if is_forced and (
        is_released or (is_custom and before.body.get("spec") != after.body.get("spec"))
    ):
        message = (
            "changes under force, and Git does not show whether the API server accepts that. "
            "If it calls the update invalid, Flux deletes the object."
        )
        yield _unseen(outcome, key, message, "Merge the removal of force first.", removal=True)
    elif is_released and key.id.group_kind == CLAIM:
        message = "is no longer skipped, so every difference from the live claim is applied now."
        yield _unseen(outcome, key, message, "Compare it with the live claim: `kubectl diff`.")


def _unseen(outcome: Outcome, key: Key, message: str, fix: str, removal: bool = False) -> Finding:
    severity = Severity.WARNING if removal else Severity.NOTE
    return finding(outcome, key, FindingCode.NOT_ANALYSED, severity, message, fix)
