"""Releases of one chart in the repository, which makes whatever objects its values list."""

from tests.support.charts import chart_files
from tests.support.commands import program
from tests.support.loading import bootstrapped, verdict
from tests.support.trees import release, thing

KEEP = {"helm.sh/resource-policy": "keep"}
ROLLS_BACK = {"remediation": {"retries": 1}}
UNINSTALLS = {"remediation": {"retries": 1, "strategy": "uninstall"}}

_SOURCE = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
_TEMPLATE = "{{- range .Values.objects }}\n---\n{{ toJson . }}\n{{- end }}\n"


def hook(*events, policy=None):
    """The annotations of a hook."""
    notes = {"helm.sh/hook": ",".join(events)}
    return notes | ({"helm.sh/hook-delete-policy": policy} if policy else {})


def installing(*objects, name="wiki", notes=None, tag="1", **spec):
    """A HelmRelease of those objects. Another `tag` makes an upgrade that changes nothing."""
    body = release(name, notes, "./chart", values={"objects": objects, "tag": tag}, **spec)
    body["spec"]["chart"]["spec"]["sourceRef"] = _SOURCE
    return body


def resource_set(*objects, name="set", notes=None, after=()):
    """A ResourceSet of those objects, which waits for the appliers in `after` to be ready."""
    awaited = [
        {"apiVersion": one["apiVersion"], "kind": one["kind"], "ready": True} | one["metadata"]
        for one in after
    ]
    spec = {"resources": objects, "dependsOn": awaited}
    return thing("fluxcd.controlplane.io/v1", "ResourceSet", name, notes, spec=spec)


def with_chart(tree, files=None, **metadata):
    """The files of a {folder: [objects]}, and of the chart with these files added."""
    program("helm")
    chart = chart_files({"templates/objects.yaml": _TEMPLATE} | (files or {}), **metadata)
    return bootstrapped(tree) | {f"chart/{path}": text for path, text in chart.items()}


def judge_releases(base, head, **options):
    return verdict(with_chart(base), with_chart(head), **options)


def fate(base, head, name="pg"):
    return judge_releases(base, head).actions.get(name)
