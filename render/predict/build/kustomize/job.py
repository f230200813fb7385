"""From a build's files to its objects, before any variable is substituted."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from render.diagnostics import Position
from render.files.paths import join
from render.kube.objects import annotations, list_at, object_id
from render.predict.build.kustomize.documents import (
    ORIGIN,
    is_local_config,
    read_objects,
    require_text_keys,
    without_origin,
)
from render.predict.build.kustomize.inputs import BuildInputs, InputFile
from render.predict.build.kustomize.kustomization_file import NAMES
from render.predict.build.kustomize.merge_keys import needs_schema
from render.predict.build.kustomize.run import ORIGINS, find_command, run_kustomize
from render.predict.build.outcome import Manifest
from render.predict.build.secret_inputs import has_plain_secret, has_substituted_secret
from render.predict.errors import BuildError
from render.predict.secrecy import Secrecy

_ORIGIN_FILE = re.compile(r"(?m)^(?:path|configuredIn): ['\"]?(.*?)['\"]?$")


class KustomizeJob(NamedTuple):
    inputs: BuildInputs

    @property
    def title(self) -> str:
        return f"./{self.inputs.folder}"

    @property
    def programs(self) -> tuple[str, ...]:
        return () if self.inputs.is_plain else ("kustomize",)

    def perform(self) -> list[Manifest]:
        return list(_listed(self.inputs) if self.inputs.is_plain else _kustomized(self.inputs))

    def holds_secret(self, result: list[Manifest], secrecy: Secrecy) -> bool:
        inputs = self.inputs
        naming = [file for file in inputs.files if b"ecret" in file.content]
        if any(b"ecretGenerator" in file.content for file in naming):
            return True
        # kustomize may copy a value out of a Secret that it then leaves out.
        given = [found for file in set(naming) & set(inputs.resources) for found in _objects(file)]
        suspects = given + (result if naming and not inputs.is_plain else [])
        root = json.loads(inputs.kustomizations[-1].content)
        return has_plain_secret([found.body for found in suspects]) or has_substituted_secret(
            [inputs.folder, root], secrecy
        )

    def to_json(self, result: list[Manifest]) -> Any:
        return [(found.body, found.at) for found in result]

    def from_json(self, stored: Any) -> list[Manifest]:
        return [Manifest(object_id(body), body, at and Position(*at)) for body, at in stored]


@lru_cache(maxsize=4096)
def _objects(file: InputFile) -> list[Manifest]:
    """Parse a file once. Many builds share a base, and both sides most of their files."""
    return read_objects(file.content, file.origin)


def _listed(inputs: BuildInputs) -> Iterator[Manifest]:
    """Do what kustomize does with a plain list of resources."""
    seen: dict[tuple[str, ...], str] = {}
    for file in inputs.resources:
        for found in _objects(file):
            _, kind, namespace, name = found.id
            key = (str(found.body.get("apiVersion")), kind, namespace or "default", name)
            if key in seen:
                cause = f"{found.id} is listed twice, in {seen[key]} and in {file.origin}"
                raise BuildError(cause, found.at)
            seen[key] = file.origin
            if not is_local_config(found.body):
                yield found
        require_text_keys(file.content, file.origin)


def _kustomized(inputs: BuildInputs) -> Iterator[Manifest]:
    # Read first: our reader has limits, and names a cause without quoting the file.
    written = {file.path: _objects(file) for file in inputs.resources}
    with_schema = needs_schema(inputs, (found for each in written.values() for found in each))
    output = run_kustomize(find_command(inputs.folder), inputs, with_schema)

    origins = {file.path: file.origin for file in (*inputs.kustomizations, *inputs.resources)}
    root = inputs.kustomizations[-1]
    keeps_origin = ORIGINS in list_at(json.loads(root.content), "buildMetadata")
    for document in output.split(b"\n---\n"):
        for found in read_objects(document, f"the output of ./{inputs.folder}"):
            path = _path_of(found, inputs.folder)
            at = _place(found, written.get(path, [])) or Position(origins.get(path, root.origin))
            yield Manifest(found.id, found.body if keeps_origin else without_origin(found.body), at)


def _path_of(built: Manifest, folder: str) -> str:
    """Read the file that kustomize names as an object's origin."""
    named = _ORIGIN_FILE.search(str(annotations(built.body).get(ORIGIN, "")))
    return posixpath.normpath(join(folder, named[1] if named else NAMES[0]))


def _place(built: Manifest, written: list[Manifest]) -> Position | None:
    """Find the document that an object came from, although it may have a new name by now."""

    def likeness(found: Manifest) -> tuple[bool, int, bool]:
        name = found.id.name
        shared = len(name) if name in built.id.name else 0
        return found.id.kind == built.id.kind, shared, found.id.namespace == built.id.namespace

    return max(written, key=likeness).at if written else None
