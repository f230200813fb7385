"""Charts from an HTTP Helm repository, and what holds for all fetching: trust and the cache."""

import json
import os
import pty
import select
import socket
import subprocess
import sys

import pytest

from render import limits
from tests.support.charts import archive, chart_files
from tests.support.commands import program, render, write_files
from tests.support.fetching import LOST_CLAIM, allowing, packaged, with_release
from tests.support.loading import bootstrapped
from tests.support.servers import basic
from tests.support.trees import app, release


@pytest.fixture
def upgrade(repository):
    """Two trees, between which the chart drops its claim."""
    program("helm")
    repository.publish("wiki", "1.0.0", packaged("1.0.0"))
    repository.publish("wiki", "2.0.0", packaged("2.0.0", with_claim=False))
    return [with_release(repository.url, version) for version in ("1.0.0", "2.0.0")]


def test_nothing_is_fetched_without_the_flag_and_the_cache_serves_after(diff, upgrade, repository):
    first = diff(*upgrade)
    assert (first.complete, repository.paths) == (False, [])
    assert "--fetch" in first.said
    fetched = diff(*upgrade, "--fetch")
    assert (fetched.lost, fetched.complete, fetched.resolved) == (LOST_CLAIM, True, [])
    assert fetched.report["coverage"][0]["releases"]["read"] == 1
    assert diff(*upgrade).lost == diff(*upgrade, "--fetch").lost == LOST_CLAIM
    assert repository.paths == ["/index.yaml", "/wiki-1.0.0.tgz", "/wiki-2.0.0.tgz"]


def test_an_index_that_helm_wrote_is_read(diff, upgrade, repository, tmp_path):
    archives = {path[1:]: page for path, page in repository.pages.items() if "tgz" in path}
    for name in ("a", "wiki-x", "z"):
        archives[f"{name}.tgz"] = archive(chart_files(name=name, version="2.0.0"), name)
    folder = write_files(tmp_path / "site", archives)
    subprocess.run(["helm", "repo", "index", folder, "--url", repository.url], check=True)
    repository.pages["/index.yaml"] = (folder / "index.yaml").read_bytes()
    assert diff(*upgrade, "--fetch").lost == LOST_CLAIM


def test_a_range_is_resolved_again_and_the_report_says_to_what(diff, upgrade, repository, sides):
    trees = upgrade[0], with_release(repository.url, "1.x")
    assert diff(*trees, "--fetch").resolved == [("1.x", "1.0.0")]
    repository.publish("wiki", "1.1.0", packaged("1.1.0", with_claim=False))
    offline = render("diff", *sides(*trees))
    assert f"1.x of {repository.url}/wiki was 1.0.0" in " ".join(offline.out.split())
    again = diff(*trees, "--fetch")
    assert (again.resolved, again.lost) == ([("1.x", "1.1.0")], LOST_CLAIM)


def test_an_audit_fetches_too(upgrade, sides):
    report = render("audit", *sides(upgrade[0]), "--fetch", "--format=json").json
    assert LOST_CLAIM[0] in json.dumps(report["data"])


def test_a_dependency_of_a_chart_in_git_is_fetched(diff, upgrade, repository):
    own = release(chart="./chart")
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    own["spec"]["chart"]["spec"]["sourceRef"] = source
    needs = "dependencies: [{name: wiki, version: %s, repository: '%s'}]"
    trees = [
        bootstrapped(app(own))
        | {
            "chart/Chart.yaml": chart_files(version=v, more=needs % (v, repository.url))[
                "Chart.yaml"
            ]
        }
        for v in ("1.0.0", "2.0.0")
    ]
    assert diff(*trees, "--fetch").lost == LOST_CLAIM


@pytest.mark.parametrize(
    ("path", "page", "cause"),
    [
        ("/wiki-2.0.0.tgz", packaged("2.0.0"), "its archive does not match its digest"),
        ("/wiki-2.0.0.tgz", (503, {}, b""), "its archive gives HTTP 503"),
        ("/wiki-2.0.0.tgz", (200, {"Content-Length": 99}, b"cut"), "the connection to"),
        ("/wiki-2.0.0.tgz", bytes(limits.CHART_BYTES + 1), "larger than the limit of 10 MiB"),
        ("/index.yaml", b"<html>hello</html>", "not that of a Helm repository"),
        ("/index.yaml", b"entries: [", "its index cannot be read"),
        ("/index.yaml", b"entries: {wiki: [{version: 3.0.0}]}", "no such version"),
        ("/index.yaml", (302, {"Location": "/index.yaml"}, b""), "TooManyRedirects"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_download_is_an_incomplete_report(diff, upgrade, repository, path, page, cause):
    repository.pages[path] = page
    found = diff(*upgrade, "--fetch")
    assert (found.complete, found.lost) == (False, [])
    assert cause in found.said


def test_a_host_that_stays_silent_is_waited_for_once(diff, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://ada:open-sesame@127.0.0.1:{mute.getsockname()[1]}"
        found = diff(with_release(url, "1.0.0"), with_release(url, "2.0.0"), "--fetch")
        mute.accept()[0].close()
        assert select.select([mute], [], [], 0)[0] == []
    assert ("does not answer" in found.said, "sesame" in found.said) == (True, False)


def test_an_audit_gives_the_cause_of_a_failed_download(upgrade, repository, sides):
    del repository.pages["/index.yaml"]
    report = render("audit", *sides(upgrade[0]), "--fetch", "--format=json").json
    assert (report["complete"], "HTTP 404" in json.dumps(report["findings"])) == (False, True)


def test_the_login_of_helm_repo_add_is_used_and_never_printed(diff, upgrade, repository, home):
    repository.login = "ada:open-sesame"
    assert "HTTP 401 Unauthorized; log in" in diff(*upgrade, "--fetch").said
    add = ["helm", "repo", "add", "x", repository.url, "--username=ada", "--password=open-sesame"]
    repository.pages["/index.yaml"] = json.dumps(
        {"apiVersion": "v1", "entries": repository.entries}
    ).encode()
    subprocess.run(add, check=True, capture_output=True)
    found = diff(*upgrade, "--fetch")
    assert found.lost == LOST_CLAIM
    assert "open-sesame" not in json.dumps(found.report)


def test_a_host_that_only_the_head_names_or_allows_is_not_asked(diff, upgrade, other):
    head = with_release(other.url, "2.0.0") | allowing(other.host)
    found = diff(upgrade[0], head, "--fetch")
    assert (found.complete, other.requests) == (False, [])
    assert f"the base names no source at {other.host}" in found.said
    diff(upgrade[0] | allowing(other.host), head, "--fetch")
    assert set(other.paths) == {"/index.yaml"}


@pytest.mark.parametrize("way", ["redirect", "link"])
def test_a_named_host_cannot_lead_to_a_private_one(diff, upgrade, repository, other, home, way):
    other.pages["/chart"] = content = packaged("3.0.0", with_claim=False)
    link = {"urls": [f"{other.url}/chart"]} if way == "link" else {}
    repository.publish("wiki", "3.0.0", content, **link)
    repository.pages["/wiki-3.0.0.tgz"] = 302, {"Location": f"{other.url}/chart"}, b""
    login = {"url": repository.url, "username": "ada", "password": "x"}
    write_files(home, {"repositories.yaml": json.dumps({"repositories": [login]})})
    head = with_release(repository.url, "3.0.0")
    assert f"it leads to {other.host}" in diff(upgrade[0], head, "--fetch").said
    assert other.requests == []
    assert diff(upgrade[0] | allowing(other.host), head, "--fetch").lost == LOST_CLAIM
    assert (repository.requests[0][1], other.requests) == (basic("ada:x"), [("/chart", None)])


def test_an_index_that_only_the_head_names_links_only_to_named_hosts(
    diff, upgrade, repository, other
):
    entry = {"version": "2.0.0", "urls": [f"{other.url}/chart"]}
    repository.pages["/new/index.yaml"] = json.dumps({"entries": {"wiki": [entry]}}).encode()
    found = diff(upgrade[0], with_release(f"{repository.url}/new", "2.0.0"), "--fetch")
    assert f"the base names no source at {other.host}" in found.said


def test_a_damaged_cache_is_not_believed(diff, upgrade, home):
    diff(*upgrade, "--fetch")
    for blob in (home / "cache/render/sha256").iterdir():
        blob.write_bytes(packaged("1.0.0"))
    assert not diff(*upgrade).complete
    assert diff(*upgrade, "--fetch").lost == LOST_CLAIM


def test_a_cache_that_cannot_be_written_costs_only_a_remark(upgrade, home, sides):
    write_files(home, {"cache": "a file"})
    result = render("diff", *sides(*upgrade), "--fetch")
    assert (result.status, "The cache cannot be written" in result.err) == (1, True)


def test_what_was_not_used_for_long_leaves_the_cache(diff, upgrade, home):
    old = write_files(home, {"cache/render/sha256/old": "x"}) / "cache/render/sha256/old"
    os.utime(old, (0, 0))
    diff(*upgrade, "--fetch")
    assert (old.exists(), len(list(old.parent.iterdir()))) == (False, 2)


def test_runs_at_once_share_the_cache(upgrade, sides, diff):
    command = [sys.executable, "-m", "render", "diff", *sides(*upgrade), "--fetch"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    runs = [subprocess.Popen(command, **pipes) for _ in range(2)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 1)] * 2
    assert diff(*upgrade).lost == LOST_CLAIM


def test_a_terminal_shows_progress(upgrade, sides, repository):
    command = [sys.executable, "-m", "render", "diff", *sides(*upgrade), "--fetch"]
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=stderr)
        os.set_blocking(screen, False)
        assert f"Fetching (2) 2.0.0 of {repository.url}/wiki".encode() in shown.read(4096)
