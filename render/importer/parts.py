"""Split a Kustomization with many apps into one for each namespace."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from render.files.paths import folders_above
from render.importer.carried import but, is_rendered, unmarked
from render.importer.originals import Original
from render.importer.sites import as_name
from render.kube import kinds
from render.kube.objects import Body, ObjectId, mapping_at, pod_spec
from render.predict.build.outcome import Manifest

MANY_APPS = 3


class Split(NamedTuple):
    apps: int
    """How many namespaces have a workload, a release or a claim."""
    parts: Sequence[Original] = ()
    """The Kustomization itself keeps all that belongs to no part."""
    why_not: str = ""


def is_app(name: ObjectId, body: Body) -> bool:
    return name.group_kind in (kinds.CLAIM, kinds.HELM_RELEASE) or bool(pod_spec(body))


def split(whole: Original, everything: Sequence[Original]) -> Split | None:
    """Split it where that is safe. None if it has too few apps for that to matter."""
    apps = {name.namespace for name, found in whole.objects.items() if is_app(name, found.body)}
    apps -= {"", whole.id.namespace}
    if len(apps) < MANY_APPS or whole.obstacle or is_rendered(whole.manifest.body):
        return None
    why_not = _why_unsafe(whole, everything)
    if why_not:
        return Split(len(apps), why_not=why_not)
    by_folder = _apps_by_folder(whole, apps)
    homes = _homes(whole, apps, by_folder)
    taken = {as_name(e.id.name) for e in everything if not is_rendered(e.manifest.body)}
    parts = []
    for namespace in sorted(apps & {*homes.values()}):
        name = namespace if as_name(namespace) not in taken else f"{whole.id.name}-{namespace}"
        objects = {each: whole.objects[each] for each in homes if homes[each] == namespace}
        parts.append(_part(whole, as_name(name), objects, namespace, by_folder))
    return Split(len(apps), parts)


def _why_unsafe(whole: Original, everything: Sequence[Original]) -> str:
    if whole.spec.fields.get("suspend"):
        return "it is suspended, so no mark would reach its objects"
    for other in everything:
        if other.cluster == whole.cluster and any(
            on.id == whole.id for on in other.spec.depends_on
        ):
            return f"{other} waits for all of it"
    return ""


def _apps_by_folder(whole: Original, apps: Collection[str]) -> dict[str, set[str]]:
    """Give the apps that have objects in each file, and in each folder above it."""
    found: dict[str, set[str]] = {}
    for name, manifest in whole.objects.items():
        if manifest.at and _namespace_of(name) in apps:
            for place in (manifest.at.file, *folders_above(manifest.at.file)):
                found.setdefault(place, set()).add(_namespace_of(name))
    return found


def _namespace_of(name: ObjectId) -> str:
    return name.name if name.group_kind == kinds.NAMESPACE else name.namespace


def _homes(
    whole: Original, apps: Collection[str], by_folder: Mapping[str, set[str]]
) -> dict[ObjectId, str]:
    """Give each object's app: that of its namespace, or the one that it is written beside."""
    homes = {}
    for name, found in whole.objects.items():
        file = whole.file_of(found)
        if _namespace_of(name) in apps and not (file and file.is_encrypted):
            homes[name] = _namespace_of(name)
        elif found.at:  # an encrypted file goes to one Project, whole
            beside = by_folder.get(found.at.file) or by_folder.get(posixpath.dirname(found.at.file))
            if beside and len(beside) == 1:
                homes[name] = min(beside)
    return homes


def _part(
    whole: Original,
    name: str,
    objects: Mapping[ObjectId, Manifest],
    namespace: str,
    by_folder: Mapping[str, set[str]],
) -> Original:
    own_files = {found.at.file for found in objects.values() if found.at}

    def bears_on_part(path: str) -> bool:
        """Whether it has the part's objects, or else lies nearest to the part's folder."""
        if path in whole.resources:
            return path in own_files
        around = (
            by_folder[folder] for folder in reversed(folders_above(path)) if folder in by_folder
        )
        return namespace in next(around, {namespace})

    files = {path: file for path, file in whole.files.items() if bears_on_part(path)}
    body = unmarked(whole.manifest.body)
    body["metadata"]["name"] = name
    body["spec"] = but(mapping_at(body, "spec"), "healthChecks")
    return replace(
        whole,
        manifest=Manifest(whole.id._replace(name=name), body, whole.manifest.at),
        spec=replace(whole.spec, fields=body["spec"]),
        objects=objects,
        before_substitution={
            each: found
            for each, found in whole.before_substitution.items()
            if found.at and found.at.file in own_files
        },
        files=files,
        resources=whole.resources & files.keys(),
        defaulted=[gap for gap in whole.defaulted if gap.subject in objects],
        split_from=whole,
        namespace=namespace,
    )
