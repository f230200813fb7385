"""The overrides in an Environment file."""

import pytest

from tests.support.estates import pod, preview

SHOP = """
    workloads: {web: {image: "shop:1", replicas: 3, env: {MODE: live}}}
    environments: {pr-1: {workloads: {web: {image: "shop:own", replicas: 2}}}}
    """


@pytest.fixture
def shop(estate):
    return (
        estate.platform("tiers: {small: {templates: [quota.yaml]}}")
        .write({"quota.yaml": "{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}}"})
        .project("shop", SHOP)
        .project("other")
    )


def overriding(text):
    return preview("pr-1", f"projects: [shop]\noverrides: {text}")


def test_it_goes_on_top_of_the_projects_own_and_text_stays_text(shop):
    fields = '{image: "shop:{{ environment }}", env: {MODE: null, V: 1.10}}'
    text = "{shop: {workloads: {web: " + fields + "}}}"
    objects = shop.write(overriding(text)).objects()
    web = objects["Deployment/shop-pr-1/web"]
    [container] = pod(web)["containers"]
    assert (web["spec"]["replicas"], container["image"]) == (2, "shop:pr-1")
    assert container["env"] == [{"name": "V", "value": "1.10"}]
    assert pod(objects["Deployment/shop/web"])["containers"][0]["image"] == "shop:1"


def test_it_names_a_tier_and_files_beside_its_own_file(shop):
    text = "{shop: {tier: small, configs: {c: {hashed: false, files: [seed=pr-1/seed.sql]}}}}"
    objects = shop.write({"environments/pr-1/seed.sql": "select 1", **overriding(text)}).objects()
    assert objects["ConfigMap/shop-pr-1/c"]["data"] == {"seed": "select 1"}
    assert "ResourceQuota/shop-pr-1/small" in objects


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{shop: {workloads: {web: {imgae: i}}}}", "7:38: unknown field 'imgae'"),
        ("{shop: {workloads: {web: {mounts: {/d: {claim: d}}}}}}", "7:59: Project 'shop' has no"),
        ("{shop: {name: other}}", "7:20: unknown field 'name'"),
        ("{shop: {tier: smal}}", "7:26: there is no tier 'smal'"),
        ("{shop: {manifests: [a.yaml]}}", "7:32: there is no file environments/a.yaml"),
        ("{shop: {manifests: [../../a.yaml]}}", "7:32: '../../a.yaml' is outside"),
        ("{shpo: {owner: a}}", "7:13: there is no Project 'shpo'"),
    ],
)
def test_a_fault_is_shown_in_that_file(shop, text, words):
    said = shop.write(overriding(text)).errors()
    assert said.startswith(f"environments/pr-1.yaml:{words}") and said.count("fix:") == 1


def test_one_for_a_project_that_is_not_there_is_pointed_out(shop):
    assert "does not hold 'other'" in shop.write(overriding("{other: {owner: a}}")).ok("build").err


def test_it_cannot_change_a_kept_stage_past_its_pins(shop):
    shop.write(overriding("{shop: {owner: a}}"))
    shop.edit("environments/pr-1.yaml", "ephemeral: true", "promoteFrom: default")
    assert "without a promotion" in shop.errors()
