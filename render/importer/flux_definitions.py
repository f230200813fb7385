"""What the repository's own Flux accepts, by the CRDs that it holds."""

from collections.abc import Iterable

from render.kube import kinds
from render.kube.fields import dotted
from render.kube.objects import Body, defined_kind, group_kind
from render.predict.apiserver.definitions import Definition, version_of

_FLUX_GROUPS = ".toolkit.fluxcd.io"


class FluxDefinitions:
    """Without the CRD of a kind, it accepts every object of that kind."""

    def __init__(self, objects: Iterable[Body]) -> None:
        self._definitions = {
            defined_kind(body): Definition(body)
            for body in objects
            if group_kind(body) == kinds.CRD and defined_kind(body)[0].endswith(_FLUX_GROUPS)
        }

    def __bool__(self) -> bool:
        return bool(self._definitions)

    def new_fault(self, body: Body, before: Body) -> str | None:
        """Name a field for which Flux refuses `body`, and did not refuse `before`."""
        faults = self._faults(body)
        if faults:
            faults -= self._faults(before)
        return min(faults, default=None)

    def _faults(self, body: Body) -> set[str]:
        definition = self._definitions.get(group_kind(body))
        if definition is None:
            return set()
        if version_of(body) not in definition.served:
            return {f"apiVersion {body.get('apiVersion')}"}
        return {dotted(fault.path) for fault in definition.faults(body)}
