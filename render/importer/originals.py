"""A repository's Kustomizations, each with the objects that a Project must take over."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from render.diagnostics import Code, refusal, suggest
from render.files.paths import join
from render.files.snapshot import Snapshot
from render.flux.kustomization import Kustomization
from render.importer.variables import RememberingBuilder, Unresolved, Unsubstituted, unresolved
from render.kube import kinds
from render.kube.backups import Backups
from render.kube.objects import ObjectId, dig, mapping_at
from render.predict.build.builder import MakeBuilder
from render.predict.build.kustomize.inputs import KustomizationInputs
from render.predict.build.kustomize.postbuild.substitution import DEFAULT_USED
from render.predict.build.kustomize.postbuild.variables import entries_of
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
from render.predict.load.tree import Applier, Key, Transition
from render.predict.model.reconcilers import BUILDERS
from render.predict.options import Options
from render.predict.secrecy import TELLING_LENGTH
from render.predict.start.transitions import load_whole
from render.predict.unread import Unread
from render.yaml.search import read_loosely

# Fields that decide where or what Flux writes, and that a Project cannot say.
_BEYOND_A_PROJECT = ("kubeConfig", "ignore")


class Obstacle(NamedTuple):
    """Why a Kustomization cannot be imported."""

    cause: str
    fix: str


@dataclass(frozen=True, eq=False)
class Original:
    cluster: str
    manifest: Manifest
    spec: Kustomization
    parent: ObjectId | None
    """None for an entry."""
    objects: Manifests
    files: Mapping[str, bytes]
    """All that its build reads, by path in the repository."""
    root: str
    """The folder that its source's paths start from."""
    keeps_variables: bool
    """Whether the objects hold variables that Flux must go on substituting."""
    defaulted: Sequence[Unread]
    """Variables that got their default, although a source that Git does not show may set them."""
    backups: Backups
    obstacle: Obstacle | None

    @property
    def id(self) -> ObjectId:
        return self.manifest.id

    @property
    def folder(self) -> str:
        return join(self.root, self.spec.path)

    def __str__(self) -> str:
        return f"{self.id.namespace}/{self.id.name}"


def load_originals(tree: Snapshot, options: Options) -> list[Original]:
    """Those of every cluster, the entries too. Raises InputError."""
    unsubstituted: Unsubstituted = {}
    builder: MakeBuilder = partial(RememberingBuilder, unsubstituted)
    clusters = load_whole(tree, {**BUILDERS, kinds.KUSTOMIZATION: builder}, options)
    return [found for cluster in clusters for found in _originals(cluster, unsubstituted)]


def named(originals: Sequence[Original], name: str) -> list[Original]:
    """What `[NAMESPACE/]NAME` means, on each cluster. Raises InputError."""
    found = [each for each in originals if name in (each.id.name, str(each))]
    if not found:
        known = {str(each) if "/" in name else each.id.name for each in originals if each.parent}
        fix = suggest(name, known, "" if known else "name the folder that Flux syncs with --entry")
        raise refusal(None, Code.UNKNOWN_REFERENCE, f"there is no Kustomization '{name}'", fix)
    if len(meanings := sorted({str(each) for each in found})) > 1:
        cause = f"several namespaces have a Kustomization '{name}'"
        raise refusal(None, Code.USAGE, cause, "name one of: " + ", ".join(meanings))
    return found


def _originals(cluster: Transition, unsubstituted: Unsubstituted) -> Iterator[Original]:
    appliers = cluster.head
    built = (known_objects(applier.build).values() for applier in appliers.values())
    backups = Backups(found.body for objects in built for found in objects)

    @cache
    def variables_in(key: Key) -> Unresolved | None:
        spec, inputs = appliers[key].spec, appliers[key].inputs
        if isinstance(spec, Kustomization) and isinstance(inputs, KustomizationInputs):
            return unresolved(spec, inputs, unsubstituted.get(inputs, {}))
        return None

    def inherited(applier: Applier) -> Obstacle | None:
        if not applier.parent:
            return None
        if applier.parent.id.group_kind != kinds.KUSTOMIZATION:
            return Obstacle(f"{applier.parent} generates it", "move it to a file of its own")
        above = variables_in(applier.parent)
        if above and applier.key.id in above.holders:
            cause = f"{applier.parent} puts a variable from a Secret into {applier.key}"
            return Obstacle(cause, "let it read that Secret itself, with postBuild.substituteFrom")
        return inherited(appliers[applier.parent])

    for key, applier in appliers.items():
        if not isinstance(applier.spec, Kustomization):
            continue
        inputs = applier.inputs
        files = inputs.build.files if isinstance(inputs, KustomizationInputs) else ()
        contents = {file.origin: file.content for file in files}
        try:
            left = variables_in(key)
            objects = left.objects if left else known_objects(applier.build)
            obstacle = _obstacle(applier) or inherited(applier) or _copied_secret(objects, contents)
        except BuildError as error:
            left, objects, obstacle = None, {}, Obstacle(error.cause, "fix the variable")
        roots = (f.origin.removesuffix(f.path) for f in files if f.origin.endswith(f.path))
        yield Original(
            cluster=cluster.cluster,
            manifest=applier.manifest,
            spec=applier.spec,
            parent=applier.parent.id if applier.parent else None,
            objects=objects,
            files=contents,
            root=next(roots, "").rstrip("/"),
            keeps_variables=bool(left),
            defaulted=[gap for gap in gaps_of(applier.build) if gap.reason.endswith(DEFAULT_USED)],
            backups=backups,
            obstacle=obstacle,
        )


def _obstacle(applier: Applier) -> Obstacle | None:
    build = applier.build
    if not applier.parent:
        return Obstacle("it is the cluster's entry", "import the Kustomizations that it applies")
    if isinstance(build, Failed):
        return Obstacle(f"its build fails: {build.cause}", "fix the kustomize build")
    if isinstance(build, Opaque):
        return Obstacle(build.reason, "say where its files are with --source, or leave it as it is")
    # A Project without the objects that cannot be seen would have Flux prune them.
    if unseen := unseen_objects(build):
        fix = "commit those objects to the repository as YAML; SOPS may encrypt only their values"
        return Obstacle(unseen[0], fix)
    if applier.key.remote:
        return Obstacle("it lives on another cluster", "leave it as it is")
    if field := next(filter(applier.spec.fields.get, _BEYOND_A_PROJECT), None):
        return Obstacle(f"a Project cannot have its spec.{field}", "leave it as it is")
    return None


def _copied_secret(objects: Manifests, files: Mapping[str, bytes]) -> Obstacle | None:
    """kustomize's `replacements` and `vars` can carry a Secret's value into any object."""
    if not any(b'"replacements"' in data or b'"vars"' in data for data in files.values()):
        return None
    secrets = [found.body for name, found in objects.items() if name.group_kind == kinds.SECRET]
    values = [value for body in secrets for value in entries_of(body).values()]
    values += (str(value) for body in secrets for value in mapping_at(body, "data").values())
    texts = [repr(value)[1:-1] for value in values if len(value) >= TELLING_LENGTH]
    for name, found in objects.items():
        if name.group_kind != kinds.SECRET and (
            held := [t for t in texts if t in repr(found.body)]
        ):
            documents = read_loosely(files.get(found.at.file, b"") if found.at else b"", "")
            written = repr([body for body, _ in documents if dig(body, "kind") == name.kind])
            if any(text not in written for text in held):
                cause = f"kustomize copies a Secret's value into {name}"
                return Obstacle(cause, "have that object refer to the Secret instead")
    return None
