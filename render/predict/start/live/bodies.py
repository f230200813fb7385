"""A live object as Git would write it, so that only a real difference is one.

The fields that either tree declares get their live values. Of the others, which the server or an
operator filled in, only those count that decide a deletion.
"""

import re
from collections.abc import Iterator
from typing import Any

from render.flux.controllers import CONTROLLERS
from render.flux.status import as_installed
from render.kube.data import holds_data, retaining_switch
from render.kube.kinds import CRD, HELM_RELEASE
from render.kube.marks import OURS
from render.kube.merging import merge
from render.kube.objects import (
    Body,
    GroupKind,
    dig,
    group_kind,
    is_same,
    is_unseen,
    list_at,
    mapping_at,
)
from render.kube.quantities import parse_quantity
from render.kube.stateful_sets import deletes_claims

Path = tuple[str, ...]

NOT_SHOWN = "(as on the cluster)"
_MARK = re.compile(r"fluxcd.*/(prune|reconcile|ssa|force)$|^helm\.sh/resource-policy$")
_NOTES = ("labels", "annotations")
_ASIDE = ("apiVersion", "kind", "metadata", "status", "sops")
_APPLIER_DEFAULTS = (
    ("deletionPropagation", "background"),
    ("reconcileStrategy", "ChartVersion"),
    ("valuesKey", "values.yaml"),
    ("version", "*"),
)
_VERBATIM = {"values", "substitute", "inputs", "resources"}
"""Fields of an applier that the server stores as they come."""
_DURATIONS = {"interval", "retryInterval", "timeout"}
_QUANTITIES = {"requests", "limits", "capacity", "size"}
_PUBLIC = {"chart", "deletionPolicy", "path", "persistentVolumeReclaimPolicy", "storageClassName"}


def as_written(live: Body, old: Body | None, new: Body | None) -> Body:
    """Take the base's and the head's manifests. Returns `old` itself if the cluster agrees."""
    written, kind = old or new, group_kind(live)
    live = as_installed(live)
    if written is None:
        return _without_bookkeeping(live)
    body = {**written, "metadata": _metadata(live, old or {}, new or {})}
    is_applier = kind in CONTROLLERS
    # Another version of a kind may have other fields.
    if is_applier or (kind != CRD and live["apiVersion"] == written.get("apiVersion")):
        actual, was, wanted = (_content(one or {}) for one in (live, old, new))
        rest = {name: value for name, value in body.items() if name in _ASIDE}
        body = rest | _Projection(is_applier).of(actual, was, wanted, ())
        body = body if is_applier else _with_live_stakes(body, live)
    return written if is_same(body, written) else body


def kept_by_others(live: Body, old: Body | None, applier: GroupKind) -> Body:
    """Find the marks and the applier's switches that Git lacks and that an apply leaves in place.

    `flux suspend` is one. kustomize-controller takes over whatever kubectl set, and Helm does not.
    """
    paths: list[Path] = [
        ("metadata", part, name)
        for part in _NOTES
        for name in mapping_at(live, "metadata", part)
        if _MARK.search(name)
    ]
    if group_kind(live) in CONTROLLERS:
        paths += (("spec", name) for name in ("suspend", "force", "deletionPolicy"))
    patch: Body = {}
    for path in paths:
        if dig(old, *path) is not None or not (value := dig(live, *path)):
            continue
        holders = set(_managers(live, path))
        own = set(
            _managers(live, ("metadata", "labels", f"{CONTROLLERS[applier].owner_labels}name"))
        )
        is_undone = applier != HELM_RELEASE and any(name.startswith("kubectl") for name in holders)
        if own and holders and not holders & own and not is_undone:
            for name in reversed(path):
                value = {name: value}
            patch = merge(patch, value, by_name=False)
    return patch


def without_live_text(value: Any, old: Any, new: Any, path: Path = ()) -> Any:
    """Hide text that only the cluster has: Flux may have substituted it from a Secret."""
    if isinstance(value, dict):
        return {
            k: without_live_text(v, dig(old, k), dig(new, k), (*path, k)) for k, v in value.items()
        }
    if isinstance(value, list):
        return [
            without_live_text(v, _item(old, n), _item(new, n), path) for n, v in enumerate(value)
        ]
    is_public = _VERBATIM.isdisjoint(path) and (
        path[-1] in _PUBLIC or not _QUANTITIES.isdisjoint(path[-2:]) or _MARK.search(str(path[-1]))
    )
    is_plain = value is None or isinstance(value, bool)
    return value if is_plain or is_public or value in (old, new) else NOT_SHOWN


class _Projection:
    def __init__(self, is_applier: bool) -> None:
        self._is_applier = is_applier

    def of(self, live: Any, old: Any, new: Any, path: Path) -> Any:
        written = new if old is None else old
        if written is not None and is_same(live, written):
            return written
        if isinstance(live, dict) and isinstance(written or {}, dict):
            return dict(self._fields(live, mapping_at(old), mapping_at(new), path))
        if isinstance(live, list) and isinstance(written, list) and len(live) == len(written):
            later = new if isinstance(new, list) and len(new) == len(live) else None
            return [self.of(v, _item(old, n), _item(later, n), path) for n, v in enumerate(live)]
        return written if written is not None and _means_the_same(live, written, path) else live

    def _fields(self, live: Body, old: Body, new: Body, path: Path) -> Iterator[tuple[str, Any]]:
        is_verbatim = self._is_applier and not _VERBATIM.isdisjoint(path)
        for name in {**old, **new, **(live if self._is_applier else {})}:
            if name not in live:
                if name in old and _is_left_out(old[name], is_verbatim):
                    yield name, old[name]
            elif name in old or name in new:
                yield name, self.of(live[name], old.get(name), new.get(name), (*path, name))
            elif is_verbatim:
                yield name, live[name]
            elif (name, live[name]) not in _APPLIER_DEFAULTS and (
                value := self.of(live[name], None, None, (*path, name))
            ):
                yield name, value


def _is_left_out(value: Any, is_verbatim: bool) -> bool:
    """Whether the server may store nothing for it."""
    if value is None or is_unseen(value):
        return True
    if isinstance(value, dict) and value:
        return all(_is_left_out(item, is_verbatim) for item in value.values())
    return not is_verbatim and not value


def _means_the_same(live: Any, written: Any, path: Path) -> bool:
    if is_unseen(written) or (path and path[-1] in _DURATIONS):
        return True
    if not _QUANTITIES.isdisjoint(path[-2:]) and (amount := parse_quantity(written)) is not None:
        return amount == parse_quantity(live)
    return is_same(live, written)


def _metadata(live: Body, old: Body, new: Body) -> Body:
    """Our own annotations say what the user means, which holds whether or not it has landed."""
    metadata = dict(mapping_at(old or new, "metadata"))
    for part in _NOTES:
        actual, was, wanted = (mapping_at(body, "metadata", part) for body in (live, old, new))
        entries = {
            name: value if is_unseen(value) or str(name).startswith(OURS) else actual.get(name)
            for name, value in was.items()
        }
        for name, value in actual.items():
            is_ours = name.startswith(OURS)
            if name not in was and (_MARK.search(name) or (not old if is_ours else name in wanted)):
                entries[name] = value
        entries = {name: value for name, value in entries.items() if value is not None}
        if entries or metadata.get(part):
            metadata[part] = entries
    return metadata


def _content(body: Body) -> Body:
    return {name: value for name, value in body.items() if name not in _ASIDE}


def _with_live_stakes(body: dict[str, Any], live: Body) -> dict[str, Any]:
    """Add each field that Git lacks and that changes what a deletion takes along."""
    if _stakes(body) == _stakes(live):
        return body
    for name, value in mapping_at(live, "spec").items():
        tried = {**body, "spec": {**mapping_at(body, "spec"), name: value}}
        body = tried if _stakes(tried) != _stakes(body) else body
    if _stakes(body) != _stakes(live):  # a switch among its annotations
        notes = mapping_at(_without_bookkeeping(live), "metadata", "annotations")
        tried = merge(body, {"metadata": {"annotations": notes}}, by_name=False)
        body = tried if _stakes(tried) == _stakes(live) else body
    return body


def _stakes(body: Body) -> tuple[bool, bool, bool]:
    bare = {**body, "metadata": {}}  # a declared durability is not the cluster's to say
    return holds_data(bare), bool(retaining_switch(body)), deletes_claims(body, "whenScaled")


def _without_bookkeeping(live: Body) -> Body:
    kept = ("name", "namespace", "ownerReferences", *_NOTES)
    metadata = {name: value for name, value in live["metadata"].items() if name in kept}
    notes = mapping_at(metadata, "annotations").items()
    metadata["annotations"] = {k: v for k, v in notes if not k.startswith("kubectl.")}
    body = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}
    return body | dict(_content(live))


def _managers(live: Body, path: Path) -> Iterator[str]:
    for entry in list_at(live, "metadata", "managedFields"):
        if dig(entry, "fieldsV1", *(f"f:{name}" for name in path)) is not None:
            yield str(entry.get("manager"))


def _item(items: Any, index: int) -> Any:
    return items[index] if isinstance(items, list) and index < len(items) else None
