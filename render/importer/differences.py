"""How a Project's objects differ from those that its Kustomization built, in words."""

import json
from collections.abc import Iterator

from render.flux.markers import IF_NOT_PRESENT, PRUNE_DISABLED
from render.importer.carried import OUR_RECORDS, but, without
from render.importer.compare import FieldChange, changes, plain
from render.importer.plan import Imported
from render.kube import kinds, marks
from render.kube.objects import (
    Body,
    ObjectId,
    dig,
    group_kind,
    is_sops_encrypted,
    mapping_at,
    pod_spec,
)
from render.text import plural

_NOT_SHOWN = {*OUR_RECORDS, marks.CREATE_ONLY, marks.BACKUP_SCHEDULE, marks.BACKUP_KEEP}
_MARKS = {PRUNE_DISABLED.key: "the prune mark", IF_NOT_PRESENT.key: "the mark 'ssa: IfNotPresent'"}
# A Kustomization's fields whose effect is in the objects now.
_RESOLVED = (
    *("path", "components", "patches", "images", "targetNamespace", "namePrefix", "nameSuffix"),
    *("commonMetadata", "postBuild", "ignoreMissingComponents", "buildMetadata"),
    *("healthChecks", "healthCheckExprs", "wait"),
)
_ALWAYS_SET = ("interval", "retryInterval", "timeout")
_ROLLED = ("Deployment", "StatefulSet", "DaemonSet")
_DEFAULT_REPLICAS = FieldChange(("spec", "replicas"), 1, None)
_LONGEST_VALUE = 60
_MOST_MOVED = 10


def described_differences(imported: Imported) -> Iterator[tuple[ObjectId, str]]:
    original, _, rendered = imported
    words = _words(*_comparable(original.manifest.body, rendered[original.id]))
    if original.split_from:
        yield original.id, f"is new, and takes over {plural(len(original.objects), 'object')}"
    elif words:
        yield original.id, words
    for name, found in original.objects.items():
        words = _words(found.body, rendered[name]) if name in rendered else ""
        if words:
            yield name, words
        if name in rendered and is_sops_encrypted(found.body) and original.spec.substitute:
            yield name, "postBuild.substitute no longer reaches a ${VARIABLE} in its ciphertext"
    for source, _ in original.spec.substitute_from:
        if source.group_kind == kinds.CONFIG_MAP and not original.split_from:
            yield original.id, f"the values of {source} are written in, and no longer follow it"
    for gap in original.defaulted:
        yield gap.subject or original.id, f"{gap.reason}. Check that the cluster does not set it"
    yield from _moved(imported)
    for name in rendered:
        if name not in original.objects and name != original.id:
            yield name, _why_new(name)


def restarts(imported: Imported) -> list[ObjectId]:
    """List the workloads whose Pod template changes at all, if only in the order of a list."""
    return [
        name
        for name, found in imported.original.objects.items()
        if name.kind in _ROLLED
        and name in imported.rendered
        and pod_spec(found.body)
        and _pod_template(found.body) != _pod_template(imported.rendered[name])
    ]


def _pod_template(body: Body) -> object:
    return dig(plain(body), "spec", "template")


def _moved(imported: Imported) -> Iterator[tuple[ObjectId, str]]:
    original, _, rendered = imported
    moved = [name for name in original.objects if name not in rendered]
    children = [name for name in moved if name.group_kind == kinds.KUSTOMIZATION]
    others = [name for name in moved if name.group_kind != kinds.KUSTOMIZATION]
    if children:
        count = plural(len(children), "Kustomization")
        yield original.id, f"no longer applies or waits for {count}"
    if len(others) > _MOST_MOVED:
        yield original.id, f"{len(others):,} of its objects go to other Projects"
    else:
        yield from ((name, "goes to another Project") for name in others)


def _why_new(name: ObjectId) -> str:
    if name.name.endswith((marks.BACKUP_SUFFIX, "-backup-script")):
        return "is new, for the backup"
    is_claim = name.group_kind == kinds.CLAIM
    return "is new in Git, and must match the live claim's size" if is_claim else "is new"


def _comparable(old: Body, new: Body) -> tuple[Body, Body]:
    was, now = (but(mapping_at(body, "spec"), *_RESOLVED) for body in (old, new))
    now = but(now, *(field for field in _ALWAYS_SET if field not in was))
    was = {field: value for field, value in was.items() if value is not False or field == "prune"}
    return {**without(old, {PRUNE_DISABLED.key}), "spec": was}, {**new, "spec": now}


def _words(old: Body, new: Body) -> str:
    was, now = (without(body, _NOT_SHOWN) for body in (old, new))
    if was == now:
        return ""
    was, now = plain(was), plain(now)
    found = [each for each in changes(was, now) if each != _DEFAULT_REPLICAS]
    if group_kind(old) == kinds.SECRET:  # an annotation may hold its values too
        said = [_change(each) for each in found if each.path[-1] in _MARKS]
        if len(said) < len(found):
            said.append("its values are not written, and stay only in the cluster")
        return "; ".join(said)
    return "; ".join(map(_change, found))


def _change(change: FieldChange) -> str:
    path, old, new = change
    if path[0] == "metadata" and path[-1] in _MARKS and None in (old, new):
        return f"{'loses' if new is None else 'gains'} {_MARKS[path[-1]]}"
    field = ".".join(path).removeprefix("spec.")
    if old is None:
        return f"gains {field}: {_shown(new)}"
    if new is None:
        return f"loses {field}: {_shown(old)}"
    return f"{field} was {_shown(old)}, is {_shown(new)}"


def _shown(value: object) -> str:
    text = " ".join(json.dumps(value, ensure_ascii=False).replace('"', "").split())
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
