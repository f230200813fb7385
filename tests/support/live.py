"""What Flux leaves on a cluster, made without the product, and a kubectl to serve it."""

import copy
import json
import os

from tests.conformance.lab.api import plural
from tests.conformance.lab.objects import name_of
from tests.conformance.races.flux import tree_of
from tests.support.commands import write_files
from tests.support.scenarios import BOOTSTRAP
from tests.support.trees import ENTRY, FLUX, files_of, flux, thing

REVISION = "main@sha1:" + "a" * 40
SOURCE = "GitRepository/flux-system/flux-system"
_HELM = "helm.toolkit.fluxcd.io/"
_SERVED = [
    ("v1", "Namespace", False),
    ("v1", "PersistentVolume", False),
    ("v1", "PersistentVolumeClaim", True),
    ("v1", "Secret", True),
    ("apps/v1", "StatefulSet", True),
    ("batch/v1", "CronJob", True),
    ("storage.k8s.io/v1", "StorageClass", False),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", False),
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization", True),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease", True),
    ("source.toolkit.fluxcd.io/v1", "GitRepository", True),
]
_KUBECTL = """#!/bin/sh
here=${0%/*}/${1#--context=}
echo "$*" >> "${0%/*}/calls"
[ -d "$here" ] || { echo "The connection to the server was refused" >&2; exit 1; }
[ "$3" = api-resources ] && exec cat "$here/resources"
path=${4%%\\?*}
page=$here/${path##*/}
case $4 in *continue=*) page=$page.${4##*continue=};; esac
[ -f "$page" ] || { echo "Error from server (Forbidden): it is forbidden" >&2; exit 1; }
exec cat "$page"
"""


def bootstrapped(repository, entry=ENTRY):
    sync = {f"{entry}/flux-system/gotk-sync.yaml": BOOTSTRAP.replace("ENTRY", entry)}
    return files_of(repository) | sync


def settled(files, entry=ENTRY):
    """By name, the objects of a cluster that has applied a plain tree."""
    objects, builds = {}, tree_of(files, flux("flux-system", entry))
    for owner, built in builds.items():
        for name, body in (built or {}).items():
            objects[name] = _owned(body, FLUX, owner)
    objects.setdefault("Kustomization/flux-system/flux-system", flux("flux-system", entry))
    for owner, built in builds.items():
        objects[owner]["status"] = _status((built or {}).values(), lastAppliedRevision=REVISION)
    if SOURCE in objects:
        objects[SOURCE]["status"] = {"artifact": {"revision": REVISION}}
    return objects


def installed(objects, release, manifest):
    """Add what helm-controller makes of a release."""
    space, name = release.split("/")[1:]
    placed = [body | {"metadata": body["metadata"] | {"namespace": space}} for body in manifest]
    history = [{"name": name, "namespace": space, "chartName": name, "chartVersion": "1.0.0"}]
    objects[release]["status"] = _status(placed, history=history, storageNamespace=space)
    return objects | {name_of(body): _owned(body, _HELM, release) for body in placed}


def not_ready(objects, name, reason):
    ready = {"type": "Ready", "status": "False", "reason": reason}
    objects[f"Kustomization/flux-system/{name}"]["status"]["conditions"] = [ready]
    return objects


def volume(name, claim, policy, space="data"):
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "2Gi"},
        "storageClassName": "standard",
        "persistentVolumeReclaimPolicy": policy,
        "claimRef": {"namespace": space, "name": claim},
        "csi": {"driver": "disk.example.com", "volumeHandle": name},
    }
    return thing("v1", "PersistentVolume", name, None, None, spec=spec)


def _owned(body, prefix, owner):
    body, (_, space, name) = copy.deepcopy(body), owner.split("/")
    labels = {f"{prefix}name": name, f"{prefix}namespace": space}
    body["metadata"]["labels"] = body["metadata"].get("labels", {}) | labels
    return body


def _status(bodies, **more):
    entries = []
    for body in bodies:
        (group, _, version), metadata = body["apiVersion"].rpartition("/"), body["metadata"]
        name = metadata["name"].replace(":", "__")
        parts = (metadata.get("namespace", ""), name, group, body["kind"])
        entries.append({"id": "_".join(parts), "v": version})
    ready = {"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded"}
    return {"inventory": {"entries": entries}, "conditions": [ready], **more}


class FakeKubectl:
    """A `kubectl` on PATH that answers from files."""

    def __init__(self, folder, monkeypatch):
        self._folder = write_files(folder, {"kubectl": _KUBECTL, "calls": ""})
        (folder / "kubectl").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("KUBECONFIG", str(folder / "none"))

    @property
    def calls(self):
        return (self._folder / "calls").read_text().splitlines()

    def serve(self, objects, context="prod", forbidden=(), page_size=500):
        own = {(b["apiVersion"], b["kind"], "namespace" in b["metadata"]) for b in objects.values()}
        served = sorted({*_SERVED, *own})
        rows = (f"{plural(kind)}  {api}  {str(ns).lower()}  {kind}\n" for api, kind, ns in served)
        files = {"resources": "".join(rows)}
        for _, kind, _ in served:
            items = [body for body in objects.values() if body["kind"] == kind]
            for first in () if kind in forbidden else range(0, len(items) or 1, page_size):
                last = first + page_size
                more = {"continue": str(last)} if items[last:] else {}
                page = {"metadata": more, "items": items[first:last]}
                files[plural(kind) + (f".{first}" if first else "")] = json.dumps(page)
        write_files(self._folder / context, files)
