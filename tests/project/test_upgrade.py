"""What earlier releases rendered survives this one."""

import json
import re

import pytest
import yaml

from render.predict.report.acceptance import from_files
from render.settings import read_settings
from tests.support import forms
from tests.support.commands import snapshot
from tests.support.estates import files_in, objects_in
from tests.support.released import EXAMPLES, FORMS, unpack
from tests.support.stages import stages_of

RELEASED = [(release, example) for release in EXAMPLES for example in EXAMPLES[release]]
RELEASED += [("0.2", example) for example in FORMS]


def rendered_objects(estate):
    """By folder and id, since several clusters hold objects of one name."""
    folders = [*estate.root.glob("rendered/clusters/*"), *estate.root.glob("rendered/projects/*")]
    return {
        (folder.name, name): body for folder in folders for name, body in objects_in(folder).items()
    }


def pod_templates(objects):
    """Those of all but the backups."""
    templates = {}
    for (folder, name), body in objects.items():
        spec = body.get("spec", {})
        if "jobTemplate" in spec and not name.endswith("-backup"):
            templates[folder, name] = spec["jobTemplate"]
        elif "template" in spec:
            templates[folder, name] = spec["template"]
    return templates


def keep_releases_without_claims(estate):
    """Take the upgrade step for a release that was promised a backup, and had none."""
    said = estate.run("build", "--stdout").err
    for path, line, was in re.findall(r"(?m)^(\S+):(\d+):\d+: release '.*' is (\w+), but", said):
        lines = (estate.root / path).read_bytes().splitlines(keepends=True)
        lines[int(line) - 1] = lines[int(line) - 1].replace(was.encode(), b"kept")
        (estate.root / path).write_bytes(b"".join(lines))


def keep_braces(estate):
    """Take the upgrade step for a Project whose `{{ namespace }}` is meant as text."""
    estate.edit("projects/till/project.yaml", "name: till\n", "name: till\nexpandVars: false\n")


@pytest.mark.parametrize(("release", "example"), RELEASED)
def test_an_upgrade_recreates_nothing_and_changes_no_pod_but_the_backups(estate, release, example):
    unpack(example, estate.root, release)
    before, pins = rendered_objects(estate), estate.files("pins")
    estate.commit()
    keep_releases_without_claims(estate)
    if example == "forms":
        keep_braces(estate)
    report = estate.diff()
    after = rendered_objects(estate)
    assert after.keys() >= before.keys()
    assert all(name.endswith("-backup-script") for _, name in after.keys() - before.keys())
    assert pod_templates(before) and pod_templates(after) == pod_templates(before)
    assert estate.files("pins") == pins
    changed = {before[key]["kind"] for key in before if before[key] != after[key]}
    assert changed <= {
        "CronJob",
        "HelmRelease",
        "Kustomization",
        "PrometheusRule",
        "PersistentVolumeClaim",
    }
    for key in (key for key in before if before[key]["kind"] == "PersistentVolumeClaim"):
        assert after[key]["spec"] == before[key]["spec"]
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    assert {change["action"] for change in report["changes"]} <= {"configured", "created"}


def test_stored_settings_and_acceptances_are_read_whole(tmp_path):
    stored = snapshot(files_in(unpack("forms", tmp_path)))
    kinds = {("db.example.com", "Ledger"), ("db.example.com", "Journal")}
    assert read_settings(stored).data_kinds == kinds
    *lines, block = from_files(snapshot({}), stored)
    assert len({line.code for line in lines}) == 20
    assert block.target == ("data-loss", "1.10", "Namespace/till")
    assert block.reason.split() == ["no", "longer", "needed"]


def test_the_settings_acceptances_and_pins_of_the_second_release_are_read_whole(estate):
    stored = snapshot(files_in(unpack("forms", estate.root, "0.2")))
    settings = read_settings(stored)
    assert len(settings.entries) == 5
    assert settings.sources == {"flux-system/tools": "ops"}
    assert settings.fetch_hosts == ("charts.example.com", "http://mirror.example.com:8080")
    assert len({line.code for line in from_files(snapshot({}), stored)}) == 5
    stages = stages_of(estate, "till")
    assert {stage["state"] for stage in stages.values()} == {"current"}
    assert (stages["live"]["reason"], stages["live"]["approvedBy"]) == ("a hotfix", "ops")


def stored_documents(folder):
    """Give each spec, pin, acceptance and settings document, with the name of its schema."""
    for path, data in files_in(folder).items():
        if path.startswith("rendered/") or not path.endswith((".yaml", ".yml")):
            continue
        for document in yaml.load_all(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if ".render-" in path:
                yield "accept" if ".render-accept" in path else "settings", document
            elif document.get("apiVersion") == "render/v1":
                yield document["kind"].lower(), document


def test_those_estates_have_every_form_that_the_releases_allowed(tmp_path):
    """The schemas of 0.2 allow all that those of 0.1 did."""
    files = files_in(unpack("schemas", tmp_path / "schemas", "0.2"))
    schemas = {name.partition(".")[0]: json.loads(data) for name, data in files.items()}
    unused = {name: forms.allowed(schema) for name, schema in schemas.items()}
    assert len(unused) == 7 and all(unused.values())
    for release, example in RELEASED:
        folder = unpack(example, tmp_path / release / example, release)
        for name, document in stored_documents(folder):
            unused[name] -= forms.used(document, schemas[name])
    assert unused == {name: set() for name in schemas}
