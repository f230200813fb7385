"""Where an environment finds each Project: in itself, or where a `shared` one runs."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from render.estate.bundle import Bundle
from render.estate.environments import Environment
from render.estate.overrides import overridden, overrides_of
from render.kube.objects import Body, mapping_at


class SharedCopy(NamedTuple):
    """The one copy of a shared Project on a cluster."""

    environment: str
    namespace: str


SharedCopies = Mapping[tuple[str, str], SharedCopy]
"""By cluster and Project."""


class Directory(NamedTuple):
    environment: Environment
    bundles: Mapping[str, Bundle] = {}
    shared: Mapping[tuple[str, str], SharedCopy] = {}

    def shared_elsewhere(self, name: str, cluster: str) -> SharedCopy | None:
        """Find the copy of a Project that another environment runs for this one."""
        copy = self.shared.get((cluster, name))
        if copy is None or copy.environment == self.environment.name:
            return None
        own = overridden(self.bundles[name], self.environment) if name in self.bundles else None
        has_its_own = own and own.get("enabled", True) and not own.get("shared")
        return None if has_its_own else copy

    def knows(self, name: str, cluster: str) -> bool:
        return name in self.bundles or (cluster, name) in self.shared

    def namespace_of(self, name: str, cluster: str) -> str:
        """Name a Project's namespace. Whether there is such a Project is checked later."""
        if copy := self.shared_elsewhere(name, cluster):
            return copy.namespace
        if name not in self.bundles:
            return name + self.environment.suffix
        return namespace_in(overridden(self.bundles[name], self.environment), self.environment)

    def creators_of(self, namespaces: set[str]) -> Iterator[str]:
        """Find the Projects that create some namespaces, without placing them."""
        for name, bundle in self.bundles.items():
            fields = overridden(bundle, self.environment)
            creates = mapping_at(fields, "namespace").get("create", True)
            if creates and namespace_in(fields, self.environment) in namespaces:
                yield name


def namespace_in(fields: Body, environment: Environment) -> str:
    return f"{mapping_at(fields, 'namespace').get('name', fields['name'])}{environment.suffix}"


def clusters_of(fields: Body, environment: Environment) -> list[str]:
    return [str(fields["cluster"])] if "cluster" in fields else list(environment.clusters)


def find_shared_copies(
    environments: Mapping[str, Environment], bundles: Mapping[str, Mapping[str, Bundle]]
) -> SharedCopies:
    """Give each shared Project to the first environment of a cluster that holds it.

    Kept ones come first, and the Platform's before the files. So no later stage, and no file
    that is added, moves a Project that runs. A preview never gets one: it would take it along.
    """
    lasting = [each for each in environments.values() if not each.is_preview]
    copies: dict[tuple[str, str], SharedCopy] = {}
    for environment in sorted(lasting, key=lambda each: (each.ephemeral, each.is_file)):
        for name, bundle in bundles[environment.name].items():
            is_held = environment.projects is None or name in environment.projects
            if not is_held or not _mentions_shared(bundle, environment):
                continue
            fields = overridden(bundle, environment)
            if fields.get("shared") and fields.get("enabled", True):
                copy = SharedCopy(environment.name, namespace_in(fields, environment))
                for cluster in clusters_of(fields, environment):
                    copies.setdefault((cluster, name), copy)
    return copies


def _mentions_shared(bundle: Bundle, environment: Environment) -> bool:
    overrides = overrides_of(bundle, environment)
    return "shared" in bundle.project.data or any("shared" in each.fields for each in overrides)
