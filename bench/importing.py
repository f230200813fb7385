"""A hand-over and its diff beside `render audit`, on hand-written apps of six objects."""

import os
import shutil
import statistics
import tempfile
from pathlib import Path
from unittest import mock

from bench.flux import CLUSTER, bootstrap, kustomization
from bench.timing import RENDER, commit_all, print_heading, print_row, timed, write_files

_APP = """\
apiVersion: v1
kind: Namespace
metadata: {name: NAME}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: NAME}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: NAME}
data: {SITE: NAME}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NAME}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      securityContext: {runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: app
          image: registry.example.com/NAME:1.0.0
          envFrom: [{configMapRef: {name: settings}}]
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: NAME}
spec: {selector: {app: NAME}, ports: [{name: http, port: 80, targetPort: http}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: NAME}
spec:
  rules:
    - host: NAME.example.com
      http:
        paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]
"""
_LIST = "resources: [app.yaml]\n"
_LISTS = {"plain files": _LIST, "kustomize sets the namespace": _LIST + "namespace: NAME\n"}


def run(root, sizes, runs):
    print_heading("Kustomizations", "`audit`", "`--step hand-over`", "Ratio", "Memory")
    for size in sizes or [100]:
        for number, (title, listing) in enumerate(_LISTS.items()):
            folder = root / f"{size}-{number}"
            write_repository(folder, size, listing)
            timed([RENDER, "import", "--all", "--step", "protect"], folder)
            commit_all(folder)
            audits, hand_overs = [], []
            for _ in range(runs or 5):
                audits.append(_on_a_copy([RENDER, "audit"], folder))
                hand_overs.append(
                    _on_a_copy([RENDER, "import", "--all", "--step=hand-over"], folder)
                )
            audit = statistics.median(sample.cpu_seconds for sample in audits)
            own = statistics.median(sample.cpu_seconds for sample in hand_overs)
            memory = max(sample.megabytes for sample in hand_overs)
            cells = f"{audit:.2f} s", f"{own:.2f} s", f"{own / audit:.1f}", f"{memory:.0f} MB"
            print_row(f"{size}, {title}", *cells)


def _on_a_copy(command, folder):
    """Time a command in a copy of the repository, with an empty cache."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "repository"))
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(Path(scratch, "cache"))):
            return timed(command, copy)


def write_repository(folder, size, listing):
    write_files(folder, bootstrap())
    for name in (f"app-{number:03}" for number in range(size)):
        files = {
            f"{CLUSTER}/{name}.yaml": kustomization(name, f"apps/{name}"),
            f"apps/{name}/app.yaml": _APP.replace("NAME", name),
            f"apps/{name}/kustomization.yaml": listing.replace("NAME", name),
        }
        write_files(folder, files)
