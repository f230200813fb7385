import subprocess

import pytest

from render.manifests.backups.script import Script, text_of
from tests.support.commands import program
from tests.support.estates import pod


@pytest.mark.parametrize("script", Script)
def test_it_passes_shellcheck(script):
    done = subprocess.run(
        [program("shellcheck"), "-"], input=text_of(script), capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_the_kubelet_leaves_the_script_in_a_command_alone():
    assert "$$" not in text_of(Script.RESTORE)


def test_the_jobs_of_these_tests_have_only_busybox(node):
    program("busybox")
    shell = subprocess.run(
        ["sh", "--help"], env={"PATH": node.path}, capture_output=True, text=True
    )
    assert "BusyBox" in shell.stdout + shell.stderr


def test_a_project_has_its_scripts_once(app):
    app.project(
        "guest",
        "namespace: {name: app, create: false}\n"
        "claims: {more: {size: 1Gi, durability: recoverable}}",
    )
    app.project("plain", "claims: {cache: {size: 1Gi, durability: reconstructible}}")
    objects = app.objects()
    scripts = {
        name: [*body["data"]] for name, body in objects.items() if body["kind"] == "ConfigMap"
    }
    assert scripts == {
        "ConfigMap/app/app-backup-script": ["backup.sh", "dump.sh"],
        "ConfigMap/app/guest-backup-script": ["backup.sh"],
    }
    commands = [
        each["command"] for each in pod(objects["CronJob/app/precious-backup"])["containers"]
    ]
    assert commands == [["sh", "/mnt/backup-script/backup.sh"]] * 2


def test_flux_substitutes_nothing_in_it(app):
    app.edit(
        "projects/app/project.yaml",
        "claims:",
        "flux: {substituteFrom: [{kind: ConfigMap, name: v}]}\nclaims:",
    )
    notes = app.objects()["ConfigMap/app/app-backup-script"]["metadata"]["annotations"]
    assert notes == {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
