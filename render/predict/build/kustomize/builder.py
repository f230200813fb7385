"""Build Kustomizations: each distinct one once, with kustomize running on every core."""

import json
import posixpath
import re
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cache

from render.diagnostics import Position
from render.files.paths import join
from render.flux.kustomization import Kustomization
from render.kube.objects import annotations, list_at
from render.predict.build.builder import BuildContext
from render.predict.build.kustomize.broken_base import without_faults
from render.predict.build.kustomize.documents import (
    ORIGIN,
    is_local_config,
    read_objects,
    require_text_keys,
    without_origin,
)
from render.predict.build.kustomize.generate import build_inputs
from render.predict.build.kustomize.inputs import BuildInputs, InputFile, KustomizationInputs
from render.predict.build.kustomize.kustomization_file import NAMES
from render.predict.build.kustomize.merge_keys import needs_schema
from render.predict.build.kustomize.postbuild.steps import PostBuild, post_build
from render.predict.build.kustomize.postbuild.substitution import Substitution
from render.predict.build.kustomize.postbuild.variables import load_variables
from render.predict.build.kustomize.run import ORIGINS, find_command, run_kustomize
from render.predict.build.outcome import Build, Built, Failed, Manifest
from render.predict.errors import BuildError, OpaqueError
from render.predict.options import Options
from render.predict.unread import Obstacle


class KustomizationBuilder:
    """Mirrors getSource, generate and build. It remembers for one run only."""

    parse = staticmethod(Kustomization.parse)

    def __init__(self, pool: Executor, _: Options) -> None:
        self._pool = pool
        self._generate = cache(build_inputs)
        self._objects_in = cache(lambda file: read_objects(file.content, file.origin))
        self._objects = cache(lambda b: list(self._listed(b) if b.is_plain else self._output(b)))
        self._runs: dict[BuildInputs, Future[bytes]] = {}
        self._builds: dict[KustomizationInputs, tuple[Built, Substitution | None]] = {}

    def inputs(self, spec: Kustomization, context: BuildContext) -> KustomizationInputs:
        if "${" in spec.path:
            raise OpaqueError(
                Obstacle.UNKNOWN_VARIABLE, "its path holds a variable whose value is not known"
            )
        build = self._generate(context.artifact(spec.source), spec)
        return KustomizationInputs(build, PostBuild.of(spec, load_variables(spec, context)))

    def start(self, inputs: KustomizationInputs) -> None:
        if not inputs.build.is_plain and not inputs.build.fault:
            with suppress(BuildError):  # `build` meets the same fault, and reports it
                self._run(inputs.build)

    def build(self, inputs: KustomizationInputs, context: BuildContext) -> Build:
        try:
            if inputs.build.fault:
                raise BuildError(*inputs.build.fault)
            return self._built(inputs, context)
        except BuildError as error:
            if context.is_live:
                with suppress(BuildError, OpaqueError):
                    rest = inputs._replace(build=without_faults(inputs.build))
                    return Failed(error.cause, error.at, self._built(rest, context).objects)
            raise

    def _built(self, inputs: KustomizationInputs, context: BuildContext) -> Built:
        built, substitution = self._builds.get(inputs, (None, None))
        tolerated = None if context.is_live else context.undefined
        is_stricter = substitution and tolerated is not None and substitution.undefined - tolerated
        if built is None or is_stricter:
            variables, objects = inputs.post_build.variables, self._objects(inputs.build)
            substitution = Substitution(variables, tolerated) if variables else None
            built = post_build(objects, inputs.build.gaps, inputs.post_build, substitution)
            self._builds[inputs] = built, substitution
        if substitution:
            context.undefined.update(substitution.undefined)
            context.secrecy.update(substitution.secrecy)
        return built

    def _run(self, inputs: BuildInputs) -> Future[bytes]:
        if inputs not in self._runs:
            # Read first: our reader has limits, and names a cause without quoting the file.
            objects = [found for file in inputs.resources for found in self._objects_in(file)]
            command, with_schema = find_command(inputs.folder), needs_schema(inputs, objects)
            self._runs[inputs] = self._pool.submit(run_kustomize, command, inputs, with_schema)
        return self._runs[inputs]

    def _listed(self, inputs: BuildInputs) -> Iterator[Manifest]:
        seen: dict[tuple[str, ...], str] = {}
        for file in inputs.resources:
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

    def _output(self, inputs: BuildInputs) -> Iterator[Manifest]:
        files: dict[str, InputFile] = {
            f.path: f for f in (*inputs.kustomizations, *inputs.resources)
        }
        resources = {file.path for file in inputs.resources}
        root = inputs.kustomizations[-1]
        keeps_origin = ORIGINS in list_at(json.loads(root.content), "buildMetadata")
        for document in self._run(inputs).result().split(b"\n---\n"):
            for found in read_objects(document, f"the output of ./{inputs.folder}"):
                origin = str(annotations(found.body).get(ORIGIN, ""))
                body = found.body if keeps_origin else without_origin(found.body)
                named = re.search(r"(?m)^(?:path|configuredIn): ['\"]?(.*?)['\"]?$", origin)
                path = posixpath.normpath(join(inputs.folder, named[1] if named else NAMES[0]))
                file = files.get(path, root)
                written = self._objects_in(file) if path in resources else []
                at = _place(found, written) or Position(file.origin)
                yield Manifest(found.id, body, at)


def _place(built: Manifest, written: list[Manifest]) -> Position | None:
    """The document that an object came from, although it may have a new name by now."""

    def likeness(found: Manifest) -> tuple[bool, int, bool]:
        name = found.id.name
        shared = len(name) if name in built.id.name else 0
        return found.id.kind == built.id.kind, shared, found.id.namespace == built.id.namespace

    return max(written, key=likeness).at if written else None
