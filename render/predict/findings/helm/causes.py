"""Why Helm deletes an object, and how to make the same change without that."""

from collections.abc import Iterator, Mapping

from render.flux.helm_release import HelmRelease
from render.kube.kinds import CLAIM, CRD
from render.predict.findings.wording import FIRST, Remedy, how_it_is_lost, listed
from render.predict.load.tree import Key
from render.predict.model.helm_controller import Revision, revision_of
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause, Loss

KEEP_FIRST = (
    "Helm ignores Flux's prune mark. To keep a chart's PVCs, first put `helm.sh/resource-policy: "
    f"keep` on them through its values or a post-renderer, {FIRST}. The release can then use them "
    "as existing claims."
)
NO_UNINSTALL = Remedy("Set `upgrade.remediation.strategy: rollback`, which keeps the PVCs.")
_KEEP_ADOPTED = Remedy("Have the chart put `helm.sh/resource-policy: keep` on what it takes over.")


def revisions(result: ClusterResult, key: Key) -> tuple[Revision | None, Revision | None]:
    """Find a release in the base and in the head, where its chart was opened."""
    return revision_of(result.base.appliers.get(key)), revision_of(result.head.appliers.get(key))


def changed_releases(result: ClusterResult) -> Iterator[tuple[Key, Revision | None, Revision]]:
    """List the opened releases that the change installs or upgrades."""
    for key in result.head.appliers:
        old, new = revisions(result, key)
        if new and not (old and old.config == new.config):
            yield key, old, new


def why_helm_deletes(result: ClusterResult, release: Key, loss: Loss) -> tuple[str, Remedy]:
    """Explain the deletion of one of a release's own objects."""
    key, (old, new) = loss.chain[-1], revisions(result, release)
    refused = f"The API server refuses {loss.refusal.reason}. " if loss.refusal else ""
    match loss.cause:
        case Cause.UNINSTALLED:
            return _uninstalled(result, release), Remedy("Keep the HelmRelease.", KEEP_FIRST)
        case Cause.RETARGETED if changes := _new_target(result, release):
            return retargeted(changes)
        case Cause.REMEDIATED:
            remedy = NO_UNINSTALL if old and key in old.manifest else _KEEP_ADOPTED
            return f"{refused}Its remediation then uninstalls the release.", remedy
        case Cause.ROLLED_BACK:
            return f"{refused}The rollback then deletes what the upgrade took over.", _KEEP_ADOPTED
        case Cause.HOOK_RUN:
            how = f"{_short(key)} is a Helm hook, so Helm deletes it each time that the hook runs."
            return how, Remedy(
                "Give it `helm.sh/hook-delete-policy: hook-failed` in the chart.",
                "Helm deletes a hook whatever its `helm.sh/resource-policy` is.",
            )
        case Cause.NOT_RENDERED:
            how = (
                f"The chart leaves {_short(key)} out in an upgrade, since `lookup` finds it or the "
                "revision has risen."
            )
            return how, Remedy("Have the chart always render it, under one name.", KEEP_FIRST)
    if new and key in new.manifest:
        how = f"An upgrade that sees only a part of this change has no {_short(key)}."
        return how, Remedy(
            f"First add the new values beside the old ones, {FIRST}.",
            "A HelmRelease, its chart and its `valuesFrom` objects reach the cluster one by one.",
        )
    fix = f"Set values under which the chart keeps {_short(key)}."
    return _no_longer_rendered(result, old, new, key), Remedy(fix, KEEP_FIRST)


def retargeted(changes: Mapping[str, tuple[str, str]]) -> tuple[str, Remedy]:
    """Explain how a new target or chart name leads to an uninstall."""
    said = listed(f"its {what} changes from {was} to {now}" for what, (was, now) in changes.items())
    fix = f"Keep {listed(f'`{was}` as its {what}' for what, (was, _) in changes.items())}."
    return f"Flux uninstalls it first, since {said}.", Remedy(fix, KEEP_FIRST)


def _short(key: Key) -> str:
    """Name an object of a chart for the second time in a message."""
    kind = {CLAIM: "PVC", CRD: "CRD"}.get(key.id.group_kind, key.id.kind)
    return f"{kind} {key.id.name}"


def _uninstalled(result: ClusterResult, release: Key) -> str:
    changed = result.objects.get(release)
    if not (changed and changed.risk):
        return "The release is uninstalled."
    how = how_it_is_lost(result, changed, changed.risk.losses[0])
    return f"The HelmRelease is deleted, which uninstalls it. {how}"


def _new_target(result: ClusterResult, release: Key) -> Mapping[str, tuple[str, str]]:
    old, new = revisions(result, release)
    after = result.head.appliers.get(release)
    if not (old and after and isinstance(after.spec, HelmRelease)):
        return {}
    return after.spec.retargeting(old.spec, old.chart_name, (new or old).chart_name)


def _no_longer_rendered(
    result: ClusterResult, old: Revision | None, new: Revision | None, key: Key
) -> str:
    added = sorted(new.manifest.keys() - result.base.owners.keys()) if new else []
    heirs = [other for other in added if other.id.group_kind == key.id.group_kind]
    instead = f", and makes an empty {listed(heirs)} instead" if heirs else ""
    charts = list(dict.fromkeys(str(side.build.templating.chart) for side in (old, new) if side))
    step = f" from {charts[0]} to {charts[1]}" if len(charts) > 1 else ""
    return f"After the upgrade{step}, the chart no longer has {_short(key)}{instead}."
