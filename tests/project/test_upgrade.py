"""What earlier releases rendered survives this one."""

import pytest

from render.predict.report.acceptance import from_files
from render.settings import read_settings
from tests.support.commands import snapshot
from tests.support.estates import files_in, objects_in
from tests.support.released import EXAMPLES, unpack

RELEASED = [(release, example) for release in EXAMPLES for example in EXAMPLES[release]]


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


@pytest.mark.parametrize(("release", "example"), RELEASED)
def test_an_upgrade_recreates_nothing_and_changes_no_pod_but_the_backups(estate, release, example):
    unpack(example, estate.root, release)
    before, pins = rendered_objects(estate), estate.files("pins")
    estate.commit()
    report = estate.diff()
    after = rendered_objects(estate)
    assert after.keys() == before.keys()
    assert pod_templates(before) and pod_templates(after) == pod_templates(before)
    assert estate.files("pins") == pins
    changed = {before[key]["kind"] for key in before if before[key] != after[key]}
    assert changed <= {"CronJob", "HelmRelease", "Kustomization", "PrometheusRule"}
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    assert {change["action"] for change in report["changes"]} == {"configured"}


def test_stored_settings_and_acceptances_are_read_whole(tmp_path):
    stored = snapshot(files_in(unpack("forms", tmp_path)))
    kinds = {("db.example.com", "Ledger"), ("db.example.com", "Journal")}
    assert read_settings(stored).data_kinds == kinds
    *lines, block = from_files(snapshot({}), stored)
    assert len({line.code for line in lines}) == 20
    assert block.target == ("data-loss", "1.10", "Namespace/till")
    assert block.reason.split() == ["no", "longer", "needed"]
