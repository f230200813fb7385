"""What the first release rendered survives this one."""

import re

import pytest

from render.predict.acceptance import from_files
from render.settings import read_settings
from tests.support.commands import snapshot
from tests.support.estates import files_in, objects_in
from tests.support.released import EXAMPLES, unpack


def deployments(estate):
    """The text of each, by its file."""
    return {
        path: re.findall(rb"(?ms)^apiVersion: apps/v1\nkind: Deployment\n.*?(?=^---$|\Z)", data)
        for path, data in estate.files("rendered").items()
        if b"\nkind: Deployment\n" in data
    }


@pytest.mark.parametrize("example", EXAMPLES["0.1"])
def test_an_upgrade_recreates_nothing_and_changes_no_deployment(estate, example):
    before = objects_in(unpack(example, estate.root) / "rendered")
    running, pins = deployments(estate), estate.files("pins")
    estate.commit()
    report = estate.diff()
    assert running and all(running.values()) and deployments(estate) == running
    assert estate.files("pins") == pins
    after = objects_in(estate.root / "rendered")
    assert after.keys() == before.keys()
    changed = {name.partition("/")[0] for name in before if before[name] != after[name]}
    assert "CronJob" in changed and changed <= {"CronJob", "HelmRelease"}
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
