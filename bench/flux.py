"""The Flux objects that every generated hand-written repository has."""

CLUSTER = "clusters/main"

_SOURCE = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "ssh://git@git.example.com/fleet", ref: {branch: main}}
"""


def kustomization(name, path, after=None):
    return f"""\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  path: ./{path}
  prune: true
  sourceRef: {{kind: GitRepository, name: flux-system}}
""" + (f"  dependsOn: [{{name: {after}}}]\n" if after else "")


def bootstrap():
    sync = f"{_SOURCE}---\n{kustomization('flux-system', CLUSTER)}"
    return {f"{CLUSTER}/flux-system/gotk-sync.yaml": sync}
