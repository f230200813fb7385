"""A release's objects, from its chart and its values."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from render.digest import sha256
from render.flux.helm_release import HelmRelease
from render.kube.kinds import SECRET
from render.kube.objects import Body, ObjectId, annotations, dig, group_kind, mapping_at
from render.predict.build.helm.capabilities import asked_for, own_api_versions, read_crds
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.hooks import HOOK
from render.predict.build.helm.post_render import post_render, read_output
from render.predict.build.helm.repeated import (
    GENERATED,
    derived_from_secrets,
    looks_up,
    may_be_random,
    with_other_secrets,
    without_random,
)
from render.predict.build.helm.template import TemplateOptions, template
from render.predict.build.kustomize.documents import as_json, scoped_manifest
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version")
_PLACE_IN_A_TEMPLATE = re.compile(r"[\w./-]+/templates/[\w./-]+(?::\d+)?")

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
    secrets: frozenset[str] = field(repr=False)
    """Text that the chart made from a Secret's values, such as a hash."""


class _Output(NamedTuple):
    templates: list[Body]
    crds: list[bytes]


def render_release(
    release: HelmRelease,
    chart: Chart,
    values: Body,
    *,
    is_upgrade: bool = False,
    is_live: bool = False,
    api_versions: Collection[str] = (),
    secrets: Collection[str] = (),
) -> Rendering:
    """Raises BuildError or OpaqueError."""
    action = release.upgrade if is_upgrade else release.install
    served = {*api_versions, *own_api_versions(chart)}
    # A large schema doubles helm's time, and the values of a live release have passed it.
    validates = action.validates_schema and not is_live
    options = TemplateOptions(release.target, is_upgrade, validates, served)
    other_values = with_other_secrets(values, secrets)
    other: _Output | BuildError | None = None
    if other_values != values:
        try:
            other = _output(release, chart, other_values, options._replace(validates_schema=False))
        except BuildError as error:
            other = error
    try:
        bodies, crds = _output(release, chart, values, options)
    except BuildError as error:
        if _needs_an_api(release, chart, values, options):
            raise OpaqueError(
                Obstacle.UNKNOWN_API, "its chart needs an API that this tree does not define"
            ) from None
        raise _without_secrets(error, other) from None
    if may_be_random(chart, as_json(values)):
        again = _output(release, chart, values, options)
        bodies = _settled(bodies, again.templates, f"{chart} {values}")
    derived: set[str] = set()
    if other:
        unlike = other.templates if isinstance(other, _Output) else []
        derived = derived_from_secrets(bodies, [other_values, *unlike], chart) - set(secrets)
    definitions = (body for file in crds for body in read_crds(file))
    return _rendering(release.target.namespace, bodies, definitions, derived)


def _output(release: HelmRelease, chart: Chart, values: Body, options: TemplateOptions) -> _Output:
    try:
        output = template(chart, values, options)
    except BuildError:
        if not (options.is_upgrade and looks_up(chart)):
            raise
        # Such a chart refuses to upgrade unless it finds its old password on the cluster.
        output = template(chart, values, options._replace(is_upgrade=False))
    return _Output(post_render(read_output(output.templates), release), output.crds)


def _needs_an_api(
    release: HelmRelease, chart: Chart, values: Body, options: TemplateOptions
) -> bool:
    """Whether a chart that fails would work on a cluster with all that it asks for."""
    if missing := asked_for(chart).difference(options.api_versions):
        generous = options._replace(api_versions={*options.api_versions, *missing})
        with suppress(BuildError):
            return bool(_output(release, chart, values, generous))
    return False


def _without_secrets(error: BuildError, other: _Output | BuildError | None) -> BuildError:
    """A message can be shown if it is the same with other secrets."""
    if other is None or str(other) == error.cause:
        return error
    place = _PLACE_IN_A_TEMPLATE.search(error.cause)
    where = f" at {place[0]}" if place else ""
    return BuildError(f"helm fails{where}, with a message that may show a Secret's value")


def _settled(first: Sequence[Body], second: Sequence[Body], inputs: str) -> list[Body]:
    """A random name stays one that changes with every upgrade, as it does on a cluster."""
    if len(first) != len(second):
        return list(first)
    settled = list(map(without_random, first, second))
    for index, (body, drawn) in enumerate(zip(settled, first, strict=True)):
        if body["metadata"]["name"] == GENERATED:
            stem = drawn["metadata"]["name"].rpartition("-")[0] or "generated"
            body["metadata"]["name"] = f"{stem}-{sha256(f'{index} {inputs}'.encode())[:6]}"
    return settled


def _rendering(
    namespace: str, bodies: Iterable[Body], crds: Iterable[Body], secrets: set[str]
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
        manifest,
        hooks,
        {found.id: found.body for found in definitions},
        frozenset(bare),
        frozenset(generated),
        frozenset(secrets),
    )


def _without_version_labels(body: Body) -> Body:
    """They change on every object with every version. They stay wherever that can be refused."""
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
