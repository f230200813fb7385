"""From a Kustomization to its build inputs, through every kustomization file on the way."""

import posixpath

from render.files.paths import clean, folders_above, is_within, join
from render.files.snapshot import YAML_SUFFIXES
from render.flux.kustomization import Kustomization
from render.kube.objects import Body, list_at
from render.predict.build.digests import digest_of
from render.predict.build.kustomize import kustomization_file
from render.predict.build.kustomize.confinement import Confinement
from render.predict.build.kustomize.documents import as_json, readable_part
from render.predict.build.kustomize.inputs import BuildInputs, InputFile
from render.predict.build.kustomize.kustomization_file import NAMES, KustomizationFields
from render.predict.build.kustomize.reach import transformers_digest
from render.predict.build.kustomize.references import Place, is_remote, without_credentials
from render.predict.errors import BuildError, OpaqueError
from render.predict.sources.artifact import Artifact
from render.predict.unread import Obstacle, Unread

MAX_VISITS = 10_000
"""Kustomization files in one build, each counted as often as it is included."""
MAX_NESTING = 50


def build_inputs(artifact: Artifact, spec: Kustomization) -> BuildInputs:
    """Mirrors Generator.GenerateManifest. Raises BuildError or OpaqueError."""
    generator = _Generator(artifact)
    try:
        return generator.inputs(spec)
    except (BuildError, OpaqueError) as error:
        raise generator.fault or error from None


def _scan(artifact: Artifact, folder: str) -> list[str]:
    """Mirrors scanManifests: the resources of a folder that has no kustomization file."""
    names = [path[len(folder) + bool(folder) :] for path in artifact.under(folder)]
    units = {posixpath.dirname(name) for name in names if name.rpartition("/")[2] in NAMES}
    found: set[str] = set()
    for name in names:
        above = folders_above(name)[1:] if units else []
        if unit := next((parent for parent in above if parent in units), None):
            found.add(unit)
        elif name.endswith(YAML_SUFFIXES):
            found.add(name)
    return [f"./{name}" for name in sorted(found, key=lambda name: name.split("/"))]


class _Generator:
    def __init__(self, artifact: Artifact) -> None:
        self.fault: BuildError | None = None
        self._artifact = artifact
        self._resources: list[InputFile] = []
        self._support: dict[str, InputFile] = {}
        self._rewritten: dict[str, tuple[str, KustomizationFields]] = {}
        self._gaps: list[Unread] = []
        self._is_plain = True
        self._trail: list[str] = []
        self._visits = 0

    def inputs(self, spec: Kustomization) -> BuildInputs:
        place, fields = self._root(spec.path)
        if not kustomization_file.SPEC_FIELDS.isdisjoint(spec.fields):
            components = self._components(spec.path, spec.fields)
            fields = kustomization_file.with_flux_spec(fields, spec.fields, components)
        self._follow(place, fields)
        return BuildInputs(
            spec.path,
            tuple(self._resources),
            tuple(
                InputFile(join(folder, NAMES[0]), origin, as_json(fields))
                for folder, (origin, fields) in self._rewritten.items()
            ),
            self._is_plain,
            tuple(self._support.values()),
            tuple(dict.fromkeys(self._gaps)),
            (self.fault.cause, self.fault.at) if self.fault else None,
        )

    def _root(self, folder: str) -> tuple[Place, KustomizationFields]:
        artifact = self._artifact
        if artifact.unseen and (origin := artifact.origin_of_unseen(folder)):
            raise OpaqueError(Obstacle.REMOTE_FILES, f"its path ./{folder} comes from {origin}")
        if found := self._read(folder, is_root=True):
            return found
        if folder in artifact.files:
            raise BuildError(f"its path ./{folder} is a file, not a folder")
        unseen = [item for item in artifact.unseen.items() if is_within(item[0], folder)]
        if folder and not unseen and not artifact.under(folder):
            raise BuildError(f"its path ./{folder} {artifact.why_missing(folder)}")
        for path, origin in unseen:
            self._gaps.append(
                Unread(Obstacle.REMOTE_FILES, f"{path} comes from {origin}", hides_objects=True)
            )
        return Place(artifact, folder, None, self._gaps), {"resources": _scan(artifact, folder)}

    def _components(self, folder: str, spec: Body) -> list[str]:
        found = []
        for component in map(str, list_at(spec, "components")):
            if is_remote(component) or component.startswith("/"):
                raise BuildError(
                    f"the component '{without_credentials(component)}' is not a relative path"
                )
            path = clean(join(folder, component))
            if self._artifact.under(path) or spec.get("ignoreMissingComponents") is not True:
                found.append(component)
        return found

    def _read(
        self, folder: str, *, is_root: bool = False
    ) -> tuple[Place, KustomizationFields] | None:
        files = self._artifact.files
        found = [files[path] for name in NAMES if (path := join(folder, name)) in files]
        if not found:
            return None
        place = Place(self._artifact, folder, found[0], self._gaps)
        if len(found) > 1:
            raise place.fault("has a second kustomization file beside it")
        return place, kustomization_file.read_fields(found[0].read(), place.origin, is_root=is_root)

    def _follow(self, place: Place, fields: KustomizationFields) -> None:
        self._visits += 1
        if place.folder in self._trail:
            raise place.fault("includes itself")
        if self._visits > MAX_VISITS or len(self._trail) >= MAX_NESTING:
            raise place.fault("is included too often or too deeply to be built")
        first_gap = len(self._gaps) if self._trail else 0
        self._trail.append(place.folder)
        listed = place.texts(fields, "resources")
        listed += place.texts(fields, "bases")
        resources = self._gather(place, listed)
        safe: KustomizationFields
        if kustomization_file.is_resource_list(fields):
            safe = {name: fields[name] for name in ("apiVersion", "kind") if name in fields}
        else:
            self._is_plain = False
            safe = Confinement(place, self._support, lambda item: self._plugins(place, item)).of(
                fields
            )
            safe.pop("bases", None)
            parts = (
                self._include(place, item, "Component")
                for item in place.texts(fields, "components")
            )
            safe["components"] = list(filter(None, parts))
        self._rewritten[place.folder] = (place.origin, safe | {"resources": resources})
        self._note_transformers(place.folder, first_gap)
        self._trail.pop()

    def _note_transformers(self, folder: str, first_gap: int) -> None:
        """Add a folder's transformers to the fingerprint of the remote files that it takes in."""
        if first_gap == len(self._gaps):
            return
        fields_in = {place: fields for place, (_, fields) in self._rewritten.items()}
        digest = transformers_digest(folder, fields_in, self._support, self._resources)
        for index, gap in enumerate(self._gaps[first_gap:], first_gap):
            if gap.obstacle is Obstacle.REMOTE_FILES:
                self._gaps[index] = gap._replace(fingerprint=digest_of((gap.fingerprint, digest)))

    def _gather(self, place: Place, listed: list[str]) -> list[str]:
        """Take in each listed resource, and give its checked reference."""
        prefix = f"{place.folder}/" if place.folder else ""
        files = {} if self._artifact.unseen else self._artifact.files
        found, depth = [], len(self._trail)
        for reference in listed:
            name = reference.removeprefix("./")
            try:
                if prefix + name in files:  # by far the commonest, and it needs no checks
                    self._add(prefix + name)
                    found.append(f"./{name}")
                elif safe := self._include(place, reference, "Kustomization"):
                    found.append(safe)
            except BuildError as error:
                if self._visits > MAX_VISITS:
                    raise
                self.fault = self.fault or error
                del self._trail[depth:]
        return found

    def _include(self, place: Place, reference: str, kind: str) -> str | None:
        path = place.locate(reference)
        if path is None:
            return None
        if path in self._artifact.files and kind != "Component":
            self._add(path)
        elif found := self._read(path):
            if (found[1].get("kind") or "Kustomization") != kind:
                raise place.fault(f"lists '{reference}' where only a {kind} is allowed", reference)
            self._follow(*found)
        else:
            raise place.fault(f"lists '{reference}', which has no kustomization.yaml", reference)
        return place.relative(path)

    def _add(self, path: str) -> None:
        origin, read = self._artifact.files[path]
        content, gaps = readable_part(read(), origin)
        self._gaps += gaps
        self._resources.append(InputFile(path, origin, content))

    def _plugins(self, place: Place, reference: str) -> list[InputFile]:
        """List the files of plugin configurations behind a reference. They are no resources."""
        outer = self._resources, self._is_plain, self._rewritten
        self._resources, self._is_plain, self._rewritten = [], True, {}
        try:
            self._include(place, reference, "Kustomization")
            if not self._is_plain:  # its patches could point a plugin at any file or URL
                raise OpaqueError(
                    Obstacle.UNSUPPORTED,
                    f"{place.origin} takes its plugins from a build of '{reference}'",
                )
            return self._resources
        finally:
            self._resources, self._is_plain, self._rewritten = outer
