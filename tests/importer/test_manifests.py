"""Files that no field stands for are carried over as they are written."""

import yaml

from tests.support.handover import hand_written, handed_over, imported, listing, one_app, spec_of
from tests.support.trees import ENTRY, release, workload

DEFINITION = b"""\
# Copyright the authors.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "things.example.com"}
spec:
    scope: Namespaced # not cluster-wide
    group: example.com
    names: {plural: things, kind: Thing}
"""
ENCRYPTED = b"""\
kind: HelmRelease
apiVersion: helm.toolkit.fluxcd.io/v2
metadata: {name: wiki, namespace: data}
spec:
    chartRef: {kind: OCIRepository, name: wiki}
    values: {password: "ENC[AES256_GCM,data:YWJj,type:str]"}
sops: {mac: "ENC[AES256_GCM,data:ZGVm,type:str]"}
---
kind: ConfigMap
apiVersion: v1
metadata: {name: beside, namespace: data}
sops: {mac: "ENC[AES256_GCM,data:ZGVm,type:str]"}
"""


def test_vendored_and_encrypted_files_move_unchanged(estate):
    operator = yaml.dump(workload()).encode() + b"# vendored\n" * 400
    files = {"crds.yaml": DEFINITION, "operator.yaml": operator, "wiki.yaml": ENCRYPTED}
    one_app(estate, decryption={"provider": "sops"})
    estate.write({f"app/{name}": content for name, content in files.items()})
    estate.write({"app/kustomization.yaml": listing("objects.yaml", *files, namespace="data")})
    handed_over(estate)
    assert estate.files("projects/app/manifests") == files
    assert hand_written(estate).keys() == {f"{ENTRY}/estate.yaml"}


def test_an_encrypted_file_that_cannot_move_unchanged_is_kept(estate):
    one_app(estate, decryption={"provider": "sops"}).write({"app/wiki.yaml": ENCRYPTED})
    estate.write({"app/kustomization.yaml": listing("objects.yaml", "wiki.yaml", namespace="x")})
    assert "`sops` cannot open the Project's changed copy:\n  app/wiki.yaml" in handed_over(estate)
    assert estate.files()["app/wiki.yaml"] == ENCRYPTED


def test_values_keep_their_order_through_kustomize(estate):
    values = {"zone": {"b": 1, "a": 2}, "list": [{"z": 1, "y": 2}], "auth": True}
    body = release(chart=None, chartRef={"kind": "OCIRepository", "name": "wiki"}, values=values)
    one_app(estate).write({"app/wiki.yaml": yaml.dump(body, sort_keys=False)})
    more = {"z": 1, "b": 2}
    estate.write({"app/more.yaml": yaml.dump(release(chart=None, values=more), sort_keys=False)})
    text = listing("wiki.yaml", patches=[{"path": "more.yaml"}])
    imported(estate.write({"app/kustomization.yaml": text}))
    assert repr(spec_of(estate)["releases"]["wiki"]["values"]) == repr(values | more)
