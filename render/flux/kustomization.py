"""A Flux Kustomization as a typed value."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from render.files.paths import clean
from render.flux.applier import ApplierSpec, Removal, depends_on, kube_config
from render.flux.markers import FORCE_ENABLED, IF_NOT_PRESENT, is_excluded, is_spared
from render.flux.sources import source_id
from render.kube.objects import Body, ObjectId, dig, is_unseen, list_at, mapping_at, object_id


class SubstituteFrom(NamedTuple):
    id: ObjectId
    optional: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Kustomization(ApplierSpec):
    source: ObjectId
    path: str
    prune: bool
    deletion_policy: str
    decrypts: bool
    substitute: Body
    substitute_from: tuple[SubstituteFrom, ...]
    always_substitutes: bool
    common_labels: Body
    common_annotations: Body

    @classmethod
    def parse(cls, body: Body) -> Self:
        name, spec = object_id(body), mapping_at(body, "spec")
        post_build = mapping_at(spec, "postBuild")
        return cls(
            id=name,
            fields=spec,
            suspend=spec.get("suspend") is True,
            depends_on=depends_on(name, spec),
            kube_config=kube_config(name, spec),
            source=source_id(spec.get("sourceRef"), name.namespace),
            force=_may_be_on(spec.get("force")),
            wait=spec.get("wait") is True,
            ignore=tuple(list_at(spec, "ignore")),
            path=clean(spec.get("path")),
            prune=_may_be_on(spec.get("prune")),
            deletion_policy=str(spec.get("deletionPolicy") or "MirrorPrune"),
            decrypts=bool(spec.get("decryption")),
            substitute=mapping_at(post_build, "substitute"),
            substitute_from=tuple(
                SubstituteFrom(
                    ObjectId("", str(dig(item, "kind")), name.namespace, str(dig(item, "name"))),
                    optional=dig(item, "optional") is True,
                )
                for item in list_at(post_build, "substituteFrom")
            ),
            always_substitutes=post_build.get("substituteStrategy") == "Always",
            common_labels=mapping_at(spec, "commonMetadata", "labels"),
            common_annotations=mapping_at(spec, "commonMetadata", "annotations"),
        )

    @property
    def reads(self) -> tuple[ObjectId, ...]:
        return tuple(source.id for source in self.substitute_from)

    def deletes(self, live: Body, removal: Removal) -> bool:
        """Mirrors prune, finalizerShouldDeleteResources and the exclusions of deleteObjects.

        A suspension only postpones a prune, but makes the finalizer leave everything.
        """
        if removal is Removal.DROPPED:
            return self.prune and not is_spared(live)
        mirrors = self.deletion_policy == "MirrorPrune"
        wanted = self.prune if mirrors else self.deletion_policy != "Orphan"
        return wanted and not self.suspend and not is_spared(live)

    def skips(self, live: Body | None, desired: Body) -> bool:
        """Mirrors shouldSkipApply."""
        return is_excluded(desired) or (
            live is not None and (is_excluded(live) or IF_NOT_PRESENT.on(desired))
        )

    def forces(self, live: Body, desired: Body) -> bool:
        """Mirrors shouldForceApply. No kind is exempt, and the prune mark is not consulted."""
        return self.force or FORCE_ENABLED.on(desired) or FORCE_ENABLED.on(live)


def _may_be_on(switch: object) -> bool:
    """Read a switch that deletes, which counts as on while its value cannot be seen."""
    return switch is True or is_unseen(switch)
