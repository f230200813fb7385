"""From kustomize's objects to those that Flux sends. Mirrors the controller's build and apply."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from render.flux.kustomization import Kustomization
from render.kube.objects import Body, ObjectId, dig, is_sops_encrypted
from render.predict.build.kustomize.documents import scoped_manifest, with_common_metadata
from render.predict.build.kustomize.postbuild.substitution import Substitution
from render.predict.build.kustomize.postbuild.variables import Variables
from render.predict.build.outcome import Built, Manifest
from render.predict.errors import BuildError
from render.predict.unread import Obstacle, Unread

Pairs = tuple[tuple[str, str], ...]


class PostBuild(NamedTuple):
    """What a Kustomization does to its objects once they are built."""

    variables: Variables | None
    labels: Pairs
    annotations: Pairs

    @classmethod
    def of(cls, spec: Kustomization, variables: Variables | None) -> Self:
        return cls(variables, _pairs(spec.common_labels), _pairs(spec.common_annotations))


def _pairs(metadata: Body) -> Pairs:
    return tuple((k, v if isinstance(v, str) else str(v)) for k, v in metadata.items())


def post_build(
    built: Iterable[Manifest],
    gaps: Sequence[Unread],
    steps: PostBuild,
    substitution: Substitution | None,
) -> Built:
    """Substitute variables, and add the common metadata. Raises BuildError."""
    objects: dict[ObjectId, Manifest] = {}
    gaps = list(gaps)
    for found in built:
        if is_sops_encrypted(found.body) and "ENC[" in "".join(found.id):
            file = found.at.file if found.at else "a file"
            gaps.append(
                Unread(Obstacle.ENCRYPTED, f"{file} is encrypted whole", hides_objects=True)
            )
            continue
        body = substitution.apply(found) if substitution else found.body
        if not body.get("apiVersion") or not body.get("kind") or not dig(body, "metadata", "name"):
            raise BuildError(f"{found.id} ends up with no apiVersion, kind or name", found.at)
        if not isinstance(body["metadata"]["name"], str):  # ReadObjects sees no name, and skips it
            why = f"Flux leaves out {found.id}, whose name is not a string; quote the name"
            gaps.append(Unread(Obstacle.SKIPPED_BY_FLUX, why))
            continue
        if steps.labels or steps.annotations:
            body = with_common_metadata(body, dict(steps.labels), dict(steps.annotations))
        found = scoped_manifest(body, found.at)
        if found.id.group == "kustomize.config.k8s.io":
            continue
        objects[found.id] = found
        if substitution:
            gaps += _unknown_in(found.id, substitution)
    if substitution:
        gaps += _undefined(substitution)
    return Built(objects, tuple(gaps))


def _unknown_in(last: ObjectId, substitution: Substitution) -> Iterator[Unread]:
    for name, why in sorted(substitution.unknown.items()):
        called = substitution.called(name)
        yield Unread(Obstacle.UNKNOWN_VARIABLE, f"{called} {why}", last, variable=called)


def _undefined(substitution: Substitution) -> Iterator[Unread]:
    why = "it is treated as empty, as Flux does unless substitution is strict"
    for name in sorted(substitution.undefined):
        called = substitution.called(name)
        yield Unread(Obstacle.UNKNOWN_VARIABLE, f"{called} is not defined; {why}", variable=called)
