"""Follow one side of one cluster from its entries, building the appliers on the way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from render.flux.applier import ApplierSpec
from render.flux.kustomization import Kustomization
from render.kube.objects import Body, GroupKind, ObjectId
from render.predict.build.builder import Answer, BuildContext, Builder, Inputs
from render.predict.build.outcome import (
    Build,
    Failed,
    Manifest,
    Opaque,
    known_objects,
    with_gap,
)
from render.predict.errors import BuildError, MissingVersionError, OpaqueError
from render.predict.load.catalog import Catalog
from render.predict.load.entries.find import Entry
from render.predict.load.queue import Pending, Queue, is_release
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.options import Options
from render.predict.secrecy import Secrecy
from render.predict.sources.checkout import Checkouts
from render.predict.sources.providers import PROVIDERS
from render.predict.sources.resolver import OwnSources, Resolver
from render.predict.sources.this_repository import adopt, adopt_by_paths
from render.predict.unread import Obstacle, Unread

MAX_ROUNDS = 20
_ENDLESS = Failed("Kustomizations create one another without end")
_UNSETTLED = Unread(
    Obstacle.UNSUPPORTED, "its variables and sources keep changing one another", hides_objects=True
)


class _Started(NamedTuple):
    inputs: Inputs | None
    reads: Mapping[Key, Answer]
    build: Build | None
    """The outcome, if there is nothing to wait for."""


@dataclass
class Shared:
    """What the two walks of one cluster share."""

    builders: Mapping[GroupKind, Builder]
    options: Options
    own: OwnSources = field(default_factory=OwnSources)
    undefined: set[str] = field(default_factory=set)
    secrecy: Secrecy = field(default_factory=Secrecy)
    _specs: dict[int, tuple[Body, ApplierSpec]] = field(default_factory=dict)

    def spec(self, manifest: Manifest) -> ApplierSpec:
        body = manifest.body
        if id(body) not in self._specs:  # the entry holds the body, so no other gets its id
            self._specs[id(body)] = body, self.builders[manifest.id.group_kind].parse(body)
        return self._specs[id(body)][1]


class Walk:
    """The appliers that some entries lead to, each with its build.

    A build may need an object that a later one gives: a source, variables, values, a CRD. So the
    walk is repeated until no answer of its catalog has changed. Builders remember their builds.
    """

    def __init__(
        self,
        checkouts: Checkouts,
        root: str,
        entries: Sequence[Entry],
        shared: Shared,
        base: "Walk | None" = None,
    ) -> None:
        """Walk from the entries. With no `base`, this side stands for what the cluster runs."""
        self.shared = shared
        self._base = base
        self.catalog: Catalog = Catalog(base.catalog if base else None)
        self.catalog.add(source for entry in entries for source in entry.sources)
        options = _with_source_folders(shared.options, entries)
        self.resolver = Resolver(
            PROVIDERS,
            checkouts,
            root,
            shared.own,
            self._find_source,
            named=options.sources,
            proposed=options.proposed_sources,
            fetcher=options.fetcher,
        )
        self._entries: list[Entry] = []
        self._appliers: dict[Key, Applier] = {}
        self.follow(entries)

    @property
    def entries(self) -> Sequence[Entry]:
        return self._entries

    @property
    def appliers(self) -> Appliers:
        return self._appliers

    def follow(self, entries: Sequence[Entry]) -> None:
        """Walk from these entries, in place of those that it had."""
        if list(entries) == self._entries:
            return
        self._entries = list(entries)
        for rounds_left in reversed(range(MAX_ROUNDS)):
            if self._walk_once(may_stop_early=rounds_left > 0):
                return
        for key, applier in self._appliers.items():
            if applier.parent is None:
                self._appliers[key] = replace(applier, build=with_gap(applier.build, _UNSETTLED))

    def build(self, wave: Sequence[Pending]) -> list[Applier]:
        """Build appliers on this side's files. All are started before any is awaited."""
        started = [self._start(item) for item in wave]
        return [self._finish(item, one) for item, one in zip(wave, started, strict=True)]

    def endless(self, item: Pending) -> Applier:
        """Give up on an applier that lies past the queue's limits."""
        return self._finish(item, _Started(None, {}, _ENDLESS))

    def children(self, parents: Iterable[Applier]) -> Iterator[Pending]:
        """List the appliers that these apply."""
        for parent in parents:
            for name, found in known_objects(parent.build).items():
                if name.group_kind in self.shared.builders:
                    yield Pending(Key(name, parent.target), found, parent.key)

    def _walk_once(self, may_stop_early: bool) -> bool:
        """Walk down from the entries, and tell whether the result is final."""
        self.catalog.start_round()
        self.resolver = replace(self.resolver)  # with no artifact from the last round's answers
        for entry in self._entries:
            if entry.named:
                adopt(entry.spec.source, self.resolver)
        self._appliers = {}
        queue = Queue(
            Pending(Key(entry.kustomization.id), entry.kustomization, None)
            for entry in self._entries
        )
        while wave := queue.next_wave():
            # helm is slow, so it is not run on values that are known to be out of date.
            if may_stop_early and is_release(wave[0]) and not self.catalog.answers_hold():
                return False
            self._adopt_sources(wave)
            built = self.build(wave)
            for applier in built:
                self._appliers[applier.key] = applier
                self.catalog.add(known_objects(applier.build).values(), applier.key, applier.target)
            queue.add(self.children(built))
        for item in queue.endless:
            self._appliers[item.key] = self.endless(item)
        if self._base:
            self.catalog.note_removals(self._base.appliers, self._appliers)
        assumed, self._entries = self._entries, list(map(self._as_declared, self._entries))
        return self.catalog.answers_hold() and assumed == self._entries

    def _adopt_sources(self, wave: Sequence[Pending]) -> None:
        specs = (self.shared.spec(item.manifest) for item in wave if item.parent)
        adopt_by_paths((spec for spec in specs if isinstance(spec, Kustomization)), self.resolver)

    def _start(self, item: Pending) -> _Started:
        builder = self.shared.builders[item.key.id.group_kind]
        reads: dict[Key, Answer] = {}
        try:
            inputs = builder.inputs(self.shared.spec(item.manifest), self._context(item, reads))
        except (BuildError, OpaqueError) as error:
            return _Started(None, reads, self._unbuilt(item, error))
        builder.start(inputs)
        return _Started(inputs, reads, None)

    def _finish(self, item: Pending, started: _Started) -> Applier:
        builder = self.shared.builders[item.key.id.group_kind]
        try:
            build = started.build or builder.build(started.inputs, self._context(item, {}))
        except (BuildError, OpaqueError) as error:
            build = self._unbuilt(item, error)
        if isinstance(build, Failed) and not build.at:
            build = replace(build, at=item.manifest.at)
        spec = self.shared.spec(item.manifest)
        return Applier(
            item.key, item.manifest, spec, item.parent, build, started.inputs, started.reads
        )

    def _unbuilt(self, item: Pending, error: BuildError | OpaqueError) -> Build:
        if isinstance(error, BuildError):
            return Failed(error.cause, error.at)
        opaque = Opaque(error.unread)
        if isinstance(error, MissingVersionError) and self._base:
            before = self._base.appliers.get(item.key)
            if not before or before.build != opaque:  # it is the change that asks for it
                return Failed(error.unread.reason)
        return opaque

    def _context(self, item: Pending, reads: dict[Key, Answer]) -> BuildContext:
        def find(name: ObjectId) -> Answer:
            key = Key(name, item.key.remote)
            reads[key] = item.told.get(key) or self.catalog.find(key)
            return reads[key]

        return BuildContext(
            artifact=self.resolver.artifact,
            find=find,
            names=lambda kind: self.catalog.names(kind, item.key.remote),
            is_live=self._base is None,
            undefined=self.shared.undefined,
            secrecy=self.shared.secrecy,
            previous=self._base.appliers.get(item.key) if self._base else None,
            api_versions=self.catalog.api_versions,
        )

    def _find_source(self, source: ObjectId) -> Manifest | None:
        found = self.catalog.find(Key(source))
        return found if isinstance(found, Manifest) else None

    def _as_declared(self, entry: Entry) -> Entry:
        """Replace an entry by the Kustomization that declares it, patches and all."""
        local = [applier for applier in self.appliers.values() if not applier.target]
        for applier in local:
            if found := known_objects(applier.build).get(entry.kustomization.id):
                return replace(entry, kustomization=found, implied=False)
        if entry.named:
            return entry
        for applier in local:
            spec = applier.spec
            points_here = isinstance(spec, Kustomization) and spec.path == entry.path
            if points_here and applier.parent and spec.source in self.shared.own.ids:
                return replace(entry, kustomization=applier.manifest, implied=False, named=True)
        return entry


def _with_source_folders(options: Options, entries: Sequence[Entry]) -> Options:
    """Add the folders that the entries' sources were found to serve. The user's word wins."""
    named = {*options.sources, *options.proposed_sources}
    found = {
        source: folder
        for entry in entries
        for source, folder in entry.source_folders
        if named.isdisjoint((source, source.partition("/")[2]))
    }
    return replace(options, sources={**found, **options.sources})
