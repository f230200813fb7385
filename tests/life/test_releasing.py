"""The page on releasing, followed merge by merge, with `render diff` at each."""

import os
import subprocess
import sys
from itertools import islice

import yaml

from tests.support.commands import ROOT, git, program, render, write_files
from tests.support.estates import objects_in, pod, project
from tests.support.pages import follow

STAGES = ("dev", "staging", "production", "pr-42")
RUNS = {
    "Start staging": "1.4.2 1.4.2 - -",
    "Start production": "1.4.2 1.4.2 1.4.2 -",
    "1.5.0 in dev": "1.5.0 1.4.2 1.4.2 -",
    "1.5.0 in staging": "1.5.0 1.5.0 1.4.2 -",
    "1.5.0 in production": "1.5.0 1.5.0 1.5.0 -",
    "Roll back": "1.5.0 1.5.0 1.4.2 -",
    "2.0.0 in dev": "2.0.0 1.5.0 1.4.2 -",
    "Hotfix": "2.0.0 1.5.0 1.4.3 -",
    "Pause": "2.0.0 1.5.0 1.4.3(paused) -",
    "Resume": "2.0.0 1.5.0 1.4.3 -",
    "2.0.0 in staging": "2.0.0 2.0.0 1.4.3 -",
    "2.0.0 in production": "2.0.0 2.0.0 2.0.0 -",
    "Go back": "2.0.0 2.0.0 1.4.3 -",
    "Open a preview": "2.0.0 2.0.0 1.4.3 pr-42",
    "Close the preview": "2.0.0 2.0.0 1.4.3 -",
}


def running(estate, stage):
    objects = objects_in(estate.root / "rendered/projects" / stage / "notes").values()
    for body in objects:
        if body["kind"] == "Deployment":
            tag = pod(body)["containers"][0]["image"].rpartition(":")[2]
            return tag if body["spec"]["replicas"] else f"{tag}(paused)"
    return "-"


def test_no_stage_ever_runs_a_version_that_was_not_promoted_to_it(tmp_path):
    ran, warned, deleted = {}, {}, {}
    for estate, message in islice(follow("docs/releasing.md", tmp_path), len(RUNS)):
        report = estate.ok("diff", "HEAD~1", "HEAD", "--format=json").json
        ran[message] = " ".join(running(estate, stage) for stage in STAGES)
        for finding in report["findings"]:
            if finding["severity"] != "note":
                warned.setdefault(message, set()).add(finding["code"])
        for change in report["changes"]:
            if change["action"] not in ("created", "configured"):
                deleted.setdefault(message, set()).add(change["id"])
    assert ran == RUNS
    assert warned == {"1.5.0 in production": {"apply-rejected"}}  # the class may not expand
    assert list(deleted) == ["Close the preview"]
    assert all("pr-42" in name for name in deleted["Close the preview"])


def test_the_workflow_after_the_image_automation_renders_and_asks_once(tmp_path):
    origin, job = tmp_path / "origin", tmp_path / "job"
    git(tmp_path, "init", "--bare", "--initial-branch=image-updates", origin)
    git(tmp_path, "clone", origin, job)
    text = (ROOT / "docs/ci/image-workflow.yml").read_text()
    write_files(job, {"projects/a.yaml": project("a"), ".github/workflows/images.yml": text})
    git(job, "add", "--all")
    git(job, "commit", "--message=Update")
    git(job, "push", "--set-upstream", "origin", "HEAD")
    gh = "gh() { touch ../asked; case $2 in list) wc -l < ../asked;; *) echo >> ../asked;; esac; }"
    script = yaml.safe_load(text)["jobs"]["build"]["steps"][-1]["run"]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    for _ in range(2):
        command = [program("bash"), "-ec", f"{gh}\n{script}"]
        subprocess.run(command, cwd=job, env=os.environ | {"PATH": path}, check=True)
    assert git(origin, "log", "--format=%s").splitlines() == ["Render the tree", "Update"]
    assert (tmp_path / "asked").read_text() == "\n"
    assert render("build", "--check", cwd=job).status == 0
    subprocess.run([program("actionlint")], cwd=job, check=True)
