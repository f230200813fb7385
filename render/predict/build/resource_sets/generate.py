"""From templates and inputs to objects. Mirrors flux-operator's BuildResourceSetFromSpec."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from render import limits
from render.flux.resource_set import RECONCILE, SetStep
from render.kube.objects import Body, ObjectId, annotations
from render.predict.build.helm.chart import METADATA, Chart
from render.predict.build.helm.template import HelmRun, template
from render.predict.build.kustomize.documents import as_json, read_objects
from render.predict.build.outcome import Manifest
from render.predict.build.resource_sets.dialect import HELPERS, NOT_ASCII, for_helm
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_RESULT = re.compile(rb"(?m)^- \[([A-Za-z0-9+/=]*)\]$")
_PLACE = re.compile(r"templates/(?:_(\d+)|results:(\d+))")


class _Template(NamedTuple):
    step: str
    field: str
    """Where it stands in the spec."""
    text: str
    is_item: bool
    """Whether it is an item of `resources`, and so one object."""


def generate_objects(steps: Sequence[SetStep], input_sets: Sequence[Body]) -> list[Body]:
    """Run each template on each input set. Raises BuildError or OpaqueError."""
    jobs = [(one, inputs) for one in _templates(steps) for inputs in input_sets or [{}]]
    objects: dict[ObjectId, tuple[str, Body]] = {}
    for (one, _), output in zip(jobs, _execute(jobs), strict=True):
        for found in _objects(one, output):
            is_disabled = annotations(found.body).get(RECONCILE) == "disabled"
            if is_disabled and (input_sets or not one.is_item):
                continue
            first, _ = objects.setdefault(found.id, (one.step, found.body))
            if first != one.step:
                raise BuildError(f"{found.id} is in two steps, {first} and {one.step}")
    return [body for _, body in objects.values()]


def _templates(steps: Sequence[SetStep]) -> Iterator[_Template]:
    """List a set's templates. Each item is first written as YAML, as the operator does."""
    items = [item for step in steps for item in step.resources]
    calls = [f'"toYaml" (index .Values.items {index})' for index in range(len(items))]
    texts = iter(_include(calls, {}, {"items": items}))
    for step in steps:
        within = f" of step {step.name}" if step.name else ""
        for index in range(len(step.resources)):
            yield _Template(step.name, f"resources[{index}]{within}", next(texts).decode(), True)
        if step.template:
            yield _Template(step.name, f"resourcesTemplate{within}", step.template, False)


def _execute(jobs: Sequence[tuple[_Template, Body]]) -> list[bytes]:
    files, room = {}, limits.CHART_UNPACKED_BYTES // 2
    for index, (one, inputs) in enumerate(jobs):
        try:
            files[f"_{index}"] = text = for_helm(one.text, inputs, f"{index}/")
        except BuildError as error:
            raise BuildError(f"its {one.field} fails: {error.cause}") from None
        if (room := room - len(text)) < 0 or len(text) > limits.CHART_FILE_BYTES:
            raise OpaqueError(
                Obstacle.UNSUPPORTED, "its templates and inputs are too large for helm"
            )
    try:
        return _include([f'"set/templates/{name}" nil' for name in files], files, {})
    except BuildError as error:
        if NOT_ASCII in error.cause:
            raise OpaqueError(Obstacle.UNSUPPORTED, NOT_ASCII) from None
        place = _PLACE.search(error.cause)
        # The first call is in line 2 of the results.
        where = jobs[int(place[1] or int(place[2]) - 2)][0].field if place else "template"
        raise BuildError(f"its {where} fails: {_reason(error.cause)}") from None


def _reason(message: str) -> str:
    """Keep the end of helm's message. The rest names code that the user never wrote."""
    return re.split(r"templates/\w+(?::\d+)+\)?:? *|>: *|helm fails: ", message)[-1]


def _include(calls: Sequence[str], files: Mapping[str, str], values: Body) -> list[bytes]:
    """Run each `include`. Results travel in base64, since helm parses and sorts its output."""
    if not calls:
        return []
    lines = "".join(f"- [{{{{ include {call} | b64enc }}}}]\n" for call in calls)
    sources = {**files, "_helpers": HELPERS, "results": f"results:\n{lines}"}
    chart = {f"templates/{name}": text.encode() for name, text in sources.items()}
    chart[METADATA] = b"{apiVersion: v2, name: set, version: 1.0.0}"
    output = template(HelmRun(Chart(chart, "a ResourceSet"), as_json(values))).templates
    return [base64.b64decode(text) for text in _RESULT.findall(output)]


def _objects(one: _Template, output: bytes) -> list[Manifest]:
    found = read_objects(output, f"the output of its {one.field}")
    return found[:1] if one.is_item else found
