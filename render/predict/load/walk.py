"""Follow one side of one cluster from its entries, building the appliers on the way."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import NamedTuple

from render.flux.applier import ApplierSpec
from render.flux.kustomization import Kustomization
from render.kube.objects import Body, GroupKind, ObjectId, is_same
from render.predict.build.builder import Answer, BuildContext, Builder, Inputs
from render.predict.build.outcome import (
    Build,
    Deferred,
    Failed,
    Manifest,
    Opaque,
    known_objects,
    with_gap,
)
from render.predict.errors import BuildError, OpaqueError
from render.predict.load.catalog import Catalog
from render.predict.load.entries.find import Entry
from render.predict.load.tree import Applier, Appliers, Key, target_of
from render.predict.options import Options
from render.predict.secrecy import Secrecy
from render.predict.sources.checkout import Checkouts
from render.predict.sources.providers import PROVIDERS
from render.predict.sources.resolver import OwnSources, Resolver
from render.predict.sources.this_repository import adopt, adopt_by_paths
from render.predict.unread import Obstacle, Unread

MAX_ROUNDS = 20
MAX_DEPTH = 30
"""Appliers below one another. Substitution can make a chain that never ends."""
MAX_APPLIERS = 50_000
MAX_MIXES = 16
"""Of the earlier states of what one applier reads."""
_ENDLESS = Failed("Kustomizations create one another without end")
_UNSETTLED = Unread(
    Obstacle.UNSUPPORTED, "its variables and sources keep changing one another", hides_objects=True
)


class Pending(NamedTuple):
    """An applier that has yet to be built."""

    key: Key
    manifest: Manifest
    parent: Key | None
    told: Mapping[Key, Answer] = {}
    """What it finds in place of this side's objects."""


@dataclass
class Shared:
    """What the two walks of one cluster share."""

    builders: Mapping[GroupKind, Builder]
    options: Options
    own: OwnSources = field(default_factory=OwnSources)
    undefined: set[str] = field(default_factory=set)
    secrecy: Secrecy = field(default_factory=Secrecy)
    needed: set[Key] = field(default_factory=set)
    """Appliers whose build must not be deferred."""
    defers: bool = True
    _specs: dict[int, tuple[Body, ApplierSpec]] = field(default_factory=dict)

    def spec(self, manifest: Manifest) -> ApplierSpec:
        body = manifest.body
        if id(body) not in self._specs:  # the entry holds the body, so no other gets its id
            self._specs[id(body)] = body, self.builders[manifest.id.group_kind].parse(body)
        return self._specs[id(body)][1]


class Walk:
    def __init__(
        self,
        checkouts: Checkouts,
        root: str,
        entries: Sequence[Entry],
        shared: Shared,
        base: "Walk | None" = None,
    ) -> None:
        """With no `base`, this side stands for the live cluster."""
        self.entries = list(entries)
        self.appliers: dict[Key, Applier] = {}
        self.shared = shared
        self._base = base
        self._catalog: Catalog = Catalog(base._catalog if base else None)
        self._catalog.add(source for entry in entries for source in entry.sources)
        self.resolver = Resolver(
            PROVIDERS, checkouts, root, shared.own, self._find_source, shared.options
        )

    def run(self) -> "Walk":
        """Walk again while a build finds what an earlier one needed. Builds are remembered."""
        for _ in range(MAX_ROUNDS):
            self._descend()
            if self._base:
                self._catalog.note_removals(self._base.appliers, self.appliers)
            providers, entries = self._providers(), list(map(self._as_declared, self.entries))
            if self._catalog.answers_held() and not providers and entries == self.entries:
                return self
            self.shared.needed |= providers
            self.entries = entries
        for key, applier in self.appliers.items():
            if applier.parent is None:
                self.appliers[key] = replace(applier, build=with_gap(applier.build, _UNSETTLED))
        return self

    def interim(self, base: Appliers) -> list[Applier]:
        """What else runs on this side's files while Flux gets here from the base."""
        outdated = [
            Pending(key, old.manifest, old.parent)
            for key, old in base.items()
            if key not in self.appliers
            or not is_same(self.appliers[key].spec.fields, old.spec.fields)
        ]
        found = self._build(outdated, is_own=False)
        for applier in [*found, *self.appliers.values()] if base else ():
            early = [
                Pending(applier.key, applier.manifest, applier.parent, told)
                for told in _mixes(
                    {key: self._catalog.earlier_states(key) for key in applier.reads}
                )
            ]
            built = self._build(early, is_own=False)
            found += (one for one in built if one.inputs is None or one.inputs != applier.inputs)
        known = base.keys() | self.appliers.keys()
        return found + list(self._below(self._children(found, known), known, is_own=False).values())

    def start_early(self, keys: Iterable[Key]) -> None:
        """Set builds going before `run`, so that those of both sides run at the same time."""
        for key in sorted(self.appliers.keys() & keys):
            old = self.appliers[key]
            inputs, _ = self._start(Pending(key, old.manifest, old.parent), {}, is_own=True)
            self.appliers[key] = replace(old, inputs=inputs)

    def build_instead(self, item: Pending) -> Applier:
        """Build this side's files under a spec that this side does not have."""
        return self._build([item], is_own=False)[0]

    def _descend(self) -> None:
        self.resolver = replace(self.resolver)  # with no artifact from the last round's answers
        for entry in self.entries:
            if entry.named:
                adopt(entry.spec.source, self.resolver)
        roots = [Pending(Key(e.kustomization.id), e.kustomization, None) for e in self.entries]
        self.appliers = self._below(roots, (), is_own=True)

    def _below(
        self, wave: list[Pending], known: Container[Key], is_own: bool
    ) -> dict[Key, Applier]:
        appliers: dict[Key, Applier] = {}
        for _ in range(MAX_DEPTH):
            if not wave or len(appliers) >= MAX_APPLIERS:
                break
            built = self._build(wave, is_own)
            appliers |= {applier.key: applier for applier in built}
            wave = [child for child in self._children(built, known) if child.key not in appliers]
        return appliers | {item.key: self._applier(item, _ENDLESS, None, {}) for item in wave}

    def _children(self, parents: Iterable[Applier], known: Container[Key]) -> list[Pending]:
        """One for each applier that they apply, less those that are known."""
        children: dict[Key, Pending] = {}
        for parent in parents:
            for name, found in known_objects(parent.build).items():
                key = Key(name, parent.target) if name.group_kind in self.shared.builders else None
                if key and key not in known:
                    children.setdefault(key, Pending(key, found, parent.key))
        return list(children.values())

    def _build(self, wave: Sequence[Pending], is_own: bool) -> list[Applier]:
        if is_own:
            specs = (self.shared.spec(item.manifest) for item in wave if item.parent)
            adopt_by_paths((s for s in specs if isinstance(s, Kustomization)), self.resolver)
        reads: list[dict[Key, Answer]] = [{} for _ in wave]
        # All are started before any is awaited.
        started = [self._start(item, read, is_own) for item, read in zip(wave, reads, strict=True)]
        return [
            self._applier(item, build or self._finish(item, inputs, is_own), inputs, read)
            for item, read, (inputs, build) in zip(wave, reads, started, strict=True)
        ]

    def _start(
        self, item: Pending, reads: dict[Key, Answer], is_own: bool
    ) -> tuple[Inputs | None, Build | None]:
        """The inputs, and the build if there is nothing to wait for."""
        shared = self.shared
        builder = shared.builders[item.key.id.group_kind]
        may_defer = bool(shared.defers and is_own and item.parent) and item.key not in shared.needed
        try:
            context = self._context(item, reads)._replace(may_defer=may_defer)
            inputs = builder.inputs(shared.spec(item.manifest), context)
        except (BuildError, OpaqueError) as error:
            return None, _unbuilt(error)
        if may_defer and (mentions := builder.mentions(inputs)):
            return inputs, Deferred(mentions)
        builder.start(inputs)
        return inputs, None

    def _finish(self, item: Pending, inputs: Inputs | None, is_own: bool) -> Build:
        try:
            build = self.shared.builders[item.key.id.group_kind].build(
                inputs, self._context(item, {})
            )
        except (BuildError, OpaqueError) as error:
            return _unbuilt(error)
        if is_own:
            target = target_of(item.key, self.shared.spec(item.manifest))
            self._catalog.add(known_objects(build).values(), item.key, target)
        return build

    def _applier(
        self, item: Pending, build: Build, inputs: Inputs | None, reads: dict[Key, Answer]
    ) -> Applier:
        if isinstance(build, Failed) and not build.at:
            build = replace(build, at=item.manifest.at)
        spec = self.shared.spec(item.manifest)
        return Applier(item.key, item.manifest, spec, item.parent, build, inputs, reads)

    def _context(self, item: Pending, reads: dict[Key, Answer]) -> BuildContext:
        def find(name: ObjectId) -> Answer:
            key = Key(name, item.key.remote)
            reads[key] = item.told.get(key) or self._catalog.find(key)
            return reads[key]

        return BuildContext(
            self.resolver.artifact,
            find,
            lambda kind: self._catalog.names(kind, item.key.remote),
            self._base is None,
            self.shared.undefined,
            self.shared.secrecy,
            False,
            self._base.appliers.get(item.key) if self._base else None,
            self._catalog.api_versions,
        )

    def _find_source(self, source: ObjectId) -> Manifest | None:
        found = self._catalog.find(Key(source))
        return found if isinstance(found, Manifest) else None

    def _providers(self) -> set[Key]:
        """The deferred builds that may hold an object that some applier has asked for."""
        asked = self._catalog.sought()
        return {
            key
            for key, applier in self.appliers.items()
            if isinstance(applier.build, Deferred)
            and any(map(applier.build.mentions.may_hold, asked))
        }

    def _as_declared(self, entry: Entry) -> Entry:
        """A Kustomization that points at its own entry is that entry, patches and all."""
        local = [applier for applier in self.appliers.values() if not applier.target]
        for applier in local:
            if found := known_objects(applier.build).get(entry.kustomization.id):
                return replace(entry, kustomization=found, implied=False)
        for applier in local if not entry.named else ():
            spec = applier.spec
            points_here = isinstance(spec, Kustomization) and spec.path == entry.path
            if points_here and applier.parent and spec.source in self.shared.own.ids:
                return replace(entry, kustomization=applier.manifest, implied=False, named=True)
        return entry


def _mixes(earlier: Mapping[Key, Sequence[Answer]]) -> list[dict[Key, Answer]]:
    """Each way for some objects to lag behind. Of too many: each one alone, and all together."""
    choices = [[None, *((key, state) for state in states)] for key, states in earlier.items()]
    mixes = [dict(filter(None, mix)) for mix in islice(product(*choices), 1, MAX_MIXES + 2)]
    if len(mixes) <= MAX_MIXES:
        return mixes
    alone = [{key: state} for key, states in earlier.items() for state in states]
    return [*alone, {key: states[0] for key, states in earlier.items() if states}]


def _unbuilt(error: BuildError | OpaqueError) -> Build:
    return Failed(error.cause, error.at) if isinstance(error, BuildError) else Opaque(error.unread)
