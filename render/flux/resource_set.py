"""flux-operator's ResourceSet as a typed value."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from render.flux.applier import ApplierSpec, DependsOn, Removal
from render.flux.controllers import CONTROLLERS
from render.flux.markers import Marker, Marks
from render.kube.kinds import RESOURCE_SET
from render.kube.objects import Body, annotations, dig, list_at, mapping_at, object_id

OPERATOR = f"{RESOURCE_SET[0]}/"
RECONCILE = OPERATOR + "reconcile"
_PRUNE = Marker(OPERATOR + "prune", "disabled")
_FORCE = Marker(OPERATOR + "force", "enabled")


class SetStep(NamedTuple):
    name: str
    resources: list[Any]
    template: str

    @classmethod
    def parse(cls, fields: Any) -> Self:
        name, template = (str(dig(fields, key) or "") for key in ("name", "resourcesTemplate"))
        return cls(name, list_at(fields, "resources"), template)

    @property
    def is_empty(self) -> bool:
        return not (self.resources or self.template)


@dataclass(frozen=True, eq=False, kw_only=True)
class ResourceSet(ApplierSpec):
    marks: ClassVar[Marks] = Marks(_PRUNE, _FORCE)

    inputs: tuple[Body, ...]
    inputs_from: tuple[Any, ...]
    permutes: bool
    includes_empty_providers: bool
    main: SetStep
    """`resources` and `resourcesTemplate` at the top of the spec."""
    steps: tuple[SetStep, ...]
    common_labels: Body
    common_annotations: Body

    @classmethod
    def parse(cls, body: Body) -> Self:
        spec, notes = mapping_at(body, "spec"), annotations(body)
        return cls(
            id=object_id(body),
            fields=spec,
            suspend=str(notes.get(RECONCILE)).lower() == "disabled",
            depends_on=_awaited_appliers(spec),
            force=str(notes.get(_FORCE.key)).lower() == _FORCE.value,
            wait=spec.get("wait") is True,
            inputs=tuple(mapping_at(item) for item in list_at(spec, "inputs")),
            inputs_from=tuple(list_at(spec, "inputsFrom")),
            permutes=dig(spec, "inputStrategy", "name") == "Permute",
            includes_empty_providers=dig(spec, "inputStrategy", "includeEmptyProviders") is True,
            main=SetStep.parse(spec),
            steps=tuple(map(SetStep.parse, list_at(spec, "steps"))),
            common_labels=mapping_at(spec, "commonMetadata", "labels"),
            common_annotations=mapping_at(spec, "commonMetadata", "annotations"),
        )

    def deletes(self, live: Body, removal: Removal) -> bool:
        """Mirrors apply and uninstall. Pruning is always on, and only its own mark counts."""
        is_left = removal is Removal.APPLIER_DELETED and self.suspend
        return not is_left and not _PRUNE.on(live)

    def forces(self, live: Body, desired: Body) -> bool:
        return self.force or _FORCE.on(desired) or _FORCE.on(live)


def _awaited_appliers(spec: Body) -> tuple[DependsOn, ...]:
    """List the appliers that a set waits for. An object of another kind is taken to be there."""
    found = []
    for entry in list_at(spec, "dependsOn"):
        named = object_id({**mapping_at(entry), "metadata": mapping_at(entry)})
        if named.group_kind in CONTROLLERS and entry.get("ready"):
            found.append(DependsOn(named, bool(entry.get("readyExpr"))))
    return tuple(found)
