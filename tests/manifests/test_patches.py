import pytest

from render.kube.merging import merge
from tests.support.estates import pod


@pytest.mark.parametrize(
    ("base", "patch", "result"),
    [
        ({"a": 1, "b": {"c": 2}}, {"a": None, "b": {"d": 3}}, {"b": {"c": 2, "d": 3}}),
        ({"a": [1, 2]}, {"a": [3]}, {"a": [3]}),
        ({"a": 1}, {"a": {"b": None, "c": 1}}, {"a": {"c": 1}}),
        ([{"name": "a"}], [], []),
        (
            [{"name": "a", "x": 1, "y": 1}, {"name": "b"}],
            [{"name": "c"}, {"name": "a", "x": None}],
            [{"name": "a", "y": 1}, {"name": "b"}, {"name": "c"}],
        ),
        (
            [{"name": "v", "mountPath": "/a"}],
            [{"name": "v", "mountPath": "/b"}],
            [{"name": "v", "mountPath": "/a"}, {"name": "v", "mountPath": "/b"}],
        ),
    ],
)
def test_merge(base, patch, result):
    assert merge(base, patch, by_name=True) == result


@pytest.mark.parametrize(
    "text",
    [
        "target: Deployment/w\nmerge: {spec: SPEC}",
        "- target: Deployment/app/w\n  merge: {spec: SPEC}",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: w}\nspec: SPEC",
    ],
)
def test_a_patch_file_in_any_form(estate, text):
    spec = "{template: {spec: {containers: [{name: w, workingDir: /{{ namespace }} }] } } }"
    estate.project("app", "workloads: {w: {image: i}}\npatches: [p.j2]")
    estate.write({"projects/app/p.j2": text.replace("SPEC", spec)})
    [container] = pod(estate.objects()["Deployment/app/w"])["containers"]
    assert (container["image"], container["workingDir"]) == ("i", "/app")


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("{target: Namespace/app, merge: {metadata: {name: b}}}", "into another object"),
        ("{target: Namespace/app, merge: {metadata: null}}", "into another object"),
        ("{target: ConfigMap/c, merge: {data: {a: b}}}", "edit configs.c instead"),
        ("{target: ConfigMap/c, merge: {binaryData: {a: Yg==}}}", "edit configs.c instead"),
    ],
)
def test_a_patch_cannot_rename_or_outdate_a_hash(estate, patch, words):
    assert words in estate.project("app", f"configs: {{c: {{}}}}\npatches: [{patch}]").errors()


@pytest.mark.parametrize(
    "text",
    [
        "just words",
        "",
        "```yaml\na: b\n```",
        "{apiVersion: v1, kind: namespace, metadata: {name: a}}",
        "{apiVersion: v1, kind: ConfigMap., metadata: {name: a}}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: My Config}}",
        "{apiVersion: v1, kind: ConfigMap}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: [b]}}",
        "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, resources: []}",
    ],
)
def test_a_manifest_must_be_an_object(estate, text):
    estate.project("app", "manifests: [m.yaml]").write({"projects/app/m.yaml": text})
    assert estate.errors().startswith("projects/app/m.yaml:1:")
