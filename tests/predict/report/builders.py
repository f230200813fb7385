"""Verdicts made by hand, and small repositories that give real ones."""

import yaml

from render.diagnostics import Position
from render.kube.objects import ObjectId, object_id
from render.predict.report.content import Report
from render.predict.report.masking.objects import Masker
from render.predict.report.masking.values import SecretValues
from render.predict.report.object_diff import diff
from render.predict.verdict import (
    Action,
    Change,
    Finding,
    FindingCode,
    Promotion,
    Severity,
    Verdict,
)

CLAIM = ObjectId("", "PersistentVolumeClaim", "data", "pg")
ROOT = ObjectId("kustomize.toolkit.fluxcd.io", "Kustomization", "flux-system", "flux-system")
APPS = ROOT._replace(name="apps")
KEEP = {"kustomize.toolkit.fluxcd.io/prune": "disabled"}


def finding(id=CLAIM, code=FindingCode.DATA_LOSS, severity=Severity.ERROR, **fields):
    fields = {"cluster": "main", "message": "is deleted", "fix": "mark it first"} | fields
    return Finding(id=id, code=code, severity=severity, **fields)


def change(before, after, cluster="main", **fields):
    action = Action.CONFIGURED if before and after else Action.CREATED if after else Action.DELETED
    fields = {"action": action} | fields
    return Change(cluster, object_id(after or before), before=before, after=after, **fields)


def report(*items, **fields):
    changes = tuple(item for item in items if isinstance(item, Change))
    findings = tuple(item for item in items if isinstance(item, Finding))
    promotions = tuple(item for item in items if isinstance(item, Promotion))
    verdict = Verdict(changes, findings, promotions=promotions)
    return Report(verdict, **{"sides": ("before", "after")} | fields)


def cascade(*claims):
    """The changes and findings when `apps` leaves Git, and takes a Namespace with these claims."""
    space = object_id(namespace())
    place = Position("clusters/main/apps.yaml", 1)
    items = [change(kustomization("apps", "./apps"), None, chain=(ROOT, APPS), at=place)]
    items += [change(namespace(), None), finding(space, chain=(ROOT, APPS, space))]
    for name in claims:
        chain = (ROOT, APPS, space, CLAIM._replace(name=name))
        items.append(change(claim(name), None, chain=chain, holds_data=True))
        items.append(finding(chain[-1], chain=chain, message=f"goes with {space}"))
    return items


def lines_of_diff(before, after, **secrets):
    return diff(before, after, Masker(SecretValues(Verdict(**secrets))))


def manifest(kind, name, namespace="data", annotations=None, api="v1", **fields):
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def config(name="settings", annotations=None, **data):
    return manifest("ConfigMap", name, annotations=annotations, data=data)


def namespace(annotations=KEEP, name="data"):
    return manifest("Namespace", name, None, annotations)


def claim(name="pg", annotations=None):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
    return manifest("PersistentVolumeClaim", name, annotations=annotations, spec=spec)


def kustomization(name, path, **spec):
    source = {"kind": "GitRepository", "name": "flux-system"}
    spec = {"interval": "10m", "path": path, "prune": True, "sourceRef": source} | spec
    api = "kustomize.toolkit.fluxcd.io/v1"
    return manifest("Kustomization", name, "flux-system", api=api, spec=spec)


def documents(*objects):
    return yaml.safe_dump_all(objects, sort_keys=False)


def fleet(*objects, clusters=("main",), **spec):
    """The files of a repository whose Kustomization `data` applies the objects to each cluster."""
    url = {"url": "https://git.example.com/fleet", "ref": {"branch": "main"}}
    api = "source.toolkit.fluxcd.io/v1"
    source = manifest("GitRepository", "flux-system", "flux-system", api=api, spec=url)
    files = {"data/objects.yaml": documents(*objects)}
    for cluster in clusters:
        folder = f"clusters/{cluster}"
        root = kustomization("flux-system", f"./{folder}")
        files[f"{folder}/flux-system/gotk-sync.yaml"] = documents(source, root)
        files[f"{folder}/apps.yaml"] = documents(kustomization("data", "./data", **spec))
    return files
