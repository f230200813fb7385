"""One side of a cluster, indexed by object."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from render.flux.applier import ApplierSpec
from render.graph import depth_first
from render.kube.objects import Body
from render.predict.build.outcome import Build
from render.predict.load.tree import Applier, Key
from render.predict.model.state import Copy

Copies = Mapping[Key, Copy]


@dataclass(frozen=True, eq=False)
class BuiltApplier:
    """An applier as one tree declares it, and one build of it."""

    applier: Applier
    copy: Copy
    objects: Copies
    failure: str | None

    @property
    def spec(self) -> ApplierSpec:
        return self.applier.spec

    @property
    def build(self) -> Build:
        return self.applier.build

    @property
    def target(self) -> str:
        return self.applier.target

    @property
    def record(self) -> Key | None:
        return Key(self.spec.record, self.target) if self.spec.record else None


@dataclass
class Index:
    appliers: dict[Key, BuiltApplier] = field(default_factory=dict)
    owners: dict[Key, dict[Key, Copy]] = field(default_factory=dict)
    """By object, each applier that applies it, with its copy."""

    def add(self, built: BuiltApplier) -> None:
        self.appliers[built.applier.key] = built
        for key, copy in built.objects.items():
            self.owners.setdefault(key, {})[built.applier.key] = copy

    def copy(self, key: Key) -> Copy | None:
        return next(iter(self.owners.get(key, {}).values()), None)

    def body(self, key: Key) -> Body:
        copy = self.copy(key)
        return copy.body if copy else {}

    def owner(self, key: Key) -> Key:
        """Find the applier of an object: the first, if there are several."""
        return next(iter(self.owners[key]))

    @cached_property
    def entries(self) -> list[Key]:
        return [key for key, built in self.appliers.items() if built.applier.parent is None]

    @cached_property
    def by_record(self) -> dict[Key, list[Key]]:
        """The releases, by where Helm stores them. Those that share a record are one release."""
        found: dict[Key, list[Key]] = {}
        for key, built in self.appliers.items():
            if built.record:
                found.setdefault(built.record, []).append(key)
        return found

    @cached_property
    def dependencies(self) -> dict[Key, list[Key]]:
        return {key: list(built.applier.dependencies) for key, built in self.appliers.items()}

    @cached_property
    def dependants(self) -> dict[Key, list[Key]]:
        found: dict[Key, list[Key]] = {}
        for key, dependencies in self.dependencies.items():
            for named in dependencies:
                found.setdefault(named, []).append(key)
        return found

    @cached_property
    def cycles(self) -> list[tuple[Key, ...]]:
        return depth_first(self.dependencies)[1]
