"""The Projects of one environment on one cluster, as they look each other up."""

from render.diagnostics import Code, Problems, suggest
from render.estate.environments import Environment
from render.estate.members import Members
from render.estate.placement import Placement
from render.estate.read import Estate
from render.yaml.reader import YamlPath


class Neighbours:
    def __init__(
        self,
        estate: Estate,
        environment: Environment,
        held: Members,
        cluster: str,
        problems: Problems,
    ) -> None:
        self.placements = {
            name: placement
            for name, placements in held.placements.items()
            for placement in placements
            if placement.cluster == cluster
        }
        self.problems = problems
        self._estate = estate
        self._environment = environment.name
        self._held = held
        self._bundles = estate.pinned.get(environment.name, estate.projects)
        self._residents: dict[str, list[Placement]] = {}
        for placement in self.placements.values():
            self._residents.setdefault(placement.namespace, []).append(placement)

    def anywhere(self, name: str) -> Placement | None:
        """The Project on this cluster, or else on another of the environment."""
        return self.placements.get(name) or next(iter(self._held.placements.get(name, ())), None)

    def is_project(self, name: str) -> bool:
        """In a promoted environment only pins count: a new spec changes nothing there."""
        return name in self._bundles

    def residents(self, namespace: str) -> list[Placement]:
        return self._residents.get(namespace, [])

    def host_of(self, guest: Placement) -> Placement | None:
        if guest.owns_namespace:
            return None
        residents = self.residents(guest.namespace)
        return next((other for other in residents if other.owns_namespace), None)

    def shares_namespace(self, placement: Placement) -> bool:
        return len(self.residents(placement.namespace)) > 1

    def find(self, name: str, needed_by: Placement, field: YamlPath) -> Placement | None:
        """The Project on the same cluster, or None after reporting why not."""
        found, stage = self.anywhere(name), self._environment
        if found and found.cluster == needed_by.cluster:
            return found
        needs = f"{needed_by} needs '{name}', which"
        if name in self._held.broken:
            return None
        if found:
            cause = f"{needs} is on cluster '{found.cluster}', not '{needed_by.cluster}'"
            fix = "move both to one cluster, or drop the reference in this environment"
        elif not self._estate.complete:
            return None
        elif name in self._bundles:
            cause = f"{needs} is not enabled there"
            fix = f"enable it, or drop the reference under environments.{stage}"
        elif name in self._estate.projects:
            cause = f"{needs} has not been promoted there"
            fix = f"first run: render promote {name} --to {stage}"
        else:
            cause = f"there is no Project '{name}'"
            fix = "name a Project, or someone else's Kustomization as namespace/name"
            fix = suggest(name, self._bundles, fix)
        self.problems.add(needed_by.at(*field), Code.UNKNOWN_REFERENCE, cause, fix)
        return None
