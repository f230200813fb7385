"""The table of kinds that hold data, which the rules and the prediction share.

Each row is read from its operator's source or docs: what goes with the object, the switch that
keeps it, and the edits that destroy it or that the operator's webhook refuses.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from render.kube import kinds
from render.kube.embedded import embedded_claims, embedded_objects, made_object
from render.kube.fields import values_at
from render.kube.marks import durability_of
from render.kube.objects import Body, GroupKind, dig, group_kind, is_unseen, list_at
from render.kube.quantities import parse_quantity
from render.kube.secret_writers import OUTLIVING_POLICIES
from render.kube.stateful_sets import deletes_claims

_HOURS_IN_A_MONTH = 720
_CROSSPLANE_PROVIDER = re.compile(r"\w+\.(?!m\.|fn\.|pkg\.)[\w.-]+\.(upbound|crossplane)\.io")
"""A service, then its provider. Crossplane's own groups have one part less."""

Test = Callable[[Body], bool]
DestroyingEdit = Callable[[Body, Body], Iterator[str]]
"""Given an object before and after, says what the edit does, if it is of this sort."""


class Switch(NamedTuple):
    """A setting on an object."""

    text: str
    is_on: Test


class DataKind(NamedTuple):
    stake: str = "its data"
    """What a deletion takes along."""
    only_if: Test = lambda _: True
    """Where this fails, the object is mere configuration."""
    retained_by: tuple[Switch, ...] = ()
    """With any of these, the data outlives the object."""
    destroyed_by: tuple[DestroyingEdit, ...] = ()
    grow_only: tuple[str, ...] = ()
    """Sizes that its webhook refuses to lower, as an invalid update."""
    free_fields: tuple[str, ...] = ()
    """Fields whose edits neither destroy data nor meet a check other than their schema's."""
    stays_in_namespace: bool = False
    """What a switch retains is in the object's Namespace, and still goes with that."""
    is_sure: Test = lambda _: True
    """Fails where Git cannot show whether there is anything to lose."""


def _set(path: str, *values: object) -> Switch:
    """Match a field that has one of the values."""
    text = f"{path.removeprefix('metadata.annotations.')}: {values[0]!s}"
    text = text.replace("True", "true")
    return Switch(text, lambda body: any(x in values for x in values_at(body, path).values()))


def _may_be(path: str, value: object) -> Test:
    """Match a setting that deletes, which counts as on while its value cannot be seen."""
    return lambda body: any(x == value or is_unseen(x) for x in values_at(body, path).values())


def _never(_: Body) -> bool:
    return False


def _has(*paths: str) -> Test:
    return lambda body: any(values_at(body, path) for path in paths)


def _turns_on(switch: Switch, effect: str) -> DestroyingEdit:
    def edit(old: Body, new: Body) -> Iterator[str]:
        if switch.is_on(new) and not switch.is_on(old):
            yield f"gains `{switch.text}`, {effect}"

    return edit


def _drops_claims(pool: str) -> DestroyingEdit:
    """Match the edits at which Strimzi deletes a `deleteClaim` volume: its broker or it goes."""

    def edit(old: Body, new: Body) -> Iterator[str]:
        doomed = _kafka_volumes(old, pool, "deleteClaim", True)
        was, wanted = (dig(body, *pool.split("."), "replicas") for body in (old, new))
        if doomed and isinstance(was, int) and isinstance(wanted, int) and wanted < was:
            yield f"scales from {was} to {wanted} under `deleteClaim: true`, which deletes claims"
        for path in sorted(doomed - _kafka_volumes(new, pool, "type", "persistent-claim")):
            yield f"drops {path} under `deleteClaim: true`, which deletes its claims"

    return edit


def _kafka_volumes(body: Body, pool: str, field: str, value: object) -> set[str]:
    volumes = values_at(body, f"{pool}.storage") | values_at(body, f"{pool}.storage.volumes.*")
    return {path for path, volume in volumes.items() if dig(volume, field) == value}


def _kafka(*pools: str) -> DataKind:
    def keeps_claims(body: Body) -> bool:
        return bool(_kafka_volumes(body, pools[0], "type", "persistent-claim")) and not any(
            _kafka_volumes(body, pool, "deleteClaim", True) for pool in pools
        )

    return DataKind(
        retained_by=(Switch("deleteClaim: false", keeps_claims),),
        stays_in_namespace=True,
        destroyed_by=tuple(map(_drops_claims, pools)),
    )


def generates_secret(body: Body) -> bool:
    """Tell whether an ExternalSecret draws a password or key that exists nowhere else."""
    drawn = values_at(body, "spec.dataFrom.*.sourceRef.generatorRef.kind").values()
    return any(kind in ("Password", "SSHKey", "UUID", "ClusterGenerator") for kind in drawn)


def never_refreshes(body: Body) -> bool:
    """Tell whether an ExternalSecret leaves its Secret alone even when it is edited."""
    policy = dig(body, "spec", "refreshPolicy") or "Periodic"
    has_no_interval = _set("spec.refreshInterval", "0", 0, "0s", "0m", "0h").is_on(body)
    return policy == "CreatedOnce" or (policy == "Periodic" and has_no_interval)


def _refreshes_rarely(body: Body) -> bool:
    """Tell whether it keeps its value for long. An interval of years is a way to say never."""
    hours = re.match(r"[0-9]{1,9}(?=h)", str(dig(body, "spec", "refreshInterval")))
    is_long = hours is not None and int(hours[0]) >= _HOURS_IN_A_MONTH
    return is_long or dig(body, "spec", "refreshPolicy") == "OnChange" or never_refreshes(body)


def _may_not_delete(body: Body) -> bool:
    policies = dig(body, "spec", "managementPolicies")
    return isinstance(policies, list) and "*" not in policies and "Delete" not in policies


def _orphans(body: Body) -> bool:
    """Mirrors Crossplane's ShouldDelete, in which a spelled-out `Delete` policy wins."""
    is_overruled = "Delete" in list_at(body, "spec", "managementPolicies")
    return dig(body, "spec", "deletionPolicy") == "Orphan" and not is_overruled


def _is_managed_resource(body: Body) -> bool:
    group, kind = group_kind(body)
    is_providers = bool(_CROSSPLANE_PROVIDER.fullmatch(group)) and "ProviderConfig" not in kind
    return _has("spec.forProvider")(body) or is_providers


def _synchronizes(body: Body) -> bool:
    rules = (dig(rule, "generate") for rule in list_at(body, "spec", "rules"))
    return any(
        dig(rule, "synchronize")
        and dig(rule, "data")
        and not dig(rule, "orphanDownstreamOnPolicyDelete")
        for rule in rules
    )


def _provisions_claim(body: Body) -> bool:
    movers = ("rclone", "restic", "rsync", "rsyncTLS")
    return not _has(*(f"spec.{mover}.destinationPVC" for mover in movers))(body)


def _embeds_data_owner(body: Body) -> bool:
    return any(
        holds_data(inner) or group_kind(inner) == kinds.NAMESPACE
        for inner in embedded_objects(body)
    )


def _owning(made: DataKind) -> DataKind:
    """Derive the row of a kind from that of the objects which it makes and owns."""

    def on_made(test: Test) -> Test:
        return lambda body: test(made_object(body))

    switches = tuple(Switch(switch.text, on_made(switch.is_on)) for switch in made.retained_by)
    return DataKind(made.stake, on_made(made.only_if), switches, is_sure=on_made(made.is_sure))


def _cloud(*retained_by: Switch, only_if: Test = lambda _: True) -> DataKind:
    return DataKind("the cloud resource that it represents", only_if, retained_by)


_WIPE = Switch(
    "spec.cleanupPolicy.confirmation",
    lambda body: bool(dig(body, "spec", "cleanupPolicy", "confirmation")),
)
_RETAINS_CLAIMS = Switch(
    "persistentVolumeClaimRetentionPolicy.whenDeleted: Retain",
    lambda body: not deletes_claims(body, "whenDeleted"),
)
_KEEP_POOLS = _set("spec.preservePoolsOnDelete", True)
_GENERATING_POLICY = DataKind("what it generated", _synchronizes, is_sure=_never)
_GENERATED_SECRET = DataKind(
    "its Secret, whose generated value exists nowhere else",
    generates_secret,
    (_set("spec.target.creationPolicy", *OUTLIVING_POLICIES),),
    stays_in_namespace=True,
    is_sure=_refreshes_rarely,
)
_PUSHED_SECRET = DataKind(
    "the secret that it pushed to the store", _may_be("spec.deletionPolicy", "Delete")
)
_NOTE = "metadata.annotations."

DATA_KINDS: Mapping[GroupKind, DataKind] = {
    kinds.CLAIM: DataKind(),
    kinds.CRD: DataKind("every object of its kind"),
    # The API server gives a volume that names no policy Retain.
    kinds.VOLUME: DataKind(
        only_if=lambda body: (
            dig(body, "spec", "persistentVolumeReclaimPolicy") not in (None, "Retain")
        )
    ),
    kinds.STATEFUL_SET: DataKind(
        "its Pods' claims",
        lambda body: deletes_claims(body, "whenDeleted"),
    ),
    **dict.fromkeys(
        kinds.table(
            {
                "acid.zalan.do": "postgresql",
                "cassandra.datastax.com": "CassandraDatacenter",
                "ceph.rook.io": "CephBlockPool",
                "clickhouse.altinity.com": "ClickHouseInstallation",
                "crdb.cockroachlabs.com": "CrdbCluster",
                "longhorn.io": "Backup BackupVolume Volume",
                "minio.min.io": "Tenant",
                "moco.cybozu.com": "MySQLCluster",
                "mongodb.com": "MongoDB",
                "mongodbcommunity.mongodb.com": "MongoDBCommunity",
                "mysql.oracle.com": "InnoDBCluster",
                "objectbucket.io": "ObjectBucketClaim",
                "opensearch.opster.io": "OpenSearchCluster",
                "opensearch.org": "OpenSearchCluster",
                "pgv2.percona.com": "PerconaPGCluster",
                "postgres-operator.crunchydata.com": "PostgresCluster",
                "ps.percona.com": "PerconaServerMySQL",
                "psmdb.percona.com": "PerconaServerMongoDB",
                "pxc.percona.com": "PerconaXtraDBCluster",
                "rabbitmq.com": "RabbitmqCluster",
                "scylla.scylladb.com": "ScyllaCluster",
            }
        ),
        DataKind(),
    ),
    **dict.fromkeys(
        kinds.table(
            {"monitoring.coreos.com": "Alertmanager Prometheus PrometheusAgent ThanosRuler"}
        ),
        DataKind(
            only_if=_has("spec.storage.volumeClaimTemplate"),
            retained_by=(_RETAINS_CLAIMS,),
            stays_in_namespace=True,
        ),
    ),
    ("capsule.clastix.io", "Tenant"): DataKind(
        "its Namespaces", retained_by=(_set("spec.preventDeletion", True),)
    ),
    ("ceph.rook.io", "CephCluster"): DataKind(
        destroyed_by=(_turns_on(_WIPE, "after which Rook stops, and a deletion wipes the disks"),)
    ),
    ("ceph.rook.io", "CephFilesystem"): DataKind(
        retained_by=(_set("spec.preserveFilesystemOnDelete", True), _KEEP_POOLS)
    ),
    ("ceph.rook.io", "CephObjectStore"): DataKind(retained_by=(_KEEP_POOLS,)),
    ("cluster.x-k8s.io", "Cluster"): DataKind("the whole cluster that it represents"),
    ("elasticsearch.k8s.elastic.co", "Elasticsearch"): DataKind(
        retained_by=(_set("spec.volumeClaimDeletePolicy", "DeleteOnScaledownOnly"),),
        stays_in_namespace=True,
        grow_only=("spec.nodeSets.*.volumeClaimTemplates.*.spec.resources.requests.storage",),
    ),
    kinds.EXTERNAL_SECRET: _GENERATED_SECRET,
    ("external-secrets.io", "ClusterExternalSecret"): _owning(_GENERATED_SECRET),
    ("external-secrets.io", "ClusterPushSecret"): _owning(_PUSHED_SECRET),
    ("external-secrets.io", "PushSecret"): _PUSHED_SECRET,
    kinds.FLUX_INSTANCE: DataKind(
        "Flux's controllers and CRDs, so every source, Kustomization and HelmRelease",
        retained_by=(_set(_NOTE + "fluxcd.controlplane.io/reconcile", "disabled"),),
        free_fields=("spec.distribution.version", "spec.distribution.artifact"),
    ),
    ("grafana.integreatly.org", "GrafanaFolder"): DataKind(
        "what people made in that folder", is_sure=_never
    ),
    ("hnc.x-k8s.io", "SubnamespaceAnchor"): DataKind("its Namespace"),
    ("infra.contrib.fluxcd.io", "Terraform"): DataKind(
        "everything that it provisioned",
        _may_be("spec.destroyResourcesOnDeletion", True),
        destroyed_by=(_turns_on(_set("spec.destroy", True), "which destroys what it provisioned"),),
    ),
    ("k8s.mariadb.com", "Database"): DataKind(retained_by=(_set("spec.cleanupPolicy", "Skip"),)),
    ("k8s.mariadb.com", "MariaDB"): DataKind(grow_only=("spec.storage.size",)),
    ("kafka.strimzi.io", "Kafka"): _kafka("spec.kafka", "spec.zookeeper"),
    ("kafka.strimzi.io", "KafkaNodePool"): _kafka("spec"),
    ("kafka.strimzi.io", "KafkaTopic"): DataKind(
        retained_by=(_set(_NOTE + "strimzi.io/managed", "false"),)
    ),
    ("kyverno.io", "ClusterPolicy"): _GENERATING_POLICY,
    ("kyverno.io", "Policy"): _GENERATING_POLICY,
    ("postgresql.cnpg.io", "Cluster"): DataKind(
        grow_only=("spec.storage.size", "spec.walStorage.size", "spec.tablespaces.*.storage.size"),
        free_fields=("spec.description", "spec.monitoring.enablePodMonitor"),
    ),
    ("postgresql.cnpg.io", "Database"): DataKind(
        "the database",
        _may_be("spec.databaseReclaimPolicy", "delete"),
        destroyed_by=(_turns_on(_set("spec.ensure", "absent"), "which drops the database"),),
    ),
    ("postgresql.cnpg.io", "ScheduledBackup"): DataKind(
        "its Backups and the snapshots that they own",
        _may_be("spec.backupOwnerReference", "self"),
        is_sure=_never,
    ),
    kinds.SNAPSHOT: DataKind("the snapshot"),
    kinds.SNAPSHOT_CONTENT: DataKind("the snapshot", _may_be("spec.deletionPolicy", "Delete")),
    ("volsync.backube", "ReplicationDestination"): DataKind(
        "the claim that it provisioned", _provisions_claim, is_sure=_never
    ),
}

_FAMILIES: Mapping[str, DataKind] = {
    ".services.k8s.aws": _cloud(_set(_NOTE + "services.k8s.aws/deletion-policy", "retain")),
    ".cnrm.cloud.google.com": _cloud(
        _set(_NOTE + "cnrm.cloud.google.com/deletion-policy", "abandon"),
        only_if=lambda body: not group_kind(body)[0].startswith(("core.", "customize.")),
    ),
    # Other Azure products share the suffix, but do not date their versions.
    ".azure.com": _cloud(
        _set(_NOTE + "serviceoperator.azure.com/reconcile-policy", "detach-on-delete", "skip"),
        only_if=lambda body: "20" in str(body.get("apiVersion")).partition("/")[2],
    ),
    # Crossplane's providers choose their own groups, so any group may be one's.
    "": _cloud(
        Switch("spec.deletionPolicy: Orphan", _orphans),
        Switch("spec.managementPolicies", _may_not_delete),
        only_if=_is_managed_resource,
    ),
}
"""Operators with a kind for each cloud resource, by the end of their groups."""

_EMBEDDING = (
    DataKind("the PVCs that its operator made for it", lambda body: bool(embedded_claims(body))),
    DataKind("the objects with data that its operator made for it", _embeds_data_owner),
)
"""For any other custom resource. An operator usually makes itself the owner of what it makes."""


def data_kind(body: Body) -> DataKind | None:
    """Find the object's row, even if that makes it mere configuration as it stands."""
    kind = group_kind(body)
    if kind in DATA_KINDS or kind[0] in kinds.BUILT_IN_GROUPS:
        return DATA_KINDS.get(kind)
    families = (row for suffix, row in _FAMILIES.items() if kind[0].endswith(suffix))
    return next((row for row in (*families, *_EMBEDDING) if row.only_if(body)), None)


def holds_data(body: Body, more_kinds: Collection[GroupKind] = ()) -> bool:
    """Tell whether the object stands for data, retained or not. Namespaces and releases aside."""
    kind = group_kind(body)
    if kind in more_kinds:
        return True
    if kind in (kinds.NAMESPACE, kinds.HELM_RELEASE):
        return False
    row, durability = data_kind(body), durability_of(body)
    is_listed = row and row.only_if(body) and row.is_sure(body)
    return bool(is_listed or (durability and durability.is_kept))


def retaining_switch(body: Body) -> Switch | None:
    """Find the object's own setting under which its data outlives it."""
    row = data_kind(body)
    return next((switch for switch in row.retained_by if switch.is_on(body)), None) if row else None


def leaves_data_in_namespace(body: Body) -> bool:
    """Tell whether its data outlives the object, but not the object's Namespace."""
    row = data_kind(body)
    return bool(row and row.stays_in_namespace and retaining_switch(body) and holds_data(body))


def destroying_edits(old: Body, new: Body) -> list[str]:
    row = data_kind(old)
    return [effect for edit in row.destroyed_by for effect in edit(old, new)] if row else []


def resized(old: Body, new: Body) -> Iterator[tuple[str, bool]]:
    """List each grow-only size that changes, and whether it shrinks."""
    row = data_kind(old)
    if row is None:
        return
    for pattern in row.grow_only:
        wanted = values_at(new, pattern)
        for path, was in values_at(old, pattern).items():
            before, after = parse_quantity(was), parse_quantity(wanted.get(path))
            if before is not None and after is not None and was != wanted[path]:
                yield path, after < before
