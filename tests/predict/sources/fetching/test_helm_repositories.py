"""Charts from an HTTP Helm repository."""

import json
import subprocess

import pytest
import yaml

from render import limits
from tests.support.charts import archive, chart_files
from tests.support.commands import write_files
from tests.support.fetching import LOST_CLAIM, allowing, packaged, with_release
from tests.support.servers import basic


def test_an_index_that_helm_wrote_is_read(diff, chart_upgrade, upstream, tmp_path):
    archives = {path[1:]: page for path, page in upstream.pages.items() if "tgz" in path}
    for name in ("a", "wiki-x", "z"):
        archives[f"{name}.tgz"] = archive(chart_files(name=name, version="2.0.0"), name)
    folder = write_files(tmp_path / "site", archives)
    subprocess.run(["helm", "repo", "index", folder, "--url", upstream.url], check=True)
    upstream.pages["/index.yaml"] = (folder / "index.yaml").read_bytes()
    assert diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM


def test_a_stale_digest_in_the_index_does_not_count(diff, chart_upgrade, upstream):
    upstream.pages["/wiki-2.0.0.tgz"] = packaged("2.0.0", with_claim=False, NOTES="packed again")
    assert diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM


def test_the_query_of_its_url_goes_with_every_relative_link(diff, chart_upgrade, upstream):
    trees = [with_release(f"{upstream.url}?sig=secret", version) for version in ("1.0.0", "2.x")]
    found = diff(*trees, "--fetch")
    assert (found.lost, "secret" in json.dumps(found.report)) == (LOST_CLAIM, False)
    assert upstream.paths[:2] == ["/index.yaml?sig=secret", "/wiki-1.0.0.tgz?sig=secret"]


def test_an_index_with_no_stated_length_is_not_believed_at_once(diff, chart_upgrade, upstream):
    whole = yaml.safe_dump({"entries": {"wiki": upstream.entries["wiki"][::-1]}}).encode()
    texts = iter([whole[: whole.rindex(b"  - digest")], whole])
    upstream.spoil = lambda request, answer: (
        (200, {"Content-Length": None}, next(texts)) if request.path == "/index.yaml" else answer
    )
    assert diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM


def test_an_oci_link_stops_flux(diff, chart_upgrade, upstream):
    upstream.publish("wiki", "3.0.0", b"", urls=[f"oci://{upstream.host}/wiki:3.0.0"])
    found = diff(chart_upgrade[0], with_release(upstream.url, "3.0.0"), "--fetch")
    assert (found.status, "Flux follows no oci:// link" in found.said) == (1, True)


@pytest.mark.parametrize(
    ("path", "page", "cause"),
    [
        ("/wiki-2.0.0.tgz", (404, {}, b""), "its archive gives HTTP 404"),
        ("/wiki-2.0.0.tgz", bytes(limits.CHART_BYTES + 1), "larger than the limit of 10 MiB"),
        ("/index.yaml", (302, {"Location": "/index.yaml"}, b""), "redirected more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_named(diff, chart_upgrade, upstream, path, page, cause):
    upstream.pages[path] = page
    found = diff(*chart_upgrade, "--fetch")
    assert (found.complete, found.lost, cause in found.said) == (False, [], True)


def test_the_login_of_helm_repo_add_is_used_and_never_printed(diff, chart_upgrade, upstream):
    upstream.login = "ada:open-sesame"
    assert "HTTP 401 Unauthorized; log in" in diff(*chart_upgrade, "--fetch").said
    add = ["helm", "repo", "add", "x", upstream.url, "--username=ada", "--password=open-sesame"]
    subprocess.run(add, check=True, capture_output=True)
    found = diff(*chart_upgrade, "--fetch")
    assert found.lost == LOST_CLAIM
    assert "open-sesame" not in json.dumps(found.report)


def test_netrc_is_used_and_an_expired_login_hides_no_public_chart(
    diff, chart_upgrade, upstream, home
):
    write_files(home, {".netrc": "machine 127.0.0.1 login ada password old"})
    upstream.spoil = lambda asked, answer: (
        (401, {}, b"") if asked.headers["Authorization"] else answer
    )
    assert diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM
    assert upstream.requests[:2] == [("/index.yaml", basic("ada:old")), ("/index.yaml", None)]


def test_a_host_that_only_the_head_names_or_allows_is_not_asked(diff, chart_upgrade, other):
    head = with_release(other.url, "2.0.0") | allowing(other.host)
    found = diff(chart_upgrade[0], head, "--fetch")
    assert (found.complete, other.requests) == (False, [])
    assert f"the base names no source at {other.host}" in found.said
    diff(chart_upgrade[0] | allowing(other.host), head, "--fetch")
    assert set(other.paths) == {"/index.yaml"}


@pytest.mark.parametrize("way", ["redirect", "link"])
def test_a_named_host_cannot_lead_to_a_private_one(diff, chart_upgrade, upstream, other, home, way):
    other.pages["/chart"] = content = packaged("3.0.0", with_claim=False)
    link = {"urls": [f"{other.url}/chart"]} if way == "link" else {}
    upstream.publish("wiki", "3.0.0", content, **link)
    upstream.pages["/wiki-3.0.0.tgz"] = 302, {"Location": f"{other.url}/chart"}, b""
    login = {"url": upstream.url, "username": "ada", "password": "x"}
    write_files(home, {"repositories.yaml": json.dumps({"repositories": [login]})})
    base, head = chart_upgrade[0], with_release(upstream.url, "3.0.0")
    assert f"it leads to {other.host}" in diff(base, head, "--fetch").said
    assert other.requests == []
    assert diff(base | allowing(other.host), head, "--fetch").lost == LOST_CLAIM
    assert (upstream.requests[0][1], other.requests) == (basic("ada:x"), [("/chart", None)])


def test_an_index_that_only_the_head_names_links_only_to_named_hosts(
    diff, chart_upgrade, upstream, other
):
    entry = {"version": "2.0.0", "urls": [f"{other.url}/chart"]}
    upstream.pages["/new/index.yaml"] = json.dumps({"entries": {"wiki": [entry]}}).encode()
    found = diff(chart_upgrade[0], with_release(f"{upstream.url}/new", "2.0.0"), "--fetch")
    assert f"the base names no source at {other.host}" in found.said
