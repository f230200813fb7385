"""What a run does with a download that works, is refused, does not exist, or fails."""

import json
import os
import pty
import shutil
import subprocess
import sys
import time
from itertools import product

import pytest

from render import limits
from tests.support.charts import chart_files
from tests.support.commands import program, render
from tests.support.fetching import (
    LOST_CLAIM,
    deploy,
    from_git,
    from_registry,
    on_loopback,
    packaged,
    with_chart_ref,
    with_release,
)
from tests.support.loading import contents
from tests.support.servers import HELM_LAYER
from tests.support.trees import ENTRY, app, config, release

WARNED = ("warning", "not-analysed")
WEDGED = ("error", "build-fails")


def test_nothing_is_fetched_without_the_flag_and_the_cache_serves_after(
    diff, chart_upgrade, upstream
):
    first = diff(*chart_upgrade)
    assert (first.complete, upstream.paths) == (False, [])
    assert "--fetch" in first.said
    fetched = diff(*chart_upgrade, "--fetch")
    assert (fetched.lost, fetched.complete, fetched.resolved) == (LOST_CLAIM, True, [])
    assert fetched.report["coverage"][0]["releases"]["read"] == 1
    assert diff(*chart_upgrade).lost == diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM
    assert upstream.paths == ["/index.yaml", "/wiki-1.0.0.tgz", "/wiki-2.0.0.tgz"]


def test_a_range_is_resolved_again_and_the_report_says_to_what(
    diff, chart_upgrade, upstream, sides
):
    trees = chart_upgrade[0], with_release(upstream.url, "1.x")
    assert diff(*trees, "--fetch").resolved == [("1.x", "1.0.0")]
    upstream.publish("wiki", "1.1.0", packaged("1.1.0", with_claim=False))
    offline = render("diff", *sides(*trees))
    assert f"1.x of {upstream.url}/wiki was 1.0.0" in " ".join(offline.out.split())
    again = diff(*trees, "--fetch")
    assert (again.resolved, again.lost) == ([("1.x", "1.1.0")], LOST_CLAIM)


def test_a_cached_version_outlasts_an_outage_and_a_cached_range_does_not(
    diff, no_verdict, artifact_upgrade, upstream
):
    with_range = artifact_upgrade[0], from_registry(upstream, "app", semver="*")
    diff(*with_range, "--fetch")
    upstream.spoil = lambda *_: (503, {}, b"")
    found = diff(*artifact_upgrade, "--fetch")
    assert found.lost == LOST_CLAIM
    assert [one["fresh"] for one in found.report["resolved"]] == [False, False]
    assert "HTTP 503" in no_verdict(*with_range)


def test_a_dependency_of_a_chart_in_git_is_fetched(diff, no_verdict, chart_upgrade, upstream):
    own = release(chart="./chart")
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    own["spec"]["chart"]["spec"]["sourceRef"] = source
    trees = []
    for version in ("1.0.0", "2.0.0"):
        needs = f"dependencies: [{{name: wiki, version: {version}, repository: '{upstream.url}'}}]"
        metadata = chart_files(version=version, more=needs)["Chart.yaml"]
        trees.append(on_loopback(app(own)) | {"chart/Chart.yaml": metadata})
    archive, upstream.pages["/wiki-2.0.0.tgz"] = upstream.pages["/wiki-2.0.0.tgz"], (502, {}, b"")
    assert "HTTP 502" in no_verdict(*trees)
    upstream.pages["/wiki-2.0.0.tgz"] = archive
    assert diff(*trees, "--fetch").lost == LOST_CLAIM


KINDS = ["index", "chart in a registry", "artifact", "git"]


@pytest.fixture(params=KINDS)
def upgrade(request, upstream):
    """Two trees, between which a claim is dropped, for each kind of download."""
    if request.param == "index":
        return request.getfixturevalue("chart_upgrade")
    if request.param == "artifact":
        return request.getfixturevalue("artifact_upgrade")
    if request.param == "git":
        upstream.commit(deploy(), "1.0.0")
        upstream.commit(deploy(with_claim=False), "2.0.0")
        return [from_git(upstream, tag=tag) for tag in ("1.0.0", "2.0.0")]
    program("helm")
    upstream.grants = lambda *_: True
    upstream.push("wiki", "1.0.0", (HELM_LAYER, packaged("1.0.0")))
    upstream.push("wiki", "2.0.0", (HELM_LAYER, packaged("2.0.0", with_claim=False)))
    refs = {"tag": "1.0.0"}, {"semver": "*"}
    return [with_chart_ref(f"oci://{upstream.host}/wiki", ref=ref) for ref in refs]


def silence(answer):
    time.sleep(2)
    return answer


def cut(answer, length):
    status, headers, content = answer
    return status, headers | {"Content-Length": length}, content[: len(content) // 2]


FAULTS = {
    "timeout": silence,
    "429": lambda _: (429, {"Retry-After": "0"}, b""),
    "502": lambda _: (502, {}, b"<html>Bad gateway</html>"),
    "cut off": lambda answer: cut(answer, len(answer[2]) + 1),
    "cut off with no length": lambda answer: cut(answer, None),
    "maintenance page": lambda _: (200, {}, b"<html>Back in a minute</html>"),
}


@pytest.mark.parametrize(
    ("upgrade", "fault"),
    [
        *product(KINDS, ["timeout", "429", "502", "cut off"]),
        *product(["index", "artifact"], ["cut off with no length", "maintenance page"]),
    ],
    indirect=["upgrade"],
)
def test_a_loss_never_passes_whichever_request_fails(
    upgrade, upstream, sides, home, monkeypatch, fault
):
    folders = sides(*upgrade)

    def run(is_spoilt):
        for downloads in ("sha256", "references"):
            shutil.rmtree(home / "cache/render" / downloads, ignore_errors=True)
        upstream.requests.clear()
        upstream.spoil = lambda _, answer: FAULTS[fault](answer) if is_spoilt() else answer
        return render("diff", *folders, "--fetch").status

    assert run(lambda: False) == 1
    paths = upstream.paths
    monkeypatch.setattr(limits, "FETCH_TRIES", 2 if fault == "502" else 1)
    if fault == "timeout":
        is_git = paths[0].startswith("/repo")  # git takes its timeout in whole seconds
        monkeypatch.setattr(limits, "FETCH_SECONDS" if is_git else "SILENCE_SECONDS", 0.2)
    for number, path in enumerate(paths, 1):

        def from_now_on(number=number, path=path):
            return len(upstream.paths) >= number and upstream.paths[-1] == path

        assert run(from_now_on) == 2, f"request {number}, {path}, keeps failing"
        if fault == "502":
            assert run(lambda n=number: len(upstream.paths) == n) == 1, f"{path} fails once"


def test_a_failed_download_that_the_change_does_not_touch_is_no_obstacle(diff, upgrade, upstream):
    upstream.spoil = lambda *_: (503, {}, b"")
    head = upgrade[0] | {f"{os.path.dirname(ENTRY)}/new.yaml": [config("new")]}
    assert diff(upgrade[0], head, "--fetch").status == 0


def test_a_missing_login_is_an_incomplete_report_with_a_warning(diff, upgrade, upstream):
    upstream.login, upstream.grants = "ada:x", None
    found = diff(*upgrade, "--fetch")
    assert (found.status, found.complete, WARNED in found.codes) == (0, False, True)


def test_a_small_step_that_is_refused_is_a_warning_too(diff, chart_upgrade, upstream):
    upstream.login = "ada:x"
    assert diff(chart_upgrade[0], with_release(upstream.url, "1.0.1"), "--fetch").codes == {WARNED}


def with_version(tree, version):
    return {path: text.replace(b"1.0.0", version.encode()) for path, text in contents(tree).items()}


def test_a_version_that_does_not_exist_stops_flux(diff, upgrade):
    found = diff(upgrade[0], with_version(upgrade[0], "1.0.7"), "--fetch")
    assert (found.status, WEDGED in found.codes, found.lost) == (1, True, [])
    assert "Flux cannot get 1.0.7 of" in found.said


def test_a_version_that_was_withdrawn_is_not_the_fault_of_a_change(diff, upgrade):
    withdrawn = with_version(upgrade[0], "0.9.0")
    assert diff(withdrawn, withdrawn | {"README.md": "text"}, "--fetch").status == 0
    found = diff(withdrawn, upgrade[0], "--fetch")
    assert (found.status, found.complete, WARNED in found.codes) == (0, False, True)


def test_a_version_from_an_unknown_variable_may_well_exist(diff, chart_upgrade, upstream):
    found = diff(chart_upgrade[0], with_release(upstream.url, "${VERSION}"), "--fetch")
    assert (found.status, found.complete) == (0, False)


def test_an_audit_fetches_too(chart_upgrade, sides):
    report = render("audit", *sides(chart_upgrade[0]), "--fetch", "--format=json").json
    assert LOST_CLAIM[0] in json.dumps(report["data"])


def test_an_audit_names_a_refusal_and_has_no_verdict_after_a_fault(chart_upgrade, upstream, sides):
    [folder] = sides(chart_upgrade[0])
    upstream.pages["/index.yaml"] = 404, {}, b""
    report = render("audit", folder, "--fetch", "--format=json").json
    assert (report["complete"], "HTTP 404" in json.dumps(report["findings"])) == (False, True)
    upstream.pages["/index.yaml"] = 500, {}, b""
    assert render("audit", folder, "--fetch").status == 2


def test_a_terminal_shows_progress(chart_upgrade, sides, upstream):
    command = [sys.executable, "-m", "render", "diff", *sides(*chart_upgrade), "--fetch"]
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=stderr)
        os.set_blocking(screen, False)
        assert f"Fetching (2) 2.0.0 of {upstream.url}/wiki".encode() in shown.read(4096)
