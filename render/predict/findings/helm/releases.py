"""`release-uninstalled`, and the other findings on what Helm does to an opened chart's objects."""

from collections.abc import Iterable, Iterator, Mapping

from render.flux.applier import Removal
from render.flux.helm_release import HelmRelease, Remediation
from render.kube.kinds import CRD, NAMESPACE
from render.predict.build.helm.repeated import looks_up
from render.predict.findings.loss.deleted import destroys_data, sized_templates
from render.predict.findings.wording import (
    ALREADY_SO,
    finding,
    how_it_is_lost,
    is_precious,
    its_contents,
    listed,
    size_of,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.helm_controller import Revision, revision_of
from render.predict.model.index import Index
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause, Loss
from render.predict.verdict import Finding, FindingCode, Severity

KEEP_FIRST = (
    "first put `helm.sh/resource-policy: keep` on the chart's PVCs, through its values or a "
    "post-renderer, in a pull request of its own. Then have the release use them as existing claims"
)
NO_UNINSTALL = "Set `upgrade.remediation.strategy: rollback`, which keeps the PVCs."
_KEEP_ADOPTED = (
    "Have the chart put `helm.sh/resource-policy: keep` on what it adopts, or use it as an "
    "existing claim."
)


def release_uninstalled(result: ClusterResult) -> Iterator[Finding]:
    """One finding for all the data that a release deletes."""
    by_release: dict[Key, dict[Key, Loss]] = {}
    for key, changed in result.objects.items():
        for loss in changed.risk.losses if changed.risk else ():
            if (release := loss.release) and destroys_data(result, loss):
                by_release.setdefault(release, {}).setdefault(key, loss)
    for release, losses in by_release.items():
        meant = [why_disposable(loss.copy.body) for loss in losses.values()]
        lost = [key for key, why in zip(losses, meant, strict=True) if not why] or list(losses)
        certain = [key for key in lost if result.risks[key].certain]
        loss = losses[(certain or lost)[0]]
        depth = loss.chain.index(release)
        how, fix = _how(result, release, result.risks[loss.chain[depth + 1]].losses[0])
        yield finding(
            result,
            release,
            FindingCode.RELEASE_UNINSTALLED,
            Severity.ERROR,
            f"{'deletes' if certain == lost else 'may delete'} {_named(result, lost)}. {how}",
            fix,
            chain=loss.chain,
            intended=why_disposable(result.base.body(release))
            or (meant[0] if all(meant) else None),
        )


def retargeted(changes: Mapping[str, tuple[str, str]]) -> tuple[str, str]:
    """How a new target or chart name leads to an uninstall, and the way around it."""
    told = listed(f"its {what} changes from {was} to {now}" for what, (was, now) in changes.items())
    way = "Keep releaseName, targetNamespace and storageNamespace as they were"
    if list(changes) == ["chart name"]:
        way = (
            "Keep the chart's name: `InPlaceUpdate` is safe only if the new chart gives its PVCs "
            "the same names, which `fullnameOverride` often achieves"
        )
    return f"helm-controller uninstalls it first, since {told}.", f"{way}. Otherwise {KEEP_FIRST}."


def _how(result: ClusterResult, release: Key, loss: Loss) -> tuple[str, str]:
    """What makes Helm delete the object, and how to avoid it."""
    key, (old, new) = loss.chain[-1], _revisions(result, release)
    refused = f"The API server refuses {loss.refusal.reason}" if loss.refusal else ""
    if loss.cause is Cause.UNINSTALLED and (gone := result.objects.get(release)) and gone.risk:
        why = how_it_is_lost(result, gone, gone.risk.losses[0])
        return f"The release is uninstalled: {why}", f"Keep the HelmRelease, or {KEEP_FIRST}."
    if loss.cause is Cause.RETARGETED and old and (after := result.head.appliers.get(release)):
        assert isinstance(after.spec, HelmRelease)
        charts = (side.build.templating.chart.name for side in (old, new or old))
        if changes := after.spec.retargeting(old.spec, *charts):
            return retargeted(changes)
    if loss.cause is Cause.REMEDIATED:
        fix = NO_UNINSTALL if old and key in old.manifest else _KEEP_ADOPTED
        return f"{refused}. The remediation then uninstalls the release.", fix
    if loss.cause is Cause.ROLLED_BACK:
        return f"{refused}. The rollback then deletes what the upgrade adopted.", _KEEP_ADOPTED
    if loss.cause is Cause.HOOK_RUN:
        return (
            "It is a hook, which Helm deletes at each run, whatever its resource policy.",
            "Give it `helm.sh/hook-delete-policy: hook-failed`, or make it an ordinary object.",
        )
    if loss.cause is Cause.NOT_RENDERED:
        return (
            "A real upgrade does not render it, since `lookup` finds it or the revision has risen.",
            f"Have the chart always render it under one name, or {KEEP_FIRST}.",
        )
    if new and key in new.manifest:
        return (
            "Both trees have it, but the chart, the HelmRelease and its values arrive one by one, "
            "and an upgrade with only a part of this change does not.",
            "Split the change: first add the new values beside the old ones, then change the "
            "chart or remove the old values.",
        )
    return _dropped(result, old, new, key)


def _dropped(
    result: ClusterResult, old: Revision | None, new: Revision | None, key: Key
) -> tuple[str, str]:
    added = sorted(new.manifest.keys() - result.base.owners.keys()) if new else []
    heirs = [other for other in added if other.id.group_kind == key.id.group_kind]
    instead = f", and makes {listed(heirs)} instead, empty" if heirs else ""
    charts = list(dict.fromkeys(str(side.build.templating.chart) for side in (old, new) if side))
    step = f" from {charts[0]} to {charts[1]}" if len(charts) > 1 else ""
    return (
        f"The upgrade{step} no longer renders {key.id.name}{instead}.",
        f"Set values under which the chart keeps {key.id.name}, or {KEEP_FIRST}.",
    )


def deleted_later(result: ClusterResult) -> Iterator[Finding]:
    """An upgrade that is suspended or refused goes through one day, when no diff shows it."""
    refused = {applier for applier, _ in result.refused.values()}
    for key, old, new in _changed_releases(result):
        if not (old and (key in refused or result.suspension_behind(key))):
            continue
        charts = (side.build.templating.chart.name for side in (old, new))
        is_reinstalled = new.spec.retargeting(old.spec, *charts)
        dropped = (held for held in old.manifest if is_reinstalled or held not in new.manifest)
        if lost := unprotected(result, old, dropped):
            when = "the upgrade is no longer refused" if key in refused else "it is resumed"
            how, fix = _dropped(result, old, new, lost[0])
            message = f"deletes {_named(result, lost)} as soon as {when}."
            message += "" if is_reinstalled else f" {how}"
            yield _on_release(result, key, Severity.ERROR, message, fix)


def may_be_remediated(result: ClusterResult) -> Iterator[Finding]:
    """What a remediation deletes if the action fails for a reason that Git does not show."""
    for key, old, new in _changed_releases(result):
        is_upgrade = new.build.templating.is_upgrade
        remediation = (new.spec.upgrade if is_upgrade else new.spec.install).remediation
        existing = [k for k in new.manifest if k in result.base.owners and k not in result.risks]
        adopted = [held for held in existing if not (old and held in old.manifest)]
        uninstalls = remediation is Remediation.UNINSTALL
        lost = unprotected(result, new, existing if uninstalls else adopted)
        if lost and remediation is not Remediation.NONE:
            yield _on_release(
                result,
                key,
                Severity.WARNING,
                f"deletes {_named(result, lost)} if this {'upgrade' if is_upgrade else 'install'} "
                f"fails or does not get ready in time: its remediation is {remediation}.",
                NO_UNINSTALL if is_upgrade and uninstalls else _KEEP_ADOPTED,
            )


def password_regenerated(result: ClusterResult) -> Iterator[Finding]:
    """It matters where data outlives the password, as a database's first one does."""
    for _, old, new in _changed_releases(result):
        holds_data = old and any(
            key not in result.risks and (result.owns_data(copy.body) or sized_templates(copy.body))
            for key, copy in old.manifest.items()
            if key.id.group_kind != CRD
        )
        written = {**new.manifest, **new.hooks("pre-upgrade"), **new.hooks("post-upgrade")}
        for key in written if old and holds_data else ():
            is_drawn = all(key.id in side.build.rendering.generated for side in (old or new, new))
            if is_drawn and (key in result.risks or not looks_up(new.build.templating.chart)):
                yield finding(
                    result,
                    key,
                    FindingCode.SECRET_REGENERATED,
                    Severity.WARNING,
                    "gets a new random value from its chart, while the release's data may still "
                    "expect the old one.",
                    "Pass the present value to the chart, from a Secret in `valuesFrom` or as an "
                    "existing Secret.",
                )


def chart_edit_waits(result: ClusterResult) -> Iterator[Finding]:
    """Mirrors the local chart builder, which packages a chart only for a new name or version."""
    for key, old, new in _changed_releases(result):
        wanted, chart = new.spec.chart, new.build.templating.chart
        if not (old and wanted and wanted == old.spec.chart) or wanted.follows_revision:
            continue
        before = old.build.templating.chart
        if before != chart and str(before) == str(chart) and not new.spec.preserves_values:
            yield finding(
                result,
                key,
                FindingCode.CHANGE_SKIPPED,
                Severity.NOTE,
                f"gets the edits to {chart.origin} only once that chart has a new version. They "
                "are judged here, since no later diff shows them.",
                "Raise `version` in Chart.yaml, or set `reconcileStrategy: Revision`.",
            )


def release_name_shared(result: ClusterResult) -> Iterator[Finding]:
    before = _by_storage(result.base)
    for storage, releases in _by_storage(result.head).items():
        if len(releases) > 1:
            newcomer = next((key for key in releases if key not in before.get(storage, ())), None)
            key = newcomer or releases[-1]
            yield finding(
                result,
                key,
                FindingCode.TWO_OWNERS,
                Severity.ERROR,
                f"shares the release name {storage.id.name} in {storage.id.namespace} with "
                f"{listed(other for other in releases if other != key)}. Each upgrades that "
                "release to its own chart, which deletes the other's objects.",
                "Give it another `releaseName` or `storageNamespace`.",
                intended=None if newcomer else ALREADY_SO,
            )


def _by_storage(side: Index) -> dict[Key, list[Key]]:
    found: dict[Key, list[Key]] = {}
    for key, version in side.appliers.items():
        if isinstance(version.spec, HelmRelease):
            found.setdefault(Key(version.spec.target.storage, version.target), []).append(key)
    return found


def _revisions(result: ClusterResult, key: Key) -> tuple[Revision | None, Revision | None]:
    return revision_of(result.base.appliers.get(key)), revision_of(result.head.appliers.get(key))


def _changed_releases(result: ClusterResult) -> Iterator[tuple[Key, Revision | None, Revision]]:
    """The opened releases that the change installs or upgrades."""
    for key in result.head.appliers:
        old, new = _revisions(result, key)
        if new and not (old and old.build.templating == new.build.templating):
            yield key, old, new


def unprotected(result: ClusterResult, revision: Revision, keys: Iterable[Key]) -> list[Key]:
    """Those of a manifest's objects that hold data, and have no resource policy there."""
    bodies = ((key, revision.version.objects[key].body) for key in keys)
    return [
        key
        for key, body in bodies
        if is_precious(result, body)
        and not why_disposable(body)
        and revision.spec.deletes(body, Removal.DROPPED)
    ]


def _named(result: ClusterResult, keys: Iterable[Key]) -> str:
    def described(key: Key) -> str:
        is_container = key.id.group_kind in (NAMESPACE, CRD)
        detail = f"with {its_contents(key)}" if is_container else size_of(result.base.body(key))
        return f"{key} ({detail})" if detail else str(key)

    return listed(map(described, sorted(keys, key=lambda key: (key.id.group_kind == CRD, key))), 8)


def _on_release(
    result: ClusterResult, key: Key, severity: Severity, message: str, fix: str
) -> Finding:
    intended = why_disposable(result.base.body(key))
    code = FindingCode.RELEASE_UNINSTALLED
    return finding(result, key, code, severity, message, fix, intended=intended)
