"""Turn recipes into builds: each distinct one once, with kustomize running on every core."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from render.kube.diagnostics import Position
from render.kube.objects import annotations, list_at
from render.predict.load.artifact import join
from render.predict.load.documents import is_local_config, read_objects, require_text_keys
from render.predict.load.faults import BuildError, OpaqueError
from render.predict.load.kustomization_file import NAMES
from render.predict.load.post_build import Finish, post_build
from render.predict.load.recipe import File, Recipe
from render.predict.load.substitution import Substitution
from render.predict.tree import Build, Manifest

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

_ORIGIN = "config.kubernetes.io/origin"


class Job(NamedTuple):
    recipe: Recipe
    finish: Finish


class Built(NamedTuple):
    build: Build
    undefined: frozenset[str] = frozenset()
    """Variables that were taken as empty."""


def without_objects(error: BuildError | OpaqueError) -> Build:
    if isinstance(error, BuildError):
        return Build(failure=error.cause, failure_at=error.at)
    return Build(opaque=str(error))


class Builder:
    """Remembers by content, for one run only, so nothing that it returns can be stale."""

    def __init__(self) -> None:
        self._files: dict[File, list[Manifest]] = {}
        self._runs: dict[Recipe, Future[bytes]] = {}
        self._built: dict[Recipe, list[Manifest]] = {}
        self._outcomes: dict[Job, Built] = {}
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> "Builder":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def start(self, recipe: Recipe) -> None:
        """Set kustomize going, if the recipe needs it. Raises BuildError."""
        if not recipe.kustomizations or recipe in self._runs:
            return
        from concurrent.futures import ThreadPoolExecutor

        from render.predict.load import kustomize
        from render.predict.load.merge_keys import needs_schema

        # Read first: our reader has limits, and names a cause without quoting the file.
        objects = [found for file in recipe.resources for found in self._objects_in(file)]
        self._pool = self._pool or ThreadPoolExecutor(min(os.cpu_count() or 1, 16))
        command = kustomize.find_command(recipe.folder)
        with_schema = needs_schema(recipe, objects)
        self._runs[recipe] = self._pool.submit(kustomize.run, command, recipe, with_schema)

    def build(self, job: Job, tolerated: Collection[str] | None) -> Built:
        """`tolerated` names the variables that may be undefined; None stands for all."""
        known = self._outcomes.get(job)
        if known and (tolerated is None or known.undefined.issubset(tolerated)):
            return known
        variables = job.finish.variables
        substitution = Substitution(variables, tolerated) if variables else None
        try:
            build = post_build(self._objects(job.recipe), job.recipe.gaps, job.finish, substitution)
        except (BuildError, OpaqueError) as error:
            return Built(without_objects(error))
        outcome = Built(build, frozenset(substitution.undefined if substitution else ()))
        self._outcomes[job] = outcome
        return outcome

    def _objects(self, recipe: Recipe) -> list[Manifest]:
        if (built := self._built.get(recipe)) is None:
            build = self._kustomized if recipe.kustomizations else self._listed
            built = self._built[recipe] = list(build(recipe))
        return built

    def _objects_in(self, file: File) -> list[Manifest]:
        if (found := self._files.get(file)) is None:
            found = self._files[file] = read_objects(file.content, file.origin)
        return found

    def _listed(self, recipe: Recipe) -> Iterator[Manifest]:
        seen: dict[tuple[str, ...], str] = {}
        for file in recipe.resources:
            for found in self._objects_in(file):
                _, kind, namespace, name = found.id
                key = (str(found.body.get("apiVersion")), kind, namespace or "default", name)
                if key in seen:
                    cause = f"{found.id} is listed twice, in {seen[key]} and in {file.origin}"
                    raise BuildError(cause, found.at)
                seen[key] = file.origin
                if not is_local_config(found.body):
                    yield found
            require_text_keys(file.content, file.origin)

    def _kustomized(self, recipe: Recipe) -> Iterator[Manifest]:
        self.start(recipe)
        files = {file.path: file for file in (*recipe.kustomizations, *recipe.resources)}
        resources = {file.path for file in recipe.resources}
        root = recipe.kustomizations[-1]
        keeps_origin = "originAnnotations" in list_at(json.loads(root.content), "buildMetadata")
        for document in self._runs[recipe].result().split(b"\n---\n"):
            for found in read_objects(document, f"the output of ./{recipe.folder}"):
                origin = str(annotations(found.body).get(_ORIGIN, ""))
                if origin and not keeps_origin:
                    _drop_origin(found)
                named = re.search(r"(?m)^(?:path|configuredIn): ['\"]?(.*?)['\"]?$", origin)
                path = posixpath.normpath(join(recipe.folder, named[1] if named else NAMES[0]))
                file = files.get(path, root)
                written = self._objects_in(file) if path in resources else []
                yield Manifest(
                    found.id, found.body, _place(found, written) or Position(file.origin)
                )


def _drop_origin(found: Manifest) -> None:
    metadata = found.body["metadata"]
    del metadata["annotations"][_ORIGIN]
    if not metadata["annotations"]:
        del metadata["annotations"]


def _place(built: Manifest, written: list[Manifest]) -> Position | None:
    """The document that an object came from, although it may have a new name by now."""

    def likeness(found: Manifest) -> tuple[bool, int, bool]:
        name = found.id.name
        shared = len(name) if name in built.id.name else 0
        return found.id.kind == built.id.kind, shared, found.id.namespace == built.id.namespace

    return max(written, key=likeness).at if written else None
