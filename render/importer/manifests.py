"""The objects that no field stands for. Their documents are carried over as they are written."""

from collections import Counter
from collections.abc import Mapping, Set
from functools import lru_cache

from render.diagnostics import InputError
from render.estate.documents.specs import refuse_slips
from render.flux.markers import PRUNE_DISABLED
from render.importer.carried import but, carried, is_placeholder, without
from render.importer.compare import patch_between, size
from render.importer.draft import SMALL_PATCH, Draft, ManifestText, Subject
from render.importer.source_files import SourceFile
from render.kube import kinds
from render.kube.marks import durability_of
from render.kube.merging import merge
from render.kube.objects import (
    Body,
    ObjectId,
    dig,
    group_kind,
    is_same,
    is_sops_encrypted,
    mapping_at,
    object_id,
)
from render.manifests.templates.user_files import shape_of_object
from render.yaml.reader import read_documents
from render.yaml.writer import dump

_LARGE_FILE = 400
"""From this many lines, a file is taken to be vendored."""
_WORTH_A_FIELD = (kinds.CLAIM, kinds.HELM_RELEASE)


def objects_of_whole_files(subject: Subject) -> set[ObjectId]:
    """Find the objects whose files are to stay whole, so that no field may stand for them."""
    original = subject.original
    by_file: dict[SourceFile, list[ObjectId]] = {}
    for name in subject.objects:
        file = original.file_of(original.objects[name])
        if file:
            by_file.setdefault(file, []).append(name)
    found = set()
    for file, names in by_file.items():
        if file.is_encrypted:
            is_lone_secret = [each.id.group_kind for each in file.objects.values()] == [
                kinds.SECRET
            ]
            stays_whole = not (is_lone_secret and names[0].namespace == subject.namespace)
        else:
            is_wanted_whole = file.path in subject.files_of_other_apps or _is_vendored(file, names)
            stays_whole = is_wanted_whole and all(_patch_of(subject, n) is not None for n in names)
        if stays_whole:
            found.update(names)
    return found


def _is_vendored(file: SourceFile, names: list[ObjectId]) -> bool:
    is_large = file.content.count(b"\n") >= _LARGE_FILE
    return is_large and not any(name.group_kind in _WORTH_A_FIELD for name in names)


def add_manifests(draft: Draft) -> list[Body]:
    """Give the draft a document for each object that is left. Returns the patches they need."""
    subject, original = draft.subject, draft.subject.original
    patches = []
    for name, body in draft.left.items():
        found = original.objects[name]
        file, patch = original.file_of(found), _patch_of(subject, name)
        if file and found.at and patch is not None:
            draft.manifests[name] = ManifestText(file.section_of(found.at).text, file)
            if patch:
                patches.append({"target": patch_target(name, subject), "merge": patch})
        else:
            written = _in_namespace(carried(body, subject.data_kinds), subject.namespace)
            draft.manifests[name] = ManifestText(dump(written), None)
    return patches


def patch_target(name: ObjectId, subject: Subject) -> str:
    same_name = Counter((each.kind, each.name) for each in subject.objects)
    return f"{name.kind}/{name.name}" if same_name[name.kind, name.name] == 1 else str(name)


def _patch_of(subject: Subject, name: ObjectId) -> Body | None:
    """Give the patch that makes the object of its written document. None if that will not do."""
    found, body = subject.original.objects[name], subject.objects[name]
    file = subject.original.file_of(found)
    if not (file and found.at) or is_placeholder(body) or subject.is_rendered:
        return None
    written = _as_render_reads_it(file.section_of(found.at).text)
    if written is None or _id_in(written, subject.namespace) != name:
        return None
    if name.group_kind == kinds.SECRET and not is_sops_encrypted(written):
        return None
    wanted = _comparable(carried(body, subject.data_kinds), set())
    durability = durability_of(body)
    keeps_mark = PRUNE_DISABLED.on(body) and (durability is None or durability.is_kept)
    written = _comparable(written, {PRUNE_DISABLED.key} if keeps_mark else set())
    if is_same(written, wanted):
        return {}
    if name.group_kind == kinds.KUSTOMIZATION:  # such a patch would aim at the Project's own
        return None
    patch = patch_between(written, wanted)
    if not is_same(_comparable(merge(written, patch, by_name=True), set()), wanted):
        return None
    if file.is_encrypted:
        return patch
    is_reused = file.path in subject.reused_files or _is_vendored(file, [name])
    return patch if is_reused and size(patch) <= max(SMALL_PATCH, size(wanted) // 2) else None


@lru_cache(maxsize=256)
def _as_render_reads_it(text: str) -> Body | None:
    try:
        documents = read_documents(text, "")
        if len(documents) != 1:
            return None
        if not text.isascii():
            refuse_slips(documents[0])
        body = documents[0].value(shape_of_object(documents[0]))
    except InputError:
        return None
    return mapping_at(body) if dig(body, "metadata", "name") else None


def _id_in(written: Body, home: str) -> ObjectId:
    """Give the id that a manifest has in a Project with that namespace."""
    name = object_id(written)
    if group_kind(written) in kinds.CLUSTER_SCOPED:
        return name._replace(namespace="")
    return name._replace(namespace=name.namespace or home)


def _comparable(body: Body, ignored_marks: Set[str]) -> Body:
    """Leave out the namespace, which the id has, and the empty metadata that rendering drops."""
    body = without(body, ignored_marks)
    metadata: Mapping[str, object] = but(body["metadata"], "namespace")
    return body | {"metadata": {key: value for key, value in metadata.items() if value}}


def _in_namespace(body: Body, home: str) -> Body:
    """Name the object's namespace only where that is not the Project's."""
    name, metadata = object_id(body), body["metadata"]
    is_implied = name.namespace == home or name.group_kind in kinds.CLUSTER_SCOPED
    place = {} if is_implied else {"namespace": name.namespace}
    head = {"apiVersion": body.get("apiVersion"), "kind": name.kind}
    metadata = {"name": name.name, **place, **but(metadata, "namespace")}
    return {**head, "metadata": metadata, **but(body, "metadata")}
