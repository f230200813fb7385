"""YAML that kustomize builds is read, and gives the objects that kustomize gives."""

import subprocess

import pytest
import yaml

from tests.support.commands import program, write_files
from tests.support.loading import built, ids, repository, verdict
from tests.support.trees import claim

THING = "apiVersion: x.io/v1\nkind: T\nmetadata:\n  name: t\n  namespace: data\n"
OTHER = THING.replace("name: t", "name: u")


@pytest.mark.parametrize(
    "rest",
    [
        '  annotations:\n    a: "1"\n    a: "2"\n',
        "  annotations: {a: b, c: d}\n  annotations: {c: e}\n",
        "a: |\n  # one\n  \t# kept\n# one\n\t# two\nb: 1\n# three\n\t\n \t# four\n",
        "---# next\n" + OTHER,
        "spec: [fd00::, a :b, 'c:,d', {\"e\" :1}]\n",
        "spec: {a: b:, c: d:}\n",
        "spec: {größe: \"it\\'s \\\\'\"}\n",
        "---\n[]\n",
        "...\n" + OTHER,
        "...\n# nothing\n---\n" + OTHER,
    ],
)
def test_a_resource_file(tmp_path, rest):
    files = {
        "app/kustomization.yaml": b"resources: [t.yaml]",
        "app/t.yaml": (THING + rest).encode(),
    }
    command = [program("kustomize"), "build", write_files(tmp_path, files) / "app"]
    real = subprocess.run(command, capture_output=True, check=True).stdout
    assert [found.body for found in built(files).objects.values()] == list(yaml.safe_load_all(real))


@pytest.mark.parametrize(
    "rest",
    ["patches: []\npatches: []\n", "commonLabels:\n  a: b\n  a: c\n", "x: {b:, c: d}\n"],
)
def test_a_kustomization_file_with_a_repeated_key_hides_no_loss(rest):
    program("kustomize")
    files = {"app/t.yaml": THING, "app/pg.yaml": claim()}
    base = files | {"app/kustomization.yaml": "resources: [t.yaml, pg.yaml]\n" + rest}
    head = files | {"app/kustomization.yaml": "resources: [t.yaml]\n" + rest}
    assert verdict(repository(base), repository(head)).errors == {"data-loss pg"}


def test_the_last_of_two_resource_lists_counts():
    listing = "resources: [t.yaml]\nresources: [u.yaml]\n"
    files = {"app/t.yaml": THING, "app/u.yaml": OTHER, "app/kustomization.yaml": listing}
    assert ids(built(files)) == ["T/data/u"]


def test_a_repeated_field_fails_as_it_does_in_kustomize():
    head = repository({"app/t.yaml": THING + "spec: 1\nspec: 2\n"})
    assert verdict(repository({"app/t.yaml": THING}), head).errors == {"build-fails app"}
