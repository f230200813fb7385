"""`not-analysed`: the change deletes what an untouched, unopened chart could own or use."""

import re
from collections.abc import Iterator

from render.flux.helm_release import HelmRelease
from render.kube import kinds
from render.kube.fillers import VALUE_KINDS
from render.kube.objects import ObjectId, scalars
from render.predict.build.outcome import Opaque
from render.predict.findings.unread import causes_of, report
from render.predict.findings.wording import listed
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding

_USABLE = (*VALUE_KINDS, kinds.SERVICE_ACCOUNT, kinds.CLAIM, kinds.STATEFUL_SET)
"""What a chart may mount, run under or have adopted, in its own namespace."""
_HASH = re.compile(r"[0-9a-f]{8}|[2-9bcdfghkmt]{10}")
"""Ours, and kustomize's."""
_FIX = "Check with `helm get manifest` whether they name it."


def unopened_bystanders(result: ClusterResult) -> Iterator[Finding]:
    """Give one finding for all the objects that bear on the same releases."""
    by_namespace = _bystanders(result) if result.risks else {}
    if not by_namespace:
        return
    deleted: dict[tuple[Key, ...], list[Key]] = {}
    for key in _deleted(result):
        releases = _exposed_to(result, key, by_namespace)
        if releases:
            deleted.setdefault(releases, []).append(key)
    for releases, (first, *others) in deleted.items():
        causes = causes_of(*(result.head.appliers[release] for release in releases))
        along = f" with {listed(others, 3)}" if others else ""
        message = (
            f"is deleted{along}, and {listed(releases, 3)} may own or use that. "
            f"Not analysed: {causes[0].reason}."
        )
        yield report(result, first, message, causes, _FIX)


def _bystanders(result: ClusterResult) -> dict[Key, list[Key]]:
    """List the releases that stay as they are with their charts closed, by their Namespace."""
    found: dict[Key, list[Key]] = {}
    for key, after in result.head.appliers.items():
        before = result.base.appliers.get(key)
        if not (isinstance(after.spec, HelmRelease) and isinstance(after.build, Opaque)):
            continue
        is_untouched = before and before.applier.inputs == after.applier.inputs
        is_known = result.observed and key in result.observed.inventoried
        if is_untouched and not is_known and key not in result.risks:
            found.setdefault(_namespace(after.spec.target.namespace, after.target), []).append(key)
    return found


def _deleted(result: ClusterResult) -> Iterator[Key]:
    """Leave out a generated ConfigMap or Secret that only gets a new hash."""
    new = (key for key, changed in result.objects.items() if changed.action is Action.CREATED)
    stems = {_stem(key) for key in new if key.id.group_kind in VALUE_KINDS}
    for key, changed in result.objects.items():
        is_gone = changed.action is Action.DELETED and _stem(key) not in stems
        if is_gone or (changed.risk and key.id.group_kind in (kinds.NAMESPACE, kinds.CRD)):
            yield key


def _exposed_to(
    result: ClusterResult, key: Key, by_namespace: dict[Key, list[Key]]
) -> tuple[Key, ...]:
    kind = key.id.group_kind
    if kind not in (kinds.CRD, kinds.NAMESPACE):
        going = (made for made in result.filled_from(key) if made.id.group_kind in _USABLE)
        homes = {_namespace(made.id.namespace, key.remote) for made in going}
        return tuple(release for home in sorted(homes) for release in by_namespace.get(home, ()))
    return tuple(
        release
        for home, releases in by_namespace.items()
        for release in releases
        if home.remote == key.remote
        and (kind == kinds.CRD or home == key or _names(result, release, key.id.name))
    )


def _names(result: ClusterResult, release: Key, namespace: str) -> bool:
    return namespace in scalars(result.head.appliers[release].spec.fields.get("values"))


def _namespace(name: str, remote: str) -> Key:
    return Key(ObjectId(*kinds.NAMESPACE, "", name), remote)


def _stem(key: Key) -> Key:
    stem, _, suffix = key.id.name.rpartition("-")
    return key._replace(id=key.id._replace(name=stem)) if _HASH.fullmatch(suffix) else key
