"""Build Kustomizations so that the variables which come from Secrets stay variables."""

from collections.abc import Set
from dataclasses import replace
from typing import Any, NamedTuple

from render.flux.kustomization import Kustomization
from render.flux.markers import FLUX, Marker
from render.kube.objects import ObjectId, is_sops_encrypted
from render.predict.build.builder import BuildContext
from render.predict.build.jobs import Jobs
from render.predict.build.kustomize.builder import KustomizationBuilder
from render.predict.build.kustomize.inputs import KustomizationInputs
from render.predict.build.kustomize.postbuild.steps import PostBuild, post_build
from render.predict.build.kustomize.postbuild.substitution import Substitution
from render.predict.build.outcome import Build, Manifests, known_objects
from render.predict.options import Options

Unsubstituted = dict[KustomizationInputs, Manifests]

_LEFT_ALONE = Marker(FLUX + "substitute", "disabled")


class RememberingBuilder(KustomizationBuilder):
    """Also notes each build as it was before its variables were substituted."""

    def __init__(self, notes: Unsubstituted, jobs: Jobs, options: Options) -> None:
        super().__init__(jobs, options)
        self._notes = notes

    def build(self, inputs: KustomizationInputs, context: BuildContext) -> Build:
        built = super().build(inputs, context)
        if inputs.post_build.variables:
            bare = inputs._replace(post_build=PostBuild(None, (), ()))
            self._notes[inputs] = known_objects(super().build(bare, context))
        return built


class Unresolved(NamedTuple):
    objects: Manifests
    """All of the build, as Flux must find it if it is to substitute the rest."""
    holders: frozenset[ObjectId]
    """Those that still hold a variable."""


def unresolved(
    spec: Kustomization, inputs: KustomizationInputs, objects: Manifests, updated: Set[str]
) -> Unresolved | None:
    """Resolve all but the variables that are secret, not in Git, or `updated`. None if none is."""
    variables = inputs.post_build.variables
    if not variables:
        return None
    # A ConfigMap may hand on a variable that is itself unknown.
    hidden = {n for n, value in variables.known if n in variables.secret or "${" in value}
    hidden |= updated
    hidden -= spec.substitute.keys()
    # An encrypted value may hold any variable, which Flux substitutes once it has decrypted it.
    has_ciphertext = any(is_sops_encrypted(found.body) for found in objects.values())
    is_needed = has_ciphertext and bool(spec.substitute_from)
    if not (hidden or variables.encrypted or variables.unseen or is_needed):
        return None
    public = variables._replace(
        known=tuple(
            (n, value.replace("$", "$$")) for n, value in variables.known if n not in hidden
        ),
        encrypted=(*variables.encrypted, *((name, "a Secret") for name in sorted(hidden))),
    )
    escaped = (
        found if _LEFT_ALONE.on(found.body) else replace(found, body=_escaped_again(found.body))
        for found in objects.values()
    )
    built = post_build(escaped, (), inputs.post_build, Substitution(public, None))
    holders = frozenset(gap.subject for gap in built.gaps if gap.subject)
    return Unresolved(built.objects, holders) if holders or is_needed else None


def _escaped_again(value: Any) -> Any:
    """Double each `$$`: a substitution turns it into `$`, and there are now two."""
    if isinstance(value, dict):
        return {_escaped_again(key): _escaped_again(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_escaped_again, value))
    return value.replace("$$", "$$$$") if isinstance(value, str) else value
