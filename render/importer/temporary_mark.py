"""The patch with which an old Kustomization marks its objects until the hand-over.

It reaches what no edit of a file can: encrypted and generated objects. It also marks objects that
only change their owner, and should be pruned again afterwards. An annotation beside the mark says
that the mark is temporary, so a Project never takes it for the user's wish.
"""

import json
import re
from collections.abc import Collection

from render.flux.markers import PRUNE_DISABLED
from render.importer.carried import but
from render.kube import kinds, marks
from render.kube.objects import Body, ObjectId, annotations, dig, group_kind, list_at, mapping_at
from render.manifests.item import present

_TEMPORARY = marks.OURS + "marked-for-hand-over"
_ANNOTATIONS = {PRUNE_DISABLED.key: PRUNE_DISABLED.value, _TEMPORARY: "true"}
_PATCH = f"""\
kind: Any
metadata:
  name: any
  annotations: {json.dumps(_ANNOTATIONS)}
"""
_UNMARKED = f"{PRUNE_DISABLED.key}!={PRUNE_DISABLED.value}"


def patch_for_all() -> Body:
    return {"target": {"annotationSelector": _UNMARKED}, "patch": _PATCH}


def patches_for(objects: Collection[ObjectId], namespaces: Collection[str]) -> list[Body]:
    """Give the patches that mark all in these namespaces, and those of the objects outside them."""
    others = [each for each in objects if each.namespace not in namespaces]
    targets = [
        present(namespace=_any_of(namespaces)),
        present(kind=_any_of({o.kind for o in others}), name=_any_of({o.name for o in others})),
    ]
    return [
        {"target": target | {"annotationSelector": _UNMARKED}, "patch": _PATCH}
        for target in targets
        if target
    ]


def is_temporary_patch(patch: object) -> bool:
    return _TEMPORARY in str(dig(patch, "patch"))


def without_temporary_mark(body: Body) -> Body:
    """Give an object as it was before the patch. A Kustomization loses the patch itself too."""
    if _TEMPORARY in annotations(body):
        rest = present(annotations=but(annotations(body), *_ANNOTATIONS))
        body = {**body, "metadata": but(body["metadata"], "annotations") | rest}
    patches = list_at(body, "spec", "patches")
    if group_kind(body) == kinds.KUSTOMIZATION and any(map(is_temporary_patch, patches)):
        rest = present(patches=[patch for patch in patches if not is_temporary_patch(patch)])
        body = {**body, "spec": but(mapping_at(body, "spec"), "patches") | rest}
    return body


def _any_of(names: Collection[str]) -> str:
    return "|".join(re.sub(r"([^-\w])", r"\\\1", name) for name in sorted(names))
