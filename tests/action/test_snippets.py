"""The files under docs/ci, which users copy."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.predict.report.builders import claim, documents, fleet, namespace
from tests.support.commands import ROOT, git, program, render, write_files

SNIPPETS = ROOT / "docs" / "ci"


def commit(folder, files):
    git(write_files(folder, files), "add", "--all")
    git(folder, "commit", "--quiet", "--message=Edit")


def shell(script, folder, **variables):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    command = [program("bash"), "-ec", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "name", ["github-workflow.yml", "live-workflow.yml", "renovate-workflow.yml"]
)
def test_actionlint_passes_the_workflow_and_the_action_that_it_uses(tmp_path, name):
    workflow = (SNIPPETS / name).read_text().replace("uses: OWNER/gitops-render@COMMIT", "uses: ./")
    git(write_files(tmp_path, {f".github/workflows/{name}": workflow}), "init", "--quiet")
    shutil.copy(ROOT / "action.yml", tmp_path)
    done = subprocess.run([program("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["github-workflow.yml", "gitlab-ci.yml"])
def test_the_page_shows_the_file_as_it_is(name):
    assert (SNIPPETS / name).read_text() in (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")


def test_the_workflow_runs_again_for_a_new_target_branch():
    events = yaml.safe_load((SNIPPETS / "github-workflow.yml").read_text())[True]  # YAML 1.1's `on`
    assert set(events["pull_request"]["types"]) == {"opened", "synchronize", "reopened", "edited"}


def test_the_gitlab_job_judges_the_merge_into_the_upstream_project(tmp_path):
    upstream, fork, job = tmp_path / "upstream", tmp_path / "fork", tmp_path / "job"
    git(tmp_path, "init", "--quiet", "--initial-branch=main", upstream)
    commit(upstream, fleet(namespace()))
    git(tmp_path, "clone", "--quiet", upstream, fork)
    commit(upstream, fleet(namespace(), claim()))
    git(tmp_path, "clone", "--quiet", fork, job)
    git(job, "pull", "--quiet", upstream, "main")
    commit(job, fleet(namespace()))
    commit(upstream, {"data/newer.yaml": documents(claim("newer"))})

    script = yaml.safe_load((SNIPPETS / "gitlab-ci.yml").read_text())["render"]["script"]
    target = {"TARGET_BRANCH_NAME": "main", "PROJECT_URL": upstream.as_uri()}
    done = shell("\n".join(script), job, **{f"CI_MERGE_REQUEST_{k}": v for k, v in target.items()})
    assert done.returncode == 1, done.stderr
    written = (job / "render.md").read_text(encoding="utf-8")
    assert "data/pg" in written
    assert "data/newer" not in written


def test_the_workflow_after_renovate_pushes_a_fresh_tree_once(tmp_path):
    origin, job = tmp_path / "origin", tmp_path / "job"
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=renovate/notes", origin)
    git(tmp_path, "clone", "--quiet", origin, job)
    project = "apiVersion: render/v1\nkind: Project\nname: notes\nowner: docs\n"
    commit(job, {"projects/notes/project.yaml": project})
    git(job, "push", "--quiet", "--set-upstream", "origin", "HEAD")

    workflow = yaml.safe_load((SNIPPETS / "renovate-workflow.yml").read_text())
    for _ in range(2):
        done = shell(workflow["jobs"]["build"]["steps"][-1]["run"], job)
        assert done.returncode == 0, done.stderr
    assert git(origin, "log", "--format=%s").split("\n") == ["Render the tree", "Edit"]
    git(tmp_path, "clone", "--quiet", origin, "fresh")
    assert render("build", "--check", cwd=tmp_path / "fresh").status == 0
