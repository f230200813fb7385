"""The schemas that editors get, and their source."""

import json

import jsonschema
import pytest
import yaml

from render.schema.sources import schema_text
from scripts import editor_schemas
from tests.support.commands import ROOT
from tests.support.estates import project

PREVIEW = "apiVersion: render/v1\nkind: Environment\nname: pr-1\n"
PLATFORM = "apiVersion: render/v1\nkind: Platform\n"


def suits_an_editor(text):
    spec = yaml.safe_load(text)
    published = json.loads(schema_text(spec["kind"].lower()))
    return jsonschema.Draft202012Validator(published).is_valid(spec)


def test_the_published_schemas_are_fresh_and_valid():
    for path, text in editor_schemas.files().items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m scripts.editor_schemas"
    for path in (ROOT / "spec/v1").glob("*.schema.json"):
        jsonschema.Draft202012Validator.check_schema(json.loads(path.read_bytes()))


@pytest.mark.parametrize("example", ["full", "places", "apps"])
def test_an_editor_takes_the_examples(example):
    folder = ROOT / "examples" / example
    patterns = ("platform.yaml", "environments/*.yaml", "projects/*/project.yaml")
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    assert [path for path in paths if not suits_an_editor(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(
    "holder", [project("app") + "environments: {dev: %s}", PREVIEW + "overrides: {app: %s}"]
)
@pytest.mark.parametrize(
    ("override", "is_right"),
    [
        ("{workloads: {web: {replicas: 2, env: {A: null}, kind: null}, old: null}}", True),
        ("{claims: {data: {size: 2Gi}}, routes: {web: {path: '/{{ environment }}'}}}", True),
        ("{workloads: {web: {paused: '{{ vars.paused }}', replicas: {min: 2}}}}", True),
        ("{workloads: {web: {imgae: i}}}", False),
        ("{workloads: {web: {paused: soon}}}", False),
        ("{claims: {data: {durability: forever}}}", False),
        ("{patches: [{target: Service/web}]}", False),
        ("{name: other}", False),
    ],
)
def test_an_editor_knows_the_fields_inside_an_override(holder, override, is_right):
    assert suits_an_editor(holder % override) is is_right


def test_an_editor_knows_the_fields_of_a_tiers_defaults():
    text = PLATFORM + "tiers: {default: {defaults: {workloads: {%s: 1}}}}"
    assert suits_an_editor(text % "user")
    assert not suits_an_editor(text % "usr")
