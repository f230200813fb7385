"""A HelmRelease as a typed value, with the defaults of helm-controller's api/v2."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar, NamedTuple, Self

from render.digest import sha256
from render.flux.applier import ApplierSpec, Removal, kube_config
from render.flux.markers import Marker, Marks
from render.flux.sources import source_id
from render.kube.objects import Body, ObjectId, annotations, dig, list_at, mapping_at, object_id

RESOURCE_POLICY = "helm.sh/resource-policy"
RELEASE_NAME = "meta.helm.sh/release-name"
_LONGEST_RELEASE_NAME = 53
_ACTIONS = {
    "install": "install",
    "upgrade": "upgrade",
    "rollback": "rollback",
    "delete": "uninstall",
}


class Remediation(StrEnum):
    """What helm-controller does after a failed install or upgrade."""

    NONE = "none"
    ROLLBACK = "rollback"
    UNINSTALL = "uninstall"


class ReleaseTarget(NamedTuple):
    """Where a release lives. With the chart's name, it is what ReleaseTargetChanged compares."""

    name: str
    namespace: str
    storage_namespace: str

    @property
    def storage(self) -> ObjectId:
        """Names Helm's record of the release. HelmReleases that share it share one release."""
        return ObjectId("helm.sh", "Release", self.storage_namespace, self.name)


class HelmChart(NamedTuple):
    """The spec of a HelmChart, be it an object of its own or a HelmRelease's `spec.chart`."""

    source: ObjectId
    chart: str
    """A name in a HelmRepository, or a path in any other source."""
    version: str
    values_files: tuple[str, ...]
    ignore_missing_values_files: bool
    follows_revision: bool
    """`reconcileStrategy: Revision`. Otherwise edits to a chart wait for a new version."""

    @classmethod
    def parse(cls, spec: Body, namespace: str) -> Self:
        files = (spec.get("valuesFile"), *list_at(spec, "valuesFiles"))  # the first, in the betas
        return cls(
            source=source_id(spec.get("sourceRef"), namespace),
            chart=str(spec.get("chart") or ""),
            version=str(spec.get("version") or "*"),
            values_files=tuple(str(file) for file in files if file),
            ignore_missing_values_files=spec.get("ignoreMissingValuesFiles") is True,
            follows_revision=spec.get("reconcileStrategy") == "Revision",
        )


class ValuesReference(NamedTuple):
    """One item of `valuesFrom`."""

    object: ObjectId
    key: str
    target_path: str
    optional: bool
    literal: bool


class HelmAction(NamedTuple):
    """The settings that `spec.install` and `spec.upgrade` have in common."""

    remediation: Remediation
    """What runs after at least one failure."""
    retries: bool
    takes_ownership: bool
    validates_schema: bool
    crds: str
    """`Skip`, `Create` or `CreateReplace`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HelmRelease(ApplierSpec):
    """It has no `depends_on`: that waits for Ready at any revision, so it orders no upgrades."""

    marks: ClassVar[Marks] = Marks(Marker(RESOURCE_POLICY, "keep"))

    source: ObjectId
    """The source of `spec.chart`, or the object that `spec.chartRef` names."""
    chart: HelmChart | None
    target: ReleaseTarget
    values: Body
    values_from: tuple[ValuesReference, ...]
    post_renderers: tuple[Body, ...]
    """Each item's `kustomize`."""
    post_renders_hooks: bool
    common_labels: Body
    common_annotations: Body
    install: HelmAction
    upgrade: HelmAction
    hookless: frozenset[str]
    """The actions with `disableHooks`, by Helm's names for them."""
    preserves_values: bool
    renames_chart_in_place: bool
    orphans_dependants: bool
    """An uninstall leaves what its objects own, such as a StatefulSet's claims."""

    @classmethod
    def parse(cls, body: Body) -> Self:
        """Read any body: a field of the wrong type counts as absent."""
        id_, spec = object_id(body), mapping_at(body, "spec")
        namespace = id_.namespace
        install, upgrade = mapping_at(spec, "install"), mapping_at(spec, "upgrade")
        reference = mapping_at(spec, "chartRef")
        chart = HelmChart.parse(mapping_at(spec, "chart", "spec"), namespace)
        return cls(
            id=id_,
            fields=spec,
            suspend=spec.get("suspend") is True,
            kube_config=kube_config(id_, spec),
            source=source_id(reference, namespace) if reference else chart.source,
            chart=None if reference else chart,
            target=_target(id_, spec),
            values=mapping_at(spec, "values"),
            values_from=tuple(_values_reference(r, namespace) for r in _items(spec, "valuesFrom")),
            post_renderers=tuple(mapping_at(r, "kustomize") for r in _items(spec, "postRenderers")),
            post_renders_hooks=spec.get("postRenderStrategy") != "nohooks",
            common_labels=mapping_at(spec, "commonMetadata", "labels"),
            common_annotations=mapping_at(spec, "commonMetadata", "annotations"),
            install=_action(install, Remediation.UNINSTALL),
            upgrade=_action(upgrade, _upgrade_strategy(upgrade)),
            hookless=frozenset(
                name for name, field in _ACTIONS.items() if dig(spec, field, "disableHooks") is True
            ),
            preserves_values=upgrade.get("preserveValues") is True,
            renames_chart_in_place=upgrade.get("chartNameChangeStrategy") == "InPlaceUpdate",
            orphans_dependants=dig(spec, "uninstall", "deletionPropagation") == "orphan",
        )

    @property
    def reads(self) -> tuple[ObjectId, ...]:
        return tuple(dict.fromkeys(reference.object for reference in self.values_from))

    @property
    def record(self) -> ObjectId:
        return self.target.storage

    @property
    def target_namespace(self) -> str:
        return self.target.namespace

    def retargeting(self, old: Self, old_chart: str, chart: str) -> dict[str, tuple[str, str]]:
        """Mirrors ReleaseTargetChanged: the differences for which it uninstalls first."""
        names = ("release name", "target namespace", "storage namespace", "chart name")
        was = (*old.target, chart if self.renames_chart_in_place else old_chart)
        pairs = zip(names, was, (*self.target, chart), strict=True)
        return {name: (before, now) for name, before, now in pairs if before != now}

    def deletes(self, live: Body, removal: Removal) -> bool:
        """Mirrors Helm's Client.update and filterManifestsToKeep, and reconcileDelete.

        An upgrade reads the policy from the live object, and an uninstall from the manifest that
        Helm has stored, which is then what the caller passes. Flux's marks count for neither.
        """
        if removal is Removal.DROPPED:
            return annotations(live).get(RESOURCE_POLICY) != "keep"
        return not self.suspend and RESOURCE_POLICY not in annotations(live)


def _items(spec: Body, field: str) -> list[Body]:
    return [item for item in list_at(spec, field) if isinstance(item, dict)]


def _target(id_: ObjectId, spec: Body) -> ReleaseTarget:
    """Mirrors GetReleaseName, release.ShortenName, GetReleaseNamespace and GetStorageNamespace."""
    namespace = spec.get("targetNamespace")
    name = str(spec.get("releaseName") or (f"{namespace}-{id_.name}" if namespace else id_.name))
    if len(name) > _LONGEST_RELEASE_NAME:
        name = f"{name[:40]}-{sha256(name.encode())[:12]}"
    storage = spec.get("storageNamespace")
    return ReleaseTarget(name, str(namespace or id_.namespace), str(storage or id_.namespace))


def _values_reference(item: Body, namespace: str) -> ValuesReference:
    return ValuesReference(
        object=ObjectId("", str(item.get("kind")), namespace, str(item.get("name"))),
        key=str(item.get("valuesKey") or "values.yaml"),
        target_path=str(item.get("targetPath") or ""),
        optional=item.get("optional") is True,
        literal=item.get("literal") is True,
    )


def _upgrade_strategy(upgrade: Body) -> Remediation:
    uninstalls = dig(upgrade, "remediation", "strategy") == "uninstall"
    return Remediation.UNINSTALL if uninstalls else Remediation.ROLLBACK


def _action(fields: Body, strategy: Remediation) -> HelmAction:
    """Read an action. Its remediation runs between retries and, if asked, after the last."""
    remediation = mapping_at(fields, "remediation")
    remediates = bool(remediation.get("retries")) or remediation.get("remediateLastFailure") is True
    only_retries = dig(fields, "strategy", "name") == "RetryOnFailure"
    return HelmAction(
        remediation=strategy if remediates and not only_retries else Remediation.NONE,
        retries=bool(remediation.get("retries")),
        takes_ownership=fields.get("disableTakeOwnership") is not True,
        validates_schema=fields.get("disableSchemaValidation") is not True,
        crds=str(fields.get("crds") or ("Skip" if fields.get("skipCRDs") is True else "Create")),
    )
