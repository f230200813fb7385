"""From helm's output to objects. Mirrors helm-controller's postrender.BuildPostRenderers."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from render.diagnostics import Code
from render.flux.helm_release import HelmRelease
from render.kube.objects import Body, annotations, dig, list_at
from render.predict.build.helm.hooks import HOOK
from render.predict.build.kustomize.documents import (
    as_json,
    read_objects,
    with_common_metadata,
    without_origin,
)
from render.predict.build.kustomize.inputs import BuildInputs, InputFile
from render.predict.build.kustomize.run import find_command, run_kustomize
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_GENERATE_NAME = re.compile(rb"(?m)^ {1,4}generateName:")
_OUTPUT = "helm-output.yaml"


def read_output(text: bytes) -> list[Body]:
    """Parse it. Raises BuildError where Flux refuses what helm accepts, else OpaqueError."""
    documents = text.split(b"\n---\n")
    # A hook with a name of the server's choosing replaces nothing, and is never deleted by name.
    named = (one for one in documents if not (HOOK.encode() in one and _GENERATE_NAME.search(one)))
    try:
        objects = read_objects(b"\n---\n".join(named), "the chart's output")
    except BuildError as error:
        if error.code is Code.DUPLICATE_KEY:
            # helm-controller passes every release through kustomize, to label its objects.
            key = error.cause.partition("duplicate ")[2].partition(", first given")[0]
            raise BuildError(f"its chart writes the {key} twice, which Flux refuses") from None
        raise OpaqueError(Obstacle.CHART_FAILS, error.cause) from None
    return [found.body for found in objects]


class PostRender(NamedTuple):
    """What a HelmRelease does to helm's output."""

    renderers: tuple[bytes, ...]
    """Each post-renderer's `kustomize`, as JSON."""
    takes_hooks: bool
    common_metadata: bytes
    """The labels and the annotations, as JSON."""

    @classmethod
    def of(cls, release: HelmRelease) -> Self:
        return cls(
            tuple(as_json(renderer) for renderer in release.post_renderers if renderer),
            release.post_renders_hooks,
            as_json([release.common_labels, release.common_annotations]),
        )


def post_render(bodies: Sequence[Body], steps: PostRender) -> list[Body]:
    """Run the post-renderers, then add the metadata. Raises BuildError or OpaqueError."""
    passed_over = [body for body in bodies if HOOK in annotations(body) and not steps.takes_hooks]
    bodies = [body for body in bodies if body not in passed_over]
    for renderer in steps.renderers:
        if bodies:
            bodies = _kustomize(bodies, json.loads(renderer))
    labels, notes = json.loads(steps.common_metadata)
    return [with_common_metadata(body, labels, notes) for body in bodies] + passed_over


def _kustomize(bodies: Sequence[Body], renderer: Body) -> list[Body]:
    """Run one post-renderer. None of the fields that reach kustomize can name a file."""
    fields = {
        "resources": [_OUTPUT],
        "patches": [*_patches(renderer)],
        "images": list_at(renderer, "images"),
    }
    resources = InputFile(_OUTPUT, _OUTPUT, b"\n---\n".join(map(as_json, bodies)))
    root = InputFile("kustomization.yaml", "postRenderers", as_json(fields))
    inputs = BuildInputs("", (resources,), (root,), False, (), (), None)
    built = read_output(run_kustomize(find_command("postRenderers"), inputs, with_schema=True))
    return [without_origin(body) for body in built]


def _patches(renderer: Body) -> Iterator[Body]:
    """List a post-renderer's patches, also from the two lists of the beta versions."""
    for patch in list_at(renderer, "patchesStrategicMerge"):
        yield {"patch": as_json(patch).decode()}
    for patch in list_at(renderer, "patches"):
        yield {"patch": dig(patch, "patch"), "target": dig(patch, "target")}
    for patch in list_at(renderer, "patchesJson6902"):
        yield {"patch": as_json(dig(patch, "patch")).decode(), "target": dig(patch, "target")}
