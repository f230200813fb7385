"""`release-uninstalled`: Helm deletes data of a release whose chart was opened."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from render.flux.helm_release import Remediation
from render.kube.kinds import STATEFUL_SET
from render.predict.findings.helm.causes import changed_releases, why_helm_deletes
from render.predict.findings.wording import finding, intent, is_precious, shared_intent, with_sizes
from render.predict.load.tree import Key
from render.predict.model.helm_controller import Revision
from render.predict.model.result import ClusterResult
from render.predict.model.state import Loss, Risk
from render.predict.verdict import Finding, FindingCode, Severity

_MOST_NAMES = 8


def release_uninstalled(result: ClusterResult) -> Iterator[Finding]:
    """Report all the data that one release deletes in one finding."""
    for release, losses in losses_by_release(result, result.risks).items():
        is_certain = all(result.lost_data[key].certain for key in losses)
        verb = "deletes" if is_certain else "may delete"
        yield release_finding(result, result.risks, release, losses, f"{verb} {{}}")


def may_be_remediated(result: ClusterResult) -> Iterator[Finding]:
    """Warn of what a remediation deletes after a failure that Git cannot show."""
    actions = {
        key: "upgrade" if new.build.templating.is_upgrade else "install"
        for key, _, new in changed_releases(result)
        if _is_remediated(new) and _has_data_today(result, new)
    }
    risks = result.what_if.unhealthy(actions.keys())
    for release, losses in losses_by_release(result, risks).items():
        action = actions.get(release, "upgrade")
        deed = f"deletes {{}} if this {action} fails or does not get ready in time"
        yield release_finding(result, risks, release, losses, deed, Severity.WARNING)


def _is_remediated(revision: Revision) -> bool:
    spec = revision.spec
    action = spec.upgrade if revision.build.templating.is_upgrade else spec.install
    return action.remediation is not Remediation.NONE


def _has_data_today(result: ClusterResult, revision: Revision) -> bool:
    return any(
        key.id.group_kind == STATEFUL_SET or is_precious(result, result.base.body(key))
        for key in revision.built.objects
        if key in result.base.owners
    )


def uninstall_loses_data(result: ClusterResult, release: Key) -> bool:
    """Tell whether uninstalling a release of the base would delete data that is worth keeping."""
    deleted = result.what_if.deleted(result.base, release)
    return any(
        is_precious(result, loss.copy.body) and not intent(result, key)
        for key, loss in deleted.items()
    )


def losses_by_release(
    result: ClusterResult, risks: Mapping[Key, Risk]
) -> dict[Key, dict[Key, Loss]]:
    """Group the data that Helm deletes by release, the certain losses first.

    What may go is left out, unless that is all that the release deletes.
    """
    lost = result.stakes.data_among(risks)
    found: dict[Key, dict[Key, Loss]] = defaultdict(dict)
    for key in sorted(lost, key=lambda key: not lost[key].certain):
        for loss in lost[key].losses:
            if loss.release:
                found[loss.release].setdefault(key, loss)
    return {
        release: {key: loss for key, loss in losses.items() if not intent(result, key)} or losses
        for release, losses in found.items()
    }


def release_finding(
    result: ClusterResult,
    risks: Mapping[Key, Risk],
    release: Key,
    losses: Mapping[Key, Loss],
    deed: str,
    severity: Severity = Severity.ERROR,
) -> Finding:
    """Make the finding on a release. `deed` is a clause with `{}` in place of the data."""
    loss = next(iter(losses.values()))
    # The data may go with one of the release's objects, such as a CRD.
    chain = loss.chain[: loss.chain.index(release) + 2]
    own = risks[chain[-1]].losses
    cause = next((one for one in own if one.chain == chain), own[0])
    how, remedy = why_helm_deletes(result, release, cause)
    return finding(
        result,
        release,
        FindingCode.RELEASE_UNINSTALLED,
        severity,
        f"{deed.replace('{}', with_sizes(result, losses, _MOST_NAMES), 1)}. {how}",
        *remedy,
        chain=loss.chain,
        intended=shared_intent(result, losses),
    )
