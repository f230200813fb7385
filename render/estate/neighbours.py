"""The Projects that one environment has on one cluster, as they look each other up."""

from collections.abc import Mapping

from render.diagnostics import Code, Problems, suggest
from render.estate.members import Members
from render.estate.placement import Placement
from render.estate.read import Estate
from render.yaml.reader import YamlPath


class Neighbours:
    def __init__(
        self,
        estate: Estate,
        held: Mapping[str, Members],
        environment: str,
        cluster: str,
        problems: Problems,
    ) -> None:
        """Take the members of every environment, since any of them may run a shared Project."""
        self.placements = {
            name: placement
            for name, placements in held[environment].placements.items()
            for placement in placements
            if placement.cluster == cluster
        }
        self.problems = problems
        self._estate = estate
        self._held = held
        self._own = held[environment]
        self._cluster = cluster
        self._by_namespace: dict[str, list[Placement]] = {}
        for placement in self.placements.values():
            self._by_namespace.setdefault(placement.namespace, []).append(placement)

    def on_cluster(self, name: str) -> Placement | None:
        """Find the environment's own copy of a Project, or else the cluster's shared one."""
        copy = self._own.directory.shared_elsewhere(name, self._cluster)
        if copy is None:
            return self.placements.get(name)
        theirs = self._held[copy.environment].placements.get(name, ())
        return next((each for each in theirs if each.cluster == self._cluster), None)

    def anywhere(self, name: str) -> Placement | None:
        """Find the Project on this cluster, or else on another of the environment."""
        return self.on_cluster(name) or next(iter(self._own.placements.get(name, ())), None)

    def is_project(self, name: str) -> bool:
        """Say whether the name is known here. In a promoted environment only pins count."""
        return self._own.directory.knows(name, self._cluster)

    def in_namespace(self, namespace: str) -> list[Placement]:
        return self._by_namespace.get(namespace, [])

    def host_of(self, guest: Placement) -> Placement | None:
        """Find the other Project that creates a Project's namespace."""
        if guest.owns_namespace:
            return None
        others = self.in_namespace(guest.namespace)
        return next((other for other in others if other.owns_namespace), None)

    def find(self, name: str, needed_by: Placement, field: YamlPath) -> Placement | None:
        """Find the Project on the same cluster, or report why it is not there."""
        if found := self.on_cluster(name):
            return found
        if reason := self._why_absent(name, needed_by):
            self.problems.add(needed_by.at(*field), Code.UNKNOWN_REFERENCE, *reason)
        return None

    def _why_absent(self, name: str, needed_by: Placement) -> tuple[str, str] | None:
        """Give the cause and the fix, unless another error explains it."""
        directory, stage = self._own.directory, needed_by.environment.name
        if name in self._own.broken or directory.shared_elsewhere(name, self._cluster):
            return None
        needs = f"{needed_by} needs '{name}', which"
        if found := self.anywhere(name):
            cause = f"{needs} is on cluster '{found.cluster}', not '{needed_by.cluster}'"
            return cause, "move both to one cluster, or drop the reference in this environment"
        if not self._estate.complete:
            return None
        if name in directory.bundles:
            fix = f"enable it, or drop the reference under environments.{stage}"
            return f"{needs} is not enabled there", fix
        if name in self._estate.projects:
            fix = f"first run: render promote {name} --to {stage}"
            return f"{needs} has not been promoted there", fix
        fix = "name a Project, or someone else's Kustomization as namespace/name"
        return f"there is no Project '{name}'", suggest(name, directory.bundles, fix)
