"""`apply-rejected`, `build-fails` and `never-ready`: a Kustomization that stops for good."""

import re
from collections.abc import Iterator
from dataclasses import replace

from render.kube.objects import dig
from render.predict.findings.wording import ALREADY_SO, finding, listed
from render.predict.model.controller import skips
from render.predict.model.graph import edges_of
from render.predict.model.outcome import Outcome
from render.predict.model.plan import is_declared_foreign
from render.predict.model.state import Key
from render.predict.verdict import Action, Finding, FindingCode, Severity


def apply_rejected(outcome: Outcome) -> Iterator[Finding]:
    told = set()
    for key, (actor, refusal) in outcome.refused.items():
        if refusal.missing and (actor, refusal.missing) in told:
            continue
        told.add((actor, refusal.missing))
        yield finding(
            outcome,
            key,
            FindingCode.APPLY_REJECTED,
            Severity.ERROR,
            f"is refused by the API server: {refusal.reason}. {actor} then applies nothing more "
            f"and prunes nothing.{_behind(outcome, actor)}",
            _sentence(refusal.fix),
            chain=(actor, key),
        )
    for fate in outcome.fates.values():
        if fate.action is Action.CONFIGURED and fate.after and not skips(fate.before, fate.after):
            doubt = outcome.plan.refusal(fate.key, fate.before, fate.after)
            if doubt and not doubt.sure:
                yield finding(
                    outcome,
                    fate.key,
                    FindingCode.APPLY_REJECTED,
                    Severity.WARNING,
                    f"may be refused by the API server: {doubt.reason}. Its Kustomization would "
                    "then apply nothing more.",
                    _sentence(doubt.fix),
                )


def build_fails(outcome: Outcome) -> Iterator[Finding]:
    for key, version in outcome.plan.head.versions.items():
        if version.failure is None:
            continue
        before = outcome.plan.base.versions.get(key)
        is_old = before and before.failure and _gist(before.failure) == _gist(version.failure)
        found = finding(
            outcome,
            key,
            FindingCode.BUILD_FAILS,
            Severity.WARNING if version.fields.get("suspend") is True else Severity.ERROR,
            f"cannot be built: {version.failure.rstrip('.')}. It applies nothing and prunes "
            f"nothing.{_behind(outcome, key)}",
            "Mend the build. To remove what it applies, remove the Kustomization itself.",
            intended=ALREADY_SO if is_old else None,
        )
        yield replace(found, at=version.unit.build.failure_at or found.at)


def _gist(failure: str) -> str:
    """A failure without its line numbers, which any edit above it moves."""
    return re.sub(r"(?:(?<=:)|(?<=line )|(?<=column ))\d+", "", failure)


def dangling_dependency(outcome: Outcome) -> Iterator[Finding]:
    plan = outcome.plan
    for key, entries in plan.head.dependencies.items():
        body = plan.head.versions[key].copy.body
        for named in entries:
            if named in plan.head.versions or named in outcome.settled.live:
                continue
            is_removed = named in plan.base.versions
            if is_removed or not plan.may_exist_unseen(named, body):
                yield finding(
                    outcome,
                    key,
                    FindingCode.NEVER_READY,
                    Severity.ERROR,
                    f"depends on {named}, which "
                    f"{'this change removes' if is_removed else 'nothing defines'}. It applies "
                    f"nothing and prunes nothing.{_behind(outcome, key)}",
                    f"Correct or drop that dependsOn entry, or {'keep' if is_removed else 'add'} "
                    f"{named}. If another repository defines it, accept this finding.",
                )
            elif key in outcome.touched:
                is_vouched = is_declared_foreign(named, body) or named in plan.base_dependencies
                yield finding(
                    outcome,
                    key,
                    FindingCode.NOT_ANALYSED,
                    Severity.NOTE if is_vouched or not plan.has_blind_spots else Severity.WARNING,
                    f"depends on {named}, which this repository does not show. It is taken to be "
                    "ready.",
                    f"Check that {named} exists on the cluster.",
                )


def circular_dependency(outcome: Outcome) -> Iterator[Finding]:
    plan = outcome.plan
    for cycle in plan.head.cycles:
        is_old = all(to in plan.base.dependencies.get(at, ()) for at, to in edges_of(cycle))
        yield finding(
            outcome,
            cycle[0],
            FindingCode.NEVER_READY,
            Severity.ERROR,
            f"waits for itself: {' depends on '.join(map(str, (*cycle, cycle[0])))}. None of "
            f"them applies or prunes.{_behind(outcome, cycle[0])}",
            "Drop one of those dependsOn entries.",
            chain=(*cycle[1:], cycle[0]),
            intended=ALREADY_SO if is_old else None,
        )
    for key, entries in plan.head.dependencies.items():
        for parent in plan.head.holders.get(key, {}).keys() & entries.keys() - {key}:
            waits = dig(plan.head.versions[parent].fields, "wait") is True
            if waits and key not in plan.base.versions and not entries[parent].get("readyExpr"):
                yield finding(
                    outcome,
                    key,
                    FindingCode.NEVER_READY,
                    Severity.ERROR,
                    f"depends on {parent}, which applies it and, with `wait: true`, is not ready "
                    "until it is.",
                    f"Drop that dependsOn entry, or `wait: true` from {parent}.",
                )


def _behind(outcome: Outcome, actor: Key) -> str:
    """A sentence on the changes and the Kustomizations that wait behind a stopped one."""
    waiting = dict.fromkeys([actor])
    queue = [actor]
    for stopped in queue:
        for dependant in outcome.dependants.get(stopped, ()):
            if dependant not in waiting:
                waiting[dependant] = None
                queue.append(dependant)
    stuck = [*(fate.key for fate in outcome.held_up.get(actor, ())), *queue[1:]]
    return f" Stuck behind it: {listed(stuck)}." if stuck else ""


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
