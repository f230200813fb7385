"""Make a kustomization's transformers and generators safe to hand to kustomize.

kustomize fetches any URL and opens any path that any of its fields names. So it never sees a
kustomization file of the repository's: only our rewriting of it, in which every reference is a
checked path inside the scratch copy.
"""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any

from render.diagnostics import InputError
from render.files.paths import join
from render.predict.build.kustomize.documents import as_json, read_objects
from render.predict.build.kustomize.inputs import InputFile
from render.predict.build.kustomize.kustomization_file import KustomizationFields
from render.predict.build.kustomize.references import Place, is_remote
from render.predict.errors import BuildError
from render.yaml.reader import LENIENT, read_values
from render.yaml.search import read_loosely

_HELM_FIELDS = ("helmCharts", "helmChartInflationGenerator")
_FIELDS_WITH_PATH_KEYS = (
    *("patches", "patchesJson6902", "replacements", "openapi"),
    *("configMapGenerator", "secretGenerator"),
)


class Confinement:
    """Adds each file that the fields need to `support`. `listed` gives a reference's resources."""

    def __init__(
        self,
        place: Place,
        support: dict[str, InputFile],
        listed: Callable[[str], Sequence[InputFile]],
    ) -> None:
        self._place = place
        self._support = support
        self._listed = listed

    def of(self, fields: KustomizationFields) -> KustomizationFields:
        """Confine every field but `resources` and `components`, which generate.py follows."""
        if any(map(fields.get, _HELM_FIELDS)):
            raise self._place.fault("inflates a Helm chart, which Flux does not allow", "helmChart")
        safe = {name: value for name, value in fields.items() if not name.startswith("helm")}
        lists = {
            **dict.fromkeys(("crds", "configurations"), self._yaml_file),
            **dict.fromkeys(("generators", "transformers", "validators"), self._plugins),
            "patchesStrategicMerge": self._patch,
        }
        for name in sorted(lists.keys() & safe.keys()):
            safe[name] = list(filter(None, map(lists[name], self._place.texts(fields, name))))
        for name in _FIELDS_WITH_PATH_KEYS:
            if name in safe:
                safe[name] = self._keys(safe[name]) or None
        return safe

    def _keys(self, value: Any) -> Any:
        """Copy a value with its paths confined. None for an item whose file cannot be seen."""
        if isinstance(value, list):
            return [safe for item in value if (safe := self._keys(item)) is not None]
        if not isinstance(value, dict):
            return value
        # Every key through which a built-in plugin, or an item of a field, loads a file.
        loaders = {
            **dict.fromkeys(("path", "targetfilepath"), self._yaml_file),
            **dict.fromkeys(("envs", "env"), self._file),
            "files": self._keyed_file,
            "paths": self._patch,
        }
        safe = dict(value)
        safe.pop("<<", None)  # kustomize merges it in, quoted or not
        for key, content in value.items():
            name = key.casefold()  # as Go matches a field
            if name == "replacements":
                safe[key] = self._keys(content)
            elif name in ("patch", "patches", "jsonop") and isinstance(content, str):
                _check_aliases(content.encode(), self._place.origin)
            elif name in loaders and isinstance(content, list):
                safe[key] = list(filter(None, map(loaders[name], map(str, content))))
            elif name in loaders and content:
                safe[key] = loaders[name](str(content))
                if safe[key] is None:
                    return None
        return safe

    def _file(self, reference: str, *, is_yaml: bool = False) -> str | None:
        place = self._place
        path = place.locate(reference)
        if path is None:
            return None
        if path not in place.artifact.files:
            raise place.fault(f"names the folder '{reference}' where a file is expected", reference)
        file = self._support[path] = InputFile(
            path, place.artifact.files[path].origin, place.artifact.read(path)
        )
        if is_yaml:
            _check_aliases(file.content, file.origin)
        return place.relative(path)

    def _yaml_file(self, reference: str) -> str | None:
        return self._file(reference, is_yaml=True)

    def _keyed_file(self, source: str) -> str | None:
        key, equals, reference = source.partition("=")
        if not equals or is_remote(source):
            key, reference = posixpath.basename(source), source
        path = self._file(reference)
        return path and f"{key}={path}"

    def _patch(self, item: str) -> str | None:
        """Write an inline patch to a file: kustomize opens one that it dislikes as a path."""
        if not _is_inline(item):
            return self._yaml_file(item)
        _check_aliases(item.encode(), self._place.origin)
        return self._new_file(item.encode())

    def _plugins(self, item: str) -> str | None:
        inline = InputFile("", self._place.origin, item.encode())
        configs = []
        for file in [inline] if _is_inline(item) else self._listed(item):
            for config in read_objects(file.content, file.origin):
                kind = config.id.kind
                if config.body.get("apiVersion") != "builtin" or kind.startswith("Helm"):
                    raise self._place.fault(f"uses the plugin {kind}, which Flux does not allow")
                if safe := self._keys(config.body):
                    configs.append(as_json(safe))
        return self._new_file(b"\n---\n".join(configs)) if configs else None

    def _new_file(self, content: bytes) -> str:
        name = f".render-{len(self._support)}.yaml"
        while (path := join(self._place.folder, name)) in self._place.artifact.files:
            name = f".{name}"
        self._support[path] = InputFile(path, self._place.origin, content)
        return f"./{name}"


def _is_inline(item: str) -> bool:
    return "\n" in item or any(isinstance(value, dict) for value, _ in read_loosely(item, ""))


def _check_aliases(content: bytes, file: str) -> None:
    """Refuse aliases that expand past our limits. kustomize has no such limit."""
    try:
        if b"&" in content and b"*" in content:
            read_values(content, file, LENIENT)
    except InputError as error:
        raise BuildError.reading(error) from None
