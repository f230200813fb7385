"""Small Flux repositories as data: {folder: [objects]}, entered at ENTRY."""

import copy
import json

ENTRY = "clusters/main"
FLUX = "kustomize.toolkit.fluxcd.io/"
MARK = {FLUX + "prune": "disabled"}
ONCE = {FLUX + "ssa": "IfNotPresent"}
IGNORE = {FLUX + "ssa": "Ignore"}
PAUSE = {FLUX + "reconcile": "disabled"}
FORCE = {FLUX + "force": "enabled"}


def thing(api_version, kind, name, notes=None, namespace="data", labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "annotations": notes, "labels": labels}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def flux(name, path=None, after=(), notes=None, namespace="flux-system", **spec):
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    usual = {"interval": "10m", "path": f"./{path or name}", "prune": True, "sourceRef": source}
    if after:
        usual["dependsOn"] = [{"name": on} if isinstance(on, str) else on for on in after]
    return thing(f"{FLUX}v1", "Kustomization", name, notes, namespace, spec=usual | spec)


def namespace(name="data", notes=None, labels=None):
    return thing("v1", "Namespace", name, notes, None, labels)


def claim(name="pg", notes=None, size="2Gi", namespace="data", labels=None, **spec):
    usual = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "standard",
        "resources": {"requests": {"storage": size}},
    }
    spec = {key: value for key, value in (usual | spec).items() if value is not None}
    return thing("v1", "PersistentVolumeClaim", name, notes, namespace, labels, spec=spec)


def config(name="settings", notes=None, value="1", namespace="data", **fields):
    return thing("v1", "ConfigMap", name, notes, namespace, data={"value": value}, **fields)


def secret(name="key", notes=None, **fields):
    return thing("v1", "Secret", name, notes, **fields)


def pod(app="db", mounts=None, image="example/db:1"):
    container = {"name": "main", "image": image}
    spec = {"containers": [container]}
    if mounts:
        container["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
        spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": mounts}}]
    return {"metadata": {"labels": {"app": app}}, "spec": spec}


def workload(name="db", notes=None, app="db", mounts=None, kind="Deployment", **spec):
    usual = {"selector": {"matchLabels": {"app": app}}, "template": pod(app, mounts)}
    return thing("apps/v1", kind, name, notes, spec=usual | spec)


def stateful_set(name="db", size="5Gi", template="data", retention=None, **spec):
    templates = [{"metadata": {"name": template}, "spec": claim(size=size)["spec"]}]
    usual = {"serviceName": "db", "volumeClaimTemplates": templates}
    if retention:
        usual["persistentVolumeClaimRetentionPolicy"] = retention
    return workload(name, kind="StatefulSet", **usual | spec)


def storage_class(name="standard", notes=None, **fields):
    fields = {"provisioner": "example.com/disk"} | fields
    return thing("storage.k8s.io/v1", "StorageClass", name, notes, None, **fields)


def definition(group="postgresql.cnpg.io", kind="Cluster", notes=None, version="v1"):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    name = f"{plural}.{group}"
    return thing(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", name, notes, None, spec=spec
    )


def database(notes=None, size="5Gi"):
    return thing(
        "postgresql.cnpg.io/v1", "Cluster", "main", notes, spec={"storage": {"size": size}}
    )


def release(name="wiki", notes=None, chart="wiki", **spec):
    usual = {"chart": {"spec": {"chart": chart}}} if chart else {}
    return thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, notes, spec=usual | spec)


def app(*objects, **spec):
    """A repository with one Kustomization, `app`."""
    return {ENTRY: [flux("app", **spec)], "app": list(objects)}


def edited(body, path, value):
    """A copy with one dotted path set."""
    place = result = copy.deepcopy(body)
    *parents, last = path.split(".")
    for name in parents:
        place = place.setdefault(name, {})
    place[last] = value
    return result


def files_of(repository):
    return {
        f"{folder}/objects.yaml": "\n---\n".join(map(json.dumps, objects)) + "\n"
        for folder, objects in repository.items()
    }


REFUSED = workload(app="other")
"""Over `workload()`, whose selector cannot change."""


INVALID = config(labels={"a": "?"})
