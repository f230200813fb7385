"""Follow one side of one cluster from its entries, building the Kustomizations on the way."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import ObjectId, dig, mapping_at
from render.predict.load.artifact import clean
from render.predict.load.builder import Builder, Job, without_objects
from render.predict.load.catalog import Catalog
from render.predict.load.entries import Entry
from render.predict.load.faults import BuildError, OpaqueError
from render.predict.load.mentions import Text
from render.predict.load.planner import plan
from render.predict.load.post_build import finish_of
from render.predict.load.salvage import without_faults
from render.predict.load.shelf import Shelf
from render.predict.load.sources import Home, Sources, source_of
from render.predict.load.variables import load_variables
from render.predict.tree import Build, Gap, Manifest, Unit

MAX_ROUNDS = 8
MAX_DEPTH = 30
"""Kustomizations below one another. Substitution can make a chain that never ends."""
MAX_UNITS = 50_000
_UNBUILT = Build()
_ENDLESS = Build(failure="Kustomizations create one another without end")


class Pending(NamedTuple):
    kustomization: Manifest
    parent: ObjectId | None
    implied: bool = False


class Context(NamedTuple):
    """What the two walks of one cluster share."""

    builder: Builder
    home: Home
    text_of: Callable[[Job], Text | None]
    """For a build that may be put off, its text."""


class Walk:
    """`base` is the finished walk that stands for the live cluster, when this is the head."""

    def __init__(
        self,
        shelf: Shelf,
        root: str,
        entries: Sequence[Entry],
        context: Context,
        base: "Walk | None" = None,
        *,
        is_live: bool = False,
    ) -> None:
        self.entries = list(entries)
        self.units: dict[ObjectId, Unit] = {}
        self.jobs: dict[ObjectId, Job] = {}
        self.unbuilt: dict[ObjectId, Text] = {}
        """Units whose build is put off, and is empty until `wake`."""
        self.undefined: set[str] = set()
        self._is_live = is_live
        # A live cluster's Flux evidently puts up with the variables that its tree lacks.
        self._tolerated: Collection[str] | None = (
            None if is_live else base.undefined if base else ()
        )
        self._shelf, self._root, self._context, self._base = shelf, root, context, base
        self._catalog: Catalog = Catalog(base._catalog.known if base else {})
        self._catalog.add(source for entry in entries for source in entry.sources)
        self._sources = self._fresh_sources()
        self._lacks_source = False

    def run(self) -> "Walk":
        """Walk again while a build finds what an earlier one needed; builds are remembered."""
        for _ in range(MAX_ROUNDS):
            self._descend()
            self._wake_providers()
            if self._base:
                self._catalog.note_removals(self._base.units, self.units)
            entries = [self._as_declared(entry) for entry in self.entries]
            if self._catalog.answers_held() and entries == self.entries:
                break
            self.entries = entries
        return self

    def follows(self, kustomization: Manifest) -> str | None:
        """The revision and the repository of its source, if they are known."""
        return self._sources.follows(source_of(kustomization))

    def wake(self, names: Iterable[ObjectId]) -> None:
        """Do those of these builds that were put off."""
        wanted = [name for name in sorted(names) if self.unbuilt.pop(name, None)]
        for name in wanted:
            self._start(self.jobs[name])
        for name in wanted:
            unit = self.units[name]
            build = self._finish(self.jobs[name], unit.kustomization)
            self.units[name] = replace(unit, build=self._salvaged(build, unit.kustomization))

    def build(self, wave: Sequence[Pending]) -> dict[ObjectId, Unit]:
        """Run Kustomizations that are no part of this side on this side's files."""
        return self._build(wave, own=False)

    def below(
        self, first: Iterable[Pending], known: Collection[ObjectId], *, own: bool = False
    ) -> dict[ObjectId, Unit]:
        """Build these, and all their descendants that are not known already."""
        units: dict[ObjectId, Unit] = {}
        wave, depth = list(first), 0
        while wave and depth < MAX_DEPTH and len(units) < MAX_UNITS:
            built = self._build(wave, own=own)
            units |= built
            children: dict[ObjectId, Pending] = {}
            for child in (child for unit in built.values() for child in children_of(unit)):
                if child.kustomization.id not in units and child.kustomization.id not in known:
                    children.setdefault(child.kustomization.id, child)
            wave, depth = list(children.values()), depth + 1
        return units | {item[0].id: Unit(item[0], _ENDLESS, item.parent) for item in wave}

    def _descend(self) -> None:
        self._sources = self._fresh_sources()
        self._lacks_source = not all(entry.named for entry in self.entries)
        self.jobs, self.unbuilt = {}, {}
        self.undefined.clear()
        for entry in self.entries:
            if entry.named:
                self._sources.adopt(source_of(entry.kustomization))
        roots = [Pending(entry.kustomization, None, entry.implied) for entry in self.entries]
        self.units = self.below(roots, (), own=True)
        for name, unit in self.units.items():
            if _is_remote(unit.kustomization):
                self.units[name] = self._noting_namesakes(unit)

    def _noting_namesakes(self, unit: Unit) -> Unit:
        """Units go by name, so of two on different API servers only one is followed."""
        gaps = [
            Gap(
                None,
                f"its {child.id} has a namesake, which is followed in its place",
                hides_objects=True,
            )
            for child, parent, _ in children_of(unit)
            if self.units[child.id].parent != parent
        ]
        return replace(unit, build=replace(unit.build, gaps=(*unit.build.gaps, *gaps)))

    def _build(self, wave: Sequence[Pending], *, own: bool) -> dict[ObjectId, Unit]:
        if self._lacks_source and own:
            children = (item.kustomization for item in wave if item.parent)
            rendered = any(entry.is_rendered for entry in self.entries)
            self._lacks_source = not self._sources.adopt_likeliest(children, any_kind=rendered)
        started = [self._begin(item, own=own) for item in wave]  # all, before any is awaited
        units = {}
        for (kustomization, parent, implied), job in zip(wave, started, strict=True):
            build = self._finish(job, kustomization) if isinstance(job, Job) else job
            build = self._salvaged(build, kustomization)
            units[kustomization.id] = Unit(kustomization, build, parent, implied)
        return units

    def _begin(self, item: Pending, *, own: bool) -> Job | Build:
        try:
            job = self._job(item)
        except (BuildError, OpaqueError) as error:
            return _placed(without_objects(error), item.kustomization)
        if own:
            self.jobs[item.kustomization.id] = job
            if item.parent and (text := self._context.text_of(job)):
                self.unbuilt[item.kustomization.id] = text
                return _UNBUILT
        self._start(job)
        return job

    def _job(self, item: Pending) -> Job:
        kustomization = item.kustomization
        spec = mapping_at(kustomization.body, "spec")
        if "${" in str(spec.get("path")):
            raise OpaqueError("its path holds a variable whose value is not known")
        recipe = self._shelf.plan(self._sources.artifact(source_of(kustomization)), spec)
        variables = load_variables(kustomization, self._catalog.find_variables)
        return Job(recipe, finish_of(spec, variables))

    def _start(self, job: Job) -> None:
        with suppress(BuildError):  # finishing the job meets the same fault, and reports it
            self._context.builder.start(job.recipe)

    def _finish(self, job: Job, kustomization: Manifest) -> Build:
        build, undefined = self._context.builder.build(job, self._tolerated)
        self.undefined |= undefined
        if not _is_remote(kustomization):
            self._catalog.add(build.objects.values())
        return _placed(build, kustomization)

    def _salvaged(self, build: Build, kustomization: Manifest) -> Build:
        if not build.failure or not self._is_live:
            return build
        spec = mapping_at(kustomization.body, "spec")
        try:
            recipe, _ = plan(self._sources.artifact(source_of(kustomization)), spec, lenient=True)
            variables = load_variables(kustomization, self._catalog.find_variables)
        except (BuildError, OpaqueError):
            return build
        rest = self._finish(Job(without_faults(recipe), finish_of(spec, variables)), kustomization)
        return replace(build, objects=rest.objects)

    def _wake_providers(self) -> None:
        """Build whatever may hold a source, or variables, that some Kustomization asked for."""
        asked = self._catalog.asked()
        self.wake(
            name
            for name, text in self.unbuilt.items()
            for wanted in asked
            if (not wanted.group or text.may_mention(wanted.kind)) and text.may_mention(wanted.name)
        )

    def _fresh_sources(self) -> Sources:
        return Sources(self._shelf, self._root, self._context.home, self._catalog.find)

    def _as_declared(self, entry: Entry) -> Entry:
        """A Kustomization that points at its own entry is that entry, patches and all."""
        local = [unit for unit in self.units.values() if not _is_remote(unit.kustomization)]
        for unit in local:
            if found := unit.build.objects.get(entry.kustomization.id):
                return replace(entry, kustomization=found, implied=False)
        for unit in local if not entry.named else ():
            found = unit.kustomization
            points_here = clean(dig(found.body, "spec", "path")) == entry.path
            if points_here and unit.parent and source_of(found) in self._context.home.ids:
                return replace(entry, kustomization=found, implied=False, named=True)
        return entry


def children_of(unit: Unit) -> list[Pending]:
    return [
        Pending(found, unit.kustomization.id)
        for found in unit.build.objects.values()
        if found.id.group_kind == KUSTOMIZATION
    ]


def _is_remote(kustomization: Manifest) -> bool:
    return bool(dig(kustomization.body, "spec", "kubeConfig"))


def _placed(build: Build, kustomization: Manifest) -> Build:
    if build.failure and not build.failure_at:
        return replace(build, failure_at=kustomization.at)
    return build
