"""`render status` shows what each stage runs, and why."""

import re

from tests.support.stages import SPEC, released, set_in, stages_of

DIGEST = "sha256:" + "ab" * 32
RELEASES = """\
releases:
  cache: {chart: "oci://example.com/valkey", version: 2.1.0}
  db:
    chart: postgres
    repository: https://charts.example.com
    version: "1.10"
    values: {image: {repository: example.com/postgres, tag: "17.2"}}
workloads: {web: {image: "example.com/shop:1.0"}}
patches:
  - target: Deployment/web
    merge: {spec: {template: {spec: {containers: [{name: web, image: "example.com/shop@%s"}]}}}}
"""


def table(estate):
    return [re.split(" {2,}", line) for line in estate.ok("status").out.splitlines()]


def test_it_shows_each_stages_version_and_why_one_was_set_by_hand(estate):
    released(estate).edit(SPEC, "shop:1.0", "shop:2.0")
    set_in(estate, "prod", "workloads.web.image=example.com/shop:0.9", reason="a regression")
    rows = table(estate)
    assert rows[1][3] == "set by hand"
    assert rows[2] == ["shop: example.com/shop", "2.0", "1.0", "0.9, 1.0"]
    assert rows[-1] == ["shop in prod has workloads.web.image=example.com/shop:0.9: a regression"]
    prod = stages_of(estate)["prod"]
    assert prod["images"] == ["example.com/shop:0.9", "example.com/shop:1.0"]
    assert (prod["state"], prod["promotable"], prod["reason"]) == ("behind", True, "a regression")


def test_it_has_charts_and_what_a_patch_makes_of_an_image(estate):
    assert stages_of(released(estate, RELEASES % DIGEST))["prod"]["images"] == [
        "example.com/postgres:17.2",
        f"example.com/shop@{DIGEST}",
        "example.com/valkey:2.1.0",
        "postgres:1.10",
    ]
    assert ["shop: example.com/shop", *[DIGEST[:19]] * 3] in table(estate)


def test_a_stage_that_does_not_run_the_project_has_no_images(estate):
    released(estate).project("new", "workloads: {web: {image: 'example.com/new:1'}}")
    assert [stage["images"] for stage in stages_of(estate, "new").values()] == [
        ["example.com/new:1"],
        [],
        [],
    ]
