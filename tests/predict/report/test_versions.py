import json

import pytest

from render.kube.objects import object_id
from render.predict.report import as_json, as_markdown, as_text
from render.predict.report.content import Report
from render.predict.verdict import Action, Promotion, Verdict
from tests.predict.report.builders import change, config, manifest, report

DIGEST, OTHER_DIGEST = (f"sha256:{digit * 64}" for digit in "ab")


def pod(*images, name="web", environment=None):
    body = manifest("Pod", name, spec={"containers": [{"image": image} for image in images]})
    if environment:
        body["metadata"]["labels"] = {"gitops-render/environment": environment}
    return body


def release(version, **values):
    spec = {"chart": {"spec": {"chart": "wiki", "version": version}}, "values": values}
    return manifest("HelmRelease", "wiki", api="helm.toolkit.fluxcd.io/v2", spec=spec)


def versions(*changes):
    return [(one.kind, one.name, one.old, one.new) for one in report(*changes).versions]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("shop:1", "shop:2", ("shop", "1", "2")),
        ("host:5000/shop:1", "host:5000/shop:2", ("host:5000/shop", "1", "2")),
        (f"shop:1@{DIGEST}", f"shop:2@{DIGEST}", ("shop", f"1@{DIGEST}", f"2@{DIGEST}")),
        (f"shop@{DIGEST}", f"shop@{OTHER_DIGEST}", ("shop", DIGEST, OTHER_DIGEST)),
        ("shop:1", "store:1", ("store", None, "1")),
    ],
)
def test_an_image_is_split_into_name_and_version(old, new, expected):
    assert versions(change(pod(old, "proxy:1"), pod(new, "proxy:1"))) == [("image", *expected)]


def test_a_renamed_workload_keeps_its_old_version():
    gone = change(pod("shop:1", name="old"), None)
    assert versions(gone, change(None, pod("shop:1"))) == []
    assert versions(gone, change(None, pod("shop:2"))) == [("image", "shop", "1", "2")]


def test_what_flux_does_not_apply_sets_no_version():
    assert versions(change(pod("shop:1"), pod("shop:2"), action=Action.REJECTED)) == []


def test_an_unopened_release_shows_its_chart_and_the_images_in_its_values():
    old, new = (release(f"{n}.0.0", image={"repository": "wiki", "tag": n}) for n in (1, 2))
    assert versions(change(old, new)) == [
        ("chart", "wiki", "1.0.0", "2.0.0"),
        ("image", "wiki", "1", "2"),
    ]


def test_an_opened_release_shows_the_images_that_its_chart_runs():
    old, new = (release("1.0.0", image={"tag": n}) for n in (1, 2))
    runs = change(pod("example.com/wiki:1"), pod("example.com/wiki:2"), release=object_id(new))
    assert versions(change(old, new), runs) == [("image", "example.com/wiki", "1", "2")]


def test_an_oci_repository_names_a_chart_or_an_artifact():
    def source(tag, **spec):
        spec |= {"url": "oci://example.com/wiki", "ref": {"tag": tag}}
        return manifest("OCIRepository", "wiki", api="source.toolkit.fluxcd.io/v1", spec=spec)

    layer = {"layerSelector": {"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip"}}
    assert versions(change(source("1"), source("2")))[0][0] == "artifact"
    assert versions(change(source("1", **layer), source("2", **layer))) == [
        ("chart", "example.com/wiki", "1", "2")
    ]


def test_a_secrets_value_is_no_version():
    secret = "Xk7pQ2mZ9vLw4Tq8"
    made = Report(Verdict((change(pod("shop:1"), pod(f"shop:{secret}")),), secrets={secret}))
    assert [(one.old, one.new) for one in made.versions] == [("1", "(hidden)")]
    assert secret not in as_json.write(made)


def promoted(environment, cluster):
    return change(*(pod(f"shop:{n}", environment=environment) for n in ("1.7", "1.8")), cluster)


def test_versions_and_promotions_stand_under_the_verdict():
    made = report(
        promoted("staging", "test"),
        promoted("prod", "east"),
        promoted("prod", "west"),
        change(config(a="1"), config(a="2")),
        Promotion("shop", "prod", "staging", "release-team", "the sale starts"),
        Promotion("mail", "prod", "staging", "release-team", "the sale starts"),
        Promotion("shop", "staging", None, None, "a hotfix"),
    )
    assert as_text.write(made).split("\n")[2:9] == [
        "",
        "Versions",
        "  staging, prod  image  shop  1.7 -> 1.8",
        "",
        "Promotions",
        "  shop, mail to prod from staging, approved by release-team: the sale starts",
        "  shop to staging, set by hand: a hotfix",
    ]
    in_the_open = as_markdown.write(made).partition("<details")[0]
    assert "| `staging, prod` | image `shop` | `1.7` | `1.8` |" in in_the_open
    assert "approved by `release-team`: the sale starts" in in_the_open
    assert json.loads(as_json.write(made))["images"][1] == {
        "cluster": "east",
        "environment": "prod",
        "kind": "image",
        "name": "shop",
        "old": "1.7",
        "new": "1.8",
        "objects": ["Pod/data/web"],
    }


def test_a_digest_is_shown_only_where_nothing_else_differs():
    def row(old, new):
        return as_text.write(report(change(pod(old), pod(new)))).split("\n")[4]

    assert row(f"a:1@{DIGEST}", f"a:2@{OTHER_DIGEST}").endswith(" 1 -> 2")
    assert row(f"a:1@{DIGEST}", f"a:1@{OTHER_DIGEST}").endswith(f" -> 1@sha256:{'b' * 12}")
