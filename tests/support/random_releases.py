"""Seeded random changes to a cluster whose apps need kustomize and helm."""

import json
import random

from tests.support.charts import chart_files
from tests.support.loading import bootstrap
from tests.support.trees import claim, config, definition, flux, namespace, release

_SOURCE = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
_CLAIM = json.dumps(claim("NAME", namespace=None)).replace("NAME", "{{ .Values.claim }}")
_CONDITIONS = {
    "plain": ".Values.claim",
    "looking": 'and .Values.claim (not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace '
    ".Values.claim))",
    "asking": 'and .Values.claim (.Capabilities.APIVersions.Has "example.com/v1")',
}
_LOGIN = """\
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: "{{ randAlphaNum 12 }}", since: "{{ now | unixEpoch }}"}
"""
_MORE = {"plain": {"templates/login.yaml": _LOGIN}}


def charts():
    """Each makes the claim that its values name, under its own condition. One makes a CRD."""
    templates = {
        name: {"templates/claim.yaml": f"{{{{ if {condition} }}}}\n{_CLAIM}\n{{{{ end }}}}"}
        | _MORE.get(name, {})
        for name, condition in _CONDITIONS.items()
    }
    templates["operator"] = {"crds/queue.yaml": json.dumps(definition("example.com", "Queue"))}
    return {
        f"charts/{name}/{path}": text
        for name, files in templates.items()
        for path, text in chart_files(files, name).items()
    }


def random_cluster(seed, cluster="main", apps=("a", "b")):
    """The files before and after. The first app's claim is renamed, so the change is blocked."""
    rng = random.Random(seed)
    before, after = {}, {}
    for number, name in enumerate(apps):
        chart = rng.choice(sorted(_CONDITIONS))
        values = rng.choice([{"claim": "data"}, {"claim": "data", "a": 1}, {"claim": "new"}, {}])
        spec = {"upgrade": {"preserveValues": rng.random() < 0.5}}
        before |= _app(cluster, name, chart, values={"claim": "data"}, **spec)
        after |= _app(cluster, name, chart, values=values if number else {"claim": "new"}, **spec)
    both = charts() | _app(cluster, "operator", "operator")
    both[f"clusters/{cluster}/flux-system/gotk-sync.yaml"] = bootstrap(f"clusters/{cluster}")
    return both | before, both | after


def _app(cluster, name, chart, **spec):
    body = release(name, chart=f"charts/{chart}", **spec)
    body["spec"]["chart"]["spec"]["sourceRef"] = _SOURCE
    folder = f"apps/{cluster}/{name}"
    return {
        f"clusters/{cluster}/{name}.yaml": flux(name, folder, targetNamespace=name),
        f"{folder}/all.yaml": [namespace(), config(), body],
    }
