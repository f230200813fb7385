"""What we know about kinds, in tables that the rules and the prediction share."""

from collections.abc import Mapping

from render.kube.objects import GroupKind

NAMESPACE = ("", "Namespace")
CLAIM = ("", "PersistentVolumeClaim")
VOLUME = ("", "PersistentVolume")
SECRET = ("", "Secret")
CONFIG_MAP = ("", "ConfigMap")
SERVICE = ("", "Service")
SERVICE_ACCOUNT = ("", "ServiceAccount")
AUTOSCALER = ("autoscaling", "HorizontalPodAutoscaler")
JOB = ("batch", "Job")
CRON_JOB = ("batch", "CronJob")
STORAGE_CLASS = ("storage.k8s.io", "StorageClass")
DEPLOYMENT = ("apps", "Deployment")
STATEFUL_SET = ("apps", "StatefulSet")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
SOURCE_GROUP = "source.toolkit.fluxcd.io"
ARTIFACT_GENERATOR = ("source.extensions.fluxcd.io", "ArtifactGenerator")
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")
RESOURCE_SET = ("fluxcd.controlplane.io", "ResourceSet")
INPUT_PROVIDER = ("fluxcd.controlplane.io", "ResourceSetInputProvider")
FLUX_INSTANCE = ("fluxcd.controlplane.io", "FluxInstance")
EXTERNAL_SECRET = ("external-secrets.io", "ExternalSecret")
SEALED_SECRET = ("bitnami.com", "SealedSecret")
SNAPSHOT = ("snapshot.storage.k8s.io", "VolumeSnapshot")
SNAPSHOT_CLASS = ("snapshot.storage.k8s.io", "VolumeSnapshotClass")
SNAPSHOT_CONTENT = ("snapshot.storage.k8s.io", "VolumeSnapshotContent")


def table(kinds_by_group: Mapping[str, str]) -> frozenset[GroupKind]:
    return frozenset(
        (group, kind) for group, kinds in kinds_by_group.items() for kind in kinds.split()
    )


BUILT_IN_GROUPS = frozenset(
    {"", "apps", "autoscaling", "batch", "extensions", "policy"}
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

BUILT_IN_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")

CLUSTER_SCOPED = table(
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
        "capsule.clastix.io": "Tenant",
        "cert-manager.io": "ClusterIssuer",
        "cilium.io": """CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPPeerConfig
            CiliumBGPPeeringPolicy CiliumClusterwideNetworkPolicy CiliumL2AnnouncementPolicy
            CiliumLoadBalancerIPPool""",
        "external-secrets.io": "ClusterExternalSecret ClusterPushSecret ClusterSecretStore",
        "gateway.networking.k8s.io": "GatewayClass",
        "generators.external-secrets.io": "ClusterGenerator",
        "groupsnapshot.storage.k8s.io": "VolumeGroupSnapshotClass VolumeGroupSnapshotContent",
        "karpenter.sh": "NodePool",
        "kyverno.io": "ClusterCleanupPolicy ClusterPolicy",
        "postgresql.cnpg.io": "ClusterImageCatalog",
        "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
        "trust.cert-manager.io": "Bundle",
    }
)

NAMESPACED = table(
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

SETTLED_GROUPS = frozenset({"", "apps", "batch", "extensions", "rbac.authorization.k8s.io"})
"""Built-in groups in which a kind that we do not know is a typo."""

LOOSELY_NAMED_GROUPS = BUILT_IN_GROUPS - {"", "apps", "batch"}
"""Groups in which some kinds take names that are no DNS names, such as `system:reader`."""

STATELESS_GROUPS = frozenset(
    """acme.cert-manager.io autoscaling.k8s.io bitnami.com cert-manager.io cilium.io
    external-secrets.io externaldns.k8s.io gateway.envoyproxy.io gateway.networking.k8s.io
    generators.external-secrets.io image.toolkit.fluxcd.io k8s.cni.cncf.io keda.sh kyverno.io
    metallb.io networking.istio.io notification.toolkit.fluxcd.io security.istio.io
    source.extensions.fluxcd.io source.toolkit.fluxcd.io traefik.containo.us traefik.io
    trust.cert-manager.io upgrade.cattle.io""".split()  # noqa: SIM905
)
STATELESS_KINDS = table(
    {
        "actions.github.com": "AutoscalingRunnerSet",
        "argoproj.io": "ClusterWorkflowTemplate CronWorkflow WorkflowTemplate",
        "barmancloud.cnpg.io": "ObjectStore",
        "fluxcd.controlplane.io": "ResourceSet ResourceSetInputProvider",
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
    CRON_JOB: 52,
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
    """Tell whether we know that the kind holds no data, unless `kube/data.py` says it does."""
    return kind[0] in BUILT_IN_GROUPS or kind[0] in STATELESS_GROUPS or kind in STATELESS_KINDS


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
