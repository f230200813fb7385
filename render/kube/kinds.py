"""What we know about kinds, in tables that the rules and the prediction share."""

from collections.abc import Collection, Mapping

from render.kube.marks import standing_of
from render.kube.objects import Body, GroupKind, dig, group_kind

NAMESPACE = ("", "Namespace")
CLAIM = ("", "PersistentVolumeClaim")
VOLUME = ("", "PersistentVolume")
SECRET = ("", "Secret")
CONFIG_MAP = ("", "ConfigMap")
DEPLOYMENT = ("apps", "Deployment")
STATEFUL_SET = ("apps", "StatefulSet")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")


def _table(kinds_by_group: Mapping[str, str]) -> frozenset[GroupKind]:
    return frozenset(
        (group, kind) for group, kinds in kinds_by_group.items() for kind in kinds.split()
    )


BUILT_IN_GROUPS = frozenset(
    {"", "apps", "autoscaling", "batch", "policy"}
    | {
        f"{name}.k8s.io"
        for name in (
            "admissionregistration",
            "apiextensions",
            "apiregistration",
            "certificates",
            "coordination",
            "discovery",
            "flowcontrol.apiserver",
            "networking",
            "node",
            "rbac.authorization",
            "resource",
            "scheduling",
            "storage",
        )
    }
)

CLUSTER_SCOPED = _table(
    {
        "": "Namespace Node PersistentVolume",
        "admissionregistration.k8s.io": """MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
            MutatingWebhookConfiguration ValidatingAdmissionPolicy
            ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration""",
        "apiextensions.k8s.io": "CustomResourceDefinition",
        "apiregistration.k8s.io": "APIService",
        "certificates.k8s.io": "CertificateSigningRequest ClusterTrustBundle",
        "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
        "networking.k8s.io": "IngressClass IPAddress ServiceCIDR",
        "node.k8s.io": "RuntimeClass",
        "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
        "resource.k8s.io": "DeviceClass ResourceSlice",
        "scheduling.k8s.io": "PriorityClass",
        "storage.k8s.io": """CSIDriver CSINode StorageClass VolumeAttachment
            VolumeAttributesClass""",
        "cert-manager.io": "ClusterIssuer",
        "cilium.io": """CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPPeerConfig
            CiliumBGPPeeringPolicy CiliumClusterwideNetworkPolicy CiliumL2AnnouncementPolicy
            CiliumLoadBalancerIPPool""",
        "external-secrets.io": "ClusterExternalSecret ClusterPushSecret ClusterSecretStore",
        "gateway.networking.k8s.io": "GatewayClass",
        "karpenter.sh": "NodePool",
        "kyverno.io": "ClusterCleanupPolicy ClusterPolicy",
        "postgresql.cnpg.io": "ClusterImageCatalog",
        "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
        "trust.cert-manager.io": "Bundle",
    }
)

DATA_KINDS = _table(
    {
        "": "PersistentVolumeClaim",
        "apiextensions.k8s.io": "CustomResourceDefinition",
        "acid.zalan.do": "postgresql",
        "cassandra.datastax.com": "CassandraDatacenter",
        "ceph.rook.io": "CephBlockPool CephCluster CephFilesystem CephObjectStore",
        "clickhouse.altinity.com": "ClickHouseInstallation",
        "crdb.cockroachlabs.com": "CrdbCluster",
        "elasticsearch.k8s.elastic.co": "Elasticsearch",
        "k8s.mariadb.com": "Database MariaDB",
        "kafka.strimzi.io": "Kafka KafkaNodePool KafkaTopic",
        "longhorn.io": "Volume",
        "minio.min.io": "Tenant",
        "moco.cybozu.com": "MySQLCluster",
        "mongodb.com": "MongoDB",
        "mongodbcommunity.mongodb.com": "MongoDBCommunity",
        "mysql.oracle.com": "InnoDBCluster",
        "objectbucket.io": "ObjectBucketClaim",
        "opensearch.opster.io": "OpenSearchCluster",
        "pgv2.percona.com": "PerconaPGCluster",
        "postgres-operator.crunchydata.com": "PostgresCluster",
        "postgresql.cnpg.io": "Cluster",
        "psmdb.percona.com": "PerconaServerMongoDB",
        "pxc.percona.com": "PerconaXtraDBCluster",
        "rabbitmq.com": "RabbitmqCluster",
        "scylla.scylladb.com": "ScyllaCluster",
    }
)


def owns_data(body: Body, more_kinds: Collection[GroupKind] = ()) -> bool:
    """Whether deleting the object deletes data. Namespaces and releases are judged apart."""
    kind = group_kind(body)
    if kind in DATA_KINDS or kind in more_kinds:
        return True
    if kind in (NAMESPACE, HELM_RELEASE):
        return False
    if kind == VOLUME and dig(body, "spec", "persistentVolumeReclaimPolicy") not in (
        None,
        "Retain",
    ):
        return True  # the API server gives a volume that names no policy Retain
    retention = dig(body, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
    if kind == STATEFUL_SET and retention == "Delete":
        return True
    standing = standing_of(body)
    return standing is not None and standing.is_kept
