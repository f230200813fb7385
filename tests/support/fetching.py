"""Trees that take a chart or a source from elsewhere."""

import json

from tests.support.charts import archive, chart_files
from tests.support.loading import SYNC, bootstrap, bootstrapped
from tests.support.trees import ENTRY, app, claim, config, flux, release, thing

LOST_CLAIM = ["PersistentVolumeClaim/data/pg"]
OWN_URL = "ssh://git@127.0.0.1/fleet"


def on_loopback(files):
    """Bootstrap a tree so that it names no other host: it will be run with `--fetch`."""
    return bootstrapped(files) | {SYNC: bootstrap(url=OWN_URL)}


def source(kind, url, **spec):
    return thing("source.toolkit.fluxcd.io/v1", kind, "elsewhere", spec={"url": url} | spec)


def packaged(version, with_claim=True, **files):
    objects = {"templates/object.yaml": json.dumps(claim() if with_claim else config())}
    return archive(chart_files(objects | files, "wiki", version), "wiki")


def with_release(url, version, **spec):
    reference = {"kind": "HelmRepository", "name": "elsewhere"}
    wiki = release()
    wiki["spec"]["chart"]["spec"] |= {"version": version, "sourceRef": reference}
    return on_loopback(app(source("HelmRepository", url, **spec), wiki))


def with_chart_ref(url, **spec):
    wiki = release(chart=None, chartRef={"kind": "OCIRepository", "name": "elsewhere"})
    return on_loopback(app(source("OCIRepository", url, **spec), wiki))


def with_kustomization(kind, url, **spec):
    reference = {"kind": kind, "name": "elsewhere", "namespace": "data"}
    foreign = flux("foreign", "deploy", sourceRef=reference)
    return on_loopback({ENTRY: [source(kind, url, **spec), foreign]})


def from_registry(server, name, spec=None, **ref):
    return with_kustomization("OCIRepository", f"oci://{server.host}/{name}", ref=ref, **spec or {})


def from_git(server, spec=None, **ref):
    return with_kustomization("GitRepository", f"{server.url}/repo", ref=ref, **spec or {})


def deploy(with_claim=True):
    return {"deploy/object.yaml": json.dumps(claim() if with_claim else config())}


def allowing(*hosts):
    return {".render-settings.yaml": {"fetchHosts": list(hosts)}}
