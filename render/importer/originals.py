"""A repository's Kustomizations, each with the objects that a Project must take over."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from render.diagnostics import Code, refusal, suggest
from render.files.paths import join
from render.files.snapshot import YAML_SUFFIXES, Snapshot
from render.flux.kustomization import Kustomization
from render.flux.markers import is_spared
from render.importer.flux_definitions import FluxDefinitions
from render.importer.source_files import SourceFile, ordered_like
from render.importer.temporary_mark import without_temporary_mark
from render.importer.variables import RememberingBuilder, Unresolved, Unsubstituted, unresolved
from render.kube import kinds
from render.kube.backups import Backups
from render.kube.objects import ObjectId
from render.predict.build.builder import MakeBuilder
from render.predict.build.kustomize.inputs import InputFile, KustomizationInputs
from render.predict.build.kustomize.postbuild.substitution import DEFAULT_USED
from render.predict.build.outcome import (
    Failed,
    Manifest,
    Manifests,
    Opaque,
    gaps_of,
    known_objects,
    unseen_objects,
)
from render.predict.errors import BuildError
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.model.reconcilers import BUILDERS
from render.predict.options import Options
from render.predict.start.transitions import load_whole
from render.predict.unread import Unread

STAYS = "leave it hand-written"

# Fields that decide where or what Flux writes, and that a Project cannot say.
_BEYOND_A_PROJECT = ("kubeConfig", "ignore")
_BOOTSTRAPPED_CRDS = "flux-system/gotk-components.yaml"


class Obstacle(NamedTuple):
    """Why a Kustomization cannot be imported."""

    cause: str
    fix: str


@dataclass(frozen=True, eq=False)
class Original:
    """A hand-written Kustomization, or one namespace of it that is to get its own."""

    cluster: str
    manifest: Manifest
    spec: Kustomization
    parent: ObjectId | None
    """None for an entry."""
    objects: Manifests
    """Without the temporary marks of `--step protect`."""
    spared: Set[ObjectId]
    """The objects that Flux does not prune today, be it only by a temporary mark."""
    before_substitution: Manifests
    """Empty if it substitutes no variables."""
    files: Mapping[str, SourceFile]
    """All that its build reads, by path in the repository."""
    own_file: SourceFile | None
    """The one in which the Kustomization itself is written."""
    resources: Set[str]
    """Those of the files that hold objects, and do not patch or generate them."""
    root: str
    """The folder that its source's paths start from."""
    keeps_variables: bool
    """Whether the objects hold variables that Flux must go on substituting."""
    defaulted: Sequence[Unread]
    """Variables that got their default, although a source that Git does not show may set them."""
    surroundings: "Surroundings"
    obstacle: Obstacle | None
    """What its build shows. `obstacles.py` looks into the objects and the files."""
    split_from: "Original | None" = None
    namespace: str = ""
    """The one that it has of the Kustomization that it is split from."""

    @property
    def id(self) -> ObjectId:
        return self.manifest.id

    @property
    def folder(self) -> str:
        return join(self.root, self.spec.path)

    @property
    def applied_by(self) -> "Original":
        """The Kustomization that applies its objects today."""
        return self.split_from or self

    def file_of(self, found: Manifest) -> SourceFile | None:
        """Give the file in which an object is written. None for a generated one."""
        if found.at and found.at.file in self.resources:
            return self.files[found.at.file]
        return None

    def __str__(self) -> str:
        if self.split_from:
            return f"{self.id.name} (from {self.split_from})"
        return f"{self.id.namespace}/{self.id.name}"


def load_originals(tree: Snapshot, options: Options) -> list[Original]:
    """Load those of every cluster, the entries too. Raises InputError."""
    unsubstituted: Unsubstituted = {}
    builder: MakeBuilder = partial(RememberingBuilder, unsubstituted)
    files: dict[str, SourceFile] = {}
    originals: list[Original] = []
    for cluster in load_whole(tree, {**BUILDERS, kinds.KUSTOMIZATION: builder}, options):
        reader = _ClusterReader(cluster.cluster, cluster.head, tree, files, unsubstituted)
        originals += reader.originals()
    return originals


def named(originals: Sequence[Original], name: str) -> list[Original]:
    """Find what `[NAMESPACE/]NAME` means, on each cluster. Raises InputError."""
    found = [each for each in originals if name in (each.id.name, str(each))]
    if not found:
        known = {str(each) if "/" in name else each.id.name for each in originals if each.parent}
        fix = suggest(name, known, "" if known else "name the folder that Flux syncs with --entry")
        raise refusal(None, Code.UNKNOWN_REFERENCE, f"there is no Kustomization '{name}'", fix)
    meanings = sorted({str(each) for each in found})
    if len(meanings) > 1:
        cause = f"several namespaces have a Kustomization '{name}'"
        raise refusal(None, Code.USAGE, cause, "name one of: " + ", ".join(meanings))
    return found


class Surroundings:
    """What else the repository runs on a Kustomization's cluster."""

    def __init__(self, appliers: Appliers, tree: Snapshot) -> None:
        self._appliers = appliers
        self._tree = tree
        built = [known_objects(applier.build) for applier in appliers.values()]
        self.objects = {name: found for objects in built for name, found in objects.items()}
        self._bodies = [found.body for found in self.objects.values()]

    @cached_property
    def backups(self) -> Backups:
        return Backups(self._bodies)

    @cached_property
    def flux(self) -> FluxDefinitions:
        """The CRDs that Flux applies, or else those that `flux bootstrap` has left."""
        return FluxDefinitions(self._bodies) or FluxDefinitions(
            found.body for found in self._bootstrapped()
        )

    def _bootstrapped(self) -> Iterator[Manifest]:
        for applier in self._appliers.values():
            if not applier.parent and isinstance(applier.spec, Kustomization):
                path = join(applier.spec.path, _BOOTSTRAPPED_CRDS)
                if path in self._tree.paths:
                    yield from SourceFile(path, self._tree.read(path)).objects.values()


class _ClusterReader:
    def __init__(
        self,
        cluster: str,
        appliers: Appliers,
        tree: Snapshot,
        files: dict[str, SourceFile],
        unsubstituted: Unsubstituted,
    ) -> None:
        self._cluster = cluster
        self._appliers = appliers
        self._tree = tree
        self._files = files
        self._unsubstituted = unsubstituted
        self._surroundings = Surroundings(appliers, tree)
        self._unresolved: dict[Key, Unresolved | None] = {}

    def originals(self) -> Iterator[Original]:
        for applier in self._appliers.values():
            if isinstance(applier.spec, Kustomization):
                yield self._original(applier, applier.spec)

    def _original(self, applier: Applier, spec: Kustomization) -> Original:
        inputs = applier.inputs if isinstance(applier.inputs, KustomizationInputs) else None
        read = inputs.build.files if inputs else ()
        files = {file.origin: self._source_file(file) for file in read}
        resources = {file.origin for file in inputs.build.resources} if inputs else set()
        try:
            variables = self._variables_left_in(applier)
            objects = variables.objects if variables else known_objects(applier.build)
            obstacle = _obstacle_in_build(applier) or self._obstacle_from_parents(applier)
        except BuildError as error:
            variables, objects, obstacle = None, {}, Obstacle(error.cause, "fix the variable")
        if inputs and not inputs.build.is_plain:
            objects = _in_written_order(objects, files, resources)
        return Original(
            cluster=self._cluster,
            manifest=_as_written(applier.manifest),
            spec=spec,
            parent=applier.parent.id if applier.parent else None,
            objects={name: _as_written(found) for name, found in objects.items()},
            spared={name for name, found in objects.items() if is_spared(found.body)},
            before_substitution=self._unsubstituted.get(inputs, {}) if inputs else {},
            files=files,
            own_file=self._file_of(applier.manifest),
            resources=resources,
            root=_source_root(read),
            keeps_variables=bool(variables),
            defaulted=[gap for gap in gaps_of(applier.build) if gap.reason.endswith(DEFAULT_USED)],
            surroundings=self._surroundings,
            obstacle=obstacle,
        )

    def _source_file(self, file: InputFile) -> SourceFile:
        """Give the file as it is written. A build has its kustomization files rewritten."""
        path = file.origin
        if path not in self._files:
            content = self._tree.read(path) if path in self._tree.paths else file.content
            self._files[path] = SourceFile(path, content)
        return self._files[path]

    def _file_of(self, found: Manifest) -> SourceFile | None:
        path = found.at.file if found.at else ""
        if path not in self._files and path in self._tree.paths:
            self._files[path] = SourceFile(path, self._tree.read(path))
        return self._files.get(path)

    def _updated_variables(self, spec: Kustomization) -> set[str]:
        """Name the variables whose values Flux's image automation keeps current."""
        names = set()
        for source, _ in spec.substitute_from:
            found = self._surroundings.objects.get(source)
            file = self._file_of(found) if found else None
            if found and file:
                lines = file.lines_that_flux_updates(found.at)
                names |= {line.partition(":")[0].strip(" '\"") for line in lines}
        return names

    def _variables_left_in(self, applier: Applier) -> Unresolved | None:
        spec, inputs = applier.spec, applier.inputs
        if not (isinstance(spec, Kustomization) and isinstance(inputs, KustomizationInputs)):
            return None
        if applier.key not in self._unresolved:
            objects = self._unsubstituted.get(inputs, {})
            updated = self._updated_variables(spec)
            self._unresolved[applier.key] = unresolved(spec, inputs, objects, updated)
        return self._unresolved[applier.key]

    def _obstacle_from_parents(self, applier: Applier) -> Obstacle | None:
        if not applier.parent:
            return None
        if applier.parent.id.group_kind != kinds.KUSTOMIZATION:
            return Obstacle(f"{applier.parent} generates it", "move it to a file of its own")
        parent = self._appliers[applier.parent]
        variables = self._variables_left_in(parent)
        if variables and applier.key.id in variables.holders:
            cause = f"{applier.parent} puts a variable from a Secret into {applier.key}"
            return Obstacle(cause, "let it read that Secret itself, with postBuild.substituteFrom")
        return self._obstacle_from_parents(parent)


def _obstacle_in_build(applier: Applier) -> Obstacle | None:
    build = applier.build
    if isinstance(build, Failed):
        return Obstacle(f"its build fails: {build.cause}", "fix the kustomize build")
    if not applier.parent:
        return Obstacle("it is the cluster's entry", "import the Kustomizations that it applies")
    if isinstance(build, Opaque):
        return Obstacle(build.reason, f"say where its files are with --source, or {STAYS}")
    # A Project without the objects that cannot be seen would have Flux prune them.
    unseen = unseen_objects(build)
    if unseen:
        fix = "commit those objects to the repository as YAML; SOPS may encrypt only their values"
        return Obstacle(unseen[0], fix)
    if applier.key.remote:
        return Obstacle("it lives on another cluster", STAYS)
    for field in _BEYOND_A_PROJECT:
        if applier.spec.fields.get(field):
            return Obstacle(f"a Project cannot have its spec.{field}", STAYS)
    return None


def _as_written(found: Manifest) -> Manifest:
    return replace(found, body=without_temporary_mark(found.body))


def _in_written_order(
    objects: Manifests, files: Mapping[str, SourceFile], resources: Set[str]
) -> Manifests:
    """Order each object's keys as in its own file, and the other keys as in its patches."""
    patches = [
        patch
        for path, file in files.items()
        if path not in resources and path.endswith(YAML_SUFFIXES) and b"metadata" in file.content
        for patch in file.objects.values()
    ]
    ordered = dict(objects)
    for name, found in objects.items():
        if found.at and found.at.file in resources and name.group_kind != kinds.CRD:
            written = files[found.at.file].objects.get(found.at, found)
            models = [
                each
                for each in patches
                if (each.id.kind, each.id.name) == (name.kind, written.id.name)
            ]
            body = found.body
            for model in (*models, written):
                body = ordered_like(body, model.body)
            ordered[name] = replace(found, body=body)
    return ordered


def _source_root(files: Iterable[InputFile]) -> str:
    for file in files:
        if file.origin.endswith(file.path):
            return file.origin.removesuffix(file.path).rstrip("/")
    return ""
