"""`render import --all` beside `render audit`, on hand-written apps of six objects."""

import shutil
import statistics

from bench.flux import CLUSTER, bootstrap, kustomization
from bench.timing import RENDER, print_heading, print_row, timed, write_files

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
    print_heading("Kustomizations", "`audit`", "`import --all`", "Ratio", "Ratio of CPU time")
    for size in sizes or [100]:
        for number, (title, listing) in enumerate(_LISTS.items()):
            folder = root / f"{size}-{number}"
            write_repository(folder, size, listing)
            audits, imports = [], []
            for _ in range(runs or 5):
                audits.append(timed([RENDER, "audit"], folder, expected=1))
                imports.append(timed([RENDER, "import", "--all", "--dir", "estate"], folder))
                shutil.rmtree(folder / "estate")
            (audit, audit_cpu, _), (own, own_cpu, _) = (
                map(statistics.median, zip(*samples, strict=True)) for samples in (audits, imports)
            )
            ratios = f"{own / audit:.2f}", f"{own_cpu / audit_cpu:.2f}"
            print_row(f"{size}, {title}", f"{audit:.2f} s", f"{own:.2f} s", *ratios)


def write_repository(folder, size, listing):
    write_files(folder, bootstrap())
    for name in (f"app-{number:03}" for number in range(size)):
        files = {
            f"{CLUSTER}/{name}.yaml": kustomization(name, f"apps/{name}"),
            f"apps/{name}/app.yaml": _APP.replace("NAME", name),
            f"apps/{name}/kustomization.yaml": listing.replace("NAME", name),
        }
        write_files(folder, files)
