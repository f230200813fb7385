"""Changes that wait behind a suspension or a refused upgrade, and what they delete afterwards.

They take effect on a day when no diff shows them, so they are judged now.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from render.flux.controllers import is_release
from render.predict.findings.helm.releases import losses_by_release, release_finding
from render.predict.findings.wording import finding, its_data, listed, shared_intent, with_sizes
from render.predict.load.tree import Key
from render.predict.model.helm_controller import revision_of
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause, Loss, Risk
from render.predict.verdict import Finding, FindingCode, Severity


def change_postponed(result: ClusterResult) -> Iterator[Finding]:
    for owner, held in result.held_up.items():
        suspended = result.suspension_behind(owner)
        if suspended is None:
            continue
        cause = "is suspended" if suspended == owner else f"waits for the suspended {suspended}"
        yield finding(
            result,
            owner,
            FindingCode.CHANGE_SKIPPED,
            Severity.WARNING,
            f"{cause}, so the changes to {listed(changed.key for changed in held)} wait.",
            f"Resume {suspended} before you merge this.",
            "No later diff shows a change that was merged during a suspension.",
        )


def deleted_later(result: ClusterResult) -> Iterator[Finding]:
    waiting = (key for key in result.touched if key in result.head.appliers)
    if not (result.refused or any(map(result.suspension_behind, waiting))):
        return
    risks = result.what_if.unblocked
    yield from _by_upgrades(result, risks)
    for key, losses in _by_waiting_change(result, risks).items():
        yield _waiting_change(result, key, losses)


def _by_upgrades(result: ClusterResult, risks: Mapping[Key, Risk]) -> Iterator[Finding]:
    for release, losses in losses_by_release(result, risks).items():
        upgraded = {key: loss for key, loss in losses.items() if loss.chain[0] == release}
        if upgraded:
            deed = f"deletes {{}} as soon as {_let_through(result, release)}"
            yield release_finding(result, risks, release, upgraded, deed)


def _by_waiting_change(result: ClusterResult, risks: Mapping[Key, Risk]) -> dict[Key, list[Loss]]:
    """Group the other losses by the object whose removal or edit is waiting."""
    lost = result.stakes.data_among(risks)
    for key, risk in risks.items():
        if is_release(key.id) and not revision_of(result.base.appliers.get(key)):
            lost[key] = risk  # its chart may hold anything
    found = defaultdict(list)
    for risk in lost.values():
        loss = risk.losses[0]
        if loss.cause is Cause.SCALED_DOWN:
            found[loss.chain[0]].append(loss)
        elif not is_release(loss.chain[0].id):
            found[loss.chain[1]].append(loss)
    return found


def _waiting_change(result: ClusterResult, key: Key, losses: list[Loss]) -> Finding:
    changed = result.objects.get(key)
    applier = changed.held_by if changed and changed.held_by else losses[0].chain[0]
    lost = [loss.chain[-1] for loss in losses]
    if losses[0].cause is Cause.SCALED_DOWN:
        deed = f"will scale down, and delete {with_sizes(result, lost)},"
    else:
        stake = its_data(result.base.body(key)) if key in lost else with_sizes(result, lost)
        deed = f"will be deleted, with {stake},"
    # Whoever resumes a Kustomization looks at its files, but hardly expects another to prune.
    is_expected = result.suspension_behind(applier) == applier and not is_release(applier.id)
    return finding(
        result,
        key,
        FindingCode.CHANGE_SKIPPED if is_expected else FindingCode.DATA_LOSS,
        Severity.WARNING if is_expected else Severity.ERROR,
        f"{deed} as soon as {_let_through(result, applier)}.",
        "To keep the data, undo the change to it.",
        intended=shared_intent(result, lost),
    )


def _let_through(result: ClusterResult, applier: Key) -> str:
    suspended = result.suspension_behind(applier)
    if suspended:
        return f"{suspended} is resumed"
    is_refused = any(by == applier for by, _ in result.refused.values())
    return "its upgrade is no longer refused" if is_refused else "what is suspended is resumed"
