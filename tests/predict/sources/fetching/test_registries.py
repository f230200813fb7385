"""Charts and artifacts from an OCI registry."""

import subprocess

import pytest

from render import limits
from render.digest import sha256
from tests.support.charts import archive
from tests.support.commands import program, write_files
from tests.support.fetching import (
    LOST_CLAIM,
    deploy,
    from_registry,
    packaged,
    with_chart_ref,
    with_release,
)
from tests.support.servers import FLUX_LAYER, HELM_LAYER, real_registry

WITH_CLAIM, WITHOUT_CLAIM = (archive(deploy(wanted), ".") for wanted in (True, False))


@pytest.fixture(scope="module")
def charts(tmp_path_factory):
    """As `helm push` leaves them in a real registry. Version 2 has no claim."""
    folder = tmp_path_factory.mktemp("charts")
    with real_registry(folder) as host:
        for version in ("1.0.0", "2.0.0+b1"):
            write_files(folder, {"wiki.tgz": packaged(version, with_claim=version < "2")})
            push = ["push", "--plain-http", folder / "wiki.tgz", f"oci://{host}/charts"]
            subprocess.run([program("helm"), *push], check=True, env={"HOME": str(folder)})
        yield f"oci://{host}/charts"


@pytest.mark.parametrize("version", ["2.0.0+b1", ">1.0.0"])
def test_a_helm_repository_of_type_oci(diff, charts, version):
    trees = [with_release(charts, wanted, type="oci") for wanted in ("1.0.0", version)]
    found = diff(*trees, "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    assert diff(*trees).lost == LOST_CLAIM


def test_a_chart_ref_to_an_oci_repository(diff, charts):
    refs = {"tag": "1.0.0"}, {"semver": "*", "tag": "1.0.0"}
    selector = {"layerSelector": {"mediaType": HELM_LAYER}}
    trees = [with_chart_ref(f"{charts}/wiki", ref=ref, **selector) for ref in refs]
    found = diff(*trees, "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    assert [(wanted, got[:16]) for wanted, got in found.resolved] == [("*", "2.0.0+b1@sha256:")]


def test_a_kustomizations_artifact(diff, artifact_upgrade):
    offline = diff(*artifact_upgrade)
    assert (offline.complete, "Pass `--fetch`" in offline.said) == (False, True)
    found = diff(*artifact_upgrade, "--fetch")
    assert (found.lost, found.complete) == (LOST_CLAIM, True)
    assert [finding["code"] for finding in found.report["findings"]] == ["data-loss"]


def test_a_moving_tag_is_resolved_again_and_a_digest_is_not(diff, upstream):
    first = upstream.push("moving", "latest", (FLUX_LAYER, WITH_CLAIM))
    trees = (
        from_registry(upstream, "moving", digest=first, tag="ignored"),
        from_registry(upstream, "moving"),
    )
    assert diff(*trees, "--fetch").lost == []
    second = upstream.push("moving", "latest", (FLUX_LAYER, WITHOUT_CLAIM))
    upstream.requests.clear()
    found = diff(*trees, "--fetch")
    assert (found.lost, found.resolved) == (LOST_CLAIM, [("latest", f"latest@{second[:19]}")])
    assert [path.split("/")[3] for path in upstream.paths] == ["manifests", "blobs"]


def test_a_range_reads_every_page_of_tags_through_its_filter(diff, artifact_upgrade, upstream):
    link = {"Link": '</v2/app/tags/list?last=1>; rel="next"'}
    upstream.pages["/v2/app/tags/list"] = 200, link, b'{"tags": ["1.0.0", "3.0.0"]}'
    upstream.pages["/v2/app/tags/list?last=1"] = b'{"tags": ["2.0.0"]}'
    head = from_registry(upstream, "app", semver="*", semverFilter="^[12]")
    assert diff(artifact_upgrade[0], head, "--fetch").lost == LOST_CLAIM


def test_the_layer_selector_picks_the_layer(diff, artifact_upgrade, upstream):
    upstream.push("app", "two", (HELM_LAYER, WITH_CLAIM), (FLUX_LAYER, WITHOUT_CLAIM))
    selector = {"layerSelector": {"mediaType": FLUX_LAYER}}
    assert (
        diff(artifact_upgrade[0], from_registry(upstream, "app", tag="two"), "--fetch").lost == []
    )
    assert diff(
        artifact_upgrade[0], from_registry(upstream, "app", selector, tag="two"), "--fetch"
    ).lost


def test_a_range_takes_only_tags_of_three_parts(diff, artifact_upgrade, upstream):
    for tag in ("4821937", "3", "3.1"):
        upstream.push("app", tag, (FLUX_LAYER, WITH_CLAIM))
    assert (
        diff(artifact_upgrade[0], from_registry(upstream, "app", semver=">=1.0.0"), "--fetch").lost
        == LOST_CLAIM
    )


def test_a_helm_repository_has_helms_rules_for_tags_and_layers(diff, upstream):
    program("helm")
    for tag, with_claim in (("1.0.0", True), ("2.0.0", False), ("v3.0.0", True)):
        upstream.push("wiki", tag, ("application/tar+gzip", packaged(tag, with_claim)))
    trees = [with_release(f"oci://{upstream.host}", one, type="oci") for one in ("1.0.0", "*")]
    assert diff(*trees, "--fetch").lost == LOST_CLAIM


def test_an_index_stands_for_its_manifest_for_linux_amd64(diff, artifact_upgrade, upstream):
    children = [
        {
            "digest": upstream.push("app", architecture, (FLUX_LAYER, layer)),
            "platform": {"os": "linux", "architecture": architecture},
        }
        for architecture, layer in (("arm64", WITH_CLAIM), ("amd64", WITHOUT_CLAIM))
    ]
    digest = upstream.push_manifest("app", "both", {"manifests": children})
    assert (
        diff(artifact_upgrade[0], from_registry(upstream, "app", digest=digest), "--fetch").lost
        == LOST_CLAIM
    )


@pytest.mark.parametrize("path", ["manifests/1.0.0", "tags/list"])
def test_an_error_with_http_200_is_no_answer(no_verdict, artifact_upgrade, upstream, path):
    upstream.pages[f"/v2/app/{path}"] = b'{"errors": [{"code": "UNAVAILABLE"}]}'
    base = from_registry(upstream, "app", semver="1.x")
    assert "the registry's answer has no" in no_verdict(base, artifact_upgrade[1])


def test_a_repository_that_hides_behind_404_is_no_missing_version(diff, artifact_upgrade, upstream):
    found = diff(artifact_upgrade[0], from_registry(upstream, "private", tag="1.0.0"), "--fetch")
    assert (found.status, "HTTP 404" in found.said) == (0, True)


def test_a_layer_and_a_pinned_manifest_must_match_their_digests(
    no_verdict, artifact_upgrade, upstream
):
    upstream.push("app", "3.0.0", (FLUX_LAYER, WITHOUT_CLAIM))
    upstream.pages[f"/v2/app/blobs/sha256:{sha256(WITHOUT_CLAIM)}"] = WITH_CLAIM
    head = from_registry(upstream, "app", tag="3.0.0")
    assert "its layer does not match its digest" in no_verdict(artifact_upgrade[0], head)
    upstream.pages[f"/v2/app/manifests/sha256:{'0' * 64}"] = b"{}"
    head = from_registry(upstream, "app", digest=f"sha256:{'0' * 64}")
    assert "its manifest does not match its digest" in no_verdict(artifact_upgrade[0], head)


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
def test_a_bad_archive_is_refused(diff, artifact_upgrade, upstream, monkeypatch, layer, cause):
    monkeypatch.setattr(limits, "SOURCE_BYTES", limits.MIB)
    upstream.push("app", "bad", (FLUX_LAYER, layer))
    found = diff(artifact_upgrade[0], from_registry(upstream, "app", tag="bad"), "--fetch")
    assert (found.complete, found.lost, cause in found.said) == (False, [], True)


@pytest.mark.parametrize(("name", "tag"), [("app", "../../x"), ("app/../x", "1"), ("app:1", "1")])
def test_a_reference_cannot_name_another_path(diff, artifact_upgrade, upstream, name, tag):
    assert not diff(artifact_upgrade[0], from_registry(upstream, name, tag=tag), "--fetch").complete
    assert [path.split("/")[:3] for path in upstream.paths] == [["", "v2", "app"]] * 2
