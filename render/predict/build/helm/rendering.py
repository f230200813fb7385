"""A release's objects, from its chart and its values."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from render.digest import sha256
from render.kube.kinds import SECRET
from render.kube.objects import Body, ObjectId, annotations, dig, group_kind, mapping_at
from render.predict.build.helm.capabilities import (
    missing_apis,
    own_api_versions,
    read_crds,
    without_retired_apis,
)
from render.predict.build.helm.hooks import HOOK
from render.predict.build.helm.post_render import PostRender, post_render, read_output
from render.predict.build.helm.repeated import (
    GENERATED,
    looks_up,
    may_be_random,
    without_random,
)
from render.predict.build.helm.rewriting import at_another_time
from render.predict.build.helm.template import HelmRun, template
from render.predict.build.kustomize.documents import as_json, scoped_manifest
from render.predict.build.other_secrets import made_from_secrets, with_other_secrets
from render.predict.build.secret_inputs import has_plain_secret, has_substituted_secret
from render.predict.errors import BuildError, OpaqueError
from render.predict.secrecy import Secrecy, lines_of
from render.predict.unread import Obstacle

_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version")
_PLACE_IN_A_TEMPLATE = re.compile(r"[\w./-]+/templates/[\w./-]+(?::\d+)?")
_WITHHELD = "with a message that may show a Secret's value"

Objects = Mapping[ObjectId, Body]


@dataclass(frozen=True)
class Rendering:
    manifest: Objects
    """What Helm stores as the release, and so deletes."""
    hooks: Objects
    crds: Objects
    """Those of the `crds/` folders."""
    without_namespace: frozenset[ObjectId]
    """Objects whose template leaves the namespace to Helm."""
    generated: frozenset[ObjectId]
    """Secrets with a random value."""
    conditional: Objects
    """What it renders only on a cluster with an API that it asks for, and nothing here defines."""
    secrecy: Secrecy = field(repr=False)
    """What the chart made from a Secret's values, such as a hash."""


class RenderingJob(NamedTuple):
    """All that a release's rendering depends on."""

    run: HelmRun
    post_render: PostRender
    secrets: frozenset[str]
    """The texts among its values that come from Secrets."""

    @property
    def title(self) -> str:
        return self.run.chart.origin

    @property
    def programs(self) -> tuple[str, ...]:
        return ("helm", "kustomize") if self.post_render.renderers else ("helm",)

    def with_run(self, **changes: Any) -> "RenderingJob":
        return self._replace(run=self.run._replace(**changes))

    def perform(self) -> Rendering:
        return render_release(self)

    def holds_secret(self, result: Rendering, secrecy: Secrecy) -> bool:
        run, steps = self.run, self.post_render
        given = [json.loads(part) for part in (run.values, steps.common_metadata, *steps.renderers)]
        return (
            bool(self.secrets)
            or has_plain_secret(given)
            or has_substituted_secret([run.name, run.namespace, *given], secrecy)
        )

    def to_json(self, result: Rendering) -> Any:
        return {
            "manifest": list(result.manifest.items()),
            "hooks": list(result.hooks.items()),
            "crds": list(result.crds.items()),
            "conditional": list(result.conditional.items()),
            "without_namespace": sorted(result.without_namespace),
            "generated": sorted(result.generated),
        }

    def from_json(self, stored: Any) -> Rendering:
        def objects(part: str) -> Objects:
            return {ObjectId(*name): body for name, body in stored[part]}

        return Rendering(
            manifest=objects("manifest"),
            hooks=objects("hooks"),
            crds=objects("crds"),
            conditional=objects("conditional"),
            without_namespace=frozenset(ObjectId(*name) for name in stored["without_namespace"]),
            generated=frozenset(ObjectId(*name) for name in stored["generated"]),
            secrecy=Secrecy(),
        )


class _Output(NamedTuple):
    templates: list[Body]
    crds: list[bytes]


def render_release(job: RenderingJob) -> Rendering:
    """Run helm as often as the release needs. Raises BuildError or OpaqueError."""
    chart = without_retired_apis(job.run.chart)
    job = job.with_run(chart=chart, api_versions=job.run.api_versions | own_api_versions(chart))
    try:
        bodies, crds = _output(job)
    except BuildError as error:
        if _with_every_api(job) is not None:
            reason = "its chart needs an API that this tree does not define"
            raise OpaqueError(Obstacle.UNKNOWN_API, reason) from None
        if _is_same_with_other_secrets(error, job):
            raise
        place = _PLACE_IN_A_TEMPLATE.search(error.cause)
        raise BuildError(f"helm fails{f' at {place[0]}' if place else ''}, {_WITHHELD}") from None
    except OpaqueError as error:
        if _is_same_with_other_secrets(error, job):
            raise
        reason = f"its chart's output cannot be read, {_WITHHELD}"
        raise OpaqueError(error.unread.obstacle, reason) from None
    bodies = _without_chance(bodies, job)
    definitions = (body for file in crds for body in read_crds(file))
    rendering = _rendering(job.run.namespace, bodies, definitions, _made_from_secrets(bodies, job))
    return replace(rendering, conditional=_conditional(rendering, job))


def _output(job: RenderingJob) -> _Output:
    try:
        output = template(job.run)
    except BuildError:
        if not (job.run.is_upgrade and looks_up(job.run.chart)):
            raise
        # Such a chart refuses to upgrade unless it finds its old password on the cluster.
        output = template(job.run._replace(is_upgrade=False))
    return _Output(post_render(read_output(output.templates), job.post_render), output.crds)


def _without_chance(bodies: list[Body], job: RenderingJob) -> list[Body]:
    """Put constants in place of what is random or tells the time, which a second run shows."""
    chart, later = job.run.chart, at_another_time(job.run.chart)
    if later is chart and not may_be_random(chart, job.run.values):
        return bodies
    try:
        again = _output(job.with_run(chart=later))
    except BuildError:  # it checks the date
        again = _output(job)
    return _settled(bodies, again.templates, f"{chart} {json.loads(job.run.values)}")


def _with_every_api(job: RenderingJob) -> list[Body] | None:
    """Render for a cluster with all that the chart asks for. None if it has that, or that fails."""
    missing = missing_apis(job.run.chart, job.run.api_versions)
    if not missing:
        return None
    try:
        return _output(job.with_run(api_versions=job.run.api_versions | missing)).templates
    except BuildError:
        return None


def _conditional(rendering: Rendering, job: RenderingJob) -> Objects:
    generous = _rendering(job.run.namespace, _with_every_api(job) or (), (), Secrecy())
    return {
        name: body for name, body in generous.manifest.items() if name not in rendering.manifest
    }


def _with_other_secrets(job: RenderingJob) -> RenderingJob | None:
    """Change each secret among the values. None if there is none."""
    values = json.loads(job.run.values)
    other = with_other_secrets(values, job.secrets)
    if other == values:
        return None
    return job.with_run(values=as_json(other), validates_schema=False)


def _made_from_secrets(bodies: list[Body], job: RenderingJob) -> Secrecy:
    other = _with_other_secrets(job)
    if other is None:
        return Secrecy()
    unlike: list[Body] = []
    with suppress(BuildError, OpaqueError):  # then more is taken to be secret
        unlike = _output(other).templates
    inline = (line for _, line in lines_of(json.loads(other.run.values)))
    written = "\n".join([GENERATED, *inline]).encode(errors="replace")
    public = b"\n".join([*job.run.chart.files.values(), other.run.values, written])
    return made_from_secrets(bodies, unlike, public, job.secrets)


def _is_same_with_other_secrets(error: Exception, job: RenderingJob) -> bool:
    """Tell whether a message can be shown."""
    other = _with_other_secrets(job)
    if other is None:
        return True
    try:
        _output(other)
    except (BuildError, OpaqueError) as other_error:
        return str(other_error) == str(error)
    return False


def _settled(first: Sequence[Body], second: Sequence[Body], inputs: str) -> list[Body]:
    """Merge two runs. A random name still changes with every upgrade, as on a cluster."""
    if len(first) != len(second):
        return list(first)
    settled = list(map(without_random, first, second))
    for index, (body, drawn) in enumerate(zip(settled, first, strict=True)):
        if body["metadata"]["name"] == GENERATED:
            stem = drawn["metadata"]["name"].rpartition("-")[0] or "generated"
            body["metadata"]["name"] = f"{stem}-{sha256(f'{index} {inputs}'.encode())[:6]}"
    return settled


def _rendering(
    namespace: str, bodies: Iterable[Body], crds: Iterable[Body], secrecy: Secrecy
) -> Rendering:
    manifest: dict[ObjectId, Body] = {}
    hooks: dict[ObjectId, Body] = {}
    bare, generated = set(), set()
    for body in bodies:
        metadata = {**body["metadata"], "namespace": body["metadata"].get("namespace") or namespace}
        found = scoped_manifest(_without_version_labels({**body, "metadata": metadata}), None)
        (hooks if HOOK in annotations(body) else manifest)[found.id] = found.body
        if found.id.namespace and not body["metadata"].get("namespace"):
            bare.add(found.id)
        data = {**mapping_at(body, "data"), **mapping_at(body, "stringData")}
        if found.id.group_kind == SECRET and GENERATED in data.values():
            generated.add(found.id)
    definitions = (scoped_manifest(body, None) for body in crds)
    return Rendering(
        manifest=manifest,
        hooks=hooks,
        crds={found.id: found.body for found in definitions},
        without_namespace=frozenset(bare),
        generated=frozenset(generated),
        conditional={},
        secrecy=secrecy,
    )


def _without_version_labels(body: Body) -> Body:
    """Drop the labels that change with every version, except where that can be refused."""
    body = _without_labels(body, _VERSION_LABELS)
    pod = dig(body, "spec", "template")
    if group_kind(body)[0] != "apps" or not isinstance(pod, dict):
        return body
    selector = str(dig(body, "spec", "selector"))
    unselected = [label for label in _VERSION_LABELS if repr(label) not in selector]
    return {**body, "spec": {**body["spec"], "template": _without_labels(pod, unselected)}}


def _without_labels(body: Body, unwanted: Collection[str]) -> Body:
    labels = mapping_at(body, "metadata", "labels")
    kept = {name: value for name, value in labels.items() if name not in unwanted}
    return {**body, "metadata": {**body["metadata"], "labels": kept}} if labels else body
