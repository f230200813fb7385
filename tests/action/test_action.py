"""The Action's own steps, against scratch repositories and a stand-in for GitHub."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.action.forge import ACTION, BOT, Forge, run_action, serving
from tests.predict.report.builders import claim, config, documents, fleet, kustomization, namespace
from tests.support import servers
from tests.support.commands import git, program, render, write_files
from tests.support.fetching import packaged, with_release
from tests.support.loading import contents

INSTALLED = {"install": {"python": sys.executable}}
LOSS = fleet(namespace())
HARMLESS = fleet(namespace(), claim(), config(a="1"))
MARKER = "<!-- gitops-render: default -->"


class Repository:
    """`main` holds a claim, and the pull request's branch is `change`."""

    def __init__(self, folder, forge):
        self.folder, self.forge, self.runs = folder, forge, 0
        self.origin = folder / "origin"
        git(folder, "init", "--quiet", "--initial-branch=main", self.origin)
        self.commit(fleet(namespace(), claim()))
        git(self.origin, "branch", "change")

    def commit(self, files, branch=None):
        if branch:
            git(self.origin, "switch", "--quiet", branch)
        git(write_files(self.origin, files), "add", "--all")
        git(self.origin, "commit", "--quiet", "--message=Edit")
        return git(self.origin, "rev-parse", "HEAD")

    def pull_request(self, files, checkout="refs/pull/7/merge", **options):
        head = self.commit(files, "change")
        if checkout.endswith("/merge"):
            git(self.origin, "switch", "--quiet", "--detach", "main")
            git(self.origin, "merge", "--quiet", "--no-ff", "--no-edit", "change")
            git(self.origin, "update-ref", checkout, "HEAD")
        pull = {"number": 7, "head": {"sha": head}, "base": {"ref": "main"}}
        return self.run({"pull_request": pull, "before": head}, checkout, **options)

    def run(self, event, checkout, done=INSTALLED, depth=1, **options):
        """In a checkout of one commit, as actions/checkout makes it."""
        self.runs += 1
        workspace, temp = (self.folder / f"{name} {self.runs}" for name in ("work", "temp"))
        temp.mkdir()
        git(self.folder, "init", "--quiet", workspace)
        git(workspace, "remote", "add", "origin", self.origin.as_uri())
        git(workspace, "fetch", "--quiet", f"--depth={depth}", "origin", checkout)
        git(workspace, "switch", "--quiet", "--detach", "FETCH_HEAD")
        job = run_action(workspace, temp, self.forge, event, done=done, **options)
        assert git(workspace, "status", "--porcelain") == ""
        assert "Traceback" not in job.log
        return job


@pytest.fixture
def forge():
    with serving(Forge()) as forge:
        yield forge


@pytest.fixture
def repository(tmp_path, forge):
    return Repository(tmp_path, forge)


def test_it_installs_from_its_own_path_and_runs_no_code_of_the_pull_request(repository):
    offline = {
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_COMPILE": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPYCACHEPREFIX": "",
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one inverted
        "PYTHONPATH": os.pathsep.join(path for path in sys.path if path.endswith("site-packages")),
    }
    shadows = {f"{name}.py": "raise SystemExit(9)" for name in ("pip", "venv", "render", "json")}
    job = repository.pull_request(
        LOSS | shadows, done={}, inputs={"python": sys.executable}, environment=offline
    )
    assert (job.status, job.summary[:13]) == (1, "### 🛑 Blocked"), job.log
    assert list(repository.folder.glob("temp 1/render-venv/**/site-packages/render/cli/diff.py"))


def test_one_comment_follows_the_pull_request(repository, forge):
    for number in range(120):
        forge.add(f"{MARKER}\nquoted" if number == 3 else "chat", {"login": "a", "type": "User"})

    job = repository.pull_request(LOSS)
    assert (job.status, job.outputs["blocked"]) == (1, "true")
    assert "::error file=data/objects.yaml,line=" in job.log
    assert "PersistentVolumeClaim/data/pg" in job.summary
    assert json.loads(Path(job.outputs["json"]).read_text())["blocked"]
    assert forge.comments[120]["body"] == f"{MARKER}\n{job.summary}"

    job = repository.pull_request(fleet(namespace(), claim()))
    assert (job.status, job.outputs["blocked"], job.outputs["complete"]) == (0, "false", "true")
    assert "Passes: nothing changes" in forge.comments[120]["body"]
    assert forge.writes == ["POST", "PATCH"]


def test_a_personal_token_finds_its_own_comment(repository, forge):
    forge.user = {"login": "operator", "type": "User"}
    forge.add(f"{MARKER}\nanother workflow's", BOT)
    forge.add(f"{MARKER}\nold", forge.user)
    repository.pull_request(HARMLESS)
    assert ["Passes" in comment["body"] for comment in forge.comments] == [False, True]


@pytest.mark.parametrize(
    ("files", "inputs"), [({"README.md": "text"}, {}), (HARMLESS, {"comment": "false"})]
)
def test_no_comment_if_nothing_changes_or_none_is_wanted(repository, forge, files, inputs):
    job = repository.pull_request(files, inputs=inputs)
    assert (job.status, forge.writes) == (0, [])
    assert "Passes" in job.summary


@pytest.mark.parametrize(
    ("answer", "files", "status", "said"),
    [(403, HARMLESS, 0, "::notice"), (502, LOSS, 1, "::warning")],
)
def test_a_refused_comment_leaves_the_verdict_alone(repository, forge, answer, files, status, said):
    forge.write_status = answer
    job = repository.pull_request(files)
    assert job.status == status
    assert f"{said} title=render::" in job.log
    assert "###" in job.summary


@pytest.mark.parametrize(("strict", "status"), [("false", 0), ("True", 1), ("yes", 2)])
def test_strict_fails_what_was_not_fully_checked(repository, forge, strict, status):
    elsewhere = kustomization("more", "./", sourceRef={"kind": "OCIRepository", "name": "other"})
    files = {"clusters/main/more.yaml": documents(elsewhere)}
    job = repository.pull_request(files, inputs={"strict": strict})
    assert (job.status, job.outputs["complete"]) == (status, "false")
    assert ("not fully checked" in forge.comments[0]["body"]) is (status == 0)


BRIEF_LIMIT = (403, {"Retry-After": "0"})
LONG_LIMIT = (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "9999999999"})


def test_a_brief_rate_limit_is_waited_out(repository, forge):
    forge.user = {"login": "operator", "type": "User"}
    forge.add(f"{MARKER}\nPasses", forge.user)
    forge.limits = {"/user": [BRIEF_LIMIT], "PATCH": [BRIEF_LIMIT, (429, {"Retry-After": "0"})]}
    job = repository.pull_request(LOSS)
    assert [comment["body"] for comment in forge.comments] == [f"{MARKER}\n{job.summary}"]


@pytest.mark.parametrize(
    ("limits", "has_comment", "status"),
    [
        ({"PATCH": [BRIEF_LIMIT] * 3}, True, 2),
        ({"GET": [LONG_LIMIT]}, True, 2),
        ({"POST": [LONG_LIMIT]}, False, 0),
    ],
)
def test_a_rate_limit_fails_the_job_if_it_leaves_an_earlier_verdict(
    repository, forge, limits, has_comment, status
):
    if has_comment:
        forge.add(f"{MARKER}\nan earlier verdict", BOT)
    forge.limits = limits
    job = repository.pull_request(HARMLESS)
    assert (job.status, job.outputs["blocked"]) == (status, "false")
    assert "rate limit" in job.log
    assert "fork" not in job.log


def test_a_retargeted_pull_request_is_judged_against_its_new_target(repository):
    git(repository.origin, "branch", "live", "main")
    repository.commit({"data/kept.yaml": documents(claim("kept"))}, "live")
    git(repository.origin, "branch", "--force", "change", "live")
    assert repository.pull_request({"data/kept.yaml": ""}).status == 0

    head = git(repository.origin, "rev-parse", "change")
    pull = {"number": 7, "head": {"sha": head}, "base": {"ref": "live"}}
    job = repository.run({"action": "edited", "pull_request": pull}, "refs/pull/7/merge")
    assert job.status == 1
    assert "data/kept" in job.summary


@pytest.mark.parametrize("checkout", ["refs/pull/7/merge", "change", "main"])
def test_the_merge_result_is_judged_whatever_is_checked_out(repository, checkout):
    repository.commit({"data/newer.yaml": documents(claim("newer"))}, "main")
    job = repository.pull_request(HARMLESS, checkout)
    changes = json.loads(Path(job.outputs["json"]).read_text())["changes"]
    assert [(found["action"], found["id"]) for found in changes] == [
        ("created", "ConfigMap/data/settings")
    ]


def test_a_conflict_is_said(repository):
    repository.commit(fleet(namespace(), claim("renamed")), "main")
    job = repository.pull_request(LOSS, "change")
    assert job.status == 2
    assert "does not merge into main" in job.summary


def test_a_push_is_judged_against_what_it_replaced(repository, forge):
    before = git(repository.origin, "rev-parse", "main")
    repository.commit(LOSS, "main")
    repository.commit({"README.md": "text"})
    job = repository.run({"before": before, "ref": "refs/heads/main"}, "main")
    assert (job.status, forge.writes) == (1, [])


@pytest.mark.parametrize("before", ["0" * 40, "the previous push"])
def test_a_push_to_another_branch_is_judged_as_its_merge(repository, before):
    previous = repository.commit(LOSS, "change")
    repository.commit({"README.md": "text"})
    event = {"ref": "refs/heads/change", "repository": {"default_branch": "main"}}
    job = repository.run(event | {"before": before if before.isdigit() else previous}, "change")
    assert job.status == 1


def test_a_merge_queue_is_judged_against_its_base(repository):
    base = git(repository.origin, "rev-parse", "main")
    repository.commit(LOSS, "change")
    repository.commit({"README.md": "text"})
    assert repository.run({"merge_group": {"base_sha": base}}, "change").status == 1


def test_inputs_reach_no_shell_and_an_error_replaces_a_passing_comment(repository, forge, tmp_path):
    forge.add(f"{MARKER}\nPasses", BOT)
    entry = f'clusters/main\n"; touch {tmp_path}/ran; $(touch {tmp_path}/ran)\n'
    job = repository.pull_request(HARMLESS, inputs={"entry": entry})
    assert (job.status, job.outputs["blocked"], job.outputs["json"]) == (2, "true", "")
    assert "could not be checked" in forge.comments[0]["body"]
    assert not os.path.exists(tmp_path / "ran")
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_a_bug_fails_the_job_and_is_no_verdict(repository, forge, tmp_path):
    broken = write_files(tmp_path / "broken", {"typer.py": "raise ImportError"})
    job = repository.pull_request(HARMLESS, environment={"PYTHONPATH": str(broken)})
    assert (job.status, job.outputs["complete"], job.outputs["json"]) == (3, "false", "")
    assert "No verdict" in forge.comments[0]["body"]


@pytest.fixture
def charts(repository, tmp_path):
    """`main` has only a release of version 1, and names no host but this one."""
    program("helm")
    with servers.serving(servers.Upstream(tmp_path)) as charts:
        charts.publish("wiki", "1.0.0", packaged("1.0.0"))
        charts.publish("wiki", "2.0.0", packaged("2.0.0", with_claim=False))
        git(repository.origin, "rm", "--quiet", "-r", ".")
        start = repository.commit(contents(with_release(charts.url, "1.0.0")))
        git(repository.origin, "branch", "--force", "change", start)
        yield charts


def test_charts_are_opened_by_default_and_kept_also_when_it_blocks(repository, forge, charts):
    upgrade = contents(with_release(charts.url, "2.0.0"))
    for files in (upgrade, {"notes.md": "text"}):
        job = repository.pull_request(files, inputs={"fetch": None})
        assert (job.status, len(charts.paths), len(forge.caches)) == (1, 3, 1)


def test_with_fetch_off_nothing_is_asked(repository, charts):
    job = repository.pull_request(contents(with_release(charts.url, "2.0.0")))
    assert (job.outputs["complete"], charts.paths) == ("false", [])


def test_a_run_on_the_default_branch_fills_the_cache_for_pull_requests(repository, forge, charts):
    before = git(repository.origin, "rev-parse", "main")
    repository.commit({"README.md": "text"}, "main")
    push = {"before": before, "ref": "refs/heads/main", "repository": {"default_branch": "main"}}
    assert repository.run(push, "main", inputs={"fetch": None}).status == 0
    [saved] = forge.caches.values()
    assert {file.parts[1] for file in saved} == {"builds", "references", "sha256"}

    charts.requests.clear()
    job = repository.pull_request({"notes.md": "text"}, inputs={"fetch": None})
    assert (job.status, charts.paths, len(forge.caches)) == (0, [], 1)


def test_a_download_that_fails_blocks(repository, forge, charts):
    charts.pages["/wiki-2.0.0.tgz"] = 429, {"Retry-After": "3600"}, b""
    upgrade = contents(with_release(charts.url, "2.0.0"))
    job = repository.pull_request(upgrade, inputs={"fetch": ""})  # as from a variable that is unset
    assert (job.status, job.outputs["blocked"]) == (2, "true")
    assert "HTTP 429" in forge.comments[0]["body"]


@pytest.mark.parametrize("depth", [1, 2])
def test_a_resume_is_judged_by_the_history(repository, depth):
    def held(is_suspended):
        return {
            "clusters/main/db.yaml": documents(kustomization("db", "./db", suspend=is_suspended))
        }

    claims = {f"db/{name}.yaml": documents(claim(name)) for name in ("one", "two")}
    repository.commit(held(False) | claims, "main")
    repository.commit(held(True))
    git(repository.origin, "branch", "--force", "change", repository.commit({"db/two.yaml": ""}))
    job = repository.pull_request(held(False), depth=depth)
    assert (job.status, "data/two" in job.summary) == (1, True)


def test_nested_actions_are_pinned_by_commit():
    used = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    assert [len(action.partition("@")[2]) for action in used] == [40, 40]


def test_a_stale_tree_blocks(repository):
    project = "apiVersion: render/v1\nkind: Project\nname: notes\nowner: {}\n"
    git(repository.origin, "switch", "--quiet", "change")
    write_files(repository.origin, {"projects/notes/project.yaml": project.format("one")})
    assert render("build", cwd=repository.origin).status == 0
    job = repository.pull_request({"projects/notes/project.yaml": project.format("two")})
    assert job.status == 1
    assert "render build" in job.summary


def test_more_findings_than_a_comment_holds_are_all_in_the_summary(repository, forge):
    claims = [claim(f"{number}-{'x' * 240}") for number in range(260)]
    repository.commit({"data/many.yaml": documents(*claims)}, "main")
    git(repository.origin, "branch", "--force", "change", "main")
    job = repository.pull_request({"data/many.yaml": ""})
    assert all(one["metadata"]["name"] in job.summary for one in claims)
    assert forge.comments[0]["body"].endswith("See the job summary.\n")
