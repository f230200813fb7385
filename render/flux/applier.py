"""What every object that applies others has in common, and what a removal does under it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple, Self

from render.flux.markers import KUSTOMIZE_MARKS, Marks
from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at


class Removal(Enum):
    """The two ways in which an object leaves an applier."""

    DROPPED = auto()
    """The applier no longer builds it."""
    APPLIER_DELETED = auto()


class DependsOn(NamedTuple):
    id: ObjectId
    has_ready_expr: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class ApplierSpec(ABC):
    """A Kustomization, a HelmRelease or a ResourceSet, as its controller reads it."""

    marks: ClassVar[Marks] = KUSTOMIZE_MARKS

    id: ObjectId
    fields: Body
    """The `spec` as written."""
    suspend: bool = False
    depends_on: tuple[DependsOn, ...] = ()
    kube_config: str = ""
    """Names the API server that it applies to; empty for the one that it lives on."""
    source: ObjectId | None = None
    force: bool = False
    wait: bool = False
    ignore: tuple[Any, ...] = ()
    """Rules for the fields that an update leaves as they are."""

    @classmethod
    @abstractmethod
    def parse(cls, body: Body) -> Self:
        """Read any body: a field of the wrong type counts as absent."""

    @abstractmethod
    def deletes(self, live: Body, removal: Removal) -> bool:
        """Tell whether that removal deletes an object that it owns. Nothing else decides that."""

    @property
    def reads(self) -> tuple[ObjectId, ...]:
        """The ConfigMaps and Secrets that its build takes values from."""
        return ()

    @property
    def record(self) -> ObjectId | None:
        """Where its controller stores what it applied, if other appliers can name that too."""
        return None

    @property
    def target_namespace(self) -> str | None:
        """Where its objects go, if that can be told without its build."""
        return None

    def skips(self, live: Body | None, desired: Body) -> bool:
        """Tell whether it leaves the object unwritten."""
        return False

    def forces(self, live: Body, desired: Body) -> bool:
        """Tell whether it deletes the object when the API server calls the update invalid."""
        return False


def depends_on(applier: ObjectId, spec: Body) -> tuple[DependsOn, ...]:
    """Read a `dependsOn` list that names appliers of the same kind."""
    named = {
        applier._replace(
            namespace=str(entry.get("namespace") or applier.namespace), name=str(entry.get("name"))
        ): bool(entry.get("readyExpr"))
        for entry in list_at(spec, "dependsOn")
        if isinstance(entry, dict)
    }
    return tuple(DependsOn(*item) for item in named.items())


def kube_config(applier: ObjectId, spec: Body) -> str:
    config = mapping_at(spec, "kubeConfig")
    name = dig(config, "secretRef", "name") or dig(config, "configMapRef", "name")
    parts = (applier.namespace, name, dig(config, "secretRef", "key")) if name else ()
    return "/".join(str(part) for part in parts if part)
