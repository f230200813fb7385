"""The examples' committed trees are the snapshots: `pytest --snapshot-update` or `render build`."""

import subprocess

import pytest
import yaml
from syrupy.data import SnapshotCollections
from syrupy.extensions.single_file import SingleFileSnapshotExtension

from render.manifests.tree import render_tree
from render.schema.sources import schema
from render.workspace.estates import open_folder
from tests.support.commands import program
from tests.support.estates import EXAMPLES, files_in, id_of, objects_in

each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)


def stored_at(path):
    class RenderedFile(SingleFileSnapshotExtension):
        file_extension = "yaml"

        @classmethod
        def get_snapshot_name(cls, *, test_location, index=0):
            return path.stem

        @classmethod
        def get_location(cls, *, test_location, index):
            return str(path)

        def discover_snapshots(self, **_):
            return SnapshotCollections()  # the test itself checks for surplus files

    return RenderedFile


@each_example
def test_golden_tree(example, snapshot):
    files = render_tree(open_folder(example)).files
    for path, data in files.items():
        assert data == snapshot(extension_class=stored_at(example / path)), path
    if not snapshot.update_snapshots:
        assert {f"rendered/{path}" for path in files_in(example / "rendered")} == files.keys()


@each_example
def test_kustomize_builds_each_project_to_what_the_files_say(example):
    folders = list(example.glob("rendered/projects/*/*"))
    assert folders
    for folder in folders:
        built = subprocess.run([program("kustomize"), "build", folder], capture_output=True)
        assert (built.returncode, built.stderr) == (0, b"")
        objects = {id_of(body): body for body in yaml.safe_load_all(built.stdout)}
        assert objects == objects_in(folder)


def specs_of(example):
    for path in example.rglob("*.yaml"):
        for body in yaml.load_all(path.read_bytes(), yaml.BaseLoader):
            if body.get("apiVersion") == "render/v1":
                yield body


def fields_of(node, root, path=()):
    """Each field's path and its schema, `*` standing for any name or item."""
    if "$ref" in node:
        node = root["$defs"][node["$ref"].split("/")[-1]]
    for name, field in node.get("properties", {}).items():
        yield (*path, name), field
        yield from fields_of(field, root, (*path, name))
    if rest := node.get("items") or node.get("additionalProperties"):
        yield from fields_of(rest, root, (*path, "*"))


def has(value, path):
    if not path or isinstance(value, str):
        return not path
    if path[0] == "*":
        items = value.values() if isinstance(value, dict) else value
        return any(has(item, path[1:]) for item in items)
    return path[0] in value and has(value[path[0]], path[1:])


@pytest.mark.parametrize("kind", ["Project", "Platform"])
def test_every_field_is_described_and_in_an_example(kind):
    root = schema(kind.lower())
    specs = [spec for example in EXAMPLES for spec in specs_of(example) if spec["kind"] == kind]
    fields = dict(fields_of(root, root))
    assert [path for path, field in fields.items() if "description" not in field] == []
    own = [path for path in fields if kind == "Platform" or path[0] != "environments"]
    own = [path for path in own if path[:3] != ("releases", "*", "spec")]  # Flux's fields
    # A definition that is used in several places needs one example.
    shown = {id(fields[path]) for path in own if any(has(spec, path) for spec in specs)}
    assert [path for path in own if id(fields[path]) not in shown] == []
