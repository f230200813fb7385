"""Each way in which a change can depend on a download, although it leaves its version alone."""

import json

import pytest

from tests.support.charts import archive, chart_files
from tests.support.commands import program, render
from tests.support.fetching import on_loopback, source
from tests.support.servers import FLUX_LAYER
from tests.support.trees import ENTRY, claim, config, edited, flux, namespace, release, thing

ARTIFACT = {"kind": "OCIRepository", "name": "elsewhere", "namespace": "data"}
GONE = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "$patch": "delete"}
DELETES_CLAIM = {
    "target": {"kind": "PersistentVolumeClaim"},
    "patch": json.dumps(GONE | {"metadata": {"name": "any"}}),
}
FROM_SETTINGS = {"kind": "ConfigMap", "name": "settings"}


def wiki(host, **spec):
    chart = {"chart": "wiki", "version": "1.0.0"}
    chart["sourceRef"] = {"kind": "HelmRepository", "name": "elsewhere"}
    one = release(**spec)
    one["spec"]["chart"]["spec"] = chart
    return [source("HelmRepository", f"http://{host}"), one]


def foreign(host, path="plain", ignore=None, **spec):
    repository = source("OCIRepository", f"oci://{host}/app", ref={"tag": "1.0.0"}, ignore=ignore)
    return [repository, flux("foreign", path, namespace="data", **{"sourceRef": ARTIFACT} | spec)]


def generated(host, exclude):
    copy = {"from": "@far/plain/**", "to": "@artifact/plain/", "exclude": [exclude]}
    spec = {"sources": [ARTIFACT | {"alias": "far"}], "artifacts": [{"name": "x", "copy": [copy]}]}
    generator = thing("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", spec=spec)
    return [generator, *foreign(host, sourceRef={"kind": "ExternalArtifact", "name": "x"})]


def inner_source(host, ignore):
    return edited(foreign(host, ignore=ignore)[0], "metadata.name", "inner")


def values_from(host, name):
    reference = FROM_SETTINGS | {"valuesKey": "value", "targetPath": "name"}
    return [*wiki(host, valuesFrom=[reference]), config(value=name)]


def variables_from(host, name):
    post_build = {"substituteFrom": [FROM_SETTINGS]}
    return [*foreign(host, "variable", postBuild=post_build), config(value=name)]


CHANGES = {
    "values": lambda host: (wiki(host), wiki(host, values={"name": "new"})),
    "valuesFrom": lambda host: (values_from(host, "pg"), values_from(host, "new")),
    "postRenderers": lambda host: (
        wiki(host),
        wiki(host, postRenderers=[{"kustomize": {"patches": [DELETES_CLAIM]}}]),
    ),
    "releaseName": lambda host: (wiki(host), wiki(host, releaseName="new")),
    "a release is removed": lambda host: (wiki(host), wiki(host)[:1]),
    "the namespace of a release": lambda host: (
        [*wiki(host, targetNamespace="other"), namespace("other")],
        wiki(host, targetNamespace="other"),
    ),
    "path": lambda host: (foreign(host), foreign(host, "empty")),
    "patches": lambda host: (foreign(host), foreign(host, patches=[DELETES_CLAIM])),
    "ignore": lambda host: (foreign(host), foreign(host, ignore="claim.yaml")),
    "substituteFrom": lambda host: (variables_from(host, "pg"), variables_from(host, "new")),
    "a Kustomization is removed": lambda host: (foreign(host), foreign(host)[:1]),
    "the namespace of its objects": lambda host: (
        [*foreign(host, targetNamespace="other"), namespace("other")],
        foreign(host, targetNamespace="other"),
    ),
    "the values of a release that it applies": lambda host: (
        [*foreign(host, "release"), *values_from(host, "pg")[::2]],
        [*foreign(host, "release"), *values_from(host, "new")[::2]],
    ),
    "the source of a Kustomization that it applies": lambda host: (
        [*foreign(host, "nested"), inner_source(host, "nothing")],
        [*foreign(host, "nested"), inner_source(host, "claim.yaml")],
    ),
    "an ArtifactGenerator": lambda host: (generated(host, "x"), generated(host, "claim.yaml")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_loses_data_has_no_verdict_while_the_host_is_down(upstream, sides, change):
    program("helm")
    program("kustomize")
    template = json.dumps(claim("NAME", namespace=None)).replace("NAME", "{{ .Values.name }}")
    chart = chart_files({"templates/claim.yaml": template, "values.yaml": "name: pg"}, "wiki")
    upstream.publish("wiki", "1.0.0", archive(chart, "wiki"))
    files = {
        "plain/claim.yaml": claim(),
        "plain/other.yaml": config("other"),
        "empty/other.yaml": config("other"),
        "variable/claim.yaml": claim("${value}"),
        "nested/inner.yaml": flux("inner", "plain", sourceRef=ARTIFACT | {"name": "inner"}),
        "release/wiki.yaml": values_from(upstream.host, "")[1],
    }
    layer = archive({path: json.dumps(body) for path, body in files.items()}, ".")
    upstream.push("app", "1.0.0", (FLUX_LAYER, layer))
    folders = sides(*(on_loopback({ENTRY: one}) for one in CHANGES[change](upstream.host)))

    upstream.spoil = lambda *_: (503, {}, b"")
    in_outage = render("diff", *folders, "--fetch")
    upstream.spoil = lambda _, answer: answer
    after = render("diff", *folders, "--fetch")

    assert (after.status, "PersistentVolumeClaim" in after.out) == (1, True), after.out
    is_blocked_anyway = "error[data-loss] Namespace/other" in in_outage.out
    assert in_outage.status == (1 if is_blocked_anyway else 2), in_outage.out
