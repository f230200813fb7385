"""What the controller reads from a Kustomization's spec."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at
from render.predict.model.state import Copy, Key

Objects = Mapping[Key, Copy]


class Dependency(NamedTuple):
    on: Key
    same_revision: bool
    """Whether it must have applied the revision first, which is what orders two reconciles."""


@dataclass(frozen=True, eq=False)
class Spec:
    """One version of a Kustomization, with what it builds from the head's files."""

    fields: Body
    objects: Objects | None
    """None where the build fails."""
    target: str
    dependencies: tuple[Dependency, ...]
    stale: bool

    @property
    def prune(self) -> bool:
        return self.fields.get("prune") is True

    @property
    def force(self) -> bool:
        return self.fields.get("force") is True

    @property
    def suspend(self) -> bool:
        return self.fields.get("suspend") is True

    @property
    def ignore(self) -> list[Any]:
        return list_at(self.fields, "ignore")

    @property
    def deletes_inventory(self) -> bool:
        """Mirrors finalizerShouldDeleteResources."""
        policy = self.fields.get("deletionPolicy") or "MirrorPrune"
        wanted = self.prune if policy == "MirrorPrune" else policy != "Orphan"
        return wanted and not self.suspend


def declared_dependencies(key: Key, body: Body) -> dict[Key, Body]:
    """Each `dependsOn` entry by the Kustomization that it names."""
    entries: dict[Key, Body] = {}
    for entry in list_at(body, "spec", "dependsOn"):
        if isinstance(entry, dict):
            namespace = str(entry.get("namespace") or key.id.namespace)
            named = ObjectId(*KUSTOMIZATION, namespace, str(entry.get("name")))
            entries[Key(named, key.remote)] = entry
    return entries


def source_of(key: Key, body: Body) -> tuple[str, str, str]:
    ref = mapping_at(body, "spec", "sourceRef")
    return str(ref.get("kind")), str(ref.get("namespace") or key.id.namespace), str(ref.get("name"))


def target_of(key: Key, body: Body) -> str:
    """The API server that a Kustomization applies to."""
    config = mapping_at(body, "spec", "kubeConfig")
    name = dig(config, "secretRef", "name") or dig(config, "configMapRef", "name")
    if not name:
        return key.remote
    parts = (key.remote, key.id.namespace, name, dig(config, "secretRef", "key"))
    return "/".join(str(part) for part in parts if part)
