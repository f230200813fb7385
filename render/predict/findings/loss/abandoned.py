"""`data-abandoned` and `orphaned`: what stays on the cluster after Git lets go of it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache

from render.flux.controllers import is_release
from render.flux.helm_release import RELEASE_NAME, HelmRelease
from render.kube.kinds import CRD, FLUX_INSTANCE, HELM_RELEASE, KUSTOMIZATION
from render.kube.marks import ENVIRONMENT, PROJECT, is_retired
from render.kube.objects import Body, annotations, labels
from render.kube.references import products
from render.predict.findings import advice
from render.predict.findings.behind_git import how_to_check, rests_on_mark
from render.predict.findings.wording import (
    Remedy,
    finding,
    is_kept,
    is_precious,
    its_data,
    listed,
    why_disposable,
)
from render.predict.load.tree import NOBODY, Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity
from render.text import plural

_KEEP_THE_ENTRY = Remedy(
    "Keep the cluster's folder for as long as the cluster runs.",
    "Flux goes on reading the old folder. `flux bootstrap --path` points it at a new one.",
)
_DELETE_BY_HAND = "Flux never deletes what it has left. Do that by hand once nothing needs it."


def data_abandoned(result: ClusterResult) -> Iterator[Finding]:
    for key, live in _orphans(result):
        if not is_kept(live.body):
            continue
        remedy = Remedy("Put it back in Git.")
        if advice.is_rendered(live.body):
            remedy = advice.keep_managed(result, key, live.body, result.base.owner(key))
        message = (
            f"is left behind with {its_data(live.body)}, and nothing manages it any more: "
            f"{_why_left(result, key, live)}."
        )
        yield _abandoned(result, key, message + _caveat(result, key), remedy)
    for key, new in _renamed(result):
        owner = result.base.owner(key)
        message = (
            f"changes owner, with {its_data(result.base.body(key))}: its labels name another "
            f"Project or environment, so {owner} is deleted, which stops the workloads."
        )
        yield _abandoned(result, key, message, advice.keep_kustomization(new, owner))


def _abandoned(result: ClusterResult, key: Key, message: str, remedy: Remedy) -> Finding:
    return finding(
        result,
        key,
        FindingCode.DATA_ABANDONED,
        Severity.ERROR,
        message,
        *remedy,
        chain=(result.base.owner(key), key),
        intended=why_disposable(result.base.body(key)),
    )


def _renamed(result: ClusterResult) -> Iterator[tuple[Key, Body]]:
    """List the kept objects that survive while their Kustomization is replaced by a rename."""
    for key, changed in result.objects.items():
        if changed.risk or not (changed.before and changed.after and is_kept(changed.before.body)):
            continue
        old, new = _placement(changed.before.body), _placement(changed.after.body)
        if old and new and old != new and result.base.owner(key) not in result.head.appliers:
            yield key, changed.after.body


def _placement(body: Body) -> tuple[object, object] | None:
    found = labels(body)
    return (found[PROJECT], found.get(ENVIRONMENT)) if found.get(PROJECT) else None


def _orphans(result: ClusterResult) -> Iterator[tuple[Key, Copy]]:
    """List what leaves Git and stays. A StatefulSet's finding tells of the claims that it made."""
    for key, changed in result.objects.items():
        is_orphan = changed.action is Action.ORPHANED and result.base.owner(key) != NOBODY
        if is_orphan and changed.before:
            yield key, changed.before


def entry_gone(result: ClusterResult) -> Iterator[Finding]:
    for key in result.base.entries:
        if key not in result.head.appliers and key not in result.objects:
            message = "no longer has its folder in Git. What it applied stays on the cluster."
            code = FindingCode.ORPHANED
            yield finding(result, key, code, Severity.WARNING, message, *_KEEP_THE_ENTRY)


def orphaned(result: ClusterResult) -> Iterator[Finding]:
    adopters = cache(lambda: _adopters(result))
    definitions: dict[Key, list[Key]] = defaultdict(list)
    for key, live in _orphans(result):
        owner = result.base.owner(key)
        if is_kept(live.body):
            continue
        if _lingers(result, owner) and owner != key and not is_precious(result, live.body):
            continue  # the warning on its applier stands for it
        adopter = next((adopters()[x] for x in _tokens(key, live.body) if x in adopters()), None)
        if key.id.group_kind == CRD and is_release(owner.id):
            definitions[owner].append(key)
        elif adopter:
            message = f"leaves {owner} and stays on the cluster, where {adopter} takes it over."
            code = FindingCode.ORPHANED
            yield finding(result, key, code, Severity.NOTE, message, "Nothing to do.")
        else:
            yield _unmanaged(result, key, live)
    for release, keys in definitions.items():
        if not _lingers(result, release):
            yield _definitions_stay(result, release, keys)


def _lingers(result: ClusterResult, applier: Key) -> bool:
    """Tell whether an applier has left Git, and is still on the cluster."""
    return result.spec(applier) is not None and applier not in result.head.appliers


def _unmanaged(result: ClusterResult, key: Key, live: Copy) -> Finding:
    state = "and goes on applying" if key.id.group_kind == KUSTOMIZATION else "unmanaged"
    remedy = Remedy("Delete it by hand once nothing needs it.")
    if not result.head.appliers:
        remedy = _KEEP_THE_ENTRY
    elif rests_on_mark(result, key):
        remedy = Remedy(how_to_check(key), _DELETE_BY_HAND)
    return finding(
        result,
        key,
        FindingCode.ORPHANED,
        Severity.WARNING,
        f"stays on the cluster, {state}: {_why_left(result, key, live)}.",
        *remedy,
        intended="retired" if is_retired(live.body) else None,
    )


def _definitions_stay(result: ClusterResult, release: Key, keys: list[Key]) -> Finding:
    """An operator's chart has dozens of CRDs, and it is usual and safe that they stay."""
    names = listed((key.id.name for key in keys), 3)
    return finding(
        result,
        release,
        FindingCode.ORPHANED,
        Severity.NOTE,
        f"leaves {plural(len(keys), 'CRD')} on the cluster: {names}.",
        "Delete them by hand once no object of their kinds is needed.",
    )


def _adopters(result: ClusterResult) -> dict[Hashable, Key]:
    """Index the head's objects by what their controllers go on managing."""
    found: dict[Hashable, Key] = {}
    for key in result.head.owners:
        kind, body = key.id.group_kind, result.head.body(key)
        if kind == HELM_RELEASE:
            found.setdefault((kind, HelmRelease.parse(body).target.name), key)
        elif kind == FLUX_INSTANCE:
            found.setdefault((kind, "flux"), key)
        for made in products(body):
            found.setdefault(made, key)
    return found


def _tokens(key: Key, body: Body) -> tuple[Hashable, ...]:
    """List what an orphan would be found by in `_adopters`."""
    release = annotations(body).get(RELEASE_NAME)
    part_of = labels(body).get("app.kubernetes.io/part-of")
    return key.id, (HELM_RELEASE, str(release)), (FLUX_INSTANCE, str(part_of))


def _caveat(result: ClusterResult, key: Key) -> str:
    return f" {how_to_check(key)}" if rests_on_mark(result, key) else ""


def _why_left(result: ClusterResult, key: Key, live: Copy) -> str:
    owner = result.base.owner(key)
    if not result.head.appliers:
        return "the cluster's folder is gone"
    before, after = result.base.appliers[owner], result.head.appliers.get(owner)
    if after and after.target != before.target:
        return f"{owner} now applies to another cluster"
    if _lingers(result, owner):
        return f"{owner} is no longer in Git"
    act = f"{owner} no longer has it" if after else f"{owner} is deleted"
    if result.observed and result.observed.labelled.get(key, owner) != owner:
        return f"{act}, but its labels on the cluster do not name that owner"
    if live.spared:
        return f"{act}, and its mark protects it"
    if is_release(owner.id):
        return f"{act}, and Helm leaves it"
    return f"{act}, and {'does not prune' if after else 'leaves what it applied'}"
