"""Follow one side of one cluster from its entries, building every Kustomization on the way."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import ObjectId, dig, mapping_at
from render.predict.load.artifact import clean
from render.predict.load.builder import Builder, Job, without_objects
from render.predict.load.catalog import Catalog
from render.predict.load.entries import Entry
from render.predict.load.faults import BuildError, OpaqueError
from render.predict.load.post_build import finish_of
from render.predict.load.recipe import plan
from render.predict.load.sources import Home, Shelf, Sources, source_of
from render.predict.load.variables import load_variables
from render.predict.tree import Build, Manifest, Unit

MAX_ROUNDS = 8
MAX_DEPTH = 30
"""Kustomizations below one another. Substitution can make a chain that never ends."""
MAX_UNITS = 50_000


class Pending(NamedTuple):
    kustomization: Manifest
    parent: ObjectId | None
    implied: bool = False


class Walk:
    """`base` is the finished walk that stands for the live cluster, when this is the head."""

    def __init__(
        self,
        shelf: Shelf,
        entries: Sequence[Entry],
        builder: Builder,
        home: Home,
        base: "Walk | None" = None,
    ) -> None:
        self.entries = list(entries)
        self.units: dict[ObjectId, Unit] = {}
        self.jobs: dict[ObjectId, Job] = {}
        self.undefined: set[str] = set()
        self.tolerated: Collection[str] | None = base.undefined if base else None
        """The base is live, so its Flux evidently puts up with the variables that it lacks."""
        self._shelf, self._builder, self._home, self._base = shelf, builder, home, base
        self._catalog: Catalog = Catalog(base._catalog.known if base else {})
        self._catalog.add(source for entry in entries for source in entry.sources)
        self._sources = self._fresh_sources()
        self._lacks_source = False

    def run(self) -> "Walk":
        """Walk again while a build finds what an earlier one needed; builds are remembered."""
        for _ in range(MAX_ROUNDS):
            self._descend()
            if self._base:
                self._catalog.note_removals(self._base.units, self.units)
            entries = [self._as_declared(entry) for entry in self.entries]
            if self._catalog.answers_held() and entries == self.entries:
                break
            self.entries = entries
        return self

    def below(self, first: Iterable[Pending], known: Collection[ObjectId]) -> dict[ObjectId, Unit]:
        """Build these and all their descendants that are not known already."""
        units: dict[ObjectId, Unit] = {}
        wave = list(first)
        for depth in range(MAX_DEPTH + 1):
            is_endless = depth == MAX_DEPTH or len(units) > MAX_UNITS
            built = self._too_many(wave) if is_endless else self.build(wave)
            units |= built
            children: dict[ObjectId, Pending] = {}
            for unit in built.values():
                for child in children_of(unit):
                    if child.kustomization.id not in units and child.kustomization.id not in known:
                        children.setdefault(child.kustomization.id, child)
            if not (wave := list(children.values())):
                break
        return units

    def build(self, wave: Sequence[Pending]) -> dict[ObjectId, Unit]:
        if self._lacks_source:
            children = (item.kustomization for item in wave if item.parent)
            rendered = any(entry.is_rendered for entry in self.entries)
            self._lacks_source = not self._sources.adopt_likeliest(children, any_kind=rendered)
        jobs = [self._job(item) for item in wave]  # all are started before any is awaited
        units = {}
        for (kustomization, parent, implied), job in zip(wave, jobs, strict=True):
            if isinstance(job, Job):
                self.jobs.setdefault(kustomization.id, job)
            build = self._finish(job) if isinstance(job, Job) else job
            units[kustomization.id] = Unit(kustomization, build, parent, implied)
        return units

    def _descend(self) -> None:
        self._sources = self._fresh_sources()
        self._lacks_source = not all(entry.named for entry in self.entries)
        self.jobs = {}
        self.undefined.clear()
        for entry in self.entries:
            if entry.named:
                self._sources.adopt(source_of(entry.kustomization))
        roots = [Pending(entry.kustomization, None, entry.implied) for entry in self.entries]
        self.units = self.below(roots, ())

    def _fresh_sources(self) -> Sources:
        return Sources(self._shelf, self.entries[0].root, self._home, self._catalog.find)

    def _job(self, item: Pending) -> Job | Build:
        spec = mapping_at(item.kustomization.body, "spec")
        try:
            if spec.get("kubeConfig"):
                raise OpaqueError("it applies its objects to another cluster, through kubeConfig")
            if "${" in str(spec.get("path")):
                raise OpaqueError(f"its path {spec['path']} holds a variable of unknown value")
            recipe = plan(self._sources.artifact(source_of(item.kustomization)), spec)
            variables = load_variables(item.kustomization, self._catalog.find_variables)
            self._builder.start(recipe)
        except (BuildError, OpaqueError) as error:
            if isinstance(error, BuildError) and error.at is None:
                error.at = item.kustomization.at
            return without_objects(error)
        return Job(recipe, finish_of(spec, variables, implied=item.implied))

    def _finish(self, job: Job) -> Build:
        build, undefined = self._builder.build(job, self.tolerated)
        self.undefined |= undefined
        self._catalog.add(build.objects.values())
        return build

    def _too_many(self, wave: Sequence[Pending]) -> dict[ObjectId, Unit]:
        build = Build(failure="Kustomizations create one another without end")
        return {item[0].id: Unit(item[0], build, item.parent) for item in wave}

    def _as_declared(self, entry: Entry) -> Entry:
        """A Kustomization that points at its own entry is that entry, patches and all."""
        own = entry.kustomization.id
        for unit in self.units.values():
            if found := unit.build.objects.get(own):
                return replace(entry, kustomization=found, implied=False)
        for unit in self.units.values() if not entry.named else ():
            found = unit.kustomization
            points_here = clean(dig(found.body, "spec", "path")) == entry.path
            if points_here and unit.parent and source_of(found) in self._home.ids:
                return replace(entry, kustomization=found, implied=False, named=True)
        return entry


def children_of(unit: Unit) -> list[Pending]:
    return [
        Pending(found, unit.kustomization.id)
        for found in unit.build.objects.values()
        if found.id.kind == KUSTOMIZATION[1] and found.id.group == KUSTOMIZATION[0]
    ]
