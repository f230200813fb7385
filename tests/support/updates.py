"""Updates and the API server's answer. The model and the real server are both held to this."""

from tests.support.trees import (
    claim,
    config,
    definition,
    edited,
    pod,
    secret,
    stateful_set,
    storage_class,
    thing,
    workload,
)

ACCEPTED, INVALID, REFUSED = "accepted", "invalid", "refused"
"""Force answers only an invalid update by deleting the object."""
CLASSES = [storage_class(), storage_class("elastic", allowVolumeExpansion=True)]

_RBAC = "rbac.authorization.k8s.io"
_SOURCE = {"kind": "PersistentVolumeClaim", "name": "seed"}
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
_RECREATE = {"type": "Recreate"}


def _job(image="example/db:1", **spec):
    template = edited(pod(image=image), "spec.restartPolicy", "Never")
    return thing("batch/v1", "Job", "job", spec={"template": template} | spec)


def _cron_job(image):
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": _job(image)["spec"]}}
    return thing("batch/v1", "CronJob", "job", spec=spec)


def _service(**spec):
    return thing("v1", "Service", "db", spec={"ports": [{"port": 80}]} | spec)


def _binding(role, **reference):
    reference = {"kind": "ClusterRole", "name": role} | reference
    return thing(f"{_RBAC}/v1", "RoleBinding", "readers", roleRef=reference)


def _volume(**spec):
    usual = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "nfs": {"server": "nfs.example.com", "path": "/a"},
    }
    return thing("v1", "PersistentVolume", "volume", namespace=None, spec=usual | spec)


def _elastic(size):
    return claim(size=size, storageClassName="elastic")


def _own_class(**fields):
    return storage_class("own", **fields)


UPDATES = {
    "claim grows": (_elastic("2Gi"), _elastic("3Gi"), ACCEPTED),
    "claim grows on a fixed class": (claim(), claim(size="3Gi"), REFUSED),
    "claim grows without a class": (
        claim(storageClassName=""),
        claim(size="3Gi", storageClassName=""),
        REFUSED,
    ),
    "claim shrinks": (_elastic("2Gi"), _elastic("1Gi"), INVALID),
    "claim size respelled": (claim(), claim(size="2048Mi"), ACCEPTED),
    "claim class changes": (claim(), _elastic("2Gi"), INVALID),
    "claim class dropped": (claim(), claim(storageClassName=None), INVALID),
    "claim access modes": (claim(), claim(accessModes=["ReadWriteMany"]), INVALID),
    "claim volume mode": (claim(), claim(volumeMode="Block"), INVALID),
    "claim volume mode spelled out": (claim(), claim(volumeMode="Filesystem"), ACCEPTED),
    "claim selector added": (claim(), claim(selector={"matchLabels": {"a": "b"}}), INVALID),
    "claim volume changes": (claim(volumeName="one"), claim(volumeName="two"), INVALID),
    "claim volume dropped": (claim(volumeName="three"), claim(), INVALID),
    "claim source added": (claim(), claim(dataSourceRef=_SOURCE), INVALID),
    "claim source changes": (
        claim(dataSourceRef=_SOURCE),
        claim(dataSourceRef=_SOURCE | {"name": "x"}),
        INVALID,
    ),
    "claim source dropped": (claim(dataSourceRef=_SOURCE), claim(), ACCEPTED),
    "claim loses its size": (claim(), claim(resources=None), INVALID),
    "config value is a number": (config(), config(value=1), REFUSED),
    "secret value is not base64": (secret(), secret(data={"a": "plain text"}), REFUSED),
    "claim label too long": (claim(), claim(labels={"a": "x" * 64}), INVALID),
    "claim label": (claim(), claim(labels={"a": "x" * 63}), ACCEPTED),
    "deployment selector": (workload(), workload(app="other"), INVALID),
    "deployment template": (workload(), workload(mounts="pg"), ACCEPTED),
    "deployment labels off its selector": (workload(), workload(template=pod("other")), INVALID),
    "daemon set selector": (
        workload(kind="DaemonSet"),
        workload(kind="DaemonSet", app="x"),
        INVALID,
    ),
    "recreate after defaults": (workload(), workload(strategy=_RECREATE), INVALID),
    "recreate after one field": (
        workload(strategy={"rollingUpdate": {"maxSurge": 1}}),
        workload(strategy=_RECREATE),
        ACCEPTED,
    ),
    "recreate after an empty block": (
        workload(strategy={"rollingUpdate": {}}),
        workload(strategy=_RECREATE),
        ACCEPTED,
    ),
    "recreate after the type alone": (
        workload(strategy={"type": "RollingUpdate"}),
        workload(strategy=_RECREATE),
        INVALID,
    ),
    "recreate after both fields": (
        workload(strategy=_ROLLING),
        workload(strategy=_RECREATE),
        ACCEPTED,
    ),
    "rolling after recreate": (workload(strategy=_RECREATE), workload(strategy=_ROLLING), ACCEPTED),
    "stateful set size": (stateful_set(), stateful_set(size="6Gi"), INVALID),
    "stateful set size respelled": (stateful_set(), stateful_set(size="5120Mi"), ACCEPTED),
    "stateful set service": (stateful_set(), stateful_set(serviceName="other"), INVALID),
    "stateful set policy": (stateful_set(), stateful_set(podManagementPolicy="Parallel"), INVALID),
    "stateful set policy spelled out": (
        stateful_set(),
        stateful_set(podManagementPolicy="OrderedReady"),
        ACCEPTED,
    ),
    "stateful set retention": (
        stateful_set(),
        stateful_set(retention={"whenScaled": "Delete"}),
        ACCEPTED,
    ),
    "job template": (_job(), _job("example/db:2"), INVALID),
    "job completions": (_job(), _job(completions=2), INVALID),
    "job parallelism": (_job(completions=2), _job(completions=2, parallelism=2), ACCEPTED),
    "cron job template": (_cron_job("example/db:1"), _cron_job("example/db:2"), ACCEPTED),
    "service made headless": (_service(), _service(clusterIP="None"), INVALID),
    "service drops headless": (_service(clusterIP="None"), _service(), ACCEPTED),
    "service becomes a balancer": (
        _service(),
        _service(type="LoadBalancer", loadBalancerClass="a.io/b"),
        ACCEPTED,
    ),
    "balancer gains a class": (
        _service(type="LoadBalancer"),
        _service(type="LoadBalancer", loadBalancerClass="a.io/b"),
        INVALID,
    ),
    "secret type": (secret(), secret(type="example.com/other"), INVALID),
    "secret type spelled out": (secret(), secret(type="Opaque"), ACCEPTED),
    "secret loses a demanded key": (
        secret(type="kubernetes.io/ssh-auth", data={"ssh-privatekey": "eA=="}),
        secret(type="kubernetes.io/ssh-auth", data={"other": "eA=="}),
        INVALID,
    ),
    "frozen secret respelled": (
        secret(immutable=True, data={"a": "eA=="}),
        secret(immutable=True, stringData={"a": "x"}),
        ACCEPTED,
    ),
    "frozen config data": (config(immutable=True), config(immutable=True, value="2"), INVALID),
    "frozen config thawed": (config(immutable=True), config(), INVALID),
    "frozen config label": (
        config(immutable=True),
        config(immutable=True, labels={"a": "b"}),
        ACCEPTED,
    ),
    "config frozen with an edit": (config(), config(immutable=True, value="2"), ACCEPTED),
    "binding role": (_binding("view"), _binding("edit"), INVALID),
    "binding group spelled out": (_binding("view"), _binding("view", apiGroup=_RBAC), ACCEPTED),
    "class parameters": (_own_class(), _own_class(parameters={"a": "b"}), INVALID),
    "class reclaim policy": (_own_class(), _own_class(reclaimPolicy="Retain"), INVALID),
    "class reclaim policy spelled out": (
        _own_class(),
        _own_class(reclaimPolicy="Delete"),
        ACCEPTED,
    ),
    "class expansion": (_own_class(), _own_class(allowVolumeExpansion=True), ACCEPTED),
    "volume source": (_volume(), _volume(nfs={"server": "nfs.example.com", "path": "/b"}), INVALID),
    "volume capacity": (_volume(), _volume(capacity={"storage": "2Gi"}), ACCEPTED),
    "definition drops its stored version": (
        definition("example.com", "Widget"),
        definition("example.com", "Widget", version="v2"),
        INVALID,
    ),
}
