"""From kustomize's objects to those that Flux sends. Mirrors the controller's build and apply."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from render.kube.kinds import RESOURCE_SET
from render.kube.objects import Body, ObjectId, dig, is_sops_encrypted, mapping_at
from render.predict.load.documents import manifest
from render.predict.load.faults import BuildError
from render.predict.load.substitution import Substitution
from render.predict.load.variables import Variables
from render.predict.tree import Build, Gap, Manifest


class Finish(NamedTuple):
    """What a Kustomization does to its objects once they are built."""

    variables: Variables | None
    labels: tuple[tuple[str, str], ...]
    annotations: tuple[tuple[str, str], ...]


def finish_of(spec: Body, variables: Variables | None) -> Finish:
    if "commonMetadata" not in spec:
        return Finish(variables, (), ())

    def common(field: str) -> tuple[tuple[str, str], ...]:
        found = mapping_at(spec, "commonMetadata", field)
        return tuple(
            (key, value if isinstance(value, str) else str(value)) for key, value in found.items()
        )

    return Finish(variables, common("labels"), common("annotations"))


def post_build(
    built: Iterable[Manifest],
    gaps: Sequence[Gap],
    finish: Finish,
    substitution: Substitution | None,
) -> Build:
    """Raises BuildError."""
    objects: dict[ObjectId, Manifest] = {}
    gaps = list(gaps)
    for found in built:
        if is_sops_encrypted(found.body) and "ENC[" in "".join(found.id):
            file = found.at.file if found.at else "a file"
            gaps.append(Gap(None, f"{file} is encrypted whole", hides_objects=True))
            continue
        body = substitution.apply(found) if substitution else found.body
        if not body.get("apiVersion") or not body.get("kind") or not dig(body, "metadata", "name"):
            raise BuildError(f"{found.id} ends up with no apiVersion, kind or name", found.at)
        if not isinstance(body["metadata"]["name"], str):  # ReadObjects sees no name, and skips it
            why = f"Flux leaves out {found.id}, whose name is no text; quote the name"
            gaps.append(Gap(None, why))
            continue
        if finish.labels or finish.annotations:
            body = _with_common_metadata(body, finish)
        found = manifest(body, found.at)
        if found.id.group == "kustomize.config.k8s.io":
            continue
        objects[found.id] = found
        for name, why in sorted(substitution.unknown.items()) if substitution else ():
            gaps.append(Gap(found.id, f"the variable {name} {why}"))
        if found.id.group_kind == RESOURCE_SET:
            gaps.append(Gap(found.id, "what it generates is not seen", hides_objects=True))
    for name in sorted(substitution.undefined) if substitution else ():
        why = "it is taken as empty, as Flux does unless substitution is strict"
        gaps.append(Gap(None, f"the variable {name} is not defined; {why}"))
    return Build(objects, gaps=tuple(gaps))


def _with_common_metadata(body: Body, finish: Finish) -> Body:
    """Mirrors ssa/utils.SetCommonMetadata."""
    metadata = dict(body["metadata"])
    for field, pairs in (("labels", finish.labels), ("annotations", finish.annotations)):
        if pairs:
            metadata[field] = {**mapping_at(metadata, field), **dict(pairs)}
    return {**body, "metadata": metadata}
