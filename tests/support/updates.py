"""Updates and the API server's answer. The model and the real server are both held to this."""

from tests.support.trees import (
    claim,
    config,
    definition,
    edited,
    namespace,
    pod,
    secret,
    stateful_set,
    storage_class,
    thing,
    workload,
)

ACCEPTED, INVALID, REFUSED = "accepted", "invalid", "refused"
"""Force answers only an invalid update by deleting the object."""

OLD_CLASS = "volume.beta.kubernetes.io/storage-class"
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


def _local_volume(node):
    host = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    return _volume(nodeAffinity={"required": {"nodeSelectorTerms": [{"matchExpressions": [host]}]}})


def _with_old_class(name):
    return claim(notes={OLD_CLASS: name}, storageClassName=None)


def _elastic(size):
    return claim(size=size, storageClassName="elastic")


def _own_class(**fields):
    return storage_class("own", **fields)


def _container(body, **fields):
    [container] = body["spec"]["template"]["spec"]["containers"]
    return edited(body, "spec.template.spec.containers", [container | fields])


def _security(label, value):
    return namespace("own", labels={f"pod-security.kubernetes.io/{label}": value})


def _role(**rule):
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]} | rule
    return thing(f"{_RBAC}/v1", "Role", "reader", rules=[rule])


def _defining(group="example.com", kind="Widget", **fields):
    spec = {"type": "object", "properties": fields}
    body = definition(group, kind)
    root = {"type": "object", "properties": {"spec": spec}}
    body["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": root}
    return body


def _queue(**spec):
    return thing("updates.example.com/v1", "Queue", "orders", spec={"disk": {"size": 1}} | spec)


_TEXT = {"type": "string"}
_DISK = {"size": {"x-kubernetes-int-or-string": True}, "tier": _TEXT | {"default": "hot"}}
QUEUES = _defining(
    "updates.example.com",
    "Queue",
    parts={"type": "integer", "minimum": 1},
    mode=_TEXT | {"enum": ["fast", "safe"]},
    zone=_TEXT | {"pattern": "^[a-z]+$", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
    disk={"type": "object", "required": ["size", "tier"], "properties": _DISK},
    tags={"type": "array", "items": _TEXT, "x-kubernetes-list-type": "set"},
    extra={"type": "object", "x-kubernetes-preserve-unknown-fields": True},
)
SETTING = [storage_class(), storage_class("elastic", allowVolumeExpansion=True), QUEUES]
"""What the cluster has before each update."""
_FROM_FIELD = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
_HUNGRY = {"requests": {"memory": "2Gi"}, "limits": {"memory": "1Gi"}}
_LIMITED = {"requests": {"storage": "2Gi"}, "limits": {"storage": "4Gi"}}

_MODE = {"name": "MODE", "value": "a"}
_ALIAS = {"type": "ExternalName", "externalName": "db.example.com"}
_PORT = {"containerPort": 53}
UPDATES = {
    "variable given twice": (workload(), _container(workload(), env=[_MODE, _MODE]), REFUSED),
    "port given twice": (
        workload(),
        _container(workload(), ports=[_PORT, _PORT | {"protocol": "TCP"}]),
        REFUSED,
    ),
    "one port for two protocols": (
        workload(),
        _container(workload(), ports=[_PORT, _PORT | {"protocol": "UDP"}]),
        ACCEPTED,
    ),
    **{
        f"{service_type} Service gains {field}": (
            _service(**usual),
            _service(**usual | {field: value}),
            answer,
        )
        for service_type, usual, field, value, answer in [
            ("internal", {}, "ports", [{"port": 80, "nodePort": 30080}], INVALID),
            ("internal", {}, "allocateLoadBalancerNodePorts", False, INVALID),
            ("internal", {}, "externalTrafficPolicy", "Local", INVALID),
            ("internal", {}, "healthCheckNodePort", 30081, INVALID),
            ("internal", {}, "loadBalancerClass", "example.com/a", INVALID),
            ("internal", {}, "loadBalancerSourceRanges", ["192.0.2.0/24"], INVALID),
            (
                "reachable",
                {"externalIPs": ["192.0.2.1"]},
                "externalTrafficPolicy",
                "Local",
                ACCEPTED,
            ),
            ("node", {"type": "NodePort"}, "externalTrafficPolicy", "Local", ACCEPTED),
            ("alias", _ALIAS, "clusterIP", "None", INVALID),
            ("alias", _ALIAS, "ipFamilyPolicy", "SingleStack", INVALID),
        ]
    },
    "argument given twice": (workload(), _container(workload(), args=["-v", "-v"]), ACCEPTED),
    "custom set with an item twice": (_queue(), _queue(tags=["a", "a"]), REFUSED),
    "namespace level": (namespace("own"), _security("enforce", "baseline"), ACCEPTED),
    "namespace level misspelt": (namespace("own"), _security("warn", "basline"), INVALID),
    "namespace level empty": (namespace("own"), _security("enforce", ""), INVALID),
    "variable with two sources": (
        workload(),
        _container(workload(), env=[_FROM_FIELD | {"value": "a"}]),
        INVALID,
    ),
    "namespace level version": (namespace("own"), _security("audit-version", "1.30"), INVALID),
    "namespace label unknown": (namespace("own"), _security("enforced", "baseline"), ACCEPTED),
    "annotation key with a space": (config(), config(notes={"owned by": "a"}), INVALID),
    "annotation key in capitals": (config(), config(notes={"Example.COM/Owner": "a"}), ACCEPTED),
    "label key with two slashes": (config(), config(labels={"a/b/c": "d"}), INVALID),
    "label is a number": (config(), edited(config(value="2"), "metadata.labels.a", 1), ACCEPTED),
    "claim gains a limit": (claim(), claim(resources=_LIMITED), INVALID),
    "claim size is no quantity": (claim(), claim(size="2GB"), REFUSED),
    "unknown field is dropped": (workload(), workload(replica=2), ACCEPTED),
    "unknown field in a role": (_role(), _role(verb="get"), REFUSED),
    "role loses its verbs": (_role(), _role(verbs=None), INVALID),
    "replicas are text": (workload(), workload(replicas="2"), REFUSED),
    "variable is a boolean": (
        workload(),
        _container(workload(), env=[{"name": "A", "value": True}]),
        REFUSED,
    ),
    "request above its limit": (
        stateful_set(),
        _container(stateful_set(), resources=_HUNGRY),
        INVALID,
    ),
    "mount of a claim template": (
        stateful_set(),
        _container(stateful_set(), volumeMounts=[{"name": "data", "mountPath": "/a"}]),
        ACCEPTED,
    ),
    "mount of nothing": (
        workload(),
        _container(workload(), volumeMounts=[{"name": "data", "mountPath": "/a"}]),
        INVALID,
    ),
    "port name too long": (
        workload(),
        _container(workload(), ports=[{"name": "x" * 16, "containerPort": 80}]),
        INVALID,
    ),
    "pull policy misspelt": (workload(), _container(workload(), imagePullPolicy="always"), INVALID),
    "retention misspelt": (
        stateful_set(),
        stateful_set(retention={"whenScaled": "Keep"}),
        INVALID,
    ),
    "version that is gone": (
        _cron_job("example/db:1"),
        _cron_job("example/db:1") | {"apiVersion": "batch/v1beta1"},
        REFUSED,
    ),
    "definition gains a field": (_defining(a=_TEXT), _defining(a=_TEXT, b=_TEXT), ACCEPTED),
    "definition field has no type": (_defining(a=_TEXT), _defining(a={"title": "x"}), INVALID),
    "definition list has no items": (_defining(a=_TEXT), _defining(a={"type": "array"}), INVALID),
    "definition keyword unknown": (_defining(a=_TEXT), _defining(a=_TEXT | {"typ": "x"}), REFUSED),
    "resource fits": (_queue(), _queue(parts=2, mode="safe", extra={"any": [1]}), ACCEPTED),
    "resource field is null": (_queue(), _queue(zone=None), INVALID),
    "resource default is null": (_queue(), _queue(disk={"size": 2, "tier": None}), ACCEPTED),
    "resource field unknown": (_queue(), _queue(part=2), REFUSED),
    "resource field of another type": (_queue(), _queue(parts="2"), REFUSED),
    "resource field too small": (_queue(), _queue(parts=0), INVALID),
    "resource field not a choice": (_queue(), _queue(mode="slow"), INVALID),
    "resource field off its pattern": (_queue(), _queue(zone="A"), INVALID),
    "resource field missing": (_queue(), _queue(disk={"tier": "cold"}), INVALID),
    "resource field immutable": (_queue(zone="a"), _queue(zone="b"), INVALID),
    "resource field set at last": (_queue(), _queue(zone="b"), ACCEPTED),
    "resource version not served": (
        _queue(),
        _queue() | {"apiVersion": "updates.example.com/v2"},
        REFUSED,
    ),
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
    "volume moves to another node": (_local_volume("a"), _local_volume("b"), INVALID),
    "class annotation added": (claim(), claim(notes={OLD_CLASS: "fast"}), INVALID),
    "class annotation becomes the field": (_with_old_class("standard"), claim(), ACCEPTED),
    "class annotation becomes another class": (_with_old_class("fast"), claim(), INVALID),
    "annotations too large": (config(), config(notes={"a": "x" * 2**18}), INVALID),
    "headless load balancer": (
        _service(clusterIP="None"),
        _service(clusterIP="None", type="LoadBalancer"),
        INVALID,
    ),
    "recreate with a rolling update": (
        workload(),
        workload(strategy=_ROLLING | _RECREATE),
        INVALID,
    ),
    "container name in capitals": (workload(), _container(workload(), name="Db"), INVALID),
    "definition drops its stored version": (
        definition("example.com", "Widget"),
        definition("example.com", "Widget", version="v2"),
        INVALID,
    ),
}


ODD_VALUES = ("", " ", "a b", "A", "0", "-1", "1.5", 0, -1, 2**31, True, None, "x" * 300, "Recycle")


def _at(body, path):
    return body, lambda value: edited(body, path, value)


def _in_container(fields_with, **live):
    body = _container(stateful_set(), **live)
    return body, lambda value: _container(body, **fields_with(value))


def _noted(body, path, key):
    return body, lambda value: edited(body, path, {key: value})


_POD_NOTES = "spec.template.metadata.annotations"
SWEPT = {
    "label": _at(namespace("own"), "metadata.labels.a"),
    "security level": (namespace("own"), lambda value: _security("enforce", value)),
    "security version": (namespace("own"), lambda value: _security("warn-version", value)),
    "capacity": _at(_volume(), "spec.capacity.storage"),
    "reclaim policy": _at(
        _volume(nfs=None, hostPath={"path": "/"}), "spec.persistentVolumeReclaimPolicy"
    ),
    "mount options": (_volume(), lambda value: _volume(mountOptions=[value])),
    "replicas": _at(stateful_set(), "spec.replicas"),
    "retention": _at(stateful_set(), "spec.persistentVolumeClaimRetentionPolicy.whenScaled"),
    "pod label": _at(stateful_set(), "spec.template.metadata.labels.a"),
    "pod annotation": _noted(stateful_set(), _POD_NOTES, "example.com/a"),
    "pod cost": _noted(stateful_set(), _POD_NOTES, "controller.kubernetes.io/pod-deletion-cost"),
    "image": _in_container(lambda value: {"image": value}),
    "pull policy": _in_container(lambda value: {"imagePullPolicy": value}),
    "argument": _in_container(lambda value: {"args": [value]}),
    "variable": _in_container(
        lambda value: {"env": [{"name": "A", "value": value}]}, env=[{"name": "A", "value": "a"}]
    ),
    "variable with a source": _in_container(
        lambda value: {"env": [_FROM_FIELD | {"value": value}]}, env=[_FROM_FIELD]
    ),
    "request": _in_container(lambda value: {"resources": {"requests": {"cpu": value}}}),
    "limit": _in_container(lambda value: {"resources": {"limits": {"memory": value}}}),
    "description": (_defining(a=_TEXT), lambda value: _defining(a=_TEXT | {"description": value})),
    "new field": (
        _defining(a=_TEXT),
        lambda value: _defining(a=_TEXT, b={"type": value}),
    ),
}
"""By field whose edits may count as valid under force: an object, and it with a value there."""
