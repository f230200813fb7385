"""`render diff` on a hand-written repository, beside building and templating both its sides."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from bench.flux import CLUSTER, bootstrap, kustomization
from bench.timing import RENDER, commit_all, print_heading, print_row, timed, write_files

SAMPLED_APPS = 20
"""The apps differ only in their names, so the peer's time for these gives its time for all."""

_CHART = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "values.yaml": "image: none\nsize: 1Gi\n",
    "templates/all.yaml": """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .Values.size }}}}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {app: {{ .Release.Name }}}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: {{ .Release.Name }}}}
""",
}
_REPOSITORY = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {url: "https://charts.example.com"}
"""
_RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}}}
spec:
  interval: 1h
  chart:
    spec:
      chart: web
      version: 1.0.0
      sourceRef: {{kind: HelmRepository, name: charts, namespace: flux-system}}
  values:
    image: registry.example.com/{name}:1.0.0
"""


def run(root, sizes, runs):
    print_heading("Releases", "kustomize and helm, both sides", "cold `diff`", "warm `diff`", "MB")
    write_files(root / "web", _CHART)
    timed(["helm", "package", "web", "--destination", "charts"], root)
    for size in sizes or (100, 1000):
        folder, names = root / str(size), [f"app-{number:05}" for number in range(size)]
        prepare(folder, names)
        diff = [RENDER, "diff", "HEAD^", "HEAD", "--charts", "../charts", "--strict"]
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"]), ignore_errors=True)
        cold = timed(diff, folder)
        require_opened_chart(diff, folder)
        pairs = [(peer_seconds(folder, names), timed(diff, folder)) for _ in range(runs or 3)]
        peer, warm = median(s for s, _ in pairs), median(row.seconds for _, row in pairs)
        print_row(
            f"{size:,}",
            f"{peer:.1f} s",
            *(f"{seconds:.2f} s ({seconds / peer:.3f})" for seconds in (cold.seconds, warm)),
            f"{cold.megabytes:.0f}",
        )


def prepare(folder, names):
    """Two commits. The second changes the image of one release."""
    files = bootstrap() | {
        f"{CLUSTER}/sources.yaml": kustomization("sources", "sources"),
        "sources/charts.yaml": _REPOSITORY,
    }
    for name in names:
        files |= {
            f"{CLUSTER}/{name}.yaml": kustomization(name, f"apps/{name}", after="sources"),
            f"apps/{name}/kustomization.yaml": (
                f"namespace: {name}\nresources: [namespace.yaml, release.yaml]\n"
            ),
            f"apps/{name}/namespace.yaml": (
                f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n"
            ),
            f"apps/{name}/release.yaml": _RELEASE.format(name=name),
        }
    write_files(folder, files)
    commit_all(folder)
    edited = f"apps/{names[len(names) // 2]}/release.yaml"
    write_files(folder, {edited: files[edited].replace(":1.0.0", ":1.0.1")})
    commit_all(folder)


def require_opened_chart(diff, folder):
    report = subprocess.run([*diff, "--format", "json"], cwd=folder, stdout=subprocess.PIPE)
    changes = json.loads(report.stdout)["changes"]
    if not any("Deployment" in change["id"] for change in changes):
        sys.exit("render diff did not see the change inside the chart")


def peer_seconds(folder, names):
    """One `kustomize build` and one `helm template` an app, in turn, counted for two sides."""
    sample = names[:: max(1, len(names) // SAMPLED_APPS)]
    commands = [["kustomize", "build", f"apps/{name}"] for name in sample] + [
        ["helm", "template", name, "../charts/web-1.0.0.tgz", "--set", f"image={name}:1.0.0"]
        for name in sample
    ]
    return (
        2 * sum(timed(command, folder).seconds for command in commands) * len(names) / len(sample)
    )
