"""A kustomization.yaml: its fields, and what a Flux Kustomization adds to it."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from render.diagnostics import InputError, Position
from render.files.paths import clean, join
from render.kube.objects import Body, list_at
from render.predict.build.kustomize.documents import as_json
from render.predict.errors import BuildError
from render.yaml.reader import LENIENT, read_documents, read_values

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
KustomizationFields = dict[str, Any]

_FIELDS = {
    name.casefold(): name
    for name in (
        *("apiVersion", "kind", "metadata", "openapi", "namePrefix", "nameSuffix", "namespace"),
        *("commonLabels", "labels", "commonAnnotations", "patchesStrategicMerge", "patches"),
        *("patchesJson6902", "images", "imageTags", "replacements", "replicas", "vars", "bases"),
        *("sortOptions", "resources", "components", "crds", "configMapGenerator", "generators"),
        *("secretGenerator", "helmGlobals", "helmCharts", "helmChartInflationGenerator"),
        *("generatorOptions", "configurations", "transformers", "validators", "buildMetadata"),
    )
}
_INERT = frozenset({"apiVersion", "kind", "metadata", "resources", "bases"})
_VERSIONS = {
    "Kustomization": "kustomize.config.k8s.io/v1beta1",
    "Component": "kustomize.config.k8s.io/v1alpha1",
}
_TEXT_FIELDS = ("namespace", "namePrefix", "nameSuffix", "commonLabels", "commonAnnotations")
_SPEC_TEXTS = {
    "targetNamespace": "namespace",
    "namePrefix": "namePrefix",
    "nameSuffix": "nameSuffix",
}
_SPEC_LISTS = ("patches", "components", "patchesStrategicMerge", "patchesJson6902", "images")
SPEC_FIELDS = frozenset({*_SPEC_TEXTS, *_SPEC_LISTS, "buildMetadata"})
"""The fields of a Flux Kustomization that change the kustomization file."""


@lru_cache(maxsize=16384)
def read_fields(data: bytes, file: str, *, is_root: bool) -> KustomizationFields:
    """Read a kustomization file. Flux reads the root's loosely, and kustomize the others."""
    try:
        value: Any = next(iter(read_values(data, file, LENIENT)), {})
    except InputError as error:
        raise BuildError.reading(error) from None
    if not isinstance(value, dict):
        raise BuildError(f"{file} is not a mapping", Position(file))
    fields: KustomizationFields = {}
    for key, content in value.items():
        # Go matches a field's name in any case.
        if (name := _FIELDS.get(key.casefold())) is None:
            if not is_root:
                at = read_documents(data, file)[0].locate(key, key=True)
                raise BuildError(f"{file} has the unknown field '{key[:60]}'", at)
        elif content is not None:
            loose = is_root and name in (*_TEXT_FIELDS, "images")
            fields[name] = _as_text(content) if loose else content
    if not is_root and not any(
        fields[name] != "" for name in fields.keys() - {"apiVersion", "kind"}
    ):
        raise BuildError(f"{file} is empty; give it `resources: []`", Position(file))
    kind = str(fields.get("kind") or "Kustomization")
    if kind not in _VERSIONS or fields.get("apiVersion") not in (None, "", _VERSIONS[kind]):
        expected = " or ".join(f"{version} {name}" for name, version in _VERSIONS.items())
        raise BuildError(f"{file} must be a {expected}", Position(file))
    return fields


def listed_paths(fields: object, folder: str) -> Iterator[str]:
    """List the resources and components of a file in that folder, as paths from the root."""
    for field in ("resources", "bases", "components"):
        yield from (clean(join(folder, str(item))) for item in list_at(fields, field))


def is_resource_list(fields: KustomizationFields) -> bool:
    return not any(value for name, value in fields.items() if name not in _INERT)


def with_flux_spec(
    fields: KustomizationFields, spec: Body, components: Sequence[str]
) -> KustomizationFields:
    """Mirrors Generator.GenerateManifest. `components` are those of the spec's that apply."""
    fields = dict(fields)
    for theirs, ours in _SPEC_TEXTS.items():
        if spec.get(theirs) is not None:
            fields[ours] = _as_text(spec[theirs])
    for patch in list_at(spec, "patches"):
        append(fields, "patches", _pick(patch, "patch", "target"))
    for component in components:
        append(fields, "components", component)
    for patch in list_at(spec, "patchesStrategicMerge"):
        append(fields, "patchesStrategicMerge", as_json(patch).decode())
    for patch in list_at(spec, "patchesJson6902"):
        operations = as_json(_pick(patch, "patch").get("patch")).decode()
        append(fields, "patchesJson6902", _pick(patch, "target") | {"patch": operations})
    for image in list_at(spec, "images"):
        _merge_image(fields, _pick(image, "name", "newName", "newTag", "digest"))
    if list_at(spec, "buildMetadata"):
        fields["buildMetadata"] = spec["buildMetadata"]
    return fields


def append(fields: KustomizationFields, name: str, item: Any) -> None:
    fields[name] = [*list_at(fields, name), item]


def _merge_image(fields: KustomizationFields, image: KustomizationFields) -> None:
    images = fields["images"] = list(list_at(fields, "images"))
    for index, old in enumerate(images):
        if isinstance(old, dict) and old.get("name") == image.get("name"):
            pinned = image.get("newTag") or image.get("digest")
            kept = {k: v for k, v in old.items() if not (pinned and k in ("newTag", "digest"))}
            images[index] = kept | image
            return
    images.append(image)


def _pick(item: Any, *names: str) -> KustomizationFields:
    return {name: item[name] for name in names if isinstance(item, dict) and item.get(name)}


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return json.dumps(value) if isinstance(value, bool | int | float) else value
