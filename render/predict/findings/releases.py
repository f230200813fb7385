"""`release-uninstalled`: Helm deletes a chart's claims, whatever marks they carry."""

from collections.abc import Iterator

from render.kube.kinds import HELM_RELEASE
from render.kube.objects import Body, dig, list_at
from render.predict.findings.data_loss import safe_way
from render.predict.findings.wording import (
    finding,
    how_it_is_lost,
    is_kept,
    listed,
    why_disposable,
)
from render.predict.model.helm import (
    Path,
    full_name,
    identity,
    name_overrides,
    own_storage,
    switched_off,
    templates_definitions,
    values_of,
)
from render.predict.model.normal import shown
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.plan import Side
from render.predict.model.state import Cause, Key
from render.predict.verdict import Finding, FindingCode, Severity

_KEEP_CLAIMS = (
    "first merge values that put `helm.sh/resource-policy: keep` on the chart's claims, and have "
    "the release use them as existing claims"
)


def release_uninstalled(outcome: Outcome) -> Iterator[Finding]:
    plan = outcome.plan
    for key in plan.base.holders:
        if key.id.group_kind != HELM_RELEASE:
            continue
        fate, live = outcome.fates.get(key), outcome.settled.live.get(key)
        if fate and fate.risk:
            yield from _deleted(outcome, fate)
        # Its values or its chart's source can change while the HelmRelease does not.
        if live and key in plan.head.holders:
            # What waits behind a suspension happens on resuming, when no diff shows it.
            after = plan.head.body(key) if fate and fate.held_by else live.copy.body
            yield from _retargeted(outcome, key, after)
            if values_of(plan.base, key, plan.base.body(key)) != values_of(plan.head, key, after):
                yield from _storage_switched_off(outcome, key, after)
                yield from _storage_renamed(outcome, key, after)
                yield from _definitions_switched_off(outcome, key, after)


def _deleted(outcome: Outcome, fate: Fate) -> Iterator[Finding]:
    """Mirrors reconcileDelete, which leaves a suspended release installed."""
    key, plan = fate.key, outcome.plan
    home = identity(plan.base, key, plan.base.body(key))["target namespace"]
    for loss in fate.risk.losses if fate.risk else ():
        dies_anyway = home == key.id.namespace and any(
            c in outcome.risks for c in plan.containers(key) if c.id.kind == "Namespace"
        )
        if dig(loss.copy.body, "spec", "suspend") is True and not dies_anyway:
            continue
        verb = "will be" if fate.risk and fate.risk.certain else "may be"
        fix = safe_way(outcome, fate, loss)
        if loss.cause is not Cause.CONTAINED and not fate.after:
            fix = f"To keep its data, keep its name, or {_KEEP_CLAIMS}."
        how = how_it_is_lost(outcome, fate, loss)
        yield _uninstalled(outcome, key, verb, how, fix, loss.chain)
        return


def _retargeted(outcome: Outcome, key: Key, after: Body) -> Iterator[Finding]:
    plan = outcome.plan
    old, new = identity(plan.base, key, plan.base.body(key)), identity(plan.head, key, after)
    if dig(after, "spec", "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate":
        del old["chart name"]
    changes = [
        f"its {name} changes from {shown(was)} to {shown(new[name])}"
        for name, was in old.items()
        if was and new[name] and was != new[name]
    ]
    if changes:
        yield _uninstalled(
            outcome,
            key,
            "will be",
            f"helm-controller installs it afresh when {listed(changes)}.",
            "Keep releaseName, targetNamespace and storageNamespace at their present values; for "
            "another chart, set `upgrade.chartNameChangeStrategy: InPlaceUpdate`. "
            f"Otherwise {_KEEP_CLAIMS}.",
        )


def _uninstalled(
    outcome: Outcome, key: Key, verb: str, how: str, fix: str, chain: tuple[Key, ...] | None = None
) -> Finding:
    body = outcome.plan.base.body(key)
    storage = _storage(outcome.plan.base, key, body)
    if storage:
        stake = f", with the storage that its values ask for at {_places(storage)}."
    elif is_kept(body):
        stake = ", with any claim that its chart made. It is annotated as kept."
    else:
        stake = ". Its values show no storage of its own, but its chart's defaults may."
    if templates_definitions(values_of(outcome.plan.base, key, body)):
        stake += " The CRDs that it installs may go too, with every object of their kinds."
    return finding(
        outcome,
        key,
        FindingCode.RELEASE_UNINSTALLED,
        Severity.ERROR if storage or is_kept(body) else Severity.WARNING,
        f"{verb} uninstalled{stake} {how}",
        fix,
        chain=chain,
        intended=why_disposable(body),
    )


def _storage_switched_off(outcome: Outcome, key: Key, after: Body) -> Iterator[Finding]:
    plan = outcome.plan
    before = plan.base.body(key)
    old_values, new_values = values_of(plan.base, key, before), values_of(plan.head, key, after)
    old, new = dict(own_storage(old_values)), dict(own_storage(new_values))
    still = dict(own_storage(new_values, kept_too=True))
    gone = {path: size for path, size in old.items() if not any(_nested(path, p) for p in still)}
    # A chart that persists by default shows it only when the values say no.
    if not old:
        unmentioned = (p for p in switched_off(new_values) if dig(old_values, *p) is None)
        gone = dict.fromkeys(unmentioned, "")
    if not gone:
        return
    added = new.keys() - old.keys()
    is_renamed = any(path[:-1] == other[:-1] for path in gone for other in added)
    is_doubtful = not old or (len(added) >= len(gone) and not is_renamed)
    effect, way = "The upgrade may delete the claim that the chart made for it.", _KEEP_CLAIMS
    if all("volumeclaimtemplate" in ".".join(path).lower() for path in gone):
        effect = "Its Pods' claims are left behind, and the app starts without their data."
        way = "have the release use those claims as existing claims"
    # The values may have moved to a Secret, which cannot be read.
    old_refs, new_refs = (list_at(body, "spec", "valuesFrom") for body in (before, after))
    is_hidden = any(dig(ref, "kind") == "Secret" and ref not in old_refs for ref in new_refs)
    is_hidden = is_hidden and all(dig(new_values, *path) is None for path in gone)
    yield finding(
        outcome,
        key,
        FindingCode.RELEASE_UNINSTALLED,
        Severity.WARNING if is_hidden or (is_doubtful and not is_kept(before)) else Severity.ERROR,
        f"no longer asks for the storage at {_places(gone)}. {effect}",
        f"Keep those values, or {way}.",
        intended=why_disposable(before),
    )


def _storage_renamed(outcome: Outcome, key: Key, after: Body) -> Iterator[Finding]:
    plan = outcome.plan
    before = plan.base.body(key)
    old, new = values_of(plan.base, key, before), values_of(plan.head, key, after)
    is_renamed = name_overrides(old) != name_overrides(new) and (
        full_name(plan.base, key, before) != full_name(plan.head, key, after)
    )
    renamed = {
        path: size
        for path, size in own_storage(old)
        if is_renamed or name_overrides(old, path[:1]) != name_overrides(new, path[:1])
    }
    if renamed or (is_renamed and is_kept(before)):
        yield finding(
            outcome,
            key,
            FindingCode.RELEASE_UNINSTALLED,
            Severity.ERROR,
            "renames its chart's objects through `nameOverride` or `fullnameOverride`. The upgrade "
            f"replaces the claims{f' for {_places(renamed)}' if renamed else ''} with empty ones.",
            f"Keep those values as they were, or {_KEEP_CLAIMS}.",
            intended=why_disposable(before),
        )


def _definitions_switched_off(outcome: Outcome, key: Key, after: Body) -> Iterator[Finding]:
    plan = outcome.plan
    before, values = plan.base.body(key), values_of(plan.head, key, after)
    had = templates_definitions(values_of(plan.base, key, before))
    if had and not templates_definitions(values) and dig(values, "crds", "keep") is not True:
        yield finding(
            outcome,
            key,
            FindingCode.RELEASE_UNINSTALLED,
            Severity.WARNING,
            "no longer asks its chart for CRDs. Unless the chart keeps them, the upgrade deletes "
            "them with every object of their kinds.",
            "First merge values that put `helm.sh/resource-policy: keep` on the CRDs.",
            intended=why_disposable(before),
        )


def _nested(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def _storage(side: Side, key: Key, body: Body) -> dict[Path, str]:
    return dict(own_storage(values_of(side, key, body)))


def _places(storage: dict[Path, str]) -> str:
    return listed(
        ".".join(path) + (f" ({size})" if size else "") for path, size in sorted(storage.items())
    )
