"""Charts and artifacts from a real OCI registry."""

import base64
import json
import os
import subprocess

import pytest

from render import limits
from render.digest import sha256
from tests.support.charts import archive
from tests.support.commands import program, write_files
from tests.support.fetching import (
    LOST_CLAIM,
    deploy,
    packaged,
    with_chart_ref,
    with_kustomization,
    with_release,
)
from tests.support.servers import FLUX_LAYER, HELM_LAYER, RegistryFront, serving

WITHOUT_CLAIM = archive(deploy(with_claim=False), ".")


@pytest.fixture(scope="module")
def charts(registry, tmp_path_factory):
    """As `helm push` leaves them. Version 2 has no claim."""
    folder = tmp_path_factory.mktemp("charts")
    for version in ("1.0.0", "2.0.0+b1"):
        write_files(folder, {"wiki.tgz": packaged(version, with_claim=version < "2")})
        push = ["push", "--plain-http", folder / "wiki.tgz", f"oci://{registry.host}/charts"]
        subprocess.run([program("helm"), *push], check=True, env={"HOME": str(folder)})
    return f"oci://{registry.host}/charts"


@pytest.fixture
def front(registry):
    with serving(RegistryFront(registry)) as site:
        yield site


@pytest.fixture
def upgrade(registry, front):
    """Two trees, between which an artifact drops its claim."""
    registry.push("app", "1.0.0", (FLUX_LAYER, archive(deploy(), ".")))
    registry.push("app", "2.0.0", (FLUX_LAYER, WITHOUT_CLAIM))
    return [artifact(front, "app", tag=tag) for tag in ("1.0.0", "2.0.0")]


def artifact(server, name, spec=None, **ref):
    return with_kustomization("OCIRepository", f"oci://{server.host}/{name}", ref=ref, **spec or {})


@pytest.mark.parametrize("version", ["2.0.0+b1", ">1.0.0"])
def test_a_helm_repository_of_type_oci(diff, charts, version):
    trees = [with_release(charts, wanted, type="oci") for wanted in ("1.0.0", version)]
    found = diff(*trees, "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    assert diff(*trees).lost == LOST_CLAIM


def test_a_chart_ref_to_an_oci_repository(diff, charts):
    refs = {"tag": "1.0.0"}, {"semver": "*", "tag": "1.0.0"}
    found = diff(*(with_chart_ref(f"{charts}/wiki", ref=ref) for ref in refs), "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    assert [(wanted, got[:16]) for wanted, got in found.resolved] == [("*", "2.0.0+b1@sha256:")]


def test_a_kustomizations_artifact(diff, upgrade):
    offline = diff(*upgrade)
    assert (offline.complete, "Pass `--fetch`" in offline.said) == (False, True)
    found = diff(*upgrade, "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    assert [finding["code"] for finding in found.report["findings"]] == ["data-loss"]


def test_a_moving_tag_is_resolved_again_and_a_digest_is_not(diff, registry, front):
    first = registry.push("moving", "latest", (FLUX_LAYER, archive(deploy(), ".")))
    trees = artifact(front, "moving", digest=first, tag="ignored"), artifact(front, "moving")
    assert diff(*trees, "--fetch").lost == []
    second = registry.push("moving", "latest", (FLUX_LAYER, WITHOUT_CLAIM))
    front.requests.clear()
    found = diff(*trees, "--fetch")
    assert (found.lost, found.resolved) == (LOST_CLAIM, [("latest", f"latest@{second[:19]}")])
    assert [path.split("/")[3] for path in front.paths] == ["manifests", "blobs"]
    front.pages["/v2/moving/manifests/latest"] = 500, {}, b""
    assert "HTTP 500" in diff(*trees, "--fetch").said


def test_a_cached_version_outlasts_an_outage(diff, upgrade, front):
    diff(*upgrade, "--fetch")
    front.login = "nobody:knows"
    found = diff(*upgrade, "--fetch")
    assert found.lost == LOST_CLAIM
    assert [one["fresh"] for one in found.report["resolved"]] == [False, False]


def test_a_range_reads_every_page_of_tags_through_its_filter(diff, upgrade, front):
    link = {"Link": '</v2/app/tags/list?last=1>; rel="next"'}
    front.pages["/v2/app/tags/list"] = 200, link, b'{"tags": ["1.0.0", "3.0.0"]}'
    front.pages["/v2/app/tags/list?last=1"] = b'{"tags": ["2.0.0"]}'
    head = artifact(front, "app", semver="*", semverFilter="^[12]")
    assert diff(upgrade[0], head, "--fetch").lost == LOST_CLAIM


def test_the_layer_selector_picks_the_layer(diff, upgrade, registry, front):
    registry.push("app", "two", (HELM_LAYER, archive(deploy(), ".")), (FLUX_LAYER, WITHOUT_CLAIM))
    selector = {"layerSelector": {"mediaType": FLUX_LAYER}}
    assert diff(upgrade[0], artifact(front, "app", tag="two"), "--fetch").lost == []
    assert diff(upgrade[0], artifact(front, "app", selector, tag="two"), "--fetch").lost


@pytest.mark.parametrize("uses_tokens", [False, True], ids=["basic", "token"])
@pytest.mark.parametrize("file", ["registry.json", ".docker/config.json", "helper"])
def test_the_users_login_is_used(diff, upgrade, front, home, monkeypatch, uses_tokens, file):
    program("helm")
    front.login, front.uses_tokens = "ada:x", uses_tokens
    assert "helm registry login" in diff(*upgrade, "--fetch").said
    config = {"auths": {front.host: {"auth": base64.b64encode(b"ada:x").decode()}}}
    if file == "helper":
        script = """#!/bin/sh\necho '{"Username": "ada", "Secret": "x"}'"""
        write_files(home, {"docker-credential-test": script})
        (home / "docker-credential-test").chmod(0o700)
        monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)
        file, config = ".docker/config.json", {"credHelpers": {front.host: "test"}}
    write_files(home, {file: json.dumps(config)})
    assert diff(*upgrade, "--fetch").lost == LOST_CLAIM


def test_a_token_is_not_asked_of_a_private_host(diff, upgrade, front, other):
    challenge = {"WWW-Authenticate": f'Bearer realm="{other.url}/token"'}
    front.pages["/v2/app/manifests/2.0.0"] = 401, challenge, b""
    assert f"it leads to {other.host}" in diff(*upgrade, "--fetch").said
    assert other.requests == []


def test_a_layer_and_a_manifest_must_match_their_digests(diff, upgrade, front):
    front.pages[f"/v2/app/blobs/sha256:{sha256(WITHOUT_CLAIM)}"] = archive(deploy(), ".")
    assert "its layer does not match its digest" in diff(*upgrade, "--fetch").said
    front.pages[f"/v2/app/manifests/sha256:{'0' * 64}"] = b"{}"
    head = artifact(front, "app", digest=f"sha256:{'0' * 64}")
    assert "its manifest does not match its digest" in diff(upgrade[0], head, "--fetch").said


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (archive({"escaped": "x"}, "../.."), "a file outside its folder"),
        (archive({"zeros": bytes(2 * limits.MIB)}), "unpacks to more than 1 MiB"),
        (bytes(2 * limits.MIB), "larger than the limit of 1 MiB"),
        (b"plain text", "not a gzipped tar archive"),
    ],
    ids=["escape", "bomb", "large", "no-archive"],
)
def test_a_bad_archive_is_refused(diff, upgrade, registry, front, monkeypatch, layer, cause):
    monkeypatch.setattr(limits, "SOURCE_BYTES", limits.MIB)
    registry.push("app", "bad", (FLUX_LAYER, layer))
    found = diff(upgrade[0], artifact(front, "app", tag="bad"), "--fetch")
    assert (found.complete, found.lost, cause in found.said) == (False, [], True)


@pytest.mark.parametrize(("name", "tag"), [("app", "../../x"), ("app/../x", "1"), ("app:1", "1")])
def test_a_reference_cannot_name_another_path(diff, upgrade, front, name, tag):
    assert not diff(upgrade[0], artifact(front, name, tag=tag), "--fetch").complete
    assert [path.split("/")[:3] for path in front.paths] == [["", "v2", "app"]] * 2
