"""Build ResourceSets, with helm's template engine standing in for the operator's."""

import json
from itertools import chain
from typing import Any, NamedTuple

from render.files.programs import find_program
from render.flux.resource_set import ResourceSet, SetStep
from render.kube.fillers import copy_source
from render.kube.kinds import PLACEHOLDERS, SECRET
from render.kube.objects import Body, annotations, mapping_at, scalars
from render.predict.build.builder import BuildContext
from render.predict.build.jobs import Jobs
from render.predict.build.kustomize.documents import scoped_manifest, with_common_metadata
from render.predict.build.other_secrets import made_from_secrets, with_other_secrets
from render.predict.build.outcome import Built, Manifest
from render.predict.build.resource_sets.generate import generate_objects
from render.predict.build.resource_sets.inputs import inputs_of
from render.predict.build.secret_inputs import has_plain_secret, has_substituted_secret
from render.predict.errors import BuildError, OpaqueError
from render.predict.options import Options
from render.predict.secrecy import Secrecy
from render.predict.unread import Obstacle, Unread

_COPY_FROM = "fluxcd.controlplane.io/copyFrom"
_MADE_UP_ID = "it uses a Static provider's id, which only the cluster knows"


class _Output(NamedTuple):
    bodies: list[Body]
    secrecy: Secrecy
    """What the templates made from a Secret's value."""


class TemplatesJob(NamedTuple):
    templates: str
    """As JSON: the steps and the input sets."""
    secrets: frozenset[str]
    """The values from Secrets that were substituted into the set."""

    @property
    def title(self) -> str:
        return "a ResourceSet"

    @property
    def programs(self) -> tuple[str, ...]:
        return ("helm",)

    def perform(self) -> _Output:
        return _output(self)

    def holds_secret(self, result: _Output, secrecy: Secrecy) -> bool:
        return (
            bool(self.secrets)
            or has_plain_secret(result.bodies)
            or has_substituted_secret(json.loads(self.templates), secrecy)
        )

    def to_json(self, result: _Output) -> Any:
        return result.bodies

    def from_json(self, stored: Any) -> _Output:
        return _Output(stored, Secrecy())


class ResourceSetInputs(NamedTuple):
    job: TemplatesJob
    common_metadata: str
    unseen: tuple[str, ...]
    made_up_ids: tuple[str, ...]
    origins: tuple[str, ...] = ()


class ResourceSetBuilder:
    parse = staticmethod(ResourceSet.parse)

    def __init__(self, jobs: Jobs, _: Options) -> None:
        self._jobs = jobs

    def inputs(self, spec: ResourceSet, context: BuildContext) -> ResourceSetInputs:
        if not find_program("helm"):
            raise OpaqueError(
                Obstacle.NO_HELM, "helm, whose template engine it needs, is not on PATH"
            )
        if spec.steps and not spec.main.is_empty:
            raise BuildError("it has both steps and resources; keep one of them")
        if empty := [step.name for step in spec.steps if step.is_empty]:
            raise BuildError(f"its step {empty[0]} has neither resources nor a resourcesTemplate")
        found = inputs_of(spec, context)
        # With providers that give no input, it builds nothing, and so prunes everything.
        steps = spec.steps or (spec.main,) if found.sets or not spec.inputs_from else ()
        templates = json.dumps([steps, found.sets])
        secrets = chain(*map(context.secrecy.held_by, scalars(json.loads(templates))))
        return ResourceSetInputs(
            TemplatesJob(templates, frozenset(secrets)),
            json.dumps([spec.common_labels, spec.common_annotations]),
            tuple(found.unseen),
            tuple(found.made_up_ids),
        )

    def start(self, inputs: ResourceSetInputs) -> None:
        self._jobs.start(inputs.job)

    def build(self, inputs: ResourceSetInputs, context: BuildContext) -> Built:
        output = self._jobs.result(inputs.job, context.secrecy)
        common = json.loads(inputs.common_metadata)
        found = [
            scoped_manifest(with_common_metadata(_as_copied(body, context), *common), None)
            for body in output.bodies
        ]
        names = {part for one in found for part in one.id}
        context.secrecy.update(output.secrecy)
        context.secrecy.in_names |= output.secrecy.substituted & names
        gaps = [
            Unread(Obstacle.ONLY_ON_CLUSTER, reason, hides_objects=True) for reason in inputs.unseen
        ]
        for one in found:
            if any(map(str(one.body).__contains__, inputs.made_up_ids)):
                gaps.append(Unread(Obstacle.ONLY_ON_CLUSTER, _MADE_UP_ID, one.id))
        return Built({one.id: one for one in found}, tuple(gaps))


def _as_copied(body: Body, context: BuildContext) -> Body:
    """Mirrors copyResources, which gives a Secret the data and the type of its `copyFrom`."""
    source = copy_source(body) if _COPY_FROM in annotations(body) else None
    if source is None or source.group_kind != SECRET:
        return body
    if not body.get("type"):
        original = context.find(source)
        if isinstance(original, Manifest):
            body = {**body, "type": original.body.get("type", "Opaque")}
        else:
            body = {**body, "type": f"${{the type of {source}}}"}
    required = PLACEHOLDERS.get(str(body["type"]))
    return {**body, "data": {**required, **mapping_at(body, "data")}} if required else body


def _output(job: TemplatesJob) -> _Output:
    """Run the templates, and again with other secrets to see what is made from them."""
    templates = json.loads(job.templates)
    if not job.secrets:
        return _Output(_generate(templates), Secrecy())
    other: list[Body] | str = []
    try:
        other = _generate(with_other_secrets(templates, job.secrets))
    except BuildError as error:
        other = error.cause
    try:
        bodies = _generate(templates)
    except BuildError as error:
        if error.cause == other:
            raise
        raise BuildError("it fails, with a message that may show a Secret's value") from None
    unlike = other if isinstance(other, list) else []
    return _Output(bodies, made_from_secrets(bodies, unlike, job.templates.encode(), job.secrets))


def _generate(templates: Any) -> list[Body]:
    steps, input_sets = templates
    return generate_objects([SetStep(*step) for step in steps], input_sets)
