"""Gather all that one build reads, and make it safe to hand to kustomize.

kustomize fetches any URL and opens any path that any of its fields names. So it never sees a
kustomization file of the repository's: only our rewriting of it, in which every reference is a
checked path inside the scratch copy.
"""

import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from render.kube.diagnostics import InputError, Position
from render.kube.objects import Body, list_at
from render.kube.yaml_reader import read_values
from render.predict.load import kustomization_file
from render.predict.load.artifact import Artifact, clean, is_within, join
from render.predict.load.documents import as_json, read_loosely, read_objects, readable_part
from render.predict.load.faults import BuildError, OpaqueError
from render.predict.load.kustomization_file import NAMES, Fields, is_remote
from render.predict.load.sides import YAML_SUFFIXES
from render.predict.tree import Gap

MAX_VISITS = 10_000
"""Kustomization files in one build, each counted as often as it is included."""
MAX_DEPTH = 50

_HELM_FIELDS = ("helmCharts", "helmChartInflationGenerator")
_PLUGIN_FIELDS = ("generators", "transformers", "validators")
# Every key through which a built-in plugin, or an item of a kustomization's field, loads a file.
_PATH_KEYS = frozenset({"path", "paths", "files", "envs", "env", "targetfilepath"})
_FIELDS_WITH_PATH_KEYS = (
    *("patches", "patchesJson6902", "replacements", "openapi"),
    *("configMapGenerator", "secretGenerator"),
)


class File(NamedTuple):
    path: str
    """In the artifact."""
    origin: str
    """In the repository."""
    content: bytes


class Recipe(NamedTuple):
    """Two builds with equal recipes give equal objects."""

    folder: str
    resources: tuple[File, ...]
    kustomizations: tuple[File, ...]
    """Rewritten as JSON, the root's last. Empty for a plain list, which needs no kustomize."""
    support: tuple[File, ...]
    """Patches, generators' files and the like."""
    gaps: tuple[Gap, ...]


def plan(artifact: Artifact, spec: Body) -> Recipe:
    """Raises BuildError or OpaqueError."""
    return _Planner(artifact).plan(spec)


def scan(artifact: Artifact, folder: str) -> list[str]:
    """Mirrors scanManifests: the resources of a folder that has no kustomization file."""
    names = [path[len(folder) + bool(folder) :] for path in artifact.under(folder)]
    units = {posixpath.dirname(name) for name in names if name.rpartition("/")[2] in NAMES}
    found: set[str] = set()
    for name in names:
        parts = name.split("/")
        above = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        if units and (unit := next((parent for parent in above if parent in units), None)):
            found.add(unit)
        elif name.endswith(YAML_SUFFIXES):
            found.add(name)
    return [f"./{name}" for name in sorted(found, key=lambda name: name.split("/"))]


class _Place(NamedTuple):
    """The kustomization whose references are being followed."""

    folder: str
    file: str | None


class _Planner:
    def __init__(self, artifact: Artifact) -> None:
        self.artifact = artifact
        self.resources: list[File] = []
        self.support: dict[str, File] = {}
        self.rewritten: dict[str, tuple[str, Fields]] = {}
        self.gaps: list[Gap] = []
        self.is_plain = True
        self.trail: list[str] = []
        self.visits = 0

    def plan(self, spec: Body) -> Recipe:
        folder = clean(spec.get("path"))
        self._follow(*self._root(folder, spec))
        kustomizations = tuple(
            File(join(place, NAMES[0]), origin, as_json(fields))
            for place, (origin, fields) in ({} if self.is_plain else self.rewritten).items()
        )
        support, gaps = tuple(self.support.values()), tuple(dict.fromkeys(self.gaps))
        return Recipe(folder, tuple(self.resources), kustomizations, support, gaps)

    def _root(self, folder: str, spec: Body) -> tuple[_Place, Fields]:
        artifact = self.artifact
        if artifact.unseen and (origin := artifact.origin_of_unseen(folder)):
            raise OpaqueError(f"its path ./{folder} comes from {origin}")
        if found := self._read(folder, is_root=True):
            place, fields = found
        elif artifact.under(folder) or not folder:
            place, fields = _Place(folder, None), {"resources": scan(artifact, folder)}
            for path, origin in artifact.unseen.items():
                if is_within(path, folder):
                    self.gaps.append(Gap(None, f"{path} comes from {origin}", hides_objects=True))
        elif folder in artifact.files:
            raise BuildError(f"its path ./{folder} is a file, not a folder")
        else:
            raise BuildError(f"its path ./{folder} {artifact.why_missing(folder)}")
        if not kustomization_file.SPEC_FIELDS.isdisjoint(spec):
            fields = kustomization_file.with_flux_spec(fields, spec)
        for component in map(str, list_at(spec, "components")):
            if is_remote(component) or component.startswith("/"):
                raise BuildError(f"the component '{_shown(component)}' is not a relative path")
            path = posixpath.normpath(join(folder, component))
            if artifact.under(path) or spec.get("ignoreMissingComponents") is not True:
                kustomization_file.append(fields, "components", component)
        return place, fields

    def _read(self, folder: str, *, is_root: bool = False) -> tuple[_Place, Fields] | None:
        files = self.artifact.files
        paths = [path for name in NAMES if (path := join(folder, name)) in files]
        if not paths:
            return None
        place = _Place(folder, files[paths[0]])
        if len(paths) > 1:
            raise self._fault(place, "has a second kustomization file beside it")
        content = self.artifact.read(paths[0])
        return place, kustomization_file.read_fields(content, files[paths[0]], is_root=is_root)

    def _follow(self, place: _Place, fields: Fields) -> None:
        self.visits += 1
        if place.folder in self.trail:
            raise self._fault(place, "includes itself")
        if self.visits > MAX_VISITS or len(self.trail) >= MAX_DEPTH:
            raise self._fault(place, "is included too often or too deeply to be built")
        self.trail.append(place.folder)
        safe = {name: value for name, value in fields.items() if name != "bases"}
        listed = self._texts(place, fields, "resources") + self._texts(place, fields, "bases")
        safe["resources"] = [found for item in listed if (found := self._resource(place, item))]
        if not kustomization_file.is_resource_list(fields):
            self.is_plain = False
            self._confine_fields(place, safe)
        else:
            safe = {
                name: safe[name] for name in ("apiVersion", "kind", "resources") if name in safe
            }
        self.rewritten[place.folder] = (place.file or place.folder, safe)
        self.trail.pop()

    def _resource(self, place: _Place, reference: str, kind: str = "Kustomization") -> str | None:
        path = self._locate(place, reference)
        if path is None:
            return None
        if path in self.artifact.files and kind != "Component":
            origin = self.artifact.files[path]
            content, gap = readable_part(self.artifact.side.read(origin), origin)
            self.resources.append(File(path, origin, content))
            if gap:
                self.gaps.append(gap)
        elif found := self._read(path):
            if (found[1].get("kind") or "Kustomization") != kind:
                raise self._fault(place, f"lists '{reference}' where only a {kind} can stand")
            self._follow(*found)
        else:
            raise self._fault(place, f"lists '{reference}', which has no kustomization.yaml")
        return _relative(path, place.folder)

    def _locate(self, place: _Place, reference: str) -> str | None:
        """The path that a reference names; None, with a gap, for what cannot be seen."""
        artifact = self.artifact
        simple = join(place.folder, reference.removeprefix("./"))
        if simple in artifact.files and "://" not in reference and not artifact.unseen:
            return simple
        path = posixpath.normpath(join(place.folder, reference) or ".")
        path = "" if path == "." else path
        if is_remote(reference) and not reference.lower().startswith("file:"):
            why = f"the remote base {_shown(reference)} is not fetched"
        elif re.match(r"(?i)/|file:", reference) or path.partition("/")[0] == "..":
            raise self._fault(place, f"names '{reference}', which is outside the repository")
        elif origin := artifact.origin_of_unseen(path):
            why = f"{path} comes from {origin}"
        elif path in artifact.files or artifact.under(path):
            return path
        else:
            problem = f"names '{_shown(reference)}', which {artifact.why_missing(path)}"
            raise self._fault(place, problem, reference)
        self.gaps.append(Gap(None, why, hides_objects=True))
        return None

    def _confine_fields(self, place: _Place, fields: Fields) -> None:
        if any(fields.pop(name, None) for name in _HELM_FIELDS):
            raise self._fault(place, "inflates a Helm chart, which Flux does not allow")
        fields.pop("helmGlobals", None)
        lists: dict[str, Callable[[_Place, str], str | None]] = {
            "components": lambda place, item: self._resource(place, item, "Component"),
            "crds": self._support,
            "configurations": self._support,
            "patchesStrategicMerge": self._patch,
            **dict.fromkeys(_PLUGIN_FIELDS, self._plugins),
        }
        for name, confine in lists.items():
            items = [confine(place, item) for item in self._texts(place, fields, name)]
            if name in fields:
                fields[name] = [item for item in items if item]
        for name in _FIELDS_WITH_PATH_KEYS:
            if name in fields:
                fields[name] = self._confine_keys(place, fields[name]) or None

    def _confine_keys(self, place: _Place, value: Any) -> Any:
        """A copy with its paths confined; None for an item whose file cannot be seen."""
        if isinstance(value, list):
            return [safe for item in value if (safe := self._confine_keys(place, item)) is not None]
        if not isinstance(value, dict):
            return value
        safe = dict(value)
        for key, content in value.items():
            name = key.casefold()
            if name == "replacements":
                safe[key] = self._confine_keys(place, content)
            elif name in ("patch", "patches", "jsonop") and isinstance(content, str):
                self._check_expansion(content, place.file or place.folder)
            elif name in _PATH_KEYS and content:
                items = content if isinstance(content, list) else [content]
                confine = {"files": self._keyed, "paths": self._patch}.get(name, self._support)
                found = [path for item in items if (path := confine(place, str(item)))]
                if not found and not isinstance(content, list):
                    return None
                safe[key] = found if isinstance(content, list) else found[0]
        return safe

    def _support(self, place: _Place, reference: str) -> str | None:
        path = self._locate(place, reference)
        if path is None:
            return None
        if path not in self.artifact.files:
            raise self._fault(place, f"names the folder '{reference}' where a file must stand")
        file = self.support[path] = File(path, self.artifact.files[path], self.artifact.read(path))
        if b"*" in file.content and b"&" in file.content:
            self._check_expansion(file.content, file.origin)
        return _relative(path, place.folder)

    def _keyed(self, place: _Place, source: str) -> str | None:
        key, equals, reference = source.partition("=")
        if not equals or is_remote(source):
            key, reference = posixpath.basename(source), source
        path = self._support(place, reference)
        return path and f"{key}={path}"

    def _patch(self, place: _Place, item: str) -> str | None:
        """kustomize opens an inline patch as a path if it dislikes it, so it becomes a file."""
        if not _is_inline(item):
            return self._support(place, item)
        self._check_expansion(item, place.file or place.folder)
        return self._write(place, item.encode())

    def _plugins(self, place: _Place, item: str) -> str | None:
        configs = []
        for file in self._plugin_files(place, item):
            for config in read_objects(file.content, file.origin):
                kind = config.id.kind
                if config.body.get("apiVersion") != "builtin" or kind.startswith("Helm"):
                    raise self._fault(place, f"uses the plugin {kind}, which Flux does not allow")
                if safe := self._confine_keys(place, config.body):
                    configs.append(as_json(safe))
        return self._write(place, b"\n---\n".join(configs)) if configs else None

    def _plugin_files(self, place: _Place, item: str) -> list[File]:
        if _is_inline(item):
            return [File("", place.file or place.folder, item.encode())]
        inner = _Planner(self.artifact)
        inner.trail, inner.visits, inner.gaps = self.trail, self.visits, self.gaps
        inner._resource(place, item)
        self.visits = inner.visits
        if not inner.is_plain:  # its patches could point a plugin at any file or URL
            raise OpaqueError(f"{place.file} takes its plugins from a build of '{item}'")
        return inner.resources

    def _write(self, place: _Place, content: bytes) -> str:
        name = f".render-{len(self.support)}.yaml"
        while (path := join(place.folder, name)) in self.artifact.files:
            name = f".{name}"
        self.support[path] = File(path, place.file or place.folder, content)
        return f"./{name}"

    def _check_expansion(self, content: bytes | str, file: str) -> None:
        """kustomize expands aliases without a limit."""
        try:
            if isinstance(content, bytes) or "*" in content:
                read_values(content, file)
        except InputError as error:
            if "alias" in str(error) and "[too-large]" in str(error):
                raise BuildError.reading(error) from None

    def _texts(self, place: _Place, fields: Fields, name: str) -> list[str]:
        items = fields.get(name, [])
        if not isinstance(items, list) or any(isinstance(item, dict | list) for item in items):
            raise self._fault(place, f"has a field '{name}' that is not a list of paths")
        return [str(item) for item in items if item is not None]

    def _fault(self, place: _Place, problem: str, near: str = "") -> BuildError:
        if place.file is None:
            return BuildError(f"the build of ./{place.folder} {problem}")
        content = self.artifact.side.read(place.file)
        offset = content.find(near.encode()) if near else -1
        line = content.count(b"\n", 0, offset) + 1 if offset >= 0 else 0
        return BuildError(f"{place.file} {problem}", Position(place.file, line))


def _is_inline(item: str) -> bool:
    return "\n" in item or any(isinstance(value, dict) for value, _ in read_loosely(item, ""))


def _relative(path: str, folder: str) -> str:
    """It starts with a dot, so that kustomize cannot take it for a URL."""
    if path.startswith(f"{folder}/"):
        return f".{path[len(folder) :]}"
    return "./" + posixpath.relpath(f"/{path}", f"/{folder}")


def _shown(reference: str) -> str:
    """Without the credentials that a URL may hold."""
    return re.sub(r"(?i)(?<=://)[^/]*@|(?<=[?&])(?!ref=|version=)[^&]*&?", "", reference)[:200]
