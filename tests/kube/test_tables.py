"""The tables of data kinds, volumes and references."""

import pytest

from render.kube.data import data_kind, destroying_edits, holds_data, retaining_switch
from render.kube.databases import major_upgrades
from render.kube.references import references
from render.kube.volumes import Volumes
from tests.support.trees import claim, edited, pod, release, storage_class, thing, workload

GOES, STAYS, NO_DATA = "goes", "stays", "no data"


def custom(kind, notes=None, **spec):
    api_version, _, name = kind.rpartition("/")
    return thing(api_version, name, "one", notes, spec=spec)


def pool(replicas=3, ids=(0,), **volume):
    volumes = [{"id": id, "type": "persistent-claim"} | volume for id in ids]
    storage = {"type": "jbod", "volumes": volumes}
    return custom("kafka.strimzi.io/v1/KafkaNodePool", replicas=replicas, storage=storage)


def generated(kind="Password", **spec):
    drawn = [{"sourceRef": {"generatorRef": {"kind": kind, "name": "one"}}}]
    return custom("external-secrets.io/v1/ExternalSecret", dataFrom=drawn, **spec)


def everywhere(body):
    return custom("external-secrets.io/v1/ClusterExternalSecret", externalSecretSpec=body["spec"])


CLUSTER_PUSH = "external-secrets.io/v1alpha1/ClusterPushSecret"
BUCKET = "s3.aws.upbound.io/v1beta1/Bucket"
TERRAFORM = "infra.contrib.fluxcd.io/v1alpha2/Terraform"
DATABASE = "postgresql.cnpg.io/v1/Database"
CERTIFICATE = "cert-manager.io/v1/Certificate"
GRAFANA = "grafana.integreatly.org/v1beta1/Grafana"
PROMETHEUS = "monitoring.coreos.com/v1/Prometheus"
DISK = {"resources": {"requests": {"storage": "10Gi"}}}
CEPH = "ceph.rook.io/v1/CephCluster"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (custom(BUCKET, forProvider={}), GOES),
        (custom(BUCKET, forProvider={}, deletionPolicy="Orphan"), STAYS),
        (custom(BUCKET, forProvider={}, managementPolicies=["Observe"]), STAYS),
        (custom(BUCKET, forProvider={}, managementPolicies=["*"]), GOES),
        (custom(BUCKET, forProvider={}, deletionPolicy="Orphan", managementPolicies=["*"]), STAYS),
        (
            custom(BUCKET, forProvider={}, deletionPolicy="Orphan", managementPolicies=["Delete"]),
            GOES,
        ),
        (custom("aws.upbound.io/v1beta1/ProviderConfig"), NO_DATA),
        (custom("s3.services.k8s.aws/v1/Bucket"), GOES),
        (
            custom("s3.services.k8s.aws/v1/Bucket", {"services.k8s.aws/deletion-policy": "retain"}),
            STAYS,
        ),
        (custom("sql.cnrm.cloud.google.com/v1beta1/SQLInstance"), GOES),
        (custom("core.cnrm.cloud.google.com/v1beta1/ConfigConnector"), NO_DATA),
        (custom("storage.azure.com/v1api20230101/StorageAccount"), GOES),
        (custom("karpenter.azure.com/v1beta1/AKSNodeClass"), NO_DATA),
        (custom(TERRAFORM), NO_DATA),
        (custom(TERRAFORM, destroyResourcesOnDeletion=True), GOES),
        (custom(DATABASE), NO_DATA),
        (custom("k8s.mariadb.com/v1alpha1/Database", cleanupPolicy="Skip"), STAYS),
        (custom("capsule.clastix.io/v1beta2/Tenant"), GOES),
        (custom(GRAFANA, persistentVolumeClaim={"spec": DISK}), GOES),
        (custom(GRAFANA, nodes=[{"storage": DISK}]), GOES),
        (custom(GRAFANA), NO_DATA),
        (custom(GRAFANA, persistence=DISK | {"enabled": False}), NO_DATA),
        (
            custom(GRAFANA, volumes=[{"ephemeral": {"volumeClaimTemplate": {"spec": DISK}}}]),
            NO_DATA,
        ),
        (custom(GRAFANA, resources={"requests": {"ephemeral-storage": "1Gi"}}), NO_DATA),
        (custom("argoproj.io/v1alpha1/CronWorkflow", claims=[{"spec": DISK}]), NO_DATA),
        (release(values={"persistence": DISK}), NO_DATA),
        (custom(PROMETHEUS), NO_DATA),
        (custom(PROMETHEUS, storage={"volumeClaimTemplate": {"spec": DISK}}), STAYS),
        (
            custom(
                PROMETHEUS,
                storage={"volumeClaimTemplate": {"spec": DISK}},
                persistentVolumeClaimRetentionPolicy={"whenDeleted": "Delete"},
            ),
            GOES,
        ),
        (custom("example.com/v1/Bundle", manifests=[custom(BUCKET, forProvider={})]), GOES),
        (custom("example.com/v1/Bundle", manifests=[workload()]), NO_DATA),
        (custom("example.com/v1/Bundle", of={"apiVersion": "v1", "kind": "Namespace"}), NO_DATA),
        (pool(), STAYS),
        (pool(deleteClaim=True), GOES),
        (pool(type="ephemeral"), GOES),
        (generated(refreshInterval="0"), GOES),
        (everywhere(generated(refreshInterval="0")), GOES),
        (everywhere(generated(refreshInterval="0", target={"creationPolicy": "Orphan"})), STAYS),
        (everywhere(generated(refreshInterval="1h")), NO_DATA),
        (custom(CLUSTER_PUSH, pushSecretSpec={"deletionPolicy": "Delete"}), GOES),
        (custom(CLUSTER_PUSH, pushSecretSpec={}), NO_DATA),
        (generated(refreshPolicy="CreatedOnce", target={"creationPolicy": "Orphan"}), STAYS),
        (generated(refreshInterval="0", target={"creationPolicy": "CreateOrMerge"}), STAYS),
        (generated(refreshInterval="87600h"), GOES),
        (generated(refreshInterval="1h"), NO_DATA),
        (generated("ECRAuthorizationToken", refreshInterval="0"), NO_DATA),
    ],
)
def test_what_a_deletion_does_to_the_data(body, expected):
    found = STAYS if retaining_switch(body) else GOES
    assert (found if holds_data(body) else NO_DATA) == expected


@pytest.mark.parametrize(
    ("old", "new", "destroys"),
    [
        (pool(deleteClaim=True), pool(0, deleteClaim=True), True),
        (pool(deleteClaim=True), pool(4, deleteClaim=True), False),
        (pool(), pool(0), False),
        (pool(ids=(0, 1), deleteClaim=True), pool(ids=(1,), deleteClaim=True), True),
        (pool(ids=(0, 1), deleteClaim=True), pool(ids=(1, 0), deleteClaim=True), False),
        (custom(TERRAFORM), custom(TERRAFORM, destroy=True), True),
        (custom(TERRAFORM, destroy=True), custom(TERRAFORM, destroy=True, path="a"), False),
        (custom(DATABASE), custom(DATABASE, ensure="absent"), True),
        (custom(CEPH), custom(CEPH, cleanupPolicy={"confirmation": "yes-really"}), True),
        (custom(CEPH), custom(CEPH, cleanupPolicy={"confirmation": ""}), False),
    ],
)
def test_which_edits_destroy(old, new, destroys):
    assert bool(destroying_edits(old, new)) == destroys


def volume(policy="Retain", **spec):
    spec = {"persistentVolumeReclaimPolicy": policy, "storageClassName": "standard"} | spec
    return thing("v1", "PersistentVolume", "disk", namespace=None, spec=spec)


@pytest.mark.parametrize(
    ("subject", "others", "retainer"),
    [
        (claim(volumeName="disk"), [volume()], "disk"),
        (claim(volumeName="disk"), [volume(), volume("Delete")], None),
        (claim(volumeName="other"), [volume(), storage_class(reclaimPolicy="Retain")], None),
        (claim(), [volume(claimRef={"namespace": "data", "name": "pg"}), storage_class()], "disk"),
        (claim(), [volume(claimRef={"namespace": "data", "name": "other"})], None),
        (claim(), [volume()], "disk"),
        (claim(), [volume(), claim("rival")], None),
        (claim(), [volume(), storage_class()], None),
        (claim(), [storage_class(reclaimPolicy="Retain")], "standard"),
        (claim(storageClassName=None), [storage_class(reclaimPolicy="Retain")], None),
    ],
)
def test_a_claim_is_retained_only_if_all_that_it_may_be_bound_to_is(subject, others, retainer):
    found = Volumes([subject, *others]).retainer(subject)
    assert (found and found.name) == retainer


@pytest.mark.parametrize(("policy", "retainer"), [("Retain", "x"), ("Delete", None)])
def test_a_snapshot_is_retained_by_its_content_or_else_by_its_class(policy, retainer):
    api = "snapshot.storage.k8s.io/v1"
    content = thing(api, "VolumeSnapshotContent", "x", None, None, spec={"deletionPolicy": policy})
    its_class = thing(api, "VolumeSnapshotClass", "x", None, None, deletionPolicy=policy)
    named = custom(f"{api}/VolumeSnapshot", source={"volumeSnapshotContentName": "x"})
    made = custom(f"{api}/VolumeSnapshot", volumeSnapshotClassName="x")
    bound = made | {"status": {"boundVolumeSnapshotContentName": "x"}}
    found = [
        Volumes([content]).retainer(named),
        Volumes([its_class]).retainer(made),
        Volumes([its_class | {"deletionPolicy": "Retain"}], [bound, content]).retainer(made),
    ]
    assert [one and one.name for one in found] == [retainer] * 3


@pytest.mark.parametrize(
    ("rule", "goes"),
    [
        ({"synchronize": True}, True),
        ({"synchronize": False}, False),
        ({"synchronize": True, "orphanDownstreamOnPolicyDelete": True}, False),
    ],
)
def test_a_policy_may_take_along_what_it_generated(rule, goes):
    policy = custom("kyverno.io/v1/Policy", rules=[{"generate": {"data": {"a": 1}} | rule}])
    assert data_kind(policy).only_if(policy) is goes


def test_a_release_names_things_in_its_own_namespace_and_in_its_target():
    values = {
        "persistence": {"a": {"existingClaim": "a"}, "b": {"enabled": False, "existingClaim": "b"}},
        "auth": {"existingSecret": "e", "secretKey": "f"},
        "envFrom": [{"secretRef": {"name": "c"}}, {"secretRef": {"name": "d", "optional": True}}],
    }
    body = release(
        chart=None,
        targetNamespace="shop",
        values=values,
        chartRef={"kind": "OCIRepository", "name": "wiki"},
        valuesFrom=[{"kind": "ConfigMap", "name": "more"}],
        dependsOn=[{"name": "db", "namespace": "store"}],
    )
    assert {str(found.target) for found in references(body)} == {
        "PersistentVolumeClaim/shop/a",
        "Secret/shop/c",
        "Secret/shop/e",
        "OCIRepository/data/wiki",
        "ConfigMap/data/more",
        "HelmRelease/store/db",
    }


def test_a_certificate_does_not_need_the_secret_that_it_writes():
    assert list(references(custom(CERTIFICATE, secretName="tls"))) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (custom(CERTIFICATE, issuerRef={"name": "a"}), "Issuer/data/a"),
        (
            custom(
                "cert-manager.io/v1/Certificate", issuerRef={"kind": "ClusterIssuer", "name": "a"}
            ),
            "ClusterIssuer/a",
        ),
        (generated(secretStoreRef={"name": "a"}), "SecretStore/data/a"),
        (thing("v1", "ServiceAccount", "one", imagePullSecrets=[{"name": "a"}]), "Secret/data/a"),
        (edited(workload(), "spec.template.spec.serviceAccount", "a"), "ServiceAccount/data/a"),
    ],
)
def test_references_of_other_forms(body, expected):
    assert [str(found.target) for found in references(body)] == [expected]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "registry.example.com:5000/library/postgres:16.2-alpine@sha256:ab",
            "postgres:17",
            [("PostgreSQL", "16", "17")],
        ),
        ("postgres:14", "timescale/timescaledb:2.14-pg15", [("PostgreSQL", "14", "15")]),
        ("postgres:9.5.1", "postgres:9.6", [("PostgreSQL", "9.5", "9.6")]),
        ("postgres:16.1", "postgres:16.2", []),
        ("mysql:8.0.36", "mysql:8.4.0", [("MySQL", "8.0", "8.4")]),
        ("mysql:8", "mysql:8.4.0", []),
        ("mongo:4.2", "mongo:4.4", [("MongoDB", "4.2", "4.4")]),
        ("mongo:4.2", "mongo:latest", []),
        ("pgautoupgrade/pgautoupgrade:16", "pgautoupgrade/pgautoupgrade:17", []),
        ("example/postgres-exporter:16", "example/postgres-exporter:17", []),
    ],
)
def test_a_major_upgrade_counts_only_over_a_claim(old, new, expected):
    for mounts, upgrades in (("pg", expected), (None, [])):
        bodies = (workload(template=pod(mounts=mounts, image=image)) for image in (old, new))
        assert list(major_upgrades(*bodies)) == upgrades
