"""What we know about kinds, in tables that the rules and the prediction share."""

from collections.abc import Collection, Mapping

from render.kube.marks import standing_of
from render.kube.objects import Body, GroupKind, dig, group_kind

NAMESPACE = ("", "Namespace")
CLAIM = ("", "PersistentVolumeClaim")
VOLUME = ("", "PersistentVolume")
SECRET = ("", "Secret")
CONFIG_MAP = ("", "ConfigMap")
SERVICE = ("", "Service")
JOB = ("batch", "Job")
STORAGE_CLASS = ("storage.k8s.io", "StorageClass")
DEPLOYMENT = ("apps", "Deployment")
STATEFUL_SET = ("apps", "StatefulSet")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
SOURCE_GROUP = "source.toolkit.fluxcd.io"
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")
RESOURCE_SET = ("fluxcd.controlplane.io", "ResourceSet")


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

NAMESPACED = _table(
    {
        "": """ConfigMap LimitRange PersistentVolumeClaim Pod ResourceQuota Secret Service
            ServiceAccount""",
        "apps": "DaemonSet Deployment StatefulSet",
        "autoscaling": "HorizontalPodAutoscaler",
        "batch": "CronJob Job",
        "helm.toolkit.fluxcd.io": "HelmRelease",
        "networking.k8s.io": "Ingress NetworkPolicy",
        "policy": "PodDisruptionBudget",
        "rbac.authorization.k8s.io": "Role RoleBinding",
    }
)
"""Common kinds that are sure to need a namespace."""

ALL_KINDS_OF: Mapping[str, frozenset[str]] = {
    group: frozenset(kinds.split())
    for group, kinds in {
        "": """ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume
            PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret
            Service ServiceAccount""",
        "apps": "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
        "batch": "CronJob Job",
        "helm.toolkit.fluxcd.io": "HelmRelease",
        "kustomize.toolkit.fluxcd.io": "Kustomization",
        "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding Role RoleBinding",
    }.items()
}
"""Groups in which any other kind is a typo."""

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

STATELESS_GROUPS = frozenset(
    """acme.cert-manager.io autoscaling.k8s.io bitnami.com cert-manager.io cilium.io
    external-secrets.io externaldns.k8s.io gateway.envoyproxy.io gateway.networking.k8s.io
    generators.external-secrets.io image.toolkit.fluxcd.io k8s.cni.cncf.io keda.sh kyverno.io
    metallb.io networking.istio.io notification.toolkit.fluxcd.io security.istio.io
    source.extensions.fluxcd.io source.toolkit.fluxcd.io traefik.containo.us traefik.io
    trust.cert-manager.io upgrade.cattle.io""".split()  # noqa: SIM905
)
STATELESS_KINDS = _table(
    {
        "barmancloud.cnpg.io": "ObjectStore",
        "grafana.integreatly.org": "GrafanaDashboard GrafanaDatasource GrafanaFolder",
        "kustomize.toolkit.fluxcd.io": "Kustomization",
        "monitoring.coreos.com": """AlertmanagerConfig PodMonitor Probe PrometheusRule
            ScrapeConfig ServiceMonitor""",
        "postgresql.cnpg.io": "ClusterImageCatalog ImageCatalog Pooler ScheduledBackup",
        "snapshot.storage.k8s.io": "VolumeSnapshotClass",
        "volsync.backube": "ReplicationDestination ReplicationSource",
    }
)
"""Custom resources that hold configuration only, so that Git can always bring them back."""

IMMUTABLE_FIELDS: Mapping[GroupKind, Mapping[str, object]] = {
    CLAIM: {"spec.accessModes": None, "spec.selector": None, "spec.volumeMode": "Filesystem"},
    CRD: {"spec.scope": None, "spec.names.kind": None},
    DEPLOYMENT: {"spec.selector": None},
    JOB: {"spec.template": None, "spec.completionMode": "NonIndexed"},
    SECRET: {"type": "Opaque"},
    STATEFUL_SET: {
        "spec.selector": None,
        "spec.serviceName": None,
        "spec.podManagementPolicy": "OrderedReady",
        "spec.volumeClaimTemplates": None,
    },
    STORAGE_CLASS: {
        "provisioner": None,
        "parameters": None,
        "reclaimPolicy": "Delete",
        "volumeBindingMode": "Immediate",
    },
    VOLUME: {"spec.volumeMode": "Filesystem"},
    ("apps", "DaemonSet"): {"spec.selector": None},
    ("networking.k8s.io", "IngressClass"): {"spec.controller": None},
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"): {"roleRef": None},
    ("rbac.authorization.k8s.io", "RoleBinding"): {"roleRef": None},
    ("scheduling.k8s.io", "PriorityClass"): {"value": None},
}
"""Fields that no update may change, each with the value that its absence stands for."""

VOLUME_SOURCES = frozenset({"cephfs", "csi", "fc", "hostPath", "iscsi", "local", "nfs", "rbd"})

NAME_LIMITS: Mapping[GroupKind, int] = {
    ("batch", "CronJob"): 52,
    JOB: 63,
    NAMESPACE: 63,
    SERVICE: 63,
    STATEFUL_SET: 63,
}


def stage_of(kind: GroupKind) -> int:
    """Mirrors ssa's ApplyAllStaged: definitions, then classes, then the rest."""
    if kind in (CRD, NAMESPACE, ("rbac.authorization.k8s.io", "ClusterRole")):
        return 0
    return 1 if kind[1].endswith("Class") else 2


def is_known(kind: GroupKind) -> bool:
    """Whether we know what deleting an object of this kind does."""
    return (
        kind[0] in BUILT_IN_GROUPS
        or kind[0] in STATELESS_GROUPS
        or kind in STATELESS_KINDS
        or kind in DATA_KINDS
    )


_EMPTY_JSON, _LINE_FEED = "e30=", "Cg=="

PLACEHOLDERS: Mapping[str, Mapping[str, str]] = {
    "kubernetes.io/tls": {"tls.crt": "", "tls.key": ""},
    "kubernetes.io/dockerconfigjson": {".dockerconfigjson": _EMPTY_JSON},
    "kubernetes.io/dockercfg": {".dockercfg": _EMPTY_JSON},
    "kubernetes.io/basic-auth": {"username": "", "password": ""},
    "kubernetes.io/ssh-auth": {"ssh-privatekey": _LINE_FEED},
}
"""The least that the API server accepts in a Secret of each type."""
BLANK_VALUES = frozenset(value for keys in PLACEHOLDERS.values() for value in keys.values())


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
