"""Plain trees, which are read without kustomize."""

import json
import re
import subprocess

import pytest

from render.diagnostics import Position
from render.predict.build.outcome import Built, Failed, known_objects
from tests.support.commands import program, write_files
from tests.support.loading import built, ids, kustomized, only, repository, verdict
from tests.support.trees import claim, config, definition, thing

CLEAN = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: one
  namespace: data
data:
  text: |
    größe
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: pg, namespace: data}
"""


@pytest.fixture
def _no_programs(monkeypatch):
    monkeypatch.setenv("PATH", "")


def bodies(build):
    assert isinstance(build, Built)
    return {name: found.body for name, found in build.objects.items()}


@pytest.mark.usefixtures("_no_programs")
def test_a_folder_without_a_kustomization_file_is_scanned():
    build = built(
        {
            "app/a.yml": config("a"),
            "app/.hidden/b.yaml": config("b"),
            "app/c.json": config("json"),
            "app/d.YAML": config("upper"),
            "app/applier/kustomization.yml": "resources: [in.json, ../../shared]",
            "app/applier/in.json": config("listed"),
            "app/applier/deep/out.yaml": config("unlisted"),
            "shared/Kustomization": "bases: [./e.yaml]",
            "shared/e.yaml": config("e"),
            "apple/f.yaml": config("neighbour"),
        }
    )
    assert sorted(name.name for name in build.objects) == ["a", "b", "e", "listed"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "---\n# nothing\n---\n{}\n---\n" + CLEAN + "...\n---\n",
        json.dumps({"kind": "List", "items": [config(), {"kind": "XList", "items": [claim()]}]}),
        json.dumps(config(notes={"config.kubernetes.io/local-config": "true"})),
        json.dumps(config(notes={"config.kubernetes.io/local-config": "false"})),
        "{apiVersion: v1, kind: X, metadata: {name: x, annotations: {a: 1.10, b: True, c: [d]}}}",
        "{apiVersion: v1, kind: X, metadata: {name: x, annotations: {}}, a: [yes, 0755, 1e3, ~]}",
        "apiVersion: v1\nkind: X\nmetadata: &m {name: x}\nspec: {<<: *m, '80': a}\n",
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
    ],
)
def test_a_plain_list_gives_what_kustomize_gives(text):
    files = {"app/x.yaml": text.encode()}
    idle = [{"name": "unused", "newTag": "1"}]
    assert bodies(built(files)) == bodies(kustomized(files, images=idle))


@pytest.mark.parametrize("data", [CLEAN.encode("utf-16"), CLEAN.replace("\n", "\r").encode()])
def test_flux_sees_only_the_first_document_of_some_encodings(data):
    judged = verdict(repository({"app/x.yaml": CLEAN}), repository({"app/x.yaml": data}))
    assert judged.actions == {"pg": "deleted"}
    assert "save it as UTF-8" in judged.finding("not-analysed", "app").message


@pytest.mark.parametrize(
    "ends", ["\r\n\n", "\r\r\n", "\n\r\n", "\n\n\r", "\n\r\r", "\r\n\r"], ids=repr
)
def test_a_file_with_mixed_line_ends_is_split_as_kustomize_splits_it(ends, tmp_path):
    before, after, inside = ends
    a, b, c = (f"apiVersion: v1{inside}kind: X{inside}metadata: {{name: {n}}}" for n in "abc")
    data = f"{a}{before}---{after}{b}\r\n---\r\n{c}\r# end\n".encode()
    write_files(tmp_path, {"x.yaml": data, "kustomization.yaml": "resources: [x.yaml]"})
    real = subprocess.run([program("kustomize"), "build", tmp_path], capture_output=True, text=True)
    ours = built({"app/x.yaml": data})
    assert isinstance(ours, Failed) is bool(real.returncode)
    assert [name.name for name in known_objects(ours)] == re.findall("name: (.)", real.stdout)


def test_a_single_document_reads_alike_in_any_encoding():
    text = CLEAN.partition("---")[0]
    assert built({"app/x.yaml": text.encode("utf-16")}) == built({"app/x.yaml": text})


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("replicas: 2\n", "it has no kind", 1),
        ("- a\n", "not a mapping", 1),
        (CLEAN + "---\nkind: Secret\n", "no metadata.name", 14),
        ("kind: X\nmetadata: {name: x}\n", "no apiVersion", 1),
        (CLEAN.replace("  name: one", "\tname: one"), "tab", 4),
        (CLEAN.replace("  name: one\n  ", "\xa0\xa0name: one\n\xa0\xa0"), "non-breaking space", 1),
        (CLEAN.replace("---\n", ""), "duplicate key", 9),
        (CLEAN.replace("text: |", "9000: |"), "quote it", 7),
        (CLEAN + "<<<<<<< HEAD\n", "merge-conflict", 13),
        (CLEAN + "---\n" + CLEAN, "listed twice", 14),
        (CLEAN.encode("latin-1"), "not valid UTF-8", 8),
    ],
)
def test_a_broken_file_fails_the_build_and_names_the_cause(text, cause, line):
    build = built({"app/x.yaml": text if isinstance(text, bytes) else text.encode()})
    assert cause in build.cause
    assert (build.at.file, build.at.line) == ("app/x.yaml", line)


@pytest.mark.parametrize(
    ("kustomization", "cause"),
    [
        ("resources: [gone.yaml]", "does not exist"),
        ("resources: [X.yaml]", "differs only in case"),
        ("resources: [../bare]", "has no kustomization.yaml"),
        ("resources: [.]", "includes itself"),
        ("resources: x.yaml", "not a list of paths"),
        ("resources: [../typo]", "unknown field 'resource'"),
        ("resources: [../blank]", "is empty"),
        ("resources: [../part]", "only a Kustomization"),
        ("kind: HelmRelease", "must be a"),
    ],
)
def test_a_broken_kustomization_file_names_the_cause(kustomization, cause):
    files = {
        "app/kustomization.yaml": kustomization,
        "app/x.yaml": config(),
        "bare/x.yaml": config(),
        "typo/kustomization.yaml": "resource: [x.yaml]",
        "blank/kustomization.yaml": "resources:\n",
        "part/kustomization.yaml": "kind: Component\nresources: []",
    }
    assert cause in built(files).cause


@pytest.mark.parametrize("emptied", ["resources: []", "resources:\n", "", "resource: [x.yaml]"])
def test_flux_builds_an_empty_or_misspelt_root_file_and_prunes_everything(emptied):
    base = repository({"app/kustomization.yaml": "resources: [x.yaml]", "app/x.yaml": claim()})
    assert verdict(base, base | {"app/kustomization.yaml": emptied}).errors == {"data-loss pg"}


def test_flux_skips_an_object_whose_name_is_a_number():
    judged = verdict(
        repository({"app/x.yaml": claim("123")}), repository({"app/x.yaml": claim(123)})
    )
    assert judged.errors == {"data-loss 123"}
    assert "quote the name" in judged.finding("not-analysed", "app").message


def test_an_object_knows_its_line():
    [_, found] = built({"app/x.yaml": CLEAN}).objects.values()
    assert found.at == Position("app/x.yaml", 10, 1)


def test_cluster_scoped_kinds_lose_their_namespace():
    crd = definition("example.com", "Pool")
    crd["spec"]["scope"] = "Cluster"
    objects = [thing("example.com/v1", "Pool", "p"), thing("v1", "PersistentVolume", "v")]
    build = built({"app/x.yaml": objects, "clusters/main/crd.yaml": crd})
    assert ids(build) == ["PersistentVolume/v", "Pool/p"]


def test_a_path_cannot_climb_out_of_the_source():
    assert only(built({"app/x.yaml": config()}, path="../../app")).id.name == "settings"
