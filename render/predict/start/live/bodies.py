"""A live object as Git would write it, so that only a real difference is one.

The fields that either tree declares get their live values. Of the others, which the server or an
operator filled in, only those count that decide a deletion.
"""

from collections.abc import Iterator
from typing import Any

from render.flux.controllers import CONTROLLERS
from render.flux.status import as_installed
from render.kube.data import holds_data, retaining_switch
from render.kube.kinds import CRD
from render.kube.marks import OURS
from render.kube.merging import merge
from render.kube.objects import Body, ObjectId, dig, group_kind, is_same, is_unseen, mapping_at
from render.kube.quantities import parse_quantity
from render.kube.stateful_sets import deletes_claims
from render.predict.build.outcome import Manifest
from render.predict.start.live.field_managers import MARK, FieldNames, managers_of

NOT_SHOWN = "(as on the cluster)"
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


def live_manifest(
    name: ObjectId, live: Body, old: Manifest | None, new: Manifest | None
) -> Manifest:
    """Give a live object the form of its manifests. Returns `old` itself if the cluster agrees."""
    written = old or new
    body = as_written(live, old.body if old else None, new.body if new else None)
    if written and body is written.body:
        return written
    return Manifest(name, body, written.at if written else None)


def bare_manifest(name: ObjectId, api_version: str) -> Manifest:
    """Stand in for an object of which only an inventory tells."""
    metadata = {"name": name.name}
    if name.namespace:
        metadata["namespace"] = name.namespace
    return Manifest(name, {"apiVersion": api_version, "kind": name.kind, "metadata": metadata})


def as_written(live: Body, old: Body | None, new: Body | None) -> Body:
    """Cut a live object down to what the base's and the head's bodies declare."""
    written, kind = old or new, group_kind(live)
    live = as_installed(live)
    if written is None:
        return _without_bookkeeping(live)
    body = {**written, "metadata": _metadata(live, old or {}, new or {})}
    # Another version of a kind may have other fields.
    is_comparable = kind != CRD and live["apiVersion"] == written.get("apiVersion")
    if kind in CONTROLLERS or is_comparable:
        aside = {name: value for name, value in body.items() if name in _ASIDE}
        actual, was, wanted = (_content(one or {}) for one in (live, old, new))
        body = aside | _Projection(live).of(actual, was, wanted, path=())
        if kind not in CONTROLLERS:
            body = _with_live_stakes(body, live)
    return written if is_same(body, written) else body


def without_live_text(value: Any, old: Any, new: Any, path: FieldNames = ()) -> Any:
    """Hide text that only the cluster has: Flux may have substituted it from a Secret."""
    if isinstance(value, dict):
        return {
            name: without_live_text(item, dig(old, name), dig(new, name), (*path, name))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [
            without_live_text(item, _item(old, index), _item(new, index), path)
            for index, item in enumerate(value)
        ]
    is_plain = value is None or isinstance(value, bool)
    return value if is_plain or _is_public(path) or value in (old, new) else NOT_SHOWN


def _is_public(path: FieldNames) -> bool:
    if not _VERBATIM.isdisjoint(path):
        return False
    return path[-1] in _PUBLIC or _is_quantity(path) or bool(MARK.search(str(path[-1])))


def _is_quantity(path: FieldNames) -> bool:
    return not _QUANTITIES.isdisjoint(path[-2:])


class _Projection:
    """Takes the live value of each declared field, and of an applier also the undeclared ones."""

    def __init__(self, whole: Body) -> None:
        self._whole = whole
        self._is_applier = group_kind(whole) in CONTROLLERS

    def of(self, live: Any, old: Any, new: Any, path: FieldNames) -> Any:
        written = new if old is None else old
        if written is not None and is_same(live, written):
            return written
        if isinstance(live, dict) and isinstance(written or {}, dict):
            return dict(self._fields(live, mapping_at(old), mapping_at(new), path))
        if isinstance(live, list) and isinstance(written, list) and len(live) == len(written):
            later = new if isinstance(new, list) and len(new) == len(live) else None
            return [
                self.of(item, _item(old, index), _item(later, index), path)
                for index, item in enumerate(live)
            ]
        return written if written is not None and _means_the_same(live, written, path) else live

    def _fields(
        self, live: Body, old: Body, new: Body, path: FieldNames
    ) -> Iterator[tuple[str, Any]]:
        is_verbatim = self._is_applier and not _VERBATIM.isdisjoint(path)
        declared = {**old, **new}
        for name in {**declared, **live} if self._is_applier else declared:
            below = (*path, name)
            if name not in live:
                if name in old and _is_left_out(old[name], is_verbatim):
                    yield name, old[name]
                elif self._is_dropped_by_the_server(below):
                    yield name, old.get(name, declared[name])
            elif name in declared:
                yield name, self.of(live[name], old.get(name), new.get(name), below)
            elif is_verbatim:
                yield name, live[name]
            elif (name, live[name]) not in _APPLIER_DEFAULTS:
                value = self.of(live[name], None, None, below)
                if value:
                    yield name, value

    def _is_dropped_by_the_server(self, absent: FieldNames) -> bool:
        """What a feature gate drops keeps its manager. What someone has removed has none."""
        return bool(managers_of(self._whole, absent))


def _is_left_out(value: Any, is_verbatim: bool) -> bool:
    """Tell whether the server may store nothing for a value."""
    if value is None or is_unseen(value):
        return True
    if isinstance(value, dict) and value:
        return all(_is_left_out(item, is_verbatim) for item in value.values())
    return not is_verbatim and not value


def _means_the_same(live: Any, written: Any, path: FieldNames) -> bool:
    if is_unseen(written) or (path and path[-1] in _DURATIONS):
        return True
    if _is_quantity(path) and parse_quantity(written) is not None:
        return parse_quantity(written) == parse_quantity(live)
    return is_same(live, written)


def _metadata(live: Body, old: Body, new: Body) -> Body:
    metadata = dict(mapping_at(old or new, "metadata"))
    for part in _NOTES:
        actual, was, wanted = (mapping_at(body, "metadata", part) for body in (live, old, new))
        entries = _notes(actual, was, wanted, is_in_base=bool(old))
        if entries or metadata.get(part):
            metadata[part] = entries
    return metadata


def _notes(actual: Body, was: Body, wanted: Body, is_in_base: bool) -> Body:
    """Our own annotations say what the user means, which holds whether or not it has landed."""
    entries = {}
    for name, value in was.items():
        is_from_git = is_unseen(value) or str(name).startswith(OURS)
        entries[name] = value if is_from_git else actual.get(name)
    for name, value in actual.items():
        counts = not is_in_base if name.startswith(OURS) else name in wanted
        if name not in was and (counts or MARK.search(name)):
            entries[name] = value
    return {name: value for name, value in entries.items() if value is not None}


def _content(body: Body) -> Body:
    return {name: value for name, value in body.items() if name not in _ASIDE}


def _with_live_stakes(body: dict[str, Any], live: Body) -> dict[str, Any]:
    """Add each field that Git lacks and that changes what a deletion takes along."""
    if _stakes(body) == _stakes(live):
        return body
    for name, value in mapping_at(live, "spec").items():
        tried = {**body, "spec": {**mapping_at(body, "spec"), name: value}}
        if _stakes(tried) != _stakes(body):
            body = tried
    if _stakes(body) != _stakes(live):  # a switch among its annotations
        notes = mapping_at(_without_bookkeeping(live), "metadata", "annotations")
        tried = merge(body, {"metadata": {"annotations": notes}}, by_name=False)
        if _stakes(tried) == _stakes(live):
            body = tried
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


def _item(items: Any, index: int) -> Any:
    return items[index] if isinstance(items, list) and index < len(items) else None
