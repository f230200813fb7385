"""A Project's patches: RFC 7386, except that lists of named items merge by name."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from render.diagnostics import Code, Problems, refusal, suggest
from render.estate.documents.manifest_shape import MANIFEST
from render.estate.placement import Placement
from render.kube import kinds
from render.kube.merging import merge
from render.kube.objects import Body, dig, mapping_at, object_id
from render.manifests.item import Item, Names, Origin
from render.manifests.templates.user_files import UserFile, shape_of_object
from render.yaml.reader import Document, Shape

_PATCH = Shape(keys={"merge": MANIFEST})


class Patch(NamedTuple):
    target: str
    merge: Body
    origin: Origin

    def aims_at(self, item: Item) -> bool:
        return self.target in _targets(item)


def read_patches(placement: Placement, names: Names, problems: Problems) -> list[Patch]:
    patches: list[Patch] = []
    for number, entry in enumerate(placement.project.patches):
        with problems:
            if isinstance(entry, str):
                patches += _from_file(UserFile(placement, placement.path_of(entry), names))
            else:
                origin = _at(placement.at, "patches", number, "target")
                patches.append(Patch(entry["target"], entry["merge"], origin))
    return patches


def apply_patch(patch: Patch, items: list[Item]) -> list[Item]:
    matches = [item for item in items if patch.aims_at(item)]
    if not matches:
        fix = suggest(patch.target, (_targets(item)[0] for item in items))
        cause = f"the Project has no {patch.target} to patch"
        raise refusal(patch.origin(), Code.UNKNOWN_REFERENCE, cause, fix)
    if len({item.id for item in matches}) > 1:
        cause = f"{patch.target} fits " + " and ".join(str(item.id) for item in matches)
        raise refusal(patch.origin(), Code.CONFLICT, cause, "write Kind/namespace/name")
    return [_patched(item, patch) if item is matches[0] else item for item in items]


def _targets(item: Item) -> list[str]:
    identity = item.id
    names = [item.key or identity.name, identity.name]
    return [f"{identity.kind}/{name}" for name in names] + [str(identity)]


def _patched(item: Item, patch: Patch) -> Item:
    body = merge(item.body, patch.merge, by_name=True)
    if object_id(body) != item.id:
        cause = f"the patch would turn {item.id} into another object"
        raise refusal(patch.origin(), Code.CONFLICT, cause, "rename it where it is declared")
    is_hashed = item.key not in (None, item.id.name) and item.kind == kinds.CONFIG_MAP
    if is_hashed and patch.merge.keys() & {"data", "binaryData"}:
        cause = "the patch changes a config's content, but not the hash in its name"
        raise refusal(patch.origin(), Code.CONFLICT, cause, f"edit configs.{item.key} instead")
    for name in ("labels", "annotations"):
        if not isinstance(body["metadata"].get(name, {}), dict):
            cause = f"metadata.{name} must be a mapping"
            raise refusal(patch.origin(), Code.BAD_VALUE, cause, "write it as keys and values")
    return item._replace(body=body, authors=(*item.authors, patch.origin))


def _at(locate: Any, *path: str | int) -> Origin:
    return lambda: locate(*path)


def _shape(document: Document) -> Shape:
    return shape_of_object(document) if document.text_at("kind") else _PATCH._replace(rest=_PATCH)


def _from_file(file: UserFile) -> Iterator[Patch]:
    for value, locate in file.values(_shape):
        is_list = isinstance(value, list)
        for number, entry in enumerate(value if is_list else [value]):
            origin = _at(locate, number) if is_list else _at(locate)
            if isinstance(dig(entry, "target"), str) and isinstance(entry.get("merge"), dict):
                yield Patch(entry["target"], entry["merge"], origin)
            elif dig(entry, "kind") and dig(entry, "metadata", "name"):
                metadata = dict(mapping_at(entry, "metadata"))
                del metadata["name"]
                metadata.pop("namespace", None)
                yield Patch(str(object_id(entry)), entry | {"metadata": metadata}, origin)
            else:
                fix = "give target and merge, or an object's kind and metadata.name"
                raise refusal(origin(), Code.BAD_MANIFEST, "this is not a patch", fix)
