"""The files under docs/ci, which users copy."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from render.predict.sources.fetching.cache import Cache, Fetched
from render.predict.sources.fetching.references import IndexedChart
from tests.predict.report.builders import claim, documents, fleet, namespace
from tests.support.commands import ROOT, git, program, render, write_files
from tests.support.fetching import OWN_URL, packaged, with_release
from tests.support.loading import contents
from tests.support.servers import Upstream, serving

SNIPPETS = ROOT / "docs" / "ci"
WORKFLOWS = ["github-workflow.yml", "live-workflow.yml", "renovate-workflow.yml"]


def commit(folder, files):
    git(write_files(folder, files), "add", "--all")
    git(folder, "commit", "--quiet", "--message=Edit")


def shell(script, folder, **variables):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    command = [program("bash"), "-ec", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_actionlint_passes_the_workflow_and_the_action_that_it_uses(tmp_path, name):
    workflow = (SNIPPETS / name).read_text().replace("uses: OWNER/gitops-render@COMMIT", "uses: ./")
    git(write_files(tmp_path, {f".github/workflows/{name}": workflow}), "init", "--quiet")
    shutil.copy(ROOT / "action.yml", tmp_path)
    done = subprocess.run([program("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def snippet(name):
    return yaml.safe_load((SNIPPETS / name).read_text())


def test_the_page_shows_the_workflow_as_it_is():
    page = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
    assert (SNIPPETS / "github-workflow.yml").read_text() in page


def test_no_two_jobs_report_under_one_name_and_actions_are_pinned():
    jobs = [job for name in WORKFLOWS for job in snippet(name)["jobs"].items()]
    assert len(dict(jobs)) == len(jobs)
    used = {step["uses"] for _, job in jobs for step in job["steps"] if "uses" in step}
    assert all(re.search("@([0-9a-f]{40}|COMMIT)$", action) for action in used)


def test_the_workflow_runs_for_a_new_target_branch_and_on_the_default_one():
    events = snippet("github-workflow.yml")[True]  # YAML 1.1's `on`
    assert set(events["pull_request"]["types"]) == {"opened", "synchronize", "reopened", "edited"}
    assert events["push"] == {"branches": ["main"]}


def local_fleet(*objects):
    files = fleet(*objects).items()
    return {path: re.sub(r"url: \S+", f"url: {OWN_URL}", text) for path, text in files}


def gitlab_job(name, folder, upstream):
    """These jobs fetch, so their trees may name no host but loopback."""
    return shell(
        "\n".join(snippet("gitlab-ci.yml")[name]["script"]),
        folder,
        CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        CI_MERGE_REQUEST_PROJECT_URL=upstream.as_uri(),
        no_proxy="127.0.0.1",
    )


def test_the_gitlab_cache_comes_from_the_default_branch_and_not_from_a_commit(tmp_path):
    program("helm")
    origin, job = tmp_path / "origin", tmp_path / "job"
    with serving(Upstream(tmp_path)) as charts:
        charts.publish("wiki", "1.0.0", packaged("1.0.0"))
        charts.publish("wiki", "2.0.0", packaged("2.0.0", with_claim=False))
        git(tmp_path, "init", "--quiet", "--initial-branch=main", origin)
        commit(origin, contents(with_release(charts.url, "1.0.0")))
        git(tmp_path, "clone", "--quiet", origin, job)
        commit(job, contents(with_release(charts.url, "2.0.0")))

        assert gitlab_job("render-cache", origin, origin).returncode == 0
        shutil.move(origin / ".render-cache", job)
        assert (gitlab_job("render", job, origin).returncode, len(charts.paths)) == (1, 4)

        harmless = Fetched(packaged("2.0.0"), "2.0.0")
        key = repr(IndexedChart(charts.url, "wiki", "2.0.0"))
        Cache(job / ".render-cache/render").put([key], harmless)
        commit(job, {})
        assert gitlab_job("render", job, origin).returncode == 1


def test_the_gitlab_job_judges_the_merge_into_the_upstream_project(tmp_path):
    upstream, fork, job = tmp_path / "upstream", tmp_path / "fork", tmp_path / "job"
    git(tmp_path, "init", "--quiet", "--initial-branch=main", upstream)
    commit(upstream, local_fleet(namespace()))
    git(tmp_path, "clone", "--quiet", upstream, fork)
    commit(upstream, local_fleet(namespace(), claim()))
    git(tmp_path, "clone", "--quiet", fork, job)
    git(job, "pull", "--quiet", upstream, "main")
    commit(job, local_fleet(namespace()))
    commit(upstream, {"data/newer.yaml": documents(claim("newer"))})

    done = gitlab_job("render", job, upstream)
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

    workflow = snippet("renovate-workflow.yml")
    for _ in range(2):
        done = shell(workflow["jobs"]["build"]["steps"][-1]["run"], job)
        assert done.returncode == 0, done.stderr
    assert git(origin, "log", "--format=%s").split("\n") == ["Render the tree", "Edit"]
    git(tmp_path, "clone", "--quiet", origin, "fresh")
    assert render("build", "--check", cwd=tmp_path / "fresh").status == 0
