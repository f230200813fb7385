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
class Version:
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
    appliers: dict[Key, Version] = field(default_factory=dict)
    owners: dict[Key, dict[Key, Copy]] = field(default_factory=dict)
    """By object, each applier that applies it, with its copy."""

    def add(self, version: Version) -> None:
        self.appliers[version.applier.key] = version
        for key, copy in version.objects.items():
            self.owners.setdefault(key, {})[version.applier.key] = copy

    def copy(self, key: Key) -> Copy | None:
        return next(iter(self.owners.get(key, {}).values()), None)

    def body(self, key: Key) -> Body:
        copy = self.copy(key)
        return copy.body if copy else {}

    def owner(self, key: Key) -> Key:
        """The first, if several apply it."""
        return next(iter(self.owners[key]))

    @cached_property
    def entries(self) -> list[Key]:
        return [key for key, version in self.appliers.items() if version.applier.parent is None]

    @cached_property
    def by_record(self) -> dict[Key, list[Key]]:
        """The releases, by where Helm stores them. Those that share a record are one release."""
        found: dict[Key, list[Key]] = {}
        for key, version in self.appliers.items():
            if version.record:
                found.setdefault(version.record, []).append(key)
        return found

    @cached_property
    def dependencies(self) -> dict[Key, list[Key]]:
        return {key: list(version.applier.dependencies) for key, version in self.appliers.items()}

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
