"""The answers to the dry runs of a transition. Only what the change touches is validated."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from render.flux.controllers import controller_of
from render.graph import reachable
from render.kube.objects import Body
from render.predict.apiserver.refusal import Refusal
from render.predict.apiserver.server import CONFIGURING_KINDS, ApiServer
from render.predict.build.helm.hooks import Hook
from render.predict.build.outcome import Built
from render.predict.load.tree import NOBODY, Key
from render.predict.model.cascade import Cascades
from render.predict.model.index import Index
from render.predict.model.state import Copy


class DryRuns:
    def __init__(self, base: Index, head: Index, cascades: Cascades) -> None:
        self._base, self._head, self._cascades = base, head, cascades
        self._servers: dict[str, ApiServer] = {}
        self._answers: dict[tuple[Copy | None, Copy], Refusal | None] = {}

    def is_settled(self, key: Key, live: Copy | None, desired: Copy) -> bool:
        """Tell whether the base shows that it is accepted, by an API server that stays the same."""
        is_old = self._written_over(key, live, desired) is desired
        return is_old and key.id.group_kind not in self._server(key.remote).redefined

    def _written_over(self, key: Key, live: Copy | None, desired: Copy) -> Copy | None:
        """Take a write that the base has made too, and so was accepted, as one of no change."""
        accepted = self._base.owners.get(key, {}).values()
        return desired if desired in accepted and (live is None or live in accepted) else live

    def refusal(self, key: Key, live: Copy | None, desired: Copy) -> Refusal | None:
        if (live, desired) not in self._answers:
            self._answers[live, desired] = self._early(key) or self._answer(key, live, desired)
        return self._answers[live, desired]

    def _answer(self, key: Key, live: Copy | None, desired: Copy) -> Refusal | None:
        server, live = self._server(key.remote), self._written_over(key, live, desired)
        is_strict = key not in self._without_dry_run
        refusal = server.refusal(live.body if live else None, desired.body, is_strict)
        if refusal and live and _is_written_once(live) and not server.refusal(None, desired.body):
            return refusal._replace(sure=False)
        return refusal

    def _server(self, remote: str) -> ApiServer:
        if remote not in self._servers:
            base, head = self._base.owners, self._head.owners
            outside_git = {key: copies for key, copies in base.items() if NOBODY in copies}
            after = [*_configuration(outside_git, remote), *_configuration(head, remote)]
            self._servers[remote] = ApiServer(_configuration(base, remote), after)
        return self._servers[remote]

    def _early(self, key: Key) -> Refusal | None:
        """Refuse the first object of a kind whose CRD only comes after the object's applier."""
        definition, head = self._cascades.definition(key), self._head
        if not definition or definition in self._base.owners or definition in self._used:
            return None
        makers, own = head.owners.get(definition, ()), head.owners.get(key, {})
        if not makers or not all(self._waits_for(maker) & own.keys() for maker in makers):
            return None
        maker = head.owner(definition)
        return Refusal(
            f"its kind is unknown until {maker} applies the CRD, which comes after this dry run",
            f"move it to a Kustomization that depends on the one that brings {maker}",
            invalid=False,
        )

    def _waits_for(self, applier: Key) -> set[Key]:
        """Find the appliers that must succeed before this one can apply something new."""
        base, head = self._base, self._head
        if applier in base.appliers and not isinstance(base.appliers[applier].build, Built):
            return set()  # it may have applied the CRD long ago

        def earlier(each: Key) -> list[Key]:
            parents = head.owners.get(each, ()) if base.copy(each) is not head.copy(each) else ()
            return [*head.dependencies.get(each, ()), *parents]

        return set(reachable([applier], earlier)) - {applier}

    @cached_property
    def _without_dry_run(self) -> set[Key]:
        return {
            key
            for applier, built in self._head.appliers.items()
            if not controller_of(applier.id).dry_runs
            for key in built.objects
        }

    @cached_property
    def _used(self) -> set[Key | None]:
        """The CRDs that must exist, since the base has objects of their kinds."""
        return set(map(self._cascades.definition, self._base.owners))


def _is_written_once(copy: Copy) -> bool:
    """An install hook stays as the install made it, whatever Git has said of it since."""
    events = Hook.of(copy.body).events
    return bool(events) and events <= {"pre-install", "post-install"}


def _configuration(owners: Mapping[Key, Mapping[Key, Copy]], remote: str) -> Iterator[Body]:
    for key, copies in owners.items():
        if key.id.group_kind in CONFIGURING_KINDS and key.remote == remote:
            yield from (copy.body for copy in copies.values())
