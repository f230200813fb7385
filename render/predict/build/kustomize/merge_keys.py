"""Whether a build needs Kubernetes' OpenAPI schema, which takes kustomize most of its time to load.

kustomize knows the scope of the built-in kinds without it. It needs the schema only for their
merge keys, so only where a strategic merge patch may reach a built-in kind.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from render.files.paths import join
from render.kube.objects import dig, list_at
from render.predict.build.kustomize.inputs import BuildInputs
from render.predict.build.outcome import Manifest
from render.yaml.search import read_loosely

EMPTY_SCHEMA = b'{"definitions": {}}'
_UNPREDICTABLE = ("openapi", "crds", "transformers", "generators", "validators", "replacements")


def needs_schema(inputs: BuildInputs, objects: Iterable[Manifest]) -> bool:
    built_in = {"ConfigMap", "Secret"} | {
        found.id.kind
        for found in objects
        if "." not in found.id.group or found.id.group.endswith(".k8s.io")
    }
    return any(kind is None or kind in built_in for kind in _patched_kinds(inputs))


def _patched_kinds(inputs: BuildInputs) -> Iterator[str | None]:
    """List the kinds that a strategic merge patch may reach. None stands for any kind."""
    files = {file.path: file.content for file in inputs.support}
    for file in inputs.kustomizations:
        folder, fields = posixpath.dirname(file.path), json.loads(file.content)
        if any(fields.get(field) for field in _UNPREDICTABLE):
            yield None
        patches = [{"path": item} for item in list_at(fields, "patchesStrategicMerge")]
        for patch in (*patches, *list_at(fields, "patches"), *list_at(fields, "patchesJson6902")):
            if isinstance(patch, dict) and patch.keys() <= {"path", "patch", "target"}:
                path = posixpath.normpath(join(folder, str(patch.get("path"))))
                text = str(patch.get("patch") or "") or files.get(path, b"")
                yield from _kinds_of_patch(text, patch.get("target"))
            else:
                yield None


def _kinds_of_patch(text: str | bytes, target: object) -> Iterator[str | None]:
    for body in _documents(text):
        if isinstance(body, list):  # a JSON patch needs no schema, but may change a kind
            if any(dig(step, "path") in ("", "/kind", "/apiVersion") for step in body):
                yield None
        else:
            kind = str(dig(target or body, "kind") or "")
            yield kind if re.fullmatch(r"\w+", kind) else None


@lru_cache(maxsize=256)
def _documents(text: str | bytes) -> list[Any]:
    return [body for body, _ in read_loosely(text, "")] or [None]
