"""Findings on a release whose chart is not opened, from its HelmRelease and its values alone."""

from collections.abc import Iterator
from typing import NamedTuple

from render.flux.helm_release import Remediation
from render.kube.kinds import CRD, HELM_RELEASE, NAMESPACE
from render.kube.objects import ObjectId, dig
from render.predict.build.helm.hints import (
    Hints,
    ValuesPath,
    deletes_pods_claims,
    name_overrides,
    own_storage,
    switched_off,
    templates_definitions,
)
from render.predict.build.helm.values import merge_maps
from render.predict.build.outcome import Built, Opaque
from render.predict.findings.helm.causes import KEEP_FIRST, NO_UNINSTALL, retargeted
from render.predict.findings.helm.releases import uninstall_loses_data
from render.predict.findings.loss.remedies import way_to_keep
from render.predict.findings.release_values import (
    hints_of,
    is_in_template,
    next_hints,
    storage_places,
)
from render.predict.findings.wording import (
    FIRST,
    Remedy,
    finding,
    how_it_is_lost,
    is_kept,
    listed,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.helm_controller import revision_of
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Cause
from render.predict.verdict import Finding, FindingCode, Severity


def release_holds_data(result: ClusterResult, release: Key) -> bool:
    """Tell whether uninstalling the base's release would destroy data, as far as is known."""
    if revision_of(result.base.appliers.get(release)):
        return uninstall_loses_data(result, release)
    storage = _deleted_storage(hints_of(result.base, release))
    return bool(storage or _held_on_cluster(result, release))


def _deleted_storage(hints: Hints) -> dict[ValuesPath, str]:
    """Leave out claim templates, whose claims are no part of the release and outlive it.

    They do not under `whenDeleted: Delete`, nor as an Elasticsearch's `nodeSets`.
    """
    if deletes_pods_claims(hints.values):
        return hints.storage
    return {
        path: size
        for path, size in hints.storage.items()
        if not is_in_template(path) or "nodeSets" in path
    }


def _held_on_cluster(result: ClusterResult, release: Key) -> list[Key]:
    """List the unprotected data of an unopened release, which `--live` finds in its inventory."""
    before = result.base.appliers.get(release)
    if before is None:
        return []
    return [
        key
        for key, copy in before.objects.items()
        if key.id.group_kind != CRD
        and result.owns_data(copy.body)
        and not (copy.spared or why_disposable(copy.body))
    ]


class _Release(NamedTuple):
    result: ClusterResult
    key: Key
    old: Hints

    @property
    def is_kept(self) -> bool:
        return is_kept(self.result.base.body(self.key))

    def uninstalled(
        self, blocks: bool, message: str, remedy: Remedy, chain: tuple[Key, ...] | None = None
    ) -> Finding:
        return finding(
            self.result,
            self.key,
            FindingCode.RELEASE_UNINSTALLED,
            Severity.ERROR if blocks else Severity.WARNING,
            message,
            *remedy,
            chain=chain,
            intended=why_disposable(self.result.base.body(self.key)),
        )


def unopened_releases(result: ClusterResult) -> Iterator[Finding]:
    for key, before in result.base.appliers.items():
        if key.id.group_kind != HELM_RELEASE:
            continue
        changed, live = result.objects.get(key), result.live(key)
        was_opened, after = isinstance(before.build, Built), result.head.appliers.get(key)
        if changed and changed.risk and not was_opened:
            yield from _deleted(_Release(result, key, hints_of(result.base, key)), changed)
        if not (live and after and isinstance(after.build, Opaque)):
            continue
        if after.applier.inputs == before.applier.inputs:
            continue
        release = _Release(result, key, hints_of(result.base, key))
        new = next_hints(result, key)
        if not (was_opened and new.release.target != release.old.release.target):
            yield from _retargeted(release, new)
        yield from _storage_switched_off(release, new)
        yield from _storage_renamed(release, new)
        yield from _definitions_switched_off(release, new)
        yield from _may_be_remediated(release, new)


def _deleted(release: _Release, changed: ObjectResult) -> Iterator[Finding]:
    """Mirrors reconcileDelete, which leaves a suspended release installed."""
    result, key, risk = release.result, release.key, changed.risk
    dies_anyway = release.old.release.target.namespace == key.id.namespace and any(
        c in result.risks for c in result.containers(key) if c.id.kind == "Namespace"
    )
    assert risk
    for loss in risk.losses:
        if dig(loss.copy.body, "spec", "suspend") is True and not dies_anyway:
            continue
        remedy = way_to_keep(result, changed, loss)
        if loss.cause is not Cause.CONTAINED and not changed.after:
            remedy = Remedy("Keep the HelmRelease, under the same name.", KEEP_FIRST)
        verb = "will be" if risk.certain else "may be"
        yield _uninstalled(release, verb, how_it_is_lost(result, changed, loss), remedy, loss.chain)
        return


def _retargeted(release: _Release, new: Hints) -> Iterator[Finding]:
    old = release.old
    charts = (old.chart, new.chart) if old.chart and new.chart else ("", "")
    if changes := new.release.retargeting(old.release, *charts):
        yield _uninstalled(release, "will be", *retargeted(changes))


def _uninstalled(
    release: _Release, verb: str, how: str, remedy: Remedy, chain: tuple[Key, ...] | None = None
) -> Finding:
    home = ObjectId(*NAMESPACE, "", release.old.release.target.namespace)
    loses_namespace = Key(home, release.key.remote) in release.result.risks
    storage = release.old.storage if loses_namespace else _deleted_storage(release.old)
    if held := _held_on_cluster(release.result, release.key):
        stake = f", with {listed(held)}."
    elif storage:
        stake = f", with the storage that its values ask for at {storage_places(storage)}."
    elif release.is_kept:
        stake = ", with any PVC that its chart made. It is annotated as kept."
    elif release.old.storage:
        stake = f". The PVCs made from {storage_places(release.old.storage)} stay behind, unused."
    else:
        stake = ". Its values show no storage of its own, but its chart's defaults may."
    if templates_definitions(release.old.values):
        stake += " The CRDs that it installs may go too, with every object of their kinds."
    blocks = bool(storage or held) or release.is_kept
    return release.uninstalled(blocks, f"{verb} uninstalled{stake} {how}", remedy, chain)


def _storage_switched_off(release: _Release, new: Hints) -> Iterator[Finding]:
    old, had = release.old, release.old.storage
    if new.release.preserves_values:
        new = new._replace(values=merge_maps(old.values, new.values))
    still = dict(own_storage(new.values, kept_too=True))
    gone = {path: size for path, size in had.items() if not any(_nested(path, p) for p in still)}
    # A chart that persists by default shows it only when the values say no.
    if not had:
        gone = {path: "" for path in switched_off(new.values) if dig(old.values, *path) is None}
    if not gone:
        return
    added = new.storage.keys() - had.keys()
    is_renamed = any(path[:-1] == other[:-1] for path in gone for other in added)
    is_doubtful = not had or (len(added) >= len(gone) and not is_renamed)
    effect, way = "The upgrade may delete the PVC that the chart made for it.", KEEP_FIRST
    if all(map(is_in_template, gone)):
        effect = "Its Pods' PVCs are left behind, and the app starts without their data."
        way = "A release can go on using such PVCs as existing claims."
    may_have_moved = set(new.unseen) - set(old.unseen)
    is_hidden = may_have_moved and all(dig(new.values, *path) is None for path in gone)
    yield release.uninstalled(
        not is_hidden and (release.is_kept or not is_doubtful),
        f"no longer asks for the storage at {storage_places(gone)}. {effect}",
        Remedy("Keep those values.", way),
    )


def _storage_renamed(release: _Release, new: Hints) -> Iterator[Finding]:
    old = release.old
    is_overridden = name_overrides(old.values) != name_overrides(new.values)
    is_in_place = new.release.renames_chart_in_place and old.chart != new.chart
    is_renamed = (is_overridden or is_in_place) and old.full_name != new.full_name
    renamed = {
        path: size
        for path, size in old.storage.items()
        if is_renamed
        or name_overrides(old.values, path[:1]) != name_overrides(new.values, path[:1])
    }
    if renamed or (is_renamed and release.is_kept):
        how = "through `nameOverride` or `fullnameOverride`"
        fix = "Keep those values as they were"
        if is_in_place and is_renamed:
            how = "by moving to a chart of another name, as most charts name theirs after it"
            fix = f"Set the value `fullnameOverride: {old.full_name}`"
        yield release.uninstalled(
            True,
            f"renames its chart's objects {how}. The upgrade replaces the PVCs"
            f"{f' for {storage_places(renamed)}' if renamed else ''} with empty ones.",
            Remedy(f"{fix}.", KEEP_FIRST),
        )


def _definitions_switched_off(release: _Release, new: Hints) -> Iterator[Finding]:
    is_off = not templates_definitions(new.values) and dig(new.values, "crds", "keep") is not True
    if templates_definitions(release.old.values) and is_off:
        yield release.uninstalled(
            False,
            "no longer asks its chart for CRDs. Unless the chart keeps them, the upgrade deletes "
            "them with every object of their kinds.",
            Remedy(f"First put `helm.sh/resource-policy: keep` on the CRDs, {FIRST}."),
        )


def _may_be_remediated(release: _Release, new: Hints) -> Iterator[Finding]:
    storage = _deleted_storage(new)
    if new.release.upgrade.remediation is Remediation.UNINSTALL and storage:
        yield release.uninstalled(
            False,
            "is uninstalled if this upgrade fails, with the storage that its values ask for at "
            f"{storage_places(storage)}.",
            NO_UNINSTALL,
        )


def _nested(one: ValuesPath, other: ValuesPath) -> bool:
    return one[: len(other)] == other[: len(one)]
