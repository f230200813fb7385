"""Sources and charts from another Git repository."""

import json
import os
import socket

import pytest

from render import limits
from render.predict.sources.fetching.errors import TransientError
from render.predict.sources.fetching.git_repositories import fault_of
from tests.support.charts import chart_files
from tests.support.commands import git, program, render, write_files
from tests.support.fetching import (
    LOST_CLAIM,
    allowing,
    deploy,
    from_git,
    on_loopback,
    source,
    with_kustomization,
)
from tests.support.trees import app, claim, release


@pytest.fixture
def first(upstream):
    """The tree that follows the first release, which has a claim."""
    upstream.commit(deploy(), "v1.0.0")
    return from_git(upstream, tag="v1.0.0")


@pytest.mark.parametrize("field", ["commit", "name", "semver", "tag", "branch"])
def test_each_kind_of_ref_is_fetched_and_cached(diff, upstream, first, field):
    commit = upstream.commit(deploy(with_claim=False), "v2.0.0")
    refs = {"name": "refs/tags/v2.0.0", "semver": "2.x", "tag": "v2.0.0", "branch": "main"}
    head = from_git(upstream, **{field: refs.get(field, commit)})
    found = diff(first, head, "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    upstream.requests.clear()
    assert (diff(first, head).lost, upstream.requests) == (LOST_CLAIM, [])


def test_a_branch_is_resolved_again(diff, upstream, first):
    head = from_git(upstream, branch="main")
    assert diff(first, head, "--fetch").lost == []
    commit = upstream.commit(deploy(with_claim=False))
    found = diff(first, head, "--fetch")
    assert (found.lost, found.resolved) == (LOST_CLAIM, [("main", f"main@{commit[:12]}")])


def test_its_ignore_rules_and_links_count_as_for_flux(diff, upstream, first):
    (upstream.folder / "deploy/link.yaml").symlink_to("object.yaml")
    upstream.commit({"deploy/other.yaml": json.dumps(claim("other"))})
    head = from_git(upstream, {"ignore": "object.yaml"}, branch="main")
    assert diff(first, head, "--fetch").lost == LOST_CLAIM


def test_a_submodule_is_not_fetched(diff, upstream, first):
    commit = git(upstream.folder, "rev-parse", "HEAD")
    git(upstream.folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},deploy/inner")
    git(upstream.folder, "commit", "--quiet", "--message=submodule")
    found = diff(first, from_git(upstream, {"recurseSubmodules": True}, branch="main"), "--fetch")
    assert (found.complete, "a Git submodule" in found.said) == (False, True)


def test_a_chart_in_it_is_opened(diff, upstream):
    program("helm")
    wiki, trees = release(chart="."), []
    wiki["spec"]["chart"]["spec"]["sourceRef"] = {"kind": "GitRepository", "name": "elsewhere"}
    for version, template in (("1.0.0", json.dumps(claim())), ("2.0.0", "")):
        upstream.commit(chart_files({"templates/a.yaml": template}, version=version), version)
        repository = source("GitRepository", f"{upstream.url}/repo", ref={"tag": version})
        trees.append(on_loopback(app(repository, wiki)))
    assert diff(*trees, "--fetch").lost == LOST_CLAIM


def test_gits_own_credentials_are_used(diff, upstream, first, home, monkeypatch):
    upstream.commit(deploy(with_claim=False))
    upstream.login, head = "ada:x", from_git(upstream, branch="main")
    assert "git fails: could not read Username" in diff(first, head, "--fetch").said
    helper = '[credential]\nhelper = "!f() { echo username=ada; echo password=x; }; f"\n'
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write_files(home, {"git": helper}) / "git"))
    assert diff(first, head, "--fetch").lost == LOST_CLAIM


@pytest.mark.parametrize(
    ("ref", "status", "cause"),
    [
        ({"branch": "gone"}, 1, "it has no such branch"),
        ({"semver": "9.x"}, 1, "it has no tag in that range"),
        ({"commit": "1" * 40}, 1, "it has no such commit"),
        ({"commit": "--upload-pack=x"}, 0, "a commit has to be written in full"),
    ],
)
def test_a_missing_revision_is_named(diff, upstream, first, ref, status, cause):
    found = diff(first, from_git(upstream, **ref), "--fetch")
    assert (found.status, found.lost, cause in found.said) == (status, [], True)


def test_a_range_takes_only_tags_of_three_parts(diff, upstream, first):
    upstream.commit(deploy(with_claim=False), "v2.0.0")
    upstream.commit(deploy(), "v3")
    assert diff(first, from_git(upstream, semver=">=1"), "--fetch").lost == LOST_CLAIM


def test_a_repository_that_is_not_found_may_be_private(diff, other):
    found = diff(*(from_git(other, branch=name) for name in "ab"), "--fetch")
    assert (found.status, "not found" in found.said) == (0, True)


@pytest.mark.parametrize(
    ("said", "is_transient"),
    [
        ("git@forge.test: Permission denied (publickey).", False),
        ("Host key verification failed.", False),
        ("ssh: connect to host forge.test port 22: Connection timed out", True),
        ("fatal: unable to access 'https://a/certificate/': Empty reply from server", True),
        ("remote: Permission denied\nfatal: The requested URL returned error: 503", True),
        ("fatal: unable to access 'https://a/': Could not resolve host: unknown.test", False),
        ("ssh: Could not resolve hostname down.test: Temporary failure", True),
    ],
)
def test_a_failure_of_git_is_transient_unless_it_is_known_to_last(monkeypatch, said, is_transient):
    def look_up(name, _):
        raise socket.gaierror(socket.EAI_AGAIN if name == "down.test" else socket.EAI_NONAME, "")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert isinstance(fault_of(said), TransientError) is is_transient


def test_a_local_repository_is_never_read(diff, upstream, first):
    head = with_kustomization("GitRepository", f"file://{upstream.folder}", ref={"branch": "main"})
    assert "not a plain http, https, oci or ssh one" in diff(first, head, "--fetch").said


def test_a_redirect_is_followed_only_to_a_named_host(diff, other, upstream, first):
    upstream.commit(deploy(with_claim=False), "v2.0.0")
    other.spoil = lambda request, _: (301, {"Location": upstream.url + request.path}, b"")
    base, head = (from_git(other, tag=tag) for tag in ("v1.0.0", "v2.0.0"))
    found = diff(base, head, "--fetch")
    assert (f"it leads to {upstream.host}" in found.said, upstream.requests) == (True, [])
    assert diff(base | allowing(upstream.host), head, "--fetch").lost == LOST_CLAIM


def test_a_large_repository_is_refused(diff, upstream, first, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_BYTES", limits.MIB)
    upstream.commit({"zeros": bytes(2 * limits.MIB)})
    found = diff(first, from_git(upstream, branch="main"), "--fetch")
    assert "larger than the limit of 1 MiB" in found.said


def test_an_audit_lists_its_data_and_fixes_none_of_its_files(first, sides):
    [folder] = sides(first)
    before = sorted(os.walk(folder))
    report = render("audit", folder, "--fetch", "--fix", "--format=json").json
    assert [row["id"] for row in report["data"]] == LOST_CLAIM
    assert "not in this checkout" in report["findings"][0]["fix"]
    assert sorted(os.walk(folder)) == before
