"""Build Kustomizations. Mirrors kustomize-controller's getSource, generate and build."""

from contextlib import suppress
from functools import cache

from render.flux.kustomization import Kustomization
from render.predict.build.builder import BuildContext
from render.predict.build.jobs import Jobs
from render.predict.build.kustomize.broken_base import without_faults
from render.predict.build.kustomize.generate import build_inputs
from render.predict.build.kustomize.inputs import KustomizationInputs
from render.predict.build.kustomize.job import KustomizeJob
from render.predict.build.kustomize.postbuild.steps import PostBuild, post_build
from render.predict.build.kustomize.postbuild.substitution import Substitution
from render.predict.build.kustomize.postbuild.variables import load_variables
from render.predict.build.outcome import Build, Built, Failed
from render.predict.errors import BuildError, OpaqueError
from render.predict.options import Options
from render.predict.unread import Obstacle


class KustomizationBuilder:
    parse = staticmethod(Kustomization.parse)

    def __init__(self, jobs: Jobs, _: Options) -> None:
        self._jobs = jobs
        self._generate = cache(build_inputs)
        self._builds: dict[KustomizationInputs, tuple[Built, Substitution | None]] = {}

    def inputs(self, spec: Kustomization, context: BuildContext) -> KustomizationInputs:
        if "${" in spec.path:
            raise OpaqueError(
                Obstacle.UNKNOWN_VARIABLE, "its path holds a variable whose value is not known"
            )
        build = self._generate(context.artifact(spec.source), spec)
        return KustomizationInputs(build, PostBuild.of(spec, load_variables(spec, context)))

    def start(self, inputs: KustomizationInputs) -> None:
        if not inputs.build.fault:
            self._jobs.start(KustomizeJob(inputs.build))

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
            objects = self._jobs.result(KustomizeJob(inputs.build), context.secrecy)
            variables = inputs.post_build.variables
            substitution = Substitution(variables, tolerated) if variables else None
            built = post_build(objects, inputs.build.gaps, inputs.post_build, substitution)
            self._builds[inputs] = built, substitution
        if substitution:
            context.undefined.update(substitution.undefined)
            context.secrecy.update(substitution.secrecy)
        return built
